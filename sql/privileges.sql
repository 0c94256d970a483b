-- Everything runs with its caller's rights. These grants give nothing that COPY PROGRAM does not already.

COMMENT ON SCHEMA pgchute IS 'Fast, parallel loading of CSV, text and JSON files.';
GRANT USAGE ON SCHEMA pgchute TO PUBLIC;

REVOKE ALL ON ALL ROUTINES IN SCHEMA pgchute FROM PUBLIC;
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA pgchute TO pg_execute_server_program;
GRANT USAGE ON SEQUENCE pgchute._load_id TO pg_execute_server_program;
GRANT SELECT, INSERT ON pgchute._reply TO pg_execute_server_program;
GRANT SELECT, INSERT, DELETE ON pgchute._history TO pg_execute_server_program;

GRANT SELECT ON pgchute.loads TO PUBLIC;
GRANT EXECUTE ON FUNCTION pgchute.last_load, pgchute._lock_class TO PUBLIC;

ALTER TABLE pgchute._history ENABLE ROW LEVEL SECURITY;
DROP POLICY IF EXISTS own_loads ON pgchute._history;
CREATE POLICY own_loads ON pgchute._history USING (role = current_user);
COMMENT ON POLICY own_loads ON pgchute._history IS 'A role reads and writes only its own history.';
