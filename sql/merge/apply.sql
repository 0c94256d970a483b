-- Running the statements of a merge, and accounting for each row that they were given.

-- Runs the statements for some staged rows, or with null for all unmarked ones.
--
-- Of the rows whose key was in the target, kept counts those that were not to replace their row, and present
-- the others. kept_by_file is set where the stage gets no mark for them.
-- enable_seqscan is off since a target that is empty at first would be scanned anew for each row, as it grows.
CREATE OR REPLACE FUNCTION pgchute._run_statements(
    plan pgchute._merge_plan, tids tid[], expected bigint,
    OUT kept bigint, OUT present bigint, OUT updated bigint, OUT inserted bigint, OUT kept_by_file jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_nestloop = on SET jit = off AS $$
DECLARE
    statements pgchute._merge_statements := CASE WHEN tids IS NULL THEN plan.for_all ELSE plan.for_some END;
    to_update tid[] := tids;
    -- An UPDATE counts stored rows. If the table holds a key twice, their number can hide a staged row that is new.
    exact boolean := statements.locking IS NOT NULL OR pg_catalog.int8eq(expected, 1);
    settings jsonb;
BEGIN
    kept := 0;
    updated := 0;
    inserted := 0;
    IF tids IS NULL AND plan.hashed THEN
        PERFORM set_config('enable_nestloop', 'off', true);
        PERFORM set_config('enable_seqscan', 'on', true);
    END IF;
    IF (plan.engine).on_nodes THEN
        settings := pgchute._set_up_nodes(plan.keyed);
    END IF;
    PERFORM set_config('search_path', (plan.rules).search_path, true);
    IF statements.locking IS NOT NULL THEN
        EXECUTE statements.locking INTO kept, present, to_update USING tids;
    END IF;
    IF statements.updating IS NOT NULL THEN
        EXECUTE statements.updating USING to_update;
        GET DIAGNOSTICS updated = ROW_COUNT;
    END IF;
    present := coalesce(present, updated);
    IF plan.keyed AND statements.updating IS NULL AND statements.locking IS NULL THEN
        EXECUTE statements.inserting INTO inserted, kept_by_file USING tids, expected;
        kept := pgchute._total_of_files(kept_by_file);
    ELSIF pg_catalog.int8lt(pg_catalog.int8pl(kept, present), expected) OR NOT exact THEN
        EXECUTE statements.inserting USING tids;
        GET DIAGNOSTICS inserted = ROW_COUNT;
    END IF;
    IF settings IS NOT NULL THEN
        PERFORM pgchute._restore_settings(settings);
    END IF;
END $$;

-- Counts rows by what _run_statements did with them, and raises an error if that leaves any unexplained.
CREATE OR REPLACE FUNCTION pgchute._account_for_rows(
    plan pgchute._merge_plan, expected bigint, kept bigint, present bigint, updated bigint, inserted bigint)
RETURNS pgchute._counters LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    updates boolean := (plan.for_all).updating IS NOT NULL;
    counters pgchute._counters := pgchute._no_rows();
    cancelled bigint := 0;
BEGIN
    -- A trigger cancels a row without a trace. But where there is one, the UPDATE was given just the
    -- present rows, which were locked, and the INSERT all the others.
    IF plan.may_drop_updates THEN
        cancelled := greatest(present - updated, 0);
    END IF;
    IF plan.may_drop_inserts THEN
        cancelled := cancelled + greatest(expected - kept - present - inserted, 0);
    END IF;
    counters.rows_loaded := updated + inserted;
    counters.rows_updated := updated;
    counters.rows_skipped := kept + cancelled;

    IF updates AND NOT plan.has_triggers AND counters.rows_loaded + kept < expected THEN
        -- The UPDATE did not see a key, and the INSERT did.
        RAISE unique_violation USING
            MESSAGE = 'another session inserted this key at the same time',
            CONSTRAINT = (SELECT relname FROM pg_class WHERE oid = (plan.rules).key.index);
    ELSIF counters.rows_loaded + counters.rows_skipped <> expected THEN
        RAISE cardinality_violation USING
            MESSAGE = format('cannot account for the rows merged into table %s', (plan.rules).target),
            DETAIL = format('%s rows led to %s updates, %s inserts and %s skips.',
                expected, updated, inserted, counters.rows_skipped),
            HINT = 'The table may hold a key twice, under a deferred constraint or a damaged index.';
    END IF;
    RETURN counters;
END $$;

-- Stores some staged rows, or with null all unmarked ones. If one is bad, it stores none and returns the error.
CREATE OR REPLACE FUNCTION pgchute._store_rows(
    plan pgchute._merge_plan, tids tid[], expected bigint, OUT stored pgchute._counters, OUT error jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    done record;
    detail text;
    hint text;
    schema_at_fault text;
    table_at_fault text;
    column_at_fault text;
    constraint_at_fault text;
BEGIN
    done := pgchute._run_statements(plan, tids, expected);
    stored := pgchute._account_for_rows(plan, expected, done.kept, done.present, done.updated, done.inserted);
    IF (plan.rules).by_file THEN
        stored.skips_by_file := done.kept_by_file;
    END IF;
EXCEPTION WHEN OTHERS THEN
    IF NOT pgchute._is_refusal(SQLSTATE) THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS
        detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, schema_at_fault = SCHEMA_NAME,
        table_at_fault = TABLE_NAME, column_at_fault = COLUMN_NAME, constraint_at_fault = CONSTRAINT_NAME;
    error := pgchute._refusal(SQLSTATE, SQLERRM, detail, hint,
        schema_at_fault, table_at_fault, column_at_fault, constraint_at_fault);
    IF (plan.engine).name IS NOT NULL THEN
        error := pgchute._as_plain_error((plan.rules).target::regclass, plan.engine, error);
    END IF;
END $$;

-- Whether each statement of this transaction sees what other sessions have committed by then.
CREATE OR REPLACE FUNCTION pgchute._sees_new_commits() RETURNS boolean
LANGUAGE sql STABLE
RETURN current_setting('transaction_isolation') IN ('read committed', 'read uncommitted');

-- Fails as ON CONFLICT does if a staged row's key belongs to a row that this transaction's snapshot cannot see.
CREATE OR REPLACE FUNCTION pgchute._check_key_is_visible(plan pgchute._merge_plan, tid tid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    probe text := format('
        INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s AS s WHERE ctid OPERATOR(pg_catalog.=) $1
        ON CONFLICT (%4$s) DO NOTHING',
        (plan.rules).target, pgchute._join_names(plan.columns), plan.source,
        pgchute._join_names((plan.rules).key.columns));
BEGIN
    PERFORM set_config('search_path', (plan.rules).search_path, true);
    EXECUTE probe USING tid;
    -- This undoes whatever the probe did.
    RAISE unique_violation;
EXCEPTION WHEN integrity_constraint_violation OR raise_exception OR object_not_in_prerequisite_state THEN
    -- The last is for a deferrable key, which ON CONFLICT refuses.
    RETURN;
END $$;

-- Stores one staged row. A key that another session has just inserted is seen at the next try, and updated.
CREATE OR REPLACE FUNCTION pgchute._store_row(
    plan pgchute._merge_plan, tid tid, OUT stored pgchute._counters, OUT error jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result record;
BEGIN
    FOR try IN 1 .. 30 LOOP
        result := pgchute._store_rows(plan, ARRAY[tid], 1);
        stored := result.stored;
        error := result.error;
        EXIT WHEN NOT plan.keyed OR error ->> 'code' IS DISTINCT FROM '23505';  -- unique_violation
        IF NOT pgchute._sees_new_commits() THEN
            PERFORM pgchute._check_key_is_visible(plan, tid);
            RETURN;
        END IF;
        -- Others may keep deleting and inserting the key. A violation of another index is seldom their doing.
        EXIT WHEN try >= 3 AND NOT pgchute._names_key((plan.rules).key, error ->> 'constraint');
    END LOOP;
END $$;
