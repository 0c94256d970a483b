-- Keeping a load that deletes from harming the rows that its input has. A DELETE or UPDATE can come back to its own
-- table through the actions of foreign keys, or through triggers.

-- The tables in which a DELETE from the target can delete rows, through ON DELETE CASCADE.
CREATE OR REPLACE FUNCTION pgchute._cascade_tables(target regclass) RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE reached (id) AS (
            SELECT unnest(pgchute._tree_and_ancestors(target))
            UNION
            SELECT conrelid FROM reached JOIN pg_constraint ON confrelid = id WHERE confdeltype = 'c')
        TABLE reached);
END $$;

-- The target's foreign keys that a DELETE from it can set off.
CREATE OR REPLACE FUNCTION pgchute._circular_keys(target regclass) RETURNS SETOF pg_catalog.pg_constraint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    reached oid[] := pgchute._cascade_tables(target);
BEGIN
    RETURN QUERY
        SELECT * FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY (tree) AND confrelid = ANY (reached);
END $$;

-- The names of some columns of a table.
CREATE OR REPLACE FUNCTION pgchute._column_names(table_id oid, attnums smallint[]) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = table_id AND attnum = ANY (attnums))
$$;

-- Refuses a table that deleting could leave different from the input. columns are those that the input supplies.
CREATE OR REPLACE FUNCTION pgchute._check_deletable(rules pgchute._merge_rules, columns text[]) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
    changed text[] := ARRAY(SELECT unnest(columns) EXCEPT SELECT unnest((rules.key).columns));
    foreign_key name;
BEGIN
    -- Event type 4 is DELETE.
    IF EXISTS (SELECT FROM pg_rewrite WHERE ev_class = target AND ev_type = '4' AND ev_enabled <> 'D') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('table %s has a rule on DELETE, so its deleted rows could not be counted', target),
            HINT = 'Disable the rule, or use mode upsert.';
    END IF;
    IF NOT current_setting('track_counts')::boolean THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'a load that deletes needs track_counts, to see whether its deletes take other rows with them';
    END IF;
    -- The statistics of this server do not count what the nodes delete.
    IF (pgchute._engine_of(target)).on_nodes THEN
        SELECT conname INTO foreign_key FROM pgchute._circular_keys(target) WHERE confdeltype IN ('c', 'n', 'd');
        IF FOUND THEN
            RAISE feature_not_supported USING
                MESSAGE = format('the ON DELETE action of foreign key "%s" could change rows of the input unnoticed, '
                    'as it runs on other nodes', foreign_key),
                HINT = 'Use mode upsert, and delete the other rows yourself.';
        END IF;
        -- Bit 8 of tgtype is DELETE.
        IF EXISTS (
            SELECT FROM pg_trigger
            WHERE tgrelid IN (SELECT pgchute._tree(target))
              AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 8 <> 0
        ) THEN
            RAISE feature_not_supported USING
                MESSAGE = format('a DELETE trigger of table %s could delete rows of the input unnoticed, '
                    'as it runs on other nodes', target),
                HINT = 'Disable the trigger, or use mode upsert and delete the other rows yourself.';
        END IF;
    END IF;
    SELECT conname INTO foreign_key
    FROM pgchute._circular_keys(target)
    WHERE confrelid = ANY (pgchute._tree_and_ancestors(target)) AND confupdtype IN ('c', 'n', 'd')
      AND pgchute._column_names(confrelid, confkey) && changed AND pgchute._column_names(conrelid, conkey) && columns;
    IF FOUND THEN
        RAISE feature_not_supported USING
            MESSAGE = format('the ON UPDATE action of foreign key "%s" could overwrite values of the input',
                foreign_key),
            HINT = 'Give the columns that it refers to as the key, or use mode upsert.';
    END IF;
END $$;

-- How many rows of a table this transaction has deleted and updated, with those of triggers and foreign keys.
-- Only the difference between two calls has a meaning.
CREATE OR REPLACE FUNCTION pgchute._rows_written(target regclass, OUT deleted numeric, OUT updated numeric)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT sum(pg_stat_get_xact_tuples_deleted(part)), sum(pg_stat_get_xact_tuples_updated(part))
    INTO deleted, updated
    FROM pgchute._heaps(target) AS part;
END $$;

-- How many values of the input the table has, in the columns that ON DELETE SET NULL or SET DEFAULT could change.
CREATE OR REPLACE FUNCTION pgchute._count_stored_references(rules pgchute._merge_rules, stage regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    target regclass := rules.target;
    source text := pgchute._stage_source(stage);
    staged regclass := coalesce(pgchute._packed_table(stage), stage);
    counts text;
    has_rows boolean;
    total bigint;
BEGIN
    SELECT string_agg(format('count(*) FILTER (WHERE s.%1$I::text COLLATE "C" = t.%1$I::text)', name), ' + ')
    INTO counts
    FROM pgchute._circular_keys(target), unnest(pgchute._column_names(conrelid, conkey)) AS name
    WHERE confdeltype IN ('n', 'd') AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = staged AND attname = name);
    -- The stage of an empty file may not even have the key's columns.
    EXECUTE format('SELECT EXISTS (TABLE %s)', stage) INTO has_rows;
    IF counts IS NULL OR NOT has_rows THEN
        RETURN 0;
    END IF;
    EXECUTE format('SELECT %s FROM %s AS s JOIN %s AS t ON %s', counts, source, pgchute._only(target),
        array_to_string(pgchute._key_matches(rules.key, source), ' OR '))
    INTO total;
    RETURN total;
END $$;
