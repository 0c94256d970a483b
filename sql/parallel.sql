-- A load through workers, from first connection to last. dblink's links outlive errors, so every way out must close them.

-- Connects the clerk and the workers. The job comes back with its id, or with a serial_reason.
CREATE OR REPLACE FUNCTION pgchute._open(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted integer := job -> 'workers';
BEGIN
    -- A second cancel can leave links of an earlier call behind.
    PERFORM pgchute._dismiss(job, pgchute._links(job));
    job := job || jsonb_build_object('settings', pgchute._settings((job ->> 'target')::regclass, pgchute._value_settings()));
    job := job || pgchute._connect(job, wanted + 1);
    job := job || jsonb_build_object('workers', (job -> 'opened')::integer - 1, 'kept_settings', pgchute._lasting(job -> 'settings'));
    IF (job -> 'workers')::integer < (CASE WHEN job -> 'stepwise' = 'true' THEN 1 ELSE 2 END) THEN
        RETURN job || jsonb_build_object('serial_reason', format(
            'workers could not connect (%s); a dblink server and user mapping named pgchute tell them how', job ->> 'refusal'));
    ELSIF (job -> 'workers')::integer < wanted THEN
        RAISE NOTICE 'pgchute: only % workers could connect (%)', job -> 'workers', job ->> 'refusal';
    END IF;
    RETURN job || '{"published": true, "began": true}';
END $$;

-- Does all that comes before the commit. Returns the links and transactions to commit, and the job as committing, done,
-- failed or with a serial_reason.
CREATE OR REPLACE FUNCTION pgchute._work(job jsonb, queue jsonb, INOUT links text[], OUT worked jsonb, OUT xids xid8[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stopped constant text[] := '{serial_reason, error}';
BEGIN
    IF job ? 'key' THEN
        -- Each staged chunk commits, for the merge to see it. No other session reads a stage.
        PERFORM pgchute._dblink(job, 'dblink', links[1], format('SELECT pgchute._make_stages(%L, %L)', pgchute._brief(job), job -> 'runs'));
    ELSE
        xids := pgchute._begin(job, links);
    END IF;
    job := pgchute._dispatch(job, queue, links);
    IF NOT job ?| stopped THEN
        job := pgchute._finish(job);
    END IF;
    IF NOT job ?| stopped AND job ? 'key' THEN
        links := links[1:1];
        xids := pgchute._begin(job, links);
        job := pgchute._dispatch(job, jsonb_build_object('tasks', jsonb_build_array(pgchute._merge_task(job))), links);
    END IF;
    IF NOT job ?| stopped THEN
        job := pgchute._fail(job, pgchute._overrun(job, true));
    END IF;
    IF NOT job ?| stopped AND (job ? 'key' OR job -> 'tolerant' = 'true') THEN
        PERFORM pgchute._dblink(job, 'dblink', link, format('SELECT pgchute._drop_stages(%s)', job -> 'id')) FROM unnest(links) AS link;
    END IF;
    IF NOT job ?| stopped AND job -> 'two_phase' = 'true' THEN
        job := pgchute._prepare_all(job, links);
    END IF;
    worked := CASE WHEN job ?| stopped THEN job ELSE job || jsonb_build_object('state', CASE job -> 'stepwise' WHEN 'true' THEN 'done' ELSE 'committing' END) END;
END $$;

-- Loads through workers. The job comes back ended, or with a serial_reason and, if chunks have committed, what is
-- "earlier".
CREATE OR REPLACE FUNCTION pgchute._load_in_parallel(planned jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    job jsonb := planned - 'queue' || jsonb_build_object('dblink', pgchute._dblink_schema(), 'state', 'running');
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
                    job := pgchute._choose_commit(job);
                    IF NOT job ? 'serial_reason' THEN
                        job := pgchute._open(job);
                    END IF;
                    IF NOT job ? 'serial_reason' THEN
                        PERFORM pg_advisory_lock_shared(pgchute._lock_class(), (job -> 'id')::integer);
                        PERFORM pgchute._publish(job);
                        job := job - '{plan, kept_settings}'::text[];
                        SELECT * INTO links, job, xids FROM pgchute._work(job, planned -> 'queue', array_remove(pgchute._links(job), 'pgchute worker 0'));
                    END IF;
                    IF job ->> 'state' = 'committing' THEN
                        PERFORM pgchute._publish(job - 'inputs');
                        IF pgchute._count_status(xids, 'in progress') < cardinality(xids) THEN
                            RAISE connection_failure USING MESSAGE = 'a worker''s session ended before the load could commit';
                        END IF;
                        committing := true;
                    END IF;
                EXCEPTION WHEN OTHERS THEN
                    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
                    job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail, hint));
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
                job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM));
            END IF;
        END;
    END LOOP;
    IF job ->> 'state' <> 'running' THEN
        RETURN job;
    END IF;
    -- To start over, the job keeps only what the attempt has left in the history.
    RETURN planned || (SELECT jsonb_object_agg(key, value) FROM jsonb_each(job) WHERE key IN ('id', 'published', 'serial_reason', 'earlier'));
END $$;

-- Records how a load through workers ended, and closes its links. It can be called again if it is cut short.
CREATE OR REPLACE FUNCTION pgchute._wind_up(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id bigint := job -> 'id';
    detail text;
BEGIN
    PERFORM pgchute._dismiss(job, array_remove(pgchute._links(job), 'pgchute worker 0'));
    IF job ? 'began' THEN
        BEGIN
            IF job ->> 'state' = 'running' THEN
                -- The load goes on without these sessions, and must not look abandoned.
                PERFORM pg_advisory_xact_lock_shared(pgchute._lock_class(), id::integer);
                job := job || jsonb_build_object('earlier', pgchute._tell_clerk(job, format('SELECT pgchute._rewind(%s)', id))::jsonb);
            ELSE
                PERFORM pgchute._publish(job);
                job := job || '{"recorded": true}';
            END IF;
            -- The history must say so first, or a crash in between would commit the rest.
            IF job ->> 'state' IN ('running', 'failed') AND (job -> 'two_phase' = 'true' OR job ? 'key') THEN
                PERFORM pgchute._mend(job, id);
            END IF;
        EXCEPTION WHEN OTHERS THEN
            RAISE LOG 'pgchute: the clerk could not record load %: %', id, SQLERRM;
            IF job ->> 'state' = 'running' THEN
                GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
                job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail));
            END IF;
        END;
    END IF;
    PERFORM pgchute._dismiss(job, pgchute._links(job));
    PERFORM pgchute._unlock(id);
    RETURN job;
END $$;

-- Releases this session's lock on a load, with no warning if it holds none.
CREATE OR REPLACE FUNCTION pgchute._unlock(load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
BEGIN
    PERFORM pg_advisory_unlock_shared(pgchute._lock_class(), load::integer);
END $$;
