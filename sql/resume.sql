-- Taking up a load that did not finish.

-- The built-in settings that can change what a load stores.
CREATE OR REPLACE FUNCTION pgchute._value_settings() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{TimeZone, timezone_abbreviations, DateStyle, IntervalStyle, lc_monetary, lc_numeric, lc_time, array_nulls, xmloption,
    bytea_output, extra_float_digits, default_text_search_config, session_replication_role}'::text[];

-- Those of a job's settings that resume reuses.
CREATE OR REPLACE FUNCTION pgchute._lasting(settings jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(key, value) FROM jsonb_each(settings) WHERE key LIKE '%.%' OR key = ANY (pgchute._value_settings()));
END $$;

-- Applies settings for the transaction, and returns those that undo this.
CREATE OR REPLACE FUNCTION pgchute._swap_settings(settings jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    previous jsonb := (
        SELECT jsonb_object_agg(key, coalesce(current_setting(key, true), '')) FROM jsonb_each_text(settings)
        WHERE current_setting(key, true) IS DISTINCT FROM value);
BEGIN
    PERFORM set_config(key, settings ->> key, true) FROM jsonb_object_keys(previous) AS key;
    RETURN previous;
END $$;

-- Takes a load back to what it has committed. Returns its stored plan and settings, its ledger and their tally.
CREATE OR REPLACE FUNCTION pgchute._rewind(load bigint) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    total jsonb := pgchute._no_rows();
    each jsonb;
BEGIN
    -- The chunks that are not in the table will be read again, and find their rejects again.
    DELETE FROM pgchute._rejects WHERE load_id = load AND NOT EXISTS (SELECT FROM pgchute._ledger WHERE load_id = load AND number = -1)
        AND ordinal >> 40 NOT IN (SELECT number FROM pgchute._ledger WHERE load_id = load);
    FOR each IN SELECT tally FROM pgchute._ledger WHERE load_id = load LOOP
        total := pgchute._add(total, each);
    END LOOP;
    RETURN coalesce((SELECT to_jsonb(p) FROM pgchute._plans p WHERE load_id = load), '{}') || jsonb_build_object('tally', total, 'ledger', (
        SELECT jsonb_agg(jsonb_build_object('number', number, 'chunk', chunk, 'sums', tally -> 'sums',
            'rows', pgchute._count(tally, 'rows_loaded') + pgchute._count(tally, 'rows_rejected')))
        FROM pgchute._ledger WHERE load_id = load));
END $$;

-- A load's row of history, and whether part of it may be in the table.
CREATE OR REPLACE FUNCTION pgchute._latest(load bigint) RETURNS jsonb
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT to_jsonb(h) || jsonb_build_object('partial', state IN ('committing', 'interrupted') OR EXISTS (SELECT FROM pgchute._ledger WHERE load_id = load))
    FROM pgchute._history h WHERE id = load ORDER BY revision DESC LIMIT 1
$$;

-- The table of a load, unless resuming could lose or repeat rows.
CREATE OR REPLACE FUNCTION pgchute._resumable_target(entry jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := CASE WHEN entry ->> 'incarnation' = pgchute._incarnation()
        THEN (SELECT oid FROM pg_class WHERE oid = (entry ->> 'target_id')::oid) ELSE to_regclass(entry ->> 'target') END;
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    why text := CASE
        WHEN entry ->> 'role' <> current_user THEN format('it belongs to role %I; SET ROLE first', entry ->> 'role')
        WHEN target IS NULL THEN format('its table %s no longer exists', entry ->> 'target')
        WHEN entry #>> '{arguments,mode}' = 'truncate' THEN 'it would truncate the table; call pgchute.load again'
        WHEN EXISTS (SELECT FROM pg_class WHERE oid = ANY (tree) AND relpersistence <> 'p') THEN
            'a crash empties an unlogged or temporary table, so there is no telling which rows it holds'
        WHEN entry -> 'partial' = 'true' AND EXISTS (SELECT FROM pg_class WHERE oid = ANY (tree) AND relkind = 'f') THEN
            'each foreign server commits by itself, so there is no telling which rows they hold'
    END;
BEGIN
    IF why IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('load %s cannot be resumed: %s', entry -> 'id', why);
    END IF;
    RETURN target;
END $$;

-- Claims and mends a load. Returns its history, with what is "earlier" unless it is done.
CREATE OR REPLACE FUNCTION pgchute._recall(load bigint) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    clerk jsonb;
    entry jsonb;
BEGIN
    -- The workers of a lost caller take a moment to notice.
    FOR attempt IN 1 .. 100 LOOP
        EXIT WHEN pgchute._claim(load);
        IF attempt = 100 THEN
            RAISE object_in_use USING MESSAGE = format('load %s is still running', load);
        END IF;
        PERFORM pg_sleep(0.02);
    END LOOP;
    PERFORM pg_advisory_xact_lock_shared(pgchute._lock_class(), load::integer);
    -- A clerk sees what has committed since this transaction's snapshot was taken.
    clerk := CASE WHEN pg_current_xact_id_if_assigned() IS NULL OR load IN (SELECT load_id FROM pgchute._prepared) THEN pgchute._hire_clerk('{"id": 0}') END;
    IF clerk IS NOT NULL THEN
        PERFORM pgchute._mend(clerk, load);
        entry := pgchute._tell_clerk(clerk, format('SELECT pgchute._latest(%s)', load));
    ELSIF current_setting('transaction_isolation') LIKE 'read %' THEN
        entry := pgchute._latest(load);
    ELSE
        RAISE feature_not_supported USING MESSAGE = 'resume cannot see all that a load has committed here', HINT = 'Call it at READ COMMITTED.';
    END IF;
    IF load IN (SELECT load_id FROM pgchute._prepared) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('load %s has prepared transactions that this session could not end', load),
            HINT = 'That takes a dblink connection, as the role of the load or a superuser.';
    END IF;
    IF entry ->> 'state' <> 'done' THEN
        entry := entry || jsonb_build_object('target', pgchute._resumable_target(entry)::text);
        entry := entry || jsonb_build_object('earlier',
            CASE WHEN clerk IS NULL THEN pgchute._rewind(load) ELSE pgchute._tell_clerk(clerk, format('SELECT pgchute._rewind(%s)', load))::jsonb END);
        PERFORM pgchute._drop_stages(load) WHERE clerk IS NULL;
    END IF;
    PERFORM pgchute._dismiss_all();
    RETURN entry;
EXCEPTION WHEN query_canceled OR OTHERS THEN
    PERFORM pgchute._dismiss_all();
    RAISE;
END $$;

-- The job for a call of resume, or null if the load is done.
CREATE OR REPLACE FUNCTION pgchute._resumed_job(load bigint, max_errors bigint, max_error_percent numeric, caller_path text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry jsonb;
    target regclass;
BEGIN
    PERFORM pgchute._check_writable();
    entry := CASE WHEN pgchute._latest(load) IS NOT NULL THEN pgchute._recall(load) END;
    IF entry IS NULL THEN
        RAISE undefined_object USING MESSAGE = format('there is no load %s among those of this role', coalesce(load::text, 'null'));
    ELSIF entry ->> 'state' = 'done' THEN
        RAISE NOTICE 'pgchute: load % is already done', load;
        RETURN NULL;
    END IF;
    target := entry ->> 'target';
    IF (entry #> '{earlier,tally,rows_loaded}')::bigint > 0 AND (SELECT sum(pg_relation_size(part)) FROM pgchute._tree(target) AS part) = 0 THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('load %s cannot be resumed: table %s has been emptied since', load, target),
            HINT = format('SELECT pgchute.forget(%s), and call pgchute.load again.', load);
    END IF;
    -- Other loads may have taken its files since. Once part of it is in, they are refused.
    IF entry #> '{arguments,skip_loaded}' = 'true' AND entry #> '{earlier,ledger}' = 'null' THEN
        entry := entry #- '{earlier,plan}';
    END IF;
    RETURN pgchute._new_job(target, entry ->> 'source', entry -> 'options',
            entry -> 'arguments' || jsonb_strip_nulls(jsonb_build_object('max_errors', max_errors, 'max_error_percent', max_error_percent)),
            coalesce(entry #>> '{earlier,search_path}', caller_path))
        || jsonb_build_object('id', load, 'published', true, 'earlier', entry -> 'earlier', 'started_at', entry -> 'started_at', 'resumed_at', clock_timestamp(),
            'files', entry -> 'files', 'files_skipped', entry -> 'files_skipped', 'bytes', entry -> 'bytes');
END $$;
