-- Making a job, and the small steps that change one.

-- Refuses a read-only transaction, which the control session or workers would sidestep.
CREATE OR REPLACE FUNCTION pgchute._check_writable() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot load in a read-only transaction';
    END IF;
END $$;

-- The job for a call. A null argument stands for its default.
CREATE OR REPLACE FUNCTION pgchute._new_job(
    target regclass, source text, options jsonb, arguments pgchute._arguments, workers integer, caller_path text)
RETURNS pgchute._job LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job pgchute._job;
    detail text;
    hint text;
BEGIN
    IF target IS NULL OR source IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'target and source must not be null';
    END IF;
    PERFORM pgchute._check_writable();
    job.phase := 'new';
    job.target := coalesce(pgchute._qualified_name(target), target::text);
    job.target_id := target;
    job.source := pgchute._redact(source);
    IF job.source <> source THEN
        job.had_secret := true;
        job.secret_url := source;
    END IF;
    job.options := coalesce(options, '{}');
    job.arguments := pgchute._override(pgchute._default_arguments(), to_jsonb(arguments));
    -- That has stripped any null from within it, which the binary is to refuse.
    job.arguments.compute := nullif(arguments.compute, 'null');
    job.requested_workers := workers;
    job.folder := pgchute._new_folder();
    job.started_at := clock_timestamp();
    job.role := current_user;
    job.pid := pg_backend_pid();
    job.search_path := caller_path;
    job.workers := 1;
    job.keys_first := false;
    job.counters := pgchute._no_rows();
    BEGIN
        job.policy := pgchute._ask_policy(job.folder, job.arguments, workers);
    EXCEPTION WHEN external_routine_exception OR object_not_in_prerequisite_state THEN
        -- A binary that is missing or of another version makes a failed load, which the history keeps.
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
    END;
    RETURN job;
END $$;

-- As much of a job as its next task needs.
CREATE OR REPLACE FUNCTION pgchute._settings_for_task(job pgchute._job) RETURNS pgchute._task_settings
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    settings pgchute._task_settings;
BEGIN
    settings.rules.load_id := job.id;
    settings.rules.target := coalesce((job.refresh).twin, job.target);
    settings.rules.search_path := job.search_path;
    settings.rules.tolerant := (job.policy).tolerant;
    settings.rules.error_budget := pgchute._error_budget(job);
    settings.rules.key := job.key;
    settings.rules.updates := (job.policy).updates;
    settings.rules.deletes := (job.policy).deletes;
    settings.rules.notes_bad_keys := (job.policy).updates AND (job.arguments).newer IS NULL;
    settings.rules.skips_unchanged := (job.policy).skips_unchanged;
    settings.rules.newer := (job.arguments).newer;
    settings.rules.shaping := job.shaping;
    settings.policy := job.policy;
    settings.in_worker := job.has_workers IS TRUE;
    settings.may_prepare := CASE WHEN settings.in_worker THEN job.two_phase ELSE job.owns_transaction IS NOT TRUE END;
    settings.target_id := coalesce(to_regclass((job.refresh).twin), job.target_id);
    settings.schema_version := CASE settings.target_id WHEN job.target_id THEN job.schema_version END;
    settings.resumed_at := job.resumed_at;
    settings.retry_of := job.retry_of;
    settings.folder := job.folder;
    settings.retry_level := job.retry_level;
    settings.save_rejects := (job.policy).tolerant AND job.is_procedure IS TRUE;
    RETURN settings;
END $$;

-- The job with a task's outcome added. The task's notices go to the caller,
-- but not those that an earlier task gave for another line. policy.Told does the same for pgchute load.
CREATE OR REPLACE FUNCTION pgchute._count_outcome(job pgchute._job, outcome pgchute._outcome) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    notice text;
    topic text;
BEGIN
    FOREACH notice IN ARRAY coalesce(outcome.notices, '{}') LOOP
        topic := regexp_replace(notice, '", line [0-9]+', '');
        CONTINUE WHEN topic = ANY (job.told);
        job.told := job.told || topic;
        PERFORM pgchute._raise_notices(ARRAY[notice]);
    END LOOP;
    job.counters := pgchute._add(job.counters, (outcome.findings).counters);
    job.retry_level := coalesce(outcome.retry_level, job.retry_level);
    job.inputs := coalesce(outcome.inputs, job.inputs);
    RETURN job;
END $$;

-- The job as failed, unless the error is null.
CREATE OR REPLACE FUNCTION pgchute._fail(job pgchute._job, error jsonb) RETURNS pgchute._job
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF error IS NOT NULL THEN
        job.phase := 'failed';
        error := pgchute._with_real_names(error, (job.refresh).real_names);
        job.error := coalesce(pgchute._disk_full_error(error ->> 'code', error ->> 'detail'), error);
    END IF;
    RETURN job;
END $$;
