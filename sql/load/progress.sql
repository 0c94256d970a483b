-- Telling the caller how far a load has come.

-- A job's row of pgchute.progress.
CREATE OR REPLACE FUNCTION pgchute._own_progress(load bigint) RETURNS pgchute.progress
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pgchute.progress WHERE pid = pg_backend_pid() AND load_id = load
$$;

-- Gives the caller of a long load a notice, if one is due. Returns the job.
CREATE OR REPLACE FUNCTION pgchute._announce(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pause interval := coalesce(nullif(current_setting('pgchute.notice_interval', true), ''), '10 s')::interval;
    seen pgchute.progress;
    time_left text := '';
BEGIN
    IF pause <= '0' OR clock_timestamp() < coalesce(job.announced_at, job.resumed_at, job.started_at) + pause THEN
        RETURN job;
    END IF;
    seen := pgchute._own_progress(job.id);
    IF seen.time_left > '0' THEN
        time_left := format('; about %s s to go', extract(epoch FROM seen.time_left)::bigint);
    END IF;
    IF seen.percent IS NOT NULL THEN
        RAISE NOTICE 'pgchute: load % has read % rows, % of its input%',
            job.id, seen.rows_read, seen.percent || '%', time_left;
    END IF;
    job.announced_at := clock_timestamp();
    RETURN job;
END $$;
