-- Dealing tasks to workers until all are done.

-- The outcome, or the error, of a worker that is no longer busy.
CREATE OR REPLACE FUNCTION pgchute._collect(job jsonb, link text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    detail text;
    hint text;
    context text;
BEGIN
    RETURN pgchute._dblink(job, 'dblink_get_result', link)::jsonb;
EXCEPTION WHEN query_canceled OR OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    RETURN jsonb_build_object('error', pgchute._error(SQLSTATE, SQLERRM, detail, hint, context));
END $$;

-- Starts a statement in a worker.
CREATE OR REPLACE FUNCTION pgchute._send_query(job jsonb, link text, statement text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._dblink(job, 'dblink_send_query', link, statement) <> '1' THEN
        RAISE connection_failure USING MESSAGE = 'a worker''s session has ended';
    END IF;
END $$;

-- Counts a worker's task, and commits it if the load is not atomic. The job fails if it has too many rejects.
CREATE OR REPLACE FUNCTION pgchute._accept(job jsonb, link text, tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job := pgchute._tally(job, tally);
    job := pgchute._fail(job, pgchute._overrun(job, false));
    -- A worker that committed by itself could take the load past its cap, or commit after its caller has gone.
    IF job -> 'stepwise' = 'true' AND NOT job ? 'error' THEN
        PERFORM pgchute._dblink(job, 'dblink_exec', link,
            format('SELECT pgchute._drop_stages(%s); COMMIT AND CHAIN; SET CONSTRAINTS ALL IMMEDIATE', job -> 'id'));
    END IF;
    RETURN job;
END $$;

-- Runs every task of a queue. The job comes back with their tallies, or with an error or a serial_reason.
CREATE OR REPLACE FUNCTION pgchute._dispatch(job jsonb, queue jsonb, links text[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    running jsonb[] := array_fill(NULL::jsonb, ARRAY[cardinality(links)]);
    outcome jsonb;
    -- After a failure, only earlier tasks go on, so that the error reported is the first in the file.
    failed jsonb;
    error jsonb;
    cutoff bigint := 9223372036854775807;
    busy text[];
    started timestamptz := clock_timestamp();
    watched timestamptz := started;
BEGIN
    LOOP
        busy := '{}';
        FOR w IN 1 .. cardinality(links) LOOP
            IF running[w] IS NOT NULL THEN
                CONTINUE WHEN (running[w] -> 'number')::bigint >= cutoff;
                IF pgchute._dblink(job, 'dblink_is_busy', links[w]) = '1' THEN
                    busy := busy || links[w];
                    CONTINUE;
                END IF;
                outcome := pgchute._collect(job, links[w]);
                IF outcome #>> '{error,code}' = '40P01' THEN
                    RETURN job || '{"serial_reason": "its workers ran into a deadlock, as they do over duplicate keys, and were rolled back"}';
                ELSIF outcome #>> '{error,code}' ^@ '57' OR outcome #>> '{error,code}' ^@ '08' THEN
                    RETURN pgchute._fail(job, (outcome -> 'error') - 'context');
                ELSIF outcome ? 'error' THEN
                    failed := running[w];
                    error := outcome -> 'error';
                    cutoff := failed -> 'number';
                    CONTINUE;
                END IF;
                job := pgchute._accept(job, links[w], outcome);
                IF job ? 'error' THEN
                    RETURN job;
                END IF;
                running[w] := NULL;
            END IF;
            CONTINUE WHEN failed IS NOT NULL;
            queue := pgchute._refill(job, queue);
            running[w] := queue #> '{tasks,0}';
            queue := queue #- '{tasks,0}';
            IF running[w] IS NOT NULL THEN
                busy := busy || links[w];
                PERFORM pgchute._send_query(job, links[w], format('SELECT pgchute._run_task(%L, %L)', pgchute._brief(job) || '{"worker": true}', running[w]));
            END IF;
        END LOOP;
        EXIT WHEN busy = '{}';
        IF clock_timestamp() > watched + '100 ms' THEN
            job := pgchute._announce(pgchute._watch_remote(job || coalesce(pgchute._watch(job), '{}')));
            EXIT WHEN job ?| '{serial_reason, error}';
            watched := clock_timestamp();
        END IF;
        -- Cut the next tasks while the workers are busy.
        IF failed IS NULL THEN
            queue := pgchute._refill(job, queue);
        END IF;
        -- Each poll takes time from the workers, so poll briskly only in a short load, or at its end.
        PERFORM pgchute._await(job, busy, CASE WHEN watched = started OR cardinality(busy) < cardinality(links) THEN 0.002 ELSE 0.005 END, 50);
    END LOOP;
    IF failed IS NOT NULL THEN
        PERFORM pgchute._dismiss(job, links);
        RETURN pgchute._fail(job - 'serial_reason', pgchute._explain(job, failed, error));
    END IF;
    RETURN job;
END $$;
