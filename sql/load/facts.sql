-- What the server knows about the target and the session. The queries in folder queries fill the gaps.

-- The columns and traits of a table.
CREATE OR REPLACE FUNCTION pgchute._target_facts(regclass) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    facts jsonb := (
@plain_target@
    );
BEGIN
    IF facts IS NOT NULL THEN
        RETURN facts;
    END IF;
    RETURN (
@target@
    );
END $$;

-- The offsets of a time zone, by the server's own data.
CREATE OR REPLACE FUNCTION pgchute._zone_facts(zone text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET TimeZone = 'UTC' AS $$
BEGIN
    PERFORM set_config('TimeZone', zone, true);
    RETURN (
@zone@
    );
END $$;

-- A regular expression for the functions and settings that differ between the caller and a worker.
CREATE OR REPLACE FUNCTION pgchute._session_functions() RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'currval|lastval|application_name|pg_backend_pid|inet_client_|txid_current|pg_current_xact_id';

-- The text of all the expressions of a load.
CREATE OR REPLACE FUNCTION pgchute._expression_text(shaping pgchute._shaping) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN concat_ws(' ', (SELECT string_agg(value, ' ') FROM jsonb_each_text(shaping.compute)), shaping.filter);
END $$;

-- Why other sessions must not run the expressions of a load, or null. It goes by the names in their text.
CREATE OR REPLACE FUNCTION pgchute._shaping_obstacle(shaping pgchute._shaping) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    code text := lower(pgchute._expression_text(shaping));
    words text[] := regexp_split_to_array(code, '[^[:alnum:]_$]+');
    -- Each temporary table has a type of its name.
    temporary text[] := ARRAY(SELECT lower(typname) FROM pg_type WHERE typnamespace = pg_my_temp_schema());
BEGIN
    IF code ~ pgchute._session_functions() OR 'pg_temp' = ANY (words) OR temporary && words
        OR EXISTS (SELECT FROM unnest(temporary) AS name WHERE strpos(code, '"' || name || '"') > 0)
        OR EXISTS (
            SELECT FROM pg_proc
            WHERE oid >= 16384 AND lower(proname) = ANY (words) AND (
                concat(prosrc, pg_get_function_sqlbody(oid)) ~* pgchute._session_functions()
                OR provolatile <> 'i' AND temporary <> '{}'))
    THEN
        RETURN 'compute or filter may depend on this session (currval, application_name, temporary tables)';
    END IF;
    RETURN NULL;
END $$;

-- Whether a default or check, or a function that it calls directly, may give another result in a worker.
CREATE OR REPLACE FUNCTION pgchute._reads_session(tree oid[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM (
            SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = ANY (tree)
            UNION ALL
            SELECT tableoid, oid, pg_get_expr(conbin, conrelid) FROM pg_constraint
            WHERE contype = 'c' AND conrelid = ANY (tree)
        ) AS e (class, object, code)
        LEFT JOIN pg_depend d ON classid = class AND objid = object AND refclassid = 'pg_proc'::regclass
        LEFT JOIN pg_proc p ON p.oid = refobjid
        WHERE concat(code, prosrc, pg_get_function_sqlbody(p.oid)) ~* pgchute._session_functions()
           -- A function that is not immutable might read one of this session's temporary tables.
           OR p.provolatile <> 'i' AND EXISTS (SELECT FROM pg_class WHERE relnamespace = pg_my_temp_schema()));
END $$;

-- Why other sessions must not load this table, or null.
CREATE OR REPLACE FUNCTION pgchute._table_obstacle(target regclass, nested boolean, policy pgchute._policy)
RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    reason text := (
@serial@
    );
BEGIN
    IF reason IS NOT NULL THEN
        RETURN reason;
    END IF;
    -- Bit 16 of tgtype is UPDATE.
    IF policy.updates AND EXISTS (
        SELECT FROM pg_trigger
        WHERE tgrelid = ANY (tree) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 16 <> 0
    ) THEN
        RETURN 'the table has update triggers; disable them for a parallel load';
    END IF;
    -- Bit 8 is DELETE.
    IF policy.deletes AND EXISTS (
        SELECT FROM pg_trigger
        WHERE tgrelid = ANY (tree) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 8 <> 0
    ) THEN
        RETURN 'the table has delete triggers; disable them for a parallel load';
    END IF;
    IF nested AND EXISTS (
        SELECT FROM pg_constraint WHERE contype = 'f' AND condeferrable AND conrelid = ANY (tree)
    ) THEN
        RETURN 'the calling procedure could still satisfy the table''s deferrable foreign key; '
               'CALL at top level for a parallel load';
    END IF;
    IF pgchute._reads_session(tree) THEN
        RETURN 'a default or check may depend on this session (currval, application_name, temporary tables); '
               'a constant would allow a parallel load';
    END IF;
    IF policy.replaces AND EXISTS (
        SELECT FROM pg_locks, pgchute._joined_tables(tree) AS joined
        WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation = ANY (joined)
    ) OR EXISTS (
        SELECT FROM pg_locks
        WHERE pid = pg_backend_pid() AND locktype = 'relation'
          AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
          AND (relation = ANY (tree) OR relation IN (SELECT confrelid FROM pg_constraint WHERE conrelid = ANY (tree)))
    ) THEN
        RETURN 'this transaction holds a lock that would block other sessions; COMMIT first for a parallel load';
    END IF;
    RETURN NULL;
END $$;
