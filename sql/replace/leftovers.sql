-- Dropping the twins of loads that have failed, or whose sessions were lost.

-- The twins that this role may drop, of loads that are running too.
CREATE OR REPLACE FUNCTION pgchute._twins() RETURNS TABLE (load_id bigint, twin text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
@twins@;
END $$;

-- The warning that a twin could not be dropped.
CREATE OR REPLACE FUNCTION pgchute._twin_stays(twin text, cause text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('could not drop the twin of a table (%s); any foreign keys that it has can refuse writes '
        'until the next load, or until you run: DROP TABLE %s CASCADE', cause, twin)
$$;

-- Waits for the present users of the tables that foreign keys join to a table. Dropping such a key needs them gone.
CREATE OR REPLACE FUNCTION pgchute._outwait_joined(relation oid, deadline timestamptz, purpose text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    joined constant oid[] := ARRAY(
        SELECT unnest(pgchute._parts(other)) FROM unnest(pgchute._joined_tables(pgchute._parts(relation))) AS other);
BEGIN
    IF joined <> '{}' THEN
        PERFORM pgchute._outwait_holders(joined, 'ACCESS EXCLUSIVE', deadline, purpose);
    END IF;
END $$;

-- Comes before workers commit a twin's foreign keys. Whoever would make the swap time out then finds none to keep.
CREATE OR REPLACE FUNCTION pgchute._await_turn_for_keys(target oid) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgchute._outwait_joined(target, pgchute._lock_deadline(), 'for a lock')
$$;

-- Comes before a failed load drops its twin. It ignores lock_timeout, as keys that stayed would refuse valid writes.
CREATE OR REPLACE FUNCTION pgchute._await_turn_to_drop(own_load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._outwait_joined(to_regclass(twin), NULL, 'to drop the foreign keys of a load that has failed')
    FROM pgchute._twins() WHERE load_id = own_load;
EXCEPTION WHEN deadlock_detected THEN
    -- The drop then gives the warning.
    RETURN;
END $$;

-- Drops a twin, with the foreign keys to it. If it cannot have its locks within a lock_timeout, the twin stays.
-- Returns a warning that says so, or null.
CREATE OR REPLACE FUNCTION pgchute._drop_twin(name text, timeout text, caller_path text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 AS $$
DECLARE
    twin oid := to_regclass(name);
    parts oid[] := pgchute._parts(twin);
    dropping_keys text;
    detail text;
BEGIN
    PERFORM set_config('lock_timeout', timeout, true);
    -- It is dropped by its name, which it has lost if a swap has just committed.
    SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname), '; ')
    INTO dropping_keys FROM pgchute._foreign_keys(parts) WHERE conrelid <> ALL (parts);
    PERFORM pgchute._run_locked(twin || pgchute._joined_tables(parts), 'ACCESS EXCLUSIVE',
        concat_ws('; ', dropping_keys, 'DROP TABLE ' || name), caller_path);
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    IF to_regclass(name) IS NULL THEN
        RETURN NULL;
    END IF;
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN pgchute._twin_stays(name, concat_ws(': ', SQLERRM, nullif(detail, '')));
END $$;

-- Drops the twins of one load, and of all loads that have no session left. Returns a warning, or null.
-- It locks the tables that their keys lead to, so give it a transaction of its own.
--
-- It waits only for seconds, unless the load needs its twin's name again and so gives its own lock_timeout.
CREATE OR REPLACE FUNCTION pgchute._drop_twins(own_load bigint, caller_path text, own_timeout text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    leftover record;
    warning text;
BEGIN
    FOR leftover IN
        SELECT *, coalesce(CASE load_id WHEN own_load THEN own_timeout END, '3s') AS timeout FROM pgchute._twins()
    LOOP
        -- The sessions of a load share this lock. The command line's ids pass 31 bits.
        IF leftover.load_id = own_load
            OR pg_try_advisory_xact_lock(@lock_class@, leftover.load_id::bit(32)::integer)
        THEN
            warning := nullif(
                concat_ws(E'\n', warning, pgchute._drop_twin(leftover.twin, leftover.timeout, caller_path)), '');
        END IF;
    END LOOP;
    RETURN warning;
END $$;
