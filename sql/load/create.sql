-- Creating a table for files.

-- The schema and the name of a new table, written as in SQL. schema is where one goes by default.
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

-- The columns that describe infers, as a list for CREATE TABLE.
CREATE OR REPLACE FUNCTION pgchute._inferred_columns(source text, options jsonb) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT string_agg(format('%I %s', name, type), ', ' ORDER BY ordinality)
        FROM pgchute.describe(source, options) WITH ORDINALITY);
END $$;

-- The body of create_table.
CREATE OR REPLACE FUNCTION pgchute._create_table(schema text, name text, source text, options jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    words text[] := pgchute._qualify(schema, name);
    qualified text := format('%I.%I', words[1], words[2]);
BEGIN
    PERFORM pgchute._execute_ddl(format('CREATE TABLE %s (%s)', qualified, pgchute._inferred_columns(source, options)));
    RETURN qualified::regclass;
END $$;
