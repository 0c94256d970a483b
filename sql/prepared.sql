-- Two-phase commit. The state "committing" in the history is the decision to commit.

-- The prepared transactions of this database's loads, named pgchute.DATABASE.LOAD.WORKER.
CREATE OR REPLACE VIEW pgchute._prepared AS
SELECT gid, owner, pg_catalog.split_part(gid, '.', 3)::bigint AS load_id
FROM pg_catalog.pg_prepared_xacts
WHERE database = pg_catalog.current_database() AND gid ~ '^pgchute[.][0-9]+[.][0-9]{1,10}[.][0-9]+$';

-- The job with its way to commit, and no more workers than can prepare.
CREATE OR REPLACE FUNCTION pgchute._choose_commit(job jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    slots integer := current_setting('max_prepared_transactions');
BEGIN
    job := job || jsonb_build_object('foreign', EXISTS (
        SELECT FROM pg_class WHERE oid = ANY (ARRAY(SELECT pgchute._tree((job ->> 'target')::regclass))) AND relkind = 'f'));
    -- postgres_fdw refuses PREPARE TRANSACTION, and the others commit one transaction at a time.
    IF slots = 0 OR job -> 'foreign' = 'true' OR job -> 'stepwise' = 'true' OR job ? 'key' THEN
        RETURN job || '{"two_phase": false}';
    END IF;
    slots := slots - (SELECT count(*) FROM pg_prepared_xacts);
    IF slots < 2 THEN
        RETURN job || '{"serial_reason": "too few prepared transactions are free; raise max_prepared_transactions for a parallel load"}';
    END IF;
    RETURN job || jsonb_build_object('two_phase', true, 'workers', least((job -> 'workers')::integer, slots));
END $$;

-- Prepares every worker's transaction, or returns the job with an error or a serial_reason.
CREATE OR REPLACE FUNCTION pgchute._prepare_all(job jsonb, links text[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link text;
    verdict jsonb;
BEGIN
    FOR w IN 1 .. cardinality(links) LOOP
        PERFORM pgchute._send_query(job, links[w], format('PREPARE TRANSACTION ''pgchute.%s.%s.%s''',
            (SELECT oid FROM pg_database WHERE datname = current_database()), job -> 'id', w));
    END LOOP;
    FOREACH link IN ARRAY links LOOP
        LOOP
            PERFORM pgchute._await(job, ARRAY[link], 0.001, 100);
            EXIT WHEN pgchute._dblink(job, 'dblink_is_busy', link) = '0';
            verdict := pgchute._watch(job);
            IF verdict IS NOT NULL THEN
                RETURN job || verdict;
            END IF;
        END LOOP;
        -- In a transaction that has failed, PREPARE rolls back and raises nothing.
        IF pgchute._dblink(job, 'dblink_get_result', link) IS DISTINCT FROM 'PREPARE TRANSACTION' THEN
            RAISE connection_failure USING MESSAGE = 'a worker''s transaction ended before the load could commit';
        END IF;
    END LOOP;
    RETURN job;
EXCEPTION WHEN feature_not_supported OR out_of_memory THEN
    -- It has used NOTIFY or a temporary table, or others have taken the slots.
    RETURN job || jsonb_build_object('serial_reason', format('its workers could not prepare to commit (%s), and were rolled back', SQLERRM));
END $$;

-- Has the clerk COMMIT or ROLLBACK a load's prepared transactions. Any that it cannot end stay.
CREATE OR REPLACE FUNCTION pgchute._resolve(job jsonb, load bigint, verb text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text;
BEGIN
    FOR attempt IN 1 .. 3 LOOP
        FOR name IN SELECT gid FROM pgchute._prepared WHERE load_id = load ORDER BY gid LOOP
            BEGIN
                PERFORM pgchute._tell_clerk(job, format('%s PREPARED %L', verb, name));
            EXCEPTION WHEN OTHERS THEN
                RAISE LOG 'pgchute: could not % prepared transaction %: %', verb, name, SQLERRM;
                PERFORM pg_sleep(0.05);
            END;
        END LOOP;
    END LOOP;
END $$;
