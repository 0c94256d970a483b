-- The _engine of table $1 in jsonb, or no row if Citus does not have it.
SELECT pg_catalog.jsonb_build_object(
    'name', 'citus',
    'on_nodes', true,
    'column_name', pg_catalog.column_to_column_name(logicalrelid, partkey),
    'cannot_lock_rows', true,
    -- SET CONSTRAINTS does not reach the nodes.
    'defers_checks', EXISTS (
        SELECT FROM pg_catalog.pg_constraint
        WHERE condeferred
          AND (conrelid = logicalrelid OR conrelid IN (SELECT relid FROM pg_catalog.pg_partition_tree(logicalrelid)))),
    -- A shard's id follows the name of its table, and of each constraint.
    'name_affix', '_[0-9]{6,}[[:>:]]')
FROM pg_catalog.pg_dist_partition
WHERE logicalrelid = $1::pg_catalog.regclass
