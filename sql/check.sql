-- A trial load into a copy of the table, which is rolled back.

-- Creates a table with another's columns, defaults and checks.
CREATE OR REPLACE FUNCTION pgchute._make_trial(target regclass, name text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trial text := format('pgchute_stage.%I', name);
    serial record;
BEGIN
    EXECUTE format('CREATE UNLOGGED TABLE %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING IDENTITY)', trial, target);
    -- A rollback would not give back the numbers of the real table's sequences.
    FOR serial IN
        SELECT attname, pg_get_expr(adbin, adrelid) AS code
        FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE adrelid = trial::regclass AND pg_get_expr(adbin, adrelid) LIKE '%nextval(%'
    LOOP
        EXECUTE format('CREATE SEQUENCE IF NOT EXISTS pgchute_stage.%I', name || '_numbers');
        EXECUTE format('ALTER TABLE %s ALTER %I SET DEFAULT %s', trial, serial.attname,
            regexp_replace(serial.code, 'nextval\(''([^'']|'''')*''::regclass\)', format('nextval(''pgchute_stage.%s_numbers''::regclass)', name), 'g'));
    END LOOP;
    RETURN trial;
END $$;

-- The body of check.
CREATE OR REPLACE FUNCTION pgchute._check(target regclass, source text, options jsonb, caller_path text) RETURNS SETOF pgchute.rejects
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := 'trial_' || pg_backend_pid();
    real_name text := (SELECT relname FROM pg_class WHERE oid = target);
    job jsonb := pgchute._new_job(target, source, options, pgchute._arguments(NULL, NULL, -1, NULL, NULL, NULL, NULL), caller_path);
    trial regclass;
BEGIN
    trial := pgchute._make_trial(target, name);
    job := pgchute._close(pgchute._run(job || jsonb_build_object('target', trial::text, 'target_id', trial::oid, 'id', -pg_backend_pid()), 1, NULL));
    PERFORM pgchute._raise(replace(job ->> 'error', name, btrim(to_json(real_name)::text, '"'))::jsonb);
    -- The rows returned must not point into what is about to be rolled back.
    RETURN QUERY SELECT load_id, file || '', line, column_name, r.sqlstate, replace(message, name, real_name), detail, hint, raw, raw_bytes || ''::bytea
    FROM pgchute.rejects r WHERE load_id = -pg_backend_pid() ORDER BY file COLLATE "C", line;
    RAISE SQLSTATE 'PC000';
EXCEPTION WHEN SQLSTATE 'PC000' THEN
    RETURN;
END $$;

-- The records of a source that would fail on their format, a type, NOT NULL or CHECK. It loads nothing.
CREATE OR REPLACE FUNCTION pgchute.check(target regclass, source text, options jsonb DEFAULT '{}')
RETURNS TABLE (file text, line bigint, column_name text, sqlstate text, message text, detail text, hint text, raw text, raw_bytes bytea)
LANGUAGE sql BEGIN ATOMIC
    SELECT r.file, r.line, r.column_name, r.sqlstate, r.message, r.detail, r.hint, r.raw, r.raw_bytes
    FROM pgchute._check(target, source, options, pg_catalog.current_setting('search_path')) AS r;
END;
