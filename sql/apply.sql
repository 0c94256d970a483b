-- The statements that move staged rows to the target. They run on the caller's
-- search_path, as triggers and defaults must, and so name each operator's schema.

-- The job with the statements and facts for merging a stage.
CREATE OR REPLACE FUNCTION pgchute._prepare_merge(job jsonb, stage regclass, columns jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job ->> 'target';
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    matches text := job #>> '{key,matches}';
    changes text := pgchute._list(columns - ARRAY(SELECT jsonb_array_elements_text(job #> '{key,columns}')), '%1$I = s.%1$I');
    triggers boolean := EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (tree) AND NOT tgisinternal AND tgenabled <> 'D');
    -- Sorting a whole stage is dear, and only triggers and defaults can tell.
    ordered boolean := triggers OR EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = target AND (atthasdef OR attidentity <> '') AND attgenerated = '' AND NOT columns ? attname);
BEGIN
    RETURN job || jsonb_build_object(
        'stage', stage::text, 'triggers', triggers,
        'precedence', CASE job ->> 'mode' WHEN 'upsert' THEN '_pgchute_row DESC' ELSE '_pgchute_row' END,
        'self_referencing', EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY (tree) AND confrelid = ANY (tree)),
        'blame', (
            SELECT jsonb_object_agg(name, attname) FROM (
                SELECT conname, conrelid, conkey FROM pg_constraint WHERE conrelid = ANY (tree)
                UNION ALL
                SELECT relname, indrelid, (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = ANY (tree)
            ) AS named (name, relid, attnums)
            JOIN pg_attribute ON attrelid = relid AND ARRAY[attnum] = attnums)
    ) || (
        SELECT jsonb_object_agg(scope, jsonb_build_object(
            'update', CASE WHEN job ->> 'mode' = 'upsert' AND changes IS NOT NULL THEN
                format('UPDATE %s AS t SET %s FROM %s AS s WHERE %s AND %s', pgchute._only(target), changes, stage, filter, matches) END,
            'insert', format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %s AS s WHERE %s %s %s',
                target, pgchute._list(columns), stage, filter,
                CASE WHEN matches IS NOT NULL THEN format('AND NOT EXISTS (SELECT FROM %s AS t WHERE %s)', pgchute._only(target), matches) END,
                CASE WHEN ordered OR scope = 'piece' THEN 'ORDER BY s._pgchute_row' END)))
        FROM (VALUES
            ('piece', 's.ctid OPERATOR(pg_catalog.=) ANY ($1)'),
            -- The range of ctids is a way to scan the stage with enable_seqscan off.
            ('whole', 's.ctid OPERATOR(pg_catalog.>) ''(0,0)''::pg_catalog.tid AND s._pgchute_mark IS NULL')) AS scopes (scope, filter));
END $$;

-- Whether a stage is so large that reading the target beats looking each key up. If so, it is analyzed.
CREATE OR REPLACE FUNCTION pgchute._prepare_hashing(merge jsonb, total bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_statistics_target = 1 AS $$
BEGIN
    -- A trigger's own queries would be planned under the same settings.
    IF total < 10000 OR merge -> 'triggers' = 'true' OR NOT merge ? 'key' OR 3 * pg_relation_size((merge ->> 'stage')::regclass)
        < (SELECT sum(pg_relation_size(part)) FROM pgchute._tree((merge ->> 'target')::regclass) AS part)
    THEN
        RETURN false;
    END IF;
    EXECUTE 'ANALYZE ' || (merge ->> 'stage');
    RETURN true;
END $$;

-- Stores some staged rows, or with null all unmarked ones. Returns their tally, or the "error" of a bad row with
-- nothing stored.
--
-- A target that is empty at first would otherwise be scanned anew for each row, as it grows.
CREATE OR REPLACE FUNCTION pgchute._apply(merge jsonb, tids tid[], expected bigint) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_nestloop = on SET jit = off AS $$
DECLARE
    scope text := CASE WHEN tids IS NULL THEN 'whole' ELSE 'piece' END;
    updating text := merge #>> ARRAY[scope, 'update'];
    inserting text := merge #>> ARRAY[scope, 'insert'];
    updated bigint := 0;
    inserted bigint := 0;
    detail text;
    hint text;
    "column" text;
    "constraint" text;
BEGIN
    IF tids IS NULL AND merge -> 'hashed' = 'true' THEN
        PERFORM set_config('enable_nestloop', 'off', true), set_config('enable_seqscan', 'on', true);
    END IF;
    PERFORM set_config('search_path', merge ->> 'search_path', true);
    -- Unlike ON CONFLICT, two statements can update from a file that lacks a NOT NULL column, and draw no serial for an update.
    IF updating IS NOT NULL THEN
        EXECUTE updating USING tids;
        GET DIAGNOSTICS updated = ROW_COUNT;
    END IF;
    IF pg_catalog.int8lt(updated, expected) THEN
        EXECUTE inserting USING tids;
        GET DIAGNOSTICS inserted = ROW_COUNT;
    END IF;
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    IF updating IS NOT NULL AND updated + inserted < expected AND merge -> 'triggers' = 'false' THEN
        RAISE unique_violation USING MESSAGE = 'another session inserted this key at the same time';
    END IF;
    RETURN jsonb_build_object('rows_loaded', updated + inserted, 'rows_updated', updated);
EXCEPTION WHEN data_exception OR integrity_constraint_violation OR raise_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, "column" = COLUMN_NAME, "constraint" = CONSTRAINT_NAME;
    RETURN jsonb_build_object('error', pgchute._error(SQLSTATE, SQLERRM, detail, hint) || jsonb_strip_nulls(jsonb_build_object(
        'column', coalesce(nullif("column", ''), merge #>> ARRAY['blame', "constraint"]), 'constraint', nullif("constraint", ''))));
END $$;
