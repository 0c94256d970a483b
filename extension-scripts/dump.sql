-- pg_dump leaves out an extension's rows unless it is told otherwise.
SELECT pg_catalog.pg_extension_config_dump('pgchute._history', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._plans', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._ledger', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._rejects', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._files', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._load_id', '');
SELECT pg_catalog.pg_extension_config_dump('pgchute._revision', '');
