-- Mode replace through workers. They create and fill the twin, commit, and build its indexes and keys.
-- The caller's session, which has the lock on the table, then swaps. So no commit of theirs changes the table.

-- Has some workers run steps, each in a transaction of its own. The job comes back running, unless it must give way.
CREATE OR REPLACE FUNCTION pgchute._dispatch_steps(job pgchute._job, links text[], steps pgchute._step[])
RETURNS pgchute._job LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    total constant integer := cardinality(steps);
    sent integer := 0;
    busy text[] := '{}'::text[];
    link text;
    watched timestamptz := clock_timestamp();
BEGIN
    WHILE job.phase = 'running' LOOP
        FOREACH link IN ARRAY links LOOP
            IF link = ANY (busy) THEN
                CONTINUE WHEN pgchute._is_busy(link);
                IF pgchute._dblink('dblink_get_result', link) IS NULL THEN
                    RAISE connection_failure USING MESSAGE = 'a worker''s session has ended';
                END IF;
                busy := array_remove(busy, link);
            END IF;
            CONTINUE WHEN sent = total;
            sent := sent + 1;
            busy := busy || link;
            PERFORM pgchute._send_query(link, format('SELECT pgchute._run_step_from_json(%L, %L, %s, %s)',
                to_jsonb(steps[sent]), (job.refresh).search_path, total, cardinality(links)));
        END LOOP;
        EXIT WHEN busy = '{}';
        -- Each poll takes time from the workers, unless one of them is idle.
        PERFORM pgchute._await(busy, CASE WHEN cardinality(busy) > 1 THEN 0.01 ELSE 0.003 END, 20);
        IF clock_timestamp() > watched + '100 ms' THEN
            job := pgchute._watch_locks(job);
            watched := clock_timestamp();
        END IF;
    END LOOP;
    RETURN job;
END $$;

-- Commits the rows of the twin, and has the workers finish it. The job comes back swapping, unless it must give way.
CREATE OR REPLACE FUNCTION pgchute._finish_twin(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link text;
BEGIN
    PERFORM pgchute._commit(job);
    IF pgchute._count_status(job.xids, 'committed') < cardinality(job.xids) THEN
        RAISE connection_failure USING MESSAGE = 'a worker could not commit its rows',
            HINT = 'The server log has the cause.';
    END IF;
    FOREACH link IN ARRAY job.links LOOP
        PERFORM pgchute._dblink('dblink_get_result', link);
    END LOOP;
    job := pgchute._dispatch_steps(job, job.links, (job.refresh).indexes);
    IF job.phase = 'running' THEN
        PERFORM pgchute._await_turn_for_keys((job.refresh).target);
    END IF;
    job := pgchute._dispatch_steps(job, job.links[1:1], (job.refresh).after);
    IF job.phase = 'running' THEN
        job.phase := 'swapping';
    END IF;
    RETURN job;
END $$;

-- Has a new control session drop the twin of a job, if it has one, and those of lost loads. Only a cancel raises.
CREATE OR REPLACE FUNCTION pgchute._clear_twins(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    goes_on constant boolean := job.phase IS DISTINCT FROM 'failed' OR pgchute._broke_key(job);
    twins text;
    warning text;
BEGIN
    BEGIN
        SELECT string_agg(twin, ', ') INTO twins
        FROM pgchute._twins() WHERE load_id = job.id OR load_id NOT IN (SELECT load_id FROM pgchute._live);
        -- Whoever has cancelled the load does not want to wait.
        IF NOT goes_on AND job.error ->> 'code' <> '57014' THEN
            PERFORM pgchute._await_turn_to_drop(job.id);
        END IF;
        IF twins IS NOT NULL AND pgchute._open_control(job) IS NOT NULL THEN
            warning := pgchute._control(job, format('SELECT pgchute._drop_twins(%L, %L, %L)',
                job.id, job.search_path, CASE WHEN goes_on THEN current_setting('lock_timeout') END));
        END IF;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        IF SQLSTATE = '57014' AND goes_on THEN
            PERFORM pgchute._disconnect(pgchute._links());
            RAISE;
        END IF;
        warning := CASE WHEN twins IS NOT NULL THEN pgchute._twin_stays(twins, SQLERRM) END;
    END;
    PERFORM pgchute._disconnect(pgchute._links());
    IF warning IS NOT NULL THEN
        RAISE WARNING 'pgchute: %', warning;
    END IF;
END $$;
