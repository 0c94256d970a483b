-- Starting sessions that act as the caller.

-- How many more sessions the server admits, without its reserve.
CREATE OR REPLACE FUNCTION pgchute._free_connections() RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN current_setting('max_connections')::integer
        - current_setting('superuser_reserved_connections')::integer
        - coalesce(current_setting('reserved_connections', true)::integer, 0)
        - (SELECT sum(pg_stat_get_db_numbackends(oid))::integer FROM pg_database);
END $$;

-- One keyword and value of a connection string.
CREATE OR REPLACE FUNCTION pgchute._conninfo(keyword text, value text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN keyword || '=''' || replace(replace(value, E'\\', E'\\\\'), '''', E'\\''') || ''' ';

-- The ways to connect back to this database, best first.
CREATE OR REPLACE FUNCTION pgchute._routes() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    socket_directory text;
    local text;
BEGIN
    IF EXISTS (SELECT FROM pg_user_mappings WHERE srvname = 'pgchute' AND usename IN (current_user, 'public')) THEN
        RETURN '{pgchute}'::text[];
    ELSIF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RETURN '{}'::text[];
    END IF;
    socket_directory := btrim(split_part(current_setting('unix_socket_directories'), ',', 1), ' "');
    local := pgchute._conninfo('host', coalesce(nullif(socket_directory, ''), 'localhost'))
        || pgchute._conninfo('port', current_setting('port'))
        || pgchute._conninfo('dbname', current_database())
        || pgchute._conninfo('connect_timeout', '10');
    -- With no user, libpq takes the server's OS user, which peer authentication admits.
    RETURN ARRAY[local, local || pgchute._conninfo('user', session_user)];
END $$;

-- Connects a link, and has it start joining a load. With a null id it draws one.
CREATE OR REPLACE FUNCTION pgchute._start_session(job pgchute._job, link text, route text, id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._dblink('dblink_connect', link, route);
    -- No watchdog runs yet, or ever for the control session.
    PERFORM pgchute._dblink('dblink_exec', link, 'SET default_transaction_read_only = off; SET lock_timeout = ''5s''');
    PERFORM pgchute._send_query(link, format('SELECT pgchute._join_load(%L, %L, %L, %L, %L, %L)',
        id, current_database(), extract(epoch FROM pg_postmaster_start_time()),
        session_user, current_user, job.settings));
END $$;

-- Closes a link that could not join a load, and returns the reason on one line.
CREATE OR REPLACE FUNCTION pgchute._abandon_session(link text, message text, detail text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._disconnect_if_open(link);
    RETURN regexp_replace(concat_ws(': ', message, nullif(detail, '')), '[[:space:]]+', ' ', 'g');
END $$;

-- Opens the control session and then workers, so many sessions in all. The workers join the load side by side.
-- Returns the load's id, how many sessions opened, and why no more did. first_link is the first one's number.
CREATE OR REPLACE FUNCTION pgchute._connect(
    job pgchute._job, sessions integer, first_link integer DEFAULT 0,
    OUT id bigint, OUT opened integer, OUT refusal text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    route text;
    link text := pgchute._link(first_link);
    joining text[] := '{}'::text[];
    detail text;
BEGIN
    id := job.id;
    opened := 0;
    refusal := 'this role is no superuser and has no user mapping';
    FOREACH route IN ARRAY pgchute._routes() LOOP
        BEGIN
            PERFORM pgchute._start_session(job, link, route, id);
            id := pgchute._dblink('dblink_get_result', link)::bigint;
            opened := 1;
            EXIT;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            refusal := pgchute._abandon_session(link, SQLERRM, detail);
        END;
    END LOOP;
    IF opened = 0 THEN
        RETURN;
    END IF;

    FOR number IN 1 .. sessions - 1 LOOP
        link := pgchute._link(number);
        BEGIN
            PERFORM pgchute._start_session(job, link, route, id);
            joining := joining || link;
        EXCEPTION WHEN OTHERS THEN
            -- The route has worked, so the server has no more room.
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            refusal := pgchute._abandon_session(link, SQLERRM, detail);
            EXIT;
        END;
    END LOOP;
    FOREACH link IN ARRAY joining LOOP
        BEGIN
            PERFORM pgchute._dblink('dblink_get_result', link);
            -- From here on, a worker waits as long as the caller would.
            PERFORM pgchute._dblink('dblink_exec', link,
                format('SET lock_timeout = %L', current_setting('lock_timeout')));
            opened := opened + 1;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            refusal := pgchute._abandon_session(link, SQLERRM, detail);
        END;
    END LOOP;
END $$;
