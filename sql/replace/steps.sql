-- Running the steps of a plan.

-- Runs one of so many steps that so many workers share. If it fails on a loaded row, the SQLSTATE is PC010.
--
-- The loader then starts over with the indexes and keys in place, since only that finds the row's file and line.
CREATE OR REPLACE FUNCTION pgchute._run_step(step pgchute._step, caller_path text, steps integer, workers integer)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_tablespace = ''
SET client_min_messages = warning SET default_table_access_method = heap SET array_nulls = on AS $$
DECLARE
    sessions constant integer := least(steps, workers);
    memory constant text := current_setting('maintenance_work_mem');
    helpers constant text := current_setting('max_parallel_maintenance_workers');
BEGIN
    -- PostgreSQL's default is too small to sort a large table in memory. Any other value is the user's choice.
    IF memory = '64MB' THEN
        PERFORM set_config('maintenance_work_mem', greatest(least(512 / sessions, 256), 64) || 'MB', true);
    END IF;
    -- Builds that run side by side get parallel workers only in the place of idle sessions.
    IF sessions > 1 THEN
        PERFORM set_config('max_parallel_maintenance_workers',
            least(helpers::integer, workers / sessions - 1)::text, true);
    END IF;
    IF step.tables IS NULL THEN
        PERFORM pgchute._execute_ddl(step.statements, caller_path);
    ELSE
        PERFORM pgchute._run_locked(step.tables, step.lock_mode, step.statements, caller_path);
    END IF;
    PERFORM set_config('maintenance_work_mem', memory, true);
    PERFORM set_config('max_parallel_maintenance_workers', helpers, true);
EXCEPTION WHEN OTHERS THEN
    IF step.checks_rows AND pgchute._is_refusal(SQLSTATE) THEN
        RAISE SQLSTATE 'PC010' USING MESSAGE = SQLERRM;
    END IF;
    RAISE;
END $$;

-- _run_step for another session. Its true shows that the session has come to the end.
CREATE OR REPLACE FUNCTION pgchute._run_step_from_json(step jsonb, caller_path text, steps integer, workers integer)
RETURNS boolean LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgchute._run_step(jsonb_populate_record(NULL::pgchute._step, step), caller_path, steps, workers);
    SELECT true
$$;

-- Runs some steps in this session, in order.
CREATE OR REPLACE FUNCTION pgchute._run_steps(steps pgchute._step[], caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    step pgchute._step;
BEGIN
    FOREACH step IN ARRAY steps LOOP
        PERFORM pgchute._run_step(step, caller_path, 1, 1);
    END LOOP;
END $$;

-- Does all that follows the last row, for a load that is one transaction. Returns a warning, or null.
CREATE OR REPLACE FUNCTION pgchute._finish_refresh(plan pgchute._refresh) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    first_key constant integer := (
        SELECT coalesce(min(ordinality), cardinality(plan.after) + 1)
        FROM unnest(plan.after) WITH ORDINALITY WHERE tables <> '{}');
BEGIN
    PERFORM pgchute._run_steps(plan.indexes || plan.after[:first_key - 1], plan.search_path);
    IF plan.twin IS NOT NULL THEN
        plan.with_swap := plan.after[first_key:] || plan.with_swap;
        PERFORM pgchute._swap(plan);
    END IF;
    IF pgchute._stuck_dumps() <> '{}' THEN
        RETURN 'a pg_dump has begun during this transaction, and may lack this table''s rows or indexes; run it again';
    END IF;
    RETURN NULL;
END $$;
