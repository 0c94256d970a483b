-- A job with add_columns.

-- The binary's answer on the columns that a job's table lacks for its files, or null if it lacks none.
CREATE OR REPLACE FUNCTION pgchute._lacking_columns(job pgchute._job) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    facts jsonb;
    required text[];
    answer jsonb;
BEGIN
    -- The RAISE releases any lock on the table. Two loads that kept one would deadlock at their ALTER TABLE.
    BEGIN
        facts := pgchute._target_facts(job.target::regclass);
        required := pgchute._required_columns(job);
        RAISE SQLSTATE 'PC004';
    EXCEPTION WHEN SQLSTATE 'PC004' THEN
        NULL;
    END;
    answer := pgchute._request(job.folder, 'columns', jsonb_build_object(
        'source', job.source, 'options', job.options, 'target', facts, 'arguments', job.arguments,
        'required', required, 'fields', pgchute._required_fields(job, facts),
        'loaded', CASE WHEN (job.arguments).skip_loaded THEN pgchute._contents_of(job.target_id) END));
    RETURN CASE WHEN answer -> 'columns' <> 'null' THEN answer END;
END $$;

-- Adds the columns of _lacking_columns in the caller's transaction. Returns the job, which can now have no workers.
CREATE OR REPLACE FUNCTION pgchute._add_lacking_columns(job pgchute._job, lacking jsonb) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (job.policy).replaces THEN
        PERFORM pgchute._take_turn_to_replace(job.target::regclass);
    END IF;
    PERFORM pgchute._raise_notices(pgchute._notices_in(lacking));
    PERFORM pgchute._raise_notices(pgchute._add_columns(job.target, lacking -> 'columns', job.search_path));
    job.obstacle := coalesce(job.obstacle, lacking ->> 'serial_reason');
    RETURN job;
END $$;
