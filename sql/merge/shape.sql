-- Making rows of the target from a chunk's fields, by the arguments compute and filter.
--
-- The chunk is copied into a stage of its session, the input. The rows that fail the filter are deleted from that,
-- and so counted. The others go straight to the target, or else to an ordinary stage, from which they are merged.

-- Runs the statement of a step for some rows of the input, or with null for all unmarked ones.
-- If it fails on a row, it has no effect and the error comes back.
--
-- done counts the rows. For a filter on several files, by_file has them by file too.
CREATE OR REPLACE FUNCTION pgchute._try_step(
    step pgchute._shaping_step, tids tid[], OUT done bigint, OUT by_file jsonb, OUT error jsonb)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    chosen text := 'input._pgchute_mark IS NULL';
    counts_files boolean := step.filters AND step.several_files;
    statement text;
    detail text;
    hint text;
BEGIN
    IF tids IS NOT NULL THEN
        chosen := 'input.ctid OPERATOR(pg_catalog.=) ANY ($1)';
    END IF;
    IF step.filters THEN
        -- Only CASE keeps the filter from being tried on the other rows.
        statement := format('DELETE FROM %1$s AS input WHERE %2$s AND CASE WHEN %2$s THEN %3$s IS NOT TRUE END',
            step.input, chosen, pgchute._enclose((step.rules).shaping.filter));
    ELSE
        statement := concat_ws(' ', step.head, chosen, step.tail);
    END IF;
    IF counts_files THEN
        statement := format('
            WITH _pgchute_filtered AS (%s RETURNING _pgchute_file)
            SELECT pg_catalog.jsonb_object_agg(_pgchute_file, n)
            FROM (SELECT _pgchute_file, pg_catalog.count(*) AS n FROM _pgchute_filtered GROUP BY 1) AS files',
            statement);
    END IF;
    PERFORM set_config('search_path', (step.rules).search_path, true);
    IF counts_files THEN
        EXECUTE statement INTO by_file USING tids;
        done := pgchute._total_of_files(by_file);
    ELSE
        EXECUTE statement USING tids;
        GET DIAGNOSTICS done = ROW_COUNT;
    END IF;
EXCEPTION WHEN OTHERS THEN
    IF NOT pgchute._is_bad_row(SQLSTATE) OR pgchute._is_missing_object(SQLSTATE) THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    error := pgchute._error(SQLSTATE, pgchute._shorten(SQLERRM), pgchute._shorten(detail), pgchute._shorten(hint));
END $$;

