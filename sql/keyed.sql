-- The modes upsert and insert_new.

-- The key's columns, and the condition that a staged row s matches a stored row t. Null means the primary key.
CREATE OR REPLACE FUNCTION pgchute._find_key(target regclass, key text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    found jsonb;
BEGIN
    SELECT jsonb_build_object('columns', columns, 'matches', matches) INTO found
    FROM pg_index, LATERAL (
        SELECT array_agg(attname::text ORDER BY k), string_agg(format('t.%1$I OPERATOR(%2$s.%3$s) s.%1$I %4$s',
            attname, oprnamespace::regnamespace, oprname, 'COLLATE ' || nullif(indcollation[k], 0)::regcollation::text), ' AND ')
        FROM generate_series(0, indnkeyatts - 1) AS k
        JOIN pg_attribute ON attrelid = target AND attnum = indkey[k]
        JOIN pg_opclass c ON c.oid = indclass[k]
        JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype, amopstrategy) = (opcfamily, opcintype, opcintype, 3)
        JOIN pg_operator o ON o.oid = amopopr) AS i (columns, matches)
    WHERE indrelid = target AND indisunique AND indisvalid AND indpred IS NULL AND cardinality(columns) = indnkeyatts
      AND CASE WHEN key IS NULL THEN indisprimary ELSE columns @> key AND columns <@ key END
    ORDER BY indisprimary DESC, indexrelid LIMIT 1;
    IF found IS NOT NULL THEN
        RETURN found;
    ELSIF key IS NULL THEN
        RAISE invalid_column_reference USING MESSAGE = format('table %s has no primary key', target), HINT = 'Give the columns of a unique constraint as the key.';
    END IF;
    RAISE invalid_column_reference USING
        MESSAGE = format('table %s has no unique constraint or index on exactly the key (%s)', target, array_to_string(key, ', ', 'NULL')),
        HINT = 'Spell the columns as the table does. A partial index, or one on an expression, cannot serve.';
END $$;

-- Refuses a file whose columns do not include the key.
CREATE OR REPLACE FUNCTION pgchute._check_key(job jsonb, columns jsonb, path text) RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT columns @> (job #> '{key,columns}') THEN
        RAISE undefined_column USING
            MESSAGE = format('file "%s" lacks a column of the key (%s)', path, pgchute._list(job #> '{key,columns}')),
            HINT = 'Give a key whose columns the file supplies.';
    END IF;
END $$;

-- Marks the rows that give way to another with their key, and returns their number.
CREATE OR REPLACE FUNCTION pgchute._mark_duplicates(merge jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    marked bigint;
BEGIN
    EXECUTE format($q$
        UPDATE %1$s SET _pgchute_mark = 'duplicate' WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM (SELECT ctid, row_number() OVER (PARTITION BY %2$s ORDER BY %3$s) AS n FROM %1$s WHERE (%2$s) IS NOT NULL) AS ranked
            WHERE n > 1))$q$,
        merge ->> 'stage', pgchute._list(merge #> '{key,columns}'), merge ->> 'precedence');
    GET DIAGNOSTICS marked = ROW_COUNT;
    RETURN marked;
END $$;

-- For each key whose winning row was rejected, tries its other rows until one is accepted.
CREATE OR REPLACE FUNCTION pgchute._merge_runners_up(merge jsonb, tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    candidate record;
    settled bigint;
    rejected bigint;
BEGIN
    FOR candidate IN EXECUTE format($q$
        SELECT ctid, key FROM (
            SELECT ctid, _pgchute_row, _pgchute_mark, dense_rank() OVER (ORDER BY %2$s) AS key,
                   bool_or(_pgchute_mark = 'rejected') OVER (PARTITION BY %2$s) AS vacant
            FROM %1$s WHERE _pgchute_mark IN ('duplicate', 'rejected')) AS rivals
        WHERE vacant AND _pgchute_mark = 'duplicate' ORDER BY key, %3$s$q$,
        merge ->> 'stage', pgchute._list(merge #> '{key,columns}'), merge ->> 'precedence')
    LOOP
        CONTINUE WHEN candidate.key = settled;
        rejected := tally -> 'rows_rejected';
        tally := pgchute._merge_piece(merge, ARRAY[candidate.ctid], tally);
        settled := CASE WHEN (tally -> 'rows_rejected')::bigint = rejected THEN candidate.key END;
    END LOOP;
    RETURN tally;
END $$;
