-- Planning a load with mode replace, which fills a twin of its table. The twin stands beside the table in its schema.

-- The statements that create the twin of one table or partition, with all that a COPY into it must obey.
CREATE OR REPLACE FUNCTION pgchute._creating_twin(load_id bigint, part regclass, caller_path text) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own pg_class := (SELECT c FROM pg_class c WHERE oid = part);
    twin text := pgchute._twin_of(load_id, part);
    altering text := format('ALTER TABLE ONLY %s ', twin);
    options text := concat_ws(', ', pgchute._option_list(own.reloptions),
        (SELECT pgchute._option_list(reloptions, 'toast.') FROM pg_class WHERE oid = own.reltoastrelid));
BEGIN
    RETURN NEXT concat_ws(' ',
        CASE own.relpersistence WHEN 'u' THEN 'CREATE UNLOGGED TABLE' ELSE 'CREATE TABLE' END, twin,
        format('(LIKE %s INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS', part),
        'INCLUDING GENERATED INCLUDING STORAGE)',
        'PARTITION BY ' || pg_get_partkeydef(part),
        (SELECT format('USING %I', amname) FROM pg_am WHERE oid = own.relam),
        'WITH (' || nullif(options, '') || ')',
        (SELECT format('TABLESPACE %I', spcname) FROM pg_tablespace WHERE oid = own.reltablespace));
    RETURN NEXT altering || format('OWNER TO %s', own.relowner::regrole);

    -- Whoever can dump the table can dump the twin, but only its owner may write to it.
    RETURN NEXT pgchute._setting_privileges(twin,
        acldefault('r', own.relowner) || ARRAY(
            SELECT makeaclitem(grantee, grantor, privilege_type, false) FROM aclexplode(nullif(own.relacl, '{}'))
            WHERE privilege_type = 'SELECT' AND grantee <> own.relowner),
        caller_path);
    IF own.relrowsecurity THEN
        RETURN NEXT altering || 'ENABLE ROW LEVEL SECURITY';
    END IF;
    IF own.relreplident IN ('f', 'n') THEN
        RETURN NEXT altering || 'REPLICA IDENTITY ' || CASE own.relreplident WHEN 'f' THEN 'FULL' ELSE 'NOTHING' END;
    END IF;

    RETURN QUERY
        -- LIKE makes every check valid. One that is NOT VALID still holds for new rows.
        SELECT altering || format('DROP CONSTRAINT %1$I; ALTER TABLE %2$s ADD CONSTRAINT %1$I %3$s',
            conname, twin, pgchute._stable_spelling(pg_get_constraintdef(oid)))
        FROM pg_constraint WHERE conrelid = part AND contype IN ('c', 'n') AND NOT convalidated
        UNION ALL
        -- An identity column draws from the table's sequence until the swap, as it would after TRUNCATE.
        -- As text, its name makes no dependency.
        SELECT altering || format('ALTER %I SET DEFAULT nextval(%L::text)', column_name, sequence)
        FROM pgchute._owned_sequences(ARRAY[part::oid]) WHERE identity IS NOT NULL
        UNION ALL
        SELECT altering || format('ALTER %I SET STATISTICS %s', attname, attstattarget)
        FROM pg_attribute WHERE attrelid = part AND attnum > 0 AND NOT attisdropped AND attstattarget >= 0
        UNION ALL
        SELECT altering || format('ALTER %I SET (%s)', attname, pgchute._option_list(attoptions))
        FROM pg_attribute WHERE attrelid = part AND NOT attisdropped AND attoptions IS NOT NULL;
    RETURN QUERY
        SELECT format('CREATE STATISTICS %1$s %2$s FROM %3$s; ALTER STATISTICS %1$s OWNER TO %4$s; '
                      'ALTER STATISTICS %1$s SET STATISTICS %5$s',
            format('%s.%I', stxnamespace::regnamespace, pgchute._name_on_twin(load_id, oid, stxname)),
            left(substr(pgchute._stable_spelling(pg_get_statisticsobjdef(oid)),
                        length(format('CREATE STATISTICS %s.%I ', stxnamespace::regnamespace, stxname))),
                 -length(format(' FROM %s', part))),
            twin, stxowner::regrole, coalesce(stxstattarget, -1))
        FROM pg_statistic_ext WHERE stxrelid = part;
    RETURN QUERY
        SELECT format('ALTER TABLE %s ATTACH PARTITION %s %s',
            pgchute._twin_of(load_id, inhparent), twin, pg_get_expr(own.relpartbound, part))
        FROM pg_inherits WHERE inhrelid = part;
