-- Files as foreign tables. The program behind them is cmd/internal/attach.
-- An attached table depends on file_fdw and the binary, and on nothing in this schema.

-- The file_fdw server of attached tables, which it creates on first use.
CREATE OR REPLACE FUNCTION pgchute._file_server() RETURNS name
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_foreign_server WHERE srvname = 'pgchute_files') THEN
        IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'file_fdw') THEN
            CREATE EXTENSION file_fdw SCHEMA pg_catalog;
        END IF;
        CREATE SERVER pgchute_files FOREIGN DATA WRAPPER file_fdw;
        COMMENT ON SERVER pgchute_files IS 'Holds the tables that pgchute.attach makes.';
        GRANT USAGE ON FOREIGN SERVER pgchute_files TO pg_execute_server_program;
    END IF;
    RETURN 'pgchute_files';
EXCEPTION WHEN insufficient_privilege THEN
    RAISE insufficient_privilege USING MESSAGE = 'only a superuser can set a database up for attached tables',
        HINT = 'Have one attach the first, or run: CREATE EXTENSION IF NOT EXISTS file_fdw; CREATE SERVER pgchute_files FOREIGN DATA WRAPPER file_fdw; '
               'GRANT USAGE ON FOREIGN SERVER pgchute_files TO pg_execute_server_program;';
END $$;

