-- One COPY. Workers and the caller's own session run the same routine.

-- Binary COPY converts text from client_encoding, whatever its ENCODING option says.
CREATE OR REPLACE FUNCTION pgchute._run_task(job jsonb, task jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_encoding = 'UTF8' AS $$
DECLARE
    statement text := format('COPY %s (%s) FROM PROGRAM %L (FORMAT %s)',
        job ->> 'target',
        (SELECT string_agg(quote_ident(name), ', ' ORDER BY n)
         FROM jsonb_array_elements_text(task -> 'columns') WITH ORDINALITY AS c (name, n)),
        pgchute._command(job ->> 'folder', 'emit', (task - 'columns')::text),
        CASE WHEN (task #> '{chunk,text}')::boolean THEN 'text' ELSE 'binary' END);
    stored bigint;
BEGIN
    -- Triggers and defaults must run as they would under the caller's own COPY.
    PERFORM set_config('search_path', job ->> 'search_path', true);
    EXECUTE statement;
    GET DIAGNOSTICS stored = ROW_COUNT;
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    -- cat starts several times faster than the binary. If there is no outcome, it fails, and so does the load.
    RETURN jsonb_build_object('stored', stored) || pgchute._answer(pgchute._shell('cat',
        format('base/pgsql_tmp/%s/outcome.%s.%s', job ->> 'folder', task -> 'number', task #> '{chunk,text}')));
END $$;
COMMENT ON FUNCTION pgchute._run_task IS 'Internal: runs a task''s COPY and returns its outcome. If that has a "rest", it is the next task.';

-- Only a database that is not UTF-8 pays for this subtransaction.
CREATE OR REPLACE FUNCTION pgchute._run_task_recoding(job jsonb, task jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pgchute._run_task(job, task);
EXCEPTION WHEN OTHERS THEN
    RAISE;
END $$;
COMMENT ON FUNCTION pgchute._run_task_recoding IS 'Internal: _run_task for a worker, with errors sent only once client_encoding is back to the one that dblink expects.';

CREATE OR REPLACE FUNCTION pgchute._tally(job jsonb, task jsonb, outcome jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored bigint := outcome -> 'stored';
    -- A BEFORE trigger may drop rows.
    skipped bigint := (outcome -> 'skipped')::bigint + (outcome -> 'rows')::bigint - stored;
BEGIN
    PERFORM pgchute._tell(outcome -> 'notices');
    RETURN job || jsonb_build_object(
        'chunks', (job -> 'chunks')::integer + (NOT outcome ? 'rest')::integer,
        'rows_loaded', (job -> 'rows_loaded')::bigint + stored,
        'rows_skipped', (job -> 'rows_skipped')::bigint + skipped,
        'text_rows', (job -> 'text_rows')::bigint + stored * (task #> '{chunk,text}')::boolean::integer);
END $$;
COMMENT ON FUNCTION pgchute._tally IS 'Internal: adds a task''s outcome to the job''s totals.';
