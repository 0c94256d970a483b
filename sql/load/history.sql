-- Writing and removing the record of loads.

-- Adds a job's state to the history, and returns the new row.
CREATE OR REPLACE FUNCTION pgchute._add_history(job pgchute._job) RETURNS pgchute._history
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counters pgchute._counters := job.counters;
    entry pgchute._history;
BEGIN
    INSERT INTO pgchute._history (
        id, revision, role, pid,
        target, target_id, incarnation,
        source, options, arguments,
        state, error, started_at, resumed_at,
        finished_at,
        workers, serial_reason, files, files_skipped, bytes, chunks,
        rows_loaded, rows_updated, rows_skipped, rows_rejected, text_rows, rows_deleted)
    VALUES (
        coalesce(job.id, nextval('pgchute._load_id')), nextval('pgchute._revision'), job.role, job.pid,
        job.target, job.target_id, pgchute._incarnation(),
        job.source, coalesce(job.options, 'null'),
        jsonb_strip_nulls(
            to_jsonb(job.arguments) || jsonb_build_object('retry_of', job.retry_of, 'had_secret', job.had_secret)),
        job.phase::text, job.error, job.started_at, job.resumed_at,
        CASE WHEN job.phase NOT IN ('running', 'committing') THEN clock_timestamp() END,
        job.workers, job.serial_reason, job.files, job.files_skipped, job.bytes, counters.chunks,
        counters.rows_loaded, counters.rows_updated, counters.rows_skipped, counters.rows_rejected, counters.text_rows,
        counters.rows_deleted)
    RETURNING * INTO entry;
    RETURN entry;
END $$;

-- Records a job's state, with all that belongs to it. It can be repeated.
CREATE OR REPLACE FUNCTION pgchute._record(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry pgchute._history := pgchute._add_history(job);
BEGIN
    PERFORM pgchute._record_target(entry);
    IF job.phase <> 'failed' OR job.has_workers THEN
        PERFORM pgchute._record_change(entry);
    END IF;
    IF job.phase = 'running' THEN
        PERFORM pgchute._record_plan(entry.id, job);
    ELSIF job.phase = 'done' AND job.retry_of IS NULL THEN
        PERFORM pgchute._record_files(entry, job);
    ELSIF job.phase = 'failed' AND (job.policy).tolerant AND job.id IS NOT NULL THEN
        PERFORM pgchute._restore_rejects(job.id, job.folder);
    END IF;
    IF (job.refresh).twin IS NOT NULL AND (job.policy).tolerant THEN
        PERFORM pgchute._rename_in_rejects(job);
    END IF;
    -- Remove what this row supersedes. Under an older snapshot that could fail, so then it is left to prune.
    IF job.in_history AND pgchute._sees_new_commits() THEN
        DELETE FROM pgchute._history WHERE id = entry.id AND revision < entry.revision;
        DELETE FROM pgchute._targets WHERE load_id = entry.id AND revision < entry.revision;
        IF job.phase = 'done' THEN
            DELETE FROM pgchute._plans WHERE load_id = entry.id;
            DELETE FROM pgchute._ledger WHERE load_id = entry.id;
        END IF;
    END IF;
END $$;

-- Keeps what resume needs of a job whose workers are about to start. A job with no plan keeps the one that it had.
CREATE OR REPLACE FUNCTION pgchute._record_plan(load bigint, job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kept pgchute._plans;
BEGIN
    DELETE FROM pgchute._plans WHERE load_id = load RETURNING * INTO kept;
    IF job.plan IS NOT NULL THEN
        kept.plan := job.plan;
        kept.shape := job.shape;
        kept.settings := pgchute._stored_settings(job.settings);
        kept.search_path := job.search_path;
    END IF;
    IF kept.plan IS NOT NULL THEN
        INSERT INTO pgchute._plans (load_id, plan, shape, settings, search_path, storage)
        VALUES (load, kept.plan, kept.shape, kept.settings, kept.search_path, pgchute._storage(job.target_id));
    END IF;
END $$;

-- Writes a task's row of the ledger. Call it in the transaction that loads the task's rows.
CREATE OR REPLACE FUNCTION pgchute._write_ledger(load_id bigint, task pgchute._task, outcome pgchute._outcome)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counters pgchute._counters := (outcome.findings).counters;
    sums jsonb := outcome.sums;
BEGIN
    -- The merge stands for all the chunks that were staged for it.
    IF task.runs IS NOT NULL THEN
        counters := pgchute._add(task.staged, counters);
        sums := task.sums;
    END IF;
    INSERT INTO pgchute._ledger (load_id, number, chunk, tally)
    VALUES (load_id, task.number, task.chunk, (to_jsonb(counters) - 'last_reject') || jsonb_build_object('sums', sums));
END $$;

-- Removes all record of loads but that of the files they still have. Row-level security keeps a role to its own.
CREATE OR REPLACE FUNCTION pgchute._erase(loads bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A role that was given the tables of 0.1.0 may prune, though it lacks this one.
    IF has_table_privilege('pgchute._changes', 'DELETE') THEN
        DELETE FROM pgchute._changes WHERE load_id = ANY (loads);
    END IF;
    DELETE FROM pgchute._rejects WHERE load_id = ANY (loads);
    DELETE FROM pgchute._ledger WHERE load_id = ANY (loads);
    DELETE FROM pgchute._plans WHERE load_id = ANY (loads);
    DELETE FROM pgchute._history WHERE id = ANY (loads);
    PERFORM pgchute._erase_targets(loads);
END $$;

-- Raises the error for an id that this role's history lacks.
CREATE OR REPLACE FUNCTION pgchute._raise_unknown_load(load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE undefined_object USING
        MESSAGE = format('there is no load %s among those of this role', coalesce(load::text, 'null'));
END $$;
