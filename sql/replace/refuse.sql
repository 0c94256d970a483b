-- Refusing, before anything is loaded, a table that could not be put together again as it is.

-- Why neither mode replace nor rebuild can have a table, as SQLSTATE and reason.
CREATE OR REPLACE FUNCTION pgchute._refresh_obstacles(parts oid[]) RETURNS TABLE (code text, reason text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT '42809', pg_describe_object(tableoid, oid, 0) || ' is not an ordinary table'
    FROM pg_class WHERE oid = ANY (parts) AND relkind NOT IN ('r', 'p')
    UNION ALL
    SELECT '42501', format('role %I does not own table %s', current_user, oid::regclass)
    FROM pg_class WHERE oid = ANY (parts) AND NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT DISTINCT '42501', format('role %I may not create in schema %s', current_user, relnamespace::regnamespace)
    FROM pg_class WHERE oid = ANY (parts) AND NOT has_schema_privilege(relnamespace, 'CREATE')
    UNION ALL
    SELECT '0A000', format('extension %s manages it', name) FROM pgchute._engine_of(parts[1]) WHERE name IS NOT NULL
    UNION ALL
    SELECT '0A000', 'this transaction would not see what others add to the table meanwhile; use READ COMMITTED'
    WHERE current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted')
$$;

-- What hangs on some tables and cannot be carried over to their twins. A kind that is not known here is among it.
CREATE OR REPLACE FUNCTION pgchute._immovable_objects(parts oid[]) RETURNS TABLE (class oid, object oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT * FROM pgchute._members(parts)
    EXCEPT ALL (
        SELECT tableoid, oid FROM pg_class WHERE oid = ANY (parts)
        UNION SELECT tableoid, reltoastrelid FROM pg_class WHERE oid = ANY (parts)
        UNION SELECT 'pg_class'::regclass, indexrelid FROM pg_index
              WHERE indrelid = ANY (parts || ARRAY(SELECT reltoastrelid FROM pg_class WHERE oid = ANY (parts)))
        UNION SELECT 'pg_class'::regclass, sequence FROM pgchute._owned_sequences(parts)
        UNION SELECT t.tableoid, unnest(ARRAY[t.oid, typarray]) FROM pg_class c JOIN pg_type t ON t.oid = reltype
              WHERE c.oid = ANY (parts)
        UNION SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = ANY (parts)
        UNION SELECT tableoid, oid FROM pg_constraint WHERE conrelid = ANY (parts)
        UNION SELECT 'pg_trigger'::regclass, oid FROM pgchute._user_triggers(parts)
        UNION SELECT t.tableoid, t.oid FROM pg_constraint c JOIN pg_trigger t ON tgconstraint = c.oid
              WHERE conrelid = ANY (parts) AND contype <> 't'
        UNION SELECT tableoid, oid FROM pg_policy WHERE polrelid = ANY (parts)
        UNION SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = ANY (parts)
        UNION SELECT tableoid, oid FROM pg_statistic_ext WHERE stxrelid = ANY (parts))
    UNION
    (SELECT * FROM pgchute._dependents(parts)
    EXCEPT ALL (
        SELECT tableoid, oid FROM pg_constraint WHERE contype = 'f' AND confrelid = ANY (parts)
        UNION
        SELECT r.tableoid, r.oid FROM pg_rewrite r JOIN pg_class v ON v.oid = ev_class
        WHERE ev_class IN (SELECT unnest(pgchute._views_over(parts)))
          AND ev_type = '1' AND relkind = 'v' AND relpersistence = 'p'))
    UNION
    -- A default or check is copied as it is stored, so it would go on naming the old table or identity sequence.
    SELECT classid, objid FROM pg_depend
    WHERE classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass) AND deptype = 'n'
      AND refclassid = 'pg_class'::regclass AND refobjsubid = 0
      AND refobjid = ANY (parts || ARRAY(
          SELECT sequence::oid FROM pgchute._owned_sequences(parts) WHERE identity IS NOT NULL))
$$;

-- Why a twin could not take the place of a table, as SQLSTATE and reason.
CREATE OR REPLACE FUNCTION pgchute._twin_obstacles(parts oid[]) RETURNS TABLE (code text, reason text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH
    members AS MATERIALIZED (SELECT * FROM pgchute._members(parts)),
    tables AS MATERIALIZED (SELECT oid::regclass AS name, * FROM pg_class WHERE oid = ANY (parts)),
    unsupported (reason) AS (
        SELECT coalesce(
            (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite r
             WHERE r.tableoid = class AND r.oid = object AND ev_type = '1'),
            pg_describe_object(class, object, 0)) || ' depends on it'
        FROM pgchute._immovable_objects(parts)
        UNION ALL
        SELECT 'it is a temporary table' FROM tables WHERE relpersistence = 't'
        UNION ALL
        SELECT format('table %s is of type %s', name, reloftype::regtype) FROM tables WHERE reloftype <> 0
        UNION ALL
        SELECT format('table %s has access method %I', name, amname)
        FROM tables JOIN pg_am a ON a.oid = relam WHERE amhandler <> 'heap_tableam_handler'::regproc
        UNION ALL
        SELECT format('it %s table %s',
            CASE WHEN relispartition THEN 'is a partition of' ELSE 'inherits from' END, inhparent::regclass)
        FROM tables JOIN pg_inherits ON inhrelid = oid WHERE oid = parts[1]
        UNION ALL
        SELECT format('table %s is still being detached', name)
        FROM tables JOIN pg_inherits ON inhrelid = oid WHERE inhdetachpending
        UNION ALL
        SELECT format('table %s has row-level security that applies to this role', name)
        FROM tables WHERE row_security_active(oid)
        UNION ALL
        SELECT format('row-level security on table %s would hide rows from the validation of its foreign key %I',
            conrelid::regclass, conname)
        FROM pgchute._foreign_keys(parts) WHERE conrelid <> ALL (parts) AND pgchute._hides_rows(conrelid)
        UNION ALL
        -- In tgtype, 4 is INSERT and 32 is TRUNCATE.
        SELECT format('trigger %I on table %s would not fire', tgname, tgrelid::regclass)
        FROM pgchute._user_triggers(parts) WHERE tgenabled <> 'D' AND tgtype & 36 <> 0
        UNION ALL
        SELECT format('the triggers of constraint %I on table %s are not as PostgreSQL has made them',
            conname, conrelid::regclass)
        FROM pg_constraint c
        WHERE (conrelid = ANY (parts) OR confrelid = ANY (parts)) AND contype <> 't'
          AND EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = c.oid AND tgenabled <> 'O')
        UNION ALL
        SELECT format('index %s is invalid', indexrelid::regclass)
        FROM pg_index WHERE indrelid = ANY (parts) AND NOT indisvalid
        UNION ALL
        SELECT format('%s belongs to %s',
            pg_describe_object(class, object, 0), pg_describe_object(refclassid, refobjid, 0))
        FROM members JOIN pg_depend ON classid = class AND objid = object WHERE deptype IN ('e', 'x')
        UNION ALL
        SELECT pg_describe_object(class, object, objsubid) || ' has a security label'
        FROM members JOIN pg_seclabel ON classoid = class AND objoid = object
        UNION ALL
        SELECT format('type %s has privileges of its own', name)
        FROM tables JOIN pg_type t ON t.oid = reltype WHERE typacl IS NOT NULL
        UNION ALL
        SELECT format('role %s, which is not the owner, has granted privileges on %s',
            grantor::regrole, c.oid::regclass)
        FROM members JOIN pg_class c ON class = c.tableoid AND object = c.oid,
             LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = c.oid) AS lists (acl),
             aclexplode(acl)
        WHERE grantor <> relowner
        UNION ALL
        SELECT format('publication %I has it', pubname)
        FROM pg_publication p
        WHERE EXISTS (SELECT FROM pg_get_publication_tables(pubname::text) WHERE relid = ANY (parts))
        UNION ALL
        SELECT format('replication slot %I would get its rows under another name', slot_name)
        FROM pg_replication_slots
        WHERE database = current_database() AND plugin <> 'pgoutput'
          AND EXISTS (SELECT FROM tables WHERE relpersistence = 'p')
        UNION ALL
        SELECT format('subscription %I writes to it', subname)
        FROM pg_subscription_rel JOIN pg_subscription s ON s.oid = srsubid WHERE srrelid = ANY (parts)
    ),
    -- What the swap alters or creates again, with its owner and the schema in which that needs CREATE.
    altered (class, object, owner, schema) AS (
        SELECT c.tableoid, c.oid, relowner, relnamespace
        FROM unnest(pgchute._views_over(parts)) AS view JOIN pg_class c ON c.oid = view
        UNION
        SELECT c.tableoid, c.oid, relowner, NULL FROM pgchute._foreign_keys(parts) JOIN pg_class c ON c.oid = conrelid
        UNION
        SELECT tableoid, oid, stxowner, stxnamespace FROM pg_statistic_ext WHERE stxrelid = ANY (parts)
    ),
    forbidden (reason) AS (
        SELECT 'does not own ' || pg_describe_object(class, object, 0)
        FROM altered WHERE NOT pg_has_role(owner, 'USAGE')
        UNION ALL
        SELECT format('may not create in the schema of %s', pg_describe_object(class, object, 0))
        FROM altered WHERE NOT has_schema_privilege(schema, 'CREATE')
        UNION ALL
        SELECT format('may not insert into table %s', parts[1]::regclass)
        WHERE NOT has_table_privilege(parts[1], 'INSERT')
        UNION ALL
        SELECT format('may not reference table %s', confrelid::regclass)
        FROM pgchute._foreign_keys(parts) AS key WHERE NOT pgchute._may_reference(key)
        UNION ALL
        SELECT format('may not execute the function of trigger %I', tgname)
        FROM pgchute._user_triggers(parts) WHERE NOT has_function_privilege(tgfoid, 'EXECUTE')
    )
    SELECT '0A000', reason FROM unsupported
    UNION ALL
    SELECT '42501', format('role %I %s', current_user, reason) FROM forbidden
