-- A job: the arguments of a load, and all that is learnt and counted on the way.

-- The named arguments of a load, as history keeps them. Null means the default.
CREATE OR REPLACE FUNCTION pgchute._arguments(
    mode text, key text[], max_errors bigint, max_error_percent numeric, atomic boolean, skip_loaded boolean, allow_empty boolean)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'mode', coalesce(mode, 'append'), 'key', key, 'max_errors', coalesce(max_errors, 0), 'max_error_percent', max_error_percent,
        'atomic', coalesce(atomic, true), 'skip_loaded', coalesce(skip_loaded, false), 'allow_empty', coalesce(allow_empty, false)));
END $$;

-- Refuses arguments that make no sense.
CREATE OR REPLACE FUNCTION pgchute._check_arguments(arguments jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mode text := arguments ->> 'mode';
    problem text := CASE
        WHEN mode NOT IN ('append', 'truncate', 'upsert', 'insert_new') THEN format('mode must be append, truncate, upsert or insert_new, not "%s"', mode)
        WHEN arguments ? 'key' AND mode IN ('append', 'truncate') THEN 'key needs mode upsert or insert_new'
        WHEN (arguments -> 'max_errors')::bigint < -1 THEN 'max_errors must be 0 or more, or -1 for any number'
        WHEN (arguments ->> 'max_error_percent')::numeric NOT BETWEEN 0 AND 100 THEN 'max_error_percent must be from 0 to 100'
        WHEN mode = 'truncate' AND arguments -> 'skip_loaded' = 'true' THEN 'mode truncate refuses skip_loaded, as it would drop the rows of the files left out'
        WHEN mode = 'truncate' AND arguments -> 'atomic' = 'false' THEN 'mode truncate refuses atomic => false, as a failure would lose the old rows'
    END;
BEGIN
    IF problem IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = problem;
    END IF;
END $$;

-- Refuses a read-only transaction, which a clerk or workers would sidestep.
CREATE OR REPLACE FUNCTION pgchute._check_writable() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING MESSAGE = 'cannot load in a read-only transaction';
    END IF;
END $$;

-- The job for a call of load or copy.
CREATE OR REPLACE FUNCTION pgchute._new_job(target regclass, source text, options jsonb, arguments jsonb, caller_path text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_errors bigint := arguments -> 'max_errors';
    -- A percentage alone sets no limit on the number.
    cap bigint := CASE WHEN max_errors > 0 OR max_errors = 0 AND NOT arguments ? 'max_error_percent' THEN max_errors END;
BEGIN
    IF target IS NULL OR source IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'target and source must not be null';
    END IF;
    PERFORM pgchute._check_arguments(arguments);
    PERFORM pgchute._check_writable();
    RETURN jsonb_build_object(
        'target', target::text, 'target_id', target::oid, 'incarnation', pgchute._incarnation(),
        'source', source, 'options', coalesce(options, '{}'), 'arguments', arguments,
        'mode', arguments -> 'mode', 'cap', cap, 'tolerant', cap IS DISTINCT FROM 0,
        -- The one merge of a keyed load is its only commit.
        'stepwise', arguments -> 'atomic' = 'false' AND arguments ->> 'mode' = 'append',
        'role', current_user, 'pid', pg_backend_pid(), 'search_path', caller_path, 'folder', pgchute._new_folder(),
        'started_at', clock_timestamp(), 'workers', 1) || pgchute._no_rows();
END $$;

-- A tally with every counter at zero.
CREATE OR REPLACE FUNCTION pgchute._no_rows() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{"chunks": 0, "bytes_done": 0, "rows_loaded": 0, "rows_updated": 0, "rows_skipped": 0, "rows_rejected": 0, "text_rows": 0}'::jsonb;

-- As much of a job as its next task needs.
CREATE OR REPLACE FUNCTION pgchute._brief(job jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'id', job -> 'id', 'target', job -> 'target', 'folder', job -> 'folder', 'search_path', job -> 'search_path',
        'mode', job -> 'mode', 'key', job -> 'key', 'freeze', job -> 'freeze', 'tolerant', job -> 'tolerant', 'care', job -> 'care',
        'recorded_if_failed', job ? 'caller', 'room', (job ->> 'cap')::bigint - (job -> 'rows_rejected')::bigint));
END $$;

-- Adds a task's tally to the job's.
CREATE OR REPLACE FUNCTION pgchute._tally(job jsonb, tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._tell(tally -> 'notices');
    RETURN pgchute._add(job, tally) || jsonb_strip_nulls(jsonb_build_object('care', tally -> 'care', 'inputs', tally -> 'inputs'));
END $$;

-- The job as failed, unless the error is null.
CREATE OR REPLACE FUNCTION pgchute._fail(job jsonb, error jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN CASE WHEN error IS NULL THEN job ELSE job || jsonb_build_object('state', 'failed', 'error', error) END;
END $$;
