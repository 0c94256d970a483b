-- Remembering which files a table holds, for skip_loaded.

-- Remembers the files of a finished load.
CREATE OR REPLACE FUNCTION pgchute._record_files(entry pgchute._history, inputs jsonb, supersedes boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A row with no path says that the table holds nothing else.
    IF supersedes AND inputs <> '[]' THEN
        inputs := '[{}]' || inputs;
    END IF;
    INSERT INTO pgchute._files (
        load_id, position, target, target_id, incarnation, loaded_at, path, bytes, modified_at, checksum)
    SELECT entry.id, n, entry.target, entry.target_id, entry.incarnation, entry.finished_at, input ->> 'path',
           (input -> 'bytes')::bigint, (input ->> 'modified')::timestamptz, (input -> 'checksum')::bigint
    FROM jsonb_array_elements(inputs) WITH ORDINALITY AS i (input, n)
    ON CONFLICT DO NOTHING;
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
    RETURN (
        SELECT jsonb_agg(DISTINCT jsonb_build_object('bytes', bytes, 'checksum', checksum))
        FROM pgchute._held_files(job.target_id) WHERE NOT in_doubt);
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
