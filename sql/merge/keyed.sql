-- The keyed modes: finding the key, and choosing among staged rows that share one.

-- The unique key on exactly some columns. With null it is the primary key.
CREATE OR REPLACE FUNCTION pgchute._unique_key(target regclass, wanted text[]) RETURNS pgchute._key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pgchute._key;
BEGIN
    -- Rows match by the index's own collation and equality operator, which is strategy 3 of its operator class.
    SELECT columns, matches INTO key
    FROM pg_index, LATERAL (
        SELECT array_agg(attname::text ORDER BY k) AS columns,
               string_agg(format('t.%1$I OPERATOR(%2$s.%3$s) s.%1$I %4$s', attname, oprnamespace::regnamespace, oprname,
                   'COLLATE ' || nullif(indcollation[k], 0)::regcollation::text), ' AND ') AS matches
        FROM generate_series(0, indnkeyatts - 1) AS k
        JOIN pg_attribute ON attrelid = target AND attnum = indkey[k]
        JOIN pg_opclass c ON c.oid = indclass[k]
        JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype, amopstrategy) = (opcfamily, opcintype, opcintype, 3)
        JOIN pg_operator o ON o.oid = amopopr) AS i
    WHERE indrelid = target AND indisunique AND indisvalid AND indpred IS NULL AND cardinality(columns) = indnkeyatts
      AND CASE WHEN wanted IS NULL THEN indisprimary ELSE columns @> wanted AND columns <@ wanted END
    ORDER BY indisprimary DESC, indexrelid
    LIMIT 1;
    IF FOUND THEN
        RETURN key;
    END IF;
    IF wanted IS NULL THEN
        RAISE invalid_column_reference USING
            MESSAGE = format('table %s has no primary key', target),
            HINT = 'Give the columns of a unique constraint as the key.';
    END IF;
    RAISE invalid_column_reference USING
        MESSAGE = format('table %s has no unique constraint or index on exactly the key (%s)',
            target, array_to_string(wanted, ', ', 'NULL')),
        HINT = 'Spell the columns as the table does. A partial index, or one on an expression, cannot serve.';
END $$;

-- Refuses a file whose columns do not include the key.
CREATE OR REPLACE FUNCTION pgchute._check_key(key pgchute._key, columns text[], path text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT columns @> key.columns THEN
        RAISE undefined_column USING
            MESSAGE = format('file "%s" lacks a column of the key (%s)', path, pgchute._join_names(key.columns)),
            HINT = 'Give a key whose columns the file supplies.';
    END IF;
END $$;

-- Counts a stage's rows, and says whether two of them share a key. This costs a fraction of ranking them.
CREATE OR REPLACE FUNCTION pgchute._count_keys(plan pgchute._merge_plan, OUT total bigint, OUT repeats boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    EXECUTE format('
        SELECT count(*),
               count(DISTINCT (%1$s)) FILTER (WHERE (%1$s) IS NOT NULL) < count(*) FILTER (WHERE (%1$s) IS NOT NULL)
        FROM %2$s', pgchute._join_names((plan.rules).key.columns), plan.stage)
    INTO total, repeats;
END $$;

-- Marks the rows that give way to another with their key, and returns their number.
CREATE OR REPLACE FUNCTION pgchute._mark_duplicates(plan pgchute._merge_plan) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    marked bigint;
BEGIN
    EXECUTE format($q$
        UPDATE %1$s SET _pgchute_mark = 'duplicate' WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM (
                SELECT ctid, row_number() OVER (PARTITION BY %2$s ORDER BY %3$s) AS n
                FROM %1$s WHERE (%2$s) IS NOT NULL) AS ranked
            WHERE n > 1))$q$,
        plan.stage, pgchute._join_names((plan.rules).key.columns), plan.precedence);
    GET DIAGNOSTICS marked = ROW_COUNT;
    RETURN marked;
END $$;

-- For each key whose winning row was rejected, tries its other rows until one is accepted.
CREATE OR REPLACE FUNCTION pgchute._merge_runners_up(plan pgchute._merge_plan, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    tid tid;
    key_number bigint;
    settled_key bigint;
    rejected_before bigint;
BEGIN
    FOR tid, key_number IN EXECUTE format($q$
        SELECT ctid, key FROM (
            SELECT ctid, _pgchute_row, _pgchute_mark, dense_rank() OVER (ORDER BY %2$s) AS key,
                   bool_or(_pgchute_mark = 'rejected') OVER (PARTITION BY %2$s) AS vacant
            FROM %1$s WHERE _pgchute_mark IN ('duplicate', 'rejected')) AS rivals
        WHERE vacant AND _pgchute_mark = 'duplicate'
        ORDER BY key, %3$s$q$,
        plan.stage, pgchute._join_names((plan.rules).key.columns), plan.precedence)
    LOOP
        CONTINUE WHEN key_number = settled_key;
        rejected_before := (findings.counters).rows_rejected;
        findings := pgchute._merge_rows(plan, ARRAY[tid], findings);
        IF (findings.counters).rows_rejected = rejected_before THEN
            settled_key := key_number;
        END IF;
    END LOOP;
    RETURN findings;
END $$;
