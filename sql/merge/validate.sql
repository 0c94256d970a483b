-- Validating the records that the binary has deferred, a page of package cmd/internal/deferred at a time.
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
EXCEPTION WHEN OTHERS THEN
    IF NOT pgchute._is_bad_row(SQLSTATE) THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN pgchute._error(SQLSTATE, SQLERRM, detail, hint);
END $$;

-- The position of the field that causes an error. guess is the position to try first, or null.
--
-- Fields are parsed in order, so the shortest run of them that gives the same error ends with the bad one.
CREATE OR REPLACE FUNCTION pgchute._find_bad_field(
    caller_path text, row_type oid, fields text[], error jsonb, guess integer)
RETURNS integer LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    low integer := 1;
    high integer := cardinality(fields);
    middle integer;
BEGIN
    WHILE low < high LOOP
        middle := CASE
            WHEN guess = high THEN guess - 1
            WHEN guess BETWEEN low AND high THEN guess
            ELSE (low + high) / 2
        END;
        IF pgchute._parse_error(caller_path, row_type, fields[:middle]) = error THEN
            high := middle;
        ELSE
            low := middle + 1;
        END IF;
    END LOOP;
    RETURN low;
END $$;

-- Rejects or stages each record of a page.
CREATE OR REPLACE FUNCTION pgchute._validate_rows(
    rules pgchute._merge_rules, stage regclass, columns text[], page jsonb, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    row_type oid := (SELECT reltype FROM pg_class WHERE oid = stage);
    inserting text := format('INSERT INTO %1$s SELECT * FROM pg_catalog.unnest($1::%1$s[])', stage);
    r record;
    fields text[];
    error jsonb;
    bad_field integer;
    valid_rows text[];
BEGIN
    FOR r IN
        SELECT * FROM jsonb_to_recordset(page)
        AS (ordinal bigint, file integer, line bigint, raw text, error jsonb, fields text[], doubted integer, hint text)
    LOOP
        EXIT WHEN pgchute._over_budget(rules, findings);
        error := r.error;
        -- A record that the binary could not read comes with its error. The server judges the others.
        -- doubted is the position of the field that failed its precheck, if any did.
        IF error IS NULL THEN
            fields := r.fields || ARRAY[r.ordinal::text, r.file::text, r.line::text, E'\\\\x' || r.raw, ''];
            error := pgchute._parse_error(rules.search_path, row_type, fields);
            IF error IS NULL THEN
                valid_rows := valid_rows || ('(' || array_to_string(fields, ',') || ')');
                CONTINUE;
            END IF;
            bad_field := pgchute._find_bad_field(rules.search_path, row_type, r.fields, error, r.doubted);
            error := error || jsonb_strip_nulls(jsonb_build_object(
                'column', columns[bad_field],
                'hint', CASE WHEN bad_field = r.doubted THEN r.hint END));
            findings.unforeseen := findings.unforeseen OR r.doubted IS NULL;
        END IF;
        findings := pgchute._reject_row(rules, findings, r.ordinal, r.file, r.line, decode(r.raw, 'hex'), error);
    END LOOP;
    IF valid_rows IS NOT NULL THEN
        findings.staged := true;
        PERFORM set_config('search_path', rules.search_path, true);
        EXECUTE inserting USING valid_rows;
    END IF;
    RETURN findings;
END $$;
