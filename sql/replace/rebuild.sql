-- A load with rebuild, which drops a table's indexes and foreign keys and restores them in the same transaction.

-- The foreign keys that a load can drop and restore.
--
-- A key stays in place if it is NOT VALID, is switched off, or joins rows that this role cannot see.
CREATE OR REPLACE FUNCTION pgchute._droppable_keys(parts oid[]) RETURNS SETOF pg_constraint
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH RECURSIVE family (root, id) AS (
        SELECT oid, oid FROM pgchute._foreign_keys(parts)
        UNION ALL
        SELECT root, oid FROM family JOIN pg_constraint ON conparentid = id
    )
    SELECT * FROM pgchute._foreign_keys(parts) AS key
    WHERE conrelid = ANY (parts) AND convalidated AND pgchute._may_reference(key)
      AND NOT pgchute._hides_rows(conrelid) AND NOT pgchute._hides_rows(confrelid)
      AND oid NOT IN (SELECT root FROM family JOIN pg_trigger ON tgconstraint = id WHERE tgenabled <> 'O')
$$;

-- The indexes that a load can drop and restore, each with its indexes on partitions.
--
-- An index stays in place if it is invalid, belongs to an index of a table above, or is needed by something else.
CREATE OR REPLACE FUNCTION pgchute._droppable_indexes(parts oid[]) RETURNS TABLE (dropping text, family oid[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT CASE WHEN key.oid IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)
                ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END,
           family
    FROM pg_index
    JOIN pg_class c ON c.oid = indexrelid
    LEFT JOIN pg_constraint key ON conrelid = indrelid AND conindid = indexrelid AND contype IN ('p', 'u', 'x'),
    pgchute._parts(indexrelid) AS family,
    LATERAL (
        SELECT ARRAY(
            SELECT refobjid FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND objid = ANY (family) AND refclassid = 'pg_constraint'::regclass)
    ) AS owning (constraints)
    WHERE indrelid = ANY (parts) AND indisvalid AND NOT relispartition
      AND NOT EXISTS (
          SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = ANY (family) AND deptype IN ('e', 'x'))
      AND NOT EXISTS (
          SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (family) AND deptype = 'n')
      AND NOT EXISTS (
          SELECT FROM pg_depend
          WHERE refclassid = 'pg_constraint'::regclass AND refobjid = ANY (constraints) AND deptype = 'n')
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = ANY (constraints) AND tgenabled <> 'O')
$$;

-- Drops the indexes and foreign keys of a table that the caller has locked, and returns the plan that restores them.
--
-- With keys_first they stay in place, so that a bad row fails where it comes.
CREATE OR REPLACE FUNCTION pgchute._begin_rebuild(target regclass, keys_first boolean, caller_path text)
RETURNS pgchute._refresh LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET jit = off SET client_min_messages = warning
SET quote_all_identifiers = off SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
    plan pgchute._refresh;
    analyzing pgchute._step := pgchute._plain_step('ANALYZE ' || target::text);
    ending text;
    keys record;
    indexes record;
    index_steps record;
BEGIN
    PERFORM pgchute._check_refreshable(target, with_twin => false);
    plan.target := target;
    plan.search_path := pgchute._with_operator_schemas(caller_path, parts);
    plan.before := ARRAY[pgchute._plain_step(format('SELECT pgchute._check_immediately(%L)', target))];
    IF keys_first THEN
        plan.after := ARRAY[analyzing];
        RETURN plan;
    END IF;
    SELECT concat_ws('; ', pgchute._naming_derived_keys(target, caller_path), string_agg(statement, '; '),
        format('SELECT pgchute._check_traits(%L, %L)', target, (pgchute._summarize(target)).traits))
    INTO ending FROM pgchute._commenting(parts, '{index, table constraint}') AS statement;

    SELECT string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname), '; ') AS dropping,
           string_agg(pgchute._adding_key(NULL, parts, key), '; ') AS adding
    INTO keys FROM pgchute._droppable_keys(parts) AS key;
    PERFORM pgchute._execute_ddl(coalesce(keys.dropping, ''), caller_path);

    SELECT string_agg(DISTINCT dropping, '; ') AS dropping, array_agg(index) AS ids
    INTO indexes FROM pgchute._droppable_indexes(parts), unnest(family) AS index;
    index_steps := pgchute._index_steps(NULL, indexes.ids);
    PERFORM pgchute._execute_ddl(coalesce(indexes.dropping, ''), caller_path);

    plan.indexes := index_steps.side_by_side;
    plan.after := ARRAY[
        index_steps.last,
        analyzing,
        ROW(coalesce(keys.adding, ''), true, NULL, NULL)::pgchute._step,
        pgchute._plain_step(ending)];
    RETURN plan;
END $$;
