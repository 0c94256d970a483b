-- The settings of this session that another must share to store the same rows in table $1.
-- Those named in $2 are always among them. $3 has the expressions of the load.
WITH
-- pg_settings leaves out custom settings, so look for those that defaults, checks and functions read.
code (text) AS (
    SELECT $3
    UNION ALL
    SELECT pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adrelid = $1::pg_catalog.regclass
    UNION ALL
    SELECT pg_catalog.pg_get_expr(conbin, conrelid) FROM pg_catalog.pg_constraint
    WHERE contype = 'c' AND (conrelid IN (0, $1::pg_catalog.regclass)
        OR conrelid IN (SELECT relid FROM pg_catalog.pg_partition_tree($1::pg_catalog.regclass)))
    UNION ALL
    SELECT typdefault FROM pg_catalog.pg_type WHERE typdefault IS NOT NULL
    UNION ALL
    SELECT COALESCE(pg_catalog.pg_get_function_sqlbody(oid), prosrc) FROM pg_catalog.pg_proc
    WHERE oid >= 16384::oid AND pronamespace IS DISTINCT FROM pg_catalog.to_regnamespace('pgchute')::oid
      AND (prosqlbody IS NOT NULL OR prosrc ILIKE '%current_setting%')
),
names (name) AS (
    -- The rest come from the server, and are the same in every session.
    SELECT name FROM pg_catalog.pg_settings
    WHERE context IN ('user', 'superuser') AND (
        name = ANY ($2)
        OR source NOT IN ('default', 'configuration file', 'override', 'command line', 'environment variable')
        OR name = ANY (ARRAY(
            SELECT pg_catalog.split_part(pg_catalog.unnest(setconfig), '=', 1) FROM pg_catalog.pg_db_role_setting)))
    UNION
    SELECT quoted[1]
    FROM code, pg_catalog.regexp_matches(text, '''([[:alpha:]_][[:alnum:]_]*(?:[.][[:alnum:]_]+)+)''', 'g') AS quoted
)
SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.jsonb_object_agg(name, pg_catalog.current_setting(name, true)))
FROM names
WHERE name !~ '^(default_)?transaction_|^idle_|^tcp_|^client_(encoding|connection)'
  AND name !~ '^(application_name|statement_timeout|search_path)$|^pgchute[.]'
