-- Writing the arguments compute and filter into statements, and checking them before a load begins.
-- They are the user's SQL, so they run on the caller's search_path. They know a row of fields as "input".

-- An expression as part of a statement. It may end in a comment.
CREATE OR REPLACE FUNCTION pgchute._enclose(expression text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN pg_catalog.textcat(pg_catalog.textcat('(', expression), E'\n)');

-- The columns of the target that are filled from some fields.
CREATE OR REPLACE FUNCTION pgchute._filled_columns(shaping pgchute._shaping, fields text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF shaping.text_fields IS NULL THEN
        RETURN fields;
    END IF;
    RETURN ARRAY(SELECT name FROM unnest(fields) AS name WHERE name <> ALL (shaping.text_fields))
        || ARRAY(SELECT jsonb_object_keys(shaping.compute));
END $$;

-- The select list that gives some columns of the target.
CREATE OR REPLACE FUNCTION pgchute._shaped_values(shaping pgchute._shaping, columns text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT string_agg(
            coalesce(pgchute._enclose(shaping.compute ->> name), format('input.%I', name)), ', ' ORDER BY n)
        FROM unnest(columns) WITH ORDINALITY AS c (name, n));
END $$;

-- What to put after FROM for a row of fields that is only planned, and never read.
CREATE OR REPLACE FUNCTION pgchute._blank_input(fields text[], types text[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- OFFSET keeps the planner from putting the NULLs into the expressions.
    RETURN (
        SELECT format('(SELECT %s OFFSET 0) AS input', string_agg(format('NULL::%s AS %I', type, name), ', '))
        FROM unnest(fields, types) AS f (name, type));
END $$;

-- Why the server cannot plan a statement, or null. It keeps none of the locks that planning takes.
CREATE OR REPLACE FUNCTION pgchute._planning_error(statement text, caller_path text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    explaining text := 'EXPLAIN ' || statement;
    detail text;
    hint text;
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE explaining;
    RAISE SQLSTATE 'PC005';
EXCEPTION
    WHEN SQLSTATE 'PC005' THEN
        RETURN NULL;
    WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
        RETURN pgchute._error(SQLSTATE, SQLERRM, detail, hint);
END $$;

-- The fields without which the server cannot plan the expressions. There are none if it cannot plan them at all.
CREATE OR REPLACE FUNCTION pgchute._needed_fields(target regclass, shaping pgchute._shaping, caller_path text)
RETURNS text[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    selection text := (
        SELECT string_agg(pgchute._enclose(expression), ', ')
        FROM (SELECT value FROM jsonb_each_text(shaping.compute) UNION ALL SELECT shaping.filter) AS e (expression));
    left_out text;
    source text;
    needed text[];
BEGIN
    FOREACH left_out IN ARRAY NULL::text || shaping.named LOOP
        SELECT pgchute._blank_input(
            array_agg(name), array_agg(pgchute._field_type(target, name, false, shaping.text_fields)))
        INTO source
        FROM unnest(shaping.named) AS name WHERE name IS DISTINCT FROM left_out;
        CONTINUE WHEN pgchute._planning_error(format('SELECT %s FROM %s', selection, source), caller_path) IS NULL;
        EXIT WHEN left_out IS NULL;
        needed := needed || left_out;
    END LOOP;
    RETURN needed;
END $$;

-- Refuses an expression that does not give one value for each row of a file. With a null column it is the filter.
-- source is a _blank_input of the file's fields. With a target, the value must also suit the column.
CREATE OR REPLACE FUNCTION pgchute._check_expression(
    target text, column_name text, expression text, source text, fields text[], path text, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    subject text := coalesce('compute for column "' || column_name || '"', 'filter');
    enclosed text := pgchute._enclose(expression);
    error jsonb := pgchute._planning_error(format('SELECT %s FROM %s', enclosed, source), caller_path);
    code text;
BEGIN
    -- WHERE refuses aggregates, window functions and sets, which a select list takes.
    IF error IS NULL THEN
        error := pgchute._planning_error(format('SELECT FROM %s WHERE %s IS NULL', source, enclosed), caller_path);
        IF error ->> 'code' IN ('42803', '42P20', '0A000') THEN
            RAISE USING ERRCODE = error ->> 'code',
                MESSAGE = format('%s must give one value for each row', subject),
                DETAIL = 'It calls an aggregate, a window function or a set-returning function outside a subquery.';
        END IF;
    END IF;
    IF error IS NULL AND 'input' <> ALL (fields) THEN
        PERFORM pgchute._check_no_whole_row(subject, enclosed, source, caller_path);
    END IF;
    IF error IS NULL AND column_name IS NULL THEN
        error := pgchute._planning_error(format('SELECT FROM %s WHERE %s', source, enclosed), caller_path);
    ELSIF error IS NULL AND target IS NOT NULL THEN
        error := pgchute._planning_error(format('INSERT INTO %s (%I) OVERRIDING SYSTEM VALUE SELECT %s FROM %s',
            target, column_name, enclosed, source), caller_path);
    END IF;

    code := error ->> 'code';
    IF code = '42703' THEN  -- undefined_column
        error := error || jsonb_build_object('detail', format(
            'Expressions see only the input''s fields. Of file "%s" they see: %s.', path, pgchute._join_names(fields)));
    ELSIF code IN ('42883', '42804') THEN  -- undefined_function, datatype_mismatch
        error := error || jsonb_build_object('detail', 'A field is text unless it fills a column directly.');
    END IF;
    PERFORM pgchute._raise(error || jsonb_build_object('message', format('%s: %s', subject, error ->> 'message')));
END $$;

-- Refuses an expression that takes the row "input" as a whole. That would have the stage's own columns too.
CREATE OR REPLACE FUNCTION pgchute._check_no_whole_row(subject text, enclosed text, source text, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- A column comes before a row of its name, and two such columns make the name ambiguous.
    statement text := format('SELECT %s FROM %s, (SELECT 1 AS input, 2 AS input) AS _pgchute_two', enclosed, source);
BEGIN
    IF pgchute._planning_error(statement, caller_path) IS NOT NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = format('%s must name each field, and cannot take them all as input', subject),
            HINT = 'List the fields, as in ROW(id, name). For a whole JSON record, use option json_column.';
    END IF;
END $$;

-- Refuses a load whose expressions or key do not suit one of some files. samples has the path and columns of each.
CREATE OR REPLACE FUNCTION pgchute._check_shaping(rules pgchute._merge_rules, samples jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shaping pgchute._shaping := rules.shaping;
    sample record;
    source text;
    each record;
BEGIN
    FOR sample IN SELECT * FROM jsonb_to_recordset(samples) AS s (path text, columns text[]) LOOP
        SELECT pgchute._blank_input(
            array_agg(name), array_agg(pgchute._field_type(rules.target::regclass, name, false, shaping.text_fields)))
        INTO source
        FROM unnest(sample.columns) AS name;
        FOR each IN
            SELECT * FROM jsonb_each_text(shaping.compute)
            UNION ALL
            SELECT NULL, shaping.filter WHERE shaping.filter IS NOT NULL
        LOOP
            PERFORM pgchute._check_expression(
                rules.target, each.key, each.value, source, sample.columns, sample.path, rules.search_path);
        END LOOP;
        IF pgchute._filled_columns(shaping, sample.columns) = '{}' THEN
            RAISE undefined_column USING MESSAGE = format('file "%s" has no field for any column', sample.path);
        ELSIF (rules.key).columns IS NOT NULL THEN
            PERFORM pgchute._check_key(rules, pgchute._filled_columns(shaping, sample.columns), sample.path);
        END IF;
    END LOOP;
END $$;

-- Creates a table with a column for each field of a file, and for each key of compute.
-- A computed column has the type of its expression.
CREATE OR REPLACE FUNCTION pgchute._create_shaped_table(
    table_name text, fields text[], types text[], compute jsonb, path text, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shaping pgchute._shaping := ROW(compute, NULL, '{}', NULL);
    columns text[] := fields || ARRAY(SELECT name FROM jsonb_object_keys(compute) AS name WHERE name <> ALL (fields));
    source text;
    each record;
    statement text;
BEGIN
    SELECT pgchute._blank_input(fields, array_agg(CASE WHEN compute ? name THEN 'pg_catalog.text' ELSE type END))
    INTO source
    FROM unnest(fields, types) AS f (name, type);
    FOR each IN SELECT * FROM jsonb_each_text(compute) LOOP
        PERFORM pgchute._check_expression(NULL, each.key, each.value, source, fields, path, caller_path);
    END LOOP;
    statement := format('CREATE TABLE %s (%s) AS SELECT %s FROM %s WITH NO DATA',
        table_name, pgchute._join_names(columns), pgchute._shaped_values(shaping, columns), source);
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE statement;
END $$;
