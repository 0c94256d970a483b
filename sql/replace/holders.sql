-- Finding the sessions that are in the way of a lock, and waiting for them outside the lock's queue.

-- The sessions of pg_dump in this database. One fails if a table goes between its snapshot and its lock.
CREATE OR REPLACE FUNCTION pgchute._dump_sessions() RETURNS SETOF integer
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT pid FROM pg_stat_get_activity(NULL) JOIN pg_database d ON d.oid = datid
    WHERE application_name = 'pg_dump' AND datname = current_database()
$$;

-- The transactions of other sessions that are in the way of a lock on some relations.
--
-- VACUUM is left out, since only a real wait makes autovacuum give way.
CREATE OR REPLACE FUNCTION pgchute._lock_holders(relations oid[], lock_mode text)
RETURNS TABLE (transaction text, pid integer, doing text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF has_table_privilege('pg_locks', 'SELECT') THEN
        RETURN QUERY
            SELECT l.virtualtransaction, l.pid, 'using ' || l.relation::regclass::text FROM pg_locks l
            WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND l.locktype = 'relation' AND l.relation = ANY (relations) AND l.granted
              AND l.pid IS DISTINCT FROM pg_backend_pid()
              AND l.mode NOT IN ('ShareUpdateExclusiveLock', 'SIReadLock')
              AND (lock_mode = 'ACCESS EXCLUSIVE' OR l.mode NOT IN ('AccessShareLock', 'RowShareLock'));
    END IF;
    IF lock_mode = 'ACCESS EXCLUSIVE' THEN
        RETURN QUERY
            SELECT 'dump ' || dump::text, dump, 'running pg_dump' FROM pgchute._dump_sessions() AS dump
            WHERE dump <> ALL (pgchute._stuck_dumps());
    END IF;
END $$;

-- Whether one of some sessions waits for this one, or for another of its load, directly or not.
CREATE OR REPLACE FUNCTION pgchute._waits_for_us(pids integer[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    IF pids = '{}' THEN
        RETURN false;
    END IF;
    RETURN (
        WITH RECURSIVE
        reached (pid) AS (
            SELECT unnest(pg_blocking_pids(pid)) FROM unnest(pids) AS pid
            UNION
            SELECT unnest(pg_blocking_pids(pid)) FROM reached
        ),
        loads AS MATERIALIZED (
            SELECT pid, database, objid FROM pg_locks
            WHERE locktype = 'advisory' AND classid = @lock_class@::oid AND objsubid = 2 AND granted
        )
        SELECT EXISTS (
            SELECT FROM reached
            WHERE pid = pg_backend_pid() OR pid IN (
                SELECT sibling.pid FROM loads own JOIN loads sibling USING (database, objid)
                WHERE own.pid = pg_backend_pid())));
END $$;

-- Whether a session that is in the way of a lock on a relation waits for us.
CREATE OR REPLACE FUNCTION pgchute._is_crossed(relation oid, lock_mode text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._waits_for_us(ARRAY(SELECT pid FROM pgchute._lock_holders(pgchute._parts(relation), lock_mode)));
END $$;

-- The sessions of pg_dump that wait for a lock which we have already.
CREATE OR REPLACE FUNCTION pgchute._stuck_dumps() RETURNS integer[]
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT pid FROM pgchute._dump_sessions() AS pid WHERE pgchute._waits_for_us(ARRAY[pid]))
$$;

-- When lock_timeout will have passed, or null if there is none.
CREATE OR REPLACE FUNCTION pgchute._lock_deadline() RETURNS timestamptz
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT clock_timestamp() + nullif(current_setting('lock_timeout')::interval, '0')
$$;

-- Waits until the transactions that are now in the way of a lock have ended. It fails at a deadline, if there is one.
CREATE OR REPLACE FUNCTION pgchute._outwait_holders(
    relations oid[], lock_mode text, deadline timestamptz, purpose text DEFAULT 'for a lock')
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pause float8 := 0.002;
    transactions text[];
    pids integer[];
    example text;
    deadlocked boolean := false;
    warn_at timestamptz := clock_timestamp() + '2 s';
BEGIN
    LOOP
        SELECT array_agg(transaction), array_agg(pid),
               min(format('%s is %s.', coalesce('Session ' || pid, 'A prepared transaction'), doing))
        INTO transactions, pids, example
        FROM pgchute._lock_holders(relations, lock_mode)
        WHERE transactions IS NULL OR transaction = ANY (transactions);
        EXIT WHEN transactions IS NULL;
        IF clock_timestamp() > deadline THEN
            RAISE lock_not_available USING MESSAGE = 'canceling statement due to lock timeout', DETAIL = example;
        END IF;
        -- pg_blocking_pids does not show this wait.
        IF clock_timestamp() > warn_at THEN
            RAISE WARNING 'pgchute: waiting %. %', purpose, example;
            warn_at := clock_timestamp() + '1 min';
        END IF;
        -- The deadlock detector cannot see this wait. One sighting could be of a lock that was just given back.
        IF pause < 0.05 OR NOT pgchute._waits_for_us(pids) THEN
            deadlocked := false;
        ELSIF deadlocked THEN
            RAISE deadlock_detected USING MESSAGE = 'deadlock detected',
                DETAIL = 'The load needs a lock that is held by a session which waits for the load. ' || example;
        ELSE
            deadlocked := true;
        END IF;
        PERFORM pg_sleep(pause);
        pause := least(pause * 2, 0.1);
    END LOOP;
END $$;
