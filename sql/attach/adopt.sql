-- Turning a file_fdw table into an attached one.

-- The file that a program only prints or decompresses.
CREATE OR REPLACE FUNCTION pgchute._file_of(program text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- One path, in which the shell would change nothing: bare, in single quotes or in double quotes.
    path text[] := regexp_match(program,
        '^\s*(?:(?:/usr)?/bin/)?'
        '(?:(?:z|gz|bz|xz|zstd)?cat'
        '|(?:gzip|bzip2|xz|zstd) +(?:-dc|-cd|-d +-c|-c +-d)'
        '|(?:gunzip|bunzip2|unxz|unzstd) +-c)'
        ' +(?:< *)?(?:([\w/.][\w/.,:@%+=-]*)|''([^''-][^'']*)''|"([^"$`\\-][^"$`\\]*)")\s*$');
BEGIN
    IF path IS NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = format('pgchute reads files, and cannot stand in for program "%s"', program),
            HINT = 'Only a plain cat, zcat or the like of one file is converted. '
                   'For other files, use pgchute.attach with this table as the template.';
    END IF;
    RETURN coalesce(path[1], path[2], path[3]);
END $$;

-- The source and read options that equal those given to a file_fdw table, with the caller's options added.
CREATE OR REPLACE FUNCTION pgchute._spec_like(existing regclass, given jsonb, options jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    known constant text[] := '{filename, program, format, header, delimiter, quote, escape, "null", encoding}'::text[];
    header text := lower(coalesce(given ->> 'header', 'false'));
    has_header boolean := header IN ('true', 'on', '1', 'match');
    encoding text := pg_encoding_to_char(pg_char_to_encoding(coalesce(given ->> 'encoding', pg_client_encoding())));
    unequalled text;
    derived jsonb;
    forced jsonb;
BEGIN
    unequalled := coalesce(
        (SELECT 'option ' || min(key) FROM jsonb_object_keys(given) AS key WHERE key <> ALL (known)),
        CASE WHEN given ->> 'format' = 'binary' THEN 'format binary' END,
        CASE WHEN NOT has_header AND header NOT IN ('false', 'off', '0') THEN 'header ' || header END);
    IF unequalled IS NOT NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = format('pgchute has no equal of %s, which %s uses', unequalled, existing);
    END IF;
    derived := jsonb_strip_nulls(jsonb_build_object(
        'copy_compatible', true,
        'format', coalesce(given ->> 'format', 'text'),
        'header', has_header,
        'delimiter', given -> 'delimiter',
        'quote', given -> 'quote',
        'escape', given -> 'escape',
        'null_if', CASE WHEN given ? 'null' THEN jsonb_build_array(given -> 'null') END,
        -- As in COPY, SQL_ASCII means that nothing is converted.
        'encoding', coalesce(nullif(encoding, 'SQL_ASCII'), getdatabaseencoding())));
    -- The columns' options force_null and force_not_null become lists of columns.
    SELECT coalesce(jsonb_object_agg(option_name, names), '{}') INTO forced
    FROM (
        SELECT option_name, jsonb_agg(attname ORDER BY attnum) AS names
        FROM pg_attribute, pg_options_to_table(attfdwoptions)
        WHERE attrelid = existing AND NOT attisdropped AND option_value::boolean
        GROUP BY option_name) AS by_option;
    RETURN jsonb_build_object(
        'source', coalesce(given ->> 'filename', pgchute._file_of(given ->> 'program')),
        'match_header', header = 'match',
        'options', derived || forced || options);
END $$;

-- The body of adopt.
CREATE OR REPLACE FUNCTION pgchute._adopt(schema text, existing regclass, options jsonb, name text, parts integer)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- These concern the conversion of values, which stays with the server.
    kept_names constant text[] := '{on_error, log_verbosity, reject_limit}'::text[];
    given jsonb;
    kept jsonb;
    spec jsonb;
    prepared jsonb;
    forced record;
BEGIN
    SELECT jsonb_object_agg(option_name, option_value) INTO given
    FROM pg_foreign_table
    JOIN pg_foreign_server s ON s.oid = ftserver
    JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
    JOIN pg_proc p ON p.oid = fdwhandler, pg_options_to_table(ftoptions)
    WHERE ftrelid = existing AND prosrc = 'file_fdw_handler';
    IF given IS NULL THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a file_fdw table', coalesce(existing::text, 'null'));
    ELSIF EXISTS (SELECT FROM pgchute._commands(existing) WHERE command IS NOT NULL) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is already attached', existing);
    ELSIF jsonb_typeof(options) <> 'object' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'options must be a JSON object';
    ELSIF name IS NULL AND parts <> 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a table that is converted in place has one part',
            HINT = 'Give a name for a new table.';
    ELSIF given ? 'reject_limit' AND parts > 1 THEN
        RAISE feature_not_supported USING
            MESSAGE = 'option reject_limit would count for each part alone',
            HINT = 'Use one part.';
    END IF;
    IF given ? 'reject_limit' THEN
        parts := coalesce(parts, 1);
    END IF;
    SELECT coalesce(jsonb_object_agg(key, value), '{}') INTO kept FROM jsonb_each(given) WHERE key = ANY (kept_names);
    spec := pgchute._spec_like(existing, given - kept_names, coalesce(options, '{}'));
    IF name IS NOT NULL THEN
        RETURN pgchute._create_attached(
            pgchute._qualify(schema, name), pgchute._columns_like(existing), spec, parts, kept);
    END IF;

    FOR forced IN
        SELECT attname, option_name FROM pg_attribute, pg_options_to_table(attfdwoptions)
        WHERE attrelid = existing AND NOT attisdropped
    LOOP
        PERFORM pgchute._execute_ddl(format('ALTER FOREIGN TABLE ONLY %s ALTER %I OPTIONS (DROP %I)',
            existing, forced.attname, forced.option_name));
    END LOOP;
    -- This also locks the columns before they are read.
    PERFORM pgchute._protect_columns(existing);
    prepared := pgchute._prepare_scan(existing, spec, 1);
    PERFORM pgchute._set_command(existing, prepared, 1, kept);
    PERFORM pgchute._set_rows(existing, (prepared ->> 'rows')::real);
    RETURN existing;
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;
