-- The clerk is a session that commits history, so that the caller's transaction need not.

-- Has the clerk run a statement that can be repeated, and returns its one value.
CREATE OR REPLACE FUNCTION pgchute._tell_clerk(job jsonb, statement text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._dblink(job, 'dblink', 'pgchute worker 0', statement);
EXCEPTION WHEN OTHERS THEN
    -- Its session may have been ended.
    PERFORM pgchute._dismiss(job, ARRAY['pgchute worker 0']) WHERE 'pgchute worker 0' = ANY (pgchute._links(job));
    IF pgchute._connect(job, 1) -> 'opened' = '0' THEN
        RAISE;
    END IF;
    RETURN pgchute._dblink(job, 'dblink', 'pgchute worker 0', statement);
END $$;

-- Has the clerk commit the job's state.
CREATE OR REPLACE FUNCTION pgchute._publish(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- No watchdog runs during this call, hence the timeout. What follows it relies on the row surviving a crash.
    PERFORM pgchute._tell_clerk(job, format(
        'SET LOCAL lock_timeout = ''5s''; SELECT pg_catalog.set_config(''synchronous_commit'', %L, true); SELECT pgchute._record(%L)',
        replace(current_setting('synchronous_commit'), 'off', 'local'), job - '{queue, settings, runs}'::text[]));
END $$;

-- Connects a clerk alone. Returns the job for _tell_clerk, or null if there is no way.
CREATE OR REPLACE FUNCTION pgchute._hire_clerk(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := job || jsonb_build_object('dblink', pgchute._dblink_schema());
    IF job ->> 'dblink' IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM pgchute._dismiss(job, pgchute._links(job));
    job := job || pgchute._connect(job, 1);
    RETURN CASE WHEN job -> 'opened' = '1' THEN job END;
END $$;

-- Closes all of this session's links to clerks and workers.
CREATE OR REPLACE FUNCTION pgchute._dismiss_all() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job jsonb := jsonb_build_object('dblink', pgchute._dblink_schema());
BEGIN
    IF job ->> 'dblink' IS NOT NULL THEN
        PERFORM pgchute._dismiss(job, pgchute._links(job));
    END IF;
END $$;

-- Records a failure that will roll the caller back, if a clerk can connect.
CREATE OR REPLACE FUNCTION pgchute._record_outside(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    BEGIN
        job := pgchute._hire_clerk(job);
        PERFORM pgchute._publish(job) WHERE job IS NOT NULL;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        RAISE LOG 'pgchute: could not record a failed load: %', SQLERRM;
    END;
    PERFORM pgchute._dismiss_all();
END $$;
