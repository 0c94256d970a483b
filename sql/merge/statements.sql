-- Writing the statements that move staged rows to the target. They run on the caller's
-- search_path, as triggers and defaults must, and so name each operator's schema.
--
-- Unlike ON CONFLICT, an UPDATE and then an INSERT can update from a file that lacks a NOT NULL column,
-- and draw no serial for an update.

-- The statement that marks staged rows as kept or present. The query gives the tid of each that has a stored row,
-- and whether it replaces that.
CREATE OR REPLACE FUNCTION pgchute._marking_statement(stage regclass, query text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format($q$
        WITH
        _pgchute_found AS (%2$s),
        _pgchute_kept AS (
            UPDATE %1$s SET _pgchute_mark = 'kept'
            WHERE ctid OPERATOR(pg_catalog.=) ANY (ARRAY(SELECT tid FROM _pgchute_found WHERE NOT replaces))
            RETURNING ctid),
        _pgchute_present AS (
            UPDATE %1$s SET _pgchute_mark = 'present'
            WHERE ctid OPERATOR(pg_catalog.=) ANY (ARRAY(SELECT tid FROM _pgchute_found WHERE replaces))
            RETURNING ctid)
        SELECT (SELECT pg_catalog.count(*) FROM _pgchute_kept),
               pg_catalog.count(*), pg_catalog.array_agg(ctid) FILTER (WHERE $1 IS NOT NULL)
        FROM _pgchute_present$q$, stage, query);
END $$;

-- The statements for some staged rows, or for all unmarked ones. changed has the columns that an update sets.
CREATE OR REPLACE FUNCTION pgchute._write_statements(
    plan pgchute._merge_plan, changed text[], for_all boolean, in_order boolean)
RETURNS pgchute._merge_statements LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := plan.rules;
    target text := pgchute._only(rules.target::regclass);
    matches text := '(' || array_to_string(plan.matches, ' OR ') || ')';
    present text := format('EXISTS (SELECT FROM %s AS t WHERE %s)', target, matches);
    -- The range of ctids is a way to scan the stage with enable_seqscan off.
    whole_stage constant text := 's.ctid OPERATOR(pg_catalog.>) ''(0,0)''::pg_catalog.tid';
    chosen text := 's.ctid OPERATOR(pg_catalog.=) ANY ($1)';
    marked text := chosen;
    to_update text;
    to_insert text;
    statements pgchute._merge_statements;
BEGIN
    IF for_all THEN
        chosen := whole_stage || ' AND s._pgchute_mark IS NULL';
        marked := whole_stage || ' AND s._pgchute_mark OPERATOR(pg_catalog.=) ''present''';
    END IF;
    IF (plan.engine).on_nodes THEN
        RETURN pgchute._write_node_statements(plan, changed, chosen, marked, in_order);
    END IF;
    to_update := chosen;
    to_insert := chosen;

    IF rules.updates AND changed <> '{}' AND (plan.has_triggers OR plan.replaces IS NOT NULL) THEN
        -- A trigger or a condition can cancel an update, and a trigger can change the key. So afterwards the target
        -- cannot tell which rows found theirs. They are marked beforehand, which takes them out of the chosen ones.
        statements.locking := pgchute._marking_statement(plan.stage, format(
            'SELECT s.ctid AS tid, %s AS replaces FROM %s AS s, %s AS t WHERE %s AND %s %s',
            coalesce(plan.replaces, 'true'), plan.source, target, matches, chosen,
            CASE WHEN NOT (plan.engine).cannot_lock_rows THEN 'FOR NO KEY UPDATE OF t' END));
        to_update := marked;
        -- Another session may change a row that is not locked. Its update is then missing, and is tried again.
        IF (plan.engine).cannot_lock_rows THEN
            to_update := concat_ws(' AND ', marked, plan.replaces);
        END IF;
    ELSIF plan.keyed THEN
        to_insert := format('%s AND NOT %s', chosen, present);
    END IF;

    statements.inserting := format(
        'INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s AS s WHERE %4$s %5$s',
        rules.target, pgchute._join_names(plan.columns), plan.source, to_insert,
        CASE WHEN in_order THEN 'ORDER BY s._pgchute_row' END);
    IF rules.updates AND changed <> '{}' THEN
        statements.updating := format('UPDATE %s AS t SET %s FROM %s AS s WHERE %s AND %s',
            target, pgchute._join_names(changed, '%1$I = s.%1$I'), plan.source, matches, to_update);
    ELSIF plan.keyed THEN
        -- Unless all $2 rows go in, those whose key is present are counted by file, in the snapshot of the INSERT.
        statements.inserting := format($q$
            WITH _pgchute_inserted AS (%s RETURNING 1)
            SELECT n, CASE WHEN n OPERATOR(pg_catalog.<>) $2 THEN (
                SELECT pg_catalog.jsonb_object_agg(file, kept)
                FROM (SELECT s._pgchute_file, pg_catalog.count(*) FROM %s AS s WHERE %s AND %s GROUP BY 1)
                    AS files (file, kept)) END
            FROM (SELECT pg_catalog.count(*) FROM _pgchute_inserted) AS inserted (n)$q$,
            statements.inserting, plan.source, chosen, present);
    END IF;
    RETURN statements;
END $$;

-- The statements and facts for merging a stage.
CREATE OR REPLACE FUNCTION pgchute._plan_merge(rules pgchute._merge_rules, stage regclass, columns text[])
RETURNS pgchute._merge_plan LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    plan pgchute._merge_plan;
    changed text[] := ARRAY(SELECT name FROM unnest(columns) AS name WHERE name <> ALL ((rules.key).columns));
BEGIN
    plan.rules := rules;
    plan.engine := pgchute._engine_of(target);
    plan.stage := stage;
    plan.source := pgchute._stage_source(stage);
    plan.columns := columns;
    plan.keyed := (rules.key).columns IS NOT NULL;
    plan.precedence := CASE
        WHEN rules.newer IS NOT NULL THEN format('s.%I DESC NULLS LAST, _pgchute_row', rules.newer)
        WHEN rules.updates THEN '_pgchute_row DESC'
        ELSE '_pgchute_row'
    END;
    -- In tgtype, 1 is FOR EACH ROW, 2 is BEFORE, 4 is INSERT and 16 is UPDATE.
    SELECT count(*) > 0, count(*) FILTER (WHERE tgtype & 19 = 19) > 0, count(*) FILTER (WHERE tgtype & 7 = 7) > 0
    INTO plan.has_triggers, plan.may_drop_updates, plan.may_drop_inserts
    FROM pg_trigger
    -- Before PostgreSQL 15, a partition's copy of its parent's trigger is internal too.
    -- So is the trigger that Citus has on TRUNCATE, which is 32 in tgtype.
    WHERE tgrelid = ANY (tree) AND (NOT tgisinternal OR tgconstraint = 0 AND tgtype & 32 = 0) AND tgenabled <> 'D';
    IF EXISTS (SELECT FROM pg_class WHERE oid = ANY (tree) AND relkind IN ('f', 'v')) THEN
        plan.may_drop_inserts := true;
    END IF;
    plan.self_referencing := pgchute._refers_to_itself(target);

    IF plan.keyed THEN
        plan.matches := pgchute._key_matches(rules.key, plan.source);
        plan.replaces := pgchute._replace_condition(plan, changed);
        plan.holds_clashes := rules.updates AND EXISTS (
            SELECT FROM pg_index WHERE indrelid = ANY (tree) AND NOT indimmediate);
    END IF;
    -- Sorting a whole stage is slow, and only triggers and defaults can tell the order.
    plan.order_shows := plan.has_triggers OR EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = target AND (atthasdef OR attidentity <> '') AND attgenerated = ''
          AND attname <> ALL (columns));
    plan.for_all := pgchute._write_statements(plan, changed, for_all => true, in_order => plan.order_shows);
    plan.for_some := pgchute._write_statements(plan, changed, for_all => false, in_order => true);
    RETURN plan;
END $$;

-- Whether a stage is so large that reading the target beats looking each key up. If so, it is analyzed.
CREATE OR REPLACE FUNCTION pgchute._choose_hashing(plan pgchute._merge_plan, total bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := (plan.rules).target;
    tables bigint := (SELECT count(*) FROM pgchute._heaps(target));
    lookups_in_bytes numeric;
BEGIN
    -- A trigger's own queries would be planned under the same settings. No hash join serves several ways to match.
    IF total * tables < 10000 OR plan.has_triggers OR cardinality(plan.matches) IS DISTINCT FROM 1 THEN
        RETURN false;
    END IF;
    -- Each lookup also resets the scan of every partition, which takes about as long as reading 16 bytes.
    lookups_in_bytes := 3 * pg_relation_size(plan.stage) + 16 * total * (tables - 1);
    IF lookups_in_bytes < pgchute._tree_size(target) THEN
        RETURN false;
    END IF;
    PERFORM pgchute._analyze_stage(plan.stage);
    RETURN true;
END $$;
