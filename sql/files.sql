-- Remembering which files a table holds, for skip_loaded.

-- Remembers the files of a finished load.
CREATE OR REPLACE FUNCTION pgchute._record_files(entry pgchute._history, inputs jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF entry.arguments ->> 'mode' = 'truncate' AND inputs <> '[]' THEN
        inputs := '[{}]' || inputs;
    END IF;
    INSERT INTO pgchute._files (load_id, position, target, target_id, incarnation, loaded_at, path, bytes, modified_at, checksum)
    SELECT entry.id, n, entry.target, entry.target_id, entry.incarnation, entry.finished_at,
           input ->> 'path', (input -> 'bytes')::bigint, (input ->> 'modified')::timestamptz, (input -> 'checksum')::bigint
    FROM jsonb_array_elements(inputs) WITH ORDINALITY AS i (input, n)
    ON CONFLICT DO NOTHING;
END $$;

-- The contents loaded into each table. A row with no size is a truncation.
--
-- Whoever may insert into a table must know what any role has loaded there, but learns only sizes and checksums.
CREATE OR REPLACE VIEW pgchute._loaded WITH (security_barrier) AS
SELECT c.oid AS target_id, f.loaded_at, f.bytes, f.checksum
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pgchute._files f ON CASE WHEN f.incarnation = (SELECT pgchute._incarnation()) THEN f.target_id = c.oid
                              ELSE f.target = pg_catalog.format('%I.%I', n.nspname, c.relname) END
WHERE pg_catalog.has_any_column_privilege(c.oid, 'INSERT');

-- The size and checksum of each file loaded into a job's table since a load last truncated it.
CREATE OR REPLACE FUNCTION pgchute._loaded_files(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    relid oid := job ->> 'target_id';
    unfinished bigint;
BEGIN
    -- Two such loads at once would both take a new file.
    PERFORM pg_advisory_xact_lock(pgchute._lock_class() + 2, relid::integer);
    SELECT min(l.id) INTO unfinished FROM pgchute.loads l
    WHERE l.state = 'interrupted' AND l.target = job ->> 'target' AND l.id IS DISTINCT FROM (job -> 'id')::bigint;
    IF unfinished IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('load %s left part of its files in table %s, so skip_loaded cannot tell which are loaded', unfinished, job ->> 'target'),
            HINT = format('CALL pgchute.resume(%1$s) first, or remove its rows and SELECT pgchute.forget(%1$s).', unfinished);
    END IF;
    RETURN (
        WITH known AS MATERIALIZED (SELECT * FROM pgchute._loaded WHERE target_id = relid)
        SELECT jsonb_agg(DISTINCT jsonb_build_object('bytes', bytes, 'checksum', checksum)) FROM known
        WHERE bytes IS NOT NULL AND loaded_at >= (SELECT coalesce(max(loaded_at), '-infinity') FROM known WHERE bytes IS NULL));
END $$;
