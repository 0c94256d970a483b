-- Which table a load has loaded, whatever it is called now.
--
-- An oid follows a table through a rename, and only a name follows it through a dump. So both are stored, and a
-- restore turns the name into the new oid. A column of type regclass would do that too, but it fails the restore of
-- a dump that leaves the table out, and passes on the oid of a dropped table as if it still meant something.

-- The table that has a qualified name, or null. Unlike to_regclass, it needs no right on the schema.
-- This and _table_found lie apart from the other routines, so that an upgrade replaces them in place.
CREATE OR REPLACE FUNCTION pgchute_stage._table_named(name text) RETURNS oid
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT c.oid FROM parse_ident(name) AS parts, pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = parts[1]::name AND relname = parts[2]::name
$$;
COMMENT ON FUNCTION pgchute_stage._table_named IS 'Internal: the table that has a qualified name.';

-- The table that a row of _targets means. A generated column calls it, which is why it claims to be immutable.
CREATE OR REPLACE FUNCTION pgchute_stage._table_found(incarnation text, id oid, name text) RETURNS oid
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF incarnation = pgchute._incarnation() THEN
        RETURN id;
    END IF;
    RETURN pgchute_stage._table_named(name);
END $$;
COMMENT ON FUNCTION pgchute_stage._table_found IS 'Internal: the table that a row of _targets means.';

-- The table of each revision of the history, kept as long as the load or its files are.
--
-- name is the latest that is known, or null if the table is known to be dropped. An extension's dump has the name
-- of that moment instead. A dump leaves relation out, so a restore computes it anew, while pg_upgrade keeps it.
CREATE TABLE IF NOT EXISTS pgchute._targets (
    load_id     bigint,
    revision    bigint,
    incarnation text NOT NULL,
    target_id   oid NOT NULL,
    name        text,
    relation    oid GENERATED ALWAYS AS (pgchute_stage._table_found(incarnation, target_id, name)) STORED,
    PRIMARY KEY (load_id, revision)
);

DO $$
BEGIN
    -- IF NOT EXISTS would lock the table even if it has the indexes.
    IF to_regclass('pgchute._targets_by_relation') IS NULL THEN
        CREATE INDEX _targets_by_relation ON pgchute._targets (relation, name);
        CREATE INDEX _targets_by_name ON pgchute._targets (name, relation);
    END IF;
END $$;

-- The loads of 0.1.0, which had no such table.
INSERT INTO pgchute._targets (load_id, revision, incarnation, target_id, name)
SELECT DISTINCT ON (id) id, 0, incarnation, target_id,
       CASE WHEN incarnation <> (SELECT pgchute._incarnation()) THEN target
            ELSE (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = target_id) END
FROM (
    SELECT id, revision, incarnation, target_id, target FROM pgchute._history
    UNION
    SELECT load_id, 0, incarnation, target_id, target FROM pgchute._files
) AS stored
WHERE NOT EXISTS (SELECT FROM pgchute._targets WHERE load_id = id)
ORDER BY id, revision DESC;

-- The table of each load of any role. It may have been dropped since.
--
-- missing_name is set if a restore did not find it. A load that was restored from 0.1.0 into a later extension has
-- no row in _targets until the next upgrade, and goes by its table's name.
CREATE OR REPLACE VIEW pgchute._load_tables AS
SELECT load_id, relation, CASE WHEN relation IS NULL THEN name END AS missing_name
FROM pgchute._targets t
WHERE NOT EXISTS (SELECT FROM pgchute._targets later WHERE later.load_id = t.load_id AND later.revision > t.revision)
UNION ALL
SELECT id, relation, CASE WHEN relation IS NULL THEN target END
FROM (
    SELECT id, target FROM pgchute._history h WHERE NOT EXISTS (SELECT FROM pgchute._targets WHERE load_id = h.id)
    UNION
    SELECT load_id, target FROM pgchute._files f
    WHERE position = 1 AND NOT EXISTS (SELECT FROM pgchute._targets WHERE load_id = f.load_id)
) AS stored, pgchute_stage._table_named(target) AS relation;

-- A table and those of which it is a partition, from the top down.
CREATE OR REPLACE FUNCTION pgchute._with_ancestors(target oid) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT relid::oid FROM pg_partition_ancestors(target) WITH ORDINALITY AS a (relid, n)
        WHERE relid <> target ORDER BY n DESC) || target
$$;

-- The tables that share rows with one: itself, its partitions, and those of which it is a partition.
CREATE OR REPLACE FUNCTION pgchute._relatives(target oid) RETURNS SETOF oid
LANGUAGE sql STABLE ROWS 3 SET search_path = pg_catalog, pg_temp AS $$
    SELECT target UNION SELECT relid FROM pg_partition_ancestors(target)
    UNION SELECT relid FROM pg_partition_tree(target)
$$;
