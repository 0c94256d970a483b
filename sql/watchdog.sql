-- Finding waits that can never end.

-- The cycles of waits that a load is in.
CREATE OR REPLACE FUNCTION pgchute._cycles(integer, bigint) RETURNS SETOF bigint
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
@cycles@
$$;

-- If the load must give way, the keys to add to its job. Otherwise null.
CREATE OR REPLACE FUNCTION pgchute._watch(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id bigint := job -> 'id';
    other bigint;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND locktype <> 'extend') THEN
        RETURN NULL;
    END IF;
    other := (SELECT min(cycle) FROM pgchute._cycles(pgchute._lock_class(), id) AS cycle);
    IF other = 0 THEN
        RETURN jsonb_build_object('serial_reason',
            'its workers had to wait for each other, as they do over a duplicate key or behind an ALTER TABLE, and were rolled back');
    ELSIF other < id THEN
        RETURN jsonb_build_object('state', 'failed', 'error', pgchute._error('40P01', 'deadlock detected',
            format('Load %s and the older load %s wait for each other''s rows.', id, other), 'Run this load again when the other has ended.'));
    END IF;
    RETURN NULL;
END $$;

-- The job, with a serial_reason if it has stalled. Waits on another server cannot be seen from here.
CREATE OR REPLACE FUNCTION pgchute._watch_remote(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    position text;
BEGIN
    IF job -> 'foreign' = 'false' OR clock_timestamp() < (job ->> 'probed_at')::timestamptz + '5 s' THEN
        RETURN job;
    END IF;
    position := concat_ws(' ', (pgchute._own_progress(job)).rows_read, job -> 'chunks');
    IF position = job ->> 'probed' THEN
        RETURN job || '{"serial_reason": "its workers stood still on a foreign server, as they do over a duplicate key, and were rolled back"}';
    END IF;
    RETURN job || jsonb_build_object('probed', position, 'probed_at', clock_timestamp());
END $$;
