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

-- A type of option types, with its schema if it is not built in. schemas are those on the caller's search_path.
CREATE OR REPLACE FUNCTION pgchute._qualify_type(type text, schemas name[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    words text[] := parse_ident(type, strict => false);
    home name;
BEGIN
    IF cardinality(words) > 1 OR to_regtype(type) IS NOT NULL THEN
        RETURN type;
    END IF;
    SELECT nspname INTO home
    FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
    WHERE typname = words[1] AND nspname = ANY (schemas)
    ORDER BY array_position(schemas, nspname) LIMIT 1;
    RETURN concat(quote_ident(home) || '.', type);
END $$;

-- The columns that describe infers, as a list for CREATE TABLE.
CREATE OR REPLACE FUNCTION pgchute._inferred_columns(source text, options jsonb, schemas name[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT string_agg(format('%I %s', name, pgchute._qualify_type(type, schemas)), ', ' ORDER BY ordinality)
        FROM pgchute.describe(source, options) WITH ORDINALITY);
END $$;

-- Creates a table with the columns that describe infers, and those that compute gives.
CREATE OR REPLACE FUNCTION pgchute._create_computed_table(
    qualified text, source text, options jsonb, compute jsonb, schemas name[], caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    arguments pgchute._arguments := pgchute._default_arguments();
    fields text[];
    types text[];
BEGIN
    -- The binary refuses a compute that is no object of strings.
    arguments.compute := compute;
    PERFORM pgchute._ask_policy(pgchute._new_folder(), arguments, NULL);
    SELECT array_agg(name ORDER BY ordinality), array_agg(pgchute._qualify_type(type, schemas) ORDER BY ordinality)
    INTO fields, types
    FROM pgchute.describe(source, options) WITH ORDINALITY;
    PERFORM pgchute._create_shaped_table(qualified, fields, types, compute, pgchute._redact(source), caller_path);
END $$;

-- The body of create_table.
CREATE OR REPLACE FUNCTION pgchute._create_table(
    schemas name[], name text, source text, options jsonb, compute jsonb, caller_path text)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    words text[];
    qualified text;
BEGIN
    words := pgchute._qualify(schemas[1], name);
    qualified := format('%I.%I', words[1], words[2]);
    IF compute NOT IN ('{}', 'null') THEN
        PERFORM pgchute._create_computed_table(qualified, source, options, compute, schemas, caller_path);
    ELSE
        PERFORM pgchute._execute_ddl(
            format('CREATE TABLE %s (%s)', qualified, pgchute._inferred_columns(source, options, schemas)));
    END IF;
    RETURN qualified::regclass;
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;
