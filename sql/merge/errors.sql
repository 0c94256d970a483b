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

-- The error with which the target has refused a row. It also names the "schema" and "table" at fault.
CREATE OR REPLACE FUNCTION pgchute._refusal(
    code text, message text, detail text, hint text,
    schema_name text, table_name text, column_name text, constraint_name text)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN pgchute._error(code, message, detail, hint) || jsonb_strip_nulls(jsonb_build_object(
        'column', nullif(column_name, ''), 'constraint', nullif(constraint_name, ''),
        'schema', schema_name, 'table', table_name));
END $$;

-- The error to keep for a _refusal: with the column at fault and its value, where they are known.
CREATE OR REPLACE FUNCTION pgchute._with_value(refusal jsonb, column_name text, value text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (refusal - '{schema, table}'::text[])
        || jsonb_strip_nulls(jsonb_build_object('column', column_name, 'value', to_json(left(value, 100))::text));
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

-- Whether a SQLSTATE can be the fault of a row, so that a COPY is worth trying again with more care.
--
-- A type's input function may refuse a value with any code. So this lists the codes that are about something else.
CREATE OR REPLACE FUNCTION pgchute._is_bad_row(code text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN code OPERATOR(pg_catalog.<>) '' AND NOT code OPERATOR(pg_catalog.^@) ANY (ARRAY[
    '08',              -- the connection
    '25', '2D', '40',  -- the transaction, a deadlock or a serialization failure
    '28', '42501',     -- privileges
    '38', 'HV',        -- a program or a foreign server, and a cancel that arrives as the end of a program
    '53', '58', 'F0',  -- memory, disk and files
    '55', '57', '72',  -- a lock, a cancel, a timeout or a shutdown
    'XX001', 'XX002'   -- damaged data
]::pg_catalog.text[]);

-- Whether a SQLSTATE is unique_violation or exclusion_violation.
CREATE OR REPLACE FUNCTION pgchute._is_clash(code text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN code OPERATOR(pg_catalog.=) ANY ('{23505, 23P01}'::pg_catalog.text[]);

-- Whether a SQLSTATE says that a table, column, function or schema is missing.
CREATE OR REPLACE FUNCTION pgchute._is_missing_object(code text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN code OPERATOR(pg_catalog.=) ANY ('{42P01, 42703, 42883, 3F000}'::pg_catalog.text[]);

-- Whether a SQLSTATE is the target's refusal of a row whose values have been parsed: a data
-- exception, a broken constraint, a key too large for its index, or a trigger's RAISE.
CREATE OR REPLACE FUNCTION pgchute._is_refusal(code text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN code OPERATOR(pg_catalog.^@) ANY ('{22, 23, 54000, P0001}'::pg_catalog.text[]);
