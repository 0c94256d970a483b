-- Remembering which files a table holds, for skip_loaded.

-- Remembers the files of a finished load.
CREATE OR REPLACE FUNCTION pgchute._record_files(entry pgchute._history, inputs jsonb, truncated boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A row with no path says that the table was emptied.
    IF truncated AND inputs <> '[]' THEN
        inputs := '[{}]' || inputs;
    END IF;
    INSERT INTO pgchute._files (
        load_id, position, target, target_id, incarnation, loaded_at, path, bytes, modified_at, checksum)
    SELECT entry.id, n, entry.target, entry.target_id, entry.incarnation, entry.finished_at, input ->> 'path',
           (input -> 'bytes')::bigint, (input ->> 'modified')::timestamptz, (input -> 'checksum')::bigint
    FROM jsonb_array_elements(inputs) WITH ORDINALITY AS i (input, n)
    ON CONFLICT DO NOTHING;
END $$;

-- Waits until no other load with skip_loaded has the job's table, since two at once would both take a new file.
CREATE OR REPLACE FUNCTION pgchute._take_turn(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(@skip_loaded_lock@, job.target_id::integer);
END $$;

-- Refuses a job if a load of any role has left part of its files in the table, or may still do so.
CREATE OR REPLACE FUNCTION pgchute._check_unfinished(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    other pgchute._unfinished;
BEGIN
    -- The sessions of a lost caller take a moment to notice, and one of them may be committing.
    FOR attempt IN 1 .. 200 LOOP
        SELECT * INTO other FROM pgchute._unfinished
        WHERE target_id = job.target_id AND load_id IS DISTINCT FROM job.id AND (partial OR has_sessions)
        ORDER BY partial DESC, load_id
        LIMIT 1;
        IF NOT FOUND THEN
            RETURN;
        END IF;
        EXIT WHEN other.partial;
        PERFORM pg_sleep(0.05);
    END LOOP;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('load %s left part of its files in table %s, so skip_loaded cannot tell which are loaded',
            other.load_id, job.target),
        HINT = format('CALL pgchute.resume(%1$s) first, or remove its rows and SELECT pgchute.forget(%1$s).%2$s',
            other.load_id, ' It belongs to role ' || quote_ident(nullif(other.role, current_user)) || '.');
END $$;

-- The size and checksum of each file loaded into a job's table since a load last truncated it.
CREATE OR REPLACE FUNCTION pgchute._loaded_files(job pgchute._job) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    PERFORM pgchute._check_unfinished(job);
    IF NOT pgchute._sees_new_commits() THEN
        PERFORM pgchute._check_snapshot(job);
    END IF;
    RETURN (
        WITH known AS MATERIALIZED (SELECT * FROM pgchute._loaded WHERE target_id = job.target_id)
        SELECT jsonb_agg(DISTINCT jsonb_build_object('bytes', bytes, 'checksum', checksum))
        FROM known
        WHERE bytes IS NOT NULL
          AND loaded_at >= (SELECT coalesce(max(loaded_at), '-infinity') FROM known WHERE bytes IS NULL));
END $$;
