-- Finding waits that can never end. What to do about one is for policy.Watch in the binary to say.

-- The cycles of waits that a load is in.
CREATE OR REPLACE FUNCTION pgchute._cycles(integer, bigint, jsonb) RETURNS SETOF bigint
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
@cycles@
$$;

-- Tells the binary what was seen, as a policy.Waits. The job comes back running, restarting or failed.
CREATE OR REPLACE FUNCTION pgchute._follow_verdict(job pgchute._job, seen jsonb) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    verdict jsonb := pgchute._request(
        job.folder, 'watch', seen || jsonb_build_object('load', job.id, 'has_chunks', (job.engine).has_chunks));
BEGIN
    IF verdict ? 'restart' THEN
        RETURN pgchute._give_up(job, (verdict ->> 'restart') || ', and were rolled back');
    END IF;
    RETURN pgchute._fail(job, verdict -> 'error');
END $$;

-- Looks for a cycle of waits for locks. The job comes back running, unless it must give way.
CREATE OR REPLACE FUNCTION pgchute._watch_locks(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    on_nodes jsonb := pgchute._node_waits(job);
    other bigint;
BEGIN
    -- This costs far less than following the waits.
    IF on_nodes IS NULL AND NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND locktype <> 'extend') THEN
        RETURN job;
    END IF;
    other := (SELECT min(youngest) FROM pgchute._cycles(pgchute._lock_class(), job.id, on_nodes) AS youngest);
    IF other IS NULL THEN
        RETURN job;
    END IF;
    RETURN pgchute._follow_verdict(job, jsonb_build_object('cycle', other));
END $$;

-- Waits until a worker is no longer busy. The job comes back running, unless it must give way first.
CREATE OR REPLACE FUNCTION pgchute._await_watched(job pgchute._job, link text) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WHILE job.phase = 'running' AND pgchute._is_busy(link) LOOP
        PERFORM pgchute._await(ARRAY[link], 0.001, 100);
        IF pgchute._is_busy(link) THEN
            job := pgchute._watch_locks(job);
        END IF;
    END LOOP;
    RETURN job;
END $$;

-- Has a worker run one statement that may wait for a lock. The job comes back running, unless it must give way.
CREATE OR REPLACE FUNCTION pgchute._run_watched(job pgchute._job, link text, statement text) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF job.phase = 'running' THEN
        PERFORM pgchute._send_query(link, statement);
        job := pgchute._await_watched(job, link);
    END IF;
    IF job.phase = 'running' THEN
        PERFORM pgchute._dblink('dblink_get_result', link);
    END IF;
    RETURN job;
END $$;

-- Looks whether the workers have stood still, if their table has waits that no lock of this server shows.
CREATE OR REPLACE FUNCTION pgchute._watch_for_stall(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    due timestamptz := job.stall_checked_at + make_interval(secs => (job.policy).stall_seconds);
    position text;
    starved text;
BEGIN
    IF job.phase <> 'running' OR NOT (job.has_foreign OR (job.engine).on_nodes) OR clock_timestamp() < due THEN
        RETURN job;
    END IF;
    starved := pgchute._starved_workers(job);
    position := concat_ws(' ', (pgchute._own_progress(job.id)).rows_read, (job.counters).chunks, starved);
    IF position = job.stall_position AND job.has_foreign THEN
        RETURN pgchute._follow_verdict(job, '{"stalled": true}');
    ELSIF position = job.stall_position AND starved IS NOT NULL THEN
        RETURN pgchute._follow_verdict(job, '{"starved": true}');
    END IF;
    job.stall_position := position;
    job.stall_checked_at := clock_timestamp();
    RETURN job;
END $$;
