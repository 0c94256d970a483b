-- pg_dump leaves out an extension's rows unless it is told otherwise.
SELECT pg_catalog.pg_extension_config_dump('pgchute._history', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._load_id', '');
