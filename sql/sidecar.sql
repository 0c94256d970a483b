-- Talking to the binary. The other end is cmd/internal/sidecar.

CREATE OR REPLACE FUNCTION pgchute._program() RETURNS text
LANGUAGE sql STABLE RETURN @program@;
COMMENT ON FUNCTION pgchute._program IS 'Internal: where the server finds the pgchute binary.';

CREATE OR REPLACE FUNCTION pgchute._new_folder() RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('pgsql_tmp_pgchute.%s.%s', pg_backend_pid(), gen_random_uuid())
$$;
COMMENT ON FUNCTION pgchute._new_folder IS 'Internal: a name for the private folder of one call, under base/pgsql_tmp.';

CREATE OR REPLACE FUNCTION pgchute._shell(VARIADIC words text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text := 'exec';
    word text;
BEGIN
    FOREACH word IN ARRAY words LOOP
        command := command || ' ''' || replace(word, '''', E'''\\''''') || '''';
    END LOOP;
    RETURN command;
END $$;
COMMENT ON FUNCTION pgchute._shell IS 'Internal: a shell command, with every word quoted.';

CREATE OR REPLACE FUNCTION pgchute._command(folder text, verb text, argument text DEFAULT '') RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._shell(pgchute._program(), 'sidecar', @version@, getdatabaseencoding(), folder, verb, argument);
END $$;
COMMENT ON FUNCTION pgchute._command IS 'Internal: the shell command for one step of the binary.';

CREATE OR REPLACE FUNCTION pgchute._send(folder text, name text, content jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    detail text;
BEGIN
    -- A command line is too short for a wide table's facts, and hex is safe from COPY's escapes.
    EXECUTE format('COPY (SELECT %L) TO PROGRAM %L',
        encode(convert_to(content::text, CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END), 'hex'),
        pgchute._command(folder, 'put', name));
EXCEPTION WHEN external_routine_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RAISE external_routine_exception USING
        MESSAGE = format('the server could not run "%s", or that could not write to base/pgsql_tmp', pgchute._program()),
        DETAIL = detail,
        HINT = 'The server''s OS user must be able to run the file; "pgchute install --program" sets its path. The server log has its message.';
END $$;
COMMENT ON FUNCTION pgchute._send IS 'Internal: stores content in the folder, for the next _ask.';

CREATE TABLE IF NOT EXISTS pgchute._reply (line text, CONSTRAINT stays_empty CHECK (false));
COMMENT ON TABLE pgchute._reply IS 'Internal: gives COPY a shape for the binary''s answers. It never holds a row.';

CREATE OR REPLACE FUNCTION pgchute._answer(command text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reply jsonb;
BEGIN
    -- The WHERE clause takes the answer and stores nothing, so the transaction stays unwritten.
    PERFORM set_config('pgchute.reply', '', true);
    EXECUTE format('COPY pgchute._reply FROM PROGRAM %L (ENCODING ''UTF8'') WHERE set_config(''pgchute.reply'', line, true) IS NULL', command);
    reply := nullif(current_setting('pgchute.reply'), '');
    IF reply IS NULL THEN
        RAISE external_routine_exception USING MESSAGE = format('"%s" gave no answer: is it pgchute?', pgchute._program());
    END IF;
    PERFORM pgchute._raise(reply -> 'refusal');
    RETURN reply;
EXCEPTION WHEN external_routine_exception THEN
    -- A cancel ends the program first, and so arrives as its failure. Let the cancel itself strike here, not in a caller's handler.
    PERFORM pg_sleep(0.001);
    RAISE;
END $$;
COMMENT ON FUNCTION pgchute._answer IS 'Internal: runs a command and returns its answer, or raises its refusal.';

CREATE OR REPLACE FUNCTION pgchute._ask(folder text, verb text, argument text DEFAULT '') RETURNS jsonb
LANGUAGE sql RETURN pgchute._answer(pgchute._command(folder, verb, argument));
COMMENT ON FUNCTION pgchute._ask IS 'Internal: the binary''s answer for one step.';

CREATE OR REPLACE FUNCTION pgchute._clean(folder text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    BEGIN
        PERFORM pgchute._ask(folder, 'clean');
    EXCEPTION WHEN OTHERS THEN
        -- This must not hide the call's own result. A later load removes the folder once this session has ended.
        RAISE LOG 'pgchute: could not remove %: %', folder, SQLERRM;
    END;
    RETURN NULL;
EXCEPTION WHEN query_canceled THEN
    RETURN coalesce(pgchute._clean(folder), pgchute._error(SQLSTATE, SQLERRM));
END $$;
COMMENT ON FUNCTION pgchute._clean IS 'Internal: removes the folder, even if it is cancelled. Returns that cancel, or null.';

CREATE OR REPLACE FUNCTION pgchute._tell(notices jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR i IN 0 .. coalesce(jsonb_array_length(notices), 0) - 1 LOOP
        RAISE NOTICE 'pgchute: %', notices ->> i;
    END LOOP;
END $$;
COMMENT ON FUNCTION pgchute._tell IS 'Internal: passes the binary''s notices on.';

CREATE OR REPLACE FUNCTION pgchute._check_program() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folder text := pgchute._new_folder();
BEGIN
    PERFORM pgchute._send(folder, 'request', '{}');
    PERFORM pgchute._ask(folder, 'clean');
    PERFORM pgchute._ask(folder, 'hello');
END $$;
COMMENT ON FUNCTION pgchute._check_program IS 'Internal: fails unless the server can run a binary of the helpers'' version.';
