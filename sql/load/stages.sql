-- The life of stages. A tolerant append that meets a doubtful row gets one for each session and list of
-- columns, which it never commits. A keyed load has a single one, which its workers share.
-- With compute or filter, every chunk is first copied into a stage of the first kind.

-- How the names of a load's stages begin, without their schema. The id of a check is negative.
CREATE OR REPLACE FUNCTION pgchute._stage_prefix(load_id bigint) RETURNS text
LANGUAGE sql STABLE
RETURN format('stage_%s_', replace(load_id::text, '-', 'c'));

-- The schema for a table that only this session needs, and that it never commits.
--
-- That is pg_temp where it can be, since an unlogged table that is rolled back just before a crash can make
-- recovery fail with "File exists". But a transaction that has used a temporary table cannot be prepared.
CREATE OR REPLACE FUNCTION pgchute._private_schema(may_prepare boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF may_prepare AND current_setting('max_prepared_transactions') <> '0'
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

-- What goes between CREATE and TABLE for a table in _private_schema.
--
-- Outside pg_temp it is logged, for the sake of recovery, unless its rows would then be replicated.
CREATE OR REPLACE FUNCTION pgchute._private_persistence(may_prepare boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._private_schema(may_prepare) = 'pg_temp' OR current_setting('wal_level') <> 'logical' THEN
        RETURN '';
    END IF;
    IF EXISTS (SELECT FROM pg_publication WHERE puballtables) OR EXISTS (
        SELECT FROM pg_replication_slots WHERE database = current_database() AND plugin <> 'pgoutput'
    ) THEN
        RETURN 'UNLOGGED';
    END IF;
    RETURN '';
END $$;

-- _private_persistence for a task. It refuses a worker an unlogged table, and _dispatch then gives up the workers.
--
-- A worker rolls back at the very moment when its caller crashes, and so just before the server does.
CREATE OR REPLACE FUNCTION pgchute._task_persistence(settings pgchute._task_settings) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    persistence text := pgchute._private_persistence(settings.may_prepare);
BEGIN
    IF settings.in_worker AND persistence = 'UNLOGGED' THEN
        RAISE SQLSTATE '55P00' USING
            MESSAGE = 'its workers need a stage, which can be neither temporary nor kept from logical replication';
    END IF;
    RETURN persistence;
END $$;

-- How the qualified names of this session's own stages begin.
CREATE OR REPLACE FUNCTION pgchute._private_prefix(settings pgchute._task_settings) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    prefix text := format('%s%s_', pgchute._stage_prefix((settings.rules).load_id), pg_backend_pid());
BEGIN
    IF pgchute._private_schema(settings.may_prepare) = 'pg_temp' THEN
        -- The user's own tables are here too.
        RETURN 'pg_temp._pgchute_' || prefix;
    END IF;
    RETURN 'pgchute_stage.' || prefix;
END $$;

-- The qualified name of the stage of a keyed load, or null in any other.
CREATE OR REPLACE FUNCTION pgchute._keyed_stage(settings pgchute._task_settings) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (settings.policy).keyed AND settings.in_worker THEN
        -- The stage of an earlier call may have stayed for a dump.
        RETURN format('pgchute_stage.%s0%s', pgchute._stage_prefix((settings.rules).load_id),
            '_' || (extract(epoch FROM settings.resumed_at) * 1000000)::bigint);
    ELSIF (settings.policy).keyed THEN
        RETURN pgchute._private_prefix(settings) || '0';
    END IF;
    RETURN NULL;
END $$;

-- The qualified name of the stage into which a task is copied.
CREATE OR REPLACE FUNCTION pgchute._stage_of(settings pgchute._task_settings, task pgchute._task) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (settings.policy).keyed AND NOT (settings.policy).shapes THEN
        RETURN pgchute._keyed_stage(settings);
    END IF;
    RETURN pgchute._private_prefix(settings)
        || left(encode(sha256(convert_to(task.columns::text, getdatabaseencoding())), 'hex'), 12);
END $$;

-- A task's stage, ready for its rows. Unless it is that of a keyed load, it is created or emptied.
CREATE OR REPLACE FUNCTION pgchute._open_stage(settings pgchute._task_settings, task pgchute._task) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := settings.rules;
    stage text := pgchute._stage_of(settings, task);
BEGIN
    IF stage = pgchute._keyed_stage(settings) THEN
        NULL;
    ELSIF to_regclass(stage) IS NULL THEN
        PERFORM pgchute._create_chunk_stage(rules, pgchute._task_persistence(settings), stage, task.columns);
    ELSIF pg_relation_size(stage) > 0 THEN
        -- The stage is reused, since each new table would hold locks until the commit.
        EXECUTE format('TRUNCATE %s', stage);
    END IF;
    RETURN stage::regclass;
END $$;

-- Creates the stage of a keyed load, for the columns of one of its tasks. A worker must then commit it.
CREATE OR REPLACE FUNCTION pgchute._open_keyed_stage(
    settings pgchute._task_settings, task pgchute._task, runs pgchute._file_run[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := settings.rules;
    stage text := pgchute._keyed_stage(settings);
BEGIN
    IF settings.in_worker THEN
        PERFORM pgchute._create_shared_stage(rules, stage, task.columns, runs);
    ELSE
        PERFORM pgchute._create_keyed_stage(rules, pgchute._task_persistence(settings), stage, task.columns, runs);
    END IF;
END $$;

-- The qualified names of the stages of a load that this session can see.
CREATE OR REPLACE FUNCTION pgchute._stages_of_load(load_id bigint) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    prefix text := pgchute._stage_prefix(load_id);
BEGIN
    -- pg_depend has an index that finds a schema's tables, which pg_class lacks.
    RETURN ARRAY(
        SELECT format('%s.%I', relnamespace::regnamespace, relname)
        FROM pg_depend JOIN pg_class c ON c.oid = objid
        WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_namespace'::regclass
          AND refobjid IN ('pgchute_stage'::regnamespace, pg_my_temp_schema())
          AND relname ^@ concat(CASE relpersistence WHEN 't' THEN '_pgchute_' END, prefix));
END $$;

-- Drops the stages that this session has created for a load, and has not committed.
CREATE OR REPLACE FUNCTION pgchute._drop_own_stages(load_id bigint, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stages text := (
        SELECT string_agg(stage, ', ') FROM unnest(pgchute._stages_of_load(load_id)) AS stage
        WHERE stage ~ format('stage_c?[0-9]+_%s_', pg_backend_pid()));
BEGIN
    IF stages IS NOT NULL THEN
        PERFORM pgchute._execute_ddl('DROP TABLE ' || stages, caller_path);
    END IF;
END $$;

-- Drops the stages that a load has committed. If a dump outlasts the patience, they stay for a later load to drop.
CREATE OR REPLACE FUNCTION pgchute._drop_stages(
    load_id bigint, caller_path text DEFAULT NULL, patience interval DEFAULT '0')
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stages text[] := pgchute._stages_of_load(load_id);
BEGIN
    IF stages <> '{}' THEN
        PERFORM pgchute._drop_shared(stages, clock_timestamp() + patience, caller_path);
    END IF;
END $$;
