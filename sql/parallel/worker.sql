-- What the caller has its sessions run. Composite values cross dblink as JSON, which no setting changes.

-- Makes a new session act as the caller and join its load. Returns the load's id, which the first session draws
-- if it is null. Id 0 joins no load.
CREATE OR REPLACE FUNCTION pgchute._join_load(
    id integer, database name, server_start numeric, caller_user text, caller_role text, settings jsonb)
RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- The caller's timeout covers the load, and a finished worker must wait for the others.
    own_settings constant jsonb := '{
        "statement_timeout": 0, "transaction_timeout": 0,
        "idle_in_transaction_session_timeout": 0, "idle_session_timeout": 0,
        "client_connection_check_interval": 250, "application_name": "pgchute",
        "default_transaction_isolation": "read committed", "default_transaction_read_only": "off"}'::jsonb;
    name text;
    value text;
BEGIN
    IF current_database() <> database OR extract(epoch FROM pg_postmaster_start_time()) <> server_start THEN
        RAISE EXCEPTION 'it leads to another server or database';
    END IF;
    FOR name, value IN SELECT * FROM jsonb_each_text(settings) LOOP
        IF current_setting(name, true) IS DISTINCT FROM value THEN
            PERFORM set_config(name, value, false);
        END IF;
    END LOOP;
    FOR name, value IN SELECT * FROM jsonb_each_text(own_settings) LOOP
        -- An older server lacks some of them.
        IF current_setting(name, true) IS NOT NULL THEN
            PERFORM set_config(name, value, false);
        END IF;
    END LOOP;
    IF (SELECT rolsuper FROM pg_roles WHERE rolname = session_user) THEN
        PERFORM set_config('session_authorization', caller_user, false);
    END IF;
    IF current_user <> caller_role THEN
        PERFORM set_config('role', caller_role, false);
    END IF;
    id := coalesce(id, nextval('pgchute._load_id'));
    IF id <> 0 THEN
        PERFORM pg_advisory_lock_shared(pgchute._lock_class(), id);
    END IF;
    RETURN id;
END $$;

-- _run_task for a worker, which also writes the ledger.
CREATE OR REPLACE FUNCTION pgchute._run_task_in_worker(settings_json jsonb, task_json jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    settings pgchute._task_settings := jsonb_populate_record(NULL::pgchute._task_settings, settings_json);
    task pgchute._task := jsonb_populate_record(NULL::pgchute._task, task_json);
    outcome pgchute._outcome;
BEGIN
    outcome := pgchute._run_task(settings, task);
    -- A chunk that is only staged, or in a twin, is not in the table yet.
    IF task.runs IS NOT NULL OR NOT (settings.policy).keyed AND NOT (settings.policy).replaces THEN
        PERFORM pgchute._write_ledger((settings.rules).load_id, task, outcome);
    END IF;
    outcome.sums := NULL;
    RETURN to_jsonb(outcome);
END $$;

-- _open_keyed_stage for a worker.
CREATE OR REPLACE FUNCTION pgchute._open_keyed_stage_from_json(settings jsonb, task jsonb, runs jsonb)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._open_keyed_stage(
        jsonb_populate_record(NULL::pgchute._task_settings, settings),
        jsonb_populate_record(NULL::pgchute._task, task),
        ARRAY(SELECT run FROM jsonb_populate_recordset(NULL::pgchute._file_run, runs) AS run));
END $$;

-- _record for the control session.
CREATE OR REPLACE FUNCTION pgchute._record_from_json(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._record(jsonb_populate_record(NULL::pgchute._job, job));
END $$;
