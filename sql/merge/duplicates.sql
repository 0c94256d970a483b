-- Choosing among staged rows that share a key.

-- The condition that the key of a staged row s can equal another.
CREATE OR REPLACE FUNCTION pgchute._can_repeat(key pgchute._key) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF key.nulls_equal THEN
        RETURN 'true';
    END IF;
    RETURN (SELECT string_agg(format('s.%I IS DISTINCT FROM NULL', name), ' AND ') FROM unnest(key.columns) AS name);
END $$;

-- Counts a stage's unmarked rows, and says whether two of them may share a key. This costs a fraction of ranking them.
CREATE OR REPLACE FUNCTION pgchute._count_keys(plan pgchute._merge_plan, OUT total bigint, OUT repeats boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    key pgchute._key := (plan.rules).key;
    test text := 'true';
BEGIN
    IF key.operands IS NOT NULL THEN
        test := format('count(DISTINCT (%1$s)) FILTER (WHERE %2$s) < count(*) FILTER (WHERE %2$s)',
            key.operands, pgchute._can_repeat(key));
    END IF;
    EXECUTE format('SELECT count(*), %s FROM %s AS s WHERE _pgchute_mark IS NULL', test, plan.source)
    INTO total, repeats;
END $$;

-- Marks the rows that give way to another with their key, and returns their number.
CREATE OR REPLACE FUNCTION pgchute._mark_duplicates(plan pgchute._merge_plan) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    key pgchute._key := (plan.rules).key;
    marked bigint;
BEGIN
    -- PARTITION BY takes no operator, but ORDER BY does. A key's rank is the place of its first row.
    EXECUTE format($q$
        UPDATE %1$s SET _pgchute_mark = 'duplicate' WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM (
                SELECT ctid, row_number() OVER (ORDER BY %2$s, %3$s) AS place, rank() OVER (ORDER BY %2$s) AS first
                FROM %5$s AS s WHERE %4$s AND _pgchute_mark IS NULL) AS ranked
            WHERE place > first))$q$,
        plan.stage, key.sort_order, plan.precedence, pgchute._can_repeat(key), plan.source);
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
            SELECT *, bool_or(_pgchute_mark = 'rejected') OVER (PARTITION BY key) AS vacant
            FROM (SELECT ctid, _pgchute_mark, rank() OVER (ORDER BY %2$s) AS key,
                         row_number() OVER (ORDER BY %2$s, %3$s) AS place
                  FROM %1$s AS s WHERE _pgchute_mark IN ('duplicate', 'rejected')) AS numbered) AS rivals
        WHERE vacant AND _pgchute_mark = 'duplicate'
        ORDER BY place$q$,
        plan.source, (plan.rules).key.sort_order, plan.precedence)
    LOOP
        EXIT WHEN pgchute._over_budget(plan.rules, findings);
        CONTINUE WHEN key_number = settled_key;
        -- The row was counted as giving way, and is now counted by what becomes of it.
        findings.counters.rows_skipped := (findings.counters).rows_skipped - 1;
        rejected_before := (findings.counters).rows_rejected;
        findings := pgchute._merge_rows(plan, ARRAY[tid], findings);
        IF (findings.counters).rows_rejected = rejected_before THEN
            settled_key := key_number;
            EXECUTE format('UPDATE %s SET _pgchute_mark = ''stood in'' WHERE ctid = $1', plan.stage) USING tid;
        END IF;
    END LOOP;
    RETURN findings;
END $$;
