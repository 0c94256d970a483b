-- Turning the error of a COPY into one that names the place in the file.

-- Adds file, line, column and value to a task's error. If that fails, the error stays as it is.
CREATE OR REPLACE FUNCTION pgchute._locate_error(job pgchute._job, task pgchute._task, error jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job.target;
    names jsonb;
    copied_into text;
BEGIN
    error := pgchute._with_real_names(error, (job.refresh).real_names);
    -- The merge is no COPY, and its rows carry their own lines.
    IF task.runs IS NOT NULL THEN
        RETURN error - 'context';
    END IF;
    -- A full folder has no place in the input.
    IF pgchute._disk_full_error(error ->> 'code', error ->> 'detail') IS NOT NULL THEN
        RETURN error;
    END IF;
    IF error ->> 'code' ^@ '23' THEN
        error := pgchute._as_plain_error(target, job.engine, error);
        names := pgchute._names_in_message(target, error ->> 'code', error ->> 'message');
    END IF;
    IF (job.policy).shapes THEN
        -- The name of this stage has the process ID of its session.
        copied_into := substring(error ->> 'context' FROM '(?:_pgchute_)?stage_c?[0-9]+_[0-9]+_[0-9a-f]{12}');
    ELSIF (job.policy).keyed THEN
        copied_into := split_part(pgchute._stage_of(pgchute._settings_for_task(job), task), '.', 2);
    ELSE
        copied_into := (SELECT relname FROM pg_class WHERE oid = target);
    END IF;
    task.paths := NULL;
    PERFORM pgchute._put(job.folder, 'failure', error || coalesce(names, '{}')
        || jsonb_build_object('task', task, 'tolerant', (job.policy).tolerant, 'table', copied_into));
    RETURN pgchute._ask(job.folder, 'locate');
EXCEPTION WHEN OTHERS THEN
    RETURN error - 'context';
END $$;
