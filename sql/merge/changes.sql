-- Telling the staged rows that would change a stored row from those that would not.

-- Refuses a column by which rows cannot be compared, unless it is null.
CREATE OR REPLACE FUNCTION pgchute._check_newer(target regclass, key pgchute._key, newer text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    column_type regtype := (
        SELECT atttypid FROM pg_attribute WHERE attrelid = target AND attname = newer AND attnum > 0);
BEGIN
    IF newer IS NULL THEN
        RETURN;
    ELSIF column_type IS NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('newer names column "%s", which table %s does not have', newer, target);
    ELSIF newer = ANY (key.columns) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('newer names column "%s", which is part of the key and so never differs', newer);
    END IF;
    EXECUTE format('SELECT NULL::%s AS value WHERE false ORDER BY value', column_type);
EXCEPTION WHEN undefined_function THEN
    RAISE undefined_function USING
        MESSAGE = format('newer names column "%s", whose type %s has no order', newer, column_type);
END $$;

-- Some columns of a stored row t as a record, in the types that they have in a stage.
CREATE OR REPLACE FUNCTION pgchute._stored_record(plan pgchute._merge_plan, columns text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    staged regclass := coalesce(pgchute._packed_table(plan.stage), plan.stage);
BEGIN
    RETURN (
        SELECT format('ROW(%s)', string_agg(
            concat('t.', quote_ident(name), '::' || format_type(nullif(s.atttypid, t.atttypid), -1)), ', ' ORDER BY n))
        FROM unnest(columns) WITH ORDINALITY AS c (name, n)
        JOIN pg_attribute s ON s.attrelid = staged AND s.attname = name
        JOIN pg_attribute t ON t.attrelid = (plan.rules).target::regclass AND t.attname = name);
END $$;

-- The condition that a staged row s is to replace some columns of the stored row t, or null if it always is.
CREATE OR REPLACE FUNCTION pgchute._replace_condition(plan pgchute._merge_plan, changed text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := plan.rules;
BEGIN
    IF changed = '{}' THEN
        RETURN NULL;
    ELSIF rules.newer IS NOT NULL THEN
        -- Records compare as ORDER BY does, with no need to find an operator. NULL is older than any value.
        RETURN format('(s.%1$I IS DISTINCT FROM NULL AND
            (t.%1$I IS NOT DISTINCT FROM NULL OR pg_catalog.record_gt(ROW(s.%1$I), %2$s)))',
            rules.newer, pgchute._stored_record(plan, ARRAY[rules.newer]));
    ELSIF rules.skips_unchanged THEN
        -- This compares bytes, which serves for any type, and tells 1.0 from 1.00.
        RETURN format('pg_catalog.record_image_ne(ROW(%s), %s)',
            pgchute._join_names(changed, 's.%I'), pgchute._stored_record(plan, changed));
    END IF;
    RETURN NULL;
END $$;

-- Copies a stage without the unmarked rows that would leave their stored row as it is. Those rows are not locked.
CREATE OR REPLACE FUNCTION pgchute._copy_changes(plan pgchute._merge_plan, OUT work regclass, OUT total bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target text := pgchute._only((plan.rules).target::regclass);
    changes text;
    query text;
BEGIN
    SELECT string_agg(format('NOT EXISTS (SELECT FROM %s AS t WHERE %s AND s._pgchute_mark IS NULL AND NOT %s)',
        target, way, plan.replaces), ' AND ')
    INTO changes
    FROM unnest(plan.matches) AS way;
    changes := changes || $q$ AND s._pgchute_mark IS DISTINCT FROM 'invalid'$q$;
    IF pgchute._packed_table(plan.stage) IS NULL THEN
        query := format('SELECT * FROM %s AS s WHERE %s', plan.stage, changes);
    ELSE
        query := format('SELECT * FROM %s WHERE ctid = ANY (ARRAY(SELECT s.ctid FROM %s AS s WHERE %s))',
            plan.stage, plan.source, changes);
    END IF;
    PERFORM pgchute._analyze_stage(plan.stage);
    SELECT * INTO work, total FROM pgchute._fill_work_table(plan.rules, 'changes', query);
END $$;
