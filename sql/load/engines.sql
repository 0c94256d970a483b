-- What a load does about the commits of an engine's nodes. See folder engines.

-- Keeps a crash from undoing the commit of this transaction, and of the workers, which take over its settings.
CREATE OR REPLACE FUNCTION pgchute._make_durable(engine pgchute._engine) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF engine.on_nodes THEN
        EXECUTE @node_durable@;
    END IF;
END $$;

-- Fails if a table that looks empty may have committed rows that no query sees yet.
CREATE OR REPLACE FUNCTION pgchute._check_no_hidden_rows(target regclass, engine pgchute._engine) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := CASE WHEN engine.on_nodes THEN @node_prepared@ END;
    prepared boolean;
BEGIN
    IF query IS NOT NULL THEN
        EXECUTE query INTO prepared;
    END IF;
    IF prepared THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s looks empty, but a prepared transaction on a node may hold rows of it', target),
            HINT = 'Try again in a minute, or after SELECT recover_prepared_transactions().';
    END IF;
END $$;
