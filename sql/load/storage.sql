-- Noticing that a table has lost the rows of an interrupted load, whoever removed them.
--
-- TRUNCATE gives a table a new file. So do VACUUM FULL, CLUSTER and some forms of ALTER TABLE, which keep its rows,
-- and nothing tells them apart afterwards.

-- The file node of a table, or of each of its partitions, by oid. They mean something only in this incarnation.
CREATE OR REPLACE FUNCTION pgchute._storage(target oid) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    -- Unlike _tree this takes no lock, so the control session cannot queue behind someone who waits for the caller.
    RETURN (
        WITH RECURSIVE tree (part) AS (
            SELECT target
            UNION ALL
            SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = part JOIN pg_class c ON c.oid = inhrelid
            WHERE relispartition)
        SELECT jsonb_build_object(
            'incarnation', pgchute._incarnation(), 'nodes', jsonb_object_agg(part, pg_relation_filenode(part)))
        FROM tree);
END $$;

-- Whether a table is known to have no row. Its size does not tell if an extension keeps the rows elsewhere.
CREATE OR REPLACE FUNCTION pgchute._is_empty(target regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    empty boolean := pgchute._tree_size(target) = 0;
    engine pgchute._engine := pgchute._engine_of(target);
BEGIN
    IF engine.name IS NOT NULL THEN
        empty := has_any_column_privilege(target, 'SELECT');
        IF empty THEN
            EXECUTE format('SELECT count(*) = 0 FROM (SELECT 1 FROM %s LIMIT 1) AS first', target) INTO empty;
        END IF;
        IF empty THEN
            PERFORM pgchute._check_no_hidden_rows(target, engine);
        END IF;
        RETURN empty;
    END IF;
    -- A table that inherits from this one gets rows of the load only through a trigger.
    IF empty AND has_any_column_privilege(target, 'SELECT') AND (
        NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = target)
        OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = target AND NOT tgisinternal))
    THEN
        EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s)', target) INTO empty;
    END IF;
    RETURN empty;
END $$;

-- Refuses to resume a load if its table may have been truncated since. The caller holds a lock on the table.
CREATE OR REPLACE FUNCTION pgchute._check_storage(
    entry pgchute._history, target regclass, checkpoint pgchute._checkpoint)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored jsonb := (SELECT storage FROM pgchute._plans WHERE load_id = entry.id);
    -- Such a load may have told its caller to resume it, even with no chunk in.
    was_resumable boolean := entry.state IN ('committing', 'interrupted') OR NOT (entry.arguments -> 'atomic')::boolean;
    what text;
    why text;
BEGIN
    IF (checkpoint.counters).rows_loaded > 0 AND pgchute._is_empty(target) THEN
        what := 'emptied';
    ELSIF stored ->> 'incarnation' = pgchute._incarnation() AND NOT pgchute._storage(target) @> stored
        AND (checkpoint.ledger IS NOT NULL OR was_resumable AND NOT pgchute._is_empty(target))
    THEN
        what := 'truncated or rewritten, or has lost a partition,';
        why := format('VACUUM FULL, CLUSTER or a change to the columns of table %s looks like a TRUNCATE.', target);
    ELSE
        RETURN;
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('load %s cannot be resumed: table %s has been %s since', entry.id, target, what),
        DETAIL = concat_ws(' ', format('The load had committed %s rows.', (checkpoint.counters).rows_loaded), why),
        HINT = pgchute._hint_to_give_up(entry.id);
END $$;
