-- History as users see it. Each view shows a role its own rows, and a superuser all.
-- An upgrade replaces a view in place, so it may only gain columns, after those that it has.

-- The loads, of any role, that came before one which left only its own input in their table, or in part of it.
--
-- whole says that none of their rows is left. A load draws its id under its lock on the table, so ids give the order
-- where starting times would not. But only a truncating load keeps others out, hence the times at which they ended.
-- replaced says that a new table has taken the place of theirs, which they could load until then.
CREATE OR REPLACE VIEW pgchute._superseded AS
SELECT h.id AS load_id, f.load_id AS truncated_by,
       replaced OR covers AND (h.finished_at > f.loaded_at) IS NOT TRUE AS whole
FROM pgchute._history h
CROSS JOIN LATERAL (SELECT relation FROM pgchute._load_tables WHERE load_id = h.id LIMIT 1) AS earlier
JOIN pgchute._files f ON f.path IS NULL AND f.load_id <> h.id AND (f.load_id > h.id OR h.started_at < f.loaded_at)
 -- This only spares looking up the tables of most other loads.
 AND (f.target = h.target OR f.target_id = h.target_id OR f.incarnation <> h.incarnation
      OR pg_partition_root(earlier.relation) IS NOT NULL)
CROSS JOIN LATERAL (SELECT relation FROM pgchute._load_tables WHERE load_id = f.load_id LIMIT 1) AS later
CROSS JOIN LATERAL (
    SELECT f.target = h.target AND NOT EXISTS (SELECT FROM pg_class WHERE oid = earlier.relation),
           later.relation = earlier.relation
               OR later.relation IN (SELECT relid FROM pg_partition_ancestors(earlier.relation))
) AS reach (replaced, covers)
WHERE replaced OR (f.load_id > h.id OR h.finished_at < f.loaded_at)
    AND (covers OR earlier.relation IN (SELECT relid FROM pg_partition_ancestors(later.relation)));

-- One row a load.
CREATE OR REPLACE VIEW pgchute.loads WITH (security_barrier) AS
SELECT id, target, source, options, arguments ->> 'mode' AS mode, (arguments -> 'atomic')::boolean AS atomic, role, pid,
       -- A load whose sessions are gone could not record its own end.
       CASE WHEN state = 'done' THEN state
            WHEN state IN ('running', 'committing') AND id IN (SELECT load_id FROM pgchute._live) THEN state
            WHEN state NOT IN ('committing', 'interrupted') AND counts.chunks = 0 THEN 'failed'
            WHEN EXISTS (SELECT FROM pgchute._superseded WHERE load_id = h.id AND whole) THEN 'failed'
            ELSE 'interrupted'
       END AS state,
       started_at, resumed_at, finished_at, workers, serial_reason, files, files_skipped, bytes, counts.chunks,
       loaded + rejected + skipped AS rows_read, loaded AS rows_loaded, updated AS rows_updated,
       rejected AS rows_rejected, skipped AS rows_skipped, counts.text_rows,
       error ->> 'code' AS error_code, error ->> 'message' AS error_message,
       error ->> 'detail' AS error_detail, error ->> 'hint' AS error_hint, arguments ->> 'label' AS label,
       coalesce(deleted, 0) AS rows_deleted, (arguments -> 'retry_of')::bigint AS retry_of,
       arguments -> 'compute' AS compute, arguments ->> 'filter' AS filter
FROM pgchute._history h, LATERAL (
    SELECT chunks, rows_loaded, rows_updated, rows_rejected, rows_skipped, text_rows, rows_deleted WHERE state = 'done'
    UNION ALL
    -- Until then, only the ledger knows what is in the table.
    SELECT coalesce(sum(t.chunks), 0)::integer,
           coalesce(sum(t.rows_loaded), 0)::bigint,
           coalesce(sum(t.rows_updated), 0)::bigint,
           (SELECT count(*) FROM pgchute._rejects WHERE load_id = h.id),
           coalesce(sum(t.rows_skipped), 0)::bigint,
           coalesce(sum(t.text_rows), 0)::bigint,
           sum(t.rows_deleted)::bigint
    FROM pgchute._ledger, jsonb_to_record(tally)
        AS t (chunks integer, rows_loaded bigint, rows_updated bigint, rows_skipped bigint, text_rows bigint,
              rows_deleted bigint)
    WHERE load_id = h.id HAVING state <> 'done'
) AS counts (chunks, loaded, updated, rejected, skipped, text_rows, deleted)
WHERE NOT EXISTS (SELECT FROM pgchute._history later WHERE later.id = h.id AND later.revision > h.revision)
  AND (role = current_user OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user));

