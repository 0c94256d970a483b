-- How far running loads have come.

-- The progress of every call in the cluster that has a folder.
CREATE OR REPLACE FUNCTION pgchute._progress()
RETURNS TABLE (label jsonb, load_id bigint, rows_read bigint, bytes_read bigint, bytes bigint, seconds_left float8)
LANGUAGE plpgsql ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The emitters keep this in files, which no transaction hides.
    RETURN QUERY SELECT * FROM jsonb_to_recordset(pgchute._ask(pgchute._new_folder(), 'progress') -> 'loads')
        AS (label jsonb, load_id bigint, rows_read bigint, bytes_read bigint, bytes bigint, seconds_left float8);
END $$;

-- One row for each load that is running, in whichever session.
CREATE OR REPLACE VIEW pgchute.progress WITH (security_barrier) AS
SELECT load_id, target, source, role, pid, started_at, rows_read, bytes_read, bytes,
       pg_catalog.round(100.0 * bytes_read / nullif(bytes, 0), 1) AS percent,
       pg_catalog.make_interval(secs => pg_catalog.ceil(seconds_left)) AS time_left
FROM pgchute._progress(), pg_catalog.jsonb_to_record(label) AS l (database name, role name, pid integer, target text, source text, started_at timestamptz)
WHERE database = pg_catalog.current_database() AND pid IN (SELECT pid FROM pg_catalog.pg_locks)
  AND (role = current_user OR (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user));

-- A job's row of pgchute.progress.
CREATE OR REPLACE FUNCTION pgchute._own_progress(job jsonb) RETURNS pgchute.progress
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pgchute.progress WHERE pid = pg_backend_pid() AND load_id = (job -> 'id')::bigint
$$;

-- Tells the caller of a long load how far it is, if that is due. Returns the job.
CREATE OR REPLACE FUNCTION pgchute._announce(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pause interval := coalesce(nullif(current_setting('pgchute.notice_interval', true), ''), '10 s');
    seen pgchute.progress;
BEGIN
    IF pause <= '0' OR clock_timestamp() < coalesce(job ->> 'announced_at', job ->> 'resumed_at', job ->> 'started_at')::timestamptz + pause THEN
        RETURN job;
    END IF;
    seen := pgchute._own_progress(job);
    IF seen.percent IS NOT NULL THEN
        RAISE NOTICE 'pgchute: load % has read % rows, % of its input%', job -> 'id', seen.rows_read, seen.percent || '%',
            CASE WHEN seen.time_left > '0' THEN format('; about %s s to go', extract(epoch FROM seen.time_left)::bigint) ELSE '' END;
    END IF;
    RETURN job || jsonb_build_object('announced_at', clock_timestamp());
END $$;
