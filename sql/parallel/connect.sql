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

-- Opens the control session and then workers, so many sessions in all.
-- Returns the load's id, how many sessions opened, and why no more did.
CREATE OR REPLACE FUNCTION pgchute._connect(
    job pgchute._job, sessions integer, OUT id bigint, OUT opened integer, OUT refusal text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    routes text[] := pgchute._routes();
    link text;
    joining text;
    detail text;
BEGIN
    id := job.id;
    opened := 0;
    refusal := 'this role is no superuser and has no user mapping';
    WHILE routes <> '{}' AND opened < sessions LOOP
        link := pgchute._link(opened);
        joining := format('SELECT pgchute._join_load(%L, %L, %L, %L, %L, %L)',
            id, current_database(), extract(epoch FROM pg_postmaster_start_time()),
            session_user, current_user, job.settings);
        BEGIN
            PERFORM pgchute._dblink('dblink_connect', link, routes[1]);
            PERFORM pgchute._dblink('dblink_exec', link,
                'SET default_transaction_read_only = off; SET lock_timeout = ''5s''');
            id := pgchute._dblink('dblink', link, joining)::bigint;
            -- No watchdog runs yet, or ever for the control session. A worker then waits as long as the caller would.
            IF opened > 0 THEN
                PERFORM pgchute._dblink('dblink_exec', link,
                    format('SET lock_timeout = %L', current_setting('lock_timeout')));
            END IF;
            opened := opened + 1;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            refusal := regexp_replace(concat_ws(': ', SQLERRM, nullif(detail, '')), '[[:space:]]+', ' ', 'g');
            PERFORM pgchute._disconnect_if_open(link);
            -- Once a route has worked, a refusal means that the server has no more room.
            EXIT WHEN opened > 0;
            routes := routes[2:];
        END;
    END LOOP;
END $$;
