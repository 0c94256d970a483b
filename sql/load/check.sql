-- A trial load into a copy of the table, which is rolled back.

-- Creates a table with another's columns, defaults and checks.
CREATE OR REPLACE FUNCTION pgchute._create_trial(target regclass, name text, caller_path text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trial text := format('%I.%I', pgchute._private_schema(may_prepare => true), name);
    numbers text := format('%I.%I', pgchute._private_schema(may_prepare => true), name || '_numbers');
    any_nextval constant text := $re$nextval\('([^']|'')*'::regclass\)$re$;
    serial record;
BEGIN
    PERFORM pgchute._execute_ddl(format('
        CREATE %s TABLE %s (
            LIKE %s INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING IDENTITY)',
        pgchute._private_persistence(may_prepare => true), trial, target), caller_path);
    -- A rollback would not give back the numbers of the real table's sequences.
    FOR serial IN
        SELECT attname, pg_get_expr(adbin, adrelid) AS code
        FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE adrelid = trial::regclass AND pg_get_expr(adbin, adrelid) LIKE '%nextval(%'
    LOOP
        PERFORM pgchute._execute_ddl(format('CREATE SEQUENCE IF NOT EXISTS %s', numbers), caller_path);
        PERFORM pgchute._execute_ddl(format('ALTER TABLE %s ALTER %I SET DEFAULT %s', trial, serial.attname,
            regexp_replace(serial.code, any_nextval, format('nextval(%L::regclass)', numbers), 'g')), caller_path);
    END LOOP;
    RETURN trial::regclass;
END $$;

-- The body of check.
CREATE OR REPLACE FUNCTION pgchute._check(target regclass, source text, options jsonb, caller_path text)
RETURNS SETOF pgchute.rejects LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trial_name text := '_pgchute_trial_' || pg_backend_pid();
    real_name text := (SELECT relname FROM pg_class WHERE oid = target);
    arguments pgchute._arguments;
    job pgchute._job;
    trial regclass;
BEGIN
    arguments.max_errors := -1;
    job := pgchute._new_job(target, source, options, arguments, 1, caller_path);
    trial := pgchute._create_trial(target, trial_name, caller_path);
    job.target := pgchute._qualified_name(trial);
    job.target_id := trial;
    -- No real load has a negative id.
    job.id := -pg_backend_pid();
    job := pgchute._run(job);
    job := pgchute._close(job);
    -- Messages are to name the real table.
    PERFORM pgchute._raise(replace(job.error::text, trial_name, btrim(to_json(real_name)::text, '"'))::jsonb);
    -- Appending nothing copies a value, which must not point into what is about to be rolled back.
    RETURN QUERY
        SELECT load_id, file || '', line, column_name, r.sqlstate, replace(message, trial_name, real_name),
               detail, hint, raw, raw_bytes || ''::bytea
        FROM pgchute.rejects r WHERE load_id = job.id ORDER BY file COLLATE "C", line;
    -- Roll the trial back. The rows that are already returned stay.
    RAISE SQLSTATE 'PC000';
EXCEPTION WHEN SQLSTATE 'PC000' THEN
    RETURN;
WHEN OTHERS THEN
    @raise_anew@
END $$;
