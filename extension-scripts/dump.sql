-- pg_dump leaves out an extension's rows unless it is told otherwise.
SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

-- No function takes a table off the list.
UPDATE pg_extension SET extconfig = NULL, extcondition = NULL WHERE extname = 'pgchute';

SELECT pg_extension_config_dump('pgchute._load_id', '');
SELECT pg_extension_config_dump('pgchute._revision', '');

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
