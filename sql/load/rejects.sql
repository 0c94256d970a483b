-- Keeping bad rows. They are written in their chunk's transaction, so that each is there
-- exactly once. A copy waits in the folder, from which a failed load gets them back.

-- Keeps a bad row.
CREATE OR REPLACE FUNCTION pgchute._keep_reject(
    rules pgchute._merge_rules, ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._rejects (load_id, ordinal, file, line, raw, error)
    VALUES (rules.load_id, ordinal, rules.paths ->> file::text, line, raw, error - '{file, line}'::text[]);
END $$;

-- Copies a chunk's rejects to the folder, or with -1 all of the load's.
CREATE OR REPLACE FUNCTION pgchute._save_rejects(load_id bigint, folder text, chunk_number integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET bytea_output = hex AS $$
DECLARE
    condition text := format('load_id = %s', load_id);
    -- After a failure this reads the rest, or the server would report a broken pipe. For 98, see _disk_full_error.
    command text := format($sh$cd %s || exit 1; export LC_ALL=C
        reason=$({ cat > draft.%2$s && mv draft.%2$s rejects.%2$s; } 2>&1) && exit 0
        echo "$reason" >&2; cat > /dev/null
        case $reason in *"No space"* | *uota*) exit 98;; *) exit 1;; esac$sh$,
        pgchute._quote('base/pgsql_tmp/' || folder), chunk_number);
BEGIN
    IF chunk_number >= 0 THEN
        condition := condition || format(' AND ordinal >= %s AND ordinal < %s',
            chunk_number::bigint << 40, (chunk_number + 1)::bigint << 40);
    END IF;
    EXECUTE format('COPY (SELECT to_json(r) FROM pgchute._rejects r WHERE %s) TO PROGRAM %L (ENCODING %L)',
        condition, command, getdatabaseencoding());
END $$;

-- Stores one line of _save_rejects. It returns false, so that it can be the WHERE of a COPY.
CREATE OR REPLACE FUNCTION pgchute._restore_reject(line text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._rejects
    SELECT * FROM json_populate_record(NULL::pgchute._rejects, line::json)
    ON CONFLICT DO NOTHING;
    RETURN false;
END $$;

-- Stores again the rejects that a failed load has rolled back.
CREATE OR REPLACE FUNCTION pgchute._restore_rejects(load_id bigint, folder text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A copy that a cancel cut short ends in a broken line, so take only whole lines.
    command text := format('for f in %s/rejects.*; do [ ! -f "$f" ] || head -n "$(wc -l < "$f")" "$f"; done',
        pgchute._quote('base/pgsql_tmp/' || folder));
BEGIN
    -- COPY refuses the table itself, for its row-level security.
    EXECUTE format('COPY pgchute._reply FROM PROGRAM %L (ENCODING %L) WHERE pgchute._restore_reject(line)',
        command, getdatabaseencoding());
EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'pgchute: could not keep the rejects of load %: %', load_id, SQLERRM;
END $$;
