-- Creating an attached table.

-- The file_fdw server of attached tables, which it creates on first use.
CREATE OR REPLACE FUNCTION pgchute._file_server() RETURNS name
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_foreign_server WHERE srvname = 'pgchute_files') THEN
        IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'file_fdw') THEN
            PERFORM pgchute._execute_ddl('CREATE EXTENSION file_fdw SCHEMA pg_catalog');
        END IF;
        PERFORM pgchute._execute_ddl($q$
            CREATE SERVER pgchute_files FOREIGN DATA WRAPPER file_fdw;
            COMMENT ON SERVER pgchute_files IS 'Holds the tables that pgchute.attach makes.';
            GRANT USAGE ON FOREIGN SERVER pgchute_files TO pg_execute_server_program$q$);
    END IF;
    RETURN 'pgchute_files';
EXCEPTION WHEN insufficient_privilege THEN
    RAISE insufficient_privilege USING
        MESSAGE = 'only a superuser can set a database up for attached tables',
        HINT = 'Have one attach the first, or run: CREATE EXTENSION IF NOT EXISTS file_fdw; '
               'CREATE SERVER pgchute_files FOREIGN DATA WRAPPER file_fdw; '
               'GRANT USAGE ON FOREIGN SERVER pgchute_files TO pg_execute_server_program;';
END $$;

-- The names, types and collations of a table's columns that are not generated, as a list for CREATE TABLE.
CREATE OR REPLACE FUNCTION pgchute._columns_like(template regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(concat(
        quote_ident(attname), ' ', format_type(atttypid, atttypmod),
        ' COLLATE ' || nullif(attcollation, typcollation)::regcollation::text), ', ' ORDER BY attnum)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = template AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
$$;

-- Creates a foreign table, or a partitioned table with one for each part. words are its schema and its name.
CREATE OR REPLACE FUNCTION pgchute._create_attached(words text[], columns text, spec jsonb, parts integer, kept jsonb)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    attached text := format('%I.%I', words[1], words[2]);
    server text := format('SERVER %I OPTIONS (program ''false'')', pgchute._file_server());
    prepared jsonb;
    first_column name;
    stem text := words[2];
    leaf text := attached;
BEGIN
    IF columns IS NULL THEN
        RAISE invalid_table_definition USING MESSAGE = 'the template has no columns';
    END IF;
    -- The binary needs a table to check the source against, before it can choose the parts.
    PERFORM pgchute._execute_ddl(format('CREATE FOREIGN TABLE %s (%s) %s', attached, columns, server));
    prepared := pgchute._prepare_scan(attached::regclass, spec, parts);
    parts := (prepared ->> 'parts')::integer;
    IF parts > 1 THEN
        SELECT attname INTO first_column FROM pg_attribute WHERE attrelid = attached::regclass AND attnum = 1;
        PERFORM pgchute._execute_ddl(format('DROP FOREIGN TABLE %s', attached));
        -- The key only has to be one that no query uses, so that no part is ever pruned.
        PERFORM pgchute._execute_ddl(format('CREATE TABLE %s (%s) PARTITION BY LIST (pg_catalog.num_nulls(%I, ''pgchute''::text))',
            attached, columns, first_column));
        -- A part's name must fit in 63 bytes.
        IF octet_length(stem) > 56 THEN
            stem := left(stem, 11) || '_' || left(encode(sha256(convert_to(stem, getdatabaseencoding())), 'hex'), 8);
        END IF;
    END IF;
    FOR part IN 1 .. parts LOOP
        IF parts > 1 THEN
            leaf := format('%I.%I', words[1], stem || '_part' || part);
            PERFORM pgchute._execute_ddl(format('CREATE FOREIGN TABLE %s PARTITION OF %s FOR VALUES IN (%s) %s',
                leaf, attached, part, server));
        END IF;
        PERFORM pgchute._set_command(leaf::regclass, prepared, part, kept);
        PERFORM pgchute._set_rows(leaf::regclass, (prepared ->> 'rows')::real / parts::real);
    END LOOP;
    PERFORM pgchute._protect_columns(attached::regclass);
    RETURN attached::regclass;
END $$;

-- The body of attach.
CREATE OR REPLACE FUNCTION pgchute._attach(
    schemas name[], name text, source text, options jsonb, template regclass, parts integer)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns text;
    spec jsonb;
BEGIN
    IF name IS NULL OR source IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = 'name and source must not be null';
    ELSIF NOT starts_with(source, '/') AND NOT pgchute._is_url(source) THEN
        RAISE invalid_name USING
            MESSAGE = format('source must be an absolute path on the server, or a URL, not "%s"', source);
    ELSIF pgchute._redact(source) <> source THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a URL with a user, a password or a query cannot be attached',
            DETAIL = 'Every role could read it in the catalogs, and so could whoever has a dump.',
            HINT = 'Load it instead. For a private bucket, attach an s3:// URL and give the server the keys.';
    END IF;
    options := coalesce(options, '{}');
    IF template IS NULL THEN
        columns := pgchute._inferred_columns(source, options, schemas);
    ELSE
        columns := pgchute._columns_like(template);
    END IF;
    spec := jsonb_build_object('source', source, 'options', options);
    RETURN pgchute._create_attached(pgchute._qualify(schemas[1], name), columns, spec, parts, '{}');
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;
