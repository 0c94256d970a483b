-- Everything runs with its caller's rights. These grants give nothing that COPY PROGRAM does not already.
--
-- Only what is new is granted. A second GRANT would undo a user's REVOKE. In an extension it would also
-- record the user's own grants as the extension's, and pg_dump would then leave them out.

-- What is new belongs to whoever installed the helpers, and not to whoever upgrades them.
DO $$
DECLARE
    existing constant oid[] := current_setting('pgchute.existing');
    helpers constant oid := 'pgchute'::regnamespace;
    installer constant regrole := (SELECT proowner FROM pg_proc WHERE oid = 'pgchute._program()'::regprocedure);
    apart constant regproc[] := '{pgchute_stage._pass_on, pgchute_stage._table_named, pgchute_stage._table_found}';
    object text;
BEGIN
    FOR object IN
        SELECT 'ROUTINE ' || oid::regprocedure::text FROM pg_proc
        WHERE (pronamespace = helpers AND oid <> ALL (existing) OR oid = ANY (apart))
          AND proowner <> installer
        UNION ALL
        SELECT 'TYPE ' || oid::regtype::text FROM pg_type
        WHERE typnamespace = helpers AND oid <> ALL (existing) AND typowner <> installer AND typtype = 'e'
        UNION ALL
        SELECT CASE relkind WHEN 'c' THEN 'TYPE ' ELSE 'TABLE ' END || oid::regclass::text FROM pg_class
        WHERE relnamespace = helpers AND oid <> ALL (existing) AND relowner <> installer
          AND relkind NOT IN ('i', 'I')
    LOOP
        EXECUTE format('ALTER %s OWNER TO %s', object, installer);
    END LOOP;
END $$;

-- The defaults.
DO $$
DECLARE
    existing constant oid[] := current_setting('pgchute.existing');
    wanted record;
BEGIN
    IF 'pgchute._program()'::regprocedure::oid <> ALL (existing) THEN
        GRANT USAGE ON SCHEMA pgchute TO PUBLIC;
        GRANT USAGE, CREATE ON SCHEMA pgchute_stage TO pg_execute_server_program;
        REVOKE ALL ON FUNCTION pgchute._program() FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION pgchute._program() TO pg_execute_server_program;
    END IF;
    -- The views of history need one of these, and each load the other.
    IF 'pgchute._targets'::regclass::oid <> ALL (existing) THEN
        GRANT EXECUTE ON FUNCTION pgchute_stage._table_named, pgchute_stage._table_found TO PUBLIC;
    END IF;
    FOR wanted IN
        SELECT privileges, grantee, ('pgchute.' || name)::regclass AS relation
        FROM (VALUES
            ('SELECT', 'PUBLIC', '{loads, files, rejects}'::text[]),
            ('SELECT', 'pg_execute_server_program', '{progress, _live, _loaded, _prepared, _orphans}'),
            ('SELECT', 'pg_execute_server_program', '{_superseded, _unfinished, _load_tables, _strayed}'),
            ('INSERT, UPDATE, DELETE', 'pg_execute_server_program', '{_targets}'),
            -- Whoever could dump the history of 0.1.0 needs these too. They hold no more than the catalogs do.
            ('SELECT', 'PUBLIC', '{_changes, _targets}'),
            ('SELECT, INSERT', 'pg_execute_server_program', '{_reply}'),
            ('SELECT, INSERT, DELETE', 'pg_execute_server_program', @history_tables@ || '{_changes}'),
            -- pg_dump locks every table, even one whose rows it does not read.
            ('SELECT', 'pg_database_owner', @history_tables@),
            ('USAGE', 'pg_execute_server_program', '{_load_id, _revision}')
        ) AS grants (privileges, grantee, names), unnest(names) AS name
        UNION ALL
        -- The carriers are always empty.
        SELECT 'SELECT', 'PUBLIC', tgrelid::regclass FROM pg_trigger WHERE tgfoid = 'pgchute_stage._pass_on'::regproc
    LOOP
        CONTINUE WHEN wanted.relation::oid = ANY (existing);
        EXECUTE format('GRANT %s ON %s TO %s', wanted.privileges, wanted.relation, wanted.grantee);
    END LOOP;
