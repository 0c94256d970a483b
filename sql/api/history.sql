-- Reading and removing history.

-- The version of the tables that hold history and rejects.
CREATE OR REPLACE FUNCTION pgchute.schema_version() RETURNS integer
LANGUAGE sql STABLE
RETURN @schema_version@;

-- The row of pgchute.loads for this session's latest load, copy or resume.
CREATE OR REPLACE FUNCTION pgchute.last_load() RETURNS SETOF pgchute.loads
LANGUAGE sql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    -- A setting would not do, as an error rolls it back. After SET ROLE, the session's start may be hidden.
    SELECT * FROM pgchute.loads
    WHERE pid = pg_backend_pid()
      AND coalesce(resumed_at, started_at) > coalesce(
          (SELECT backend_start FROM pg_stat_get_activity(pg_backend_pid())), pg_postmaster_start_time())
    ORDER BY coalesce(resumed_at, started_at) DESC
    LIMIT 1
$$;

-- Removes the done and failed loads that ended longer ago, with their rejects, and returns their number.
-- skip_loaded remembers their files unless forget_files is set.
CREATE OR REPLACE FUNCTION pgchute.prune(older_than interval DEFAULT '90 days', forget_files boolean DEFAULT false)
RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    horizon timestamptz := clock_timestamp() - older_than;
    old bigint[];
    forgotten bigint[];
BEGIN
    IF older_than IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'older_than must not be null';
    END IF;
    PERFORM pgchute._recover_orphans();
    old := ARRAY(
        SELECT id FROM pgchute.loads
        WHERE state IN ('done', 'failed')
          AND coalesce(finished_at, resumed_at, started_at) < horizon
          AND id NOT IN (SELECT load_id FROM pgchute._prepared)
          AND id NOT IN (SELECT load_id FROM pgchute._live WHERE pid <> pg_backend_pid()));
    PERFORM pgchute._erase(old);
    WITH removed AS (DELETE FROM pgchute._files WHERE forget_files AND loaded_at < horizon RETURNING load_id)
    SELECT array_agg(DISTINCT load_id) INTO forgotten FROM removed;
    PERFORM pgchute._erase_targets(forgotten);
    PERFORM pgchute._update_names();
    RETURN cardinality(old);
END $$;

-- Removes all record of one load, so that skip_loaded takes its files again. Its rows stay in the table.
CREATE OR REPLACE FUNCTION pgchute.forget(load_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    load constant bigint := load_id;
BEGIN
    IF pgchute._latest(load) IS NULL AND NOT EXISTS (SELECT FROM pgchute._files f WHERE f.load_id = load) THEN
        PERFORM pgchute._raise_unknown_load(load);
    END IF;
    PERFORM pgchute._recover_orphans();
    IF NOT pgchute._claim(load) OR EXISTS (SELECT FROM pgchute._prepared p WHERE p.load_id = load) THEN
        RAISE object_in_use USING MESSAGE = format('load %s is still running, or has prepared transactions', load);
    END IF;
    -- A row with no path says that the rows of earlier loads are gone, which stays true.
    DELETE FROM pgchute._files f WHERE f.load_id = load AND path IS NOT NULL;
    PERFORM pgchute._erase(ARRAY[load]);
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;
