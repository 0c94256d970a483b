-- A table's definition as the catalog has it. It shares no code with what copies a table, and so can check that.

-- The privileges on a table or sequence, spelled out even if they are the default.
CREATE OR REPLACE FUNCTION pgchute._privileges_on(relation oid) RETURNS aclitem[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))
    FROM pg_class WHERE oid = relation
$$;

-- The columns of the joins with an alias in a stored query, if that uses a whole row of no named type. Else null.
--
-- Such a row has the columns that the join had when it was parsed, and the query's text does not show them.
CREATE OR REPLACE FUNCTION pgchute._whole_joins(tree text) RETURNS text[]
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(m[1] ORDER BY m[1] COLLATE "C")
    FROM regexp_matches(tree,
        $re$:aliasname (?!unnamed_join )(?:\\.|[^ \\])+ :colnames ([(](?:\\.|[^)\\])*[)])[}] :rtekind 2 $re$, 'g') AS m
    WHERE strpos(tree, ':varattno 0 :vartype 2249 ') > 0
$$;

-- One row for each aspect of each object that belongs to a table, or that depends on it.
--
-- traits must be the same on a copy of the table. They are a JSON object, whose keys are words for an error's detail.
-- code need not, as PostgreSQL may respell what it parses again.
CREATE OR REPLACE FUNCTION pgchute._definition(target oid)
RETURNS TABLE (id oid, name text, traits text, code text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET quote_all_identifiers = off
SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 SET TimeZone = UTC SET bytea_output = hex
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
BEGIN
    RETURN QUERY
    WITH objects (class, object) AS MATERIALIZED (
        SELECT * FROM pgchute._members(parts)
        UNION
        SELECT * FROM pgchute._dependents(parts)
        UNION
        SELECT 'pg_class'::regclass, sequence FROM pgchute._owned_sequences(parts)
    ),
    -- TOAST tables, array types and internal triggers have names that PostgreSQL makes up.
    aspects (class, object, column_number, traits, code) AS (
        SELECT class, object, 0, jsonb_build_object(
                'kind', ROW(relkind, relpersistence, relam, reloftype)::text,
                'owner', relowner,
                'tablespace', reltablespace,
                'privileges', pgchute._privileges_on(c.oid)::text,
                'row-level security', ROW(relrowsecurity, relforcerowsecurity)::text,
                'replica identity', relreplident,
                'storage parameters', ROW(reloptions,
                    (SELECT toast.reloptions FROM pg_class toast WHERE toast.oid = c.reltoastrelid))::text,
                'parents', ARRAY(
                    SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno)::text,
                'columns', ARRAY(
                    SELECT attname FROM pg_attribute
                    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p')
                    ORDER BY attnum)::text,
                'partition bounds', pg_get_expr(relpartbound, c.oid))::text,
            pg_get_partkeydef(c.oid)
        FROM objects JOIN pg_class c ON class = c.tableoid AND object = c.oid
        WHERE relnamespace <> 'pg_toast'::regnamespace AND relnamespace::regnamespace::text !~ '^pg_toast_temp_'
        UNION ALL
        SELECT 'pg_class'::regclass, attrelid, attnum, jsonb_build_object(
                'type', ROW(atttypid, atttypmod, attcollation)::text,
                'NOT NULL', attnotnull,
                'default', ROW(atthasdef, attidentity, attgenerated)::text,
                'settings', ROW(attislocal, attstorage, attcompression, attstattarget, attoptions)::text,
                'privileges', attacl::text)::text,
            NULL
        FROM pg_attribute WHERE attrelid = ANY (parts) AND NOT attisdropped
        UNION ALL
        SELECT class, object, 0, NULL, pg_get_expr(adbin, adrelid)
        FROM objects JOIN pg_attrdef d ON class = d.tableoid AND object = d.oid
        UNION ALL
        SELECT 'pg_class'::regclass, indexrelid, 0, jsonb_build_object('definition', ROW(
                indrelid::regclass, indisunique, indisprimary, indisexclusion, indimmediate, indisclustered, indisvalid,
                indisreplident, indcollation, indclass, indoption, indpred IS NULL,
                ARRAY(SELECT attstattarget FROM pg_attribute WHERE attrelid = indexrelid ORDER BY attnum))::text)::text,
            pg_get_indexdef(indexrelid)
        FROM pg_index WHERE indrelid = ANY (parts)
        UNION ALL
        SELECT class, object, 0, jsonb_build_object('definition', ROW(
                contype, condeferrable, condeferred, confrelid::regclass,
                -- Adding a primary key to a partition marks its NOT NULL constraints as its own.
                conislocal OR contype = 'n',
                -- The rest of a constraint that is derived for a partition depends on how that came about.
                CASE conparentid WHEN 0 THEN ROW(convalidated, connoinherit AND contype = 'c',
                    CASE WHEN contype NOT IN ('c', 'x') THEN pg_get_constraintdef(c.oid) END) END)::text)::text,
            pg_get_constraintdef(c.oid)
        FROM objects JOIN pg_constraint c ON class = c.tableoid AND object = c.oid
        UNION ALL
        SELECT class, object, 0, jsonb_build_object(
                'definition', ROW(tgenabled, tgtype, tgargs, tgqual IS NULL, tgoldtable, tgnewtable)::text)::text,
            pg_get_triggerdef(t.oid)
        FROM objects JOIN pg_trigger t ON class = t.tableoid AND object = t.oid
        WHERE NOT tgisinternal OR tgconstraint = 0
        UNION ALL
        SELECT 'pg_constraint'::regclass, tgconstraint, 0, jsonb_build_object('triggers', tgenabled)::text, NULL
        FROM objects JOIN pg_trigger t ON class = t.tableoid AND object = t.oid
        WHERE tgisinternal AND tgconstraint <> 0 AND tgenabled <> 'O'
        UNION ALL
        SELECT class, object, 0, jsonb_build_object(
                'definition', ROW(polcmd, polpermissive, polroles, polqual IS NULL, polwithcheck IS NULL)::text,
                'the columns of a join that it uses as a whole row',
                pgchute._whole_joins(concat(polqual, polwithcheck)))::text,
            ROW(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))::text
        FROM objects JOIN pg_policy p ON class = p.tableoid AND object = p.oid
        UNION ALL
        SELECT class, object, 0, jsonb_build_object(
                'definition', ROW(ev_type, ev_enabled, is_instead)::text,
                'options', (SELECT reloptions::text FROM pg_class WHERE oid = ev_class AND relkind = 'v'),
                'the columns of a join that it uses as a whole row',
                pgchute._whole_joins(concat(ev_qual, ev_action)))::text,
            pg_get_ruledef(r.oid)
        FROM objects JOIN pg_rewrite r ON class = r.tableoid AND object = r.oid
        UNION ALL
        SELECT class, object, 0, jsonb_build_object('settings', ROW(stxowner, stxstattarget, stxkind)::text)::text,
            pg_get_statisticsobjdef(s.oid)
        FROM objects JOIN pg_statistic_ext s ON class = s.tableoid AND object = s.oid
        UNION ALL
        SELECT class, object, 0, jsonb_build_object(
                'settings', ROW(seqtypid, seqstart, seqincrement, seqmax, seqmin, seqcache, seqcycle)::text)::text,
            NULL
        FROM objects JOIN pg_sequence ON class = 'pg_class'::regclass AND object = seqrelid
        UNION ALL
        SELECT 'pg_class'::regclass, sequence, 0,
            jsonb_build_object('the column that owns it', ROW(part, column_name, identity)::text)::text, NULL
        FROM pgchute._owned_sequences(parts)
        UNION ALL
        SELECT class, object, objsubid, jsonb_build_object('comment', description)::text, NULL
        FROM objects JOIN pg_description ON classoid = class AND objoid = object
        UNION ALL
        -- Code that is parsed again must call the same functions and operators.
        SELECT class, object, 0, jsonb_build_object('the functions or operators that it calls', refobjid)::text, NULL
        FROM objects JOIN pg_depend ON classid = class AND objid = object
        WHERE refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
        UNION ALL
        -- Any other kind of object counts at least by its name.
        SELECT class, object, 0, NULL, NULL
        FROM objects WHERE class NOT IN ('pg_class'::regclass, 'pg_type'::regclass, 'pg_trigger'::regclass)
    )
    SELECT a.object, pg_describe_object(a.class, a.object, a.column_number), a.traits, a.code FROM aspects a;
