-- Talking to the binary. The other end is cmd/internal/sidecar.

-- Defines pgchute._program(), which returns where the server finds the binary.
CREATE OR REPLACE FUNCTION pgchute._set_program(path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION pgchute._program() RETURNS text LANGUAGE sql STABLE RETURN %L', path);
    COMMENT ON FUNCTION pgchute._program() IS 'Internal: Where the server finds the binary.';
END $$;

SELECT pgchute._set_program(@program@);

-- A name for the private folder of one call, under base/pgsql_tmp.
CREATE OR REPLACE FUNCTION pgchute._new_folder() RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('pgsql_tmp_pgchute.%s.%s', pg_backend_pid(), gen_random_uuid())
$$;

-- A word quoted for the shell.
CREATE OR REPLACE FUNCTION pgchute._quote(word text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN pg_catalog.format('''%s''', pg_catalog.replace(word, '''', E'''\\'''''));

-- A shell command, with every word quoted.
CREATE OR REPLACE FUNCTION pgchute._shell(VARIADIC words text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text := 'exec';
    word text;
BEGIN
    FOREACH word IN ARRAY words LOOP
        command := command || ' ' || pgchute._quote(word);
    END LOOP;
    RETURN command;
END $$;

-- The shell command for one step of the binary.
CREATE OR REPLACE FUNCTION pgchute._command(folder text, verb text, argument text DEFAULT '') RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._shell(pgchute._program(), 'sidecar', @version@, getdatabaseencoding(), folder, verb, argument);
END $$;

-- Content as the binary takes it.
--
-- Hex is safe from COPY's escapes, and from every encoding.
CREATE OR REPLACE FUNCTION pgchute._hex(content jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN encode(convert_to(content::text, CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END), 'hex');
END $$;

-- Stores content in the folder, for the next _ask.
CREATE OR REPLACE FUNCTION pgchute._send(folder text, name text, content jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('COPY (SELECT %L) TO PROGRAM %L', pgchute._hex(content), pgchute._command(folder, 'put', name));
END $$;

-- Gives COPY a shape for the binary's answers. It never holds a row.
CREATE TABLE IF NOT EXISTS pgchute._reply (line text, CONSTRAINT stays_empty CHECK (false));

-- Runs a command and returns its answer, or raises its refusal.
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

-- The binary's answer for one step.
CREATE OR REPLACE FUNCTION pgchute._ask(folder text, verb text, argument text DEFAULT '') RETURNS jsonb
LANGUAGE sql RETURN pgchute._answer(pgchute._command(folder, verb, argument));

-- The binary's answer for the first step of a call.
CREATE OR REPLACE FUNCTION pgchute._request(folder text, verb text, request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    argument text := pgchute._hex(request);
    detail text;
BEGIN
    -- A command line holds 128 kB.
    IF length(argument) > 100000 THEN
        PERFORM pgchute._send(folder, 'request', request);
        argument := '';
    END IF;
    RETURN pgchute._ask(folder, verb, argument);
EXCEPTION WHEN external_routine_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RAISE external_routine_exception USING
        MESSAGE = format('the server could not run "%s", or that ended with no answer', pgchute._program()),
        DETAIL = coalesce(nullif(detail, ''), SQLERRM),
        HINT = 'The server''s OS user must be able to run the file and to write to base/pgsql_tmp; "pgchute install --program" sets the file''s path. The server log has any message.';
END $$;

-- An answer that an emitter has left in the folder.
--
-- cat starts several times faster than the binary.
CREATE OR REPLACE FUNCTION pgchute._take(folder text, name text) RETURNS jsonb
LANGUAGE sql RETURN pgchute._answer(pgchute._shell('cat', pg_catalog.format('base/pgsql_tmp/%s/%s', folder, name)));

-- Removes the folder, even if it is cancelled. Returns that cancel, or null.
CREATE OR REPLACE FUNCTION pgchute._clean(folder text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    BEGIN
        PERFORM pgchute._answer('echo {}; ' || pgchute._shell('rm', '-rf', 'base/pgsql_tmp/' || folder)) WHERE folder ^@ 'pgsql_tmp_pgchute.';
    EXCEPTION WHEN OTHERS THEN
        -- This must not hide the call's own result. A later load removes the folder once this session has ended.
        RAISE LOG 'pgchute: could not remove %: %', folder, SQLERRM;
    END;
    RETURN NULL;
EXCEPTION WHEN query_canceled THEN
    RETURN coalesce(pgchute._clean(folder), pgchute._error(SQLSTATE, SQLERRM));
END $$;

-- Passes the binary's notices on.
CREATE OR REPLACE FUNCTION pgchute._tell(notices jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR i IN 0 .. coalesce(jsonb_array_length(notices), 0) - 1 LOOP
        RAISE NOTICE 'pgchute: %', notices ->> i;
    END LOOP;
END $$;

-- Fails unless the server can run a binary of the helpers' version.
CREATE OR REPLACE FUNCTION pgchute._check_program() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
@version_check@
    PERFORM pgchute._request(pgchute._new_folder(), 'hello', '{}');
END $$;
