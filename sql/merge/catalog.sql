-- What the catalog says about a target.

-- A table and all its partitions.
CREATE OR REPLACE FUNCTION pgchute._tree(target regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT target UNION SELECT relid FROM pg_partition_tree(target)
$$;

-- A table, its partitions, and the tables that it is a partition of. A foreign key to any of them refers to its rows.
CREATE OR REPLACE FUNCTION pgchute._tree_and_ancestors(target regclass) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT pgchute._tree(target) UNION SELECT relid FROM pg_partition_ancestors(target))::oid[]
$$;

-- The size in bytes of a table with all its partitions or chunks.
CREATE OR REPLACE FUNCTION pgchute._tree_size(target regclass) RETURNS numeric
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT sum(pg_relation_size(part)) FROM pgchute._heaps(target) AS part);
END $$;

-- A table's name for any search_path. The text of a regclass lacks the schema of a temporary table, and on the
-- caller's path that name could mean another.
CREATE OR REPLACE FUNCTION pgchute._qualified_name(target regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = target);
END $$;

-- Names a table with its partitions or chunks, but without other tables that inherit from it.
CREATE OR REPLACE FUNCTION pgchute._only(target regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (pgchute._engine_of(target)).has_chunks THEN
        RETURN pgchute._qualified_name(target);
    END IF;
    RETURN (SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END FROM pg_class WHERE oid = target)
        || pgchute._qualified_name(target);
END $$;

-- Whether a table, or one of its partitions, has a foreign key to any of their rows.
CREATE OR REPLACE FUNCTION pgchute._refers_to_itself(target regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    parents oid[] := pgchute._tree_and_ancestors(target);
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY (tree) AND confrelid = ANY (parents));
END $$;

-- The constraints and indexes of a table and its partitions, each with its column if it has just one.
CREATE OR REPLACE FUNCTION pgchute._constraints(target regclass) RETURNS TABLE (name name, column_name name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT named.name, attname
    FROM (
        SELECT conname, conrelid, conkey
        FROM pg_constraint
        WHERE conrelid = ANY (ARRAY(SELECT pgchute._tree(target)))
        UNION ALL
        SELECT relname, indrelid, (indkey::int2[])[0:indnkeyatts - 1]
        FROM pg_index JOIN pg_class ON oid = indexrelid
        WHERE indrelid = ANY (ARRAY(SELECT pgchute._tree(target)))
    ) AS named (name, relid, attnums)
    LEFT JOIN pg_attribute ON attrelid = relid AND ARRAY[attnum] = attnums
$$;

-- The column of a constraint or index that an error names, if it has just one and is the target's or a partition's.
CREATE OR REPLACE FUNCTION pgchute._constraint_column(
    target regclass, schema_name text, table_name text, constraint_name text)
RETURNS name LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part oid := (
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relname = table_name::name AND nspname = schema_name::name);
BEGIN
    IF part IS NULL THEN
        -- A trigger may name a constraint and no table.
        part := target;
    ELSIF part <> target AND target NOT IN (SELECT relid FROM pg_partition_ancestors(part)) THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT attname
        FROM (
            SELECT conkey FROM pg_constraint WHERE conrelid = part AND conname = constraint_name::name
            UNION ALL
            SELECT (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index JOIN pg_class ON oid = indexrelid
            WHERE indrelid = part AND relname = constraint_name::name
        ) AS named (attnums)
        JOIN pg_attribute ON attrelid = part AND ARRAY[attnum] = attnums
        LIMIT 1);
END $$;

-- The column and the constraint that the message of a constraint violation names. dblink and Citus drop those fields.
CREATE OR REPLACE FUNCTION pgchute._names_in_message(target regclass, code text, message text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    not_null_violation boolean := code = '23502';
BEGIN
    -- Some languages quote names in guillemets. In an SQL_ASCII database, each is two bytes.
    message := regexp_replace(message, E' ?\\u00c2?[\\u00ab\\u00bb] ?', '"', 'g');
    RETURN (
        SELECT jsonb_build_object('constraint', CASE WHEN NOT not_null_violation THEN name END, 'column', column_name)
        FROM (
            SELECT name, column_name FROM pgchute._constraints(target) WHERE NOT not_null_violation
            UNION ALL
            SELECT attname, attname FROM pg_attribute WHERE attrelid = target AND not_null_violation
        ) AS named, strpos(message, '"' || name || '"') AS place
        WHERE place > 0
        ORDER BY place
        LIMIT 1);
END $$;

-- Refuses a table that INSERT would treat otherwise than COPY.
CREATE OR REPLACE FUNCTION pgchute._check_mergeable(target regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF row_security_active(target) THEN
        RAISE feature_not_supported USING
            MESSAGE = format('table %s has row-level security, under which COPY is not supported', target);
    END IF;
    -- Event types 2 and 3 are UPDATE and INSERT.
    IF EXISTS (SELECT FROM pg_rewrite WHERE ev_class = target AND ev_type IN ('2', '3') AND ev_enabled <> 'D') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('table %s has rules, which COPY ignores but which staged rows would set off', target),
            HINT = 'Disable the rules, or append with no errors allowed and without compute or filter.';
    END IF;
END $$;
