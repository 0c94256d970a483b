-- Finding the staged rows that will probably break a constraint. These are then tried one by one,
-- and the rest in bulk. The server judges every row either way, so a mistake here costs only time.

-- Conditions on a staged row s, each of which foretells an error. One that repeats must be applied until
-- it finds no more rows.
CREATE OR REPLACE FUNCTION pgchute._suspect_conditions(target regclass, stage regclass, columns text[], keyed boolean)
RETURNS TABLE (condition text, repeats boolean) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- NOT NULL
    RETURN QUERY
        SELECT string_agg(format('%I IS NULL', attname), ' OR '), false
        FROM pg_attribute WHERE attrelid = target AND attnotnull AND attname = ANY (columns)
        HAVING count(*) > 0;
    -- CHECK
    RETURN QUERY
        SELECT format('(%s) IS FALSE', pg_get_expr(conbin, conrelid)), false
        FROM pg_constraint WHERE conrelid = target AND contype = 'c';
    -- UNIQUE: the key is in the target already, or in an earlier staged row.
    RETURN QUERY
        SELECT unnest(ARRAY[
            CASE WHEN (pgchute._engine_of(target)).on_nodes
                THEN pgchute._clashes_on_nodes(target, stage, keys, indnkeyatts, predicate)
                ELSE format('(%1$s) IN (SELECT %1$s FROM %2$s WHERE %3$s) AND %3$s',
                    keys, pgchute._only(target), predicate)
            END,
            format('ctid = ANY (ARRAY(
                SELECT ctid FROM (
                    SELECT ctid, row_number() OVER (PARTITION BY %1$s ORDER BY _pgchute_row) AS n
                    FROM %2$s WHERE (%1$s) IS NOT NULL AND %3$s) AS ranked
                WHERE n > 1))', keys, stage, predicate)]), false
        FROM pg_index, coalesce(pg_get_expr(indpred, indrelid), 'true') AS predicate, LATERAL (
            SELECT string_agg(pg_get_indexdef(indexrelid, k, false), ', ') AS keys
            FROM generate_series(1, indnkeyatts) AS k) AS i
        WHERE indrelid = target AND indisunique AND NOT keyed;
    -- FOREIGN KEY. A parent may be among the staged rows, and each suspect then makes suspects of its children.
    RETURN QUERY
        SELECT concat(
            format('%s AND NOT EXISTS (SELECT FROM %s AS p WHERE %s)', filled, pgchute._only(confrelid), matched),
            CASE WHEN confrelid = target THEN
                format(' AND NOT EXISTS (SELECT FROM %s AS p WHERE %s AND p._pgchute_mark IS NULL)', stage, matched)
            END), confrelid = target
        FROM pg_constraint, LATERAL (
            SELECT string_agg(format('s.%I IS NOT NULL', c.attname), ' AND ') AS filled,
                   string_agg(format('p.%I = s.%I', p.attname, c.attname), ' AND ') AS matched
            FROM unnest(conkey, confkey) AS k (child, parent)
            JOIN pg_attribute c ON (c.attrelid, c.attnum) = (conrelid, child)
            JOIN pg_attribute p ON (p.attrelid, p.attnum) = (confrelid, parent)) AS k
        WHERE conrelid = target AND contype = 'f' AND conparentid = 0;
END $$;

-- Marks a stage's suspect rows, and returns their number.
CREATE OR REPLACE FUNCTION pgchute._mark_suspects(plan pgchute._merge_plan) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_statistics_target = 1 SET jit = off AS $$
DECLARE
    target regclass := (plan.rules).target;
    stage regclass := plan.stage;
    -- Each round reads the whole stage, so the last one follows a deeper chain to its end.
    most_rounds constant integer := 8;
    marking constant text := 'UPDATE %s AS s SET _pgchute_mark = ''suspect'' WHERE _pgchute_mark IS NULL AND (%s)';
    test record;
    marked bigint;
    by_test bigint;
    suspects bigint := 0;
BEGIN
    EXECUTE format('ANALYZE %s', stage);
    FOR test IN SELECT * FROM pgchute._suspect_conditions(target, stage, plan.columns, plan.keyed) LOOP
        BEGIN
            by_test := 0;
            FOR round IN 1 .. most_rounds LOOP
                IF round < most_rounds THEN
                    EXECUTE format(marking, stage, test.condition);
                ELSE
                    EXECUTE format(marking, stage, 'ctid IN (SELECT unnest($1))')
                    USING pgchute._descendants(target, stage, NULL, test.condition);
                END IF;
                GET DIAGNOSTICS marked = ROW_COUNT;
                by_test := by_test + marked;
                EXIT WHEN marked = 0 OR NOT test.repeats;
            END LOOP;
            suspects := suspects + by_test;
        EXCEPTION WHEN OTHERS THEN
            -- It needs a column, an operator or a privilege that is not at hand, or it fails on a row.
            IF NOT pgchute._is_bad_row(SQLSTATE) AND SQLSTATE <> '42501' THEN
                RAISE;
            END IF;
        END;
    END LOOP;
    RETURN suspects;
END $$;
