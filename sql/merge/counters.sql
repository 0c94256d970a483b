-- Counting rows.

-- Counters that are all zero.
CREATE OR REPLACE FUNCTION pgchute._no_rows() RETURNS pgchute._counters
LANGUAGE sql IMMUTABLE
RETURN '(0,0,0,0,0,0,0,0,0,0,0,,)'::pgchute._counters;

-- The findings before any row is looked at.
CREATE OR REPLACE FUNCTION pgchute._no_findings() RETURNS pgchute._findings
LANGUAGE sql IMMUTABLE
RETURN ROW(pgchute._no_rows(), false, false, false, 0)::pgchute._findings;

-- The sum of two objects that have a number of rows for some files. Either may be null.
CREATE OR REPLACE FUNCTION pgchute._add_by_file(earlier jsonb, later jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF earlier IS NULL OR later IS NULL THEN
        RETURN coalesce(earlier, later);
    END IF;
    RETURN earlier || (
        SELECT jsonb_object_agg(file, rows::bigint + coalesce((earlier -> file)::bigint, 0))
        FROM jsonb_each(later) AS each (file, rows));
END $$;

-- The rows of all files in such an object.
CREATE OR REPLACE FUNCTION pgchute._total_of_files(by_file jsonb) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF by_file IS NULL THEN
        RETURN 0;
    END IF;
    RETURN (SELECT coalesce(sum(value::bigint), 0) FROM jsonb_each(by_file));
END $$;

-- Adds to skips_by_file, if the rules ask for that. The query gives a _pgchute_file and a number n of its rows.
CREATE OR REPLACE FUNCTION pgchute._count_skips(rules pgchute._merge_rules, findings pgchute._findings, query text)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    skips jsonb;
BEGIN
    IF rules.by_file THEN
        EXECUTE format('
            SELECT jsonb_object_agg(_pgchute_file, rows)
            FROM (SELECT _pgchute_file, sum(n) AS rows FROM (%s) AS skipped GROUP BY 1) AS files WHERE rows > 0', query)
        INTO skips;
        findings.counters.skips_by_file := pgchute._add_by_file((findings.counters).skips_by_file, skips);
    END IF;
    RETURN findings;
END $$;

-- The sum of two sets of counters.
CREATE OR REPLACE FUNCTION pgchute._add(earlier pgchute._counters, later pgchute._counters) RETURNS pgchute._counters
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ROW(
        earlier.chunks + later.chunks,
        earlier.bytes_done + later.bytes_done,
        earlier.rows_loaded + later.rows_loaded,
        earlier.rows_updated + later.rows_updated,
        earlier.rows_skipped + later.rows_skipped,
        earlier.blank_records + later.blank_records,
        earlier.filtered_rows + later.filtered_rows,
        earlier.rows_rejected + later.rows_rejected,
        earlier.rows_deleted + later.rows_deleted,
        earlier.rows_staged + later.rows_staged,
        earlier.text_rows + later.text_rows,
        CASE WHEN later.skips_by_file IS NULL THEN earlier.skips_by_file
             ELSE pgchute._add_by_file(earlier.skips_by_file, later.skips_by_file) END,
        coalesce(later.last_reject, earlier.last_reject))::pgchute._counters;
END $$;

-- The number of rows whose fate is known.
CREATE OR REPLACE FUNCTION pgchute._rows_counted(counters pgchute._counters) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN counters.rows_loaded + counters.rows_skipped + counters.rows_rejected;
END $$;

-- Whether there are more rejects than the error budget allows.
CREATE OR REPLACE FUNCTION pgchute._over_budget(rules pgchute._merge_rules, findings pgchute._findings) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN coalesce((findings).counters.rows_rejected OPERATOR(pg_catalog.>) (rules).error_budget, false);

-- Fails unless a merge has counted all of its rows, or has stopped at the error budget.
CREATE OR REPLACE FUNCTION pgchute._check_accounted_for(
    rules pgchute._merge_rules, findings pgchute._findings, counted bigint, total bigint)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF counted IS DISTINCT FROM total AND NOT pgchute._over_budget(rules, findings) THEN
        RAISE internal_error USING
            MESSAGE = format('the merge into table %s accounts for %s of %s rows', rules.target, counted, total);
    END IF;
END $$;

-- Counts a bad row, and keeps it if the load tolerates any.
CREATE OR REPLACE FUNCTION pgchute._reject_row(
    rules pgchute._merge_rules, findings pgchute._findings,
    ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF rules.tolerant THEN
        PERFORM pgchute._keep_reject(rules, ordinal, file, line, raw, error);
    END IF;
    findings.counters.rows_rejected := (findings.counters).rows_rejected + 1;
    findings.counters.last_reject := error || jsonb_build_object('file', file, 'line', line);
    RETURN findings;
END $$;
