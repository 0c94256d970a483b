-- Taking a job from phase to phase. load, copy, resume, retry and check all come here.

-- Plans and loads. A failure does not raise: the job comes back failed or interrupted, with its error.
--
-- Adding columns and taking rejects come before the plan. A failure undoes them, though its record may be committed.
CREATE OR REPLACE FUNCTION pgchute._run(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lacking jsonb;
    detail text;
    hint text;
BEGIN
    IF job.had_secret THEN
        job := pgchute._hand_over_secret(job);
    END IF;
    IF job.phase = 'new' AND (job.retry_of IS NOT NULL OR (job.arguments).add_columns) THEN
        BEGIN
            IF job.retry_of IS NOT NULL THEN
                job := pgchute._take_rejects(job);
                job := pgchute._run_phases(job);
                job := pgchute._fail(job, pgchute._retry_error(job));
            -- A plan that is resumed had no column to add.
            ELSIF (job.checkpoint).plan IS NULL THEN
                lacking := pgchute._lacking_columns(job);
            END IF;
            IF lacking IS NOT NULL THEN
                job := pgchute._run_phases(pgchute._add_lacking_columns(job, lacking));
            END IF;
            IF job.phase = 'failed' THEN
                RAISE SQLSTATE 'PC003';
            END IF;
        EXCEPTION
            WHEN SQLSTATE 'PC003' THEN
                NULL;
            WHEN query_canceled OR OTHERS THEN
                GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
        END;
    END IF;
    RETURN pgchute._run_phases(job);
END $$;

-- Takes a job through its phases, unless it has ended.
CREATE OR REPLACE FUNCTION pgchute._run_phases(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    planned pgchute._job;
    twin_left boolean := false;
    detail text;
    hint text;
BEGIN
    WHILE job.phase IN ('new', 'restarting', 'parallel', 'serial', 'swapping') OR pgchute._broke_key(job) LOOP
        -- This stays outside the handler, which could record as failed a load that has committed.
        IF job.phase = 'parallel' THEN
            planned := job;
            twin_left := (job.policy).replaces;
            job := pgchute._load_in_parallel(job);
            CONTINUE;
        END IF;
        BEGIN
            IF twin_left AND job.phase <> 'swapping' THEN
                PERFORM pgchute._clear_twins(job);
                twin_left := false;
            END IF;
            IF job.phase = 'new' THEN
                job := pgchute._plan(job);
            ELSIF job.phase = 'restarting' THEN
                job := pgchute._plan_again(job);
            ELSIF job.phase = 'swapping' THEN
                job := pgchute._swap_in(job);
            ELSIF job.phase = 'failed' THEN
                job := pgchute._with_keys_first(planned, job);
            ELSE
                job.id := coalesce(job.id, nextval('pgchute._load_id'));
                job.workers := 1;
                planned := job;
                job := pgchute._load_serially(job);
            END IF;
        EXCEPTION WHEN query_canceled OR OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
            job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
        END;
    END LOOP;
    IF twin_left AND job.phase = 'failed' THEN
        PERFORM pgchute._clear_twins(job);
    END IF;
    RETURN job;
END $$;

-- Removes the folder of a job that has ended.
CREATE OR REPLACE FUNCTION pgchute._close(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cancel jsonb := pgchute._remove_folder(job.folder);
BEGIN
    IF cancel IS NULL OR job.phase <> 'done' THEN
        RETURN job;
    END IF;
    -- A cancel can still undo a load in this session, but not what workers have committed.
    IF job.has_workers IS NOT TRUE THEN
        PERFORM pgchute._raise(cancel);
    END IF;
    job.late_cancel := cancel;
    RETURN job;
END $$;
