-- Loading in the caller's session and transaction.

-- Empties the target and its partitions, and no other table.
CREATE OR REPLACE FUNCTION pgchute._truncate(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text := 'TRUNCATE ' || pgchute._only((job ->> 'target')::regclass);
BEGIN
    -- For the table's triggers.
    PERFORM set_config('search_path', job ->> 'search_path', true);
    EXECUTE statement;
END $$;

-- Runs the deferred checks now, and all later ones at once.
CREATE OR REPLACE FUNCTION pgchute._check_deferred(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config('search_path', job ->> 'search_path', true);
    SET CONSTRAINTS ALL IMMEDIATE;
END $$;

-- Runs all of a job's tasks in one subtransaction. If it comes back with no state, call this again.
CREATE OR REPLACE FUNCTION pgchute._load_here(planned jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job jsonb := planned - 'queue';
    queue jsonb := planned -> 'queue';
    -- Only a transaction that is this call alone may have its deferred checks run early.
    alone boolean := job #> '{caller,alone}' = 'true';
    task jsonb;
    overrun jsonb;
    detail text;
    hint text;
    context text;
BEGIN
    -- With no file to load, the old rows stay.
    IF job ->> 'mode' = 'truncate' AND job -> 'files' <> '0' THEN
        PERFORM pgchute._truncate(job);
        -- FREEZE needs the subtransaction of the TRUNCATE, which a tolerant chunk leaves.
        job := jsonb_build_object('freeze', job -> 'tolerant' = 'false' AND (SELECT relkind = 'r' FROM pg_class WHERE oid = (job ->> 'target_id')::oid)) || job;
    END IF;
    PERFORM pgchute._check_deferred(job) WHERE alone AND job -> 'tolerant' = 'true';
    PERFORM pgchute._make_stages(job, job -> 'runs') WHERE job ? 'runs';
    WHILE overrun IS NULL LOOP
        queue := pgchute._refill(job, queue);
        task := queue #> '{tasks,0}';
        queue := queue #- '{tasks,0}';
        EXIT WHEN task IS NULL;
        job := pgchute._tally(job, pgchute._run_task(pgchute._brief(job), task));
        task := NULL;
        job := pgchute._announce(job);
        overrun := pgchute._overrun(job, false);
    END LOOP;
    IF overrun IS NULL THEN
        job := pgchute._finish(job);
        IF job ? 'runs' THEN
            job := pgchute._tally(job, pgchute._run_task(pgchute._brief(job), pgchute._merge_task(job)));
        END IF;
        overrun := pgchute._overrun(job, true);
    END IF;
    PERFORM pgchute._raise(overrun);
    PERFORM pgchute._drop_stages((job -> 'id')::bigint) WHERE job ? 'runs' OR job -> 'tolerant' = 'true';
    PERFORM pgchute._check_deferred(job) WHERE alone;
    RETURN job || '{"state": "done"}';
EXCEPTION WHEN OTHERS THEN
    IF overrun IS NOT NULL THEN
        RETURN pgchute._fail(job, overrun);
    ELSIF task IS NULL THEN
        RAISE;
    ELSIF SQLSTATE = '25000' AND job -> 'freeze' = 'true' THEN
        -- The caller has a cursor open, or a snapshot.
        RETURN planned || '{"freeze": false}';
    END IF;
    -- A cancel ends the program first and so arrives as its failure. It then strikes again in here.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    RETURN pgchute._fail(job, pgchute._explain(job, task, pgchute._error(SQLSTATE, SQLERRM, detail, hint, context)));
END $$;
