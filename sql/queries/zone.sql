-- The offsets of this session's time zone from 1900 to 2100. It samples every
-- three days, as no two changes are closer, and bisects where samples differ.
WITH RECURSIVE
samples AS (
    SELECT at, pg_catalog.date_part('timezone', pg_catalog.to_timestamp(at)) AS east
    FROM pg_catalog.generate_series(-2208988800, 4102444800, 259200::bigint) AS at
),
narrowing (before, after, east) AS (
    SELECT at - 259200, at, east
    FROM (SELECT *, pg_catalog.lag(east) OVER (ORDER BY at) AS earlier FROM samples) AS pairs
    WHERE east <> earlier
    UNION ALL
    SELECT CASE WHEN changed THEN before ELSE middle END, CASE WHEN changed THEN middle ELSE after END, east
    FROM narrowing,
         LATERAL (SELECT before + (after - before) / 2) AS m (middle),
         LATERAL (SELECT pg_catalog.date_part('timezone', pg_catalog.to_timestamp(middle)) = east) AS c (changed)
    WHERE after - before > 1
)
SELECT pg_catalog.jsonb_build_object(
    'from', pg_catalog.min(at), 'to', pg_catalog.max(at),
    'offset', pg_catalog.date_part('timezone', pg_catalog.to_timestamp(pg_catalog.min(at))),
    'changes', (SELECT pg_catalog.jsonb_agg(ARRAY[after, east::bigint] ORDER BY after) FROM narrowing WHERE after - before = 1))
FROM samples
