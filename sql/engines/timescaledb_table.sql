-- The _engine of table $1 in jsonb, or no row if it is no hypertable.
SELECT pg_catalog.jsonb_build_object(
    'name', 'timescaledb',
    'has_chunks', true,
    'column_name', d.column_name,
    'chunk_width', CASE
        WHEN d.partitioning_func IS NULL
            AND d.column_type = ANY ('{int2, int4, int8, date, timestamp, timestamptz}'::pg_catalog.regtype[])
        THEN d.interval_length END,
    -- Bit 1 of a chunk's status says that it is compressed.
    'cannot_lock_rows', EXISTS (SELECT FROM _timescaledb_catalog.chunk WHERE hypertable_id = h.id AND status & 1 = 1),
    -- A chunk's name comes before that of an index, and its id before that of a constraint.
    'name_affix', '[[:<:]](_hyper_[0-9]+_[0-9]+_chunk_|([0-9]+_)+)')
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN _timescaledb_catalog.hypertable h ON h.schema_name = n.nspname AND h.table_name = c.relname
JOIN _timescaledb_catalog.dimension d ON d.hypertable_id = h.id
WHERE c.oid = $1::pg_catalog.regclass
ORDER BY d.id
LIMIT 1
