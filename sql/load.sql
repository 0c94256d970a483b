-- The ways to load. None pins search_path: a procedure that does cannot commit,
-- and all must pass the caller's on. So they use no operator, which a schema
-- on that path could replace, and leave the rest to functions that pin it.

-- Loads a server-side file, directory or glob in the caller's transaction, and returns the number of rows loaded.
CREATE OR REPLACE FUNCTION pgchute.copy(
    target regclass, source text, options jsonb DEFAULT '{}', mode text DEFAULT 'append', key text[] DEFAULT NULL,
    max_errors bigint DEFAULT 0, max_error_percent numeric DEFAULT NULL, skip_loaded boolean DEFAULT false, allow_empty boolean DEFAULT false)
RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN pgchute._copy(pgchute._new_job(target, source, options,
        pgchute._arguments(mode, key, max_errors, max_error_percent, true, skip_loaded, allow_empty), pg_catalog.current_setting('search_path')));
END $$;

-- Loads a server-side file, directory or glob through parallel sessions, all or nothing. Where that is not safe it does
-- what pgchute.copy does, and says why.
CREATE OR REPLACE PROCEDURE pgchute.load(
    target regclass, source text, options jsonb DEFAULT '{}', workers integer DEFAULT NULL, mode text DEFAULT 'append', key text[] DEFAULT NULL,
    max_errors bigint DEFAULT 0, max_error_percent numeric DEFAULT NULL, atomic boolean DEFAULT true,
    skip_loaded boolean DEFAULT false, allow_empty boolean DEFAULT false)
LANGUAGE plpgsql AS $$
DECLARE
    written boolean := pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL;
    job pg_catalog.jsonb := pgchute._new_job(target, source, options,
        pgchute._arguments(mode, key, max_errors, max_error_percent, atomic, skip_loaded, allow_empty), pg_catalog.current_setting('search_path'));
    stack pg_catalog.text;
BEGIN
    GET DIAGNOSTICS stack = PG_CONTEXT;
    CALL pgchute._call(job, workers, written, stack);
END $$;

