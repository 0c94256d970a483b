    -- Raise the error anew. Its CONTEXT is then this one line, and not every routine that the error passed through.
    DECLARE
        error_detail pg_catalog.text;
        error_hint pg_catalog.text;
        error_column pg_catalog.text;
        error_constraint pg_catalog.text;
    BEGIN
        GET STACKED DIAGNOSTICS error_detail = PG_EXCEPTION_DETAIL, error_hint = PG_EXCEPTION_HINT,
            error_column = COLUMN_NAME, error_constraint = CONSTRAINT_NAME;
        -- Clients print an empty detail or hint.
        IF pg_catalog.texteq(pg_catalog.concat(error_detail, error_hint), '') THEN
            RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, COLUMN = error_column, CONSTRAINT = error_constraint;
        ELSIF pg_catalog.texteq(error_detail, '') THEN
            RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, COLUMN = error_column, CONSTRAINT = error_constraint,
                HINT = error_hint;
        ELSIF pg_catalog.texteq(error_hint, '') THEN
            RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, COLUMN = error_column, CONSTRAINT = error_constraint,
                DETAIL = error_detail;
        END IF;
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, COLUMN = error_column, CONSTRAINT = error_constraint,
            DETAIL = error_detail, HINT = error_hint;
    END;
