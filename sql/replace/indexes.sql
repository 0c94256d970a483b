-- The statements that give a table's indexes to its twin or, with no load id, back to the table itself.

-- What follows "ADD CONSTRAINT name" for the constraint of an index, with the index's storage parameters.
CREATE OR REPLACE FUNCTION pgchute._index_constraint(key pg_constraint, options text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition text := pg_get_constraintdef(key.oid);
    timing text := coalesce(substring(definition FROM ' DEFERRABLE(?: INITIALLY DEFERRED)?$'), '');
BEGIN
    -- Only the definition of an exclusion constraint has them already.
    IF key.contype = 'x' OR options IS NULL THEN
        RETURN pgchute._stable_spelling(definition);
    END IF;
    RETURN format('%s WITH (%s)%s',
        left(definition, length(definition) - length(timing)), pgchute._option_list(options), timing);
END $$;

-- The statements for one index. Any number of sessions can run building at once, where it is not null.
-- finishing needs the table to itself, and attaching must follow that of all indexes.
CREATE OR REPLACE FUNCTION pgchute._index_statements(
    load_id bigint, index oid, OUT building text, OUT finishing text, OUT attaching text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own pg_class := (SELECT c FROM pg_class c WHERE oid = index);
    facts pg_index := (SELECT i FROM pg_index i WHERE indexrelid = index);
    key pg_constraint := (
        SELECT c FROM pg_constraint c
        WHERE conrelid = facts.indrelid AND conindid = index AND contype IN ('p', 'u', 'x'));
    name name := pgchute._name_on_twin(load_id, index, own.relname);
    qualified text := pgchute._twin_of(load_id, index);
    on_table text := pgchute._twin_of(load_id, facts.indrelid);
    altering text := format('ALTER TABLE ONLY %s ', on_table);
    in_tablespace text := format('SET LOCAL default_tablespace = %L; ',
        coalesce((SELECT spcname FROM pg_tablespace WHERE oid = own.reltablespace), ''));
    head text := CASE WHEN facts.indisunique THEN 'CREATE UNIQUE INDEX %I ON ' ELSE 'CREATE INDEX %I ON ' END
        || CASE own.relkind WHEN 'I' THEN 'ONLY %s ' ELSE '%s ' END;
    creating text := pgchute._stable_spelling(pg_get_indexdef(index));
BEGIN
    IF load_id IS NOT NULL THEN
        creating := format(head, name, on_table)
            || substr(creating, length(format(head, own.relname, facts.indrelid::regclass)) + 1);
    END IF;
    IF key.oid IS NOT NULL AND (own.relkind = 'I' OR facts.indisexclusion) THEN
        finishing := in_tablespace || altering
            || format('ADD CONSTRAINT %I %s', name, pgchute._index_constraint(key, own.reloptions));
    ELSIF own.relkind = 'I' THEN
        finishing := in_tablespace || creating;
    ELSE
        building := in_tablespace || creating;
        IF key.oid IS NOT NULL THEN
            finishing := altering || format('ADD CONSTRAINT %1$I %2$s USING INDEX %1$I %3$s %4$s', name,
                CASE key.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END,
                CASE WHEN key.condeferrable THEN 'DEFERRABLE' END,
                CASE WHEN key.condeferred THEN 'INITIALLY DEFERRED' END);
        END IF;
    END IF;
    finishing := concat_ws('; ', finishing, (
        SELECT string_agg(format('ALTER INDEX %s ALTER %s SET STATISTICS %s', qualified, attnum, attstattarget), '; ')
        FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0));
    attaching := concat_ws('; ',
        (SELECT format('ALTER INDEX %s ATTACH PARTITION %s', pgchute._twin_of(load_id, inhparent), qualified)
         FROM pg_inherits WHERE inhrelid = index),
        CASE WHEN facts.indisclustered THEN altering || format('CLUSTER ON %I', name) END,
        CASE WHEN facts.indisreplident THEN altering || format('REPLICA IDENTITY USING INDEX %I', name) END);
END $$;

-- A guess at the work of building an index, good only for starting the longest builds first.
--
-- An index's own size misleads: a column that comes sorted makes a large index quickly, and repeated values
-- make a small one slowly.
CREATE OR REPLACE FUNCTION pgchute._building_cost(index oid) RETURNS float8
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    facts record;
    sorted float8;
BEGIN
    SELECT t.relpages, t.relname, nspname, attname, amname, indnkeyatts INTO facts
    FROM pg_index
    JOIN pg_class t ON t.oid = indrelid
    JOIN pg_namespace n ON n.oid = t.relnamespace
    JOIN pg_am a ON a.oid = (SELECT relam FROM pg_class WHERE oid = index)
    LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
    WHERE indexrelid = index;
    SELECT max(correlation ^ 2) INTO sorted
    FROM pg_stats WHERE schemaname = facts.nspname AND tablename = facts.relname AND attname = facts.attname;
    RETURN greatest(facts.relpages, 1) * CASE facts.amname
        WHEN 'brin' THEN 0.5
        WHEN 'btree' THEN (1 + facts.indnkeyatts) * (1 - 0.6 * coalesce(sorted, 0))
        ELSE 10
    END;
END $$;

-- The steps that build some indexes side by side, and the one that must follow them.
CREATE OR REPLACE FUNCTION pgchute._index_steps(
    load_id bigint, indexes oid[], OUT side_by_side pgchute._step[], OUT last pgchute._step)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The index of a partitioned table becomes valid when those of its partitions are, so attaching goes upwards.
    SELECT array_agg(ROW(building, true, NULL, NULL)::pgchute._step ORDER BY pgchute._building_cost(oid) DESC, oid)
               FILTER (WHERE building IS NOT NULL),
           concat_ws('; ',
               string_agg(nullif(finishing, ''), '; ' ORDER BY oid),
               string_agg(nullif(attaching, ''), '; ' ORDER BY depth DESC, oid))
    INTO side_by_side, last.statements
    FROM pg_class, pgchute._index_statements(load_id, oid),
         LATERAL (SELECT count(*) FROM pg_partition_ancestors(oid)) AS ancestors (depth)
    WHERE oid = ANY (indexes);
    side_by_side := coalesce(side_by_side, '{}');
    last.checks_rows := true;
END $$;