END $$;

-- A new routine gets the privileges of the one that it replaces, or else those of _program.
-- So whoever could run the helpers before an upgrade can do so after it, and nobody else.
DO $$
DECLARE
    existing constant oid[] := current_setting('pgchute.existing');
    retired constant jsonb := current_setting('pgchute.retired');
    program constant oid := 'pgchute._program()'::regprocedure;
    -- Any role may read the views of history, which need these.
    open_to_all constant name[] := '{last_load, schema_version, _lock_class, _legible}';
    new record;
    privilege record;
BEGIN
    FOR new IN
        SELECT p.oid::regprocedure AS routine, proname, coalesce(old.oid, program) AS model
        FROM pg_proc p
        LEFT JOIN jsonb_to_recordset(retired) AS old (kind text, oid oid, name name)
            ON old.kind = 'ROUTINE' AND old.name = proname
        WHERE pronamespace = 'pgchute'::regnamespace AND p.oid <> ALL (existing || program)
    LOOP
        -- First revoke what the new routine has by default, then grant what its model has.
        FOR privilege IN
            SELECT oid = new.model AS wanted,
                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee,
                   CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END AS option
            FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner)))
            WHERE oid IN (new.routine, new.model) AND grantee <> proowner
            ORDER BY wanted
        LOOP
            IF privilege.wanted THEN
                EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO %s %s',
                    new.routine, privilege.grantee, privilege.option);
            ELSE
                EXECUTE format('REVOKE ALL ON ROUTINE %s FROM %s', new.routine, privilege.grantee);
            END IF;
        END LOOP;
        -- pg_dump writes how an extension's privileges differ from these, which must not include the user's own.
        -- No command sets them.
        UPDATE pg_init_privs own SET initprivs = model.initprivs
        FROM pg_init_privs model
        WHERE (own.classoid, own.objoid) = ('pg_proc'::regclass, new.routine)
          AND (model.classoid, model.objoid) = ('pg_proc'::regclass, new.model)
          AND own.initprivs::text <> model.initprivs::text;
        IF new.model = program AND new.proname = ANY (open_to_all) THEN
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC', new.routine);
        END IF;
    END LOOP;
END $$;

-- A role reads and writes only its own history.
DO $$
DECLARE
    existing constant oid[] := current_setting('pgchute.existing');
    name text;
    history regclass;
BEGIN
    FOREACH name IN ARRAY @history_tables@ LOOP
        history := 'pgchute.' || name;
        CONTINUE WHEN history::oid = ANY (existing);
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', history);
        EXECUTE format('CREATE POLICY own_loads ON %s USING (role = current_user)', history);
        EXECUTE format('COMMENT ON POLICY own_loads ON %s IS %L',
            history, 'A role reads and writes only its own history.');
    END LOOP;
END $$;

-- What was granted on a table of history before it became a partition moves to the partitioned table, where it still
-- reaches only a role's own rows. The partition is for those who dump the database.
DO $$
DECLARE
    existing constant oid[] := current_setting('pgchute.existing');
    name text;
    history regclass;
    partition regclass;
    defaults aclitem[];
    moves text[];
    readers text;
    statement text;
