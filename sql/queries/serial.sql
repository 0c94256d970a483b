-- Why table $1 itself must be loaded by one session, or null.
WITH tree (relid) AS (
    SELECT $1::pg_catalog.regclass UNION SELECT relid FROM pg_catalog.pg_partition_tree($1::pg_catalog.regclass)
)
SELECT CASE
    WHEN EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid = $1::pg_catalog.regclass AND relpersistence = 't')
    THEN 'other sessions cannot see a temporary table; an unlogged table can be loaded in parallel'
    WHEN EXISTS (
        SELECT FROM pg_catalog.pg_class c WHERE oid IN (TABLE tree) AND relkind NOT IN ('r', 'p') AND NOT EXISTS (
            SELECT FROM pg_catalog.pg_foreign_table JOIN pg_catalog.pg_foreign_server s ON s.oid = ftserver
            JOIN pg_catalog.pg_foreign_data_wrapper w ON w.oid = srvfdw JOIN pg_catalog.pg_proc p ON p.oid = fdwhandler
            WHERE ftrelid = c.oid AND prosrc = 'postgres_fdw_handler'))
    THEN 'the target is a view, or has a foreign table of a wrapper other than postgres_fdw; '
         'a plain table can be loaded in parallel'
    WHEN EXISTS (
        -- Bit 4 of tgtype is INSERT.
        SELECT FROM pg_catalog.pg_trigger
        WHERE tgrelid IN (TABLE tree) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 4 <> 0)
    THEN 'the table has insert triggers; disable them for a parallel load'
    WHEN EXISTS (
        SELECT FROM pg_catalog.pg_constraint
        WHERE contype = 'f' AND conrelid IN (TABLE tree) AND confrelid IN (TABLE tree))
    THEN 'the table has a self-referencing foreign key; add that afterwards for a parallel load'
END
