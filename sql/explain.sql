-- Turning the error of a COPY into one that names the place in the file.

-- Adds file, line, column and value to a task's error. If that fails, the error stays as it is.
CREATE OR REPLACE FUNCTION pgchute._explain(job jsonb, task jsonb, error jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := job ->> 'target';
    tree oid[] := ARRAY(SELECT pgchute._tree(target));
    blamed jsonb;
BEGIN
    IF task ? 'runs' THEN
        RETURN error - 'context';
    END IF;
    -- dblink drops an error's column and constraint fields, so find their names in its message.
    IF error ->> 'code' LIKE '23%' THEN
        SELECT jsonb_build_object('constraint', CASE WHEN NOT is_column THEN name END, 'column', a.attname) INTO blamed
        FROM (
            SELECT conname, conrelid, conkey, false FROM pg_constraint WHERE conrelid = ANY (tree)
            UNION ALL
            SELECT relname, indrelid, (indkey::int2[])[0:indnkeyatts - 1], false
            FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = ANY (tree)
            UNION ALL
            SELECT attname, attrelid, ARRAY[attnum], true FROM pg_attribute WHERE attrelid = target
        ) AS named (name, relid, attnums, is_column)
        CROSS JOIN LATERAL strpos(error ->> 'message', '"' || name || '"') AS place
        LEFT JOIN pg_attribute a ON a.attrelid = relid AND ARRAY[a.attnum] = attnums
        WHERE place > 0 AND is_column = (error ->> 'code' = '23502')
        ORDER BY place LIMIT 1;
    END IF;
    PERFORM pgchute._send(job ->> 'folder', 'failure', error || coalesce(blamed, '{}') || jsonb_build_object(
        'task', task - 'paths', 'tolerant', job -> 'tolerant',
        'table', CASE WHEN job ? 'key' THEN pgchute._stage_name(job, task ->> 'run') ELSE (SELECT relname FROM pg_class WHERE oid = target) END));
    RETURN pgchute._ask(job ->> 'folder', 'explain');
EXCEPTION WHEN OTHERS THEN
    RETURN error - 'context';
END $$;
