-- Writing the record of loads.

-- Writes a job's state to the history, and returns its id. It can be repeated.
CREATE OR REPLACE FUNCTION pgchute._record(job jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry pgchute._history := jsonb_populate_record(NULL::pgchute._history, job);
BEGIN
    entry.id := coalesce(entry.id, nextval('pgchute._load_id'));
    entry.revision := nextval('pgchute._revision');
    IF entry.state NOT IN ('running', 'committing') THEN
        entry.finished_at := clock_timestamp();
    END IF;
    INSERT INTO pgchute._history SELECT entry.*;
    IF job ? 'plan' AND entry.state = 'running' THEN
        DELETE FROM pgchute._plans WHERE load_id = entry.id;
        INSERT INTO pgchute._plans (load_id, plan, shape, settings, search_path)
        VALUES (entry.id, job ->> 'plan', job ->> 'shape', job -> 'kept_settings', job ->> 'search_path');
    ELSIF entry.state = 'done' THEN
        PERFORM pgchute._record_files(entry, job -> 'inputs');
    ELSIF entry.state = 'failed' AND job -> 'tolerant' = 'true' AND job ? 'id' THEN
        PERFORM pgchute._salvage_rejects(job);
    END IF;
    -- Under an older snapshot this could fail. Then prune removes the rows.
    IF job ? 'published' AND current_setting('transaction_isolation') LIKE 'read %' THEN
        DELETE FROM pgchute._history WHERE id = entry.id AND revision < entry.revision;
        IF entry.state = 'done' THEN
            DELETE FROM pgchute._plans WHERE load_id = entry.id;
            DELETE FROM pgchute._ledger WHERE load_id = entry.id;
        END IF;
    END IF;
    RETURN entry.id;
END $$;

-- Writes a ledger row. Call it in the transaction that loads the chunk.
CREATE OR REPLACE FUNCTION pgchute._enter(job jsonb, number integer, chunk jsonb, tally jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._ledger (load_id, number, chunk, tally) VALUES ((job -> 'id')::bigint, number, chunk, tally - '{notices, last_reject, care, inputs}'::text[]);
END $$;
