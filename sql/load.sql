-- The two ways to load. Neither pins search_path: a procedure that does cannot
-- commit, and both must pass the caller's on. So they use no operator, which a
-- schema on that path could replace, and leave the rest to functions that pin it.

CREATE OR REPLACE FUNCTION pgchute.copy(target regclass, source text, options jsonb DEFAULT '{}') RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pgchute._copy(pgchute._new_job(target, source, options, pg_catalog.current_setting('search_path')));
END $$;
COMMENT ON FUNCTION pgchute.copy IS 'Loads a server-side file, directory or glob in the caller''s transaction, and returns the number of rows loaded.';

CREATE OR REPLACE PROCEDURE pgchute.load(target regclass, source text, options jsonb DEFAULT '{}', workers integer DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    job pg_catalog.jsonb := pgchute._new_job(target, source, options, pg_catalog.current_setting('search_path'));
    ours pg_catalog.text;
    can_commit boolean;
    stack pg_catalog.text;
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
    GET DIAGNOSTICS stack = PG_CONTEXT;
    job := pgchute._load(job, workers, can_commit, stack);
    IF pg_catalog.jsonb_exists(job, 'commit_record') THEN
        COMMIT;
    END IF;
    PERFORM pgchute._report(job, target::pg_catalog.text);
END $$;
COMMENT ON PROCEDURE pgchute.load IS 'Loads a server-side file, directory or glob through parallel sessions, all or nothing. Where that is not safe it does what pgchute.copy does, and says why.';

CREATE OR REPLACE FUNCTION pgchute._copy(job jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := pgchute._run(job, 1, NULL);
    PERFORM pgchute._raise(job -> 'error');
    PERFORM pgchute._record(job);
    RETURN job -> 'rows_loaded';
END $$;
COMMENT ON FUNCTION pgchute._copy IS 'Internal: the body of copy.';

CREATE OR REPLACE FUNCTION pgchute._load(job jsonb, workers integer, can_commit boolean, stack text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    written boolean := pg_current_xact_id_if_assigned() IS NOT NULL;
    nested boolean := strpos(stack, E'\n') > 0;
BEGIN
    IF workers < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'workers must be at least 1';
    END IF;
    job := pgchute._run(job || jsonb_build_object('nested', nested), workers, CASE
        WHEN workers = 1 THEN NULL
        WHEN NOT can_commit THEN
            'a ROLLBACK here must be able to undo it; for a parallel load, CALL it outside any transaction block, function or EXCEPTION block'
        WHEN written THEN 'this transaction has already written; COMMIT first for a parallel load'
        WHEN nested AND current_setting('transaction_isolation') NOT LIKE 'read %' THEN
            'the calling procedure''s snapshot would not see the workers'' rows; use READ COMMITTED for a parallel load'
    END);
    IF job ? 'recorded' THEN
        RETURN job;
    ELSIF NOT job ? 'error' THEN
        PERFORM pgchute._record(job);
    ELSIF can_commit AND NOT nested AND NOT written THEN
        -- The transaction is this CALL alone. A procedure's may hold work that has no xid, such as a NOTIFY.
        PERFORM pgchute._record(job);
        job := job || '{"commit_record": true}';
    ELSE
        PERFORM pgchute._record_outside(job);
    END IF;
    RETURN job;
END $$;
COMMENT ON FUNCTION pgchute._load IS 'Internal: the body of load, up to its report.';

CREATE OR REPLACE FUNCTION pgchute._report(job jsonb, target text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._raise(job -> 'error');
    IF job ? 'too_late' THEN
        RAISE WARNING 'pgchute: load % had begun to commit, and is complete despite: %', job -> 'id', job #>> '{too_late,message}';
        -- The cancel must still stop a calling procedure.
        PERFORM pgchute._raise(job -> 'too_late' || '{"detail": "The load itself is complete, and its rows are committed."}')
        WHERE job -> 'nested' = 'true';
    END IF;
    RAISE NOTICE 'pgchute: loaded % rows into % in % s with % %', job -> 'rows_loaded', target,
        round(extract(epoch FROM clock_timestamp() - (job ->> 'started_at')::timestamptz), 2),
        job -> 'workers', CASE job ->> 'workers' WHEN '1' THEN 'session' ELSE 'workers' END
        || CASE job ->> 'rows_skipped' WHEN '0' THEN '' ELSE format(' (%s skipped)', job -> 'rows_skipped') END;
END $$;
COMMENT ON FUNCTION pgchute._report IS 'Internal: raises a load''s error, or says what it loaded.';
