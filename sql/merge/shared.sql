-- A table that a load commits for its sessions to share. A dump that begins meanwhile takes it for one of the user's.

-- Lets those who may read a target read a table of its rows, so that their dumps do not fail on it.
-- The database's owner may too, since the table can outlast its target.
CREATE OR REPLACE FUNCTION pgchute._grant_as_target(shared regclass, target regclass, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    readers text;
BEGIN
    -- The schema's default privileges may have given it to others.
    SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
    INTO readers
    FROM pg_class, aclexplode(relacl)
    WHERE oid = shared AND grantee <> relowner;
    IF readers IS NOT NULL THEN
        PERFORM pgchute._execute_ddl(format('REVOKE ALL ON %s FROM %s', shared, readers), caller_path);
    END IF;

    SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
    INTO readers
    FROM (
        SELECT grantee FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
        WHERE oid = target AND privilege_type = 'SELECT'
          -- Row-level security may hide rows from the others.
          AND (NOT relrowsecurity OR grantee = relowner AND NOT relforcerowsecurity)
        UNION ALL
        SELECT oid FROM pg_roles
        WHERE rolbypassrls AND NOT rolsuper AND has_table_privilege(oid, target, 'SELECT')
          AND (SELECT relrowsecurity FROM pg_class WHERE oid = target)
        UNION ALL
        SELECT 'pg_database_owner'::regrole
    ) AS may_read
    WHERE grantee <> (SELECT relowner FROM pg_class WHERE oid = shared);
    IF readers IS NOT NULL THEN
        PERFORM pgchute._execute_ddl(format('GRANT SELECT ON %s TO %s', shared, readers), caller_path);
    END IF;
END $$;

-- Creates the stage of a keyed load for several sessions. The caller must commit it at once, since recovery can fail
-- on an unlogged table that is rolled back just before a crash.
CREATE OR REPLACE FUNCTION pgchute._create_shared_stage(
    rules pgchute._merge_rules, name text, columns text[], runs pgchute._file_run[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
BEGIN
    PERFORM pgchute._create_keyed_stage(rules, 'UNLOGGED', name, columns, runs);
    PERFORM pgchute._grant_as_target(name::regclass, target, rules.search_path);
    IF pgchute._packed_table(name::regclass) IS NOT NULL THEN
        PERFORM pgchute._grant_as_target(pgchute._packed_table(name::regclass), target, rules.search_path);
    END IF;
END $$;

-- Whether pg_dump is connected to this database.
CREATE OR REPLACE FUNCTION pgchute._dump_is_running() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_stat_clear_snapshot();
    RETURN EXISTS (
        SELECT FROM pg_stat_get_activity(NULL) JOIN pg_database d ON d.oid = datid
        WHERE application_name = 'pg_dump' AND datname = current_database());
END $$;

-- Drops shared tables, or else empties them if it can. Says whether they are gone. The caller must commit at once.
--
-- A dump fails on a table that vanishes between its snapshot and its lock, so they stay while one is running.
-- This waits for that to end until a deadline. It never queues for a lock, which would fail a parallel dump.
CREATE OR REPLACE FUNCTION pgchute._drop_shared(names text[], dump_deadline timestamptz, caller_path text)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables constant text := array_to_string(names, ', ');
    -- The sessions of a load that has failed take a moment to end.
    deadline timestamptz := clock_timestamp() + '3 s';
BEGIN
    LOOP
        BEGIN
            IF NOT pgchute._dump_is_running() THEN
                EXECUTE format('LOCK %s NOWAIT', tables);
                PERFORM pgchute._execute_ddl('DROP TABLE ' || tables, caller_path);
                IF NOT pgchute._dump_is_running() THEN
                    RETURN true;
                END IF;
                -- This undoes the DROP.
                RAISE lock_not_available;
            ELSIF clock_timestamp() >= dump_deadline THEN
                deadline := clock_timestamp();
                EXECUTE format('LOCK %1$s NOWAIT; TRUNCATE %1$s', tables);
            END IF;
        EXCEPTION
            WHEN undefined_table THEN
                RETURN true;
            WHEN lock_not_available THEN
                NULL;
        END;
        EXIT WHEN clock_timestamp() >= greatest(deadline, dump_deadline);
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN false;
END $$;
