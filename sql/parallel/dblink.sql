-- dblink, in whichever schema it lives. A link is one of its named connections.
-- Arguments have their exact types, so that no other function in that schema can match.

-- The quoted name of dblink's schema, or null.
CREATE OR REPLACE FUNCTION pgchute._dblink_schema() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'dblink');
END $$;

-- Calls a dblink function and returns its one value.
CREATE OR REPLACE FUNCTION pgchute._dblink(function text, link text, argument text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text;
    result text;
BEGIN
    IF function = 'dblink' THEN
        query := 'SELECT * FROM %s.%I($1, $2) AS r (result text)';
    ELSIF function = 'dblink_get_result' THEN
        -- Reading a second time readies the link for the next statement.
        query := 'SELECT max(result) FROM (
            SELECT * FROM %1$s.%2$I($1) AS r (result text)
            UNION ALL
            SELECT * FROM %1$s.%2$I($1) AS r (result text)) AS results';
    ELSIF argument IS NULL THEN
        query := 'SELECT %s.%I($1)';
    ELSE
        query := 'SELECT %s.%I($1, $2)';
    END IF;
    EXECUTE format(query, pgchute._dblink_schema(), function) INTO result USING link, argument;
    RETURN result;
END $$;

-- Whether a link's statement is still running.
CREATE OR REPLACE FUNCTION pgchute._is_busy(link text) RETURNS boolean
LANGUAGE sql
RETURN pgchute._dblink('dblink_is_busy', link) = '1';

-- Starts a statement in a worker.
CREATE OR REPLACE FUNCTION pgchute._send_query(link text, statement text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._dblink('dblink_send_query', link, statement) <> '1' THEN
        RAISE connection_failure USING MESSAGE = 'a worker''s session has ended';
    END IF;
END $$;

-- Polls until one of the links is no longer busy, or a number of times.
--
-- This runs hundreds of times a second, so it avoids EXECUTE and keeps its plans.
CREATE OR REPLACE FUNCTION pgchute._await(links text[], pause float8, polls integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link text;
BEGIN
    PERFORM set_config('search_path', format('pg_catalog, %s, pg_temp', pgchute._dblink_schema()), true);
    FOR poll IN 1 .. polls LOOP
        PERFORM pg_catalog.pg_sleep(pause);
        FOREACH link IN ARRAY links LOOP
            IF dblink_is_busy(link) = 0 THEN
                RETURN;
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- The name of a link. Number 0 is the control session, and those above it are workers. _provide_chunks has -1.
CREATE OR REPLACE FUNCTION pgchute._link(number integer) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'pgchute worker ' || number::text;

-- This session's open links to the control session and to workers.
CREATE OR REPLACE FUNCTION pgchute._links() RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    schema text := pgchute._dblink_schema();
    links text[];
BEGIN
    IF schema IS NOT NULL THEN
        EXECUTE format('SELECT %s.dblink_get_connections()', schema) INTO links;
    END IF;
    RETURN ARRAY(SELECT link FROM unnest(links) AS link WHERE link ^@ 'pgchute worker ' ORDER BY link);
END $$;

-- This session's open links to workers.
CREATE OR REPLACE FUNCTION pgchute._worker_links() RETURNS text[]
LANGUAGE sql
RETURN array_remove(pgchute._links(), pgchute._link(0));

-- Stops and closes links, which rolls back what they have not committed.
CREATE OR REPLACE FUNCTION pgchute._disconnect(links text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + '10 s';
    link text;
    round integer := 0;
BEGIN
    -- Disconnecting does not stop a COPY, and a cancel is lost if it comes too early, so repeat it.
    LOOP
        FOREACH link IN ARRAY links LOOP
            IF NOT pgchute._is_busy(link) OR clock_timestamp() > deadline THEN
                PERFORM pgchute._dblink('dblink_disconnect', link);
                links := array_remove(links, link);
            ELSIF round % 25 = 0 THEN
                PERFORM pgchute._dblink('dblink_cancel_query', link);
            END IF;
        END LOOP;
        EXIT WHEN links = '{}';
        round := round + 1;
        PERFORM pg_sleep(0.002);
    END LOOP;
END $$;

-- Closes a link if it is open.
CREATE OR REPLACE FUNCTION pgchute._disconnect_if_open(link text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF link = ANY (pgchute._links()) THEN
        PERFORM pgchute._disconnect(ARRAY[link]);
    END IF;
END $$;
