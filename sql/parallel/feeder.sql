-- The feeder cuts the tasks of a load whose large files can only be read from their start, such as compressed ones.
-- It is one step of the binary, which the control session runs while tasks are dealt. It leaves the tasks in the
-- folder, and waits whenever too many of them have not been accepted yet.

-- Starts the feeder, and returns the queue of its tasks, which is still empty.
CREATE OR REPLACE FUNCTION pgchute._start_feeder(folder text, queue pgchute._queue) RETURNS pgchute._queue
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._send_query(pgchute._link(0), format('SELECT pgchute._ask(%L, ''feed'', %L)', folder, queue.feed));
    queue.tasks := '{}';
    queue.next := queue.feed;
    RETURN queue;
END $$;

-- Waits for the feeder's end, and raises its error if it has one.
CREATE OR REPLACE FUNCTION pgchute._finish_feeder() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    error jsonb := (pgchute._collect(pgchute._link(0))).error;
BEGIN
    IF error ->> 'code' = '38000' THEN
        RAISE external_routine_exception USING
            MESSAGE = 'the pgchute process that feeds the workers ended before the input did',
            DETAIL = coalesce(error ->> 'detail', error ->> 'message'),
            HINT = 'It may have been killed. The server log has any message that it left.';
    END IF;
    PERFORM pgchute._raise(error - 'context');
END $$;

-- Refills an empty queue from the feeder, and tells it which tasks have been accepted since the last time.
--
-- The queue comes back empty if the feeder has no task ready within a moment.
CREATE OR REPLACE FUNCTION pgchute._take_from_feeder(folder text, queue pgchute._queue, accepted integer[])
RETURNS pgchute._queue LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- This comes first, so that all the tasks of a feeder that has ended are there to be taken.
    has_ended boolean := NOT pgchute._is_busy(pgchute._link(0));
    request jsonb := jsonb_build_object('next', queue.next, 'accepted', accepted);
    taken pgchute._queue;
BEGIN
    taken := jsonb_populate_record(taken, pgchute._ask(folder, 'take', request::text));
    taken.feed := queue.feed;
    IF taken.next IS NULL THEN
        PERFORM pgchute._finish_feeder();
    ELSIF has_ended AND cardinality(taken.tasks) = 0 THEN
        PERFORM pgchute._finish_feeder();
        RAISE internal_error USING MESSAGE = 'the feeder has ended, and its last task is missing';
    END IF;
    RETURN taken;
END $$;

-- Stops the feeder, if there is one, so that the control session can take another statement.
CREATE OR REPLACE FUNCTION pgchute._stop_feeder() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link text := pgchute._link(0);
BEGIN
    IF link <> ALL (pgchute._links()) THEN
        RETURN;
    END IF;
    -- A cancel is lost if it comes too early, so repeat it.
    FOR attempt IN 1 .. 20 LOOP
        IF NOT pgchute._is_busy(link) THEN
            -- After an error, the link is ready only once it has been read again.
            PERFORM pgchute._collect(link);
            PERFORM pgchute._collect(link);
            RETURN;
        END IF;
        PERFORM pgchute._dblink('dblink_cancel_query', link);
        PERFORM pgchute._await(ARRAY[link], 0.002, 50);
    END LOOP;
    PERFORM pgchute._disconnect(ARRAY[link]);
END $$;
