-- Removing history. Row-level security keeps a role to its own.

-- Removes all record of loads but that of their files.
CREATE OR REPLACE FUNCTION pgchute._erase(loads bigint[]) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM pgchute._rejects WHERE load_id = ANY (loads);
    DELETE FROM pgchute._ledger WHERE load_id = ANY (loads);
    DELETE FROM pgchute._plans WHERE load_id = ANY (loads);
    DELETE FROM pgchute._history WHERE id = ANY (loads);
$$;

-- Removes the done and failed loads that ended longer ago, with their rejects, and returns their number. skip_loaded
-- remembers their files unless forget_files is set.
CREATE OR REPLACE FUNCTION pgchute.prune(older_than interval DEFAULT '90 days', forget_files boolean DEFAULT false) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    horizon timestamptz := clock_timestamp() - older_than;
    old bigint[];
BEGIN
    IF older_than IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'older_than must not be null';
    END IF;
    PERFORM pgchute._mend_orphans();
    old := ARRAY(
        SELECT id FROM pgchute.loads
        WHERE state IN ('done', 'failed') AND coalesce(finished_at, resumed_at, started_at) < horizon
          AND id NOT IN (SELECT load_id FROM pgchute._prepared UNION ALL SELECT load_id FROM pgchute._live WHERE pid <> pg_backend_pid()));
    PERFORM pgchute._erase(old);
    DELETE FROM pgchute._files WHERE forget_files AND loaded_at < horizon;
    RETURN cardinality(old);
END $$;

-- Removes all record of one load, so that skip_loaded takes its files again. Its rows stay in the table.
CREATE OR REPLACE FUNCTION pgchute.forget(load_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    load ALIAS FOR load_id;
BEGIN
    IF pgchute._latest(load) IS NULL AND NOT EXISTS (SELECT FROM pgchute._files f WHERE f.load_id = load) THEN
        RAISE undefined_object USING MESSAGE = format('there is no load %s among those of this role', coalesce(load::text, 'null'));
    END IF;
    PERFORM pgchute._mend_orphans();
    IF NOT pgchute._claim(load) OR EXISTS (SELECT FROM pgchute._prepared p WHERE p.load_id = load) THEN
        RAISE object_in_use USING MESSAGE = format('load %s is still running, or has prepared transactions', load);
    END IF;
    PERFORM pgchute._erase(ARRAY[load]);
    DELETE FROM pgchute._files f WHERE f.load_id = load AND path IS NOT NULL;
END $$;
