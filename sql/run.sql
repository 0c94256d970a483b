-- What load and copy share.

CREATE OR REPLACE FUNCTION pgchute._prepare(job jsonb, workers integer, serial_reason text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF workers IS DISTINCT FROM 1 THEN
        serial_reason := coalesce(serial_reason, pgchute._serial_reason((job ->> 'target')::regclass, (job -> 'nested')::boolean));
    END IF;
    IF workers = 1 OR serial_reason IS NOT NULL THEN
        RETURN job || pgchute._plan(job, 1, 0) || jsonb_strip_nulls(jsonb_build_object('serial_reason', serial_reason));
    END IF;
    RETURN job || pgchute._plan(job, workers, pgchute._free_connections());
END $$;
COMMENT ON FUNCTION pgchute._prepare IS 'Internal: the job with its plan, for one session if there is a reason.';

CREATE OR REPLACE FUNCTION pgchute._run(job jsonb, workers integer, serial_reason text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    detail text;
    hint text;
    cancel jsonb;
BEGIN
    -- Each turn takes one step: plan, load in parallel, or load here.
    WHILE NOT job ? 'state' LOOP
        IF (job -> 'workers')::integer > 1 AND NOT job ? 'serial_reason' THEN
            -- This stays outside the handler, which could record as failed a load that has committed.
            job := pgchute._load_in_parallel(job);
            CONTINUE;
        END IF;
        BEGIN
            IF NOT job ? 'queue' THEN
                job := pgchute._prepare(job, workers, serial_reason);
            ELSE
                IF job ? 'serial_reason' THEN
                    RAISE NOTICE 'pgchute: loading in this session, because %', job ->> 'serial_reason';
                END IF;
                job := job || '{"workers": 1}';
                job := pgchute._load_here(job);
            END IF;
        EXCEPTION WHEN query_canceled OR OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
            job := job || jsonb_build_object('state', 'failed', 'error', pgchute._error(SQLSTATE, SQLERRM, detail, hint));
        END;
    END LOOP;
    cancel := pgchute._clean(job ->> 'folder');
    IF cancel IS NOT NULL AND job ->> 'state' = 'done' THEN
        PERFORM pgchute._raise(cancel) WHERE job -> 'workers' = '1';
        job := job || jsonb_build_object('too_late', cancel);
    END IF;
    RETURN job;
END $$;
COMMENT ON FUNCTION pgchute._run IS 'Internal: plans, loads and cleans up. A failure comes back in the job''s "error", and a cancel that came after the commit in "too_late".';
