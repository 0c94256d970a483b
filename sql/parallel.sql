-- A parallel load from first connection to last. dblink's links outlive errors, so every way out must close them.

CREATE OR REPLACE FUNCTION pgchute._load_in_parallel(planned jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job jsonb := planned || jsonb_build_object('dblink', pgchute._dblink_schema(), 'state', 'running');
    links text[];
    xids xid8[];
    committing boolean := false;
    detail text;
    hint text;
BEGIN
    IF job ->> 'dblink' IS NULL THEN
        RETURN planned || '{"serial_reason": "dblink is missing; CREATE EXTENSION dblink for a parallel load"}';
    END IF;
    -- One handler covers it all, so that a cancel has no gap to land in. The last two steps
    -- can be repeated, and a cancel restarts them. Cancelling again and again gives up on the commits.
    FOR attempt IN 1 .. 10 LOOP
        BEGIN
            IF attempt = 1 THEN
                BEGIN
                    -- A second cancel can leave links of an earlier call behind.
                    PERFORM pgchute._dismiss(job, pgchute._links(job));
                    job := job || pgchute._connect(job, (job -> 'workers')::integer + 1);
                    IF (job -> 'opened')::integer < 3 THEN
                        job := job || jsonb_build_object('serial_reason', format(
                            'workers could not connect (%s); a dblink server and user mapping named pgchute tell them how', job ->> 'refusal'));
                    ELSE
                        job := job || jsonb_build_object('workers', (job -> 'opened')::integer - 1);
                        IF job -> 'workers' < planned -> 'workers' THEN
                            RAISE NOTICE 'pgchute: only % workers could connect (%)', job -> 'workers', job ->> 'refusal';
                        END IF;
                        PERFORM pg_advisory_lock_shared(pgchute._lock_class(), (job -> 'id')::integer);
                        PERFORM pgchute._publish(job);
                        links := array_remove(pgchute._links(job), 'pgchute worker 0');
                        -- A deferred check could fail one COMMIT after another has succeeded.
                        xids := ARRAY(SELECT pgchute._dblink(job, 'dblink', link,
                            'BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SELECT pg_catalog.pg_current_xact_id()') FROM unnest(links) AS link);
                        job := pgchute._dispatch(job, links);
                    END IF;
                    IF job ->> 'state' = 'committing' THEN
                        PERFORM pgchute._publish(job);
                        IF pgchute._count_status(xids, 'in progress') < cardinality(xids) THEN
                            RAISE connection_failure USING MESSAGE = 'a worker''s session ended before the load could commit';
                        END IF;
                        committing := true;
                    END IF;
                EXCEPTION WHEN OTHERS THEN
                    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                    job := job || jsonb_build_object('state', 'failed', 'error', pgchute._error(SQLSTATE, SQLERRM, detail, hint));
                END;
            END IF;
            IF committing THEN
                PERFORM pgchute._commit(job, links, xids) WHERE attempt < 3;
                job := pgchute._settle(job, xids);
                committing := false;
            END IF;
            job := pgchute._wind_up(job);
            EXIT;
        EXCEPTION WHEN query_canceled THEN
            IF committing OR job ->> 'state' = 'done' THEN
                job := job || jsonb_build_object('too_late', pgchute._error(SQLSTATE, SQLERRM));
            ELSIF job ->> 'state' IN ('running', 'committing') THEN
                job := job || jsonb_build_object('state', 'failed', 'error', pgchute._error(SQLSTATE, SQLERRM));
            END IF;
        END;
    END LOOP;
    -- To start over in one session, the job keeps only its id and the reason.
    RETURN CASE WHEN job ->> 'state' = 'running'
        THEN planned || jsonb_strip_nulls(jsonb_build_object('id', job -> 'id', 'serial_reason', job -> 'serial_reason'))
        ELSE job END;
END $$;
COMMENT ON FUNCTION pgchute._load_in_parallel IS 'Internal: loads through workers. The job comes back ended, or untouched but for a serial_reason.';

CREATE OR REPLACE FUNCTION pgchute._wind_up(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._dismiss(job, array_remove(pgchute._links(job), 'pgchute worker 0'));
    IF job ? 'id' AND 'pgchute worker 0' = ANY (pgchute._links(job)) THEN
        BEGIN
            PERFORM pgchute._publish(job);
            job := job || '{"recorded": true}';
        EXCEPTION WHEN OTHERS THEN
            RAISE LOG 'pgchute: the clerk could not record load %: %', job -> 'id', SQLERRM;
        END;
    END IF;
    PERFORM pgchute._dismiss(job, pgchute._links(job));
    PERFORM pg_advisory_unlock_shared(classid::integer, objid::integer) FROM pg_locks
    WHERE locktype = 'advisory' AND classid = pgchute._lock_class()::oid AND objsubid = 2 AND pid = pg_backend_pid();
    RETURN job;
END $$;
COMMENT ON FUNCTION pgchute._wind_up IS 'Internal: records how a parallel load ended, and closes its links. It can be called again if it is cut short.';
