-- A job with mode replace or with rebuild. Folder replace does the work, in workers through parallel/replace.sql.

-- Creates the twin, or drops the indexes and keys, in the caller's transaction. Returns the job with its plan for that.
CREATE OR REPLACE FUNCTION pgchute._begin_refresh(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (job.policy).replaces THEN
        job.refresh := pgchute._plan_replace(job.target_id, job.id, job.keys_first, job.search_path);
    ELSE
        job.refresh := pgchute._begin_rebuild(job.target_id, job.keys_first, job.search_path);
    END IF;
    PERFORM pgchute._run_steps((job.refresh).before, (job.refresh).search_path);
    RETURN job;
END $$;

-- Swaps the twin in, or restores the indexes and keys, in the caller's transaction.
-- Returns the job with the OID that its table now has.
CREATE OR REPLACE FUNCTION pgchute._end_refresh(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    warning text := pgchute._finish_refresh(job.refresh);
BEGIN
    IF warning IS NOT NULL THEN
        RAISE WARNING 'pgchute: %', warning;
    END IF;
    job.target_id := job.target::regclass;
    RETURN job;
END $$;

-- The binary's plan for one session, with two workers instead if the twin gains from them and they can connect.
CREATE OR REPLACE FUNCTION pgchute._with_workers_for_twin(answer pgchute._plan_answer, target oid)
RETURNS pgchute._plan_answer LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._replace_wants_workers(target, (answer.policy).tolerant) AND pgchute._free_connections() > 2 THEN
        answer.workers := 2;
        answer.use_workers := true;
        answer.inspect_table := true;
        answer.serial_reason := NULL;
    END IF;
    RETURN answer;
END $$;

-- Whether a job has failed on a loaded row while it built an index or validated a key. See _run_step.
CREATE OR REPLACE FUNCTION pgchute._broke_key(job pgchute._job) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN coalesce((job).error ->> 'code' = 'PC010' AND NOT (job).keys_first, false);

-- The plan that the binary has left in a folder, as a checkpoint holds it. Unlike a new one, it opens no pipe again.
CREATE OR REPLACE FUNCTION pgchute._plan_in_folder(folder text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text := format($sh$printf '"'; od -An -v -tx1 %s | tr -d ' \n'; echo '"'$sh$,
        pgchute._quote(format('base/pgsql_tmp/%s/plan', folder)));
BEGIN
    RETURN translate(encode(decode(pgchute._answer(command) #>> '{}', 'hex'), 'base64'), E'\n', '');
END $$;

-- The job as it was planned, to be run again with the indexes and keys in place, since a row has broken one.
CREATE OR REPLACE FUNCTION pgchute._with_keys_first(planned pgchute._job, failed pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE NOTICE 'pgchute: starting over with the indexes and keys in place, to find the rows at fault (%)',
        failed.error ->> 'message';
    planned.phase := 'new';
    planned.keys_first := true;
    planned.id := failed.id;
    planned.in_history := failed.in_history;
    planned.checkpoint := failed.checkpoint;
    planned.checkpoint.plan := pgchute._plan_in_folder(planned.folder);
    RETURN planned;
END $$;

-- Takes a job from phase swapping to done. The swap commits with the caller's transaction, as does its record.
CREATE OR REPLACE FUNCTION pgchute._swap_in(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Readers wait from the swap until the commit, so nothing is left to do after it.
    PERFORM pgchute._rename_in_rejects(job);
    PERFORM pgchute._raise(pgchute._remove_folder(job.folder));
    job.folder := NULL;
    job.target_id := (job.refresh).twin::regclass;
    job.phase := 'done';
    PERFORM pgchute._swap(job.refresh, format('SELECT pgchute._record_from_json(%L)', to_jsonb(job)));
    job.end_recorded := true;
    RETURN job;
END $$;

-- Gives the rejects of a job the real names of its table, indexes and keys, in place of the twin's.
CREATE OR REPLACE FUNCTION pgchute._rename_in_rejects(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Roles may not update the history.
    WITH removed AS (
        DELETE FROM pgchute._rejects WHERE load_id = job.id AND strpos(error::text, '_pgchute_twin_') > 0 RETURNING *
    )
    INSERT INTO pgchute._rejects (load_id, ordinal, file, line, raw, error)
    SELECT load_id, ordinal, file, line, raw, pgchute._with_real_names(error, (job.refresh).real_names) FROM removed;
END $$;

-- The notice of an advice that applies to a table, or null.
CREATE OR REPLACE FUNCTION pgchute._advice_for(regclass, jsonb, bigint) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
@advice@
    );
END $$;

-- Tells the caller of a large load that is done about a faster way, if there is one.
CREATE OR REPLACE FUNCTION pgchute._advise(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    advice jsonb := (job.policy).advice;
    rows bigint := (job.counters).rows_loaded;
BEGIN
    IF rows >= (advice -> 'rows')::bigint THEN
        PERFORM pgchute._raise_notices(array_remove(ARRAY[pgchute._advice_for(job.target_id, advice, rows)], NULL));
    END IF;
END $$;
