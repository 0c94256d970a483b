-- Taking up a load that did not finish.

-- Takes a load back to what it has committed, and returns that as a _checkpoint in jsonb.
CREATE OR REPLACE FUNCTION pgchute._rewind(load bigint) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    checkpoint pgchute._checkpoint;
BEGIN
    -- The chunks that are not in the table will be read again, and find their rejects again.
    -- Number -1 is a merge, which stands for all of them.
    DELETE FROM pgchute._rejects
    WHERE load_id = load
      AND NOT EXISTS (SELECT FROM pgchute._ledger WHERE load_id = load AND number = -1)
      AND ordinal >> 40 NOT IN (SELECT number FROM pgchute._ledger WHERE load_id = load);
    SELECT plan, shape, settings, search_path
    INTO checkpoint.plan, checkpoint.shape, checkpoint.settings, checkpoint.search_path
    FROM pgchute._plans WHERE load_id = load;
    SELECT jsonb_agg(jsonb_build_object(
        'number', number, 'chunk', chunk, 'sums', tally -> 'sums', 'rows', rows_loaded + rows_rejected))
    INTO checkpoint.ledger
    FROM pgchute._ledger, jsonb_populate_record(pgchute._no_rows(), tally) WHERE load_id = load;
    checkpoint.counters := pgchute._ledger_total(load);
    RETURN to_jsonb(checkpoint);
END $$;

-- The sum of a load's rows in the ledger.
CREATE OR REPLACE FUNCTION pgchute._ledger_total(load bigint) RETURNS pgchute._counters
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    total pgchute._counters := pgchute._no_rows();
    each jsonb;
BEGIN
    -- A stored tally may leave out the counters that are zero.
    FOR each IN SELECT tally FROM pgchute._ledger WHERE load_id = load LOOP
        total := pgchute._add(total, jsonb_populate_record(pgchute._no_rows(), each));
    END LOOP;
    RETURN total;
END $$;

-- A load's latest row of history in jsonb, or null. Its key "partial" says that part of the load may be in the table.
CREATE OR REPLACE FUNCTION pgchute._latest(load bigint) RETURNS jsonb
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT to_jsonb(h) || jsonb_build_object('partial',
        state IN ('committing', 'interrupted') OR EXISTS (SELECT FROM pgchute._ledger WHERE load_id = load))
    FROM pgchute._history h WHERE id = load ORDER BY revision DESC LIMIT 1
$$;

-- The table of a load, or null if it is gone.
CREATE OR REPLACE FUNCTION pgchute._target_of(entry pgchute._history) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT oid FROM pgchute._load_tables JOIN pg_class ON oid = relation WHERE load_id = entry.id);
END $$;

-- Whether the merge of a load has committed, and no load of its table has begun since.
CREATE OR REPLACE FUNCTION pgchute._lacks_only_its_record(load bigint, target oid) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT EXISTS (SELECT FROM pgchute._ledger WHERE load_id = load AND number = -1) AND NOT EXISTS (
        SELECT FROM pgchute._load_tables WHERE load_id > load AND relation IN (SELECT pgchute._relatives(target)))
$$;

-- The table of a load, unless resuming could lose or repeat rows.
CREATE OR REPLACE FUNCTION pgchute._resumable_target(entry pgchute._history, partial boolean) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    arguments pgchute._arguments := pgchute._override(pgchute._default_arguments(), entry.arguments);
    policy pgchute._policy := pgchute._ask_policy(pgchute._new_folder(), arguments, NULL);
    target regclass;
    tree oid[];
    why text;
BEGIN
    target := pgchute._target_of(entry);
    tree := ARRAY(SELECT pgchute._tree(target));
    IF entry.role <> current_user THEN
        why := format('it belongs to role %I; SET ROLE first', entry.role);
    ELSIF target IS NULL THEN
        PERFORM pgchute._check_not_superseded(entry.id);
        why := format('its table %s no longer exists, has been replaced, or was not found by a restore', entry.target);
    ELSIF entry.arguments ? 'retry_of' THEN
        why := format('it is a retry; CALL pgchute.retry(%s) again', entry.arguments -> 'retry_of');
    ELSIF policy.supersedes AND NOT pgchute._lacks_only_its_record(entry.id, target) THEN
        why := 'it would truncate the table or delete from it, by files that may be outdated; call pgchute.load again';
    ELSIF EXISTS (SELECT FROM pg_class WHERE oid = ANY (tree) AND relpersistence <> 'p') THEN
        why := 'a crash empties an unlogged or temporary table, so there is no telling which rows it holds';
    ELSIF partial AND pgchute._has_foreign(target) THEN
        why := 'each foreign server commits by itself, so there is no telling which rows they hold';
    ELSE
        RETURN target;
    END IF;
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('load %s cannot be resumed: %s', entry.id, why);
END $$;

