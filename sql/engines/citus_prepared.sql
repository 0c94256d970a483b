-- Whether a node may have a prepared transaction in this database.
--
-- After a crash, its rows can be committed on the coordinator, and yet unseen until Citus recovers it.
SELECT EXISTS (
    SELECT FROM pg_catalog.run_command_on_workers(
        'SELECT count(*) FROM pg_catalog.pg_prepared_xacts WHERE database = pg_catalog.current_database()')
    WHERE result <> '0'
) OR EXISTS (SELECT FROM pg_catalog.pg_prepared_xacts WHERE database = pg_catalog.current_database())
