-- The statements that move staged rows to the target. They run on the caller's
-- search_path, as triggers and defaults must, and so name each operator's schema.
--
-- Unlike ON CONFLICT, an UPDATE and then an INSERT can update from a file that lacks a NOT NULL column,
-- and draw no serial for an update.

-- The statements and facts for merging a stage.
CREATE OR REPLACE FUNCTION pgchute._plan_merge(rules pgchute._merge_rules, stage regclass, columns text[])
RETURNS pgchute._merge_plan LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    some_rows constant text := 's.ctid OPERATOR(pg_catalog.=) ANY ($1)';
    -- The range of ctids is a way to scan the stage with enable_seqscan off.
    all_rows constant text := 's.ctid OPERATOR(pg_catalog.>) ''(0,0)''::pg_catalog.tid AND s._pgchute_mark IS NULL';
    in_order constant text := ' ORDER BY s._pgchute_row';
    target regclass := rules.target;
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    key pgchute._key := rules.key;
    changed text[] := ARRAY(SELECT name FROM unnest(columns) AS name WHERE name <> ALL (key.columns));
    plan pgchute._merge_plan;
    inserting text;
    updating text;
BEGIN
    plan.rules := rules;
    plan.stage := stage;
    plan.columns := columns;
    plan.precedence := CASE WHEN rules.updates THEN '_pgchute_row DESC' ELSE '_pgchute_row' END;
    plan.has_triggers := EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid = ANY (tree) AND NOT tgisinternal AND tgenabled <> 'D');
    plan.self_referencing := EXISTS (
        SELECT FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY (tree) AND confrelid = ANY (tree));
    plan.constraint_columns := (
        SELECT jsonb_object_agg(name, column_name) FROM pgchute._constraints(target) WHERE column_name IS NOT NULL);

    IF rules.updates AND changed <> '{}' THEN
        updating := format('UPDATE %s AS t SET %s FROM %s AS s WHERE %s AND ',
            pgchute._only(target), pgchute._join_names(changed, '%1$I = s.%1$I'), stage, key.matches);
        plan.update_some := updating || some_rows;
        plan.update_all := updating || all_rows;
    END IF;

    inserting := format('INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s AS s WHERE ',
        target, pgchute._join_names(columns), stage);
    IF key.matches IS NOT NULL THEN
        inserting := inserting || format('NOT EXISTS (SELECT FROM %s AS t WHERE %s) AND ',
            pgchute._only(target), key.matches);
    END IF;
    plan.insert_some := inserting || some_rows || in_order;
    plan.insert_all := inserting || all_rows;
    -- Sorting a whole stage is slow, and only triggers and defaults can tell the order.
    IF plan.has_triggers OR EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = target AND (atthasdef OR attidentity <> '') AND attgenerated = '' AND attname <> ALL (columns))
    THEN
        plan.insert_all := plan.insert_all || in_order;
    END IF;
    RETURN plan;
END $$;

-- Whether a stage is so large that reading the target beats looking each key up. If so, it is analyzed.
CREATE OR REPLACE FUNCTION pgchute._choose_hashing(plan pgchute._merge_plan, total bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_statistics_target = 1 AS $$
BEGIN
    -- A trigger's own queries would be planned under the same settings.
    IF total < 10000 OR plan.has_triggers OR (plan.rules).key.matches IS NULL THEN
        RETURN false;
    END IF;
    IF 3 * pg_relation_size(plan.stage) < pgchute._tree_size((plan.rules).target::regclass) THEN
        RETURN false;
    END IF;
    EXECUTE format('ANALYZE %s', plan.stage);
    RETURN true;
END $$;

-- Stores some staged rows, or with null all unmarked ones. If one is bad, it stores none and returns the error.
--
-- enable_seqscan is off since a target that is empty at first would be scanned anew for each row, as it grows.
CREATE OR REPLACE FUNCTION pgchute._store_rows(
    plan pgchute._merge_plan, tids tid[], expected bigint, OUT stored pgchute._counters, OUT error jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_nestloop = on SET jit = off AS $$
DECLARE
    updating text := CASE WHEN tids IS NULL THEN plan.update_all ELSE plan.update_some END;
    inserting text := CASE WHEN tids IS NULL THEN plan.insert_all ELSE plan.insert_some END;
    updated bigint := 0;
    inserted bigint := 0;
    detail text;
    hint text;
    column_at_fault text;
    constraint_at_fault text;
BEGIN
    IF tids IS NULL AND plan.hashed THEN
        PERFORM set_config('enable_nestloop', 'off', true);
        PERFORM set_config('enable_seqscan', 'on', true);
    END IF;
    PERFORM set_config('search_path', (plan.rules).search_path, true);
    IF updating IS NOT NULL THEN
        EXECUTE updating USING tids;
        GET DIAGNOSTICS updated = ROW_COUNT;
    END IF;
    IF pg_catalog.int8lt(updated, expected) THEN
        EXECUTE inserting USING tids;
        GET DIAGNOSTICS inserted = ROW_COUNT;
    END IF;
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    IF updating IS NOT NULL AND updated + inserted < expected AND NOT plan.has_triggers THEN
        RAISE unique_violation USING MESSAGE = 'another session inserted this key at the same time';
    END IF;
    stored := pgchute._no_rows();
    stored.rows_loaded := updated + inserted;
    stored.rows_updated := updated;
EXCEPTION WHEN OTHERS THEN
    IF NOT pgchute._is_bad_row(SQLSTATE) THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS
        detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT,
        column_at_fault = COLUMN_NAME, constraint_at_fault = CONSTRAINT_NAME;
    error := pgchute._error(SQLSTATE, SQLERRM, detail, hint) || jsonb_strip_nulls(jsonb_build_object(
        'column', coalesce(nullif(column_at_fault, ''), plan.constraint_columns ->> constraint_at_fault),
        'constraint', nullif(constraint_at_fault, '')));
END $$;
