-- A load through workers, from first connection to last.
-- dblink's links outlive errors, so every way out must close them.

-- The job as restarting, since workers cannot load it.
CREATE OR REPLACE FUNCTION pgchute._give_up(job pgchute._job, reason text) RETURNS pgchute._job
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job.phase := 'restarting';
    job.serial_reason := reason;
    RETURN job;
END $$;

-- Connects the control session and the workers. The job comes back running with its id, or restarting.
CREATE OR REPLACE FUNCTION pgchute._open_workers(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted integer := job.workers;
    fewest integer := CASE WHEN (job.policy).non_atomic THEN 1 ELSE 2 END;
    connected record;
BEGIN
    -- A second cancel can leave links of an earlier call behind.
    PERFORM pgchute._disconnect(pgchute._links());
    job.settings := pgchute._worker_settings(
        job.target::regclass, pgchute._value_settings(), pgchute._expression_text(job.shaping));
    connected := pgchute._connect(job, wanted + 1);
    job.id := connected.id;
    job.workers := connected.opened - 1;
    IF job.workers < fewest THEN
        RETURN pgchute._give_up(job, format(
            'workers could not connect (%s); a dblink server and user mapping named pgchute tell them how',
            connected.refusal));
    ELSIF job.workers < wanted THEN
        RAISE NOTICE 'pgchute: only % workers could connect (%)', job.workers, connected.refusal;
    END IF;
    job.links := pgchute._worker_links();
    job.has_workers := true;
    job.in_history := true;
    RETURN job;
END $$;

-- Has the workers load every chunk and, in a keyed mode, one of them merge. The job comes back running if all succeed.
CREATE OR REPLACE FUNCTION pgchute._run_parallel_tasks(job pgchute._job, queue pgchute._queue) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (job.policy).keyed THEN
        -- With no BEGIN each staged chunk commits, for the merge to see it. No other session reads the stage.
        job := pgchute._run_watched(job, job.links[1], format('SELECT pgchute._open_keyed_stage_from_json(%L, %L, %L)',
            to_jsonb(pgchute._settings_for_task(job)), to_jsonb(queue.tasks[1]), to_jsonb(job.runs)));
    ELSE
        IF (job.policy).replaces THEN
            job := pgchute._dispatch_steps(job, job.links[1:1], (job.refresh).before);
        END IF;
        IF job.phase = 'running' THEN
            PERFORM pgchute._share_nodes(job);
            job.xids := pgchute._begin(job.links);
        END IF;
    END IF;
    IF job.phase = 'running' THEN
        job := pgchute._dispatch(job, queue);
    END IF;
    IF job.phase <> 'running' THEN
        RETURN job;
    END IF;
    job := pgchute._verify_input(job);
    IF (job.policy).keyed THEN
        job.links := job.links[1:1];
        job.xids := pgchute._begin(job.links);
        job := pgchute._dispatch(job, ROW(ARRAY[pgchute._merge_task(job)], NULL, NULL)::pgchute._queue);
    END IF;
    IF job.phase <> 'running' THEN
        RETURN job;
    END IF;
    RETURN pgchute._fail(job, pgchute._counts_error(job, true));
END $$;

-- Takes a job whose tasks have all succeeded to phase committing, or if its chunks have committed to done.
-- In mode replace it goes to swapping. It may also come back failed or restarting.
CREATE OR REPLACE FUNCTION pgchute._decide_commit(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link text;
BEGIN
    IF (job.policy).tolerant OR (job.policy).shapes THEN
        FOREACH link IN ARRAY job.links LOOP
            job := pgchute._run_watched(job, link,
                format('SELECT pgchute._drop_own_stages(%s, %L)', job.id, job.search_path));
        END LOOP;
    END IF;
    IF job.phase = 'running' AND (job.policy).non_atomic THEN
        job.phase := 'done';
    ELSIF job.phase = 'running' AND (job.policy).replaces THEN
        job := pgchute._finish_twin(job);
    ELSIF job.phase = 'running' AND job.two_phase THEN
        job := pgchute._prepare_all(job);
    END IF;
    IF job.phase <> 'running' THEN
        RETURN job;
    END IF;
    job.phase := 'committing';
    PERFORM pgchute._publish(job);
    IF pgchute._count_status(job.xids, 'in progress') < cardinality(job.xids) THEN
        RAISE connection_failure USING MESSAGE = 'a worker''s session ended before the load could commit';
    END IF;
    RETURN job;
END $$;

-- Takes a job from phase parallel to its end. If workers cannot load it, it comes back serial,
-- or restarting with a checkpoint if they had begun. In mode replace, the swap is left to the caller.
CREATE OR REPLACE FUNCTION pgchute._load_in_parallel(planned pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job pgchute._job := planned;
    detail text;
    hint text;
BEGIN
    job.phase := 'running';
    job.queue := NULL;
    IF pgchute._dblink_schema() IS NULL THEN
        planned.phase := 'serial';
        planned.serial_reason := 'dblink is missing; CREATE EXTENSION dblink for a parallel load';
        RETURN planned;
    END IF;
    -- One handler for cancels covers it all, so that a cancel has no gap to land in. The loop goes round only
    -- after a cancel, and then repeats the steps from the commit on. A second cancel gives up waiting for the commits.
    FOR attempt IN 1 .. 10 LOOP
        BEGIN
            IF attempt = 1 THEN
                BEGIN
                    job := pgchute._choose_commit(job);
                    IF job.phase = 'running' THEN
                        job := pgchute._open_workers(job);
                    END IF;
                    IF job.phase = 'running' THEN
                        PERFORM pg_advisory_lock_shared(pgchute._lock_class(), job.id::integer);
                        PERFORM pgchute._publish(job);
                        job.plan := NULL;
                        IF (job.policy).replaces THEN
                            job.refresh := pgchute._plan_replace(
                                job.target_id, job.id, job.keys_first, job.search_path);
                        END IF;
                        job := pgchute._run_parallel_tasks(job, planned.queue);
                    END IF;
                    IF job.phase = 'running' THEN
                        job := pgchute._decide_commit(job);
                    END IF;
                EXCEPTION WHEN OTHERS THEN
                    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                    job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
                END;
            END IF;
            IF job.phase = 'committing' THEN
                IF attempt < 3 THEN
                    PERFORM pgchute._commit(job);
                END IF;
                job := pgchute._check_commit(job);
            END IF;
            job := pgchute._close_workers(job);
            EXIT;
        EXCEPTION WHEN query_canceled THEN
            IF job.phase IN ('committing', 'done') THEN
                job.late_cancel := pgchute._error(SQLSTATE, SQLERRM);
            ELSIF job.phase IN ('running', 'restarting', 'swapping') OR pgchute._broke_key(job) THEN
                job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM));
            END IF;
        END;
    END LOOP;
    IF job.phase <> 'restarting' THEN
        RETURN job;
    END IF;

    -- To start over, the job keeps only what this try has left in the history.
    planned.id := job.id;
    planned.in_history := job.in_history;
    planned.serial_reason := job.serial_reason;
    planned.checkpoint := job.checkpoint;
    IF job.has_workers THEN
        planned.phase := 'restarting';
    ELSE
        planned.phase := 'serial';
    END IF;
    RETURN planned;
END $$;

-- Records how a load through workers ended, and closes its links. It can be called again if it is cut short.
CREATE OR REPLACE FUNCTION pgchute._close_workers(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rewound jsonb;
    detail text;
BEGIN
    PERFORM pgchute._disconnect(pgchute._worker_links());
    IF job.phase IN ('restarting', 'failed') THEN
        PERFORM pgchute._stop_feeder();
    END IF;
    IF job.has_workers THEN
        BEGIN
            -- A load that goes on without these sessions must not look abandoned.
            IF job.phase IN ('restarting', 'swapping') OR pgchute._broke_key(job) THEN
                PERFORM pg_advisory_xact_lock_shared(pgchute._lock_class(), job.id::integer);
            END IF;
            IF job.phase = 'restarting' OR pgchute._broke_key(job) THEN
                rewound := pgchute._control(job, format('SELECT pgchute._rewind(%s)', job.id))::jsonb;
                job.checkpoint := jsonb_populate_record(NULL::pgchute._checkpoint, rewound);
            ELSIF job.phase <> 'swapping' THEN
                job := pgchute._publish_end(job);
            END IF;
            -- Roll back what is prepared. The history must say "failed" first,
            -- or a crash in between would commit the rest.
            IF job.phase IN ('restarting', 'failed') AND job.two_phase THEN
                PERFORM pgchute._recover(job, job.id);
            ELSIF (job.policy).keyed THEN
                PERFORM pgchute._control(job,
                    format('SELECT pgchute._drop_stages(%s, %L, patience => ''2 s'')', job.id, job.search_path));
            END IF;
        EXCEPTION WHEN OTHERS THEN
            RAISE LOG 'pgchute: the control session could not record load %: %', job.id, SQLERRM;
            IF job.phase IN ('restarting', 'swapping') OR pgchute._broke_key(job) THEN
                GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
                job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail));
            END IF;
        END;
    END IF;
    PERFORM pgchute._disconnect(pgchute._links());
    PERFORM pgchute._unlock(job.id);
    RETURN job;
END $$;

-- Releases this session's lock on a load, with no warning if it holds none.
CREATE OR REPLACE FUNCTION pgchute._unlock(load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
BEGIN
    PERFORM pg_advisory_unlock_shared(pgchute._lock_class(), load::integer);
END $$;
