-- What target.sql gives for table $1 if that is plain, and else null. A new session plans this in a quarter of the time.
-- A plain table has only built-in types that are no arrays, and no partition, trigger, foreign key or CHECK.
SELECT pg_catalog.jsonb_build_object(
    'columns', pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
        'name', attname, 'type', type, 'generated', attgenerated <> '', 'has_default', atthasdef OR attidentity <> '')
        ORDER BY attnum),
    'origins', NULL,
    'demands', pg_catalog.jsonb_object_agg(attname, '{"not_null": true, "labels": null}'::pg_catalog.jsonb)
        FILTER (WHERE attnotnull),
    'checks', NULL,
    'one_statement', false,
    'array_nulls', pg_catalog.current_setting('array_nulls')::boolean,
    'money', CASE WHEN pg_catalog.bool_or(type ->> 'name' = 'money') THEN 1.5::pg_catalog.money::text END,
    'time_zone', pg_catalog.current_setting('TimeZone'),
    'encoding', pg_catalog.current_setting('server_encoding'),
    'server_version', pg_catalog.current_setting('server_version_num')::integer)
FROM (
    SELECT attname, attnum, attgenerated, atthasdef, attidentity, attnotnull, (
        SELECT pg_catalog.jsonb_build_object(
            'name', typname, 'oid', oid::bigint, 'typmod', atttypmod, 'enum', false, 'category', typcategory::text,
            'elem', NULL)
        FROM pg_catalog.pg_type
        -- The types in pg_catalog have the lowest OIDs.
        WHERE oid = atttypid AND oid < 10000::pg_catalog.oid AND typtype = 'b' AND typcategory <> 'A') AS type
    FROM pg_catalog.pg_attribute
    WHERE attrelid = $1::pg_catalog.regclass AND attnum > 0 AND NOT attisdropped
) AS columns
HAVING pg_catalog.bool_and(type IS NOT NULL) AND (
    SELECT relkind = 'r' AND NOT relhastriggers AND relchecks = 0
    FROM pg_catalog.pg_class WHERE oid = $1::pg_catalog.regclass)
