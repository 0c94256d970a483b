-- Dropping the twins of loads that have failed, or whose sessions were lost.

-- The twins that this role may drop, of loads that are running too.
CREATE OR REPLACE FUNCTION pgchute._twins() RETURNS TABLE (load_id bigint, twin text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
@twins@;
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
    RETURN format('could not drop table %s, which a load has left (%s); the next load tries again, '
        'and until then its foreign keys are in force', name, concat_ws(': ', SQLERRM, nullif(detail, '')));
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
            warning := coalesce(pgchute._drop_twin(leftover.twin, leftover.timeout, caller_path), warning);
        END IF;
    END LOOP;
    RETURN warning;
END $$;