-- One row for each file that a finished load has read, or has left out for an error.
CREATE OR REPLACE VIEW pgchute.files WITH (security_barrier) AS
SELECT load_id, target, path, bytes, modified_at, checksum, loaded_at,
       rows_read, rows_loaded, rows_rejected, rows_skipped,
       error ->> 'code' AS error_code, error ->> 'message' AS error_message, error ->> 'hint' AS error_hint
FROM pgchute._files
WHERE path IS NOT NULL AND (role = current_user OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user));

-- A record as text, with octal escapes if the database cannot hold it.
CREATE OR REPLACE FUNCTION pgchute._legible(raw bytea) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN convert_from(raw, 'UTF8');
EXCEPTION WHEN data_exception THEN
    RETURN encode(raw, 'escape');
END $$;

-- One row for each record that a load rejected.
CREATE OR REPLACE VIEW pgchute.rejects WITH (security_barrier) AS
SELECT load_id, file, line, error ->> 'column' AS column_name, error ->> 'code' AS sqlstate,
       error ->> 'message' AS message, error ->> 'detail' AS detail, error ->> 'hint' AS hint,
       pgchute._legible(raw) AS raw, raw AS raw_bytes, retried_by
FROM pgchute._rejects
WHERE role = current_user OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user);

-- One row for each load that is running, in whichever session.
CREATE OR REPLACE VIEW pgchute.progress WITH (security_barrier) AS
SELECT load_id, target, source, role, pid, started_at, rows_read, bytes_read, bytes,
       round(100.0 * bytes_read / nullif(bytes, 0), 1) AS percent,
       make_interval(secs => ceil(seconds_left)) AS time_left
FROM pgchute._progress(), jsonb_to_record(label)
    AS l (database name, role name, pid integer, target text, source text, started_at timestamptz)
WHERE database = current_database() AND pid IN (SELECT pid FROM pg_locks)
  AND (role = current_user OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user));

-- The contents loaded into each table, or into one that shares rows with it.
--
-- A row with no size says that its load left nothing else in the table loaded_into.
-- Whoever may insert into a table must know what any role has loaded there, but learns only sizes and checksums.
CREATE OR REPLACE VIEW pgchute._loaded WITH (security_barrier) AS
SELECT c.oid AS target_id, f.loaded_at, f.bytes, f.checksum, f.load_id, t.relation AS loaded_into
FROM pg_class c
CROSS JOIN pgchute._relatives(c.oid) AS relative
JOIN pgchute._load_tables t ON t.relation = relative
JOIN pgchute._files f USING (load_id)
WHERE f.error IS NULL AND has_any_column_privilege(c.oid, 'INSERT');

-- The contents loaded into tables that a restore did not find. Any table may be one of those, under a new name.
CREATE OR REPLACE VIEW pgchute._strayed WITH (security_barrier) AS
SELECT load_id, missing_name, bytes, checksum
FROM pgchute._load_tables t,
    LATERAL (SELECT bytes, checksum FROM pgchute._files WHERE load_id = t.load_id AND error IS NULL OFFSET 0) AS f
WHERE relation IS NULL AND bytes IS NOT NULL
  -- No dump has a temporary table.
  AND missing_name LIKE '%.%' AND NOT missing_name ^@ 'pg_temp';

-- The loads, of any role, that have not ended and that no caller is running, by each table that gets their rows.
--
-- partial says that part of one may be in the table. Like _loaded, it shows only the tables that the role may load.
-- commits_unrecorded says that it may have committed chunks since its latest row of history.
CREATE OR REPLACE VIEW pgchute._unfinished WITH (security_barrier) AS
SELECT c.oid AS target_id, h.id AS load_id, h.role,
       h.state IN ('committing', 'interrupted') OR EXISTS (SELECT FROM pgchute._ledger WHERE load_id = h.id) AS partial,
       h.state = 'running' AND h.id IN (SELECT load_id FROM pgchute._live) AS has_sessions,
       h.state = 'running' AND NOT (h.arguments -> 'atomic')::boolean AS commits_unrecorded
FROM pg_class c
CROSS JOIN pgchute._relatives(c.oid) AS relative
JOIN pgchute._load_tables t ON t.relation = relative
JOIN pgchute._history h ON h.id = t.load_id
WHERE h.state <> 'done' AND has_any_column_privilege(c.oid, 'INSERT')
  AND NOT EXISTS (SELECT FROM pgchute._history later WHERE later.id = h.id AND later.revision > h.revision)
  AND NOT (h.state IN ('running', 'committing') AND (h.id, h.pid) IN (SELECT load_id, pid FROM pgchute._live))
  AND NOT EXISTS (SELECT FROM pgchute._superseded WHERE load_id = h.id AND whole);