-- Loads what an interrupted or failed load has not, so that each row is there once.
CREATE OR REPLACE PROCEDURE pgchute.resume(load_id bigint, workers integer DEFAULT NULL, max_errors bigint DEFAULT NULL, max_error_percent numeric DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    written boolean := pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL;
    job pg_catalog.jsonb := pgchute._resumed_job(load_id, max_errors, max_error_percent, pg_catalog.current_setting('search_path'));
    stack pg_catalog.text;
BEGIN
    GET DIAGNOSTICS stack = PG_CONTEXT;
    IF job IS NOT NULL THEN
        CALL pgchute._call(job, workers, written, stack);
    END IF;
END $$;

-- What load and resume do with their job. stack is their PG_CONTEXT.
CREATE OR REPLACE PROCEDURE pgchute._call(job jsonb, workers integer, written boolean, stack text)
LANGUAGE plpgsql AS $$
DECLARE
    ours pg_catalog.text;
    can_commit boolean;
BEGIN
    -- Both COMMITs fail and commit nothing. The first has a message of its own only where a real one would work.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        ours := SQLERRM;
    END;
    BEGIN
        EXECUTE 'DO $probe$ BEGIN COMMIT; END $probe$';
    EXCEPTION WHEN invalid_transaction_termination THEN
        can_commit := pg_catalog.textne(SQLERRM, ours);
    END;
    job := pgchute._load(job, workers, can_commit, written, stack);
    IF pg_catalog.jsonb_exists(job, 'commit_record') THEN
        COMMIT;
    END IF;
    PERFORM pgchute._report(job, pg_catalog.jsonb_extract_path_text(job, 'target_id')::pg_catalog.oid::pg_catalog.regclass::pg_catalog.text);
END $$;

-- The body of copy.
CREATE OR REPLACE FUNCTION pgchute._copy(job jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := pgchute._close(pgchute._run(job, 1, NULL));
    PERFORM pgchute._raise(job -> 'error');
    PERFORM pgchute._record(job);
    IF job -> 'rows_rejected' <> '0' THEN
        RAISE NOTICE 'pgchute: rejected % rows; see pgchute.rejects where load_id = %', job -> 'rows_rejected', job -> 'id';
    END IF;
    RETURN job -> 'rows_loaded';
END $$;

-- The body of load and resume, up to their report.
CREATE OR REPLACE FUNCTION pgchute._load(job jsonb, workers integer, can_commit boolean, written boolean, stack text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    nested boolean := strpos(stack, E'\n') > 0;
    -- The transaction is this CALL alone. A procedure's may hold work that has no xid, such as a NOTIFY.
    alone boolean := can_commit AND NOT nested AND NOT written;
    own_settings jsonb;
BEGIN
    IF workers < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'workers must be at least 1';
    END IF;
    PERFORM pgchute._mend_orphans();
    IF job ? 'earlier' THEN
        own_settings := pgchute._swap_settings(job #> '{earlier,settings}');
    END IF;
    job := pgchute._run(job || jsonb_build_object('caller', jsonb_build_object('nested', nested, 'alone', alone)), workers, CASE
        WHEN NOT can_commit THEN
            'a ROLLBACK here must be able to undo it; for a parallel load, CALL it outside any transaction block, function or EXCEPTION block'
        WHEN written OR job ? 'earlier' AND pg_current_xact_id_if_assigned() IS NOT NULL THEN 'this transaction has already written; COMMIT first for a parallel load'
        WHEN nested AND current_setting('transaction_isolation') NOT LIKE 'read %' THEN
            'the calling procedure''s snapshot would not see the workers'' rows; use READ COMMITTED for a parallel load'
    END);
    IF own_settings IS NOT NULL THEN
        PERFORM pgchute._swap_settings(own_settings);
    END IF;
    BEGIN
        IF job ? 'recorded' THEN
            NULL;
        ELSIF NOT job ? 'error' THEN
            PERFORM pgchute._record(job);
        ELSIF alone THEN
            PERFORM pgchute._record(job);
            job := job || '{"commit_record": true}';
        ELSE
            PERFORM pgchute._record_outside(job);
        END IF;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        PERFORM pgchute._close(job);
        RAISE;
    END;
    RETURN pgchute._close(job);
END $$;

-- Raises a load's error, or says what it loaded.
CREATE OR REPLACE FUNCTION pgchute._report(job jsonb, target text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    error jsonb := job -> 'error';
BEGIN
    IF error IS NOT NULL AND job -> 'stepwise' = 'true' AND job ? 'published' THEN
        error := error || jsonb_build_object('hint', concat_ws(' ', error ->> 'hint',
            format('The chunks that have committed stay, and CALL pgchute.resume(%s) loads the rest.', job -> 'id')));
    END IF;
    PERFORM pgchute._raise(error);
    IF job ? 'too_late' THEN
        RAISE WARNING 'pgchute: load % had begun to commit, and is complete despite: %', job -> 'id', job #>> '{too_late,message}';
        -- The cancel must still stop a calling procedure.
        PERFORM pgchute._raise(job -> 'too_late' || '{"detail": "The load itself is complete, and its rows are committed."}')
        WHERE job #> '{caller,nested}' = 'true';
    END IF;
    RAISE NOTICE 'pgchute: loaded % rows into % in % s with % %', job -> 'rows_loaded', target,
        round(extract(epoch FROM clock_timestamp() - coalesce(job ->> 'resumed_at', job ->> 'started_at')::timestamptz), 2), job -> 'workers',
        CASE job ->> 'workers' WHEN '1' THEN 'session' ELSE 'workers' END || coalesce(' (' || nullif(concat_ws(', ',
            nullif(job ->> 'rows_updated', '0') || ' of them updated', nullif(job ->> 'rows_skipped', '0') || ' skipped',
            nullif(job ->> 'rows_rejected', '0') || ' rejected: see pgchute.rejects where load_id = ' || (job ->> 'id')), '') || ')', '');
END $$;