$$;

-- The hint that names other ways to refresh a table. rebuild is "with" or "without".
CREATE OR REPLACE FUNCTION pgchute._modes_in_place(parts oid[], rebuild text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- TRUNCATE refuses a table that others refer to.
    SELECT CASE WHEN EXISTS (SELECT FROM pg_constraint WHERE confrelid = ANY (parts) AND conrelid <> ALL (parts))
        THEN 'Mode sync leaves the table in place.'
        ELSE format('Mode truncate %s rebuild, and mode sync, leave the table in place.', rebuild) END
$$;

-- Refuses a table for mode replace or, with no twin, for rebuild.
CREATE OR REPLACE FUNCTION pgchute._check_refreshable(target regclass, with_twin boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
    way text := CASE WHEN with_twin THEN 'mode replace' ELSE 'rebuild' END;
    hint text := pgchute._modes_in_place(parts, 'without');
    codes text[];
    reasons text[];
BEGIN
    SELECT array_agg(code), array_agg(reason) INTO codes, reasons FROM pgchute._refresh_obstacles(parts);
    IF codes IS NULL AND with_twin THEN
        SELECT array_agg(code), array_agg(reason) INTO codes, reasons FROM pgchute._twin_obstacles(parts);
        hint := pgchute._modes_in_place(parts, 'with');
    END IF;
    IF codes IS NOT NULL THEN
        PERFORM pgchute._raise(pgchute._error(
            codes[1], format('%s refuses table %s, because %s', way, target, reasons[1]),
            'Also, ' || nullif(array_to_string(reasons[2:20], '; '), '') || '.', hint));
    END IF;
END $$;
