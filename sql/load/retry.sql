-- Loading stored rejects again. A retry is a load of its own, in the caller's session and transaction.
--
-- It marks the rejects that it takes, and those that are still bad become its own. So a record has at most one reject
-- with no mark, among those of the first load and of its retries that are done.

-- The table of a load, unless its rejects must not go there.
CREATE OR REPLACE FUNCTION pgchute._retry_target(entry pgchute._history, first bigint) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    target regclass := pgchute._target_of(entry);
    later bigint := (SELECT max(truncated_by) FROM pgchute._superseded WHERE load_id = entry.id);
    why text;
BEGIN
    IF entry.role <> current_user THEN
        why := format('it belongs to role %I; SET ROLE first', entry.role);
    ELSIF entry.state <> 'done' AND first <> entry.id THEN
        why := format('it is a retry that failed; CALL pgchute.retry(%s) again', first);
    ELSIF entry.state <> 'done' THEN
        why := 'it is not done, so its other rows are missing too; resume it, or load its files again';
    ELSIF target IS NULL THEN
        why := format('its table %s no longer exists, or has been replaced', entry.target);
    ELSIF later IS NOT NULL THEN
        why := format('load %s has truncated, replaced or synced its table since', later);
    ELSE
        RETURN target;
    END IF;
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('load %s cannot be retried: %s', entry.id, why);
END $$;

-- The job for a call of retry, or null if no reject is left. changes has the options that the call gives anew.
CREATE OR REPLACE FUNCTION pgchute._retry_job(load bigint, changes jsonb, max_errors bigint, caller_path text)
RETURNS pgchute._job LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    entry pgchute._history := jsonb_populate_record(NULL::pgchute._history, pgchute._latest(load));
    first bigint := coalesce((entry.arguments -> 'retry_of')::bigint, load);
    arguments pgchute._arguments := pgchute._override(pgchute._default_arguments(), entry.arguments);
    options jsonb := coalesce(nullif(entry.options, 'null'), '{}');
    target regclass;
    first_done_at timestamptz;
    decided jsonb;
    job pgchute._job;
BEGIN
    PERFORM pgchute._check_writable();
    IF entry.id IS NULL THEN
        PERFORM pgchute._raise_unknown_load(load);
    ELSIF jsonb_typeof(changes) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'options must be a JSON object';
    END IF;
    -- The lock makes a truncating load come before the checks, or after the retry.
    PERFORM pgchute._lock_target(pgchute._retry_target(entry, first), NULL);
    target := pgchute._retry_target(entry, first);
    -- Retries of one table take turns, so that each sees what the last has left.
    PERFORM pgchute._take_merge_turn(target);
    IF NOT EXISTS (
        SELECT FROM pgchute._rejects WHERE load_id = ANY (pgchute._with_retries(first)) AND retried_by IS NULL
    ) THEN
        RAISE NOTICE 'pgchute: load % has no rejects left to retry', load;
        RETURN NULL;
    END IF;
    first_done_at := (SELECT min(finished_at) FROM pgchute._history WHERE id IN (first, load) AND state = 'done');
    decided := pgchute._request(pgchute._new_folder(), 'retry', jsonb_build_object(
        'arguments', arguments, 'options', options, 'changes', changes,
        'changed_options', ARRAY(SELECT key FROM jsonb_each(changes) WHERE value IS DISTINCT FROM options -> key),
        'loaded_since', EXISTS (SELECT FROM pgchute._loaded WHERE target_id = target AND loaded_at > first_done_at)));
    arguments := pgchute._override(arguments, (decided -> 'arguments') - 'max_error_percent');
    arguments.max_errors := coalesce(max_errors, arguments.max_errors);
    arguments.max_error_percent := NULL;
    arguments.min_rows := NULL;
    job := pgchute._new_job(target, entry.source, decided -> 'options', arguments, 1, caller_path);
    job.retry_of := first;
    job.kept := jsonb_build_object('options', options);
    RETURN job;
END $$;

-- Marks the rejects for a retry and hands them to the binary. Returns the job with its id and their files.
CREATE OR REPLACE FUNCTION pgchute._take_rejects(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    loads bigint[] := pgchute._with_retries(job.retry_of);
    files jsonb;
BEGIN
    job.id := nextval('pgchute._load_id');
    -- Roles may not update the history. Of two calls only one can delete a row, whatever their snapshots.
    WITH taken AS (
        DELETE FROM pgchute._rejects WHERE load_id = ANY (loads) AND retried_by IS NULL RETURNING *
    )
    INSERT INTO pgchute._rejects (load_id, ordinal, role, file, line, raw, error, retried_by)
    SELECT load_id, ordinal, role, file, line, raw, error, job.id FROM taken;

    EXECUTE format($q$
        COPY (SELECT line, encode(raw, 'hex') FROM pgchute._rejects WHERE load_id = ANY (%L) AND retried_by = %s
              ORDER BY file COLLATE "C", line, ordinal)
        TO PROGRAM %L$q$, loads, job.id, pgchute._command(job.folder, 'keep'));
    SELECT jsonb_agg(
        jsonb_build_object(
            'path', file, 'rejects', rejects, 'template', template, 'bytes', bytes, 'checksum', checksum)
        ORDER BY file COLLATE "C")
    INTO files
    FROM (SELECT file, count(*) AS rejects FROM pgchute._rejects
          WHERE load_id = ANY (loads) AND retried_by = job.id GROUP BY file) AS taken
    LEFT JOIN pgchute._files ON load_id = job.retry_of AND path = file;
    job.kept := job.kept || jsonb_build_object('files', coalesce(files, '[]'));
    RETURN job;
END $$;

-- The error of a retry that has not read each of its rejects as one record, or null.
CREATE OR REPLACE FUNCTION pgchute._retry_error(job pgchute._job) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    taken bigint := (SELECT sum((file -> 'rejects')::bigint) FROM jsonb_array_elements(job.kept -> 'files') AS file);
    read bigint := pgchute._rows_counted(job.counters);
BEGIN
    IF job.phase = 'done' AND read <> taken THEN
        RETURN pgchute._error('22P04', format('with these options, %s rejects are read as %s records', taken, read),
            NULL, 'Mend the files and load them again, or take the records from pgchute.rejects.');
    END IF;
    RETURN NULL;
END $$;
