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
    -- A row with no path says that the table holds nothing else.
    IF (job.policy).supersedes AND inputs <> '[]' THEN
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

-- Waits until no other load with skip_loaded shares rows with the job's table, since both would take a new file.
CREATE OR REPLACE FUNCTION pgchute._take_turn(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ancestor oid;
BEGIN
    FOREACH ancestor IN ARRAY array_remove(pgchute._with_ancestors(job.target_id), job.target_id) LOOP
        PERFORM pg_advisory_xact_lock_shared(@skip_loaded_lock@, ancestor::integer);
    END LOOP;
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

-- The files of which a table should still hold rows. in_doubt says that one of its partitions has lost them.
CREATE OR REPLACE FUNCTION pgchute._held_files(target oid)
RETURNS TABLE (load_id bigint, bytes bigint, checksum bigint, in_doubt boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH known AS MATERIALIZED (SELECT * FROM pgchute._loaded WHERE target_id = target),
    -- Of a file that went into a table above the target, only the rows in the target matter.
    tables AS MATERIALIZED (
        SELECT loaded_into, emptied_at, above, CASE WHEN target = ANY (above) THEN loaded_into ELSE target END AS place
        FROM (SELECT loaded_into, max(loaded_at) FILTER (WHERE bytes IS NULL) FROM known GROUP BY 1)
            AS each (loaded_into, emptied_at), pgchute._with_ancestors(loaded_into) AS above
    ),
    wholly AS (
        SELECT t.loaded_into, max(emptied.emptied_at) AS emptied_at
        FROM tables t CROSS JOIN unnest(pgchute._with_ancestors(t.place)) AS ancestor
        JOIN tables emptied ON emptied.loaded_into = ancestor
        GROUP BY 1
    ),
    partly AS (SELECT ancestor AS place, max(emptied_at) AS emptied_at FROM tables, unnest(above) ancestor GROUP BY 1)
    SELECT load_id, bytes, checksum, (loaded_at < partly.emptied_at) IS TRUE
    FROM known JOIN tables USING (loaded_into) JOIN wholly USING (loaded_into) LEFT JOIN partly USING (place)
    WHERE bytes IS NOT NULL AND (loaded_at < wholly.emptied_at) IS NOT TRUE
$$;

-- The size and checksum of each file that a job with skip_loaded leaves out.
CREATE OR REPLACE FUNCTION pgchute._loaded_files(job pgchute._job) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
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
        SELECT jsonb_agg(DISTINCT jsonb_build_object('bytes', bytes, 'checksum', checksum))
        FROM pgchute._held_files(target) WHERE NOT in_doubt);
END $$;

-- The files that a job can neither load nor leave out, each with its size, its checksum and the error to give.
CREATE OR REPLACE FUNCTION pgchute._refused_files(job pgchute._job) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    hint constant text := 'If the table has the rows that it needs, take the file out of the source. '
        'Otherwise remove any of its rows, and SELECT pgchute.forget(%s).';
    refused jsonb := '[]'::jsonb;
BEGIN
    IF job.resumed_at IS NOT NULL AND NOT pgchute._is_empty(job.target_id) THEN
        SELECT refused || coalesce(jsonb_agg(pgchute._refused_file(bytes, checksum,
            format('load %s cannot be resumed: load %s has loaded one of its files since', job.id, load_id),
            pgchute._hint_to_give_up(job.id))), '[]')
        INTO refused FROM pgchute._loaded
        WHERE target_id = job.target_id AND bytes IS NOT NULL AND (load_id > job.id OR loaded_at > job.started_at);
    END IF;
    IF NOT (job.arguments).skip_loaded OR (job.checkpoint).plan IS NOT NULL THEN
        RETURN refused;
    END IF;
    -- A keyed mode repeats no row, so it can load such a file again.
    IF NOT (job.policy).keyed AND (SELECT relkind = 'p' FROM pg_class WHERE oid = job.target_id) THEN
        SELECT refused || coalesce(jsonb_agg(pgchute._refused_file(bytes, checksum,
            format('load %s has loaded this file, but a partition of table %s has been loaded afresh since, '
                'so skip_loaded cannot tell which of its rows are left', load_id, job.target),
            format(hint, load_id))), '[]')
        INTO refused FROM pgchute._held_files(job.target_id) WHERE in_doubt;
    END IF;
    IF EXISTS (SELECT FROM pgchute._strayed) AND NOT pgchute._is_empty(job.target_id) THEN
        SELECT refused || jsonb_agg(pgchute._refused_file(bytes, checksum,
            format('load %s has loaded this file into table %s, which a restore did not find, '
                'so skip_loaded cannot tell whether that is table %s', load_id, missing_name, job.target),
            format(hint, load_id)))
        INTO refused FROM pgchute._strayed;
    END IF;
    RETURN refused;
END $$;

-- One element of _refused_files.
CREATE OR REPLACE FUNCTION pgchute._refused_file(bytes bigint, checksum bigint, message text, hint text) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object('bytes', bytes, 'checksum', checksum, 'message', message, 'hint', hint);
