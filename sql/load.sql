-- The two ways to load. Neither pins search_path: a procedure that does cannot
-- commit, and both must pass the caller's on.

CREATE OR REPLACE FUNCTION pgchute.copy(target regclass, source text, options jsonb DEFAULT '{}') RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    job pg_catalog.jsonb := pgchute._run(pgchute._new_job(target, source, options, pg_catalog.current_setting('search_path')), 1, NULL);
BEGIN
    PERFORM pgchute._raise(job -> 'error');
    PERFORM pg_catalog.set_config('pgchute.last_load', job ->> 'id', false);
    RETURN job -> 'rows_loaded';
END $$;
COMMENT ON FUNCTION pgchute.copy IS 'Loads a server-side file, directory or glob in the caller''s transaction, and returns the number of rows loaded.';

CREATE OR REPLACE PROCEDURE pgchute.load(target regclass, source text, options jsonb DEFAULT '{}', workers integer DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    written boolean := pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL;
    job pg_catalog.jsonb := pgchute._new_job(target, source, options, pg_catalog.current_setting('search_path'));
    ours pg_catalog.text;
    can_commit boolean;
    stack pg_catalog.text;
    nested boolean;
BEGIN
    IF workers < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'workers must be at least 1';
    END IF;
    -- Both COMMITs fail and commit nothing. The first has a message of its own only where a real one would work.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        ours := SQLERRM;
    END;
    BEGIN
        EXECUTE 'DO $probe$ BEGIN COMMIT; END $probe$';
    EXCEPTION WHEN invalid_transaction_termination THEN
        can_commit := SQLERRM <> ours;
    END;
    GET DIAGNOSTICS stack = PG_CONTEXT;
    nested := pg_catalog.strpos(stack, E'\n') > 0;

    job := pgchute._run(job, workers, CASE
        WHEN workers = 1 THEN NULL
        WHEN NOT can_commit THEN
            'a ROLLBACK here must be able to undo it; for a parallel load, CALL it outside any transaction block, function or EXCEPTION block'
        WHEN written THEN 'this transaction has already written; COMMIT first for a parallel load'
        WHEN pg_catalog.current_setting('transaction_isolation') NOT LIKE 'read %' AND nested THEN
            'the calling procedure''s snapshot would not see the workers'' rows; use READ COMMITTED for a parallel load'
    END);
    PERFORM pg_catalog.set_config('pgchute.last_load', job ->> 'id', false);

    IF job ? 'error' THEN
        -- The transaction holds nothing but the record of the failure.
        IF can_commit AND NOT written THEN
            COMMIT;
        END IF;
        PERFORM pgchute._raise(job -> 'error');
    END IF;
    IF job ? 'too_late' THEN
        RAISE WARNING 'pgchute: load % had begun to commit, and is complete despite: %', job -> 'id', job #>> '{too_late,message}';
        -- The cancel must still stop a calling procedure.
        PERFORM pgchute._raise(job -> 'too_late' || '{"detail": "The load itself is complete, and its rows are committed."}') WHERE nested;
    END IF;
    RAISE NOTICE 'pgchute: loaded % rows into % in % s with % %', job -> 'rows_loaded', target,
        pg_catalog.round(EXTRACT(epoch FROM pg_catalog.clock_timestamp() - (job ->> 'started_at')::pg_catalog.timestamptz), 2),
        job -> 'workers', CASE job ->> 'workers' WHEN '1' THEN 'session' ELSE 'workers' END
        || CASE job ->> 'rows_skipped' WHEN '0' THEN '' ELSE pg_catalog.format(' (%s skipped)', job -> 'rows_skipped') END;
END $$;
COMMENT ON PROCEDURE pgchute.load IS 'Loads a server-side file, directory or glob through parallel sessions, all or nothing. Where that is not safe it does what pgchute.copy does, and says why.';
