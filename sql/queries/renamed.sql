-- Whether the name $2 no longer means the table $1, and whether its schema's row no longer has the xmin $3.
-- COPY takes only a name, and no lock on a table keeps its schema from being renamed.
SELECT pg_catalog.to_regclass($2::text)::pg_catalog.oid IS DISTINCT FROM $1::pg_catalog.oid, EXISTS (
    SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE c.oid = $1::pg_catalog.oid AND n.xmin::text <> $3::text)
