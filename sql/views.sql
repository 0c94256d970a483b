-- History as users see it. Each view shows a role its own rows, and a superuser all.

-- With a load's id, the advisory lock that its sessions share while it runs.
CREATE OR REPLACE FUNCTION pgchute._lock_class() RETURNS integer
LANGUAGE sql IMMUTABLE AS 'SELECT @lock_class@';

-- The sessions of this database's running loads.
CREATE OR REPLACE VIEW pgchute._live AS
SELECT l.objid::bigint AS load_id, l.pid
FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database
WHERE l.locktype = 'advisory' AND l.classid = pgchute._lock_class()::oid AND l.objsubid = 2 AND d.datname = pg_catalog.current_database();

-- One row a load.
CREATE OR REPLACE VIEW pgchute.loads WITH (security_barrier) AS
SELECT id, target, source, options, arguments ->> 'mode' AS mode, (arguments -> 'atomic')::boolean AS atomic, role, pid,
       -- A load whose sessions are gone could not record its own end.
       CASE WHEN state = 'done' THEN state
            WHEN state IN ('running', 'committing') AND id IN (SELECT load_id FROM pgchute._live) THEN state
            WHEN state IN ('committing', 'interrupted') OR counts.chunks > 0 THEN 'interrupted'
            ELSE 'failed'
       END AS state,
       started_at, resumed_at, finished_at, workers, serial_reason, files, files_skipped, bytes, counts.chunks,
       loaded + rejected + skipped AS rows_read, loaded AS rows_loaded, updated AS rows_updated,
       rejected AS rows_rejected, skipped AS rows_skipped, counts.text_rows,
       error ->> 'code' AS error_code, error ->> 'message' AS error_message,
       error ->> 'detail' AS error_detail, error ->> 'hint' AS error_hint
FROM pgchute._history h, LATERAL (
    SELECT chunks, rows_loaded, rows_updated, rows_rejected, rows_skipped, text_rows WHERE state = 'done'
    UNION ALL
    -- Until then, only the ledger knows what is in the table.
    SELECT coalesce(sum(t.chunks), 0)::integer, coalesce(sum(t.rows_loaded), 0)::bigint, coalesce(sum(t.rows_updated), 0)::bigint,
           (SELECT count(*) FROM pgchute._rejects WHERE load_id = h.id), coalesce(sum(t.rows_skipped), 0)::bigint, coalesce(sum(t.text_rows), 0)::bigint
    FROM pgchute._ledger, pg_catalog.jsonb_to_record(tally) AS t (chunks integer, rows_loaded bigint, rows_updated bigint, rows_skipped bigint, text_rows bigint)
    WHERE load_id = h.id HAVING state <> 'done'
) AS counts (chunks, loaded, updated, rejected, skipped, text_rows)
WHERE NOT EXISTS (SELECT FROM pgchute._history later WHERE later.id = h.id AND later.revision > h.revision)
  AND (role = current_user OR (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user));

-- The row of pgchute.loads for this session's latest load, copy or resume.
CREATE OR REPLACE FUNCTION pgchute.last_load() RETURNS SETOF pgchute.loads
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    -- A setting would not do, as an error rolls it back. After SET ROLE, the session's start may be hidden.
    SELECT * FROM pgchute.loads
    WHERE pid = pg_backend_pid()
      AND coalesce(resumed_at, started_at) > coalesce((SELECT backend_start FROM pg_stat_get_activity(pg_backend_pid())), pg_postmaster_start_time())
    ORDER BY coalesce(resumed_at, started_at) DESC LIMIT 1
$$;

-- One row for each file of a finished load.
CREATE OR REPLACE VIEW pgchute.files WITH (security_barrier) AS
SELECT load_id, target, path, bytes, modified_at, checksum, loaded_at FROM pgchute._files
WHERE path IS NOT NULL AND (role = current_user OR (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user));

-- A record as text, with octal escapes if the database cannot hold it.
CREATE OR REPLACE FUNCTION pgchute._legible(raw bytea) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN convert_from(raw, 'UTF8');
EXCEPTION WHEN data_exception THEN
    RETURN encode(raw, 'escape');
END $$;

-- One row for each record that a load set aside.
CREATE OR REPLACE VIEW pgchute.rejects WITH (security_barrier) AS
SELECT load_id, file, line, error ->> 'column' AS column_name, error ->> 'code' AS sqlstate, error ->> 'message' AS message,
       error ->> 'detail' AS detail, error ->> 'hint' AS hint, pgchute._legible(raw) AS raw, raw AS raw_bytes
FROM pgchute._rejects
WHERE role = current_user OR (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user);
