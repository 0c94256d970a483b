-- Judging the records that an emitter has set aside, a page of package cmd/internal/aside at a time.
-- A stage's row type parses values just as COPY does, and can fail on one row at little cost.

-- Why the fields of a record literal do not parse, or null.
CREATE OR REPLACE FUNCTION pgchute._parse_error(caller_path text, row_type oid, fields text[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    literal text := '(' || array_to_string(fields, ',') || ')';
    detail text;
    hint text;
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    PERFORM pg_catalog.record_in(pg_catalog.textout(literal), row_type, -1);
    RETURN NULL;
EXCEPTION WHEN data_exception OR integrity_constraint_violation OR raise_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN pgchute._error(SQLSTATE, SQLERRM, detail, hint);
END $$;

-- The position of the field that causes an error. guess may be null.
--
-- Fields are parsed in order, so the shortest run that gives the same error ends with the culprit.
CREATE OR REPLACE FUNCTION pgchute._culprit(caller_path text, row_type oid, fields text[], error jsonb, guess integer) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    low integer := 1;
    high integer := cardinality(fields);
    middle integer;
BEGIN
    WHILE low < high LOOP
        middle := CASE WHEN guess = high THEN guess - 1 WHEN guess BETWEEN low AND high THEN guess ELSE (low + high) / 2 END;
        IF pgchute._parse_error(caller_path, row_type, fields[:middle]) = error THEN
            high := middle;
        ELSE
            low := middle + 1;
        END IF;
    END LOOP;
    RETURN low;
END $$;

-- Rejects or stages each record of a page. The tally gains "staged" if any was, and "unforeseen" if a bad value had
-- raised no doubt.
CREATE OR REPLACE FUNCTION pgchute._judge(job jsonb, stage regclass, columns jsonb, page jsonb, tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller_path text := job ->> 'search_path';
    row_type oid := (SELECT reltype FROM pg_class WHERE oid = stage);
    aside record;
    fields text[];
    error jsonb;
    culprit integer;
    parsed text[];
    statement text := format('INSERT INTO %1$s SELECT * FROM pg_catalog.unnest($1::%1$s[])', stage);
BEGIN
    FOR aside IN
        SELECT * FROM jsonb_to_recordset(page) AS (ordinal bigint, file integer, line bigint, raw text, error jsonb, fields text[], doubted integer, hint text)
    LOOP
        EXIT WHEN pgchute._is_full(job, tally);
        error := aside.error;
        IF error IS NULL THEN
            fields := aside.fields || ARRAY[aside.ordinal::text, aside.file::text, aside.line::text, E'\\\\x' || aside.raw, ''];
            error := pgchute._parse_error(caller_path, row_type, fields);
            IF error IS NULL THEN
                parsed := parsed || ('(' || array_to_string(fields, ',') || ')');
                CONTINUE;
            END IF;
            culprit := pgchute._culprit(caller_path, row_type, aside.fields, error, aside.doubted);
            error := error || jsonb_strip_nulls(jsonb_build_object(
                'column', columns -> (culprit - 1), 'hint', CASE WHEN culprit = aside.doubted THEN aside.hint END));
            IF aside.doubted IS NULL THEN
                tally := tally || '{"unforeseen": true}';
            END IF;
        END IF;
        tally := pgchute._count_reject(job, tally, aside.ordinal, aside.file, aside.line, decode(aside.raw, 'hex'), error);
    END LOOP;
    IF parsed IS NOT NULL THEN
        tally := tally || '{"staged": true}';
        PERFORM set_config('search_path', caller_path, true);
        EXECUTE statement USING parsed;
    END IF;
    RETURN tally;
END $$;
