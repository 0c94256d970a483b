-- A stage holds typed rows on their way to the target. It has the columns that a file supplies, then the four of
-- preprocess.Manner.Origin, then a mark, which the merge sets on rows that it must not store with the rest.

-- Formats each name, and joins the results with commas.
CREATE OR REPLACE FUNCTION pgchute._join_names(names text[], pattern text DEFAULT '%I') RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT string_agg(format(pattern, name), ', ' ORDER BY n)
        FROM unnest(names) WITH ORDINALITY AS c (name, n));
END $$;

-- The column list for a COPY into a stage.
CREATE OR REPLACE FUNCTION pgchute._stage_columns(columns text[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgchute._join_names(columns || '{_pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw}'::text[])
$$;

-- Runs DDL so that event triggers find what they would on the caller's search_path, or with null on the default one.
CREATE OR REPLACE FUNCTION pgchute._execute_ddl(statement text, caller_path text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    path text := coalesce(caller_path, (SELECT reset_val FROM pg_settings WHERE name = 'search_path'));
BEGIN
    -- The statement leaves out the schema of what is in pg_catalog or pg_temp, so those must come first.
    PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog, pg_temp', nullif(btrim(path), '')), true);
    EXECUTE statement;
END $$;

-- Creates a stage with a qualified name, for some of the target's columns. persistence is UNLOGGED or empty.
CREATE OR REPLACE FUNCTION pgchute._create_stage(
    target regclass, persistence text, name text, columns text[], caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definitions text;
BEGIN
    SELECT string_agg(format('%I %s %s,', attname, format_type(atttypid, atttypmod), "collate"), ' ' ORDER BY n)
    INTO definitions
    FROM unnest(columns) WITH ORDINALITY AS c (supplied, n)
    JOIN pg_attribute ON attrelid = target AND attname = supplied,
    LATERAL (SELECT 'COLLATE ' || nullif(attcollation, 0)::regcollation::text) AS clause ("collate");
    PERFORM pgchute._execute_ddl(format('
        CREATE %s TABLE %s (
            %s _pgchute_row bigint, _pgchute_file integer, _pgchute_line bigint, _pgchute_raw bytea, _pgchute_mark text
        ) WITH (autovacuum_enabled = false)', persistence, name, definitions), caller_path);
END $$;
