-- The command that an attached table stores, and the facts that go with it.

-- Returns a command, unless it is longer than Linux allows.
CREATE OR REPLACE FUNCTION pgchute._check_length(command text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF octet_length(command) > 131000 THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'the columns'' names and the options are too long for a command line',
            HINT = 'Give a template with fewer columns, and set option extra_fields to ignore.';
    END IF;
    RETURN command;
END $$;

-- Has the binary check a source against a table's columns. Returns the spec to store, the parts and the rows.
CREATE OR REPLACE FUNCTION pgchute._prepare_scan(shape regclass, spec jsonb, parts integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    server integer := current_setting('server_version_num')::integer;
    workers integer := current_setting('max_parallel_workers_per_gather')::integer;
    columns jsonb;
    request bytea;
    reply jsonb;
BEGIN
    IF jsonb_typeof(spec -> 'options') <> 'object' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'options must be a JSON object',
            HINT = 'Write them like ''{"delimiter": ";"}''.';
    ELSIF parts NOT BETWEEN 1 AND 64 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'parts must be from 1 to 64';
    END IF;
    SELECT jsonb_agg(array_remove(ARRAY[
        c ->> 'name', c #>> '{type,name}', c #>> '{type,category}',
        c #>> '{type,elem,name}', c #>> '{type,elem,category}'], NULL) ORDER BY n)
    INTO columns
    FROM jsonb_array_elements(pgchute._target_facts(shape) -> 'columns') WITH ORDINALITY AS facts (c, n)
    WHERE c -> 'generated' = 'false';
    -- From PostgreSQL 15, file_fdw can check a heading against the table's columns.
    spec := spec || jsonb_build_object(
        'encoding', getdatabaseencoding(), 'server', server, 'heading', server >= 150000, 'columns', columns);
    IF EXISTS (SELECT FROM jsonb_array_elements(columns) AS c WHERE 'money' IN (c ->> 1, c ->> 3)) THEN
        spec := spec || jsonb_build_object('money', 1.5::money::text);
    END IF;
    request := pgchute._utf8(jsonb_build_object('spec', spec, 'parts', parts, 'workers', workers));
    reply := pgchute._answer(pgchute._check_length(
        pgchute._shell(pgchute._program(), 'attached', 'prepare', encode(request, 'base64'))));
    PERFORM pgchute._raise_notices(pgchute._notices_in(reply));
    RETURN reply;
END $$;

-- Replaces a foreign table's options by the command for one part, and by those kept.
CREATE OR REPLACE FUNCTION pgchute._set_command(leaf regclass, prepared jsonb, part integer, kept jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec text := prepared ->> 'spec';
    command text := pgchute._shell(
        pgchute._program(), 'attached', 'v1', spec, format('%s/%s', part, prepared ->> 'parts'));
    wanted jsonb := kept || jsonb_build_object(
        'format', 'text', 'encoding', 'UTF8', 'program', pgchute._check_length(command));
    present text[] := ARRAY(
        SELECT option_name FROM pg_foreign_table, pg_options_to_table(ftoptions) WHERE ftrelid = leaf);
    drops text;
    sets text;
BEGIN
    -- The server then compares the table's columns with those in the command, on every scan.
    IF spec::json ->> 'heading' = 'true' THEN
        wanted := wanted || '{"header": "match"}';
    END IF;
    SELECT string_agg(format('DROP %I', name), ', ') INTO drops
    FROM unnest(present) AS name WHERE NOT wanted ? name;
    SELECT string_agg(format('%s %I %L', CASE WHEN key = ANY (present) THEN 'SET' ELSE 'ADD' END, key, value), ', ')
    INTO sets
    FROM jsonb_each_text(wanted);
    PERFORM pgchute._execute_ddl(format('ALTER FOREIGN TABLE %s OPTIONS (%s)', leaf, concat_ws(', ', drops, sets)));
END $$;

-- Makes the server refuse to drop or retype an attached table's columns under the stored command.
CREATE OR REPLACE FUNCTION pgchute._protect_columns(attached regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- The server's refusal shows this name.
    guard constant name := 'pgchute_attach_again_to_change_columns';
    columns text[] := ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = attached AND attnum > 0 AND NOT attisdropped ORDER BY attnum);
BEGIN
    -- The trigger never fires. It only has to name the columns.
    PERFORM pgchute._execute_ddl(format('
        CREATE TRIGGER %I BEFORE UPDATE OF %s ON %s WHEN (false) EXECUTE FUNCTION suppress_redundant_updates_trigger()',
        guard, pgchute._join_names(columns), attached));
    PERFORM pgchute._execute_ddl(format('COMMENT ON TRIGGER %I ON %s IS %L', guard, attached,
        'Never fires. It guards the columns that the table''s command was made for.'));
END $$;

-- A table or its partitions, each with the command that attach gave it, or null.
CREATE OR REPLACE FUNCTION pgchute._commands(attached regclass) RETURNS TABLE (leaf regclass, command text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
        SELECT c.oid::regclass, (
            SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
            WHERE ftrelid = c.oid AND option_name = 'program'
              AND option_value ~ '^exec ''.*'' ''attached'' ''v\d+'' ''\{')
        FROM pg_class c
        WHERE c.relkind <> 'p' AND c.oid IN (SELECT pgchute._tree(attached));
END $$;

-- Fails unless a table, or each of its partitions, is attached.
CREATE OR REPLACE FUNCTION pgchute._check_attached(attached regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT bool_and(command IS NOT NULL) FROM pgchute._commands(attached)) IS NOT TRUE THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table that pgchute attached', coalesce(attached::text, 'null'));
    END IF;
END $$;

-- Tells the planner how many rows a foreign table has.
--
-- file_fdw takes a program's output for ten pages, and ANALYZE skips it.
CREATE OR REPLACE FUNCTION pgchute._set_rows(leaf regclass, tuples real) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('server_version_num')::integer >= 180000 THEN
        PERFORM pg_restore_relation_stats(
            'schemaname', nspname::text, 'relname', relname::text, 'relpages', 10, 'reltuples', tuples)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = leaf;
    ELSIF has_table_privilege('pg_class', 'UPDATE') THEN
        UPDATE pg_class SET relpages = 10, reltuples = tuples WHERE oid = leaf;
    ELSE
        RAISE NOTICE 'pgchute: % has no row estimate; %', leaf,
            'before PostgreSQL 18, a superuser must set it with pgchute.estimate';
    END IF;
END $$;