END $$;

-- A hash that changes with anything in a table's definition, and by name the traits that a copy's objects must have.
CREATE OR REPLACE FUNCTION pgchute._summarize(target oid, OUT fingerprint text, OUT traits jsonb)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT encode(sha256(convert_to(string_agg(aspects, ' ' ORDER BY aspects), getdatabaseencoding())), 'hex'),
           jsonb_object_agg(name, traits)
    FROM (
        SELECT name, array_agg(DISTINCT traits COLLATE "C"), string_agg(DISTINCT d::text COLLATE "C", ' ')
        FROM pgchute._definition(target) AS d GROUP BY name
    ) AS objects (name, traits, aspects)
$$;

-- Fails unless a table has just the objects and traits that _summarize has found before.
CREATE OR REPLACE FUNCTION pgchute._check_traits(target regclass, wanted jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    differing text;
    was jsonb;
    would_be jsonb;
    how text;
BEGIN
    SELECT key, old.value, new.value INTO differing, was, would_be
    FROM jsonb_each(wanted) AS old
    FULL JOIN jsonb_each((pgchute._summarize(target)).traits) AS new USING (key)
    WHERE old.value IS DISTINCT FROM new.value
    ORDER BY key
    LIMIT 1;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    SELECT 'It would differ in ' || string_agg(DISTINCT key, ', ') || '.' INTO how
    FROM (
        SELECT key FROM jsonb_array_elements_text(was || would_be) AS traits, jsonb_each(traits::jsonb)
        GROUP BY key, jsonb_each.value HAVING count(*) = 1
    ) AS on_one_side;
    RAISE feature_not_supported USING
        MESSAGE = format('%s would not come out of the load as it went in', differing),
        DETAIL = CASE WHEN was IS NULL THEN 'It would be new.' WHEN would_be IS NULL THEN 'It would be gone.'
                      ELSE coalesce(how, 'Its definition would differ.') END,
        HINT = format('Table %s is unchanged. %s', target, pgchute._modes_in_place(pgchute._parts(target), 'without'));
END $$;
