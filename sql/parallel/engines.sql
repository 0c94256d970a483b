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

-- Has the control session commit the chunks that some tasks need, if their rows go straight to a hypertable.
--
-- If that fails, a worker creates them. Any other that needs one then waits for it, and the watchdog sees that.
CREATE OR REPLACE FUNCTION pgchute._provide_chunks(job pgchute._job, tasks pgchute._task[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spans jsonb;
BEGIN
    IF (job.policy).provides_chunks IS NOT TRUE OR cardinality(job.links) < 2 OR cardinality(tasks) = 0 THEN
        RETURN;
    END IF;
    spans := pgchute._request(job.folder, 'spans', jsonb_build_object(
        'engine', job.engine, 'chunks', (SELECT jsonb_agg(chunk) FROM unnest(tasks)))) -> 'spans';
    BEGIN
        PERFORM pgchute._control(job, format('SELECT pgchute._create_chunks(%s, %L)', job.target_id, spans));
    EXCEPTION WHEN OTHERS THEN
        RAISE LOG 'pgchute: could not create the chunks for load %: %', job.id, SQLERRM;
    END;
END $$;
