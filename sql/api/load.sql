-- The ways to load. None pins search_path: a procedure that does cannot commit,
-- and all must pass the caller's on. So they use no operator, which a schema
-- on that path could replace, and leave the rest to functions that pin it.

-- Loads a server-side file, directory, glob or URL through parallel sessions, all or nothing.
-- Where that is not safe it does what pgchute.copy does, and says why.
CREATE OR REPLACE PROCEDURE pgchute.load(
    target regclass,
    source text,
    options jsonb DEFAULT '{}',
    workers integer DEFAULT NULL,
    mode text DEFAULT 'append',
    key text[] DEFAULT NULL,
    max_errors bigint DEFAULT 0,
    max_error_percent numeric DEFAULT NULL,
    atomic boolean DEFAULT true,
    skip_loaded boolean DEFAULT false,
    allow_empty boolean DEFAULT false,
    min_rows bigint DEFAULT NULL,
    label text DEFAULT NULL,
    rebuild boolean DEFAULT false,
    skip_unchanged boolean DEFAULT false,
    newer name DEFAULT NULL,
    compute jsonb DEFAULT NULL,
    filter text DEFAULT NULL,
    add_columns boolean DEFAULT false,
    on_file_error text DEFAULT 'fail')
LANGUAGE plpgsql AS $$
DECLARE
    written boolean := pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL;
    arguments pgchute._arguments := ROW(
        mode, key, max_errors, max_error_percent, atomic, skip_loaded, allow_empty, min_rows, label,
        rebuild, skip_unchanged, newer, compute, filter, add_columns, on_file_error);
    job pgchute._job;
    stack pg_catalog.text;
BEGIN
    GET DIAGNOSTICS stack = PG_CONTEXT;
    BEGIN
        job := pgchute._new_job(target, source, options, arguments, workers, pg_catalog.current_setting('search_path'));
    EXCEPTION WHEN OTHERS THEN
        @raise_anew@
    END;
    CALL pgchute._call(written, stack, job);
    BEGIN
        PERFORM pgchute._report(job, job.target_id::pg_catalog.regclass::pg_catalog.text);
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        @raise_anew@
    END;
END $$;

-- Loads a server-side file, directory, glob or URL in the caller's transaction, and returns the rows loaded.
CREATE OR REPLACE FUNCTION pgchute.copy(
    target regclass,
    source text,
    options jsonb DEFAULT '{}',
    mode text DEFAULT 'append',
    key text[] DEFAULT NULL,
    max_errors bigint DEFAULT 0,
    max_error_percent numeric DEFAULT NULL,
    skip_loaded boolean DEFAULT false,
    allow_empty boolean DEFAULT false,
    min_rows bigint DEFAULT NULL,
    label text DEFAULT NULL,
    rebuild boolean DEFAULT false,
    skip_unchanged boolean DEFAULT false,
    newer name DEFAULT NULL,
    compute jsonb DEFAULT NULL,
    filter text DEFAULT NULL,
    add_columns boolean DEFAULT false,
    on_file_error text DEFAULT 'fail')
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    arguments pgchute._arguments := ROW(
        mode, key, max_errors, max_error_percent, true, skip_loaded, allow_empty, min_rows, label,
        rebuild, skip_unchanged, newer, compute, filter, add_columns, on_file_error);
    job pgchute._job;
BEGIN
    job := pgchute._new_job(target, source, options, arguments, 1, pg_catalog.current_setting('search_path'));
    RETURN pgchute._copy(job);
EXCEPTION WHEN query_canceled OR OTHERS THEN
    @raise_anew@
END $$;

-- Loads what an interrupted or failed load has not, so that each row is there once.
-- source is needed only for a URL with a password or a query, which the history does not keep.
CREATE OR REPLACE PROCEDURE pgchute.resume(
    load_id bigint,
    workers integer DEFAULT NULL,
    max_errors bigint DEFAULT NULL,
    max_error_percent numeric DEFAULT NULL,
    source text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    written boolean := pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL;
    changes pgchute._arguments;
    job pgchute._job;
    stack pg_catalog.text;
BEGIN
    GET DIAGNOSTICS stack = PG_CONTEXT;
    changes.max_errors := max_errors;
    changes.max_error_percent := max_error_percent;
    BEGIN
        job := pgchute._resumed_job(load_id, source, changes, workers, pg_catalog.current_setting('search_path'));
    EXCEPTION WHEN OTHERS THEN
        @raise_anew@
    END;
    IF job.phase IS NULL THEN
        RETURN;
    END IF;
    CALL pgchute._call(written, stack, job);
    BEGIN
        PERFORM pgchute._report(job, job.target_id::pg_catalog.regclass::pg_catalog.text);
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        @raise_anew@
    END;
END $$;

-- Loads the stored rejects of a load again, each at most once. options are added to those of the load.
CREATE OR REPLACE PROCEDURE pgchute.retry(load_id bigint, options jsonb DEFAULT '{}', max_errors bigint DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    written boolean := pg_catalog.pg_current_xact_id_if_assigned() IS NOT NULL;
    job pgchute._job;
    stack pg_catalog.text;
BEGIN
    GET DIAGNOSTICS stack = PG_CONTEXT;
    BEGIN
        job := pgchute._retry_job(load_id, options, max_errors, pg_catalog.current_setting('search_path'));
    EXCEPTION WHEN OTHERS THEN
        @raise_anew@
    END;
    IF job.phase IS NULL THEN
        RETURN;
    END IF;
    CALL pgchute._call(written, stack, job);
    BEGIN
        PERFORM pgchute._report(job, job.target_id::pg_catalog.regclass::pg_catalog.text);
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        @raise_anew@
    END;
END $$;

-- The records of a source that would fail on their format, a type, an expression, NOT NULL, CHECK or a missing
-- partition. It loads nothing.
CREATE OR REPLACE FUNCTION pgchute.check(
    target regclass, source text, options jsonb DEFAULT '{}', compute jsonb DEFAULT NULL, filter text DEFAULT NULL)
RETURNS TABLE (
    file text, line bigint, column_name text, sqlstate text, message text, detail text, hint text,
    raw text, raw_bytes bytea)
LANGUAGE sql BEGIN ATOMIC
    SELECT r.file, r.line, r.column_name, r.sqlstate, r.message, r.detail, r.hint, r.raw, r.raw_bytes
    FROM pgchute._check(target, source, options, compute, filter, pg_catalog.current_setting('search_path')) AS r;
END;
