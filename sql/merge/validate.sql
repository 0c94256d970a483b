-- Validating the records that the binary has deferred, a page of package cmd/internal/deferred at a time.
-- A stage's row type parses values just as COPY does, and can fail on one row at little cost.
--
-- The content of a large record is not in its page, but in a table. Variables hold it as a TOAST pointer.

-- The COPY that fills the table of large records, which is a stage with no columns of the target.
--
-- A record has a row with its raw bytes and, unless it comes with an error, a row with its literal as the mark.
-- Without a volatile condition, binary COPY would hold up to 1,000 rows in memory.
CREATE OR REPLACE FUNCTION pgchute._copy_large_statement(large regclass, source text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('
        COPY %s (_pgchute_row, _pgchute_raw, _pgchute_mark) FROM %s (FORMAT binary)
        WHERE pg_catalog.random() IS NOT NULL', large, source)
$$;

-- Cuts a message short, since an input function may repeat all of a value.
CREATE OR REPLACE FUNCTION pgchute._shorten(message text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    longest constant integer := 10000;
BEGIN
    RETURN CASE WHEN length(message) > longest THEN substr(message, 1, longest) || '...' ELSE message END;
END $$;

-- Why a record literal does not parse, or null.
CREATE OR REPLACE FUNCTION pgchute._parse_error(caller_path text, row_type oid, literal text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    detail text;
    hint text;
    context text;
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    -- PERFORM would copy the literal into a plan, and the row into a result.
    IF pg_catalog.record_in(pg_catalog.textout(literal), row_type, -1) IS NULL THEN
        NULL;
    END IF;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    IF NOT pgchute._is_bad_row(SQLSTATE) THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, context = PG_EXCEPTION_CONTEXT;
    -- A regclass value may name what is missing. But if a function under this one does, a domain's check is broken.
    IF pgchute._is_missing_object(SQLSTATE)
        AND pg_catalog.textregexne(pg_catalog.split_part(context, E'\n', 1), '_parse_error|pg_catalog.record_in')
    THEN
        RAISE;
    END IF;
    RETURN pgchute._error(SQLSTATE, pgchute._shorten(SQLERRM), pgchute._shorten(detail), pgchute._shorten(hint));
END $$;

-- The position of the last character of each field, in a record literal that starts with them.
CREATE OR REPLACE FUNCTION pgchute._field_ends(fields text[]) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    field text;
    place integer := 0;
    ends integer[];
BEGIN
    FOREACH field IN ARRAY coalesce(fields, '{}') LOOP
        place := place + 1 + length(field);
        ends := ends || place;
    END LOOP;
    RETURN ends;
END $$;

-- The position of the field that causes an error. guess is the position to try first, or null.
--
-- Fields are parsed in order, so the shortest run of them that gives the same error ends with the bad one.
CREATE OR REPLACE FUNCTION pgchute._find_bad_field(
    caller_path text, row_type oid, literal text, ends integer[], error jsonb, guess integer)
RETURNS integer LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    low integer := 1;
    high integer := cardinality(ends);
    middle integer;
    run text;
BEGIN
    WHILE low < high LOOP
        middle := CASE
            WHEN guess = high THEN guess - 1
            WHEN guess BETWEEN low AND high THEN guess
            ELSE (low + high) / 2
        END;
        run := left(literal, ends[middle]) || ')';
        IF pgchute._parse_error(caller_path, row_type, run) = error THEN
            high := middle;
        ELSE
            low := middle + 1;
        END IF;
    END LOOP;
    RETURN low;
END $$;

-- Stages a large record. Its content is read from the table, since a plan would hold copies of a parameter.
CREATE OR REPLACE FUNCTION pgchute._stage_large(
    caller_path text, stage regclass, columns text[], large regclass, ordinal bigint)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parsed text[] := columns || '{_pgchute_row, _pgchute_file, _pgchute_line}'::text[];
    -- With OFFSET, the literal is parsed once and not for each column.
    statement text := format('
        INSERT INTO %1$s (%2$s)
        SELECT %3$s, (SELECT _pgchute_raw FROM %4$s WHERE %5$s AND _pgchute_raw IS NOT NULL)
        FROM (SELECT _pgchute_mark::%1$s AS r FROM %4$s WHERE %5$s AND _pgchute_mark IS NOT NULL OFFSET 0) AS parsed',
        stage, pgchute._stage_columns(columns), pgchute._join_names(parsed, '(r).%I'), large,
        '_pgchute_row OPERATOR(pg_catalog.=) $1');
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE statement USING ordinal;
END $$;

-- Rejects or stages each record of a page. large is the table of large records, if the page may have any.
CREATE OR REPLACE FUNCTION pgchute._validate_rows(
    rules pgchute._merge_rules, stage regclass, columns text[], page jsonb, findings pgchute._findings,
    large regclass DEFAULT NULL)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    packed regclass := pgchute._packed_table(stage);
    row_type oid := (SELECT reltype FROM pg_class WHERE oid = coalesce(packed, stage));
    inserting text := format('INSERT INTO %1$s SELECT * FROM pg_catalog.unnest($1::%1$s[])', stage);
    fetching text := 'SELECT %1$I FROM %2$s WHERE _pgchute_row = $1 AND %1$I IS NOT NULL';
    r record;
    raw bytea;
    literal text;
    ends integer[];
    error jsonb;
    bad_field integer;
    start integer;
    valid_rows text[];
BEGIN
    FOR r IN
        SELECT * FROM jsonb_to_recordset(page)
        AS (ordinal bigint, file integer, line bigint, raw text, error jsonb, fields text[], doubted integer, hint text,
            large boolean, ends integer[])
    LOOP
        EXIT WHEN pgchute._over_budget(rules, findings);
        IF r.large THEN
            EXECUTE format(fetching, '_pgchute_raw', large) INTO STRICT raw USING r.ordinal;
        ELSE
            raw := decode(r.raw, 'hex');
        END IF;
        error := r.error;
        literal := NULL;
        -- A record that the binary could not read comes with its error. The server judges the others.
        -- doubted is the position of the field that failed its precheck, if any did.
        IF error IS NULL THEN
            IF r.large THEN
                EXECUTE format(fetching, '_pgchute_mark', large) INTO STRICT literal USING r.ordinal;
            ELSE
                literal := '(' || array_to_string(
                    r.fields || ARRAY[r.ordinal::text, r.file::text, r.line::text, E'\\\\x' || r.raw, ''], ',') || ')';
            END IF;
            IF packed IS NOT NULL THEN
                ends := coalesce(r.ends, pgchute._field_ends(r.fields));
                literal := left(literal, ends[cardinality(ends)]) || ')';
            END IF;
            error := pgchute._parse_error(rules.search_path, row_type, literal);
            IF error IS NULL THEN
                findings.staged := true;
                findings.counters.rows_staged := (findings.counters).rows_staged + 1;
                IF packed IS NOT NULL THEN
                    valid_rows := valid_rows || pgchute._stage_literal(stage, left(literal, -1),
                        concat_ws(',', r.ordinal, r.file, r.line, E'\\\\x' || encode(raw, 'hex'), ''));
                ELSIF r.large THEN
                    PERFORM pgchute._stage_large(rules.search_path, stage, columns, large, r.ordinal);
                ELSE
                    valid_rows := valid_rows || literal;
                END IF;
                CONTINUE;
            END IF;
            ends := coalesce(r.ends, pgchute._field_ends(r.fields));
            bad_field := pgchute._find_bad_field(rules.search_path, row_type, literal, ends, error, r.doubted);
            error := error || jsonb_strip_nulls(jsonb_build_object(
                'column', columns[bad_field],
                'hint', CASE WHEN bad_field = r.doubted THEN r.hint END));
            findings.unforeseen := findings.unforeseen OR r.doubted IS NULL;
            start := coalesce(ends[bad_field - 1], 0) + 2;
            IF rules.deletes AND pgchute._may_hide_records(substr(literal, start, ends[bad_field] - start + 1)) THEN
                literal := NULL;
            END IF;
        END IF;
        IF (rules.deletes OR rules.notes_bad_keys) AND rules.tolerant THEN
            PERFORM pgchute._stage_key_of_reject(
                rules, stage, columns, literal, ends, r.ordinal, r.file, r.line, error);
        END IF;
        findings := pgchute._reject_row(rules, findings, r.ordinal, r.file, r.line, raw, error);
    END LOOP;
    IF valid_rows IS NOT NULL THEN
        PERFORM set_config('search_path', rules.search_path, true);
        EXECUTE inserting USING valid_rows;
    END IF;
    RETURN findings;
END $$;
