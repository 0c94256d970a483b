-- What belongs to a table, and what the same things are called on its twin.

-- The OIDs of a table and its partitions, parents first. It takes no lock.
CREATE OR REPLACE FUNCTION pgchute._parts(target oid) RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE tree (part, level) AS (
            SELECT target, 0
            UNION ALL
            SELECT inhrelid, level + 1
            FROM tree JOIN pg_inherits ON inhparent = part JOIN pg_class c ON c.oid = inhrelid
            WHERE relispartition
        )
        SELECT part FROM tree ORDER BY level, part);
END $$;

-- What DROP TABLE would remove with some tables, without asking. The sequences of serial columns are left out.
CREATE OR REPLACE FUNCTION pgchute._members(parts oid[]) RETURNS TABLE (class oid, object oid)
LANGUAGE plpgsql STABLE ROWS 50 SET search_path = pg_catalog, pg_temp
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE members (class, object) AS (
        SELECT 'pg_class'::regclass::oid, unnest(parts)
        UNION
        SELECT classid, objid
        FROM members m,
             LATERAL (SELECT * FROM pg_depend WHERE refclassid = m.class AND refobjid = m.object OFFSET 0) AS d
        WHERE deptype <> 'n' AND NOT (
            deptype = 'a' AND classid = 'pg_class'::regclass
            AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S')
    )
    TABLE members;
END $$;

-- The objects that depend on some tables, or on what belongs to them, and that would keep DROP TABLE from working.
CREATE OR REPLACE FUNCTION pgchute._dependents(parts oid[]) RETURNS TABLE (class oid, object oid)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH members AS (SELECT * FROM pgchute._members(parts))
    SELECT classid, objid
    FROM members m, LATERAL (SELECT * FROM pg_depend WHERE refclassid = m.class AND refobjid = m.object OFFSET 0) AS d
    WHERE deptype = 'n'
    EXCEPT
    TABLE members;
END $$;

-- The views that use some tables directly, the newest first. That is the order in which a query locks nested views.
CREATE OR REPLACE FUNCTION pgchute._views_over(parts oid[]) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT ev_class
        FROM pgchute._dependents(parts) JOIN pg_rewrite r ON class = r.tableoid AND object = r.oid
        WHERE ev_type = '1'
        ORDER BY ev_class DESC)
$$;

-- The foreign keys from and to some tables, without those that PostgreSQL has derived for partitions.
CREATE OR REPLACE FUNCTION pgchute._foreign_keys(parts oid[]) RETURNS SETOF pg_constraint
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM pg_constraint
    WHERE contype = 'f' AND conparentid = 0 AND (conrelid = ANY (parts) OR confrelid = ANY (parts))
    ORDER BY oid
$$;

-- The other tables that foreign keys join to some tables.
CREATE OR REPLACE FUNCTION pgchute._joined_tables(parts oid[]) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT unnest(ARRAY[conrelid, confrelid]) FROM pgchute._foreign_keys(parts)
        EXCEPT
        SELECT unnest(parts)
        ORDER BY 1)
$$;

-- The triggers that users have created on some tables, with their copies on partitions.
--
-- PostgreSQL 14 marks those copies as internal.
CREATE OR REPLACE FUNCTION pgchute._user_triggers(parts oid[]) RETURNS SETOF pg_trigger
LANGUAGE sql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
    SELECT t.* FROM pg_trigger t LEFT JOIN pg_constraint c ON c.oid = tgconstraint
    WHERE tgrelid = ANY (parts) AND (NOT tgisinternal OR tgparentid <> 0 AND coalesce(contype, 't') = 't')
    ORDER BY t.oid
$$;

-- The sequences of some tables' serial and identity columns.
CREATE OR REPLACE FUNCTION pgchute._owned_sequences(parts oid[])
RETURNS TABLE (sequence regclass, part regclass, column_name name, identity "char")
LANGUAGE sql STABLE ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
    SELECT objid, refobjid, attname, CASE deptype WHEN 'i' THEN attidentity END
    FROM pg_depend
    JOIN pg_sequence ON seqrelid = objid
    JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = ANY (parts)
    ORDER BY objid
$$;

-- A search_path with the schemas of the operators that some tables' objects use.
--
-- The catalog cannot spell the schema of the operator in NULLIF, IS DISTINCT FROM, CASE or JOIN USING.
CREATE OR REPLACE FUNCTION pgchute._with_operator_schemas(caller_path text, parts oid[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT concat_ws(', ', nullif(btrim(caller_path), ''), string_agg(DISTINCT oprnamespace::regnamespace::text, ', '))
    FROM (SELECT * FROM pgchute._members(parts) UNION SELECT * FROM pgchute._dependents(parts)) AS objects
    JOIN pg_depend ON classid = class AND objid = object
    JOIN pg_operator o ON refclassid = o.tableoid AND refobjid = o.oid
$$;

-- The unquoted name that an object has on a load's twin. With no load, that is its own name.
CREATE OR REPLACE FUNCTION pgchute._name_on_twin(load_id bigint, object oid, own_name name) RETURNS name
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce('_pgchute_twin_' || load_id::text || '_' || lpad(object::text, 10, '0'), own_name)::name
$$;

-- The qualified name of the twin of a table or index. With no load, that is its own name.
CREATE OR REPLACE FUNCTION pgchute._twin_of(load_id bigint, relation oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT format('%s.%I', relnamespace::regnamespace, pgchute._name_on_twin(load_id, oid, relname))
        FROM pg_class WHERE oid = relation);
END $$;

-- An error as jsonb, with the real names in place of the twin's.
CREATE OR REPLACE FUNCTION pgchute._with_real_names(error jsonb, real_names jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spelled text := error::text;
    name text;
BEGIN
    FOR name IN SELECT DISTINCT m[1] FROM regexp_matches(spelled, '_pgchute_twin_[0-9]+_[0-9]{10}', 'g') AS m LOOP
        IF real_names ? name THEN
            spelled := replace(spelled, name, left(substr((real_names -> name)::text, 2), -1));
        END IF;
    END LOOP;
    RETURN spelled::jsonb;
END $$;

-- Storage parameters as a list for WITH or SET, or null if there are none.
CREATE OR REPLACE FUNCTION pgchute._option_list(options text[], prefix text DEFAULT '') RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') FROM pg_options_to_table(options)
$$;

-- A definition from the catalog, spelled so that the catalog will give the same text for it.
--
-- The parser moves a cast that stands right behind ARRAY[...] into the elements. That would respell every IN list
-- of a varchar column, so a cast that does nothing goes in between.
CREATE OR REPLACE FUNCTION pgchute._stable_spelling(definition text) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT regexp_replace(definition,
        $re$([(]ARRAY[[](?:'(?:[^']|'')*'::character varying(?:, )?)+[]][)])::text[[][]]$re$,
        E'\\1::character varying[]::text[]', 'g')
$$;
