-- A trial load into a copy of the table, which is rolled back.

-- The body of check.
CREATE OR REPLACE FUNCTION pgchute._check(
    target regclass, source text, options jsonb, compute jsonb, filter text, caller_path text)
RETURNS SETOF pgchute.rejects LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trial_name text := '_pgchute_trial_' || pg_backend_pid();
    real_name text := (SELECT relname FROM pg_class WHERE oid = target);
    arguments pgchute._arguments;
    job pgchute._job;
    trial regclass;
BEGIN
    arguments.max_errors := -1;
    arguments.compute := compute;
    arguments.filter := filter;
    job := pgchute._new_job(target, source, options, arguments, 1, caller_path);
    trial := pgchute._create_trial(
        target, pgchute._private_schema(may_prepare => true), trial_name,
        pgchute._private_persistence(may_prepare => true), caller_path);
    job.target := pgchute._qualified_name(trial);
    job.target_id := trial;
    -- No real load has a negative id.
    job.id := -pg_backend_pid();
    job := pgchute._run(job);
    job := pgchute._close(job);
    -- Messages are to name the real table.
    PERFORM pgchute._raise(
        pgchute._name_real_table(job.error::text, trial_name, btrim(to_json(real_name)::text, '"'))::jsonb);
    -- Appending nothing copies a value, which must not point into what is about to be rolled back.
    RETURN QUERY
        SELECT load_id, file || '', line, column_name, r.sqlstate,
               pgchute._name_real_table(message, trial_name, real_name),
               detail, hint, raw, raw_bytes || ''::bytea, retried_by
        FROM pgchute.rejects r WHERE load_id = job.id ORDER BY file COLLATE "C", line;
    -- Roll the trial back. The rows that are already returned stay.
    RAISE SQLSTATE 'PC000';
EXCEPTION WHEN SQLSTATE 'PC000' THEN
    RETURN;
WHEN OTHERS THEN
    @raise_anew@
END $$;
