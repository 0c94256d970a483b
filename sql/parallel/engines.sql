-- What the caller does for the workers of an engine's table. See folder engines.

-- The waits on the nodes of a job's table, or null.
CREATE OR REPLACE FUNCTION pgchute._node_waits(job pgchute._job) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := CASE WHEN (job.engine).on_nodes THEN @node_waits@ END;
    waits jsonb;
BEGIN
    IF query IS NOT NULL THEN
        EXECUTE query INTO waits;
    END IF;
    RETURN waits;
END $$;

-- Describes the workers of a job that may be waiting for a connection to a node, or is null.
CREATE OR REPLACE FUNCTION pgchute._starved_workers(job pgchute._job) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := CASE WHEN (job.engine).on_nodes AND job.workers > 1 THEN @node_starved@ END;
    starved text;
BEGIN
    IF query IS NOT NULL THEN
        EXECUTE query INTO starved USING pgchute._lock_class(), job.id;
    END IF;
    RETURN starved;
END $$;

-- Limits this session's connections to the nodes, as one of so many workers.
CREATE OR REPLACE FUNCTION pgchute._take_share_of_nodes(workers integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE @node_share@ USING workers, false;
END $$;

-- Has the workers that copy to the nodes open no more connections together than one COPY would.
CREATE OR REPLACE FUNCTION pgchute._share_nodes(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (job.engine).on_nodes THEN
        PERFORM pgchute._dblink('dblink', link, format('SELECT pgchute._take_share_of_nodes(%s)', job.workers))
        FROM unnest(job.links) AS link;
    END IF;
END $$;

-- Creates the chunks of a hypertable for some spans.
CREATE OR REPLACE FUNCTION pgchute._create_chunks(target regclass, spans jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    query text := CASE WHEN spans <> '[]' THEN @chunks@ END;
BEGIN
    IF query IS NOT NULL THEN
        EXECUTE query USING target, spans;
    END IF;
END $$;

-- Has another session commit the chunks that a queue's tasks need, if their rows go straight to a hypertable.
--
-- Returns whether to go on doing so. After a failure, the workers create them. Any other that needs one then waits,
-- and the watchdog sees that.
CREATE OR REPLACE FUNCTION pgchute._provide_chunks(job pgchute._job, queue pgchute._queue) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- The control session does it, unless it is busy with a feeder.
    number integer := CASE WHEN queue.feed IS NULL THEN 0 ELSE -1 END;
    spans jsonb;
BEGIN
    IF (job.policy).provides_chunks IS NOT TRUE OR cardinality(job.links) < 2 OR cardinality(queue.tasks) = 0 THEN
        RETURN (job.policy).provides_chunks;
    END IF;
    spans := pgchute._request(job.folder, 'spans', jsonb_build_object(
        'engine', job.engine, 'chunks', (SELECT jsonb_agg(chunk) FROM unnest(queue.tasks)))) -> 'spans';
    BEGIN
        IF pgchute._link(number) <> ALL (pgchute._links()) THEN
            PERFORM pgchute._connect(job, 1, first_link => number);
        END IF;
        PERFORM pgchute._dblink('dblink', pgchute._link(number),
            format('SELECT pgchute._create_chunks(%s, %L)', job.target_id, spans));
    EXCEPTION WHEN OTHERS THEN
        RAISE LOG 'pgchute: could not create the chunks for load %: %', job.id, SQLERRM;
        RETURN false;
    END;
    RETURN true;
END $$;
