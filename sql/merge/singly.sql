-- Inserting the suspect rows of an append one by one. This does what _merge_marked would, at half the cost:
-- most of that is parsing and planning two statements for each row.

-- Inserts some staged rows one by one, and stops once more than a number have been refused.
-- Returns an array with each row's error as _store_rows gives it, or null for a row that was stored.
--
-- Unlike EXECUTE, a DO block keeps the plan of its INSERT. It has no result, and so answers through a setting.
CREATE OR REPLACE FUNCTION pgchute._insert_singly(plan pgchute._merge_plan, tids tid[], budget bigint) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    block text := format($q$
        #variable_conflict use_column
        <<_pgchute_block>>
        DECLARE
            tid pg_catalog.tid;
            refused bigint := 0;
            errors pg_catalog.jsonb[] := '{}';
            detail pg_catalog.text;
            hint pg_catalog.text;
            schema_at_fault pg_catalog.text;
            table_at_fault pg_catalog.text;
            column_at_fault pg_catalog.text;
            constraint_at_fault pg_catalog.text;
        BEGIN
            FOREACH tid IN ARRAY %1$L::pg_catalog.tid[] LOOP
                EXIT WHEN pg_catalog.int8gt(refused, %2$L);
                BEGIN
                    INSERT INTO %3$s (%4$s) OVERRIDING SYSTEM VALUE
                    SELECT %5$s FROM %6$s AS s WHERE s.ctid OPERATOR(pg_catalog.=) _pgchute_block.tid;
                    errors := pg_catalog.array_append(errors, NULL);
                EXCEPTION WHEN OTHERS THEN
                    IF NOT pgchute._is_refusal(SQLSTATE) THEN
                        RAISE;
                    END IF;
                    GET STACKED DIAGNOSTICS
                        detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, schema_at_fault = SCHEMA_NAME,
                        table_at_fault = TABLE_NAME, column_at_fault = COLUMN_NAME,
                        constraint_at_fault = CONSTRAINT_NAME;
                    errors := pg_catalog.array_append(errors, pgchute._refusal(SQLSTATE, SQLERRM, detail, hint,
                        schema_at_fault, table_at_fault, column_at_fault, constraint_at_fault));
                    refused := pg_catalog.int8pl(refused, 1);
                END;
            END LOOP;
            PERFORM pg_catalog.set_config('pgchute.refusals', pg_catalog.to_json(errors)::pg_catalog.text, true);
        END$q$,
        tids, budget, (plan.rules).target, pgchute._join_names(plan.columns),
        pgchute._join_names(plan.columns, 's.%I'), plan.source);
    statement text := format('DO %L', block);
BEGIN
    PERFORM set_config('search_path', (plan.rules).search_path, true);
    EXECUTE statement;
    RETURN pg_catalog.current_setting('pgchute.refusals')::pg_catalog.jsonb;
END $$;

-- Stores or rejects the suspect rows of a stage, in the order of the input.
-- The load must not be keyed, and the target must neither refer to itself, drop rows nor be on nodes.
CREATE OR REPLACE FUNCTION pgchute._merge_suspects_singly(plan pgchute._merge_plan, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    rules pgchute._merge_rules := plan.rules;
    -- An error names a column with a value only through its constraint.
    constrained text[] := ARRAY(
        SELECT DISTINCT column_name::text FROM pgchute._constraints(rules.target::regclass)
        WHERE column_name = ANY (plan.columns));
    fetching text := format('
        SELECT error, _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw, texts
        FROM (SELECT $1[n] AS tid, nullif(error, ''null'') AS error
              FROM jsonb_array_elements($2) WITH ORDINALITY AS e (error, n)) AS tried
        JOIN (SELECT ctid, _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw, ARRAY[%s]::text[] AS texts
              FROM %s AS s WHERE ctid = ANY ($1)) AS staged ON ctid = tid
        ORDER BY _pgchute_row', pgchute._join_names(constrained, 'left(s.%I::text, 100)'), plan.source);
    tids tid[];
    errors jsonb;
    error jsonb;
    ordinal bigint;
    file integer;
    line bigint;
    raw bytea;
    texts text[];  -- of the constrained columns
    column_name text;
BEGIN
    FOR tids IN EXECUTE format('
        SELECT array_agg(ctid ORDER BY n)
        FROM (SELECT ctid, row_number() OVER (ORDER BY _pgchute_row) AS n FROM %s WHERE _pgchute_mark = $1) AS numbered
        GROUP BY n >> 10 ORDER BY n >> 10', plan.stage) USING 'suspect'::text
    LOOP
        EXIT WHEN pgchute._over_budget(rules, findings);
        errors := pgchute._insert_singly(plan, tids, rules.error_budget - (findings.counters).rows_rejected);
        FOR error, ordinal, file, line, raw, texts IN EXECUTE fetching USING tids, errors LOOP
            IF error IS NULL THEN
                findings.counters.rows_loaded := (findings.counters).rows_loaded + 1;
                CONTINUE;
            END IF;
            IF (plan.engine).name IS NOT NULL THEN
                error := pgchute._as_plain_error(rules.target::regclass, plan.engine, error);
            END IF;
            column_name := pgchute._column_at_fault(plan, error, (findings.counters).last_reject);
            findings.clashed := findings.clashed OR pgchute._is_clash(error ->> 'code');
            findings := pgchute._reject_row(rules, findings, ordinal, file, line, raw,
                pgchute._with_value(error, column_name, texts[array_position(constrained, column_name)]));
        END LOOP;
    END LOOP;
    RETURN findings;
END $$;
