-- Following a table's foreign keys to itself from one staged row to the next, in linear time.

-- For each such key whose columns are staged, the condition that a staged row s refers to a row p.
CREATE OR REPLACE FUNCTION pgchute._self_references(target regclass, stage regclass) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    staged name[] := ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = stage);
BEGIN
    RETURN QUERY
        SELECT string_agg(format('p.%I = s.%I', p.attname, c.attname), ' AND ')
        FROM pg_constraint f
        CROSS JOIN unnest(conkey, confkey) AS k (child, parent)
        JOIN pg_attribute c ON (c.attrelid, c.attnum) = (conrelid, child)
        JOIN pg_attribute p ON (p.attrelid, p.attnum) = (confrelid, parent)
        WHERE conrelid = target AND confrelid = target AND contype = 'f'
        GROUP BY f.oid
        HAVING bool_and(ARRAY[p.attname, c.attname] <@ staged);
END $$;

-- Among the rows with a mark, the ctids of the rows s that meet a condition, and then of each generation below them.
-- It is null if they cannot be found, which costs only time.
--
-- A stage's statistics do not know its marks, and would lead to nested loops.
CREATE OR REPLACE FUNCTION pgchute._descendants(target regclass, stage regclass, mark text, condition text)
RETURNS tid[] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off AS $$
DECLARE
    links text;
    tids tid[];
BEGIN
    SELECT string_agg(format('
        SELECT p.ctid::text, s.ctid::text FROM %1$s AS s JOIN %1$s AS p ON %2$s
        WHERE s._pgchute_mark IS NOT DISTINCT FROM $1 AND p._pgchute_mark IS NOT DISTINCT FROM $1',
        stage, refers), ' UNION ALL ')
    INTO links
    FROM pgchute._self_references(target, stage) AS refers;
    IF links IS NULL THEN
        RETURN NULL;
    END IF;
    -- The stage has no index, so a join would read all of it for each generation. A jsonb object serves as one.
    EXECUTE format('
        WITH RECURSIVE
        links (parent, child) AS (%s),
        families AS (SELECT parent, jsonb_agg(child) AS children FROM links GROUP BY parent),
        reached (tid) AS (
            SELECT s.ctid::text FROM %s AS s WHERE s._pgchute_mark IS NOT DISTINCT FROM $1 AND (%s)
            UNION
            SELECT jsonb_array_elements_text((SELECT jsonb_object_agg(parent, children) FROM families) -> tid)
            FROM reached)
        SELECT ARRAY(SELECT tid::tid FROM reached)', links, stage, condition)
    INTO tids USING mark;
    RETURN tids;
EXCEPTION WHEN undefined_function OR indeterminate_collation OR program_limit_exceeded THEN
    RETURN NULL;
END $$;

-- The ctids of the rows with a mark, each after a row that it refers to. Those that lead into a cycle are left out.
CREATE OR REPLACE FUNCTION pgchute._parents_first(plan pgchute._merge_plan, mark text) RETURNS tid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := (plan.rules).target;
    is_root text;
BEGIN
    SELECT string_agg(format('NOT EXISTS (SELECT FROM %s AS p WHERE %s AND p._pgchute_mark = $1 AND p.ctid <> s.ctid)',
        plan.stage, refers), ' AND ')
    INTO is_root
    FROM pgchute._self_references(target, plan.stage) AS refers;
    RETURN pgchute._descendants(target, plan.stage, mark, is_root);
END $$;
