-- Talking to the binary. The other end is cmd/internal/sidecar.

-- Defines pgchute._program(), which returns where the server finds the binary.
CREATE OR REPLACE FUNCTION pgchute._set_program(path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION pgchute._program() RETURNS text LANGUAGE sql STABLE RETURN %L', path);
    COMMENT ON FUNCTION pgchute._program() IS 'Internal: Where the server finds the binary.';
END $$;

SELECT pgchute._set_program(@program@);

-- Tells "pgchute install" whether these helpers are the ones that it would install.
CREATE OR REPLACE FUNCTION pgchute._source_hash() RETURNS text
LANGUAGE sql IMMUTABLE AS $$SELECT '@source_hash@'$$;

-- A name for the private folder of one call, under base/pgsql_tmp.
CREATE OR REPLACE FUNCTION pgchute._new_folder() RETURNS text
LANGUAGE sql
RETURN format('pgsql_tmp_pgchute.%s.%s', pg_backend_pid(), gen_random_uuid());

-- A word quoted for the shell.
CREATE OR REPLACE FUNCTION pgchute._quote(word text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN '''' || replace(word, '''', E'''\\''''') || '''';

-- A shell command, with every word quoted.
CREATE OR REPLACE FUNCTION pgchute._shell(VARIADIC words text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text := 'exec';
    word text;
BEGIN
    FOREACH word IN ARRAY words LOOP
        command := command || ' ' || pgchute._quote(coalesce(word, ''));
    END LOOP;
    RETURN command;
END $$;

-- The shell command for one step of the binary.
--
-- "pgchute install" reads the helpers' version from this function's text.
CREATE OR REPLACE FUNCTION pgchute._command(folder text, step text, argument text DEFAULT '') RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._shell(pgchute._program(), 'sidecar', @version@, getdatabaseencoding(), folder, step, argument);
END $$;

-- JSON in the encoding that the binary reads.
CREATE OR REPLACE FUNCTION pgchute._utf8(content jsonb) RETURNS bytea
LANGUAGE sql STABLE
RETURN convert_to(content::text, CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END);

-- The error to report if a program has failed for lack of room in its folder, or else null.
--
-- Such a program can leave no reason, so it exits with status 98. In any language, that is the detail's only number.
CREATE OR REPLACE FUNCTION pgchute._disk_full_error(code text, detail text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF code = '38000' AND detail ~ '^[^0-9]*98[^0-9]*$' THEN
        RETURN jsonb_build_object(
            'code', '53100',
            'message', 'could not write to the server''s temporary folder: no space left on device',
            'hint', 'Free some space on the disk that holds base/pgsql_tmp in the data directory, or raise its quota.');
    END IF;
    RETURN NULL;
END $$;

-- Stores content in the folder, for a later step of the binary.
CREATE OR REPLACE FUNCTION pgchute._put(folder text, name text, content jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Hex is safe from COPY's escapes, and from every encoding.
    EXECUTE format('COPY (SELECT %L) TO PROGRAM %L',
        encode(pgchute._utf8(content), 'hex'), pgchute._command(folder, 'put', name));
END $$;

-- Runs a command and returns its answer, or raises its refusal.
CREATE OR REPLACE FUNCTION pgchute._answer(command text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reply jsonb;
BEGIN
    -- The WHERE clause takes the answer and stores nothing, so the transaction stays unwritten.
    PERFORM set_config('pgchute.reply', '', true);
    EXECUTE format($q$
        COPY pgchute._reply FROM PROGRAM %L (ENCODING 'UTF8')
        WHERE set_config('pgchute.reply', line, true) IS NULL$q$, command);
    reply := nullif(current_setting('pgchute.reply'), '')::jsonb;
    IF reply IS NULL THEN
        RAISE external_routine_exception USING
            MESSAGE = format('"%s" gave no answer: is it pgchute?', pgchute._program());
    END IF;
    PERFORM pgchute._raise(reply -> 'refusal');
    RETURN reply;
EXCEPTION WHEN external_routine_exception THEN
    -- A cancel ends the program first, and so arrives as its failure.
    -- The sleep lets the cancel itself strike here, and not in a caller's handler.
    PERFORM pg_sleep(0.001);
    RAISE;
END $$;

-- The binary's answer for one step.
CREATE OR REPLACE FUNCTION pgchute._ask(folder text, step text, argument text DEFAULT '') RETURNS jsonb
LANGUAGE sql
RETURN pgchute._answer(pgchute._command(folder, step, argument));

-- The binary's answer for a step that takes JSON. If the binary cannot run, the error says what to check.
CREATE OR REPLACE FUNCTION pgchute._request(folder text, step text, request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    argument text := encode(pgchute._utf8(request), 'hex');
    detail text;
BEGIN
    -- A command line holds 128 kB.
    IF length(argument) > 100000 THEN
        PERFORM pgchute._put(folder, 'request', request);
        argument := '';
    END IF;
    RETURN pgchute._ask(folder, step, argument);
EXCEPTION WHEN external_routine_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    PERFORM pgchute._raise(pgchute._disk_full_error(SQLSTATE, detail));
    RAISE external_routine_exception USING
        MESSAGE = format('the server could not run "%s", or that ended with no answer', pgchute._program()),
        DETAIL = coalesce(nullif(detail, ''), SQLERRM),
        HINT = 'The server''s OS user must be able to run the file and to write to base/pgsql_tmp; '
               '"pgchute install --program" sets the file''s path. The server log has any message.';
END $$;

-- An answer that the binary has left in the folder.
--
-- cat starts several times faster than the binary.
CREATE OR REPLACE FUNCTION pgchute._read_answer(folder text, name text) RETURNS jsonb
LANGUAGE sql
RETURN pgchute._answer(pgchute._shell('cat', format('base/pgsql_tmp/%s/%s', folder, name)));

-- Removes the folder, even if it is cancelled. Returns that cancel, or null.
CREATE OR REPLACE FUNCTION pgchute._remove_folder(folder text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    BEGIN
        IF folder ^@ 'pgsql_tmp_pgchute.' THEN
            PERFORM pgchute._answer('echo {}; ' || pgchute._shell('rm', '-rf', 'base/pgsql_tmp/' || folder));
        END IF;
    EXCEPTION WHEN OTHERS THEN
        -- This must not hide the call's own result. A later load removes the folder once this session has ended.
        RAISE LOG 'pgchute: could not remove %: %', folder, SQLERRM;
    END;
    RETURN NULL;
EXCEPTION WHEN query_canceled THEN
    RETURN coalesce(pgchute._remove_folder(folder), pgchute._error(SQLSTATE, SQLERRM));
END $$;

-- Passes the binary's notices on.
CREATE OR REPLACE FUNCTION pgchute._raise_notices(notices text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    notice text;
BEGIN
    FOREACH notice IN ARRAY coalesce(notices, '{}') LOOP
        RAISE NOTICE 'pgchute: %', notice;
    END LOOP;
END $$;

-- The notices in an answer of the binary.
CREATE OR REPLACE FUNCTION pgchute._notices_in(reply jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT jsonb_array_elements_text(reply -> 'notices'));

-- Fails unless the server can run a binary of the helpers' version.
CREATE OR REPLACE FUNCTION pgchute._check_program() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
@version_check@
    PERFORM pgchute._request(pgchute._new_folder(), 'hello', '{}');
END $$;