BEGIN
    FOREACH name IN ARRAY @history_tables@ LOOP
        history := 'pgchute.' || name;
        partition := 'pgchute._all' || name;
        CONTINUE WHEN history::oid = ANY (existing);
        -- A role that bypasses row-level security, as one for backups had to, could read every row before.
        SELECT string_agg(oid::regrole::text, ', ') INTO readers FROM pg_roles
        WHERE partition::oid = ANY (existing) AND rolbypassrls AND has_table_privilege(oid, partition, 'SELECT')
          AND NOT pg_has_role(oid, 'pg_read_all_data', 'USAGE');
        WITH held AS (
            SELECT c.oid, columns, privilege_type,
                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee,
                   CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END AS option
            FROM pg_class c, LATERAL (
                SELECT NULL, relacl
                UNION ALL
                SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped
            ) AS lists (columns, acl), aclexplode(acl)
            WHERE c.oid IN (history, partition) AND grantee <> relowner
        )
        SELECT ARRAY(
                   SELECT format('REVOKE ALL ON %s FROM %s CASCADE', oid::regclass, grantee) FROM held
                   WHERE oid = partition OR partition::oid = ANY (existing) AND grantee <> 'pg_database_owner')
            || ARRAY(
                   SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, columns, history, grantee, option)
                   FROM held WHERE oid = partition AND partition::oid = ANY (existing))
            || format('GRANT SELECT ON %s TO pg_database_owner', partition)
        INTO moves;
        SELECT initprivs INTO defaults FROM pg_init_privs WHERE (classoid, objoid) = ('pg_class'::regclass, history);
        FOREACH statement IN ARRAY moves LOOP
            EXECUTE statement;
        END LOOP;
        IF readers IS NOT NULL THEN
            EXECUTE format('GRANT SELECT ON %s TO %s', partition, readers);
        END IF;
        -- As with the routines, the user's own grants must not count as the extension's.
        DELETE FROM pg_init_privs
        WHERE classoid = 'pg_class'::regclass AND objoid IN (history, partition) AND objsubid <> 0;
        UPDATE pg_init_privs SET initprivs = defaults WHERE (classoid, objoid) = ('pg_class'::regclass, history);
        UPDATE pg_init_privs
        SET initprivs = acldefault('r', relowner)
            || makeaclitem('pg_database_owner'::regrole, relowner, 'SELECT', false)
        FROM pg_class c WHERE c.oid = partition AND (classoid, objoid) = ('pg_class'::regclass, partition);
    END LOOP;
END $$;

-- The rest of what the database's owner needs to dump it. 0.1.0 had these objects, but granted none of this.
-- Any role that dumps needs the schema of the stages, though only while there is one.
DO $$
DECLARE
    existing constant oid[] := current_setting('pgchute.existing');
    wanted record;
BEGIN
    IF 'pgchute._history'::regclass::oid = ANY (existing) THEN
        RETURN;
    END IF;
    FOR wanted IN
        SELECT objects.*, initprivs AS defaults
        FROM (
            SELECT tableoid, oid, relowner, 'SELECT', oid::regclass::text, 'pg_database_owner'::regrole FROM pg_class
            WHERE relnamespace = 'pgchute'::regnamespace AND relname IN ('_reply', '_load_id', '_revision')
            UNION ALL
            SELECT tableoid, oid, nspowner, 'USAGE', 'SCHEMA pgchute_stage', 0 FROM pg_namespace
            WHERE nspname = 'pgchute_stage'
        ) AS objects (class, oid, owner, privilege, name, grantee)
        LEFT JOIN pg_init_privs ON (classoid, objoid, objsubid) = (class, oid, 0)
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s',
            wanted.privilege, wanted.name, CASE wanted.grantee WHEN 0 THEN 'PUBLIC' ELSE wanted.grantee::text END);
        UPDATE pg_init_privs
        SET initprivs = wanted.defaults
            || makeaclitem(wanted.grantee, wanted.owner, wanted.privilege, false)
        WHERE (classoid, objoid, objsubid) = (wanted.class, wanted.oid, 0);
    END LOOP;
END $$;

-- From PostgreSQL 17 each role in pg_init_privs has a dependency. One that is left over from a row which was changed
-- above would keep its role from being dropped.
DELETE FROM pg_shdepend d
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND deptype = 'i'
  AND (classid, objid) IN (
      SELECT tableoid, oid FROM pg_proc WHERE pronamespace = 'pgchute'::regnamespace
      UNION ALL
      SELECT tableoid, oid FROM pg_class WHERE relnamespace = 'pgchute'::regnamespace
      UNION ALL
      SELECT tableoid, oid FROM pg_namespace WHERE nspname = 'pgchute_stage')
  AND refobjid NOT IN (
      SELECT unnest(ARRAY[grantor, grantee]) FROM pg_init_privs p, aclexplode(initprivs)
      WHERE (p.classoid, p.objoid, p.objsubid) = (d.classid, d.objid, d.objsubid));
