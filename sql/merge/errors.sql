-- Errors travel as jsonb, which is how they are stored and how the binary sends them.
-- So an error can outlive clean-up and a COMMIT, and then be raised whole.

-- An error as jsonb. Others may add "column" and "constraint".
CREATE OR REPLACE FUNCTION pgchute._error(
    code text, message text, detail text DEFAULT NULL, hint text DEFAULT NULL, context text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'code', code, 'message', message, 'detail', nullif(detail, ''), 'hint', nullif(hint, ''), 'context', context));
END $$;

-- Raises an error made by _error, unless it is null.
CREATE OR REPLACE FUNCTION pgchute._raise(error jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    code text := error ->> 'code';
    message text := error ->> 'message';
    detail text := error ->> 'detail';
    hint text := error ->> 'hint';
    column_name text := coalesce(error ->> 'column', '');
    constraint_name text := coalesce(error ->> 'constraint', '');
BEGIN
    -- RAISE refuses a null option, and clients print an empty one.
    IF error IS NULL THEN
        RETURN;
    ELSIF detail IS NULL AND hint IS NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message, COLUMN = column_name, CONSTRAINT = constraint_name;
    ELSIF detail IS NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message, COLUMN = column_name, CONSTRAINT = constraint_name,
            HINT = hint;
    ELSIF hint IS NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message, COLUMN = column_name, CONSTRAINT = constraint_name,
            DETAIL = detail;
    END IF;
    RAISE USING ERRCODE = code, MESSAGE = message, COLUMN = column_name, CONSTRAINT = constraint_name,
        DETAIL = detail, HINT = hint;
END $$;

-- Whether a SQLSTATE is the fault of a row: a data exception, a broken constraint, or a trigger's RAISE.
CREATE OR REPLACE FUNCTION pgchute._is_bad_row(code text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN code OPERATOR(pg_catalog.^@) ANY ('{22, 23, P0001}'::pg_catalog.text[]);
