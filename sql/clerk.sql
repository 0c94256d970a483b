-- The clerk is a session that commits history, so that the caller's transaction need not.

CREATE OR REPLACE FUNCTION pgchute._publish(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- No watchdog runs during this call, hence the timeout. Only the states that follow the data need to be flushed.
    PERFORM pgchute._dblink(job, 'dblink', 'pgchute worker 0', 'SET LOCAL lock_timeout = ''5s''; ' || CASE
        WHEN job ? 'serial_reason' AND job ->> 'state' = 'running' THEN
            -- The caller's session will write the row anew, and its snapshot may be too old to replace this one.
            format('DELETE FROM pgchute._history WHERE id = %s', job -> 'id')
        WHEN job ->> 'state' = 'running' THEN format('SET LOCAL synchronous_commit = off; SELECT pgchute._record(%L)', job - 'queue')
        ELSE format('SELECT pgchute._record(%L)', job - 'queue')
    END);
END $$;
COMMENT ON FUNCTION pgchute._publish IS 'Internal: has the clerk commit the job''s row of history, or withdraw it if the job starts over in one session.';

CREATE OR REPLACE FUNCTION pgchute._record_outside(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := job || jsonb_build_object('dblink', pgchute._dblink_schema());
    IF job ->> 'dblink' IS NULL THEN
        RETURN;
    END IF;
    BEGIN
        job := job || pgchute._connect(job, 1);
        PERFORM pgchute._publish(job) WHERE job -> 'opened' = '1';
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        RAISE LOG 'pgchute: could not record a failed load: %', SQLERRM;
    END;
    PERFORM pgchute._dismiss(job, pgchute._links(job));
END $$;
COMMENT ON FUNCTION pgchute._record_outside IS 'Internal: records a failure that will roll the caller back, if a clerk can connect.';
