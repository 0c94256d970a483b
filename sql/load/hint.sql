-- The hint of a load that has failed with part of its rows in the table. Loading the files again would double those.

-- Why resume could not finish a failed job, or null.
CREATE OR REPLACE FUNCTION pgchute._why_not_resumable(job pgchute._job) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Nothing but the message tells these errors from the others of their SQLSTATE. Both messages are our own.
    message text := CASE job.error ->> 'code' WHEN '55000' THEN job.error ->> 'message' END;
BEGIN
    RETURN CASE
        WHEN message LIKE '%file changed after reading began:%' THEN 'a file has changed'
        WHEN message LIKE 'the columns of table % have changed since load %' THEN 'the columns have changed'
        WHEN job.has_pipe THEN 'it read a pipe'
        WHEN job.has_foreign THEN 'foreign servers commit by themselves'
        WHEN EXISTS (
            SELECT FROM jsonb_object_keys(pgchute._storage(job.target_id) -> 'nodes') AS part
            JOIN pg_class c ON c.oid = part::oid WHERE relpersistence <> 'p'
        ) THEN 'the table is unlogged'
    END;
END $$;

-- A job whose error says how to go on safely. committed is the sum of its ledger, once its workers have ended.
CREATE OR REPLACE FUNCTION pgchute._with_safe_hint(job pgchute._job, committed pgchute._counters) RETURNS pgchute._job
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    code text := job.error ->> 'code';
    own_hint text := job.error ->> 'hint';
    start_over constant text := format(
        'first remove those rows and SELECT pgchute.forget(%s), or else use mode insert_new or upsert', job.id);
    resumed constant text := job.id || CASE WHEN job.had_secret THEN ', source => ...' ELSE '' END;
    obstacle text;
    ways text;
BEGIN
    -- The chunks of a load that drops the old rows are not in the table until all of them are.
    IF job.phase <> 'failed' OR committed.chunks = 0 OR (job.policy).truncates THEN
        RETURN job;
    END IF;
    -- A refusal to resume has its own hint.
    IF code = '55000' AND job.error ->> 'message' LIKE format('%%load %s cannot be resumed:%%', job.id) THEN
        RETURN job;
    END IF;
    obstacle := pgchute._why_not_resumable(job);
    IF obstacle IS NOT NULL THEN
        ways := format('It cannot be resumed, since %s. To load the files again, %s.', obstacle, start_over);
    ELSIF pgchute._is_bad_row(code) THEN
        ways := format('While the files are unchanged, CALL pgchute.resume(%s, max_errors => -1%s) loads the rest '
            'and sets the bad rows aside. To load mended files, or with other options, %s.', resumed,
            CASE WHEN (job.arguments).max_error_percent IS NOT NULL THEN ', max_error_percent => 100' END, start_over);
    ELSE
        ways := format('While the files are unchanged, CALL pgchute.resume(%s) loads the rest. '
            'To load them again instead, %s.', resumed, start_over);
    END IF;
    -- After a changed file, a deadlock or a serialization failure, the error's own advice is to load again.
    IF code ^@ '40' OR code = '55000' AND obstacle IS NOT NULL THEN
        own_hint := NULL;
    END IF;
    job.error := job.error || jsonb_build_object('hint', concat_ws(' ',
        own_hint, format('Load %s has committed %s rows, which stay.', job.id, committed.rows_loaded), ways));
    RETURN job;
END $$;
