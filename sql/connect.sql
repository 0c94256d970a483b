-- Starting sessions that act as the caller.

-- How many more sessions the server admits, without its reserve.
CREATE OR REPLACE FUNCTION pgchute._free_connections() RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer
        - coalesce(current_setting('reserved_connections', true)::integer, 0)
        - (SELECT sum(pg_stat_get_db_numbackends(oid)) FROM pg_database);
END $$;

-- Keywords and values as a connection string.
CREATE OR REPLACE FUNCTION pgchute._conninfo(VARIADIC pairs text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(format('%s=''%s'' ', pairs[i], regexp_replace(pairs[i + 1], E'[''\\\\]', E'\\\\\\&', 'g')), '')
    FROM generate_series(1, cardinality(pairs), 2) AS i
$$;

-- The ways to connect back to this database, best first.
CREATE OR REPLACE FUNCTION pgchute._routes() RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    local text;
BEGIN
    IF EXISTS (SELECT FROM pg_user_mappings WHERE srvname = 'pgchute' AND usename IN (current_user, 'public')) THEN
        RETURN '{pgchute}';
    ELSIF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) THEN
        RETURN '{}';
    END IF;
    local := pgchute._conninfo(
        'host', coalesce(nullif(btrim(split_part(current_setting('unix_socket_directories'), ',', 1), ' "'), ''), 'localhost'),
        'port', current_setting('port'), 'dbname', current_database(), 'connect_timeout', '10');
    -- With no user, libpq takes the server's OS user, which peer authentication admits.
    RETURN ARRAY[local, local || pgchute._conninfo('user', session_user)];
END $$;

-- Makes a new session act as the caller and join its load. Returns the load's id, which the first session draws. Id 0
-- joins no load.
CREATE OR REPLACE FUNCTION pgchute._enlist(caller jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id integer := caller ->> 'id';
BEGIN
    IF current_database() <> caller ->> 'database' OR pg_postmaster_start_time() <> (caller ->> 'server_start')::timestamptz THEN
        RAISE EXCEPTION 'it leads to another server or database';
    END IF;
    PERFORM set_config(key, value, false) FROM jsonb_each_text(nullif(caller -> 'settings', 'null'))
    WHERE current_setting(key, true) IS DISTINCT FROM value;
    -- The caller's timeout covers the load, and a finished worker must wait for the others.
    PERFORM set_config(key, value, false)
    FROM jsonb_each_text('{"statement_timeout": 0, "transaction_timeout": 0, "idle_in_transaction_session_timeout": 0,
        "idle_session_timeout": 0, "client_connection_check_interval": 250, "application_name": "pgchute",
        "default_transaction_isolation": "read committed", "default_transaction_read_only": "off"}')
    WHERE current_setting(key, true) IS NOT NULL;
    IF (SELECT rolsuper FROM pg_roles WHERE rolname = session_user) THEN
        PERFORM set_config('session_authorization', caller ->> 'session_user', false);
    END IF;
    IF current_user <> caller ->> 'role' THEN
        PERFORM set_config('role', caller ->> 'role', false);
    END IF;
    id := coalesce(id, nextval('pgchute._load_id'));
    PERFORM pg_advisory_lock_shared(pgchute._lock_class(), id) WHERE id <> 0;
    RETURN id;
END $$;

-- Opens sessions, the first being the clerk. Returns the load's id, how many opened, and why no more did.
CREATE OR REPLACE FUNCTION pgchute._connect(job jsonb, sessions integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller jsonb := jsonb_build_object(
        'id', job -> 'id', 'database', current_database(), 'server_start', pg_postmaster_start_time(),
        'session_user', session_user, 'role', current_user, 'settings', job -> 'settings');
    routes text[] := pgchute._routes();
    opened integer := 0;
    link text;
    refusal text := 'this role is no superuser and has no user mapping';
    detail text;
BEGIN
    WHILE routes <> '{}' AND opened < sessions LOOP
        link := 'pgchute worker ' || opened;
        BEGIN
            PERFORM pgchute._dblink(job, 'dblink_connect', link, routes[1]);
            PERFORM pgchute._dblink(job, 'dblink_exec', link, 'SET default_transaction_read_only = off; SET lock_timeout = ''5s''');
            caller := caller || jsonb_build_object('id', pgchute._dblink(job, 'dblink', link, format('SELECT pgchute._enlist(%L)', caller))::bigint);
            opened := opened + 1;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            refusal := regexp_replace(concat_ws(': ', SQLERRM, nullif(detail, '')), '[[:space:]]+', ' ', 'g');
            PERFORM pgchute._dismiss(job, ARRAY[link]) WHERE link = ANY (pgchute._links(job));
            routes := CASE WHEN opened = 0 THEN routes[2:] ELSE '{}' END;
        END;
    END LOOP;
    RETURN jsonb_strip_nulls(jsonb_build_object('id', caller -> 'id', 'opened', opened, 'refusal', refusal));
END $$;
