-- Loading in the caller's session and transaction.

CREATE OR REPLACE FUNCTION pgchute._load_here(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    queue jsonb := job -> 'queue';
    task jsonb;
    outcome jsonb;
    detail text;
    hint text;
    context text;
BEGIN
    LOOP
        queue := pgchute._refill(job, queue);
        task := queue #> '{tasks,0}';
        queue := queue #- '{tasks,0}';
        EXIT WHEN task IS NULL;
        WHILE task IS NOT NULL LOOP
            outcome := pgchute._run_task(job, task);
            job := pgchute._tally(job, task, outcome);
            task := outcome -> 'rest';
        END LOOP;
    END LOOP;
    RETURN job || '{"state": "done"}';
EXCEPTION WHEN OTHERS THEN
    IF task IS NULL THEN
        RAISE;
    END IF;
    -- A cancel ends the program first and so arrives as its failure. It then strikes again in here.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    RETURN job || jsonb_build_object('state', 'failed',
        'error', pgchute._explain(job, task, pgchute._error(SQLSTATE, SQLERRM, detail, hint, context)));
END $$;
COMMENT ON FUNCTION pgchute._load_here IS 'Internal: runs all of a job''s tasks in one subtransaction.';
