-- Moving a stage to the target, and finding the rows that it refuses.
-- Every failed statement leaves dead rows, so the pieces are a small part of the distance between bad rows.

-- Stores some staged rows, halving them until each bad one is alone.
CREATE OR REPLACE FUNCTION pgchute._merge_piece(merge jsonb, tids tid[], tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    half integer := cardinality(tids) / 2;
    result jsonb;
    postponed boolean;
    bad record;
BEGIN
    IF pgchute._is_full(merge, tally) THEN
        RETURN tally;
    END IF;
    -- A key that another session has just inserted can be seen at the second try.
    FOR attempt IN 1 .. CASE WHEN half = 0 AND merge ? 'key' THEN 3 ELSE 1 END LOOP
        result := pgchute._apply(merge, tids, cardinality(tids));
        EXIT WHEN result #>> '{error,code}' IS DISTINCT FROM '23505';
    END LOOP;
    IF NOT result ? 'error' THEN
        RETURN pgchute._add(tally, result);
    ELSIF half > 0 THEN
        RETURN pgchute._merge_piece(merge, tids[half + 1:], pgchute._merge_piece(merge, tids[:half], tally));
    END IF;
    postponed := merge ? 'postpone' AND result #>> '{error,code}' = '23503';
    EXECUTE format('UPDATE %s SET _pgchute_mark = $1 WHERE ctid = $2 RETURNING _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw, %s::text AS value',
        merge ->> 'stage', CASE WHEN merge -> 'columns' ? (result #>> '{error,column}') THEN quote_ident(result #>> '{error,column}') ELSE 'NULL' END)
    INTO STRICT bad USING CASE WHEN postponed THEN merge ->> 'postpone' ELSE 'rejected' END, tids[1];
    IF postponed THEN
        RETURN tally || jsonb_build_object('postponed', pgchute._count(tally, 'postponed') + 1);
    END IF;
    RETURN pgchute._count_reject(merge, tally || jsonb_build_object('clashed', tally -> 'clashed' = 'true' OR result #>> '{error,code}' IN ('23505', '23P01')),
        bad._pgchute_row, bad._pgchute_file, bad._pgchute_line, bad._pgchute_raw,
        result -> 'error' || jsonb_strip_nulls(jsonb_build_object('value', to_json(left(bad.value, 100))::text)));
END $$;

-- Stores the rows that have a mark one by one, or those that have none in pieces, in the order of the input.
CREATE OR REPLACE FUNCTION pgchute._merge_marked(merge jsonb, mark text, tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    earlier bigint := pgchute._count(tally, 'rows_rejected') + pgchute._count(tally, 'postponed');
    tids tid[];
    start integer;
    piece tid[];
    tried bigint := 0;
BEGIN
    FOR tids IN EXECUTE format('
        SELECT array_agg(ctid ORDER BY n) FROM (SELECT ctid, row_number() OVER (ORDER BY _pgchute_row) AS n FROM %s WHERE _pgchute_mark IS NOT DISTINCT FROM $1) AS s
        GROUP BY n >> 16 ORDER BY n >> 16', merge ->> 'stage') USING mark
    LOOP
        start := 1;
        WHILE start <= cardinality(tids) AND NOT pgchute._is_full(merge, tally) LOOP
            piece := tids[start : start - 1 + CASE WHEN mark IS NOT NULL THEN 1 ELSE least(65536, greatest(4, (tried + 256) / 8
                / (1 + pgchute._count(tally, 'rows_rejected') + pgchute._count(tally, 'postponed') - earlier))) END];
            tally := pgchute._merge_piece(merge, piece, tally);
            start := start + cardinality(piece);
            tried := tried + cardinality(piece);
        END LOOP;
    END LOOP;
    RETURN tally;
END $$;

-- Stores or rejects the rows of a stage, but stops once the job has no more room. The tally gains "clashed" if one was
-- a duplicate.
CREATE OR REPLACE FUNCTION pgchute._merge(job jsonb, stage regclass, columns jsonb, tally jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    merge jsonb := pgchute._prepare_merge(job, stage, columns) || jsonb_build_object('columns', columns);
    target regclass := job ->> 'target';
    before jsonb := tally;
    file integer;
    total bigint;
    repeats boolean;
    duplicates bigint := 0;
    suspects bigint := 0;
    result jsonb;
    waiting bigint;
    mark text;
BEGIN
    EXECUTE format('SELECT _pgchute_file FROM %s LIMIT 1', stage) INTO file;
    IF file IS NULL OR pgchute._is_full(job, tally) THEN
        RETURN tally;
    END IF;
    PERFORM pgchute._check_key(job, columns, job #>> ARRAY['paths', file::text]) WHERE job ? 'key';
    -- Counting the keys costs a fraction of ranking the rows.
    EXECUTE format('SELECT count(*), %s FROM %s', CASE WHEN job ? 'key'
        THEN format('count(DISTINCT (%1$s)) FILTER (WHERE (%1$s) IS NOT NULL) < count(*) FILTER (WHERE (%1$s) IS NOT NULL)', pgchute._list(job #> '{key,columns}'))
        ELSE 'false' END, stage) INTO total, repeats;
    IF job ? 'key' THEN
        -- Two merges that met each other's keys in different orders would deadlock.
        PERFORM pg_advisory_xact_lock(1667790197, target::oid::integer);
        duplicates := CASE WHEN repeats THEN pgchute._mark_duplicates(merge) ELSE 0 END;
    END IF;
    -- A trigger may mend a suspect, and can tell that it came late.
    IF job -> 'tolerant' = 'true' AND (merge -> 'triggers' = 'false' AND total > 16 OR merge -> 'self_referencing' = 'true') THEN
        suspects := pgchute._sift(target, stage, job ? 'key');
    END IF;
    IF merge -> 'self_referencing' = 'true' THEN
        merge := merge || '{"postpone": "round 1"}';
    END IF;
    IF job ? 'key' OR merge ? 'postpone' THEN
        merge := merge || jsonb_build_object('hashed', pgchute._prepare_hashing(merge, total));
        result := pgchute._apply(merge, NULL, total - duplicates - suspects);
    END IF;
    tally := CASE WHEN result ? 'rows_loaded' THEN pgchute._add(tally, result) ELSE pgchute._merge_marked(merge, NULL, tally) END;
    IF suspects > 0 THEN
        tally := pgchute._merge_marked(merge, 'suspect', tally);
    END IF;
    -- A row may refer to a later one, so it is rejected for that only after a round that stores nothing.
    FOR round IN 2 .. 2147483647 LOOP
        EXIT WHEN NOT tally ? 'postponed';
        mark := merge ->> 'postpone';
        merge := CASE WHEN (tally -> 'postponed')::bigint = waiting THEN merge - 'postpone' ELSE merge || jsonb_build_object('postpone', 'round ' || round) END;
        waiting := tally -> 'postponed';
        tally := pgchute._merge_marked(merge, mark, tally - 'postponed');
    END LOOP;
    IF duplicates > 0 AND pgchute._count(tally, 'rows_rejected') > pgchute._count(before, 'rows_rejected') THEN
        tally := pgchute._merge_runners_up(merge - 'postpone', tally);
    END IF;
    RETURN pgchute._add(tally, jsonb_build_object('rows_skipped', total
        - (pgchute._count(tally, 'rows_loaded') - pgchute._count(before, 'rows_loaded'))
        - (pgchute._count(tally, 'rows_rejected') - pgchute._count(before, 'rows_rejected'))));
END $$;
