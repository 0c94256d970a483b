-- Turning the error of a COPY into one that names the place in the file.

-- The column and the constraint that the message of a constraint violation names, since dblink drops those fields.
CREATE OR REPLACE FUNCTION pgchute._names_in_message(target regclass, code text, message text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    not_null_violation boolean := code = '23502';
BEGIN
    -- Some languages quote names in guillemets. In an SQL_ASCII database, each is two bytes.
    message := regexp_replace(message, E' ?\\u00c2?[\\u00ab\\u00bb] ?', '"', 'g');
    RETURN (
        SELECT jsonb_build_object('constraint', CASE WHEN NOT not_null_violation THEN name END, 'column', column_name)
        FROM (
            SELECT name, column_name FROM pgchute._constraints(target) WHERE NOT not_null_violation
            UNION ALL
            SELECT attname, attname FROM pg_attribute WHERE attrelid = target AND not_null_violation
        ) AS named, strpos(message, '"' || name || '"') AS place
        WHERE place > 0
        ORDER BY place
        LIMIT 1);
END $$;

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
