-- Everything runs with its caller's rights. These grants give nothing that COPY PROGRAM does not already.

COMMENT ON SCHEMA pgchute IS 'Fast, parallel loading of CSV, text and JSON files.';
GRANT USAGE ON SCHEMA pgchute TO PUBLIC;
GRANT USAGE, CREATE ON SCHEMA pgchute_stage TO pg_execute_server_program;

REVOKE ALL ON ALL ROUTINES IN SCHEMA pgchute FROM PUBLIC;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA pgchute TO pg_execute_server_program;
GRANT USAGE ON SEQUENCE pgchute._load_id, pgchute._revision TO pg_execute_server_program;
GRANT SELECT, INSERT ON pgchute._reply TO pg_execute_server_program;
GRANT SELECT ON pgchute.progress, pgchute._live, pgchute._loaded, pgchute._prepared, pgchute._orphans TO pg_execute_server_program;

GRANT SELECT ON pgchute.loads, pgchute.files, pgchute.rejects TO PUBLIC;
GRANT EXECUTE ON FUNCTION pgchute.last_load, pgchute.schema_version, pgchute._lock_class, pgchute._legible TO PUBLIC;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{_history, _plans, _ledger, _rejects, _files}'::text[] LOOP
        EXECUTE pg_catalog.format('GRANT SELECT, INSERT, DELETE ON pgchute.%I TO pg_execute_server_program', name);
        IF NOT EXISTS (SELECT FROM pg_catalog.pg_policy WHERE polrelid = ('pgchute.' || name)::regclass AND polname = 'own_loads') THEN
            EXECUTE pg_catalog.format('
                ALTER TABLE pgchute.%1$I ENABLE ROW LEVEL SECURITY;
                CREATE POLICY own_loads ON pgchute.%1$I USING (role = current_user);
                COMMENT ON POLICY own_loads ON pgchute.%1$I IS ''A role reads and writes only its own history.''', name);
        END IF;
    END LOOP;
END $$;
