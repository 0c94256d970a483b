-- Locking tables that others are using, without making them queue for long.
--
-- Whoever waits for a lock makes all later readers wait too. So we wait outside the queue until the transactions that
-- are in the way have ended, and then ask with a short timeout. That doubles until it outlasts the usual transaction.
-- A transaction that holds one table and waits for us at another could deadlock, so to that we give way at once.

-- Waits until no other load is replacing a table, or one that a foreign key joins to it.
--
-- Each would change the other's definition. The locks go by name, since a swap changes the OID.
CREATE OR REPLACE FUNCTION pgchute._take_turn_to_replace(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
    turn record;
BEGIN
    FOR turn IN
        SELECT hashtext(target::text) AS key, true AS own
        UNION
        SELECT hashtext(coalesce(pg_partition_root(confrelid), confrelid)::regclass::text), false
        FROM pgchute._foreign_keys(parts) WHERE confrelid <> ALL (parts)
        ORDER BY key
    LOOP
        IF turn.own THEN
            PERFORM pg_advisory_xact_lock(@replace_lock@, turn.key);
        ELSE
            PERFORM pg_advisory_xact_lock_shared(@replace_lock@, turn.key);
        END IF;
    END LOOP;
END $$;

-- Locks a table or view. Where LOCK is refused, it leaves that to the DDL which follows.
CREATE OR REPLACE FUNCTION pgchute._lock_relation(relation regclass, lock_mode text, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own pg_class := (SELECT c FROM pg_class c WHERE oid = relation);
BEGIN
    IF own.relkind IN ('r', 'p') AND has_table_privilege(relation, 'UPDATE, DELETE, TRUNCATE') THEN
        EXECUTE format('LOCK %s IN %s MODE', pgchute._only(relation), lock_mode);
    ELSIF own.relkind = 'v' AND lock_mode = 'ACCESS EXCLUSIVE' THEN
        -- LOCK would also lock all that the view reads. This changes nothing, and locks the view alone.
        PERFORM pgchute._execute_ddl(
            format('ALTER VIEW %s SET SCHEMA %s', relation, own.relnamespace::regnamespace), caller_path);
    END IF;
END $$;

-- Locks some relations in order, and stops at one that it cannot have within lock_timeout. That is then returned.
-- crossed says that one of its users waits for this session, so that more patience would only lead to a deadlock.
CREATE OR REPLACE FUNCTION pgchute._lock_in_order(
    relations oid[], lock_mode text, caller_path text, OUT refused oid, OUT crossed boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOREACH refused IN ARRAY relations LOOP
        crossed := pgchute._is_crossed(refused, lock_mode);
        IF crossed THEN
            RETURN;
        END IF;
        BEGIN
            PERFORM pgchute._lock_relation(refused, lock_mode, caller_path);
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            crossed := pgchute._is_crossed(refused, lock_mode);
            RETURN;
        END;
    END LOOP;
    refused := NULL;
END $$;

-- Locks some tables and views, and runs statements. If a lock takes long, it gives all of them back and tries again.
-- So it does if a dump has begun meanwhile, and the statements may have dropped a table.
-- It fails once lock_timeout has passed.
CREATE OR REPLACE FUNCTION pgchute._run_locked(relations oid[], lock_mode text, statements text, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_timeout constant text := current_setting('lock_timeout');
    deadline constant timestamptz := pgchute._lock_deadline();
    -- Autovacuum gives way to whoever has waited for deadlock_timeout.
    for_vacuum constant interval := current_setting('deadlock_timeout')::interval + '1 s';
    with_parts constant oid[] := ARRAY(SELECT unnest(pgchute._parts(r)) FROM unnest(relations) AS r);
    patience interval := '50 ms'::interval;
    crossings integer := 0;
    relation oid;
    stuck_dumps integer[];
    queued_at timestamptz;
    result record;
    crossed boolean;
BEGIN
    LOOP
        PERFORM pgchute._outwait_holders(with_parts, lock_mode, deadline);
        stuck_dumps := pgchute._stuck_dumps();
        queued_at := NULL;
        crossed := false;
        BEGIN
            -- Readers and writers pass these locks, and those who wait for them.
            PERFORM pgchute._limit_waits(for_vacuum, deadline);
            FOREACH relation IN ARRAY relations LOOP
                PERFORM pgchute._lock_relation(relation, 'SHARE UPDATE EXCLUSIVE', caller_path);
            END LOOP;
            queued_at := clock_timestamp();
            PERFORM pgchute._limit_waits(patience, deadline);
            result := pgchute._lock_in_order(relations, lock_mode, caller_path);
            IF result.refused IS NOT NULL THEN
                -- Its users may go on to one that came before it, so next time it goes first.
                relations := result.refused || array_remove(relations, result.refused);
                crossed := result.crossed;
                RAISE lock_not_available USING MESSAGE = 'canceling statement due to lock timeout',
                    DETAIL = format('Others are using %s.', result.refused::regclass);
            END IF;
            PERFORM pgchute._execute_ddl(statements, caller_path);
            IF lock_mode = 'ACCESS EXCLUSIVE' AND NOT ARRAY(SELECT pgchute._dump_sessions()) <@ stuck_dumps THEN
                RAISE lock_not_available USING MESSAGE = 'canceling statement due to lock timeout',
                    DETAIL = 'A pg_dump has begun.';
            END IF;
            PERFORM set_config('lock_timeout', own_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() >= deadline THEN
                RAISE;
            END IF;
        END;
        CONTINUE WHEN queued_at IS NULL;
        -- Those who have queued get as long to catch up.
        PERFORM pg_sleep(least(extract(epoch FROM clock_timestamp() - queued_at), 1));
        IF crossed THEN
            crossings := crossings + 1;
        ELSE
            patience := least(patience * 2, '1 day');
        END IF;
        IF crossings = 2000 THEN
            RAISE deadlock_detected USING MESSAGE = 'deadlock detected',
                DETAIL = format('Others keep locking %s in more than one order.', relations::regclass[]),
                HINT = 'Run the load when they are less busy, or use mode sync.';
        END IF;
    END LOOP;
END $$;

-- Sets lock_timeout for the transaction, to a time that does not pass a deadline.
CREATE OR REPLACE FUNCTION pgchute._limit_waits(patience interval, deadline timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    seconds numeric := extract(epoch FROM least(patience, deadline - clock_timestamp()));
BEGIN
    PERFORM set_config('lock_timeout', greatest(ceil(seconds * 1000), 1)::text, true);
END $$;
