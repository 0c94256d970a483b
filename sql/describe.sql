-- Inferring a table from files.

-- Reads all of a server-side file, directory or glob, and returns a name, a type and a sample for each column.
CREATE OR REPLACE FUNCTION pgchute.describe(source text, options jsonb DEFAULT '{}')
RETURNS TABLE (name text, type text, sample text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reply jsonb := pgchute._request(pgchute._new_folder(), 'describe', jsonb_build_object('source', source, 'options', options));
BEGIN
    PERFORM pgchute._tell(reply -> 'notices');
    RETURN QUERY SELECT * FROM jsonb_to_recordset(reply -> 'columns') AS c (name text, type text, sample text);
END $$;

-- The schema and the name of a new table, written as in SQL.
CREATE OR REPLACE FUNCTION pgchute._qualify(schema text, name text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    words text[] := parse_ident(name);
BEGIN
    IF cardinality(words) > 2 THEN
        RAISE invalid_name USING MESSAGE = format('improper qualified name (too many dotted names): %s', name);
    ELSIF cardinality(words) = 1 AND schema IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = 'no schema has been selected to create in';
    END IF;
    RETURN CASE cardinality(words) WHEN 1 THEN schema || words ELSE words END;
END $$;

-- The body of create_table.
CREATE OR REPLACE FUNCTION pgchute._create_table(schema text, name text, source text, options jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    qualified text := format('%I.%I', VARIADIC pgchute._qualify(schema, name));
BEGIN
    EXECUTE format('CREATE TABLE %s (%s)', qualified, (
        SELECT string_agg(format('%I %s', c.name, c.type), ', ' ORDER BY c.ordinality)
        FROM pgchute.describe(source, options) WITH ORDINALITY AS c));
    RETURN qualified;
END $$;

-- Creates an empty table with the columns that pgchute.describe infers, and returns it.
--
-- The caller's search_path decides where the table goes, and nothing else.
CREATE OR REPLACE FUNCTION pgchute.create_table(name text, source text, options jsonb DEFAULT '{}') RETURNS regclass
LANGUAGE sql RETURN pgchute._create_table(pg_catalog.current_schema(), name, source, options);
