-- The COPYs of one chunk. Workers and the caller's own session run the same routine.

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

-- _run_copy for a worker, with errors sent only once client_encoding is back to the one that dblink expects.
--
-- Only a database that is not UTF-8 pays for this subtransaction.
CREATE OR REPLACE FUNCTION pgchute._run_copy_recoding(statement text, caller_path text) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pgchute._run_copy(statement, caller_path);
EXCEPTION WHEN OTHERS THEN
    RAISE;
END $$;

-- Copies a chunk's lanes to the target, or with more care to the stage, and judges what was set aside. Returns its
-- tally.
CREATE OR REPLACE FUNCTION pgchute._pour(job jsonb, task jsonb, care integer, stage regclass) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folder text := job ->> 'folder';
    chunk jsonb := task -> 'chunk';
    tally jsonb := jsonb_build_object('chunks', 1, 'bytes_done', task -> 'bytes', 'notices', '[]'::jsonb);
    statement text;
    stored bigint;
    outcome jsonb;
BEGIN
    WHILE chunk IS NOT NULL AND NOT pgchute._is_full(job, tally) LOOP
        statement := format('COPY %s (%s) FROM PROGRAM %L (FORMAT %s%s)',
            CASE care WHEN 0 THEN job ->> 'target' ELSE stage::text END,
            CASE care WHEN 0 THEN pgchute._list(task -> 'columns') ELSE pgchute._staged_columns(task -> 'columns') END,
            pgchute._command(folder, 'emit', jsonb_build_object('number', task -> 'number', 'chunk', chunk,
                'load', job -> 'id', 'care', care, 'tolerant', job -> 'tolerant', 'room', job -> 'room')::text),
            CASE WHEN chunk -> 'text' = 'true' THEN 'text' ELSE 'binary' END, CASE WHEN job -> 'freeze' = 'true' THEN ', FREEZE' END);
        IF job ? 'worker' AND getdatabaseencoding() <> 'UTF8' THEN
            stored := pgchute._run_copy_recoding(statement, job ->> 'search_path');
        ELSE
            stored := pgchute._run_copy(statement, job ->> 'search_path');
        END IF;
        -- If there is no outcome, this fails, and so does the load.
        outcome := pgchute._take(folder, 'outcome.' || (task ->> 'number'));
        tally := pgchute._add(tally, jsonb_build_object(
            'rows_loaded', CASE care WHEN 0 THEN stored ELSE 0 END,
            -- A BEFORE trigger may drop rows.
            'rows_skipped', (outcome -> 'skipped')::bigint + (outcome -> 'rows')::bigint - stored,
            'text_rows', CASE WHEN chunk -> 'text' = 'true' THEN stored ELSE 0 END))
            || jsonb_build_object('sums', outcome -> 'sums', 'inputs', outcome -> 'inputs', 'notices', tally -> 'notices' || coalesce(outcome -> 'notices', '[]'));
        FOR page IN 1 .. (outcome -> 'pages')::integer LOOP
            EXIT WHEN pgchute._is_full(job, tally);
            tally := pgchute._judge(job, stage, task -> 'columns', pgchute._take(folder, format('page.%s.%s', task -> 'number', page)) -> 'page', tally);
        END LOOP;
        IF outcome ? 'page' THEN
            tally := pgchute._judge(job, stage, task -> 'columns', outcome -> 'page', tally);
        END IF;
        chunk := outcome -> 'rest';
    END LOOP;
    RETURN tally;
END $$;

-- Loads a chunk with the least care that gets past its bad rows.
--
-- The levels of care are those of package cmd/internal/aside.
CREATE OR REPLACE FUNCTION pgchute._pour_tolerantly(job jsonb, task jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    least_care integer := (job ? 'key')::integer;
    care integer := greatest((job -> 'care')::integer, least_care);
    stage regclass;
    tally jsonb;
    unmerged bigint;
BEGIN
    LOOP
        stage := pgchute._stage_for(job, task);
        BEGIN
            tally := pgchute._pour(job, task, care, stage);
            unmerged := pgchute._count(tally, 'rows_rejected');
            IF NOT job ? 'key' AND (care > 0 OR tally ? 'staged') THEN
                tally := pgchute._merge(job, stage, task -> 'columns', tally);
            END IF;
            -- Of two rows with one key the first must stay, but a row that was set aside has come late.
            IF care = 0 AND tally -> 'clashed' = 'true' THEN
                RAISE unique_violation;
            END IF;
            -- The next chunk is probably like this one.
            RETURN tally || jsonb_build_object('care', CASE
                WHEN care = 2 AND tally ? 'unforeseen' THEN 2 WHEN care > 0 AND pgchute._count(tally, 'rows_rejected') > unmerged THEN 1 ELSE least_care END);
        EXCEPTION WHEN data_exception OR integrity_constraint_violation OR raise_exception THEN
            -- A stream that ends too early is no fault of a row.
            IF care = 2 OR SQLSTATE = '22P04' THEN
                RAISE;
            END IF;
            care := care + 1;
        END;
    END LOOP;
END $$;

-- Merges the stages of a keyed load, in order.
CREATE OR REPLACE FUNCTION pgchute._merge_runs(job jsonb, runs jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tally jsonb := '{}';
BEGIN
    FOR run IN 0 .. jsonb_array_length(runs) - 1 LOOP
        tally := pgchute._merge(job, pgchute._stage_for(job, jsonb_build_object('run', run)), runs -> run -> 'columns', tally);
    END LOOP;
    RETURN tally;
END $$;

-- Loads or stages a chunk, or merges the stages. Returns the tally.
CREATE OR REPLACE FUNCTION pgchute._run_task(job jsonb, task jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    number integer := task -> 'number';
    tally jsonb;
BEGIN
    job := job || jsonb_build_object('paths', task -> 'paths');
    IF task ? 'runs' THEN
        tally := pgchute._merge_runs(job, task -> 'runs');
    ELSIF job -> 'tolerant' = 'true' THEN
        tally := pgchute._pour_tolerantly(job, task);
    ELSIF job ? 'key' THEN
        tally := pgchute._pour(job, task, 1, pgchute._stage_for(job, task));
    ELSE
        tally := pgchute._pour(job, task, 0, NULL);
    END IF;
    IF tally ? 'last_reject' THEN
        tally := jsonb_set(tally, '{last_reject,path}', job #> ARRAY['paths', tally #>> '{last_reject,file}']);
        PERFORM pgchute._copy_rejects(job, number) WHERE job -> 'tolerant' = 'true' AND job -> 'recorded_if_failed' = 'true';
    END IF;
    IF job ? 'worker' AND (task ? 'runs' OR NOT job ? 'key') THEN
        PERFORM pgchute._enter(job, number, task -> 'chunk', CASE WHEN task ? 'runs' THEN pgchute._add(task -> 'staged', tally) ELSE tally END);
    END IF;
    RETURN tally - 'sums';
END $$;