END $$;

-- A step that needs no table of others, and that no row can make fail.
CREATE OR REPLACE FUNCTION pgchute._plain_step(statements text) RETURNS pgchute._step
LANGUAGE sql IMMUTABLE
RETURN ROW(statements, false, NULL, NULL)::pgchute._step;

-- Plans the replacement of a table that the caller has locked, or refuses it. Nothing is changed yet.
--
-- With keys_first, the twin has its indexes and keys during the load, so that a bad row fails where it comes.
CREATE OR REPLACE FUNCTION pgchute._plan_replace(target regclass, load_id bigint, keys_first boolean, caller_path text)
RETURNS pgchute._refresh LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
SET quote_all_identifiers = off SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
    plan pgchute._refresh;
    index_steps record;
    key_steps pgchute._step[];
    analyzing pgchute._step;
BEGIN
    plan.fingerprint := (pgchute._summarize(target)).fingerprint;
    PERFORM pgchute._check_refreshable(target, with_twin => true);
    plan.target := target;
    plan.load_id := load_id;
    plan.twin := pgchute._twin_of(load_id, target);
    plan.search_path := pgchute._with_operator_schemas(caller_path, parts);
    SELECT jsonb_object_agg(pgchute._name_on_twin(load_id, oid, name), name) INTO plan.real_names
    FROM (
        SELECT oid, relname FROM pg_class
        WHERE oid = ANY (parts || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = ANY (parts)))
        UNION ALL
        SELECT oid, conname FROM pgchute._foreign_keys(parts)
    ) AS objects (oid, name);

    SELECT ARRAY[pgchute._plain_step(string_agg(statement, '; ' ORDER BY p.n, s.n))] INTO plan.before
    FROM unnest(parts) WITH ORDINALITY AS p (part, n),
         pgchute._creating_twin(load_id, part, caller_path) WITH ORDINALITY AS s (statement, n);
    index_steps := pgchute._index_steps(load_id, ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = ANY (parts)));
    key_steps := pgchute._key_steps(load_id, parts, outgoing => true);
    analyzing := pgchute._plain_step('ANALYZE ' || plan.twin);
    IF keys_first THEN
        plan.before := plan.before || index_steps.side_by_side || index_steps.last || key_steps
            || pgchute._plain_step(format('SELECT pgchute._check_immediately(%L)', plan.twin));
        plan.indexes := '{}'::pgchute._step[];
        plan.after := ARRAY[analyzing];
    ELSE
        plan.indexes := index_steps.side_by_side;
        -- The queries that validate the keys gain from the statistics.
        plan.after := ARRAY[index_steps.last, analyzing] || key_steps;
    END IF;
    key_steps := pgchute._key_steps(load_id, parts, outgoing => false);
    IF pgchute._passes_changes_on(parts) THEN
        plan.with_swap := key_steps;
    ELSE
        plan.after := plan.after || key_steps;
        plan.with_swap := '{}'::pgchute._step[];
    END IF;

    -- Reading a view's definition has locked all that the view reads. A rollback gives those locks back.
    RAISE SQLSTATE 'PC000';
EXCEPTION WHEN SQLSTATE 'PC000' THEN
    RETURN plan;
END $$;

-- Whether replacing a table gains from several sessions, even if the input is small or cannot be split.
--
-- They can validate foreign keys without keeping writers out, and build large indexes side by side. They also commit
-- an unlogged twin at once, and PostgreSQL's recovery can fail on one that was rolled back just before a crash.
--
-- A reader that waits for the swap may have its snapshot already. It sees the new rows only if they were committed
-- before, or are frozen, and COPY cannot freeze them in a tolerant load or a partitioned table.
CREATE OR REPLACE FUNCTION pgchute._replace_wants_workers(target oid, tolerant boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
BEGIN
    RETURN tolerant
        OR pgchute._joined_tables(parts) <> '{}'
        OR EXISTS (SELECT FROM pg_class WHERE oid = ANY (parts) AND (relpersistence = 'u' OR relkind = 'p'))
        OR (SELECT count(*) > 1 AND sum(relpages) > 2000
            FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = ANY (parts));
END $$;
