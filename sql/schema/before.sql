-- The first part of the script, which makes room for this release in a database that has an earlier one.
--
--   before.sql       renames the routines and types that this release replaces
--   the definitions  create theirs. Tables stay. Views and public routines are replaced in place,
--                    so that users' grants on them and views over them stay too
--   privileges.sql   gives what is new the privileges of what it replaces
--   after.sql        drops what was renamed
--
-- Nothing here names a routine of one release, so adding or changing a routine needs no edit.
-- A change to a table needs a migration at the end of tables.sql.

-- An extension's script starts with dblink's schema on its path, where any role might have put an operator.
SELECT pg_catalog.set_config('pgchute.search_path', pg_catalog.current_setting('search_path'), false);
SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

-- Wait until no load is running and nobody reads the views, and lock both out.
--
-- A running load holds a lock on table _reply. Waiting for that in LOCK would make its workers queue behind us.
-- The prepared transactions of a lost load hold it too, but have no pid, run no routine and can stay,
-- unless tables.sql has to alter the tables that they have written.
-- The views are locked all or none, with a short timeout, so that no reader deadlocks with us or waits long.
DO $$
DECLARE
    patience constant text := current_setting('lock_timeout');
    deadline constant timestamptz := clock_timestamp() + nullif(patience, '0')::interval;
    notice_due timestamptz := clock_timestamp() + '2 s';
    here constant oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    alters_tables constant boolean := to_regclass('pgchute._all_history') IS NULL;
    load_pids integer[];
    lost bigint[];
    blocker integer;
    locking text;
BEGIN
    IF to_regprocedure('pgchute.schema_version()') IS NULL THEN
        RETURN;
    END IF;
@version_check@
    -- LOCK on a view would lock the catalogs that it reads too. This changes nothing, and locks the view alone.
    SELECT string_agg(format('ALTER VIEW %s OWNER TO %s', oid::regclass, relowner::regrole), '; ') INTO locking
    FROM pg_class WHERE relnamespace = 'pgchute'::regnamespace AND relkind = 'v';
    IF alters_tables THEN
        locking := locking || '; LOCK pgchute.' || array_to_string(@history_tables@, ', pgchute.');
    END IF;
    LOOP
        load_pids := ARRAY(
            SELECT pid FROM pg_locks
            WHERE database = here AND relation = 'pgchute._reply'::regclass AND mode <> 'AccessShareLock'
              AND pid IS DISTINCT FROM pg_backend_pid());
        blocker := (SELECT min(pid) FROM unnest(load_pids) AS pid);
        IF blocker IS NULL AND load_pids <> '{}' AND alters_tables THEN
            lost := ARRAY(SELECT load_id FROM pgchute._prepared EXCEPT SELECT load_id FROM pgchute._live);
            -- No load is that old, so this only ends the prepared transactions, as their loads had decided.
            PERFORM pgchute.prune('1000 years');
            lost := ARRAY(SELECT DISTINCT load_id FROM pgchute._prepared WHERE load_id = ANY (lost));
            IF lost <> '{}' THEN
                RAISE object_in_use USING
                    MESSAGE = format('load %s has prepared transactions that this session could not end', lost[1]),
                    HINT = 'As the role of that load, SELECT pgchute.prune(''1000 years''). Then run this again.';
            END IF;
        END IF;
        IF blocker IS NULL THEN
            BEGIN
                SET LOCAL lock_timeout = '50ms';
                IF load_pids = '{}' THEN
                    LOCK pgchute._reply IN SHARE ROW EXCLUSIVE MODE;
                END IF;
                EXECUTE locking;
                PERFORM set_config('lock_timeout', patience, true);
                RETURN;
            EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                SELECT min(pid) INTO blocker FROM pg_locks JOIN pg_class c ON c.oid = relation
                WHERE database = here AND relnamespace = 'pgchute'::regnamespace
                  AND (relkind = 'v' OR alters_tables) AND pid <> pg_backend_pid();
            END;
        END IF;
        IF clock_timestamp() > deadline THEN
            RAISE lock_not_available USING
                MESSAGE = format('lock_timeout has passed, and session %s is still using pgchute', blocker),
                HINT = 'Run this again when its transaction has ended.';
        ELSIF clock_timestamp() > notice_due AND blocker IS NOT NULL THEN
            RAISE WARNING 'pgchute: waiting for session %, whose transaction is using pgchute', blocker;
            notice_due := clock_timestamp() + '1 min';
        END IF;
        PERFORM pg_sleep(0.2);
    END LOOP;
END $$;

DO $$
DECLARE
    -- The name of each routine and type in this release, with the names of a routine's arguments.
    defined constant jsonb := @defined@;
    helpers constant oid := 'pgchute'::regnamespace;
    -- A dump can be restored without comments. Then every name that starts with _ is taken to be ours.
    uncommented constant boolean := EXISTS (
        SELECT FROM pg_proc WHERE oid = to_regproc('pgchute._command') AND obj_description(oid, 'pg_proc') IS NULL);
    existing oid[];
    retired jsonb := '[]';
    old record;
BEGIN
    existing := ARRAY(
        SELECT oid FROM pg_class WHERE relnamespace = helpers
        UNION ALL
        SELECT oid FROM pg_type WHERE typnamespace = helpers
        UNION ALL
        SELECT oid FROM pg_proc WHERE pronamespace = helpers);
    FOR old IN
        -- _program stays, as the model for the privileges of new routines. A user's own routines stay too.
        SELECT 'ROUTINE' AS kind, oid, proname AS name, oid::regprocedure::text AS identity
        FROM pg_proc
        WHERE pronamespace = helpers AND proname ^@ '_' AND proname <> '_program'
          AND (defined ? proname OR coalesce(obj_description(oid, 'pg_proc') ^@ 'Internal:', uncommented))
        UNION ALL
        -- A public routine only ever gains arguments, after those that it had.
        SELECT 'ROUTINE', oid, proname, oid::regprocedure::text
        FROM pg_proc, LATERAL (SELECT ARRAY(SELECT jsonb_array_elements_text(defined -> proname))) AS new (names)
        WHERE pronamespace = helpers AND NOT proname ^@ '_'
          AND pronargs < cardinality(new.names)
          AND coalesce(proargnames[:pronargs], '{}') = new.names[:pronargs]
        UNION ALL
        SELECT 'TYPE', t.oid, typname, t.oid::regtype::text
        FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid
        WHERE typnamespace = helpers AND typname ^@ '_' AND (typtype = 'e' OR relkind = 'c')
          AND (defined ? typname OR coalesce(obj_description(t.oid, 'pg_type') ^@ 'Internal:', uncommented))
        -- Routines go first, since their identities hold the names of types.
        ORDER BY kind
    LOOP
        EXECUTE format('ALTER %s %s RENAME TO %I', old.kind, old.identity, left(old.name, 40) || '_old_' || old.oid);
        retired := retired || jsonb_build_object('kind', old.kind, 'oid', old.oid, 'name', old.name);
    END LOOP;
    PERFORM set_config('pgchute.existing', existing::text, false);
    PERFORM set_config('pgchute.retired', retired::text, false);
END $$;
