-- Whether this transaction has locked a namesake of the table $1 for writing. If the table's schema has been altered,
-- that tells of a rename which was undone. This is apart from renamed.sql, as a role may be barred from pg_locks.
SELECT EXISTS (
    SELECT FROM pg_catalog.pg_locks
    JOIN pg_catalog.pg_class other ON other.oid = relation
    JOIN pg_catalog.pg_class own ON own.relname = other.relname AND own.oid <> other.oid
    WHERE own.oid = $1::pg_catalog.oid AND pid = pg_catalog.pg_backend_pid()
      AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock'))
