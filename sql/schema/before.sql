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

DO $$
BEGIN
    IF pg_catalog.to_regprocedure('pgchute.schema_version()') IS NULL THEN
        RETURN;
    END IF;
@version_check@
    -- Wait for running loads, each of which holds a lock on this table, and keep new ones out.
    LOCK pgchute._reply IN SHARE ROW EXCLUSIVE MODE;
END $$;

DO $$
DECLARE
    -- The name of each routine and type in this release, with the names of a routine's arguments.
    defined constant jsonb := @defined@;
    helpers constant oid := 'pgchute'::regnamespace;
    existing oid[];
    retired jsonb := '[]';
    old record;
BEGIN
    existing := ARRAY(
        SELECT oid FROM pg_class WHERE relnamespace = helpers
        UNION ALL
        SELECT oid FROM pg_proc WHERE pronamespace = helpers);
    FOR old IN
        -- _program stays, as the model for the privileges of new routines. A user's own routines stay too.
        SELECT 'ROUTINE' AS kind, oid, proname AS name, oid::regprocedure::text AS identity
        FROM pg_proc
        WHERE pronamespace = helpers AND proname ^@ '_' AND proname <> '_program'
          AND (defined ? proname OR obj_description(oid, 'pg_proc') ^@ 'Internal:')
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
          AND (defined ? typname OR obj_description(t.oid, 'pg_type') ^@ 'Internal:')
        -- Routines go first, since their identities hold the names of types.
        ORDER BY kind
    LOOP
        EXECUTE format('ALTER %s %s RENAME TO %I', old.kind, old.identity, left(old.name, 40) || '_old_' || old.oid);
        retired := retired || jsonb_build_object('kind', old.kind, 'oid', old.oid, 'name', old.name);
    END LOOP;
    PERFORM set_config('pgchute.existing', existing::text, false);
    PERFORM set_config('pgchute.retired', retired::text, false);
END $$;
