-- Inferring a table from files.

CREATE OR REPLACE FUNCTION pgchute.describe(source text, options jsonb DEFAULT '{}')
RETURNS TABLE (name text, type text, sample text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folder text := pgchute._new_folder();
    reply jsonb;
BEGIN
    PERFORM pgchute._send(folder, 'request', jsonb_build_object('source', source, 'options', options));
    reply := pgchute._ask(folder, 'describe');
    PERFORM pgchute._tell(reply -> 'notices');
    RETURN QUERY SELECT * FROM jsonb_to_recordset(reply -> 'columns') AS c (name text, type text, sample text);
END $$;
COMMENT ON FUNCTION pgchute.describe IS 'Reads all of a server-side file, directory or glob, and returns a name, a type and a sample for each column.';

-- It does not pin search_path, which decides where the table goes.
CREATE OR REPLACE FUNCTION pgchute.create_table(name text, source text, options jsonb DEFAULT '{}') RETURNS regclass
LANGUAGE plpgsql AS $$
DECLARE
    parts pg_catalog.text[] := pg_catalog.parse_ident(name);
    qualified pg_catalog.text;
BEGIN
    IF pg_catalog.cardinality(parts) = 1 THEN
        parts := pg_catalog.current_schema()::pg_catalog.text || parts;
    END IF;
    SELECT pg_catalog.string_agg(pg_catalog.quote_ident(part), '.') INTO qualified FROM pg_catalog.unnest(parts) AS part;
    EXECUTE pg_catalog.format('CREATE TABLE %s (%s)', qualified, (
        SELECT pg_catalog.string_agg(pg_catalog.format('%I %s', c.name, c.type), ', ' ORDER BY c.ordinality)
        FROM pgchute.describe(source, options) WITH ORDINALITY AS c));
    RETURN qualified;
END $$;
COMMENT ON FUNCTION pgchute.create_table IS 'Creates an empty table with the columns that pgchute.describe infers, and returns it.';
