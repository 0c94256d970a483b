-- The life of stages. A tolerant append has one for each session and list of columns, which
-- it never commits. A keyed load has one for each run of files, which its workers share.

-- The name of one of a load's tables in schema pgchute_stage.
CREATE OR REPLACE FUNCTION pgchute._stage_name(job jsonb, suffix text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format('stage_%s_%s', job -> 'id', suffix);
END $$;

-- The shared stage of a task's run, or else an empty one of this session.
CREATE OR REPLACE FUNCTION pgchute._stage_for(job jsonb, task jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stage text := format('pgchute_stage.%I', pgchute._stage_name(job, CASE WHEN job ? 'key' THEN task ->> 'run'
        ELSE pg_backend_pid() || '_' || left(encode(sha256(convert_to(task ->> 'columns', getdatabaseencoding())), 'hex'), 16) END));
BEGIN
    IF job ? 'key' THEN
        RETURN stage;
    ELSIF to_regclass(stage) IS NULL THEN
        PERFORM pgchute._make_stage(job, stage, task -> 'columns');
    ELSIF pg_relation_size(stage) > 0 THEN
        -- Each new table would hold locks until the commit.
        EXECUTE 'TRUNCATE ' || stage;
    END IF;
    RETURN stage;
END $$;

-- Creates the stages of a keyed load.
CREATE OR REPLACE FUNCTION pgchute._make_stages(job jsonb, runs jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR run IN 0 .. coalesce(jsonb_array_length(runs), 0) - 1 LOOP
        PERFORM pgchute._make_stage(job, format('pgchute_stage.%I', pgchute._stage_name(job, run::text)), runs -> run -> 'columns');
    END LOOP;
END $$;

-- Drops those of a load's stages that this session can see.
CREATE OR REPLACE FUNCTION pgchute._drop_stages(load_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    stage name;
BEGIN
    FOR stage IN
        SELECT relname FROM pg_depend JOIN pg_class c ON c.oid = objid
        WHERE (classid, refclassid, refobjid) = ('pg_class'::regclass, 'pg_namespace'::regclass, 'pgchute_stage'::regnamespace)
          AND relname ^@ format('stage_%s_', load_id)
    LOOP
        EXECUTE format('DROP TABLE IF EXISTS pgchute_stage.%I', stage);
    END LOOP;
END $$;
