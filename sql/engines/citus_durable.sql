-- Has this transaction's commit wait for the disk.
--
-- The nodes commit right after it, and always wait. Else a crash could keep their rows, and lose the record of them.
SELECT pg_catalog.set_config(name, 'local', true)
FROM (VALUES ('synchronous_commit')) AS setting (name)
WHERE pg_catalog.current_setting(name) = 'off'
