-- The record of loads.

CREATE SEQUENCE IF NOT EXISTS pgchute._load_id AS integer;
COMMENT ON SEQUENCE pgchute._load_id IS 'Internal: numbers the loads. An id is also half of an advisory lock key, hence 32 bits.';

CREATE TABLE IF NOT EXISTS pgchute._history (
    id            bigint PRIMARY KEY,
    target        text NOT NULL,
    source        text NOT NULL,
    options       jsonb NOT NULL,
    role          name NOT NULL,
    pid           integer NOT NULL,
    state         text NOT NULL,
    started_at    timestamptz NOT NULL,
    finished_at   timestamptz,
    workers       integer,
    serial_reason text,
    files         integer,
    bytes         bigint,
    chunks        integer,
    rows_loaded   bigint,
    rows_skipped  bigint,
    text_rows     bigint,
    error         jsonb
);
COMMENT ON TABLE pgchute._history IS 'Internal: one row a load. Read it through pgchute.loads.';

CREATE OR REPLACE FUNCTION pgchute._lock_class() RETURNS integer
LANGUAGE sql IMMUTABLE AS 'SELECT @lock_class@';
COMMENT ON FUNCTION pgchute._lock_class IS 'Internal: with a load''s id, the advisory lock that its sessions share while it runs.';

CREATE OR REPLACE VIEW pgchute.loads WITH (security_barrier) AS
SELECT id, target, source, options, role, pid,
       -- A load whose sessions are gone could not record its own end.
       CASE WHEN state NOT IN ('running', 'committing') THEN state
            WHEN EXISTS (
                SELECT FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database
                WHERE l.locktype = 'advisory' AND l.classid = pgchute._lock_class()::oid AND l.objid = h.id::oid
                  AND l.objsubid = 2 AND d.datname = pg_catalog.current_database()) THEN state
            WHEN state = 'running' THEN 'failed'
            ELSE 'interrupted'
       END AS state,
       started_at, finished_at, workers, serial_reason, files, bytes, chunks,
       rows_loaded + rows_skipped AS rows_read, rows_loaded, rows_skipped, text_rows,
       error ->> 'code' AS error_code, error ->> 'message' AS error_message,
       error ->> 'detail' AS error_detail, error ->> 'hint' AS error_hint
FROM pgchute._history h
WHERE role = current_user OR (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user);
COMMENT ON VIEW pgchute.loads IS 'The loads of the current role, or of every role for a superuser.';

CREATE OR REPLACE FUNCTION pgchute.last_load() RETURNS SETOF pgchute.loads
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
    -- A setting would not do, as an error rolls it back. After SET ROLE, the session's start may be hidden.
    SELECT * FROM pgchute.loads
    WHERE pid = pg_backend_pid()
      AND started_at > coalesce((SELECT backend_start FROM pg_stat_get_activity(pg_backend_pid())), pg_postmaster_start_time())
    ORDER BY id DESC LIMIT 1
$$;
COMMENT ON FUNCTION pgchute.last_load IS 'The row of pgchute.loads for this session''s latest load or copy.';

CREATE OR REPLACE FUNCTION pgchute._record(job jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry pgchute._history := jsonb_populate_record(NULL::pgchute._history, job);
BEGIN
    entry.id := coalesce(entry.id, nextval('pgchute._load_id'));
    IF entry.state NOT IN ('running', 'committing') THEN
        entry.finished_at := clock_timestamp();
    END IF;
    IF entry.state = 'failed' THEN
        entry.rows_loaded := 0;
        entry.rows_skipped := 0;
        entry.text_rows := 0;
    ELSIF entry.state <> 'done' THEN
        entry.rows_loaded := NULL;
    END IF;
    DELETE FROM pgchute._history WHERE id = entry.id;
    INSERT INTO pgchute._history SELECT entry.*;
    RETURN entry.id;
END $$;
COMMENT ON FUNCTION pgchute._record IS 'Internal: writes a job''s row of history, and returns its id.';
