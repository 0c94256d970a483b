-- dblink, in whichever schema it lives. Arguments have their exact types, so no other function there can match.

-- The quoted name of dblink's schema, or null.
CREATE OR REPLACE FUNCTION pgchute._dblink_schema() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'dblink');
END $$;

-- Calls a dblink function and returns its one value. The caller pins search_path.
CREATE OR REPLACE FUNCTION pgchute._dblink(job jsonb, function text, link text, argument text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format(CASE function
            WHEN 'dblink' THEN 'SELECT * FROM %s.%I($1, $2) AS r (result text)'
            -- Reading a second time readies the link for the next statement.
            WHEN 'dblink_get_result' THEN 'SELECT max(result) FROM (
                SELECT * FROM %1$s.%2$I($1) AS r (result text) UNION ALL SELECT * FROM %1$s.%2$I($1) AS r (result text)) AS results'
            ELSE CASE WHEN argument IS NULL THEN 'SELECT %s.%I($1)' ELSE 'SELECT %s.%I($1, $2)' END
        END, job ->> 'dblink', function)
    INTO result USING link, argument;
    RETURN result;
END $$;

-- Polls until one of the links is no longer busy, or a number of times.
--
-- This runs hundreds of times a second, so it avoids EXECUTE and keeps its plans.
CREATE OR REPLACE FUNCTION pgchute._await(job jsonb, links text[], pause float8, polls integer) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link text;
BEGIN
    PERFORM set_config('search_path', format('pg_catalog, %s, pg_temp', job ->> 'dblink'), true);
    FOR poll IN 1 .. polls LOOP
        PERFORM pg_catalog.pg_sleep(pause);
        FOREACH link IN ARRAY links LOOP
            IF dblink_is_busy(link) = 0 THEN
                RETURN;
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- This session's open links to workers.
CREATE OR REPLACE FUNCTION pgchute._links(job jsonb) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    links text[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT link FROM unnest(%s.dblink_get_connections()) AS link WHERE link ^@ ''pgchute worker '' ORDER BY 1)', job ->> 'dblink')
    INTO links;
    RETURN links;
END $$;

-- Stops and disconnects links, which rolls back what they have not committed.
CREATE OR REPLACE FUNCTION pgchute._dismiss(job jsonb, links text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deadline timestamptz := clock_timestamp() + '10 s';
    link text;
    round integer := 0;
BEGIN
    -- Disconnecting does not stop a COPY, and a cancel is lost if it comes too early, so repeat it.
    WHILE links <> '{}' LOOP
        FOREACH link IN ARRAY links LOOP
            IF pgchute._dblink(job, 'dblink_is_busy', link) = '0' OR clock_timestamp() > deadline THEN
                PERFORM pgchute._dblink(job, 'dblink_disconnect', link);
                links := array_remove(links, link);
            ELSIF round % 25 = 0 THEN
                PERFORM pgchute._dblink(job, 'dblink_cancel_query', link);
            END IF;
        END LOOP;
        round := round + 1;
        PERFORM pg_sleep(0.002) WHERE links <> '{}';
    END LOOP;
END $$;
