-- What copy, load and resume do around a job: finding out what the caller allows, recording and reporting.

-- The body of copy.
CREATE OR REPLACE FUNCTION pgchute._copy(job pgchute._job) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := pgchute._run(job);
    job := pgchute._close(job);
    PERFORM pgchute._raise(job.error);
    PERFORM pgchute._record(job);
    PERFORM pgchute._advise(job);
    IF (job.counters).rows_rejected > 0 THEN
        RAISE NOTICE 'pgchute: rejected % rows; see pgchute.rejects where load_id = %',
            (job.counters).rows_rejected, job.id;
    END IF;
    RETURN (job.counters).rows_loaded;
END $$;

-- The body of load, resume and retry. written says that the transaction had written before them, and stack is
-- their PG_CONTEXT. They must then pass the job to _report, which raises its error.
--
-- Like them, it cannot pin search_path, and so uses no operator.
CREATE OR REPLACE PROCEDURE pgchute._call(written boolean, stack text, INOUT job pgchute._job)
LANGUAGE plpgsql AS $$
DECLARE
    own_refusal pg_catalog.text;
    can_commit boolean;
BEGIN
    -- Find out whether the CALL is inside a transaction block, a function or an EXCEPTION block, for which
    -- PostgreSQL has no function. Both COMMITs below are refused, and commit nothing. Where a real COMMIT
    -- would work, the first is refused only for being in a subtransaction, and so has another message than
    -- the second. Comparing the two works in any language.
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        own_refusal := SQLERRM;
    END;
    BEGIN
        EXECUTE 'DO $probe$ BEGIN COMMIT; END $probe$';
    EXCEPTION WHEN invalid_transaction_termination THEN
        can_commit := pg_catalog.textne(SQLERRM, own_refusal);
    END;
    job := pgchute._load(job, can_commit, written, stack);
    IF job.must_commit THEN
        COMMIT;
    END IF;
END $$;

-- Runs and records the job of load, resume or retry.
CREATE OR REPLACE FUNCTION pgchute._load(job pgchute._job, can_commit boolean, written boolean, stack text)
RETURNS pgchute._job LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_settings jsonb;
BEGIN
    PERFORM pgchute._recover_orphans();
    job.is_procedure := true;
    job.nested := strpos(stack, E'\n') > 0;
    -- A procedure's transaction may hold work that has no xid, such as a NOTIFY.
    job.owns_transaction := can_commit AND NOT job.nested AND NOT written;
    IF NOT can_commit THEN
        job.obstacle := 'a ROLLBACK here must be able to undo it; '
            'for a parallel load, CALL it outside any transaction block, function or EXCEPTION block';
    -- resume itself writes if it has no control session.
    ELSIF written OR job.resumed_at IS NOT NULL AND pg_current_xact_id_if_assigned() IS NOT NULL THEN
        job.obstacle := 'this transaction has already written; COMMIT first for a parallel load';
    ELSIF job.nested AND NOT pgchute._sees_new_commits() THEN
        job.obstacle := 'the calling procedure''s snapshot would not see the workers'' rows; '
            'use READ COMMITTED for a parallel load';
    END IF;

    IF job.resumed_at IS NOT NULL THEN
        own_settings := pgchute._swap_settings((job.checkpoint).settings);
    END IF;
    job := pgchute._run(job);
    IF own_settings IS NOT NULL THEN
        PERFORM pgchute._swap_settings(own_settings);
    END IF;

    BEGIN
        IF job.phase = 'failed' AND job.in_history AND job.end_recorded IS NOT TRUE THEN
            job := pgchute._with_safe_hint(job, coalesce((job.checkpoint).counters, pgchute._ledger_total(job.id)));
        END IF;
        IF job.end_recorded THEN
            NULL;
        ELSIF job.error IS NULL THEN
            PERFORM pgchute._record(job);
        -- The error that is about to be raised would roll the record back, so that must commit first.
        ELSIF job.owns_transaction THEN
            PERFORM pgchute._record(job);
            job.must_commit := true;
        ELSE
            PERFORM pgchute._record_outside(job);
        END IF;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        PERFORM pgchute._close(job);
        RAISE;
    END;
    RETURN pgchute._close(job);
END $$;

-- Raises a load's error, or says what it loaded. target is spelled for the caller's search_path.
CREATE OR REPLACE FUNCTION pgchute._report(job pgchute._job, target text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counters pgchute._counters := job.counters;
    seconds numeric := round(extract(epoch FROM clock_timestamp() - coalesce(job.resumed_at, job.started_at)), 2);
    details text;
BEGIN
    PERFORM pgchute._raise(job.error);
    IF job.late_cancel IS NOT NULL THEN
        RAISE WARNING 'pgchute: load % had begun to commit, and is complete despite: %',
            job.id, job.late_cancel ->> 'message';
        -- The cancel must still stop a calling procedure.
        IF job.nested THEN
            PERFORM pgchute._raise(
                job.late_cancel || '{"detail": "The load itself is complete, and its rows are committed."}');
        END IF;
    END IF;
    PERFORM pgchute._advise(job);
    details := concat_ws(', ',
        nullif(counters.rows_updated, 0) || ' of them updated',
        nullif(counters.rows_skipped, 0) || ' skipped',
        nullif(counters.rows_deleted, 0) || ' deleted',
        nullif(counters.rows_rejected, 0) || ' rejected: see pgchute.rejects where load_id = ' || job.id,
        jsonb_array_length(job.file_errors) || ' of the files left out: see pgchute.files where load_id = ' || job.id);
    RAISE NOTICE 'pgchute: loaded % rows into % in % s with % %', counters.rows_loaded, target, seconds, job.workers,
        concat(CASE job.workers WHEN 1 THEN 'session' ELSE 'workers' END, ' (' || nullif(details, '') || ')');
END $$;
