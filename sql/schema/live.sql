-- What is going on now, from the server's locks and catalogs and from the binary. No table holds it.

-- With a load's id, the advisory lock that its sessions share while it runs.
CREATE OR REPLACE FUNCTION pgchute._lock_class() RETURNS integer
LANGUAGE sql IMMUTABLE AS 'SELECT @lock_class@';

-- The sessions of this database's running loads.
CREATE OR REPLACE VIEW pgchute._live AS
SELECT l.objid::bigint AS load_id, l.pid
FROM pg_locks l JOIN pg_database d ON d.oid = l.database
WHERE l.locktype = 'advisory' AND l.classid = pgchute._lock_class()::oid AND l.objsubid = 2
  AND d.datname = current_database();

-- The prepared transactions of this database's loads, named pgchute.DATABASE.LOAD.WORKER.
CREATE OR REPLACE VIEW pgchute._prepared AS
SELECT gid, owner, split_part(gid, '.', 3)::bigint AS load_id
FROM pg_prepared_xacts
WHERE database = current_database() AND gid ~ '^pgchute[.][0-9]+[.][0-9]{1,10}[.][0-9]+$';

-- The ended loads that have left a prepared transaction or a stage which this role may remove.
CREATE OR REPLACE VIEW pgchute._orphans AS
SELECT DISTINCT load_id FROM (
    SELECT load_id, owner FROM pgchute._prepared
    UNION ALL
    SELECT substring(relname FROM '^stage_([0-9]{1,10})_')::bigint, pg_get_userbyid(relowner)
    FROM pg_depend JOIN pg_class c ON c.oid = objid JOIN pg_namespace n ON n.oid = refobjid
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_namespace'::regclass AND nspname = 'pgchute_stage'
) AS leftovers
WHERE load_id NOT IN (SELECT load_id FROM pgchute._live) AND load_id IS NOT NULL
  AND (owner = current_user OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user));

-- The progress of every call in the cluster that has a folder.
CREATE OR REPLACE FUNCTION pgchute._progress()
RETURNS TABLE (label jsonb, load_id bigint, rows_read bigint, bytes_read bigint, bytes bigint, seconds_left float8)
LANGUAGE plpgsql ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The binary keeps this in files, which no transaction hides.
    RETURN QUERY
        SELECT * FROM jsonb_to_recordset(pgchute._ask(pgchute._new_folder(), 'progress') -> 'loads')
        AS (label jsonb, load_id bigint, rows_read bigint, bytes_read bigint, bytes bigint, seconds_left float8);
END $$;
