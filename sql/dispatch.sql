-- Dealing tasks to workers until all are done.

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
COMMENT ON FUNCTION pgchute._collect IS 'Internal: the outcome, or the error, of a worker that is no longer busy.';

CREATE OR REPLACE FUNCTION pgchute._dispatch(job jsonb, links text[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    queue jsonb := job -> 'queue';
    brief jsonb := jsonb_build_object('target', job -> 'target', 'folder', job -> 'folder', 'search_path', job -> 'search_path');
    routine text := CASE getdatabaseencoding() WHEN 'UTF8' THEN '_run_task' ELSE '_run_task_recoding' END;
    running jsonb[] := array_fill(NULL::jsonb, ARRAY[cardinality(links)]);
    task jsonb;
    outcome jsonb;
    -- After a failure, only earlier tasks go on, so that the error reported is the first in the file.
    failed jsonb;
    error jsonb;
    cutoff bigint := 9223372036854775807;
    busy text[];
    started timestamptz := clock_timestamp();
    watched timestamptz := started;
    verdict jsonb;
BEGIN
    LOOP
        busy := '{}';
        FOR w IN 1 .. cardinality(links) LOOP
            task := NULL;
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
                    RETURN job || jsonb_build_object('state', 'failed', 'error', (outcome -> 'error') - 'context');
                ELSIF outcome ? 'error' THEN
                    failed := running[w];
                    error := outcome -> 'error';
                    cutoff := failed -> 'number';
                    CONTINUE;
                END IF;
                job := pgchute._tally(job, running[w], outcome);
                task := outcome -> 'rest';
            END IF;
            IF task IS NULL AND failed IS NULL THEN
                queue := pgchute._refill(job, queue);
                task := queue #> '{tasks,0}';
                queue := queue #- '{tasks,0}';
            END IF;
            running[w] := task;
            IF task IS NOT NULL THEN
                busy := busy || links[w];
                IF pgchute._dblink(job, 'dblink_send_query', links[w], format('SELECT pgchute.%I(%L, %L)', routine, brief, task)) <> '1' THEN
                    RAISE connection_failure USING MESSAGE = 'a worker''s session has ended';
                END IF;
            END IF;
        END LOOP;
        EXIT WHEN busy = '{}';
        IF clock_timestamp() > watched + '100 ms' THEN
            verdict := pgchute._watch(job);
            EXIT WHEN verdict IS NOT NULL;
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
        RETURN job || jsonb_build_object('state', 'failed', 'error', pgchute._explain(job, failed, error));
    END IF;
    RETURN job || coalesce(verdict, '{"state": "committing"}');
END $$;
COMMENT ON FUNCTION pgchute._dispatch IS 'Internal: runs every task. The job comes back committing, failed, or with a serial_reason.';
