-- A tally is a jsonb object of counters, and of the latest reject. A job is one too.

-- One tally with the counters of another added.
CREATE OR REPLACE FUNCTION pgchute._add(tally jsonb, more jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counter text;
    changes jsonb := CASE WHEN more ? 'last_reject' THEN jsonb_build_object('last_reject', more -> 'last_reject') ELSE '{}' END;
BEGIN
    FOREACH counter IN ARRAY '{rows_loaded, rows_updated, rows_skipped, rows_rejected, text_rows, chunks, bytes_done}'::text[] LOOP
        IF more ? counter THEN
            changes := changes || jsonb_build_object(counter, coalesce((tally -> counter)::bigint, 0) + (more -> counter)::bigint);
        END IF;
    END LOOP;
    RETURN tally || changes;
END $$;

-- A counter of a tally.
CREATE OR REPLACE FUNCTION pgchute._count(tally jsonb, counter text) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN coalesce((tally OPERATOR(pg_catalog.->>) counter)::bigint, 0);

-- Whether a tally has more rejects than the job has room for. Null room is no limit.
CREATE OR REPLACE FUNCTION pgchute._is_full(job jsonb, tally jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN coalesce(pgchute._count(tally, 'rows_rejected') OPERATOR(pg_catalog.>) (job OPERATOR(pg_catalog.->>) 'room'::text)::bigint, false);

-- Keeps a bad row, if the job tolerates any, and returns the tally with it.
CREATE OR REPLACE FUNCTION pgchute._count_reject(job jsonb, tally jsonb, ordinal bigint, file integer, line bigint, raw bytea, error jsonb)
RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF job -> 'tolerant' = 'true' THEN
        PERFORM pgchute._reject(job, ordinal, file, line, raw, error);
    END IF;
    RETURN tally || jsonb_build_object(
        'rows_rejected', pgchute._count(tally, 'rows_rejected') + 1,
        'last_reject', error || jsonb_build_object('file', file, 'line', line));
END $$;
