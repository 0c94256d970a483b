-- The notice of policy.Advice $2, if that applies to a load that has put $3 rows into table $1.
WITH tree (relid) AS (
    SELECT $1::pg_catalog.regclass UNION SELECT relid FROM pg_catalog.pg_partition_tree($1::pg_catalog.regclass)
)
SELECT advice.notice
FROM pg_catalog.jsonb_to_record($2::pg_catalog.jsonb)
    AS advice (indexes integer, foreign_keys integer, any_share boolean, notice text)
WHERE (SELECT pg_catalog.pg_has_role(relowner, 'USAGE') FROM pg_catalog.pg_class WHERE oid = $1::pg_catalog.regclass)
  AND (any_share OR $3::bigint >= (
      SELECT pg_catalog.sum(reltuples) FROM pg_catalog.pg_class WHERE oid IN (TABLE tree) AND relkind = 'r'))
  AND (indexes <= (SELECT pg_catalog.count(*) FROM pg_catalog.pg_index WHERE indrelid = $1::pg_catalog.regclass)
      OR foreign_keys <= (
          SELECT pg_catalog.count(*) FROM pg_catalog.pg_constraint
          WHERE contype = 'f' AND conrelid = $1::pg_catalog.regclass))
