-- Two-phase commit. The state "committing" in the history is the decision to commit.

-- Whether a table is foreign, or has a foreign partition.
CREATE OR REPLACE FUNCTION pgchute._has_foreign(target regclass) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_class WHERE oid = ANY (ARRAY(SELECT pgchute._tree(target))) AND relkind = 'f');
END $$;

-- The job with its way to commit, and no more workers than can prepare. It is restarting if too few can.
CREATE OR REPLACE FUNCTION pgchute._choose_commit(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    slots integer := current_setting('max_prepared_transactions')::integer;
    one_at_a_time boolean := (job.policy).non_atomic OR (job.policy).keyed;
BEGIN
    job.has_foreign := pgchute._has_foreign(job.target::regclass);
    -- postgres_fdw and Citus refuse PREPARE TRANSACTION. The rows of a twin need not commit together.
    job.two_phase := slots > 0 AND NOT job.has_foreign AND NOT (job.engine).on_nodes
        AND NOT one_at_a_time AND NOT (job.policy).replaces;
    IF NOT job.two_phase THEN
        RETURN job;
    END IF;
    slots := slots - (SELECT count(*) FROM pg_prepared_xacts);
    IF slots < 2 THEN
        RETURN pgchute._give_up(job,
            'too few prepared transactions are free; raise max_prepared_transactions for a parallel load');
    END IF;
    job.workers := least(job.workers, slots);
    RETURN job;
END $$;

-- Prepares every worker's transaction. The job comes back running, failed or restarting.
CREATE OR REPLACE FUNCTION pgchute._prepare_all(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    database oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    link text;
BEGIN
    FOR w IN 1 .. cardinality(job.links) LOOP
        PERFORM pgchute._send_query(job.links[w],
            format('PREPARE TRANSACTION ''pgchute.%s.%s.%s''', database, job.id, w));
    END LOOP;
    FOREACH link IN ARRAY job.links LOOP
        job := pgchute._await_watched(job, link);
        EXIT WHEN job.phase <> 'running';
        -- In a transaction that has failed, PREPARE rolls back and raises nothing.
        IF pgchute._dblink('dblink_get_result', link) IS DISTINCT FROM 'PREPARE TRANSACTION' THEN
            RAISE connection_failure USING MESSAGE = 'a worker''s transaction ended before the load could commit';
        END IF;
    END LOOP;
    RETURN job;
EXCEPTION WHEN feature_not_supported OR out_of_memory THEN
    -- It has used NOTIFY or a temporary table, or others have taken the slots.
    RETURN pgchute._give_up(job, format('its workers could not prepare to commit (%s), and were rolled back', SQLERRM));
END $$;

-- Has the control session COMMIT or ROLLBACK a load's prepared transactions. Any that it cannot end stay.
CREATE OR REPLACE FUNCTION pgchute._end_prepared(job pgchute._job, load bigint, verb text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text;
BEGIN
    FOR attempt IN 1 .. 3 LOOP
        FOR name IN SELECT gid FROM pgchute._prepared WHERE load_id = load ORDER BY gid LOOP
            BEGIN
                PERFORM pgchute._control(job, format('%s PREPARED %L', verb, name));
            EXCEPTION WHEN OTHERS THEN
                RAISE LOG 'pgchute: could not % prepared transaction %: %', verb, name, SQLERRM;
                PERFORM pg_sleep(0.05);
            END;
        END LOOP;
    END LOOP;
END $$;
