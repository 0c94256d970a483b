-- The control session commits history, so that the caller's transaction need not.

-- The job of a control session that belongs to no load.
CREATE OR REPLACE FUNCTION pgchute._no_job() RETURNS pgchute._job
LANGUAGE sql STABLE
RETURN jsonb_populate_record(NULL::pgchute._job, '{"id": 0}');

-- Connects a control session without workers. Returns the load's id, or null if there is no way to connect.
CREATE OR REPLACE FUNCTION pgchute._open_control(job pgchute._job) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    connected record;
BEGIN
    IF pgchute._dblink_schema() IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM pgchute._disconnect(pgchute._links());
    connected := pgchute._connect(job, 1);
    RETURN CASE WHEN connected.opened = 1 THEN connected.id END;
END $$;

-- Has the control session run a statement that can be repeated, and returns its one value.
CREATE OR REPLACE FUNCTION pgchute._control(job pgchute._job, statement text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._dblink('dblink', pgchute._link(0), statement);
EXCEPTION WHEN OTHERS THEN
    -- The session may have been ended, so try once more in a new one.
    PERFORM pgchute._disconnect_if_open(pgchute._link(0));
    IF (pgchute._connect(job, 1)).opened = 0 THEN
        RAISE;
    END IF;
    RETURN pgchute._dblink('dblink', pgchute._link(0), statement);
END $$;

-- Has the control session commit the job's state.
CREATE OR REPLACE FUNCTION pgchute._publish(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- What follows relies on the row surviving a crash.
    durability text := replace(current_setting('synchronous_commit'), 'off', 'local');
BEGIN
    -- Leave out what is large, and of no use to the history.
    job.queue := NULL;
    job.runs := NULL;
    job.checkpoint := NULL;
    IF job.phase <> 'done' THEN
        job.inputs := NULL;
    END IF;
    -- No watchdog runs during this call, hence the timeout.
    PERFORM pgchute._control(job, format($q$
        SET LOCAL lock_timeout = '5s';
        SELECT pg_catalog.set_config('synchronous_commit', %L, true);
        SELECT pgchute._record_from_json(%L)$q$, durability, to_jsonb(job)));
END $$;

-- Has the control session record how a job has ended, once its workers are gone.
CREATE OR REPLACE FUNCTION pgchute._publish_end(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    committed text;
BEGIN
    IF job.phase = 'failed' THEN
        committed := pgchute._control(job, format('SELECT pg_catalog.to_jsonb(pgchute._ledger_total(%s))', job.id));
        job := pgchute._with_safe_hint(job, jsonb_populate_record(NULL::pgchute._counters, committed::jsonb));
    END IF;
    PERFORM pgchute._publish(job);
    job.end_recorded := true;
    RETURN job;
END $$;

-- Records a failure that will roll the caller back, if a control session can connect.
CREATE OR REPLACE FUNCTION pgchute._record_outside(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    BEGIN
        job.id := pgchute._open_control(job);
        IF job.id IS NOT NULL THEN
            PERFORM pgchute._publish(job);
        END IF;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        RAISE LOG 'pgchute: could not record a failed load: %', SQLERRM;
    END;
    PERFORM pgchute._disconnect(pgchute._links());
END $$;
