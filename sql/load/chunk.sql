-- Running one task. Workers and the caller's own session use the same routines.

-- Runs a COPY and returns its rows.
--
-- Binary COPY converts text from client_encoding, whatever its ENCODING option says.
CREATE OR REPLACE FUNCTION pgchute._run_copy(statement text, caller_path text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_encoding = 'UTF8' AS $$
DECLARE
    stored bigint;
BEGIN
    -- Triggers and defaults must run as they would under the caller's own COPY.
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE statement;
    GET DIAGNOSTICS stored = ROW_COUNT;
    RETURN stored;
END $$;

-- _run_copy for a worker in a database that is not UTF-8.
--
-- The handler delays an error until client_encoding is back to the one that dblink expects.
CREATE OR REPLACE FUNCTION pgchute._run_copy_recoding(statement text, caller_path text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._run_copy(statement, caller_path);
EXCEPTION WHEN OTHERS THEN
    RAISE;
END $$;

-- Runs one COPY of a chunk, or of the rest of one, into the target or the stage. Returns the rows stored.
CREATE OR REPLACE FUNCTION pgchute._copy_once(
    settings pgchute._task_settings, task pgchute._task, level pgchute._retry_level, stage regclass)
RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := settings.rules;
    request jsonb := jsonb_build_object(
        'number', task.number, 'chunk', task.chunk, 'load', rules.load_id,
        'level', level, 'tolerant', rules.tolerant, 'error_budget', rules.error_budget);
    destination text;
    statement text;
BEGIN
    IF level = 'direct' THEN
        destination := format('%s (%s)', rules.target, pgchute._join_names(task.columns));
    ELSIF pgchute._packed_table(stage) IS NOT NULL THEN
        -- COPY cannot fill this stage, so every record is deferred.
        request := request || '{"level": "row_by_row"}';
        destination := format('%s (%s)', stage, pgchute._stage_columns('{}'));
    ELSE
        destination := format('%s (%s)', stage, pgchute._stage_columns(task.columns));
    END IF;
    statement := format('COPY %s FROM PROGRAM %L (FORMAT %s%s)',
        destination, pgchute._command(settings.folder, 'emit', request::text),
        CASE WHEN task.chunk -> 'text' = 'true' THEN 'text' ELSE 'binary' END,
        CASE WHEN settings.use_freeze THEN ', FREEZE' END);
    IF settings.in_worker AND getdatabaseencoding() <> 'UTF8' THEN
        RETURN pgchute._run_copy_recoding(statement, rules.search_path);
    END IF;
    RETURN pgchute._run_copy(statement, rules.search_path);
END $$;

-- Puts the large records that a COPY has deferred in a table of this session, and returns that.
CREATE OR REPLACE FUNCTION pgchute._copy_large(settings pgchute._task_settings, task pgchute._task) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text := pgchute._shell('cat', format('base/pgsql_tmp/%s/large.%s', settings.folder, task.number));
    large regclass;
BEGIN
    settings.policy.keyed := false;
    task.columns := '{}';
    large := pgchute._open_stage(settings, task);
    PERFORM pgchute._run_copy_recoding(
        pgchute._copy_large_statement(large, format('PROGRAM %L', command)), 'pg_catalog, pg_temp');
    RETURN large;
END $$;

-- Copies a chunk at one retry level, and validates the records that the binary has deferred.
--
-- A chunk starts as binary COPY. At a value that only the server can convert, the rest follows as text.
CREATE OR REPLACE FUNCTION pgchute._copy_chunk(
    settings pgchute._task_settings, task pgchute._task, level pgchute._retry_level, stage regclass)
RETURNS pgchute._outcome LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := settings.rules;
    findings pgchute._findings := pgchute._no_findings();
    outcome pgchute._outcome;
    emitted pgchute._emit_answer;
    stored bigint;
    page jsonb;
    large regclass;
BEGIN
    findings.counters.chunks := 1;
    findings.counters.bytes_done := task.bytes;
    IF (settings.policy).shapes THEN
        level := greatest(level, 'staged');
    END IF;
    WHILE task.chunk IS NOT NULL AND NOT pgchute._over_budget(rules, findings) LOOP
        stored := pgchute._copy_once(settings, task, level, stage);
        -- If the binary has left no answer, this fails, and so does the load.
        emitted := jsonb_populate_record(NULL::pgchute._emit_answer,
            pgchute._read_answer(settings.folder, 'outcome.' || task.number));
        IF level = 'direct' THEN
            findings.counters.rows_loaded := (findings.counters).rows_loaded + stored;
        ELSE
            findings.counters.rows_staged := (findings.counters).rows_staged + stored;
        END IF;
        IF task.chunk -> 'text' = 'true' THEN
            findings.counters.text_rows := (findings.counters).text_rows + stored;
        END IF;
        findings.counters.blank_records := (findings.counters).blank_records + emitted.skipped;
        -- A BEFORE trigger may drop rows.
        findings.counters.rows_skipped := (findings.counters).rows_skipped + emitted.skipped + emitted.rows - stored;

        -- Rows that go straight to the target need no stage, so a clean chunk has none.
        IF stage IS NULL AND (emitted.pages > 0 OR emitted.page IS NOT NULL) THEN
            stage := pgchute._open_stage(settings, task);
        END IF;
        IF emitted.large THEN
            large := pgchute._copy_large(settings, task);
        END IF;
        FOR n IN 1 .. emitted.pages LOOP
            EXIT WHEN pgchute._over_budget(rules, findings);
            page := pgchute._read_answer(settings.folder, format('page.%s.%s', task.number, n)) -> 'page';
            findings := pgchute._validate_rows(rules, stage, task.columns, page, findings, large);
        END LOOP;
        IF emitted.page IS NOT NULL THEN
            findings := pgchute._validate_rows(rules, stage, task.columns, emitted.page, findings, large);
        END IF;

        outcome.notices := outcome.notices || emitted.notices;
        outcome.sums := emitted.sums;
        outcome.inputs := emitted.inputs;
        task.chunk := emitted.rest;
    END LOOP;
    outcome.findings := findings;
    RETURN outcome;
END $$;

-- Takes the rows that a chunk has put in its stage to the target, or in a keyed load to the stage of that.
CREATE OR REPLACE FUNCTION pgchute._shape_task(
    settings pgchute._task_settings, task pgchute._task, level pgchute._retry_level, stage regclass,
    findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._shape_chunk(
        settings.rules, stage, task.columns, pgchute._keyed_stage(settings)::regclass, level = 'direct', findings);
END $$;

-- Loads a chunk at the lowest retry level that gets past its bad rows. The policy's rules lead from level to level.
CREATE OR REPLACE FUNCTION pgchute._copy_with_retries(settings pgchute._task_settings, task pgchute._task)
RETURNS pgchute._outcome LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    policy pgchute._policy := settings.policy;
    wanted pgchute._retry_level := settings.retry_level;
    rule pgchute._retry_rule;
    stage regclass;
    outcome pgchute._outcome;
    findings pgchute._findings;
    refused boolean;
BEGIN
    LOOP
        SELECT * INTO STRICT rule FROM unnest(policy.retry_rules) WHERE level = wanted;
        stage := CASE WHEN rule.level <> 'direct' OR policy.shapes THEN pgchute._open_stage(settings, task) END;
        BEGIN
            outcome := pgchute._copy_chunk(settings, task, rule.level, stage);
            findings := outcome.findings;
            IF policy.shapes THEN
                findings := pgchute._shape_task(settings, task, rule.level, stage, findings);
            -- A keyed load merges once, at its end.
            ELSIF NOT policy.keyed AND (rule.level <> 'direct' OR findings.staged) THEN
                stage := pgchute._stage_of(settings, task)::regclass;
                findings := pgchute._merge_stage(settings.rules, stage, task.columns, findings);
            END IF;
            IF findings.clashed AND rule.repeat_on_clash THEN
                RAISE unique_violation;
            END IF;
            EXIT;
        EXCEPTION WHEN OTHERS THEN
            -- 22P04 is a stream that ends too early, which is no fault of a row.
            IF rule.on_bad_row IS NULL OR NOT pgchute._is_bad_row(SQLSTATE) OR SQLSTATE = '22P04' THEN
                RAISE;
            END IF;
            wanted := rule.on_bad_row;
        END;
    END LOOP;
    refused := (findings.counters).rows_rejected > (outcome.findings).counters.rows_rejected;
    outcome.findings := findings;
    outcome.retry_level := greatest(
        policy.first_level,
        CASE WHEN refused THEN rule.if_refused END,
        CASE WHEN findings.unforeseen THEN rule.if_unforeseen END);
    RETURN outcome;
END $$;

-- Merges the stage of a keyed load.
CREATE OR REPLACE FUNCTION pgchute._run_merge(settings pgchute._task_settings, task pgchute._task)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := settings.rules;
    stage regclass := pgchute._keyed_stage(settings);
    outdated pgchute._counters := pgchute._no_rows();
    findings pgchute._findings;
BEGIN
    rules.work_prefix := pgchute._private_prefix(settings);
    rules.work_persistence := pgchute._task_persistence(settings);
    IF rules.notes_bad_keys AND settings.retry_of IS NOT NULL AND (task.staged).rows_staged > 0 THEN
        outdated := (pgchute._reject_outdated(rules, stage, settings.retry_of)).counters;
        rules.error_budget := rules.error_budget - outdated.rows_rejected;
    END IF;
    findings := pgchute._merge_runs(rules, stage, task.runs, (task.staged).rows_staged - outdated.rows_rejected);
    IF rules.notes_bad_keys AND (task.staged).rows_rejected + (findings.counters).rows_rejected > 0
        AND NOT pgchute._over_budget(rules, findings)
    THEN
        PERFORM pgchute._mark_last_rejects(rules, stage, settings.retry_of);
    END IF;
    findings.counters := pgchute._add(outdated, findings.counters);
    RETURN findings;
END $$;

-- Loads or stages a chunk, or merges the stage.
CREATE OR REPLACE FUNCTION pgchute._run_task(settings pgchute._task_settings, task pgchute._task)
RETURNS pgchute._outcome LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    policy pgchute._policy := settings.policy;
    stage regclass;
    outcome pgchute._outcome;
    skipped bigint;
    reject jsonb;
BEGIN
    settings.rules.paths := task.paths;
    PERFORM pgchute._check_target(settings.target_id, (settings.rules).target, settings.schema_version);
    IF task.runs IS NOT NULL THEN
        outcome.findings := pgchute._run_merge(settings, task);
    ELSIF policy.tolerant THEN
        outcome := pgchute._copy_with_retries(settings, task);
    ELSE
        IF policy.keyed OR policy.shapes THEN
            stage := pgchute._open_stage(settings, task);
        END IF;
        outcome := pgchute._copy_chunk(settings, task, policy.first_level, stage);
        IF policy.shapes THEN
            outcome.findings := pgchute._shape_task(settings, task, policy.first_level, stage, outcome.findings);
        END IF;
    END IF;
    -- This chunk is about to commit, which a session's own stage must not.
    IF policy.shapes AND policy.keyed AND settings.in_worker THEN
        PERFORM pgchute._drop_own_stages((settings.rules).load_id, (settings.rules).search_path);
    END IF;
    PERFORM pgchute._check_target(settings.target_id, (settings.rules).target, settings.schema_version);

    -- What the server has skipped of a chunk can be put down to a file only if the chunk has no other.
    skipped := (outcome.findings).counters.rows_skipped - (outcome.findings).counters.blank_records;
    IF skipped > 0 AND task.chunk -> 'file' = task.chunk -> 'through' THEN
        outcome.findings.counters.skips_by_file := jsonb_build_object(task.chunk ->> 'file', skipped);
    END IF;

    reject := (outcome.findings).counters.last_reject;
    IF reject IS NOT NULL THEN
        reject := reject || jsonb_build_object('path', task.paths -> (reject ->> 'file'));
        outcome.findings.counters.last_reject := reject;
        IF settings.save_rejects THEN
            PERFORM pgchute._save_rejects((settings.rules).load_id, settings.folder, task.number);
        END IF;
    END IF;
    RETURN outcome;
END $$;
