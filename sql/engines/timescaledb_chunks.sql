-- Creates the chunks of hypertable $1 that the spans in $2 need, with the bounds that TimescaleDB would give them.
-- $2 is a jsonb array of preprocess.Span. Returns how many are new.
--
-- A session that creates a chunk keeps all others from doing so until it commits. So workers must not be the ones.
WITH RECURSIVE
dimensions AS (
    SELECT d.id, d.column_name, d.interval_length, d.num_slices, pg_catalog.row_number() OVER (ORDER BY d.id) AS n
    FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace s ON s.oid = c.relnamespace
    JOIN _timescaledb_catalog.hypertable h ON h.schema_name = s.nspname AND h.table_name = c.relname
    JOIN _timescaledb_catalog.dimension d ON d.hypertable_id = h.id
    WHERE c.oid = $1::pg_catalog.regclass
),
-- Every combination of the hash partitions of the further dimensions, which divide the positive integers evenly.
partitions (n, slices) AS (
    SELECT 1::bigint, '{}'::pg_catalog.jsonb
    UNION ALL
    SELECT d.n, p.slices || pg_catalog.jsonb_build_object(d.column_name, ARRAY[
        CASE WHEN k = 1 THEN -9223372036854775808 ELSE (k - 1) * (2147483647 / d.num_slices) END,
        CASE WHEN k = d.num_slices THEN 9223372036854775807 ELSE k * (2147483647 / d.num_slices) END])
    FROM partitions p JOIN dimensions d ON d.n = p.n + 1, pg_catalog.generate_series(1, d.num_slices::integer) AS k
),
taken AS MATERIALIZED (
    SELECT pg_catalog.int8range(range_start, range_end) AS bounds, pg_catalog.count(*) AS chunks
    FROM _timescaledb_catalog.dimension_slice
    WHERE dimension_id = (SELECT id FROM dimensions WHERE n = 1)
    GROUP BY 1
),
spans AS (
    SELECT pg_catalog.int8range(start, start + interval_length) AS whole,
           pg_catalog.int8range(first, last, '[]') AS used
    FROM pg_catalog.jsonb_to_recordset($2::pg_catalog.jsonb) AS span (start bigint, first bigint, last bigint),
        dimensions
    WHERE n = 1
),
wanted (bounds) AS (
    -- After a change of the interval, a new chunk takes only what the old ones leave.
    SELECT gap
    FROM spans, pg_catalog.unnest(pg_catalog.int8multirange(whole)
        - (SELECT COALESCE(pg_catalog.range_agg(bounds), '{}') FROM taken)) AS gap
    WHERE gap && used
    UNION
    SELECT bounds FROM taken
    WHERE chunks < (SELECT pg_catalog.count(*) FROM partitions WHERE n = (SELECT pg_catalog.max(n) FROM dimensions))
      AND bounds && (SELECT pg_catalog.range_agg(used) FROM spans)
),
cubes AS MATERIALIZED (
    SELECT p.slices || pg_catalog.jsonb_build_object(
        d.column_name, ARRAY[pg_catalog.lower(bounds), pg_catalog.upper(bounds)]) AS slices
    FROM wanted, partitions p, dimensions d
    WHERE p.n = (SELECT pg_catalog.max(n) FROM dimensions) AND d.n = 1
    ORDER BY bounds
)
SELECT pg_catalog.count(*) FILTER (WHERE created)
FROM cubes, _timescaledb_functions.create_chunk($1::pg_catalog.regclass, cubes.slices)
