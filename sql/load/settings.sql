-- The settings that workers take over from the caller, and that resume takes over from the first call.

-- The built-in settings that can change what a load stores.
CREATE OR REPLACE FUNCTION pgchute._value_settings() RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN '{TimeZone, timezone_abbreviations, DateStyle, IntervalStyle, lc_monetary, lc_numeric, lc_time, array_nulls,
    xmloption, bytea_output, extra_float_digits, default_text_search_config, session_replication_role}'::text[];

-- The settings that the workers of a table take over.
CREATE OR REPLACE FUNCTION pgchute._worker_settings(regclass, text[], text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
@settings@
    );
END $$;

-- Those of the workers' settings that resume reuses: the custom ones, and those that can change a value.
CREATE OR REPLACE FUNCTION pgchute._stored_settings(settings jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT jsonb_object_agg(key, value) FROM jsonb_each(settings)
        WHERE key LIKE '%.%' OR key = ANY (pgchute._value_settings()));
END $$;

-- Applies settings for the transaction, and returns those that undo this.
CREATE OR REPLACE FUNCTION pgchute._swap_settings(settings jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    previous jsonb;
    name text;
BEGIN
    SELECT jsonb_object_agg(key, coalesce(current_setting(key, true), '')) INTO previous
    FROM jsonb_each_text(settings)
    WHERE current_setting(key, true) IS DISTINCT FROM value;
    FOR name IN SELECT jsonb_object_keys(previous) LOOP
        PERFORM set_config(name, settings ->> name, true);
    END LOOP;
    RETURN previous;
END $$;
