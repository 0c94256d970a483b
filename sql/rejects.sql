-- Keeping bad rows. They are written in their chunk's transaction, so that each is there
-- exactly once. A copy waits in the folder, from which a failed load gets them back.

-- Keeps a bad row.
CREATE OR REPLACE FUNCTION pgchute._reject(job jsonb, ordinal bigint, file integer, line bigint, raw bytea, error jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._rejects (load_id, ordinal, file, line, raw, error)
    VALUES ((job -> 'id')::bigint, ordinal, job #>> ARRAY['paths', file::text], line, raw, error - '{file, line}'::text[]);
END $$;

-- Copies a chunk's rejects to the folder, or with -1 all of the load's.
CREATE OR REPLACE FUNCTION pgchute._copy_rejects(job jsonb, number integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET bytea_output = hex AS $$
DECLARE
    folder text := pgchute._quote('base/pgsql_tmp/' || (job ->> 'folder'));
BEGIN
    EXECUTE format('COPY (SELECT to_json(r) FROM pgchute._rejects r WHERE load_id = %s AND %s) TO PROGRAM %L (ENCODING %L)', job -> 'id',
        CASE WHEN number < 0 THEN 'true' ELSE format('ordinal >= %s AND ordinal < %s', number::bigint << 40, (number + 1)::bigint << 40) END,
        format('cd %s && cat > draft.%s && mv draft.%2$s rejects.%2$s', folder, number), getdatabaseencoding());
END $$;

-- Stores one line of _copy_rejects. It is false, so that it can be the WHERE of a COPY.
CREATE OR REPLACE FUNCTION pgchute._restore_reject(line text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._rejects SELECT * FROM json_populate_record(NULL::pgchute._rejects, line::json) ON CONFLICT DO NOTHING;
    RETURN false;
END $$;

-- Stores again the rejects that a failed load has rolled back.
CREATE OR REPLACE FUNCTION pgchute._salvage_rejects(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- COPY refuses the table itself, for its row-level security. A copy that a cancel cut short ends in a broken line.
    EXECUTE format('COPY pgchute._reply FROM PROGRAM %L (ENCODING %L) WHERE pgchute._restore_reject(line)',
        format('for f in %s/rejects.*; do [ ! -f "$f" ] || head -n "$(wc -l < "$f")" "$f"; done', pgchute._quote('base/pgsql_tmp/' || (job ->> 'folder'))),
        getdatabaseencoding());
EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'pgchute: could not keep the rejects of load %: %', job -> 'id', SQLERRM;
END $$;
