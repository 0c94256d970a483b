-- Clearing up after loads whose sessions were lost. Their prepared transactions hold locks until someone does.

-- Whether no other session runs or recovers a load. If so, none will until this transaction ends.
CREATE OR REPLACE FUNCTION pgchute._claim(load bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Once a load has ended, its lock is only taken again under this one.
    IF NOT pg_try_advisory_xact_lock(@recovery_lock@, load::integer) THEN
        RETURN false;
    END IF;
    RETURN NOT EXISTS (SELECT FROM pgchute._live WHERE load_id = load AND pid IS DISTINCT FROM pg_backend_pid());
END $$;

-- Ends the prepared transactions of a claimed load as it had decided, and drops its stages.
-- job is that of the control session.
CREATE OR REPLACE FUNCTION pgchute._recover(job pgchute._job, load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    state text := pgchute._control(job,
        format('SELECT (SELECT state FROM pgchute._history WHERE id = %s ORDER BY revision DESC LIMIT 1)', load));
BEGIN
    IF state IN ('committing', 'interrupted') THEN
        PERFORM pgchute._end_prepared(job, load, 'COMMIT');
    ELSE
        PERFORM pgchute._end_prepared(job, load, 'ROLLBACK');
    END IF;
    PERFORM pgchute._control(job, format('SET LOCAL lock_timeout = ''5s''; SELECT pgchute._drop_stages(%s)', load));
END $$;

-- Recovers every orphan that this role may, if a control session can connect.
CREATE OR REPLACE FUNCTION pgchute._recover_orphans() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    has_control boolean := false;
    load bigint;
BEGIN
    IF EXISTS (SELECT FROM pgchute._twins()) THEN
        PERFORM pgchute._clear_twins(pgchute._no_job());
    END IF;
    -- This spares most calls the planning of the view.
    IF NOT EXISTS (SELECT FROM pg_prepared_xact()) AND NOT EXISTS (
        SELECT FROM pg_depend
        WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'pgchute_stage'::regnamespace
          AND classid = 'pg_class'::regclass
    ) THEN
        RETURN;
    END IF;
    FOR load IN SELECT load_id FROM pgchute._orphans LOOP
        IF NOT has_control THEN
            has_control := pgchute._open_control(pgchute._no_job()) IS NOT NULL;
        END IF;
        EXIT WHEN NOT has_control;
        IF pgchute._claim(load) THEN
            PERFORM pgchute._recover(pgchute._no_job(), load);
        END IF;
    END LOOP;
    PERFORM pgchute._disconnect(pgchute._links());
EXCEPTION WHEN query_canceled OR OTHERS THEN
    PERFORM pgchute._disconnect(pgchute._links());
    IF SQLSTATE = '57014' THEN
        RAISE;
    END IF;
    RAISE WARNING 'pgchute: could not clear up after load %: %', load, SQLERRM;
END $$;