-- Refuses to go on with a load if a later one has left only its own input in the table, or in a partition.
CREATE OR REPLACE FUNCTION pgchute._check_not_superseded(load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    later pgchute._superseded;
BEGIN
    SELECT * INTO later FROM pgchute._superseded WHERE load_id = load ORDER BY whole DESC, truncated_by DESC LIMIT 1;
    IF later.whole THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('load %s cannot be resumed: load %s has truncated, replaced or synced its table since',
                load, later.truncated_by),
            DETAIL = 'The table holds what the later load put there.';
    ELSIF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('load %s cannot be resumed: load %s may have removed part of its rows since',
                load, later.truncated_by),
            HINT = pgchute._hint_to_give_up(load);
    END IF;
END $$;

-- What to do about a load that cannot be resumed, and of which rows may be left.
CREATE OR REPLACE FUNCTION pgchute._hint_to_give_up(load bigint) RETURNS text
LANGUAGE sql STABLE
RETURN format('SELECT pgchute.forget(%s). If the table still needs these files, '
    'remove any of their rows that it holds before you load them again.', load);

-- Takes a load over from its lost sessions, until this transaction ends.
CREATE OR REPLACE FUNCTION pgchute._take_over(load bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The workers of a lost caller take a moment to notice.
    FOR attempt IN 1 .. 100 LOOP
        IF pgchute._claim(load) THEN
            PERFORM pg_advisory_xact_lock_shared(pgchute._lock_class(), load::integer);
            RETURN;
        END IF;
        PERFORM pg_sleep(0.02);
    END LOOP;
    RAISE object_in_use USING MESSAGE = format('load %s is still running', load);
END $$;

-- Takes a load over and recovers it. Returns its history and, unless it is done, its table and checkpoint.
CREATE OR REPLACE FUNCTION pgchute._reopen(
    load bigint, OUT entry pgchute._history, OUT target regclass, OUT checkpoint pgchute._checkpoint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    has_control boolean := false;
    latest jsonb;
    rewound jsonb;
BEGIN
    PERFORM pgchute._take_over(load);
    -- A control session sees what has committed since this transaction's snapshot was taken, and leaves the
    -- transaction unwritten. It must not wait for what this transaction has written, if that can be helped.
    IF pg_current_xact_id_if_assigned() IS NULL OR load IN (SELECT load_id FROM pgchute._prepared) THEN
        has_control := pgchute._open_control(pgchute._no_job()) IS NOT NULL;
    END IF;
    IF has_control THEN
        PERFORM pgchute._recover(pgchute._no_job(), load);
        latest := pgchute._control(pgchute._no_job(), format('SELECT pgchute._latest(%s)', load))::jsonb;
    ELSIF pgchute._sees_new_commits() THEN
        latest := pgchute._latest(load);
    ELSE
        RAISE feature_not_supported USING
            MESSAGE = 'resume cannot see all that a load has committed here',
            HINT = 'Call it at READ COMMITTED.';
    END IF;
    IF load IN (SELECT load_id FROM pgchute._prepared) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('load %s has prepared transactions that this session could not end', load),
            HINT = 'That takes a dblink connection, as the role of the load or a superuser.';
    END IF;

    entry := jsonb_populate_record(entry, latest);
    IF entry.state <> 'done' THEN
        target := pgchute._resumable_target(entry, (latest -> 'partial')::boolean);
        IF has_control THEN
            rewound := pgchute._control(pgchute._no_job(), format('SELECT pgchute._rewind(%s)', load))::jsonb;
        ELSE
            rewound := pgchute._rewind(load);
            PERFORM pgchute._drop_stages(load);
        END IF;
        checkpoint := jsonb_populate_record(checkpoint, rewound);
    END IF;
    PERFORM pgchute._disconnect(pgchute._links());
EXCEPTION WHEN query_canceled OR OTHERS THEN
    PERFORM pgchute._disconnect(pgchute._links());
    RAISE;
END $$;

-- The job for a call of resume, or null if the load is done. changes has the arguments that the call gives anew.
CREATE OR REPLACE FUNCTION pgchute._resumed_job(
    load bigint, source text, changes pgchute._arguments, workers integer, caller_path text)
RETURNS pgchute._job LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reopened record;
    entry pgchute._history;
    checkpoint pgchute._checkpoint;
    arguments pgchute._arguments;
    job pgchute._job;
BEGIN
    PERFORM pgchute._check_writable();
    IF pgchute._latest(load) IS NULL THEN
        PERFORM pgchute._raise_unknown_load(load);
    END IF;
    reopened := pgchute._reopen(load);
    entry := reopened.entry;
    checkpoint := reopened.checkpoint;
    IF entry.id IS NULL THEN
        PERFORM pgchute._raise_unknown_load(load);
    ELSIF entry.state = 'done' THEN
        RAISE NOTICE 'pgchute: load % is already done', load;
        RETURN NULL;
    END IF;
    -- The lock keeps a TRUNCATE from following these checks.
    PERFORM pgchute._lock_target(reopened.target, NULL);
    PERFORM pgchute._check_not_superseded(load);
    PERFORM pgchute._check_storage(entry, reopened.target, checkpoint);

    arguments := pgchute._override(arguments, entry.arguments);
    arguments := pgchute._override(arguments, to_jsonb(changes));
    job := pgchute._new_job(reopened.target, pgchute._source_to_resume(entry, source), coalesce(entry.options, 'null'),
        arguments, workers, coalesce(checkpoint.search_path, caller_path));
    -- Other loads may have taken its files since, so it is planned anew. Once part of it is in, they are refused.
    IF (job.arguments).skip_loaded AND checkpoint.ledger IS NULL THEN
        checkpoint.plan := NULL;
    END IF;
    job.id := load;
    job.in_history := true;
    job.checkpoint := checkpoint;
    job.resumed_at := clock_timestamp();
    job.started_at := entry.started_at;
    job.files := entry.files;
    job.files_skipped := entry.files_skipped;
    job.bytes := entry.bytes;
    RETURN job;
END $$;
