-- Having the binary plan a job, cut its tasks and check its input at the end.

-- Keeps the target's columns as they are until the transaction ends, since binary COPY carries no types.
CREATE OR REPLACE FUNCTION pgchute._lock_target(target regclass, lock_mode text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    plain boolean := (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = target);
    locking text := format('LOCK ONLY %s IN %s MODE', target, coalesce(lock_mode, 'ROW EXCLUSIVE'));
BEGIN
    IF (pgchute._engine_of(target)).on_nodes THEN
        PERFORM pgchute._lock_here(locking);
    ELSIF plain AND (lock_mode IS NOT NULL OR has_table_privilege(target, 'INSERT')) THEN
        EXECUTE locking;
    ELSE
        -- EXPLAIN takes INSERT's lock where LOCK is refused: a foreign table, or grants on columns only.
        EXECUTE format('EXPLAIN INSERT INTO %s DEFAULT VALUES', target);
    END IF;
END $$;

-- Fails if the target's name has come to mean another table. With a schema_version, also if it did for a while.
CREATE OR REPLACE FUNCTION pgchute._check_target(id oid, name text, schema_version text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    renamed boolean;
    altered boolean;
BEGIN
    @renamed@ INTO renamed, altered;
    IF altered AND NOT renamed THEN
        @namesake@ INTO renamed;
    END IF;
    IF renamed THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s, or its schema, was renamed during the load', name);
    END IF;
END $$;

-- The columns that each file of a keyed job must supply, if the binary is to leave out the files that do not.
CREATE OR REPLACE FUNCTION pgchute._required_columns(job pgchute._job) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT (job.policy).keyed OR (job.arguments).on_file_error <> 'skip' THEN
        RETURN NULL;
    END IF;
    RETURN array_remove(
        (pgchute._unique_key(job.target::regclass, (job.arguments).key)).columns || (job.arguments).newer::text, NULL);
END $$;

-- The fields that each file must have for a job's expressions, if the binary is to leave out the files that do not.
CREATE OR REPLACE FUNCTION pgchute._required_fields(job pgchute._job, facts jsonb) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shaping pgchute._shaping;
BEGIN
    IF NOT (job.policy).shapes OR (job.arguments).on_file_error <> 'skip' THEN
        RETURN NULL;
    END IF;
    shaping := jsonb_populate_record(shaping, pgchute._request(job.folder, 'shaping', jsonb_build_object(
        'source', job.source, 'options', job.options, 'target', facts, 'arguments', job.arguments)));
    RETURN pgchute._needed_fields(job.target::regclass, shaping, job.search_path);
END $$;

-- The binary's plan for a job, with at most so many workers and further connections.
CREATE OR REPLACE FUNCTION pgchute._ask_plan(job pgchute._job, facts jsonb, workers integer, free_connections integer)
RETURNS pgchute._plan_answer LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    checkpoint pgchute._checkpoint := job.checkpoint;
    loaded jsonb;
    refused jsonb;
    label jsonb;
    warning text;
    answer pgchute._plan_answer;
BEGIN
    IF (job.arguments).skip_loaded THEN
        PERFORM pgchute._take_turn(job);
    END IF;
    IF (job.arguments).skip_loaded AND checkpoint.plan IS NULL THEN
        loaded := pgchute._loaded_files(job);
    END IF;
    IF (job.arguments).skip_loaded OR job.resumed_at IS NOT NULL THEN
        refused := pgchute._refused_files(job);
    END IF;
    -- The view progress gets this back.
    label := jsonb_build_object(
        'database', current_database(), 'role', job.role, 'pid', job.pid,
        'target', job.target, 'source', job.source, 'started_at', coalesce(job.resumed_at, job.started_at));
    answer := jsonb_populate_record(answer, pgchute._request(job.folder, 'plan', jsonb_build_object(
        'source', job.source, 'options', job.options, 'target', facts,
        'arguments', to_jsonb(job.arguments) || jsonb_build_object(
            'keys_first', job.keys_first, 'retries', job.retry_of IS NOT NULL, 'engine', job.engine),
        'kept', job.kept, 'required', pgchute._required_columns(job), 'fields', pgchute._required_fields(job, facts),
        'workers', workers, 'free_connections', free_connections,
        'loaded', loaded, 'refused', refused,
        'stored', checkpoint.plan, 'ledger', checkpoint.ledger, 'label', label)));
    PERFORM pgchute._raise_notices(answer.notices);
    FOREACH warning IN ARRAY coalesce(answer.warnings, '{}') LOOP
        RAISE WARNING 'pgchute: %', warning;
    END LOOP;
    IF answer.zone_wanted IS NOT NULL THEN
        PERFORM pgchute._put(job.folder, 'zone', pgchute._zone_facts(answer.zone_wanted));
    END IF;
    RETURN answer;
END $$;

-- Takes a job to phase serial or parallel. If it has a checkpoint, only the rest of the input is planned.
CREATE OR REPLACE FUNCTION pgchute._plan(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job.target;
    policy pgchute._policy := job.policy;
    -- Chunks can commit only in a worker, so a non-atomic load wants at least one.
    wants_workers boolean := job.requested_workers IS DISTINCT FROM 1 OR policy.non_atomic;
    mode_obstacle text := policy.serial_reason || coalesce('; ' || policy.serial_advice, '');
    obstacle text := CASE WHEN wants_workers THEN coalesce(mode_obstacle, job.obstacle) END;
    facts jsonb;
    answer pgchute._plan_answer;
    run pgchute._file_run;
BEGIN
    IF policy.replaces THEN
        -- This comes before the lock on the table, which would be in the way of another load's swap.
        PERFORM pgchute._take_turn_to_replace(target);
        target := job.target::regclass;
        IF wants_workers AND job.nested THEN
            obstacle := coalesce(obstacle,
                'the calling procedure could roll the swap back; CALL at top level for a parallel load');
        END IF;
    END IF;
    PERFORM pgchute._lock_target(target, policy.lock_mode);
    -- Another table may have taken the name while the lock was awaited. As with COPY, a new load goes into that one.
    IF job.in_history IS NOT TRUE THEN
        target := job.target::regclass;
        job.target_id := target;
    END IF;
    job.schema_version := (
        SELECT n.xmin::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = target);
    PERFORM pgchute._check_target(job.target_id, job.target, job.schema_version);
    -- A truncating load may have ended while the lock was awaited.
    IF job.resumed_at IS NOT NULL THEN
        PERFORM pgchute._check_not_superseded(job.id);
    END IF;
    facts := pgchute._target_facts(target);
    job.engine := pgchute._engine_of(target);
    PERFORM pgchute._make_durable(job.engine);
    job.shape := encode(sha256(convert_to(facts ->> 'columns', getdatabaseencoding())), 'hex');
    IF job.shape <> (job.checkpoint).shape THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the columns of table %s have changed since load %s was planned', target, job.id);
    END IF;
    IF policy.keyed OR policy.tolerant OR policy.shapes OR job.keys_first AND policy.rebuilds THEN
        PERFORM pgchute._check_mergeable(target);
    END IF;
    IF policy.keyed THEN
        job.key := pgchute._unique_key(target, (job.arguments).key);
        PERFORM pgchute._check_newer(target, job.key, (job.arguments).newer);
    END IF;

    IF wants_workers AND obstacle IS NULL THEN
        answer := pgchute._ask_plan(job, facts, job.requested_workers, pgchute._free_connections());
        IF policy.replaces AND NOT answer.use_workers AND answer.files > 0 THEN
            answer := pgchute._with_workers_for_twin(answer, target);
        END IF;
        IF answer.inspect_table THEN
            -- The plan's policy also knows the table's engine.
            obstacle := coalesce((answer.policy).serial_reason, pgchute._table_obstacle(target, job.nested, policy));
        END IF;
    ELSE
        answer := pgchute._ask_plan(job, facts, 1, 0);
    END IF;
    IF policy.shapes THEN
        job.shaping := answer.shaping;
        PERFORM pgchute._check_shaping((pgchute._settings_for_task(job)).rules, answer.samples);
        IF answer.inspect_table AND wants_workers THEN
            obstacle := coalesce(obstacle, pgchute._shaping_obstacle(job.shaping));
        END IF;
    END IF;
    FOREACH run IN ARRAY coalesce(answer.runs, '{}') LOOP
        -- A small file may turn out to hold no row, so the merge checks those.
        IF run.bytes > 65536 AND NOT policy.shapes THEN
            PERFORM pgchute._check_key((pgchute._settings_for_task(job)).rules, run.columns, run.path);
        END IF;
    END LOOP;

    -- The advice of the plan's policy suits the table's engine.
    IF obstacle = mode_obstacle THEN
        obstacle := policy.serial_reason || coalesce('; ' || (answer.policy).serial_advice, '');
    END IF;
    job.policy := answer.policy;
    job.retry_level := (answer.policy).first_level;
    job.plan := coalesce(answer.plan, job.plan);
    job.runs := answer.runs;
    job.queue := answer.queue;
    job.files := answer.files;
    job.files_skipped := answer.files_skipped;
    job.file_errors := answer.file_errors;
    job.bytes := answer.bytes;
    job.has_pipe := answer.has_pipe;
    job.workers := answer.workers;
    job.counters := coalesce((job.checkpoint).counters, job.counters);
    job.checkpoint := NULL;
    job.serial_reason := coalesce(obstacle, answer.serial_reason);
    IF answer.use_workers AND job.serial_reason IS NULL THEN
        job.phase := 'parallel';
    ELSE
        job.phase := 'serial';
        job.is_small := answer.is_small AND job.requested_workers IS NULL AND NOT policy.non_atomic;
    END IF;
    RETURN job;
END $$;

-- Plans what workers that have given up did not commit, for one session.
CREATE OR REPLACE FUNCTION pgchute._plan_again(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    job.requested_workers := 1;
    -- The history has no plan if the binary did not expect workers.
    IF (job.checkpoint).plan IS NULL THEN
        job.checkpoint.plan := pgchute._plan_in_folder(job.folder);
    END IF;
    -- A single worker cannot wait for another, and still commits chunk by chunk.
    IF (job.policy).non_atomic AND job.workers > 1 THEN
        RAISE NOTICE 'pgchute: going on with one worker, because %', job.serial_reason;
        RETURN pgchute._plan(job);
    END IF;
    job.obstacle := job.serial_reason;
    job := pgchute._plan(job);
    job.serial_reason := job.obstacle;
    RETURN job;
END $$;

-- Cuts more tasks if the queue has run out. It stays empty only at the end of the input.
CREATE OR REPLACE FUNCTION pgchute._refill(folder text, queue pgchute._queue) RETURNS pgchute._queue
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(queue.tasks) = 0 AND queue.next IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::pgchute._queue, pgchute._ask(folder, 'split', queue.next::text));
    END IF;
    RETURN queue;
END $$;

-- Checks that all of the input was read and has not changed. Returns the job with its inputs.
CREATE OR REPLACE FUNCTION pgchute._verify_input(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (job.counters).bytes_done <> job.bytes THEN
        RAISE internal_error USING
            MESSAGE = format('the chunks cover %s bytes of %s', (job.counters).bytes_done, job.bytes);
    END IF;
    PERFORM pgchute._check_target(job.target_id, job.target, job.schema_version);
    IF job.inputs IS NULL THEN
        job.inputs := pgchute._ask(job.folder, 'finish') -> 'inputs';
    END IF;
    RETURN job;
END $$;

-- The last task of a keyed job, after _verify_input. In the ledger it stands for all of the input.
CREATE OR REPLACE FUNCTION pgchute._merge_task(job pgchute._job) RETURNS pgchute._task
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    task pgchute._task;
BEGIN
    SELECT jsonb_object_agg(n - 1, input -> 'path'),
           jsonb_agg(jsonb_build_object(
               'file', n - 1, 'value', input -> 'checksum', 'read', input -> 'read', 'blank', input -> 'blank'))
    INTO task.paths, task.sums
    FROM jsonb_array_elements(job.inputs) WITH ORDINALITY AS i (input, n);
    task.number := -1;
    task.chunk := jsonb_build_object('file', 0, 'through', jsonb_array_length(job.inputs) - 1);
    task.runs := job.runs;
    task.staged := job.counters;
    RETURN task;
END $$;