-- Has the binary check a source against a table's columns. Returns the spec to store, the parts and the rows.
CREATE OR REPLACE FUNCTION pgchute._prepare_scan(shape regclass, spec jsonb, parts integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    server integer := current_setting('server_version_num');
    request text;
    reply jsonb;
BEGIN
    IF jsonb_typeof(spec -> 'options') <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'options must be a JSON object', HINT = 'Write them like ''{"delimiter": ";"}''.';
    ELSIF parts NOT BETWEEN 1 AND 64 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'parts must be from 1 to 64';
    END IF;
    SELECT spec || jsonb_build_object(
        'encoding', getdatabaseencoding(), 'server', server, 'heading', server >= 150000,
        'columns', jsonb_agg(array_remove(ARRAY[
            c ->> 'name', c #>> '{type,name}', c #>> '{type,category}', c #>> '{type,elem,name}', c #>> '{type,elem,category}'], NULL) ORDER BY n))
    INTO spec
    FROM jsonb_array_elements(pgchute._target_facts(shape) -> 'columns') WITH ORDINALITY AS columns (c, n)
    WHERE c -> 'generated' = 'false';
    request := encode(convert_to(
        jsonb_build_object('spec', spec, 'parts', parts, 'workers', current_setting('max_parallel_workers_per_gather')::integer)::text,
        CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END), 'base64');
    reply := pgchute._answer(pgchute._short(pgchute._shell(pgchute._program(), 'attached', 'prepare', request)));
    PERFORM pgchute._tell(reply -> 'notices');
    RETURN reply;
END $$;

-- Returns a command, unless it is longer than Linux allows.
CREATE OR REPLACE FUNCTION pgchute._short(command text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF octet_length(command) > 131000 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'the columns'' names and the options are too long for a command line',
            HINT = 'Give a template with fewer columns, and set option extra_fields to ignore.';
    END IF;
    RETURN command;
END $$;

-- Replaces a foreign table's options by the command for one part, and by those kept.
CREATE OR REPLACE FUNCTION pgchute._point(leaf regclass, prepared jsonb, part integer, kept jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted jsonb := kept || jsonb_build_object('format', 'text', 'encoding', 'UTF8', 'program', pgchute._short(
        pgchute._shell(pgchute._program(), 'attached', 'v1', prepared ->> 'spec', format('%s/%s', part, prepared ->> 'parts'))));
BEGIN
    -- The server then compares the table's columns with those in the command, on every scan.
    IF (prepared ->> 'spec')::json ->> 'heading' = 'true' THEN
        wanted := wanted || '{"header": "match"}';
    END IF;
    EXECUTE format('ALTER FOREIGN TABLE %s OPTIONS (%s)', leaf, concat_ws(', ',
        (SELECT string_agg(format('DROP %I', option_name), ', ') FROM pg_foreign_table, pg_options_to_table(ftoptions)
         WHERE ftrelid = leaf AND NOT wanted ? option_name),
        (SELECT string_agg(format('%s %I %L', CASE WHEN option_name IS NULL THEN 'ADD' ELSE 'SET' END, key, value), ', ')
         FROM jsonb_each_text(wanted)
         LEFT JOIN pg_options_to_table((SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = leaf)) ON option_name = key)));
END $$;

-- Makes the server refuse to drop or retype an attached table's columns.
CREATE OR REPLACE FUNCTION pgchute._fix_columns(attached regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The trigger never fires. Naming the columns keeps them from being dropped or retyped under the stored command.
    EXECUTE format('CREATE TRIGGER pgchute_attach_again_to_change_columns BEFORE UPDATE OF %s ON %s '
                   'WHEN (false) EXECUTE FUNCTION suppress_redundant_updates_trigger()',
        (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = attached AND attnum > 0 AND NOT attisdropped),
        attached);
    EXECUTE format('COMMENT ON TRIGGER pgchute_attach_again_to_change_columns ON %s IS %L', attached,
        'Never fires. It guards the columns that the table''s command was made for.');
END $$;

-- A table or its partitions, each with the command that attach gave it, or null.
CREATE OR REPLACE FUNCTION pgchute._commands(attached regclass) RETURNS TABLE (leaf regclass, command text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
        SELECT c.oid::regclass, (SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
                                 WHERE ftrelid = c.oid AND option_name = 'program' AND option_value ~ '^exec ''.*'' ''attached'' ''v\d+'' ''\{')
        FROM pg_class c
        WHERE c.relkind <> 'p' AND (c.oid = attached OR c.oid IN (SELECT relid FROM pg_partition_tree(attached)));
END $$;

-- Fails unless a table, or each of its partitions, is attached.
CREATE OR REPLACE FUNCTION pgchute._check_attached(attached regclass) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT bool_and(command IS NOT NULL) FROM pgchute._commands(attached)) IS NOT TRUE THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table that pgchute attached', coalesce(attached::text, 'null'));
    END IF;
END $$;

-- Tells the planner how many rows a foreign table has.
CREATE OR REPLACE FUNCTION pgchute._set_rows(leaf regclass, tuples real) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- file_fdw takes a program's output for ten pages, and ANALYZE skips it.
    IF current_setting('server_version_num')::integer >= 180000 THEN
        PERFORM pg_restore_relation_stats('schemaname', nspname::text, 'relname', relname::text, 'relpages', 10, 'reltuples', tuples)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = leaf;
    ELSIF has_table_privilege('pg_class', 'UPDATE') THEN
        UPDATE pg_class SET relpages = 10, reltuples = tuples WHERE oid = leaf;
    ELSE
        RAISE NOTICE 'pgchute: % has no row estimate; before PostgreSQL 18, a superuser must set it with pgchute.estimate', leaf;
    END IF;
END $$;

-- The names, types and collations of a table's columns that are not generated, for CREATE TABLE.
CREATE OR REPLACE FUNCTION pgchute._columns_like(template regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
                             ' COLLATE ' || nullif(attcollation, typcollation)::regcollation::text), ', ' ORDER BY attnum)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = template AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
$$;

-- Creates a foreign table, or a partitioned table with one for each part.
CREATE OR REPLACE FUNCTION pgchute._create_attached(words text[], columns text, spec jsonb, parts integer, kept jsonb) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    attached text := format('%I.%I', VARIADIC words);
    server text := format('SERVER %I OPTIONS (program ''false'')', pgchute._file_server());
    prepared jsonb;
    key name;
    stem text := words[2];
    leaf text := attached;
BEGIN
    IF columns IS NULL THEN
        RAISE invalid_table_definition USING MESSAGE = 'the template has no columns';
    END IF;
    EXECUTE format('CREATE FOREIGN TABLE %s (%s) %s', attached, columns, server);
    prepared := pgchute._prepare_scan(attached::regclass, spec, parts);
    parts := prepared ->> 'parts';
    IF parts > 1 THEN
        -- The key only has to be one that no query uses, so that no part is ever pruned.
        SELECT attname INTO key FROM pg_attribute WHERE attrelid = attached::regclass AND attnum = 1;
        EXECUTE format('DROP FOREIGN TABLE %1$s; CREATE TABLE %1$s (%s) PARTITION BY LIST (num_nulls(%I, ''pgchute''::text))', attached, columns, key);
        IF octet_length(stem) > 56 THEN
            stem := left(stem, 11) || '_' || left(encode(sha256(convert_to(stem, getdatabaseencoding())), 'hex'), 8);
        END IF;
    END IF;
    FOR part IN 1 .. parts LOOP
        IF parts > 1 THEN
            leaf := format('%I.%I', words[1], stem || '_part' || part);
            EXECUTE format('CREATE FOREIGN TABLE %s PARTITION OF %s FOR VALUES IN (%s) %s', leaf, attached, part, server);
        END IF;
        PERFORM pgchute._point(leaf::regclass, prepared, part, kept);
        PERFORM pgchute._set_rows(leaf::regclass, (prepared ->> 'rows')::real / parts::real);
    END LOOP;
    PERFORM pgchute._fix_columns(attached::regclass);
    RETURN attached;
END $$;

-- The body of attach.
CREATE OR REPLACE FUNCTION pgchute._attach(schema text, name text, source text, options jsonb, template regclass, parts integer) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns text;
BEGIN
    IF name IS NULL OR source IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'name and source must not be null';
    ELSIF NOT starts_with(source, '/') THEN
        RAISE invalid_name USING MESSAGE = format('source must be an absolute path on the server, not "%s"', source);
    END IF;
    options := coalesce(options, '{}');
    IF template IS NULL THEN
        SELECT string_agg(format('%I %s', c.name, c.type), ', ' ORDER BY c.ordinality) INTO columns
        FROM pgchute.describe(source, options) WITH ORDINALITY AS c;
    ELSE
        columns := pgchute._columns_like(template);
    END IF;
    RETURN pgchute._create_attached(pgchute._qualify(schema, name), columns, jsonb_build_object('source', source, 'options', options), parts, '{}');
END $$;

-- Creates a table that reads a server-side file, directory or glob on every scan, and returns it.
--
-- The caller's search_path decides where the table goes, and nothing else.
CREATE OR REPLACE FUNCTION pgchute.attach(name text, source text, options jsonb DEFAULT '{}', template regclass DEFAULT NULL, parts integer DEFAULT NULL)
RETURNS regclass LANGUAGE sql RETURN pgchute._attach(pg_catalog.current_schema(), name, source, options, template, parts);

-- Samples an attached table's files, gives the planner their rows and returns that number. It stands in for ANALYZE.
CREATE OR REPLACE FUNCTION pgchute.estimate(attached regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part record;
    reply jsonb;
    share numeric;
    total numeric := 0;
BEGIN
    PERFORM pgchute._check_attached(attached);
    FOR part IN SELECT * FROM pgchute._commands(attached) LOOP
        reply := pgchute._answer(part.command || ' estimate');
        share := (reply ->> 'rows')::numeric / (reply ->> 'parts')::numeric;
        total := total + share;
        PERFORM pgchute._set_rows(part.leaf, share::real);
    END LOOP;
    RETURN total;
END $$;

-- Drops an attached table, with or without parts. Its files stay.
CREATE OR REPLACE FUNCTION pgchute.detach(attached regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._check_attached(attached);
    EXECUTE format('DROP %s TABLE %s', (SELECT 'FOREIGN' FROM pg_class WHERE oid = attached AND relkind = 'f'), attached);
END $$;
