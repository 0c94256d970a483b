-- Committing the workers. Their transactions' status in the server says what
-- happened, since a connection can be lost on either side of a commit.

-- How many of the transactions have a status.
CREATE OR REPLACE FUNCTION pgchute._count_status(xids xid8[], status text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT count(*) FROM unnest(xids) AS xid WHERE pg_xact_status(xid) = status);
END $$;

-- Starts a transaction in each worker, and returns their ids.
CREATE OR REPLACE FUNCTION pgchute._begin(job jsonb, links text[]) RETURNS xid8[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A deferred check could fail one COMMIT after another has succeeded.
    RETURN ARRAY(SELECT pgchute._dblink(job, 'dblink', link, 'BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SELECT pg_catalog.pg_current_xact_id()')
                 FROM unnest(links) AS link);
END $$;

-- Sends every COMMIT, then waits for all. It can be called again if it is cut short.
CREATE OR REPLACE FUNCTION pgchute._commit(job jsonb, links text[], xids xid8[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF job -> 'two_phase' = 'true' THEN
        PERFORM pgchute._resolve(job, (job -> 'id')::bigint, 'COMMIT');
        RETURN;
    END IF;
    FOR w IN 1 .. cardinality(links) LOOP
        IF pgchute._dblink(job, 'dblink_is_busy', links[w]) = '0' AND pg_xact_status(xids[w]) = 'in progress' THEN
            PERFORM pgchute._dblink(job, 'dblink_send_query', links[w], 'COMMIT');
        END IF;
    END LOOP;
    WHILE pgchute._count_status(xids, 'in progress') > 0
        OR EXISTS (SELECT FROM unnest(links) AS link WHERE pgchute._dblink(job, 'dblink_is_busy', link) = '1')
    LOOP
        PERFORM pg_sleep(0.001);
    END LOOP;
END $$;

-- The job in its final state, after _commit.
CREATE OR REPLACE FUNCTION pgchute._settle(job jsonb, xids xid8[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    committed bigint := pgchute._count_status(xids, 'committed');
BEGIN
    IF committed = cardinality(xids) THEN
        RETURN job || '{"state": "done"}';
    ELSIF job -> 'foreign' = 'true' THEN
        RETURN job || jsonb_build_object('state', 'interrupted', 'error', pgchute._error('40003',
            format('load %s was interrupted while committing', job -> 'id'),
            'Each foreign server commits by itself, so any of them may hold part of the rows.', 'Remove them before loading the files again.'));
    ELSIF pgchute._count_status(xids, 'aborted') = cardinality(xids) THEN
        RETURN pgchute._fail(job, pgchute._error('40000', 'no worker could commit', NULL, 'The server log has the cause.'));
    END IF;
    RETURN job || jsonb_build_object('state', 'interrupted', 'error', pgchute._error('40003',
        format('load %s was interrupted while committing: only %s of %s workers have committed', job -> 'id', committed, cardinality(xids)),
        'The table holds part of the rows.', format('CALL pgchute.resume(%s) loads the rest.', job -> 'id')));
END $$;