-- The start of an INSERT that gives some columns to a stage, up to its WHERE. The rows get a mark, which may be null.
CREATE OR REPLACE FUNCTION pgchute._staging_head(step pgchute._shaping_step, columns text[], mark text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format('
        INSERT INTO %s (%s, _pgchute_mark)
        SELECT %s, input._pgchute_row, input._pgchute_file, input._pgchute_line, input._pgchute_raw, %L
        FROM %s AS input WHERE',
        step.stage, pgchute._stage_columns(columns), pgchute._shaped_values((step.rules).shaping, columns), mark,
        step.input);
END $$;

-- The computed column whose expression fails on a row, or null if that cannot be told.
CREATE OR REPLACE FUNCTION pgchute._failing_column(step pgchute._shaping_step, tid tid) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    computed text[] := ARRAY(SELECT jsonb_object_keys((step.rules).shaping.compute));
    name text;
BEGIN
    IF cardinality(computed) = 1 THEN
        RETURN computed[1];
    END IF;
    step.tail := NULL;
    FOREACH name IN ARRAY computed LOOP
        -- Only an INSERT converts the value as the failed statement did. The RAISE undoes it.
        step.head := pgchute._staging_head(step, ARRAY[name], NULL);
        BEGIN
            IF (pgchute._try_step(step, ARRAY[tid])).error IS NOT NULL THEN
                RETURN name;
            END IF;
            RAISE SQLSTATE 'PC005';
        EXCEPTION WHEN SQLSTATE 'PC005' THEN
            CONTINUE;
        END;
    END LOOP;
    RETURN NULL;
END $$;

-- Stages just the keys of some bad rows, so that a load that deletes keeps their stored rows.
-- Returns how many of them have a key that can be told.
CREATE OR REPLACE FUNCTION pgchute._stage_keys(step pgchute._shaping_step, tids tid[]) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pgchute._key := (step.rules).key;
BEGIN
    step.filters := false;
    step.head := format('WITH _pgchute_keys AS (%s', pgchute._staging_head(step, key.columns, 'invalid'));
    step.tail := format('RETURNING *) SELECT FROM _pgchute_keys AS s WHERE %s', pgchute._can_repeat(key));
    RETURN coalesce((pgchute._try_step(step, tids)).done, 0);
END $$;

-- Rejects a row of the input on which a step has failed.
CREATE OR REPLACE FUNCTION pgchute._reject_input(
    step pgchute._shaping_step, tid tid, error jsonb, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := step.rules;
    texts text[] := ARRAY(SELECT unnest((rules.shaping).text_fields) INTERSECT SELECT unnest(step.fields));
    ordinal bigint;
    file integer;
    line bigint;
    raw bytea;
    joined_texts text;
BEGIN
    EXECUTE format('
        SELECT _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw, concat(%s) FROM %s WHERE ctid = $1',
        coalesce(pgchute._join_names(texts, '%I COLLATE "C"'), 'NULL'), step.input)
    INTO STRICT ordinal, file, line, raw, joined_texts USING tid;
    IF step.filters THEN
        error := error || jsonb_build_object('message', 'filter: ' || (error ->> 'message'));
    ELSE
        error := error || jsonb_strip_nulls(jsonb_build_object('column', pgchute._failing_column(step, tid)));
    END IF;
    IF rules.deletes AND rules.tolerant THEN
        IF pgchute._may_hide_records(joined_texts) OR pgchute._stage_keys(step, ARRAY[tid]) = 0 THEN
            PERFORM pgchute._raise_keyless_reject(rules, file, line, error);
        END IF;
    ELSIF rules.notes_bad_keys AND rules.tolerant THEN
        PERFORM pgchute._stage_keys(step, ARRAY[tid]);
    END IF;
    EXECUTE format('DELETE FROM %s WHERE ctid = $1', step.input) USING tid;
    RETURN pgchute._reject_row(rules, findings, ordinal, file, line, raw, error);
END $$;

-- Takes some rows of the input through a step, or with null all unmarked ones.
-- If it fails, they are divided until each bad one is alone.
CREATE OR REPLACE FUNCTION pgchute._run_shaping_step(
    step pgchute._shaping_step, tids tid[], findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    half integer := cardinality(tids) / 2;
    result record;
BEGIN
    IF pgchute._over_budget(step.rules, findings) THEN
        RETURN findings;
    END IF;
    result := pgchute._try_step(step, tids);
    IF result.error IS NULL AND step.filters THEN
        findings.counters.filtered_rows := (findings.counters).filtered_rows + result.done;
        findings.counters.rows_skipped := (findings.counters).rows_skipped + result.done;
        findings.counters.skips_by_file := pgchute._add_by_file((findings.counters).skips_by_file, result.by_file);
    ELSIF result.error IS NULL THEN
        findings.counters.rows_staged := (findings.counters).rows_staged + result.done;
    ELSIF half = 0 THEN
        findings := pgchute._reject_input(step, tids[1], result.error, findings);
    ELSIF half > 0 THEN
        findings := pgchute._run_shaping_step(step, tids[:half], findings);
        findings := pgchute._run_shaping_step(step, tids[half + 1:], findings);
    ELSE
        FOR tids IN EXECUTE format('
            SELECT array_agg(ctid ORDER BY n)
            FROM (SELECT ctid, row_number() OVER (ORDER BY _pgchute_row) AS n FROM %s WHERE _pgchute_mark IS NULL) AS s
            GROUP BY n >> 8 ORDER BY n >> 8', step.input)
        LOOP
            findings := pgchute._run_shaping_step(step, tids, findings);
            EXIT WHEN pgchute._over_budget(step.rules, findings);
        END LOOP;
    END IF;
    RETURN findings;
END $$;

-- Inserts all rows of the input into the target. If one is bad, it inserts none and returns null.
CREATE OR REPLACE FUNCTION pgchute._insert_straight(
    step pgchute._shaping_step, columns text[], expected bigint, shuffled boolean)
RETURNS pgchute._counters LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := step.rules;
    plan pgchute._merge_plan := pgchute._plan_merge(rules, step.input::regclass, columns);
    result record;
BEGIN
    step.head := format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s AS input WHERE',
        rules.target, pgchute._join_names(columns), pgchute._shaped_values(rules.shaping, columns), step.input);
    IF plan.order_shows OR shuffled THEN
        step.tail := 'ORDER BY input._pgchute_row';
    END IF;
    result := pgchute._try_step(step, NULL);
    IF result.error IS NOT NULL THEN
        RETURN NULL;
    END IF;
    RETURN pgchute._account_for_rows(plan, expected, 0, 0, 0, result.done);
END $$;

-- An empty stage beside the input, for the rows of an append that may be bad. Returns its qualified name.
CREATE OR REPLACE FUNCTION pgchute._open_shaped_stage(step pgchute._shaping_step, columns text[]) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := step.input || '_s';
    unlogged boolean := (SELECT relpersistence = 'u' FROM pg_class WHERE oid = step.input::regclass);
BEGIN
    IF to_regclass(name) IS NULL THEN
        PERFORM pgchute._create_stage((step.rules).target::regclass, CASE WHEN unlogged THEN 'UNLOGGED' ELSE '' END,
            name, columns, (step.rules).search_path, optional => columns);
    ELSE
        EXECUTE format('TRUNCATE %s', name);
    END IF;
    RETURN name;
END $$;

-- Filters, computes and then stores or rejects the rows that a chunk has put in its input. A keyed load only
-- moves them to its keyed_stage. straight says that an append is to try all rows at once first.
CREATE OR REPLACE FUNCTION pgchute._shape_chunk(
    rules pgchute._merge_rules, input regclass, fields text[], keyed_stage regclass, straight boolean,
    findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shaping pgchute._shaping := rules.shaping;
    columns text[] := pgchute._filled_columns(shaping, fields);
    total bigint := (findings.counters).rows_staged;
    counted_before bigint := pgchute._rows_counted(findings.counters);
    step pgchute._shaping_step;
    invalid tid[];
    keyless bigint;
    remaining bigint;
    stored pgchute._counters;
BEGIN
    step.rules := rules;
    step.input := pgchute._qualified_name(input);
    step.fields := fields;
    step.several_files := (SELECT count(*) > 1 FROM jsonb_object_keys(rules.paths));
    step.stage := pgchute._qualified_name(keyed_stage);
    findings.counters.rows_staged := 0;
    IF pgchute._packed_table(input) IS NOT NULL OR pgchute._packed_table(keyed_stage) IS NOT NULL THEN
        PERFORM pgchute._raise_too_wide();
    END IF;

    -- A record that did not parse has left only its key.
    IF (rules.deletes OR rules.notes_bad_keys) AND (findings.counters).rows_rejected > 0 THEN
        EXECUTE format('SELECT array_agg(ctid) FROM %s WHERE _pgchute_mark IS NOT NULL', input) INTO invalid;
    END IF;
    IF invalid IS NOT NULL THEN
        keyless := cardinality(invalid) - pgchute._stage_keys(step, invalid);
    END IF;
    IF rules.deletes AND keyless > 0 THEN
        RAISE internal_error USING MESSAGE = 'could not stage the keys of the rejected rows';
    END IF;
    IF total = 0 THEN
        RETURN findings;
    END IF;

    step.filters := shaping.filter IS NOT NULL;
    IF step.filters THEN
        findings := pgchute._run_shaping_step(step, NULL, findings);
        step.filters := false;
    END IF;
    IF pgchute._over_budget(rules, findings) THEN
        RETURN findings;
    END IF;

    -- Only an expression that draws numbers can tell the order in which rows are staged.
    IF shaping.compute::text ILIKE '%nextval%' THEN
        step.tail := 'ORDER BY input._pgchute_row';
    END IF;
    remaining := total - (pgchute._rows_counted(findings.counters) - counted_before);
    IF straight AND keyed_stage IS NULL THEN
        stored := pgchute._insert_straight(step, columns, remaining, shuffled => findings.staged);
    END IF;
    IF stored.rows_loaded IS NOT NULL THEN
        findings.counters := pgchute._add(findings.counters, stored);
        RETURN findings;
    END IF;

    IF keyed_stage IS NULL THEN
        step.stage := pgchute._open_shaped_stage(step, columns);
        IF pgchute._packed_table(step.stage::regclass) IS NOT NULL THEN
            PERFORM pgchute._raise_too_wide();
        END IF;
    END IF;
    step.head := pgchute._staging_head(step, columns, NULL);
    findings := pgchute._run_shaping_step(step, NULL, findings);
    PERFORM pgchute._check_accounted_for(rules, findings,
        pgchute._rows_counted(findings.counters) - counted_before + (findings.counters).rows_staged, total);
    IF keyed_stage IS NULL THEN
        findings := pgchute._merge_stage(rules, step.stage::regclass, columns, findings);
    END IF;
    RETURN findings;
END $$;

-- Refuses a load with expressions whose stage would be packed.
CREATE OR REPLACE FUNCTION pgchute._raise_too_wide() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE too_many_columns USING
        MESSAGE = 'the rows are too wide for compute and filter',
        DETAIL = 'They take up to 1,595 columns or fields, with up to 7,800 bytes in those of fixed width.';
END $$;
