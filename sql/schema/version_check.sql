    -- Refuse tables that a later release has changed.
    IF pgchute.schema_version() > @schema_version@ THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = pg_catalog.format(
                'the database has version %s of the pgchute schema, which is newer than this release',
                pgchute.schema_version()),
            HINT = 'Install a later release.';
    END IF;
