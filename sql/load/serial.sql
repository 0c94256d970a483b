-- Loading in the caller's session and transaction.

-- Runs a statement on the caller's search_path, for the sake of the triggers that it sets off.
CREATE OR REPLACE FUNCTION pgchute._execute(statement text, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE statement;
END $$;

-- Runs all of a job's tasks in one subtransaction. If FREEZE is refused, the job comes back as it was.
CREATE OR REPLACE FUNCTION pgchute._run_serial_tasks(planned pgchute._job, may_freeze boolean) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job pgchute._job := planned;
    policy pgchute._policy := job.policy;
    queue pgchute._queue := job.queue;
    use_freeze boolean := false;
    settings pgchute._task_settings;
    running pgchute._task;
    refusal jsonb;
    detail text;
    hint text;
    context text;
BEGIN
    job.queue := NULL;
    -- With no file to load, the old rows stay.
    IF (policy.replaces OR policy.rebuilds) AND job.files > 0 THEN
        job := pgchute._begin_refresh(job);
    END IF;
    IF policy.truncates AND job.files > 0 THEN
        IF NOT policy.replaces THEN
            PERFORM pgchute._execute('TRUNCATE ' || pgchute._only(job.target_id), job.search_path);
        END IF;
        -- FREEZE needs the subtransaction that has emptied or created the table, which a tolerant chunk leaves.
        use_freeze := may_freeze AND NOT policy.tolerant AND NOT policy.shapes
            AND (SELECT relkind = 'r' FROM pg_class WHERE oid = job.target_id);
    END IF;
    -- A deferred check gives a reject only if it runs at once. That must not happen to the caller's own checks.
    IF job.owns_transaction AND policy.tolerant THEN
        PERFORM pgchute._execute('SET CONSTRAINTS ALL IMMEDIATE', job.search_path);
    END IF;
    IF job.runs IS NOT NULL THEN
        PERFORM pgchute._open_keyed_stage(pgchute._settings_for_task(job), queue.tasks[1], job.runs);
    END IF;

    WHILE refusal IS NULL LOOP
        queue := pgchute._refill(job.folder, queue);
        EXIT WHEN cardinality(queue.tasks) = 0;
        settings := pgchute._settings_for_task(job);
        settings.use_freeze := use_freeze;
        running := queue.tasks[1];
        queue.tasks := queue.tasks[2:];
        job := pgchute._count_outcome(job, pgchute._run_task(settings, running));
        running := NULL;
        job := pgchute._announce(job);
        refusal := pgchute._counts_error(job, false);
    END LOOP;
    IF refusal IS NULL THEN
        job := pgchute._verify_input(job);
        IF job.runs IS NOT NULL THEN
            PERFORM pgchute._check_snapshot_for_deletes(job);
            settings := pgchute._settings_for_task(job);
            job := pgchute._count_outcome(job, pgchute._run_task(settings, pgchute._merge_task(job)));
        END IF;
        refusal := pgchute._counts_error(job, true);
    END IF;
    -- Only an error rolls the rows back.
    PERFORM pgchute._raise(refusal);

    IF job.runs IS NOT NULL OR policy.tolerant OR policy.shapes THEN
        PERFORM pgchute._drop_own_stages(job.id, job.search_path);
    END IF;
    -- A deferred check must fail here, where the load can still be recorded as failed.
    IF job.owns_transaction THEN
        PERFORM pgchute._execute('SET CONSTRAINTS ALL IMMEDIATE', job.search_path);
    END IF;
    IF (job.refresh).target IS NOT NULL THEN
        job := pgchute._end_refresh(job);
    END IF;
    job.phase := 'done';
    RETURN job;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    IF refusal IS NOT NULL THEN
        RETURN pgchute._fail(job, refusal);
    ELSIF running.number IS NULL AND (job.refresh).target IS NOT NULL THEN
        RETURN pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
    ELSIF running.number IS NULL THEN
        RAISE;
    ELSIF use_freeze AND SQLSTATE = '25000' THEN
        -- The caller has a cursor open, or a snapshot.
        RETURN planned;
    END IF;
    -- A cancel ends the program first and so arrives as its failure. It then strikes again in here.
    RETURN pgchute._fail(job,
        pgchute._locate_error(job, running, pgchute._error(SQLSTATE, SQLERRM, detail, hint, context)));
END $$;

-- Takes a job from phase serial to done or failed.
CREATE OR REPLACE FUNCTION pgchute._load_serially(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF job.serial_reason IS NOT NULL AND job.is_small IS NOT TRUE THEN
        RAISE NOTICE 'pgchute: loading in this session%, because %',
            CASE WHEN (job.policy).non_atomic THEN ' and in one transaction' ELSE '' END, job.serial_reason;
    END IF;
    job := pgchute._run_serial_tasks(job, may_freeze => true);
    IF job.phase = 'serial' THEN
        job := pgchute._run_serial_tasks(job, may_freeze => false);
    END IF;
    RETURN job;
END $$;
