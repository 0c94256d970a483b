-- Keeping the secret parts of a URL out of the history, of command lines and of the statements that the helpers run.
--
-- A job's source lacks them. The whole URL goes only into the call's private folder, where the binary finds it.

-- Whether a source has a scheme, which need not be one that can be read.
CREATE OR REPLACE FUNCTION pgchute._is_url(source text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN source COLLATE "C" ~* '^[^/]{2,}://|^https?:/';

-- A source as it may be shown and stored: a URL loses its user, password, query and fragment.
--
-- source.Redact in the binary does the same, and explains the rules. A load is recorded even if the binary cannot run.
CREATE OR REPLACE FUNCTION pgchute._redact(source text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scheme text COLLATE "C";
    rest text COLLATE "C";
BEGIN
    IF source ^@ '/' OR NOT pgchute._is_url(source) THEN
        RETURN source;
    END IF;
    source := regexp_replace(source COLLATE "C", '^(https?):/(?!/)', E'\\1://', 'i');
    scheme := split_part(source COLLATE "C", '://', 1);
    rest := substr(source, length(scheme) + 4);
    rest := regexp_replace(rest, '^[^:/?#@[]*:(?![0-9]+(?:[/?#]|$))[^@]*@', '');
    rest := regexp_replace(rest, '^[^/?#]*@', '');
    rest := regexp_replace(rest,
        CASE lower(scheme) WHEN 's3' THEN '[?][A-Za-z][A-Za-z0-9_-]*=.*' ELSE '[?#].*' END, '');
    RETURN scheme || '://' || rest;
END $$;

-- Stores a URL that has secret parts in the folder.
CREATE OR REPLACE FUNCTION pgchute._put_secret(folder text, url text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The text of a statement can reach the log, so the value goes by way of a setting. An error undoes that too.
    PERFORM set_config('pgchute.secret', encode(pgchute._utf8(to_jsonb(url)), 'hex'), true);
    EXECUTE format('COPY (SELECT current_setting(''pgchute.secret'')) TO PROGRAM %L',
        pgchute._command(folder, 'put', 'source'));
    PERFORM set_config('pgchute.secret', '', true);
END $$;

-- Moves a job's secret to its folder, before anything can send the job to another session.
CREATE OR REPLACE FUNCTION pgchute._hand_over_secret(job pgchute._job) RETURNS pgchute._job
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    url text := job.secret_url;
    detail text;
BEGIN
    job.secret_url := NULL;
    BEGIN
        IF job.phase = 'new' THEN
            PERFORM pgchute._put_secret(job.folder, url);
        END IF;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        job := pgchute._fail(job, pgchute._error(SQLSTATE, SQLERRM, detail));
    END;
    RETURN job;
END $$;

-- The source with which a load is resumed. given is that of the call, or null.
CREATE OR REPLACE FUNCTION pgchute._source_to_resume(entry pgchute._history, given text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._redact(given) <> entry.source THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the source of load %s is "%s", not "%s"', entry.id, entry.source, pgchute._redact(given));
    -- Without its query, the URL could name other data.
    ELSIF entry.arguments ? 'had_secret' AND coalesce(given, entry.source) = entry.source THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the URL of load %s had a password or a query, which the history does not keep', entry.id),
            HINT = format('Give the whole URL again: CALL pgchute.resume(%s, source => ...).', entry.id);
    END IF;
    RETURN coalesce(given, entry.source);
END $$;
