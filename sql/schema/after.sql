-- The last part of the script, which drops what before.sql renamed.
-- Nothing cascades: if an object of the user's needs an old internal routine, the error names it and nothing changes.

-- A view or a BEGIN ATOMIC function is bound to the signature that it calls, so that one cannot be dropped.
-- It stays under its new name, as an object of the user's that passes each call on.
DO $$
DECLARE
    retired jsonb := current_setting('pgchute.retired');
    old record;
BEGIN
    FOR old IN
        SELECT r.oid, r.name, proname, pronargs
        FROM jsonb_to_recordset(retired) AS r (kind text, oid oid, name name) JOIN pg_proc p USING (oid)
        WHERE kind = 'ROUTINE' AND NOT r.name ^@ '_'
          AND EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = r.oid)
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION pgchute.%I(%s) RETURNS %s LANGUAGE sql AS %L',
            old.proname, pg_get_function_arguments(old.oid), pg_get_function_result(old.oid),
            format('SELECT * FROM pgchute.%I(%s)', old.name,
                (SELECT string_agg('$' || n, ', ') FROM generate_series(1, old.pronargs) AS n)));
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', old.oid::regprocedure,
            format('Calls pgchute.%s, for objects that were created before that had all of its arguments.', old.name));
        IF EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = old.oid AND deptype = 'e') THEN
            EXECUTE format('ALTER EXTENSION pgchute DROP FUNCTION %s', old.oid::regprocedure);
        END IF;
        SELECT jsonb_agg(each) INTO retired FROM jsonb_array_elements(retired) AS each
        WHERE NOT each @> jsonb_build_object('kind', 'ROUTINE', 'oid', old.oid);
    END LOOP;
    PERFORM set_config('pgchute.retired', retired::text, false);
END $$;

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s %s', kind, string_agg(
            CASE kind WHEN 'TYPE' THEN oid::regtype::text ELSE oid::regprocedure::text END, ', '))
        FROM jsonb_to_recordset(current_setting('pgchute.retired')::jsonb) AS retired (kind text, oid oid)
        GROUP BY kind
        -- Routines go before the types that they use.
        ORDER BY kind
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

-- A publication FOR ALL TABLES takes in the history, and a subscriber stops at a table that it lacks.
DO $$
DECLARE
    publications text := (
        SELECT string_agg(DISTINCT quote_ident(pubname), ', ') FROM pg_publication_tables WHERE schemaname = 'pgchute');
BEGIN
    IF publications IS NOT NULL THEN
        RAISE WARNING 'pgchute: publication % includes the history of loads, so install pgchute on its subscribers too',
            publications
        USING DETAIL = 'A subscriber that lacks this release''s tables stops at the first load, until it has them.';
    END IF;
END $$;

SELECT set_config('search_path', current_setting('pgchute.search_path'), true);
RESET pgchute.search_path;
RESET pgchute.existing;
RESET pgchute.retired;
