-- The version of what the helpers store. A release that changes a table raises it, and migrates the rows here.

DO $$
BEGIN
    IF pg_catalog.to_regprocedure('pgchute.schema_version()') IS NOT NULL THEN
        IF pgchute.schema_version() > 1 THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = pg_catalog.format('the database has version %s of the pgchute schema, which is newer than this release', pgchute.schema_version()),
                HINT = 'Install a later release.';
        END IF;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION pgchute.schema_version() RETURNS integer
LANGUAGE sql STABLE RETURN 1;
COMMENT ON FUNCTION pgchute.schema_version IS 'The version of the tables that hold history and rejects.';
