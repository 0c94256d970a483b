-- A stage holds typed rows on their way to the target. It has the columns that a file supplies, then the four of
-- preprocess.Manner.Origin, then a mark, which the merge sets on rows that it must not store with the rest.
--
-- Where those five would pass the limit on a table's columns or on the size of a row, the stage is packed: a single
-- column _pgchute_values holds the file's columns, in the row type of a second, empty table. COPY cannot fill that.

-- Formats each name, and joins the results with commas.
CREATE OR REPLACE FUNCTION pgchute._join_names(names text[], pattern text DEFAULT '%I') RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT string_agg(format(pattern, name), ', ' ORDER BY n)
        FROM unnest(names) WITH ORDINALITY AS c (name, n));
END $$;

-- The column list for a COPY into a stage.
CREATE OR REPLACE FUNCTION pgchute._stage_columns(columns text[]) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgchute._join_names(columns || '{_pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw}'::text[])
$$;

-- Runs DDL so that event triggers find what they would on the caller's search_path, or with null on the default one.
CREATE OR REPLACE FUNCTION pgchute._execute_ddl(statement text, caller_path text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    path text := coalesce(caller_path, (SELECT reset_val FROM pg_settings WHERE name = 'search_path'));
BEGIN
    -- The statement leaves out the schema of what is in pg_catalog or pg_temp, so those must come first.
    PERFORM set_config('search_path', concat_ws(', ', 'pg_catalog, pg_temp', nullif(btrim(path), '')), true);
    EXECUTE statement;
END $$;

-- Drops the columns that an event trigger has added to a new table after its last one. Record literals lack them.
CREATE OR REPLACE FUNCTION pgchute._drop_added_columns(name text, last_column text, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropping text;
BEGIN
    FOR try IN 1 .. 2 LOOP
        SELECT string_agg(format('DROP %I CASCADE', added.attname), ', ') INTO dropping
        FROM pg_attribute own JOIN pg_attribute added ON added.attrelid = own.attrelid AND added.attnum > own.attnum
        WHERE own.attrelid = name::regclass AND own.attname = last_column::name AND NOT added.attisdropped;
        IF dropping IS NULL THEN
            RETURN;
        END IF;
        PERFORM pgchute._execute_ddl(format('ALTER TABLE %s %s', name, dropping), caller_path);
    END LOOP;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('an event trigger keeps adding columns to table %s, in which rows are staged', name),
        HINT = 'Have it leave out schema pgchute_stage, and tables whose names start with _pgchute.';
END $$;

-- Lets a new table of the merge be updated if it is logged, since a publication may then take it.
CREATE OR REPLACE FUNCTION pgchute._allow_updates(own regclass, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT relpersistence = 'p' FROM pg_class WHERE oid = own) THEN
        PERFORM pgchute._execute_ddl(format('ALTER TABLE %s REPLICA IDENTITY FULL', own), caller_path);
    END IF;
END $$;

-- A column's type and collation for a stage. If it must take NULL and is a domain that does not, it is the base type.
CREATE OR REPLACE FUNCTION pgchute._stage_column_type(attribute pg_catalog.pg_attribute, takes_null boolean)
RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    type_id oid := attribute.atttypid;
    typmod integer := attribute.atttypmod;
BEGIN
    WHILE takes_null AND (SELECT typtype = 'd' FROM pg_type WHERE oid = type_id) LOOP
        BEGIN
            EXECUTE format('SELECT NULL::%s', type_id::regtype);
            EXIT;
        EXCEPTION WHEN OTHERS THEN
            -- The target's own column still checks each value.
            SELECT typbasetype, typtypmod INTO type_id, typmod FROM pg_type WHERE oid = type_id;
        END;
    END LOOP;
    RETURN concat(format_type(type_id, typmod), ' COLLATE ' || nullif(attribute.attcollation, 0)::regcollation::text);
END $$;

-- _stage_column_type for a field by its name. It is text if it is among text_fields.
CREATE OR REPLACE FUNCTION pgchute._field_type(target regclass, field text, takes_null boolean, text_fields text[])
RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF field = ANY (text_fields) THEN
        RETURN 'pg_catalog.text';
    END IF;
    RETURN (
        SELECT pgchute._stage_column_type(a, takes_null) FROM pg_attribute a
        WHERE attrelid = target AND attname = field::name);
END $$;

-- Creates a stage with a qualified name, for some of the target's columns. persistence is UNLOGGED or empty.
-- Those columns that are optional will be NULL in some rows. text_fields are text, whatever the target has.
CREATE OR REPLACE FUNCTION pgchute._create_stage(
    target regclass, persistence text, name text, columns text[], caller_path text, optional text[] DEFAULT '{}',
    text_fields text[] DEFAULT '{}')
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most_columns constant integer := 1600 - 5;
    -- A page holds a row of 8160 bytes. This leaves room for its header, its bitmap of NULLs and the five columns.
    most_bytes constant integer := 7800;
    creating constant text := 'CREATE %s TABLE %s (%s) WITH (autovacuum_enabled = false)';
    definitions text;
    least_bytes bigint;
BEGIN
    SELECT string_agg(
               format('%I %s', supplied, pgchute._field_type(target, supplied, supplied = ANY (optional), text_fields)),
               ', ' ORDER BY n),
           sum(greatest(attlen, CASE attalign WHEN 'd' THEN 8 ELSE 4 END))
    INTO definitions, least_bytes
    FROM unnest(columns) WITH ORDINALITY AS c (supplied, n)
    LEFT JOIN pg_attribute ON attrelid = target AND attname = supplied;
    IF cardinality(columns) > most_columns OR least_bytes > most_bytes THEN
        PERFORM pgchute._create_local_table(
            name || '_values', format(creating, persistence, name || '_values', definitions), caller_path);
        PERFORM pgchute._drop_added_columns(name || '_values', columns[cardinality(columns)], caller_path);
        definitions := format('_pgchute_values %s_values', name);
    END IF;
    definitions := concat_ws(', ', definitions,
        '_pgchute_row bigint, _pgchute_file integer, _pgchute_line bigint, _pgchute_raw bytea, _pgchute_mark text');
    PERFORM pgchute._create_local_table(name, format(creating, persistence, name, definitions), caller_path);
    PERFORM pgchute._allow_updates(name::regclass, caller_path);
    PERFORM pgchute._drop_added_columns(name, '_pgchute_mark', caller_path);
END $$;

-- Creates the stage of one session for chunks with some columns. A keyed load has one only if it has expressions.
CREATE OR REPLACE FUNCTION pgchute._create_chunk_stage(
    rules pgchute._merge_rules, persistence text, name text, columns text[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The chunks of a keyed load have NULL for the columns that only other files supply.
    PERFORM pgchute._create_stage(rules.target::regclass, persistence, name, columns, rules.search_path,
        optional => CASE WHEN (rules.key).columns IS NULL THEN '{}' ELSE columns END,
        text_fields => (rules.shaping).text_fields);
END $$;

-- The table whose row type a packed stage holds, or null if the stage is not packed.
CREATE OR REPLACE FUNCTION pgchute._packed_table(stage regclass) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT typrelid FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        WHERE attrelid = stage AND attname = '_pgchute_values');
END $$;

-- What to put after FROM to read a stage's columns and ctid, whether or not it is packed.
CREATE OR REPLACE FUNCTION pgchute._stage_source(stage regclass) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._packed_table(stage) IS NULL THEN
        RETURN stage::text;
    END IF;
    -- unnest takes the value apart once, and not once for each column.
    RETURN format('(
        SELECT p.ctid, p._pgchute_row, p._pgchute_file, p._pgchute_line, p._pgchute_raw, p._pgchute_mark, v.*
        FROM %s AS p, pg_catalog.unnest(ARRAY[p._pgchute_values]) AS v)', stage);
END $$;

-- Puts the rows of a query in one of the merge's own tables, which is created or emptied first.
CREATE OR REPLACE FUNCTION pgchute._fill_work_table(
    rules pgchute._merge_rules, suffix text, query text, OUT work regclass, OUT total bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text := rules.work_prefix || suffix;
BEGIN
    IF to_regclass(name) IS NULL THEN
        -- Unlike INSERT, this can use a parallel plan.
        PERFORM pgchute._create_local_table(
            name, format('CREATE %s TABLE %s AS %s', rules.work_persistence, name, query), rules.search_path);
        PERFORM pgchute._allow_updates(name::regclass, rules.search_path);
        PERFORM pgchute._drop_added_columns(name, '_pgchute_mark', rules.search_path);
    ELSE
        -- The table is reused, since each new one would hold locks until the commit.
        EXECUTE format('TRUNCATE %s', name);
        EXECUTE format('INSERT INTO %s %s', name, query);
    END IF;
    work := name::regclass;
    EXECUTE format('SELECT count(*) FROM %s', work) INTO total;
END $$;

-- Gathers rough statistics of a stage, unless it is too small for a plan to matter.
CREATE OR REPLACE FUNCTION pgchute._analyze_stage(stage regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET default_statistics_target = 1 AS $$
BEGIN
    IF pg_relation_size(stage) > 16384 THEN
        EXECUTE format('ANALYZE %s', stage);
    END IF;
END $$;

-- The literal of a stage's row. fields is a record literal up to the end of the file's columns.
-- rest has the other five.
CREATE OR REPLACE FUNCTION pgchute._stage_literal(stage regclass, fields text, rest text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._packed_table(stage) IS NOT NULL THEN
        fields := '("' || replace(replace(fields, E'\\', E'\\\\'), '"', '""') || ')"';
    END IF;
    RETURN fields || ',' || rest || ')';
END $$;
