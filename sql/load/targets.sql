-- Keeping table _targets, which ../schema/targets.sql explains.

-- Stores the table of a new row of history, and all present names if that shows one to be outdated.
CREATE OR REPLACE FUNCTION pgchute._record_target(entry pgchute._history) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._targets (load_id, revision, incarnation, target_id, name)
    VALUES (entry.id, entry.revision, entry.incarnation, entry.target_id, entry.target);
    -- Unlike <>, < and > can use the indexes.
    IF pgchute._sees_new_commits() AND EXISTS (
        SELECT FROM pgchute._targets
        WHERE relation = entry.target_id AND name < entry.target OR relation = entry.target_id AND name > entry.target
           OR name = entry.target AND relation < entry.target_id OR name = entry.target AND relation > entry.target_id
    ) THEN
        PERFORM pgchute._update_names();
    END IF;
END $$;

-- Stores the present names of tables that have been renamed or dropped. It waits for nobody.
CREATE OR REPLACE FUNCTION pgchute._update_names() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    -- Under an older snapshot this could fail. A role that was given the tables of 0.1.0 lacks this one.
    IF NOT pgchute._sees_new_commits() OR NOT has_table_privilege('pgchute._targets', 'UPDATE') THEN
        RETURN;
    END IF;
    WITH stale AS (
        SELECT load_id, revision, present
        FROM pgchute._targets t
        LEFT JOIN (SELECT oid, format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class) AS c (oid, present)
            ON c.oid = relation
        WHERE relation IS NOT NULL AND name IS DISTINCT FROM present
          -- A running load removes its earlier rows, and would wait for this transaction.
          AND load_id NOT IN (SELECT load_id FROM pgchute._live WHERE pid <> pg_backend_pid())
        FOR UPDATE OF t SKIP LOCKED
    )
    UPDATE pgchute._targets t SET name = present
    FROM stale WHERE (t.load_id, t.revision) = (stale.load_id, stale.revision);
END $$;

-- Removes the tables of those of this role's loads that have neither history nor files left.
CREATE OR REPLACE FUNCTION pgchute._erase_targets(loads bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF has_table_privilege('pgchute._targets', 'DELETE') THEN
        DELETE FROM pgchute._targets t
        WHERE load_id = ANY (loads)
          AND NOT EXISTS (SELECT FROM pgchute._history WHERE id = t.load_id)
          AND NOT EXISTS (SELECT FROM pgchute._files WHERE load_id = t.load_id);
    END IF;
END $$;
