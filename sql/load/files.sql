-- Remembering which files a table holds, for skip_loaded.

-- The rows of each of a finished job's files, by its position from 0. A count that is not certain is null.
--
-- The binary counts what it reads, the rejects name their file, and the job has the rows that the server skipped.
-- cmd/internal/client/files.go does the same for pgchute load.
CREATE OR REPLACE FUNCTION pgchute._rows_by_file(load bigint, inputs jsonb, counters pgchute._counters)
RETURNS TABLE (file integer, input jsonb, read bigint, rejected bigint, skipped bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    rejects jsonb;
    skips jsonb := counters.skips_by_file;
    all_read boolean;
    all_skips boolean := pgchute._total_of_files(skips) = counters.rows_skipped - counters.blank_records;
BEGIN
    IF jsonb_array_length(inputs) = 1 THEN
        RETURN QUERY
            SELECT 0, inputs -> 0, pgchute._rows_counted(counters), counters.rows_rejected, counters.rows_skipped;
        RETURN;
    END IF;
    SELECT jsonb_object_agg(path, rows) INTO rejects
    FROM (SELECT r.file, count(*) FROM pgchute._rejects r WHERE load_id = load GROUP BY 1) AS counted (path, rows);
    -- The chunks that 0.1.0 has loaded have no count.
    SELECT coalesce(sum((each -> 'read')::bigint), 0) = pgchute._rows_counted(counters) INTO all_read
    FROM jsonb_array_elements(inputs) AS each;
    RETURN QUERY
        SELECT n::integer - 1, each,
               CASE WHEN all_read THEN coalesce((each -> 'read')::bigint, 0) END,
               coalesce((rejects -> (each ->> 'path'))::bigint, 0),
               CASE WHEN all_read AND all_skips THEN
                   coalesce((each -> 'blank')::bigint, 0) + coalesce((skips -> (n - 1)::text)::bigint, 0)
               END
        FROM jsonb_array_elements(inputs) WITH ORDINALITY AS i (each, n);
END $$;

-- Remembers the files of a finished job, and after them those that it left out for an error.
CREATE OR REPLACE FUNCTION pgchute._record_files(entry pgchute._history, job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    inputs jsonb := job.inputs;
    first integer := 1;
BEGIN
    -- A row with no path says that the table was emptied.
    IF (job.policy).truncates AND inputs <> '[]' THEN
        INSERT INTO pgchute._files (load_id, position, target, target_id, incarnation, loaded_at)
        VALUES (entry.id, first, entry.target, entry.target_id, entry.incarnation, entry.finished_at)
        ON CONFLICT DO NOTHING;
        first := 2;
    END IF;
    INSERT INTO pgchute._files (
        load_id, position, target, target_id, incarnation, loaded_at, path, bytes, modified_at, checksum,
        rows_read, rows_loaded, rows_rejected, rows_skipped, template)
    SELECT entry.id, first + file, entry.target, entry.target_id, entry.incarnation, entry.finished_at,
           input ->> 'path', (input -> 'bytes')::bigint, (input ->> 'modified')::timestamptz,
           (input -> 'checksum')::bigint, read, read - rejected - skipped, rejected, skipped,
           CASE WHEN rejected > 0 THEN inputs -> coalesce((input -> 'template_at')::integer, 0) ->> 'template' END
    FROM pgchute._rows_by_file(entry.id, inputs, job.counters)
    ON CONFLICT DO NOTHING;
    IF job.file_errors IS NOT NULL THEN
        INSERT INTO pgchute._files (
            load_id, position, target, target_id, incarnation, loaded_at, path, bytes, modified_at,
            rows_read, rows_loaded, rows_rejected, rows_skipped, error)
        SELECT entry.id, first + job.files + n - 1, entry.target, entry.target_id, entry.incarnation,
               entry.finished_at, file ->> 'path', (file -> 'bytes')::bigint, (file ->> 'modified')::timestamptz,
               0, 0, 0, 0, file -> 'error'
        FROM jsonb_array_elements(job.file_errors) WITH ORDINALITY AS i (file, n)
        ON CONFLICT DO NOTHING;
    END IF;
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
    RETURN pgchute._contents_of(job.target_id);
END $$;

-- _loaded_files without its checks.
CREATE OR REPLACE FUNCTION pgchute._contents_of(target oid) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN (
        WITH known AS MATERIALIZED (SELECT * FROM pgchute._loaded WHERE target_id = target)
        SELECT jsonb_agg(DISTINCT jsonb_build_object('bytes', bytes, 'checksum', checksum))
        FROM known
        WHERE bytes IS NOT NULL
          AND loaded_at >= (SELECT coalesce(max(loaded_at), '-infinity') FROM known WHERE bytes IS NULL));
END $$;
