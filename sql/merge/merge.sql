-- Moving a stage to the target, and finding the rows that the target refuses.

-- The column to name in an error of _store_rows, or null. latest is the error of the reject before it.
CREATE OR REPLACE FUNCTION pgchute._column_at_fault(plan pgchute._merge_plan, error jsonb, latest jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF error ? 'column' OR NOT error ? 'constraint' THEN
        RETURN error ->> 'column';
    END IF;
    -- Bad rows tend to break the same constraint, and this spares them the catalog.
    IF error -> 'constraint' = latest -> 'constraint' AND error -> 'message' = latest -> 'message' THEN
        RETURN latest ->> 'column';
    END IF;
    RETURN pgchute._constraint_column(
        (plan.rules).target::regclass, error ->> 'schema', error ->> 'table', error ->> 'constraint');
END $$;

-- Marks one staged row that the target has refused. It is rejected, unless its parent may still come, or the row
-- that it clashes with may still change.
CREATE OR REPLACE FUNCTION pgchute._refuse_row(
    plan pgchute._merge_plan, tid tid, error jsonb, findings pgchute._findings)
RETURNS pgchute._findings
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    code text := error ->> 'code';
    column_name text := pgchute._column_at_fault(plan, error, (findings.counters).last_reject);
    postpone boolean := plan.postpone_as IS NOT NULL AND code = '23503';  -- foreign_key_violation
    clashes boolean := pgchute._is_clash(code);
    ordinal bigint;
    file integer;
    line bigint;
    raw bytea;
    value text;
    has_key boolean;
BEGIN
    IF clashes AND plan.holds_clashes THEN
        EXECUTE format('UPDATE %s SET _pgchute_mark = ''clash'' WHERE ctid = $1', plan.stage) USING tid;
        RETURN findings;
    END IF;
    EXECUTE format('
        SELECT _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw, %s::text, %s FROM %s AS s WHERE ctid = $1',
        CASE WHEN column_name = ANY (plan.columns) THEN quote_ident(column_name) ELSE 'NULL' END,
        CASE WHEN (plan.rules).deletes THEN pgchute._can_repeat((plan.rules).key) ELSE 'true' END, plan.source)
    INTO STRICT ordinal, file, line, raw, value, has_key
    USING tid;
    -- Only these merges look at the stage again.
    IF plan.keyed OR plan.self_referencing THEN
        EXECUTE format('UPDATE %s SET _pgchute_mark = $1 WHERE ctid = $2', plan.stage)
        USING CASE WHEN postpone THEN plan.postpone_as ELSE 'rejected' END, tid;
    END IF;
    IF postpone THEN
        findings.postponed := findings.postponed + 1;
        RETURN findings;
    END IF;
    IF (plan.rules).deletes AND (plan.rules).tolerant THEN
        -- A row that clashes on the key itself has had it changed by a trigger.
        IF NOT has_key OR pgchute._may_hide_records(value)
            OR clashes AND pgchute._names_key((plan.rules).key, error ->> 'constraint')
        THEN
            PERFORM pgchute._raise_keyless_reject(plan.rules, file, line, error);
        END IF;
    END IF;
    findings.clashed := findings.clashed OR clashes;
    error := pgchute._with_value(error, column_name, value);
    RETURN pgchute._reject_row(plan.rules, findings, ordinal, file, line, raw, error);
END $$;

-- Stores some staged rows, halving them until each bad one is alone.
CREATE OR REPLACE FUNCTION pgchute._merge_rows(plan pgchute._merge_plan, tids tid[], findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    half integer := cardinality(tids) / 2;
    result record;
BEGIN
    IF pgchute._over_budget(plan.rules, findings) THEN
        RETURN findings;
    END IF;
    IF half = 0 THEN
        result := pgchute._store_row(plan, tids[1]);
    ELSE
        result := pgchute._store_rows(plan, tids, cardinality(tids));
    END IF;
    IF result.error IS NULL THEN
        findings.counters := pgchute._add(findings.counters, result.stored);
        RETURN findings;
    ELSIF half = 0 THEN
        RETURN pgchute._refuse_row(plan, tids[1], result.error, findings);
    END IF;
    findings := pgchute._merge_rows(plan, tids[:half], findings);
    RETURN pgchute._merge_rows(plan, tids[half + 1:], findings);
END $$;

-- Stores the rows that have a mark one by one, or with null those that have none in groups.
-- Those listed in ahead go first, and the others in the order of the input.
--
-- A failed statement leaves dead rows, so a group is an eighth of the distance between bad rows so far.
CREATE OR REPLACE FUNCTION pgchute._merge_marked(
    plan pgchute._merge_plan, mark text, findings pgchute._findings, ahead tid[])
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    bad_before bigint := (findings.counters).rows_rejected + findings.postponed;
    bad bigint;
    tried bigint := 0;
    tids tid[];
    start integer;
    size integer := 1;
    piece tid[];
BEGIN
    -- The ctids come 65,536 at a time, to bound the memory. Unlike a left join, a full one is never a nested loop.
    FOR tids IN EXECUTE format('
        SELECT array_agg(ctid ORDER BY n)
        FROM (SELECT ctid, row_number() OVER (ORDER BY a.place, _pgchute_row) AS n
              FROM (SELECT ctid, _pgchute_row FROM %s WHERE _pgchute_mark IS NOT DISTINCT FROM $1) AS s
              FULL JOIN unnest($2) WITH ORDINALITY AS a (tid, place) ON a.tid = s.ctid) AS numbered
        GROUP BY n >> 16 ORDER BY n >> 16', plan.stage) USING mark, ahead
    LOOP
        start := 1;
        WHILE start <= cardinality(tids) AND NOT pgchute._over_budget(plan.rules, findings) LOOP
            IF mark IS NULL THEN
                bad := (findings.counters).rows_rejected + findings.postponed - bad_before;
                size := least(65536, greatest(4, (tried + 256) / 8 / (1 + bad)));
            END IF;
            piece := tids[start : start + size - 1];
            findings := pgchute._merge_rows(plan, piece, findings);
            start := start + cardinality(piece);
            tried := tried + cardinality(piece);
        END LOOP;
    END LOOP;
    RETURN findings;
END $$;

-- Tries the rows that have clashed under a deferrable constraint all at once, since they may swap their values.
CREATE OR REPLACE FUNCTION pgchute._merge_clashes(plan pgchute._merge_plan, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tids tid[];
BEGIN
    EXECUTE format('SELECT array_agg(ctid ORDER BY _pgchute_row) FROM %s WHERE _pgchute_mark = $1', plan.stage)
    INTO tids USING 'clash'::text;
    IF tids IS NULL THEN
        RETURN findings;
    END IF;
    RETURN pgchute._merge_rows(plan, tids, findings);
END $$;

-- Tries the rows that lack their parent again, round after round, since a row may refer to a later one.
-- After a round that stores nothing, they are rejected.
CREATE OR REPLACE FUNCTION pgchute._merge_postponed(plan pgchute._merge_plan, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    round integer := 1;
    waiting bigint;
    mark text;
BEGIN
    WHILE findings.postponed > 0 AND NOT pgchute._over_budget(plan.rules, findings) LOOP
        mark := plan.postpone_as;
        round := round + 1;
        plan.postpone_as := CASE WHEN findings.postponed IS DISTINCT FROM waiting THEN 'round ' || round END;
        waiting := findings.postponed;
        findings.postponed := 0;
        findings := pgchute._merge_marked(plan, mark, findings, ahead => pgchute._parents_first(plan, mark));
    END LOOP;
    findings.postponed := 0;
    RETURN findings;
END $$;

-- Waits until no other merge has a table. Two that met each other's keys in different orders would deadlock.
CREATE OR REPLACE FUNCTION pgchute._take_merge_turn(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(@merge_lock@, target::oid::integer);
END $$;

-- Stores or rejects the rows of a stage, but stops once the rejects exceed the error budget.
CREATE OR REPLACE FUNCTION pgchute._merge_stage(
    rules pgchute._merge_rules, stage regclass, columns text[], findings pgchute._findings)
RETURNS pgchute._findings
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    target regclass := rules.target;
    keyed boolean := (rules.key).columns IS NOT NULL;
    before pgchute._counters := findings.counters;
    plan pgchute._merge_plan;
    first_file integer;
    total bigint;
    repeats boolean;
    duplicates bigint := 0;
    changes record;
    unchanged bigint := 0;
    suspects bigint := 0;
    stored pgchute._counters;
    counted bigint;
BEGIN
    EXECUTE format('SELECT _pgchute_file FROM %s WHERE _pgchute_mark IS NULL LIMIT 1', stage) INTO first_file;
    IF first_file IS NULL OR pgchute._over_budget(rules, findings) THEN
        RETURN findings;
    END IF;
    IF keyed THEN
        PERFORM pgchute._check_key(rules, columns, rules.paths ->> first_file::text);
    END IF;
    plan := pgchute._plan_merge(rules, stage, columns);

    -- Mark the rows that must not go in with the rest.
    IF keyed THEN
        SELECT * INTO total, repeats FROM pgchute._count_keys(plan);
        PERFORM pgchute._take_merge_turn(target);
        IF repeats THEN
            duplicates := pgchute._mark_duplicates(plan);
            findings.counters.rows_skipped := before.rows_skipped + duplicates;
        END IF;
    ELSE
        EXECUTE format('SELECT count(*) FROM %s', stage) INTO total;
    END IF;
    -- An old snapshot may show a row as unchanged that has changed since. Only locking it finds that out.
    -- Each way to match would be a join of its own.
    IF plan.replaces IS NOT NULL AND pgchute._sees_new_commits() AND cardinality(plan.matches) <= 4
        AND NOT (plan.engine).on_nodes
    THEN
        changes := pgchute._copy_changes(plan);
        unchanged := total - changes.total;
        findings.counters.rows_skipped := (findings.counters).rows_skipped + unchanged;
        IF unchanged > 0 THEN
            findings := pgchute._count_skips(rules, findings, format($q$
                SELECT _pgchute_file, 1 AS n FROM %s WHERE _pgchute_mark IS DISTINCT FROM 'invalid'
                UNION ALL
                SELECT _pgchute_file, -1 FROM %s$q$, stage, changes.work));
        END IF;
        IF changes.total = 0 THEN
            RETURN findings;
        END IF;
        plan := pgchute._plan_merge(rules, changes.work, columns);
    END IF;
    -- Suspects go in last. A trigger might have mended one, and could tell that it came late.
    IF rules.tolerant AND (plan.self_referencing OR total - unchanged > 16 AND NOT plan.has_triggers) THEN
        suspects := pgchute._mark_suspects(plan);
    END IF;
    IF plan.self_referencing THEN
        plan.postpone_as := 'round 1';
    END IF;

    -- Store the rest. An append's rows are staged because some are bad, so only the others try all at once.
    IF keyed OR plan.self_referencing THEN
        plan.hashed := pgchute._choose_hashing(plan, total - unchanged);
        stored := (pgchute._store_rows(plan, NULL, total - unchanged - duplicates - suspects)).stored;
    END IF;
    IF stored.rows_loaded IS NOT NULL THEN
        findings.counters := pgchute._add(findings.counters, stored);
    ELSE
        findings := pgchute._merge_marked(plan, NULL, findings, ahead => NULL);
    END IF;

    -- Then the marked rows.
    IF suspects > 0 AND NOT (keyed OR plan.self_referencing OR plan.may_drop_inserts OR (plan.engine).on_nodes) THEN
        findings := pgchute._merge_suspects_singly(plan, findings);
    ELSIF suspects > 0 THEN
        findings := pgchute._merge_marked(plan, 'suspect', findings, ahead => NULL);
    END IF;
    IF plan.holds_clashes THEN
        plan.holds_clashes := false;
        findings := pgchute._merge_clashes(plan, findings);
    END IF;
    findings := pgchute._merge_postponed(plan, findings);
    IF duplicates > 0 AND (findings.counters).rows_rejected > before.rows_rejected THEN
        plan.postpone_as := NULL;
        findings := pgchute._merge_runners_up(plan, findings);
    END IF;

    IF duplicates > 0 OR plan.replaces IS NOT NULL OR (plan.engine).on_nodes THEN
        findings := pgchute._count_skips(rules, findings, format(
            $q$SELECT _pgchute_file, 1 AS n FROM %s WHERE _pgchute_mark IN ('duplicate', 'kept')$q$, plan.stage));
    END IF;

    counted := pgchute._rows_counted(findings.counters) - pgchute._rows_counted(before);
    PERFORM pgchute._check_accounted_for(rules, findings, counted, total);
    RETURN findings;
END $$;
