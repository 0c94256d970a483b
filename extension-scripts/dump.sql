-- pg_dump leaves out an extension's rows unless it is told otherwise.
SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

-- No function takes a table off the list.
UPDATE pg_extension SET extconfig = NULL, extcondition = NULL WHERE extname = 'pgchute';

SELECT pg_extension_config_dump('pgchute._load_id', '');
SELECT pg_extension_config_dump('pgchute._revision', '');

-- The dump gets each table's name of that moment, in place of the stored one. See sql/schema/targets.sql.
SELECT pg_extension_config_dump('pgchute._targets', $from$
    AS stored (load_id, revision, incarnation, target_id, stored_name), LATERAL (
        SELECT CASE WHEN relation IS NULL THEN stored_name ELSE (
            SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = relation) END
    ) AS present (name)$from$);

DO $$
DECLARE
    carrier regclass;
    partition regclass;
BEGIN
    FOR carrier IN SELECT tgrelid FROM pg_trigger WHERE tgfoid = 'pgchute_stage._pass_on'::regproc LOOP
        partition := replace(carrier::text, '._dump_', '._all_');
        -- sql/schema/carriers.sql says why older versions differ.
        IF current_setting('server_version_num')::integer < 160000 THEN
            PERFORM pg_extension_config_dump(carrier, format('UNION ALL TABLE %s', partition));
        ELSE
            PERFORM pg_extension_config_dump(partition, '');
        END IF;
    END LOOP;
END $$;
