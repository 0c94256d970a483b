-- Committing the workers. Their transactions' status in the server says what
-- happened, since a connection can be lost on either side of a commit.
--
-- A crash or a failover can give a transaction id out again, so ids are never stored. Only the caller's session
-- knows them, which runs in the same server as its workers and ends with it. After that, the ledger says what is in.

-- How many of the transactions have a status.
CREATE OR REPLACE FUNCTION pgchute._count_status(xids xid8[], status text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT count(*) FROM unnest(xids) AS xid WHERE pg_xact_status(xid) = status);
END $$;

-- Starts a transaction in each worker, and returns their ids.
CREATE OR REPLACE FUNCTION pgchute._begin(links text[]) RETURNS xid8[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A deferred check could fail one COMMIT after another has succeeded.
    beginning constant text := 'BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SELECT pg_catalog.pg_current_xact_id()';
    link text;
    xids xid8[];
BEGIN
    FOREACH link IN ARRAY links LOOP
        xids := xids || pgchute._dblink('dblink', link, beginning)::xid8;
    END LOOP;
    RETURN xids;
END $$;

-- Sends every COMMIT, then waits for all. It can be called again if it is cut short.
CREATE OR REPLACE FUNCTION pgchute._commit(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF job.two_phase THEN
        PERFORM pgchute._end_prepared(job, job.id, 'COMMIT');
        RETURN;
    END IF;
    FOR w IN 1 .. cardinality(job.links) LOOP
        IF NOT pgchute._is_busy(job.links[w]) AND pg_xact_status(job.xids[w]) = 'in progress' THEN
            PERFORM pgchute._dblink('dblink_send_query', job.links[w], 'COMMIT');
        END IF;
    END LOOP;
    WHILE pgchute._count_status(job.xids, 'in progress') > 0
        OR EXISTS (SELECT FROM unnest(job.links) AS link WHERE pgchute._is_busy(link))
    LOOP
        PERFORM pg_sleep(0.001);
    END LOOP;
END $$;

-- Takes a job from phase committing to done, failed or interrupted, by what has become of its transactions.
CREATE OR REPLACE FUNCTION pgchute._check_commit(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    total integer := cardinality(job.xids);
    committed bigint := pgchute._count_status(job.xids, 'committed');
    message text := format('load %s was interrupted while committing', job.id);
BEGIN
    IF committed = total THEN
        job.phase := 'done';
    ELSIF job.has_foreign THEN
        job.phase := 'interrupted';
        job.error := pgchute._error('40003', message,
            'Each foreign server commits by itself, so any of them may hold part of the rows.',
            'Remove them before loading the files again.');
    ELSIF pgchute._count_status(job.xids, 'aborted') = total THEN
        job.phase := 'failed';
        job.error := pgchute._error('40000', 'no worker could commit', NULL, 'The server log has the cause.');
    ELSE
        job.phase := 'interrupted';
        job.error := pgchute._error('40003',
            format('%s: only %s of %s workers have committed', message, committed, total),
            'The table holds part of the rows.',
            format('CALL pgchute.resume(%s) loads the rest.', job.id));
    END IF;
    RETURN job;
END $$;
