-- What differs for a table whose rows an engine keeps: TimescaleDB in chunks, or Citus on nodes.
-- Folder engines has the queries of their catalogs.

-- The engine that has a table. Its name is null if none has.
CREATE OR REPLACE FUNCTION pgchute._engine_of(target regclass) RETURNS pgchute._engine
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text;
    traits jsonb;
BEGIN
    -- This runs no query, so that a database with no engine pays nothing.
    IF @may_have_engine@ THEN
        FOR query IN
            SELECT known.query
            FROM (VALUES ('citus', @citus_table@), ('timescaledb', @timescaledb_table@)) AS known (name, query)
            JOIN pg_extension ON extname = known.name
        LOOP
            EXECUTE query INTO traits USING target;
            EXIT WHEN traits IS NOT NULL;
        END LOOP;
    END IF;
    RETURN jsonb_populate_record('(,f,f,,,f,f,)'::pgchute._engine, traits);
END $$;

-- The tables of this server that hold a table's rows: itself, its partitions and its chunks.
CREATE OR REPLACE FUNCTION pgchute._heaps(target regclass) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT pgchute._tree(target);
    IF (pgchute._engine_of(target)).has_chunks THEN
        RETURN QUERY SELECT inhrelid::regclass FROM pg_inherits WHERE inhparent = target;
    END IF;
END $$;

