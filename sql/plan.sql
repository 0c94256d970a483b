-- Having the binary plan a job, cut its tasks and close it.

-- Keeps the target's columns as they are until the transaction ends.
CREATE OR REPLACE FUNCTION pgchute._lock_target(job jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job ->> 'target';
    plain boolean := (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = target);
BEGIN
    -- Binary COPY carries no types, so they must not change once they are read.
    IF plain AND job ->> 'mode' = 'truncate' THEN
        -- Two such loads that shared a lock would deadlock at their TRUNCATEs.
        EXECUTE format('LOCK ONLY %s IN SHARE ROW EXCLUSIVE MODE', target);
    ELSIF plain AND has_table_privilege(target, 'INSERT') THEN
        EXECUTE format('LOCK ONLY %s IN ROW EXCLUSIVE MODE', target);
    ELSE
        -- EXPLAIN takes the same lock where LOCK is refused: a foreign table, or grants on columns only.
        EXECUTE format('EXPLAIN INSERT INTO %s DEFAULT VALUES', target);
    END IF;
END $$;

-- The job with its sizes, workers and first queue of tasks. If it has an "earlier" plan, only the rest of that is
-- queued.
CREATE OR REPLACE FUNCTION pgchute._plan(job jsonb, workers integer, free_connections integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job ->> 'target';
    keyed boolean := job ->> 'mode' IN ('upsert', 'insert_new');
    earlier jsonb := job -> 'earlier';
    facts jsonb;
    shape text;
    loaded jsonb;
    reply jsonb;
BEGIN
    PERFORM pgchute._lock_target(job);
    facts := pgchute._target_facts(target);
    shape := encode(sha256(convert_to(facts ->> 'columns', getdatabaseencoding())), 'hex');
    IF shape <> earlier ->> 'shape' THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('the columns of table %s have changed since load %s was planned', target, job -> 'id');
    END IF;
    IF keyed OR job -> 'tolerant' = 'true' THEN
        PERFORM pgchute._check_mergeable(target);
    END IF;
    IF keyed THEN
        job := job || jsonb_build_object('key', pgchute._find_key(target, CASE WHEN job #> '{arguments,key}' IS NOT NULL
            THEN ARRAY(SELECT jsonb_array_elements_text(job #> '{arguments,key}')) END));
    END IF;
    IF job #> '{arguments,skip_loaded}' = 'true' AND earlier -> 'plan' IS NULL THEN
        loaded := pgchute._loaded_files(job);
    END IF;
    reply := pgchute._request(job ->> 'folder', 'plan', jsonb_build_object(
        'source', job -> 'source', 'options', job -> 'options', 'target', facts, 'workers', workers, 'free_connections', free_connections,
        'stepwise', job -> 'stepwise', 'tolerant', job -> 'tolerant', 'keyed', keyed, 'allow_empty', job #> '{arguments,allow_empty}',
        'loaded', loaded, 'stored', earlier -> 'plan', 'ledger', earlier -> 'ledger', 'label', jsonb_build_object(
            'database', current_database(), 'role', current_user, 'pid', pg_backend_pid(),
            'target', job -> 'target', 'source', job -> 'source', 'started_at', coalesce(job -> 'resumed_at', job -> 'started_at'))));
    PERFORM pgchute._tell(reply -> 'notices');
    IF reply ? 'zone_wanted' THEN
        PERFORM pgchute._send(job ->> 'folder', 'zone', pgchute._zone_facts(reply ->> 'zone_wanted'));
    END IF;
    IF keyed THEN
        -- The merge checks the small files, which may turn out to hold no row.
        PERFORM pgchute._check_key(job, run -> 'columns', run ->> 'path') FROM jsonb_array_elements(reply #> '{job,runs}') AS run WHERE (run -> 'bytes')::bigint > 65536;
    END IF;
    RETURN (job - 'earlier') || coalesce(earlier -> 'tally', '{}') || (reply -> 'job') || jsonb_build_object('shape', shape);
END $$;

-- Cuts more tasks if the queue has run out. It stays empty only at the end of the load.
CREATE OR REPLACE FUNCTION pgchute._refill(job jsonb, queue jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF queue -> 'tasks' = '[]' AND queue ? 'next' THEN
        RETURN pgchute._ask(job ->> 'folder', 'split', queue ->> 'next');
    END IF;
    RETURN queue;
END $$;

-- Checks that all of the input was read and has not changed. Returns the job with its "inputs".
CREATE OR REPLACE FUNCTION pgchute._finish(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF job -> 'bytes_done' <> job -> 'bytes' THEN
        RAISE internal_error USING MESSAGE = format('the chunks cover %s bytes of %s', job -> 'bytes_done', job -> 'bytes');
    END IF;
    RETURN CASE WHEN job ? 'inputs' THEN job ELSE job || pgchute._ask(job ->> 'folder', 'finish') END;
END $$;

-- The last task of a keyed job, after _finish. In the ledger it stands for all of the input.
CREATE OR REPLACE FUNCTION pgchute._merge_task(job jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'number', -1, 'runs', job -> 'runs', 'paths', jsonb_object_agg(n - 1, input -> 'path'),
            'chunk', jsonb_build_object('file', 0, 'through', count(*) - 1),
            'staged', pgchute._add('{}', job) || jsonb_build_object('sums', jsonb_agg(jsonb_build_object('file', n - 1, 'value', input -> 'checksum'))))
        FROM jsonb_array_elements(job -> 'inputs') WITH ORDINALITY AS i (input, n));
END $$;
