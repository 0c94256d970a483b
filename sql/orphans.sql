-- Clearing up after loads whose sessions were lost. Their prepared transactions hold locks until someone does.

-- The ended loads that have left a prepared transaction or a stage which this role may remove.
CREATE OR REPLACE VIEW pgchute._orphans AS
SELECT DISTINCT load_id FROM (
    SELECT load_id, owner FROM pgchute._prepared
    UNION ALL
    SELECT substring(relname FROM '^stage_([0-9]{1,10})_')::bigint, pg_catalog.pg_get_userbyid(relowner)
    FROM pg_catalog.pg_depend JOIN pg_catalog.pg_class c ON c.oid = objid JOIN pg_catalog.pg_namespace n ON n.oid = refobjid
    WHERE classid = 'pg_catalog.pg_class'::pg_catalog.regclass AND refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass AND nspname = 'pgchute_stage'
) AS leftovers
WHERE load_id NOT IN (SELECT load_id FROM pgchute._live) AND load_id IS NOT NULL
  AND (owner = current_user OR (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user));

-- Whether no other session runs or mends a load. If so, none will until this transaction ends.
CREATE OR REPLACE FUNCTION pgchute._claim(load bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Once a load has ended, its lock is only taken again under this one.
    RETURN pg_try_advisory_xact_lock(pgchute._lock_class() + 3, load::integer)
        AND NOT EXISTS (SELECT FROM pgchute._live WHERE load_id = load AND pid IS DISTINCT FROM pg_backend_pid());
END $$;

-- Ends the prepared transactions of a claimed load as it had decided, and drops its stages.
CREATE OR REPLACE FUNCTION pgchute._mend(clerk jsonb, load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._resolve(clerk, load, pgchute._tell_clerk(clerk, format($q$
        SELECT CASE WHEN (SELECT state IN ('committing', 'interrupted') FROM pgchute._history WHERE id = %s ORDER BY revision DESC LIMIT 1)
                    THEN 'COMMIT' ELSE 'ROLLBACK' END$q$, load)));
    PERFORM pgchute._tell_clerk(clerk, format('SET LOCAL lock_timeout = ''5s''; SELECT pgchute._drop_stages(%s)', load));
END $$;

-- Mends every orphan that this role may, if a clerk can connect.
CREATE OR REPLACE FUNCTION pgchute._mend_orphans() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    clerk jsonb;
    load bigint;
BEGIN
    -- This spares most calls the planning of the view.
    IF NOT EXISTS (SELECT FROM pg_prepared_xact()) AND NOT EXISTS (
        SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'pgchute_stage'::regnamespace) THEN
        RETURN;
    END IF;
    FOR load IN SELECT load_id FROM pgchute._orphans LOOP
        clerk := coalesce(clerk, pgchute._hire_clerk('{"id": 0}'));
        EXIT WHEN clerk IS NULL;
        PERFORM pgchute._mend(clerk, load) WHERE pgchute._claim(load);
    END LOOP;
    PERFORM pgchute._dismiss_all();
EXCEPTION WHEN query_canceled OR OTHERS THEN
    PERFORM pgchute._dismiss_all();
    IF SQLSTATE = '57014' THEN
        RAISE;
    END IF;
    RAISE WARNING 'pgchute: could not clear up after load %: %', load, SQLERRM;
END $$;
