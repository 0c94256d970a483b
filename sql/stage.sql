-- A stage holds typed rows on their way to the target: the columns that a file supplies,
-- the four of preprocess.Manner.Origin, and a mark that the merge keeps.

-- A table and all its partitions.
CREATE OR REPLACE FUNCTION pgchute._tree(target regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT target UNION SELECT relid FROM pg_partition_tree(target)
$$;

-- Names a table with its partitions, but without the tables that inherit from it.
CREATE OR REPLACE FUNCTION pgchute._only(target regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || target::text FROM pg_class WHERE oid = target);
END $$;

-- Formats each name of a jsonb array, and joins the results.
CREATE OR REPLACE FUNCTION pgchute._list(names jsonb, pattern text DEFAULT '%I', separator text DEFAULT ', ') RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT string_agg(format(pattern, name), separator ORDER BY n) FROM jsonb_array_elements_text(names) WITH ORDINALITY AS c (name, n));
END $$;

-- The column list for a COPY into a stage.
CREATE OR REPLACE FUNCTION pgchute._staged_columns(columns jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN pgchute._list(columns OPERATOR(pg_catalog.||) '["_pgchute_row", "_pgchute_file", "_pgchute_line", "_pgchute_raw"]'::jsonb);

-- Creates a stage with a qualified name, for a jsonb array of the target's columns.
CREATE OR REPLACE FUNCTION pgchute._make_stage(job jsonb, name text, columns jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE %s TABLE %s (%s _pgchute_row bigint, _pgchute_file integer, _pgchute_line bigint, _pgchute_raw bytea, _pgchute_mark text)
                    WITH (autovacuum_enabled = false)',
        CASE WHEN name ^@ 'pg_temp.' THEN '' ELSE 'UNLOGGED' END, name, (
        SELECT string_agg(format('%I %s %s,', attname, format_type(atttypid, atttypmod), 'COLLATE ' || nullif(attcollation, 0)::regcollation::text), ' ' ORDER BY n)
        FROM jsonb_array_elements_text(columns) WITH ORDINALITY AS c (supplied, n)
        JOIN pg_attribute ON attrelid = (job ->> 'target')::regclass AND attname = supplied));
END $$;

-- Refuses a table that INSERT would treat otherwise than COPY.
CREATE OR REPLACE FUNCTION pgchute._check_mergeable(target regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF row_security_active(target) THEN
        RAISE feature_not_supported USING MESSAGE = format('table %s has row-level security, under which COPY is not supported', target);
    ELSIF EXISTS (SELECT FROM pg_rewrite WHERE ev_class = target AND ev_type IN ('2', '3') AND ev_enabled <> 'D') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('table %s has rules, which COPY ignores but which staged rows would set off', target),
            HINT = 'Disable the rules, or append with no errors allowed.';
    END IF;
END $$;