-- An error about a row as a plain table would give it.
--
-- An engine names a chunk or a shard, and its copy of a constraint. Citus also drops the error's other fields.
CREATE OR REPLACE FUNCTION pgchute._as_plain_error(target regclass, engine pgchute._engine, error jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    code text := error ->> 'code';
    message text := error ->> 'message';
    names jsonb;
BEGIN
    IF engine.on_nodes AND code = '22004' AND message LIKE '%partition column%' THEN
        RETURN error || jsonb_build_object('code', '23502', 'column', engine.column_name);
    ELSIF engine.name IS NULL OR NOT code ^@ '23' THEN
        RETURN error;
    END IF;
    -- A name of the table's own may look as if it had an affix.
    names := pgchute._names_in_message(target, code, message);
    IF names IS NULL THEN
        message := regexp_replace(message, engine.name_affix, '', 'g');
        names := pgchute._names_in_message(target, code, message);
    END IF;
    IF names IS NULL THEN
        RETURN error;
    END IF;
    RETURN (error - '{schema, table}'::text[]) || jsonb_strip_nulls(names) || jsonb_build_object('message', message);
END $$;

-- The condition that a stored row t lies in the range of times of a source, or null if the table has no chunks.
--
-- Only constants keep TimescaleDB from reading every chunk, and from decompressing all that an UPDATE reads.
CREATE OR REPLACE FUNCTION pgchute._within_times_of(key pgchute._key, source text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
DECLARE
    engine pgchute._engine := pgchute._engine_of((SELECT indrelid FROM pg_index WHERE indexrelid = key.index));
    first text;
    last text;
BEGIN
    IF engine.chunk_width IS NULL THEN
        RETURN NULL;
    END IF;
    EXECUTE format('SELECT min(%1$I)::text, max(%1$I)::text FROM %2$s AS s', engine.column_name, source)
    INTO first, last;
    RETURN format('t.%1$I OPERATOR(pg_catalog.>=) %2$L AND t.%1$I OPERATOR(pg_catalog.<=) %3$L',
        engine.column_name, first, last);
END $$;

-- Changes a setting for the rest of the transaction, and returns what it was.
CREATE OR REPLACE FUNCTION pgchute._swap_setting(name text, value text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    before text := current_setting(name);
BEGIN
    PERFORM set_config(name, value, true);
    RETURN before;
END $$;

-- Runs the CREATE TABLE of a stage or the like, and keeps Citus from taking the table for its own.
CREATE OR REPLACE FUNCTION pgchute._create_local_table(name text, statement text, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    takes_all constant text := 'citus.use_citus_managed_tables';
    before text;
BEGIN
    IF current_setting(takes_all, true) = 'on' THEN
        before := pgchute._swap_setting(takes_all, 'off');
    END IF;
    PERFORM pgchute._execute_ddl(statement, caller_path);
    IF before IS NOT NULL THEN
        PERFORM set_config(takes_all, before, true);
    END IF;
    IF (pgchute._engine_of(name::regclass)).on_nodes THEN
        RAISE feature_not_supported USING
            MESSAGE = format('table %s cannot hold staged rows, as its schema is distributed', name);
    END IF;
END $$;

-- Runs a LOCK on this node alone. Citus would otherwise make the transaction's commit depend on every node.
CREATE OR REPLACE FUNCTION pgchute._lock_here(statement text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    before text := pgchute._swap_setting('citus.enable_ddl_propagation', 'off');
BEGIN
    EXECUTE statement;
    PERFORM set_config('citus.enable_ddl_propagation', before, true);
END $$;

-- Some columns of the rows s that meet a condition, as a subquery that Citus runs here and sends to the nodes.
-- It cannot join a local table directly if the statement uses ctid. That comes along as _pgchute_tid.
-- Without a volatile function, Citus 13 tries to run the subquery as part of a write to a reference table, and fails.
CREATE OR REPLACE FUNCTION pgchute._for_nodes(source text, columns text[], condition text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format(
        '(SELECT s.ctid AS _pgchute_tid, %s FROM %s AS s WHERE %s AND pg_catalog.random() IS NOT NULL OFFSET 0)',
        pgchute._join_names(columns, 's.%I'), source, condition);
END $$;

-- Runs a query of the nodes, so that the statement that uses its rows stays a local one.
-- Each has a staged row's ctid, and whether that row replaces the stored one.
CREATE OR REPLACE FUNCTION pgchute._find_on_nodes(query text, tids tid[]) RETURNS SETOF record
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY EXECUTE query USING tids;
END $$;

-- The condition that a staged row has the keys of a stored one, in a unique index with so many keys and a predicate.
CREATE OR REPLACE FUNCTION pgchute._clashes_on_nodes(
    target regclass, stage regclass, keys text, total integer, predicate text)
RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text := (SELECT string_agg('key' || n, ', ') FROM generate_series(1, total) AS n);
BEGIN
    RETURN format('ctid IN (SELECT tid FROM pgchute._find_on_nodes(%L, NULL) AS (tid tid, replaces boolean))',
        format('
        SELECT s.tid, true FROM (SELECT ctid, %3$s FROM %2$s WHERE %5$s OFFSET 0) AS s (tid, %4$s)
        JOIN (SELECT %3$s FROM %1$s WHERE %5$s) AS t (%4$s) USING (%4$s)', target, stage, keys, names, predicate));
END $$;

-- _write_statements for a table on nodes. The keys that it has are found first, so that the INSERT need not read it.
CREATE OR REPLACE FUNCTION pgchute._write_node_statements(
    plan pgchute._merge_plan, changed text[], chosen text, present text, in_order boolean)
RETURNS pgchute._merge_statements LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rules pgchute._merge_rules := plan.rules;
    matches text := '(' || array_to_string(plan.matches, ' OR ') || ')';
    updates boolean := rules.updates AND changed <> '{}';
    replaces text := CASE WHEN updates THEN coalesce(plan.replaces, 'true') ELSE 'false' END;
    compared text[] := CASE WHEN plan.replaces IS NULL THEN (rules.key).columns ELSE plan.columns END;
    finding text;
    statements pgchute._merge_statements;
BEGIN
    IF plan.keyed THEN
        finding := format('SELECT s._pgchute_tid, %s FROM %s AS s JOIN %s AS t ON %s',
            replaces, pgchute._for_nodes(plan.source, compared, chosen), rules.target, matches);
        statements.locking := pgchute._marking_statement(plan.stage,
            format('SELECT * FROM pgchute._find_on_nodes(%L, $1) AS (tid tid, replaces boolean)', finding));
    END IF;
    IF updates THEN
        statements.updating := format('UPDATE %s AS t SET %s FROM %s AS s WHERE %s AND %s',
            rules.target, pgchute._join_names(changed, '%1$I = s.%1$I'),
            pgchute._for_nodes(plan.source, plan.columns, present), matches, replaces);
    END IF;
    -- Without RETURNING, Citus sends the rows by COPY, and reports each error of a node as XX000.
    statements.inserting := format(
        'INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s AS s WHERE %4$s %5$s RETURNING 1',
        rules.target, pgchute._join_names(plan.columns), plan.source, chosen,
        CASE WHEN in_order THEN 'ORDER BY s._pgchute_row' END);
    RETURN statements;
END $$;

-- Readies Citus for a merge, and returns the settings for _restore_settings.
CREATE OR REPLACE FUNCTION pgchute._set_up_nodes(keyed boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted jsonb := '{"citus.max_intermediate_result_size": -1}'::jsonb;
BEGIN
    -- An INSERT ... SELECT would lock all shards against the other workers, which COPY does not.
    IF NOT keyed THEN
        wanted := wanted || '{"citus.all_modifications_commutative": "on"}'::jsonb;
    END IF;
    RETURN (SELECT jsonb_object_agg(key, pgchute._swap_setting(key, value)) FROM jsonb_each_text(wanted));
END $$;

-- Undoes _set_up_nodes.
CREATE OR REPLACE FUNCTION pgchute._restore_settings(settings jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM set_config(key, value, true) FROM jsonb_each_text(settings);
END $$;
