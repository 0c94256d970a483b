-- Inferring a table from files.

-- Reads all of a server-side file, directory, glob or URL, and returns a name, a type and a sample for each column.
CREATE OR REPLACE FUNCTION pgchute.describe(source text, options jsonb DEFAULT '{}')
RETURNS TABLE (name text, type text, sample text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folder text := pgchute._new_folder();
    shown text := pgchute._redact(source);
    reply jsonb;
BEGIN
    IF shown <> source THEN
        PERFORM pgchute._put_secret(folder, source);
    END IF;
    reply := pgchute._request(folder, 'describe', jsonb_build_object('source', shown, 'options', options));
    PERFORM pgchute._raise_notices(pgchute._notices_in(reply));
    RETURN QUERY SELECT * FROM jsonb_to_recordset(reply -> 'columns') AS c (name text, type text, sample text);
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;

-- Creates an empty table with the columns that pgchute.describe infers and those of compute, and returns it.
--
-- The caller's search_path decides only where the table goes, and what the names in compute and option types mean.
CREATE OR REPLACE FUNCTION pgchute.create_table(
    name text, source text, options jsonb DEFAULT '{}', compute jsonb DEFAULT NULL)
RETURNS regclass LANGUAGE sql
RETURN pgchute._create_table(
    pg_catalog.current_schemas(false), name, source, options, compute, pg_catalog.current_setting('search_path'));
