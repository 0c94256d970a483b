-- Making a job, and its plan.

CREATE OR REPLACE FUNCTION pgchute._new_job(target regclass, source text, options jsonb, caller_path text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF target IS NULL OR source IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'target and source must not be null';
    END IF;
    -- Workers would sidestep this.
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot load in a read-only transaction';
    END IF;
    RETURN jsonb_build_object(
        'target', target::text, 'source', source, 'options', coalesce(options, '{}'),
        'role', current_user, 'pid', pg_backend_pid(), 'search_path', caller_path, 'folder', pgchute._new_folder(),
        'started_at', clock_timestamp(), 'workers', 1, 'chunks', 0, 'rows_loaded', 0, 'rows_skipped', 0, 'text_rows', 0);
END $$;
COMMENT ON FUNCTION pgchute._new_job IS 'Internal: the job for a call of load or copy.';

CREATE OR REPLACE FUNCTION pgchute._plan(job jsonb, workers integer, free_connections integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job ->> 'target';
    folder text := job ->> 'folder';
    reply jsonb;
BEGIN
    -- Binary COPY carries no types, so they must not change once they are read.
    -- EXPLAIN takes the same lock where LOCK is refused: a foreign table, or grants on columns only.
    IF has_table_privilege(target, 'INSERT') AND (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = target) THEN
        EXECUTE format('LOCK ONLY %s IN ROW EXCLUSIVE MODE', target);
    ELSE
        EXECUTE format('EXPLAIN INSERT INTO %s DEFAULT VALUES', target);
    END IF;
    PERFORM pgchute._send(folder, 'request', jsonb_build_object(
        'source', job -> 'source', 'options', job -> 'options', 'target', pgchute._target_facts(target),
        'workers', workers, 'free_connections', free_connections));
    reply := pgchute._ask(folder, 'plan');
    PERFORM pgchute._tell(reply -> 'notices');
    IF reply ? 'zone_wanted' THEN
        PERFORM pgchute._send(folder, 'zone', pgchute._zone_facts(reply ->> 'zone_wanted'));
    END IF;
    RETURN reply -> 'job' || jsonb_build_object('queue', reply -> 'queue');
END $$;
COMMENT ON FUNCTION pgchute._plan IS 'Internal: has the binary plan a job. Returns the keys to add to it: sizes, workers and the first queue of tasks.';

CREATE OR REPLACE FUNCTION pgchute._refill(job jsonb, queue jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF queue -> 'tasks' = '[]' AND queue ? 'next' THEN
        RETURN pgchute._ask(job ->> 'folder', 'split', queue ->> 'next');
    END IF;
    RETURN queue;
END $$;
COMMENT ON FUNCTION pgchute._refill IS 'Internal: cuts more tasks if the queue has run out. It stays empty only at the end of the load.';
