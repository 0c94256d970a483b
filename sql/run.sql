-- What load, copy, resume and check share.

-- The job with its plan, for one session if there is a reason.
CREATE OR REPLACE FUNCTION pgchute._prepare(job jsonb, workers integer, serial_reason text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wants_workers boolean := workers IS DISTINCT FROM 1 OR job -> 'stepwise' = 'true';
BEGIN
    IF wants_workers AND job ->> 'mode' = 'truncate' THEN
        serial_reason := 'mode truncate keeps the old rows on failure, which takes one transaction; TRUNCATE first for a parallel load';
    END IF;
    IF NOT wants_workers THEN
        RETURN pgchute._plan(job, 1, 0);
    ELSIF serial_reason IS NOT NULL THEN
        RETURN pgchute._plan(job, 1, 0) || jsonb_build_object('serial_reason', serial_reason);
    END IF;
    job := pgchute._plan(job, workers, pgchute._free_connections());
    -- Looking the table over takes as long as loading a small file that has one session anyway.
    IF job -> 'linked' = 'true' OR (job -> 'bytes')::bigint > 1000000 OR job -> 'options' ? 'chunk_size' THEN
        serial_reason := pgchute._serial_reason((job ->> 'target')::regclass, job #> '{caller,nested}' = 'true', job ->> 'mode' = 'upsert');
    END IF;
    RETURN job || jsonb_strip_nulls(jsonb_build_object('serial_reason', serial_reason));
END $$;

-- Plans and loads. A failure comes back in the job's "error", and a cancel that came after the commit in "too_late".
CREATE OR REPLACE FUNCTION pgchute._run(job jsonb, workers integer, serial_reason text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    -- Each turn takes one step: plan, load through workers, or load here.
    WHILE NOT job ? 'state' LOOP
        IF job ? 'queue' AND job -> 'linked' = 'true' AND NOT job ? 'serial_reason' THEN
            -- This stays outside the handler, which could record as failed a load that has committed.
            job := pgchute._load_in_parallel(job);
            CONTINUE;
        END IF;
        BEGIN
            IF job ? 'queue' AND job ? 'earlier' THEN
                -- Workers have given up. A single one cannot wait for a sibling, and still commits chunk by chunk.
                IF job -> 'stepwise' = 'true' AND job -> 'workers' <> '1' THEN
                    RAISE NOTICE 'pgchute: going on with one worker, because %', job ->> 'serial_reason';
                    job := job - 'serial_reason';
                END IF;
                job := pgchute._prepare(job - '{queue, runs, serial_reason}'::text[], 1, job ->> 'serial_reason')
                    || jsonb_strip_nulls(jsonb_build_object('serial_reason', job -> 'serial_reason'));
            ELSIF NOT job ? 'queue' THEN
                job := pgchute._prepare(job, workers, serial_reason);
            ELSE
                IF job ? 'serial_reason' AND NOT job ? 'freeze' THEN
                    RAISE NOTICE 'pgchute: loading in this session%, because %',
                        CASE WHEN job -> 'stepwise' = 'true' THEN ' and in one transaction' ELSE '' END, job ->> 'serial_reason';
                END IF;
                job := job - 'plan' || jsonb_build_object('workers', 1, 'id', coalesce((job -> 'id')::bigint, nextval('pgchute._load_id')));
                job := pgchute._load_here(job);
            END IF;
        EXCEPTION WHEN query_canceled OR OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
            job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
        END;
    END LOOP;
    RETURN job;
END $$;

-- Removes the folder of a job that has ended.
CREATE OR REPLACE FUNCTION pgchute._close(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cancel jsonb := pgchute._clean(job ->> 'folder');
BEGIN
    IF cancel IS NOT NULL AND job ->> 'state' = 'done' THEN
        PERFORM pgchute._raise(cancel) WHERE NOT job ? 'began';
        job := job || jsonb_build_object('too_late', cancel);
    END IF;
    RETURN job;
END $$;
