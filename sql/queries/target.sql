-- The facts about table $1 and this session from which a plan is made. Keep plain_target.sql in step.
WITH RECURSIVE
columns AS (
    SELECT a.*, t.typdefaultbin IS NOT NULL AS domain_default
    FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = $1::pg_catalog.regclass AND a.attnum > 0 AND NOT a.attisdropped
),
-- From each column's type down through domains, and once into an array's element.
chain (attnum, element, declared, type, typmod) AS (
    SELECT attnum, false, atttypid, atttypid, atttypmod FROM columns
    UNION ALL
    SELECT c.attnum, c.element OR t.typtype <> 'd',
           CASE t.typtype WHEN 'd' THEN c.declared ELSE t.typelem END,
           CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,
           CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE c.typmod END
    FROM chain c JOIN pg_catalog.pg_type t ON t.oid = c.type
    WHERE t.typtype = 'd' OR NOT c.element AND t.typinput = 'pg_catalog.array_in'::pg_catalog.regproc
),
types AS (
    SELECT c.attnum, c.element, pg_catalog.jsonb_build_object(
        'name', CASE n.nspname WHEN 'pg_catalog' THEN '' ELSE n.nspname || '.' END || t.typname,
        'oid', c.declared::bigint, 'typmod', c.typmod, 'enum', t.typtype = 'e', 'category', t.typcategory::text) AS type
    FROM chain c
    JOIN pg_catalog.pg_type t ON t.oid = c.type AND t.typtype <> 'd'
    JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
),
described AS (
    SELECT attnum, (pg_catalog.array_agg(type ORDER BY element))[1]
        || pg_catalog.jsonb_build_object('elem', (pg_catalog.array_agg(type ORDER BY element))[2]) AS type
    FROM types GROUP BY attnum
),
-- What tells a type of an extension from another of the same name.
origins AS (
    SELECT c.declared, pg_catalog.jsonb_build_object(
        'extension', e.extname, 'version', e.extversion, 'input', input.prosrc, 'receive', receive.prosrc) AS origin
    -- Built-in types have lower OIDs.
    FROM (SELECT DISTINCT declared, type FROM chain WHERE type >= 16384::pg_catalog.oid) c
    JOIN pg_catalog.pg_type t ON t.oid = c.type AND t.typtype = 'b'
    JOIN pg_catalog.pg_depend d
        ON d.classid = 'pg_catalog.pg_type'::pg_catalog.regclass AND d.objid = t.oid AND d.deptype = 'e'
    JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid
    JOIN pg_catalog.pg_proc input ON input.oid = t.typinput
    JOIN pg_catalog.pg_proc receive ON receive.oid = t.typreceive
),
-- What lets a tolerant load foresee a refusal. A long list of labels would slow every emitter's start.
demands AS (
    SELECT a.attname, a.attnotnull OR pg_catalog.bool_or(t.typnotnull) AS not_null, pg_catalog.max(l.labels) AS labels
    FROM columns a
    JOIN chain c ON c.attnum = a.attnum AND NOT c.element
    JOIN pg_catalog.pg_type t ON t.oid = c.type,
    LATERAL (SELECT CASE WHEN pg_catalog.count(*) <= 1000 THEN pg_catalog.array_agg(enumlabel::text) END AS labels
             FROM pg_catalog.pg_enum WHERE enumtypid = t.oid AND t.typtype = 'e') l
    GROUP BY a.attname, a.attnotnull
),
tree (relid) AS (
    SELECT $1::pg_catalog.regclass UNION SELECT relid FROM pg_catalog.pg_partition_tree($1::pg_catalog.regclass)
)
SELECT pg_catalog.jsonb_build_object(
    -- Interrupted loads store a hash of this, so its text must stay the same in every release.
    'columns', (
        SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
            'name', c.attname, 'type', d.type, 'generated', c.attgenerated <> '',
            'has_default', c.atthasdef OR c.attidentity <> '' OR c.domain_default) ORDER BY attnum)
        FROM columns c JOIN described d USING (attnum)),
    'origins', (SELECT pg_catalog.jsonb_object_agg(declared, origin) FROM origins),
    'demands', (
        SELECT pg_catalog.jsonb_object_agg(attname, pg_catalog.jsonb_build_object('not_null', not_null, 'labels', labels))
        FROM demands WHERE not_null OR labels IS NOT NULL),
    'checks', (
        SELECT pg_catalog.array_agg(pg_catalog.pg_get_expr(conbin, conrelid)) FROM pg_catalog.pg_constraint
        WHERE conrelid = $1::pg_catalog.regclass AND contype = 'c'
          AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid IN (TABLE tree) AND NOT tgisinternal)),
    -- In tgtype, 1 is FOR EACH ROW, 2 is BEFORE, 4 is INSERT and 64 is INSTEAD OF.
    'one_statement', EXISTS (
        SELECT FROM pg_catalog.pg_trigger
        WHERE tgrelid IN (TABLE tree) AND NOT tgisinternal AND tgenabled <> 'D'
          AND tgtype & 4 <> 0 AND (tgtype & 1 = 0 OR tgtype & 66 = 0)
    ) OR EXISTS (
        SELECT FROM pg_catalog.pg_constraint WHERE contype = 'f' AND conrelid IN (TABLE tree) AND confrelid IN (TABLE tree)),
    'array_nulls', pg_catalog.current_setting('array_nulls')::boolean,
    'money', (SELECT 1.5::pg_catalog.money::text FROM chain WHERE type = 'pg_catalog.money'::pg_catalog.regtype LIMIT 1),
    'time_zone', pg_catalog.current_setting('TimeZone'),
    'encoding', pg_catalog.current_setting('server_encoding'),
    'server_version', pg_catalog.current_setting('server_version_num')::integer)
