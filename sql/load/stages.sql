-- The life of stages. A tolerant append that meets a doubtful row gets one for each session and list of
-- columns, which it never commits. A keyed load has one for each run of files, which its workers share.

-- The name of one of a load's stages, without its schema.
CREATE OR REPLACE FUNCTION pgchute._stage_name(load_id bigint, suffix text) RETURNS text
LANGUAGE sql STABLE
RETURN format('stage_%s_%s', load_id, suffix);

-- The schema for a table that only this session needs, and that it never commits.
--
-- That is pg_temp where it can be, since an unlogged table that is rolled back just before a crash can make
-- recovery fail with "File exists". But a transaction that has used a temporary table cannot be prepared.
CREATE OR REPLACE FUNCTION pgchute._private_schema() RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('max_prepared_transactions') <> '0'
        OR NOT has_database_privilege(current_database(), 'TEMP')
    THEN
        RETURN 'pgchute_stage';
    END IF;
    -- A security-restricted operation, such as REFRESH MATERIALIZED VIEW, refuses temporary tables. It refuses
    -- this too, which the RAISE undoes.
    PERFORM set_config('role', 'none', true);
    RAISE SQLSTATE 'PC001';
EXCEPTION
    WHEN SQLSTATE 'PC001' THEN
        RETURN 'pg_temp';
    WHEN insufficient_privilege THEN
        RETURN 'pgchute_stage';
END $$;

-- What goes between CREATE and TABLE for a table in _private_schema().
--
-- Outside pg_temp it is logged, for the sake of recovery, unless its rows would then reach logical decoding.
CREATE OR REPLACE FUNCTION pgchute._private_persistence() RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._private_schema() <> 'pg_temp' AND current_setting('wal_level') = 'logical' THEN
        RETURN 'UNLOGGED';
    END IF;
    RETURN '';
END $$;

-- The qualified name of one of a load's stages. A shared one is committed, for all workers to see.
CREATE OR REPLACE FUNCTION pgchute._stage_table(load_id bigint, suffix text, shared boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF shared OR pgchute._private_schema() <> 'pg_temp' THEN
        RETURN format('pgchute_stage.%I', pgchute._stage_name(load_id, suffix));
    END IF;
    -- The user's own tables are here too.
    RETURN format('pg_temp.%I', '_pgchute_' || pgchute._stage_name(load_id, suffix));
END $$;

-- The qualified name of a task's stage: that of its run, or else one of this session.
CREATE OR REPLACE FUNCTION pgchute._stage_of(settings pgchute._task_settings, task pgchute._task) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns_hash text;
BEGIN
    IF (settings.policy).keyed THEN
        RETURN pgchute._stage_table((settings.rules).load_id, task.run::text, settings.in_worker);
    END IF;
    columns_hash := left(encode(sha256(convert_to(task.columns::text, getdatabaseencoding())), 'hex'), 16);
    RETURN pgchute._stage_table((settings.rules).load_id, pg_backend_pid() || '_' || columns_hash, false);
END $$;

-- A task's stage, ready for its rows. One of this session is created, or emptied.
CREATE OR REPLACE FUNCTION pgchute._open_stage(settings pgchute._task_settings, task pgchute._task) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := settings.rules;
    stage text := pgchute._stage_of(settings, task);
BEGIN
    IF (settings.policy).keyed THEN
        NULL;
    ELSIF to_regclass(stage) IS NULL THEN
        PERFORM pgchute._create_stage(
            settings.target_id, pgchute._private_persistence(), stage, task.columns, rules.search_path);
    ELSIF pg_relation_size(stage) > 0 THEN
        -- The stage is reused, since each new table would hold locks until the commit.
        EXECUTE format('TRUNCATE %s', stage);
    END IF;
    RETURN stage::regclass;
END $$;

-- Creates the stages of a keyed load.
CREATE OR REPLACE FUNCTION pgchute._create_run_stages(
    load_id bigint, target regclass, runs pgchute._file_run[], shared boolean, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    persistence text := CASE WHEN shared THEN 'UNLOGGED' ELSE pgchute._private_persistence() END;
BEGIN
    FOR n IN 1 .. coalesce(cardinality(runs), 0) LOOP
        PERFORM pgchute._create_stage(
            target, persistence, pgchute._stage_table(load_id, (n - 1)::text, shared), (runs[n]).columns, caller_path);
    END LOOP;
END $$;

-- Takes the lock that DROP TABLE needs, unless others still use the table at a deadline. Says whether it did.
--
-- It never queues for the lock, since that would make a parallel pg_dump which has the table fail.
CREATE OR REPLACE FUNCTION pgchute._lock_for_drop(stage text, deadline timestamptz) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOOP
        BEGIN
            EXECUTE format('LOCK %s NOWAIT', stage);
            RETURN true;
        EXCEPTION WHEN lock_not_available OR undefined_table THEN
            EXIT WHEN SQLSTATE = '42P01' OR clock_timestamp() > deadline;
        END;
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN false;
END $$;

-- Drops those of a load's stages that this session can see. One that a dump is reading stays, for a later load to drop.
CREATE OR REPLACE FUNCTION pgchute._drop_stages(load_id bigint, caller_path text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    deadline constant timestamptz := clock_timestamp() + '3 s';
    stage text;
    temporary boolean;
BEGIN
    -- pg_depend has an index that finds a schema's tables, which pg_class lacks.
    FOR stage, temporary IN
        SELECT format('%s.%I', relnamespace::regnamespace, relname), relpersistence = 't'
        FROM pg_depend JOIN pg_class c ON c.oid = objid
        WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_namespace'::regclass
          AND refobjid IN ('pgchute_stage'::regnamespace, pg_my_temp_schema())
          AND relname ^@ concat(CASE relpersistence WHEN 't' THEN '_pgchute_' END, pgchute._stage_name(load_id, ''))
    LOOP
        IF temporary OR pgchute._lock_for_drop(stage, deadline) THEN
            PERFORM pgchute._execute_ddl('DROP TABLE ' || stage, caller_path);
        END IF;
    END LOOP;
END $$;
