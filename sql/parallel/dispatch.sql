-- Dealing tasks to workers until all are done.

-- The outcome, or else the error, of a worker that is no longer busy.
CREATE OR REPLACE FUNCTION pgchute._collect(link text, OUT outcome pgchute._outcome, OUT error jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    answer jsonb;
    detail text;
    hint text;
    context text;
BEGIN
    answer := pgchute._dblink('dblink_get_result', link)::jsonb;
    IF answer IS NULL THEN
        RAISE connection_failure USING MESSAGE = 'a worker''s session has ended';
    END IF;
    outcome := jsonb_populate_record(outcome, answer);
EXCEPTION WHEN query_canceled OR OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    error := pgchute._error(SQLSTATE, SQLERRM, detail, hint, context);
END $$;

-- Counts a worker's task, and commits it if the load is not atomic. The job fails if it has too many rejects.
CREATE OR REPLACE FUNCTION pgchute._accept(job pgchute._job, link text, outcome pgchute._outcome) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := pgchute._count_outcome(job, outcome);
    job := pgchute._fail(job, pgchute._counts_error(job, false));
    -- A worker that committed by itself could take the load past its cap, or commit after its caller has gone.
    IF job.phase = 'running' AND (job.policy).non_atomic THEN
        -- No watchdog runs during this call, hence the timeout.
        PERFORM pgchute._dblink('dblink_exec', link, format($q$
            SET LOCAL lock_timeout = '5s';
            SELECT pgchute._drop_own_stages(%s, %L);
            COMMIT AND CHAIN;
            SET CONSTRAINTS ALL IMMEDIATE$q$, job.id, job.search_path));
    END IF;
    RETURN job;
END $$;

-- Whether all of a queue's tasks have been dealt, but more are to come.
CREATE OR REPLACE FUNCTION pgchute._needs_refill(queue pgchute._queue) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN cardinality((queue).tasks) = 0 AND (queue).next IS NOT NULL;

-- Runs every task of a queue. The job comes back running with their counts, or failed, or restarting.
--
-- After a task has failed, only earlier ones go on, so that the error reported is the first in the input.
CREATE OR REPLACE FUNCTION pgchute._dispatch(job pgchute._job, queue pgchute._queue) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    links text[] := job.links;
    running pgchute._task[];  -- by worker
    task pgchute._task;
    result record;
    code text;
    failed pgchute._task;
    error jsonb;
    refused pgchute._outcome;  -- of the failed task, if its error is a reject
    busy text[];
    accepted integer[];  -- the tasks that a feeder has yet to hear of
    started timestamptz := clock_timestamp();
    watched timestamptz := started;
    brisk boolean;
BEGIN
    IF queue.feed IS NOT NULL THEN
        queue := pgchute._start_feeder(job.folder, queue);
    END IF;
    job.policy.provides_chunks := pgchute._provide_chunks(job, queue);
    LOOP
        busy := '{}'::text[];
        FOR w IN 1 .. cardinality(links) LOOP
            task := running[w];
            CONTINUE WHEN task.number >= failed.number;

            -- See to the worker's last task.
            IF task.number IS NOT NULL THEN
                IF pgchute._is_busy(links[w]) THEN
                    busy := busy || links[w];
                    CONTINUE;
                END IF;
                result := pgchute._collect(links[w]);
                code := result.error ->> 'code';
                IF code = '40P01' THEN
                    RETURN pgchute._follow_verdict(job, '{"deadlock": true}');
                ELSIF code = '55P00' THEN
                    -- This is from _task_persistence.
                    RETURN pgchute._give_up(job, result.error ->> 'message');
                -- A cancel or a lost connection has no place in the input.
                ELSIF code ^@ '57' OR code ^@ '08' THEN
                    RETURN pgchute._fail(job, result.error - 'context');
                ELSIF code IS NOT NULL THEN
                    failed := task;
                    error := result.error;
                    refused := NULL;
                    CONTINUE;
                -- Where no bad row is allowed, the retry levels only serve to find the first.
                ELSIF (job.policy).max_rejects = 0 AND (result.outcome).findings.counters.rows_rejected > 0 THEN
                    failed := task;
                    error := '{}'::jsonb;
                    refused := result.outcome;
                    CONTINUE;
                END IF;
                job := pgchute._accept(job, links[w], result.outcome);
                IF job.phase <> 'running' THEN
                    RETURN job;
                END IF;
                running[w] := NULL;
                accepted := accepted || task.number;
            END IF;

            -- Give it the next.
            CONTINUE WHEN error IS NOT NULL OR cardinality(queue.tasks) = 0;
            running[w] := queue.tasks[1];
            queue.tasks := queue.tasks[2:];
            busy := busy || links[w];
            PERFORM pgchute._send_query(links[w], format('SELECT pgchute._run_task_in_worker(%L, %L)',
                to_jsonb(pgchute._settings_for_task(job)), to_jsonb(running[w])));
        END LOOP;
        EXIT WHEN busy = '{}' AND (error IS NOT NULL OR NOT pgchute._needs_refill(queue));

        IF clock_timestamp() > watched + '100 ms' THEN
            job := pgchute._watch_locks(job);
            -- Workers that wait for a feeder have not stalled.
            IF busy = '{}' THEN
                job.stall_position := NULL;
            END IF;
            job := pgchute._watch_for_stall(job);
            job := pgchute._announce(job);
            EXIT WHEN job.phase <> 'running';
            watched := clock_timestamp();
        END IF;
        -- Cut the next tasks while the workers are busy.
        IF error IS NULL AND pgchute._needs_refill(queue) THEN
            IF queue.feed IS NULL THEN
                queue := pgchute._refill(job.folder, queue);
            ELSE
                queue := pgchute._take_from_feeder(job.folder, queue, accepted);
            END IF;
            accepted := NULL;
            job.policy.provides_chunks := pgchute._provide_chunks(job, queue);
            -- A worker may be waiting for these tasks, or have finished meanwhile.
            CONTINUE;
        END IF;
        -- Each poll takes time from the workers, so poll briskly only in a short load, or at its end.
        brisk := watched = started OR cardinality(busy) < cardinality(links);
        PERFORM pgchute._await(busy, CASE WHEN brisk THEN 0.002 ELSE 0.005 END, 50);
    END LOOP;
    IF error IS NULL THEN
        RETURN job;
    END IF;
    PERFORM pgchute._disconnect(links);
    job.serial_reason := NULL;
    IF (refused.findings).counters.rows_rejected > 0 THEN
        job := pgchute._count_outcome(job, refused);
        RETURN pgchute._fail(job, pgchute._counts_error(job, false));
    END IF;
    RETURN pgchute._fail(job, pgchute._locate_error(job, failed, error));
END $$;
