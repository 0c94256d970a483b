-- The twins of loads with mode replace that this role may drop, each with the id of its load.
SELECT pg_catalog.split_part(relname, '_', 4)::bigint AS load_id,
       pg_catalog.format('%s.%I', relnamespace::pg_catalog.regnamespace, relname) AS twin
FROM pg_catalog.pg_class
WHERE relname ~ '^_pgchute_twin_[0-9]{1,10}_[0-9]{10}$' AND relkind IN ('r', 'p') AND NOT relispartition
  AND pg_catalog.pg_has_role(relowner, 'USAGE')
