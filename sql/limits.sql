-- The caps on bad rows.

-- A reject as an error, with its place in the message.
CREATE OR REPLACE FUNCTION pgchute._placed(reject jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN reject - '{path, file, line, value}'::text[] || jsonb_build_object('message', concat_ws(', ',
        format('file "%s"', reject ->> 'path'), 'line ' || (reject ->> 'line'), 'column "' || (reject ->> 'column') || '"',
        'value ' || (reject ->> 'value')) || ': ' || (reject ->> 'message'));
END $$;

-- The error of a job that has too many rejects, or null. The percentage counts only once it has ended.
CREATE OR REPLACE FUNCTION pgchute._overrun(job jsonb, ended boolean) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rejected bigint := job -> 'rows_rejected';
    total bigint := rejected + (job -> 'rows_loaded')::bigint + (job -> 'rows_skipped')::bigint;
    percent numeric := job #>> '{arguments,max_error_percent}';
    error jsonb;
    excess text;
BEGIN
    IF rejected > (job ->> 'cap')::bigint THEN
        excess := format('more than %s rows are bad (max_errors)', job -> 'cap');
    ELSIF ended AND rejected * 100 > percent * total THEN
        excess := format('%s of %s rows are bad, which is more than %s%% (max_error_percent)', rejected, total, percent);
    ELSE
        RETURN NULL;
    END IF;
    -- The rejects may all be from an earlier call.
    error := CASE WHEN job ? 'last_reject' THEN pgchute._placed(job -> 'last_reject') END;
    IF job -> 'tolerant' = 'false' THEN
        RETURN error;
    END IF;
    RETURN coalesce(error, '{"code": "22000"}') || jsonb_build_object(
        'message', concat_ws('; the latest is in ', excess, error ->> 'message'),
        'hint', concat_ws(' ', error ->> 'hint', format('For the others, see pgchute.rejects where load_id = %s.', job -> 'id')));
END $$;
