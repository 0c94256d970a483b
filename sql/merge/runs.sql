-- The one stage of a keyed load. It has every column that any file supplies, and is merged run by run,
-- since a row may change only the columns of its own file.

-- Creates the stage of a keyed load.
CREATE OR REPLACE FUNCTION pgchute._create_keyed_stage(
    rules pgchute._merge_rules, persistence text, name text, columns text[], runs pgchute._file_run[])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    optional text[];
BEGIN
    columns := pgchute._filled_columns(rules.shaping, columns);
    IF rules.deletes THEN
        PERFORM pgchute._check_deletable(rules, columns);
        -- A rejected row leaves only its key.
        optional := columns;
    ELSE
        optional := ARRAY(
            SELECT supplied FROM unnest(runs) AS run, unnest(run.columns) AS supplied
            GROUP BY supplied HAVING count(*) < cardinality(runs));
        -- To tell which expression fails on a row, each is staged alone.
        IF (rules.shaping).compute <> '{}' THEN
            optional := columns;
        END IF;
    END IF;
    PERFORM pgchute._create_stage(rules.target::regclass, persistence, name, columns, rules.search_path, optional);
END $$;

-- The runs that have staged rows, in order, each with its first such file, its last file and a condition for its rows.
CREATE OR REPLACE FUNCTION pgchute._staged_runs(stage regclass, runs pgchute._file_run[])
RETURNS TABLE (columns text[], file integer, last integer, condition text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    -- A subscript of this copy takes constant time, unlike one of an argument.
    by_number pgchute._file_run[] := runs;
    run pgchute._file_run;
    n integer;
    low tid;
    high tid;
BEGIN
    IF cardinality(runs) = 1 THEN
        columns := (runs[1]).columns;
        EXECUTE format('SELECT _pgchute_file FROM %s LIMIT 1', stage) INTO file;
        IF file IS NOT NULL THEN
            RETURN NEXT;
        END IF;
        RETURN;
    END IF;
    FOR n, file, low, high IN EXECUTE format('
        SELECT width_bucket(_pgchute_file, $1), min(_pgchute_file), min(ctid), max(ctid) FROM %s GROUP BY 1 ORDER BY 1',
        stage) USING ARRAY(SELECT first FROM unnest(runs))
    LOOP
        run := by_number[n];
        columns := run.columns;
        last := run.last;
        -- Rows are staged roughly in the order of the input, so the range of a run's ctids holds few others.
        condition := format('ctid BETWEEN %L AND %L AND _pgchute_file BETWEEN %s AND %s',
            low, high, run.first, run.last);
        RETURN NEXT;
    END LOOP;
END $$;

-- The part of _merge_rules.paths for some files.
CREATE OR REPLACE FUNCTION pgchute._paths_between(paths jsonb, first integer, last integer) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pairs text[];
BEGIN
    -- A query would copy all paths into its plan.
    FOR file IN first .. last LOOP
        pairs := array_append(pairs, file::text);
        pairs := array_append(pairs, paths ->> file::text);
    END LOOP;
    RETURN jsonb_object(pairs);
END $$;

-- Merges the stage of a keyed load, in the order of the input. staged is the number of rows that were put in it.
CREATE OR REPLACE FUNCTION pgchute._merge_runs(
    rules pgchute._merge_rules, stage regclass, runs pgchute._file_run[], staged bigint)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    findings pgchute._findings := pgchute._no_findings();
    paths jsonb := rules.paths;
    deletes_last boolean;
    absent regclass;
    remaining bigint;
    run record;
    query text;
    part regclass;
    suffix text;
BEGIN
    -- The rules are copied at each call, so they hold only the paths of the run at hand.
    rules.paths := NULL;
    rules.by_file := paths ? '1';
    IF rules.deletes THEN
        FOR run IN SELECT * FROM pgchute._staged_runs(stage, runs) LOOP
            PERFORM pgchute._check_key(
                rules, pgchute._filled_columns(rules.shaping, run.columns), paths ->> run.file::text);
        END LOOP;
        PERFORM pgchute._take_merge_turn(rules.target::regclass);
        findings.counters.rows_deleted := pgchute._delete_null_keys(rules);
        absent := pgchute._find_absent_keys(rules, stage);
        -- Deleting first frees the values of other unique indexes. But a row cannot go while others refer to it.
        deletes_last := EXISTS (SELECT FROM pgchute._circular_keys(rules.target::regclass));
    END IF;
    IF absent IS NOT NULL AND NOT deletes_last THEN
        findings := pgchute._delete_keys(rules, absent, findings);
        remaining := pgchute._count_returned_keys(rules, absent);
    END IF;

    FOR run IN SELECT * FROM pgchute._staged_runs(stage, runs) LOOP
        EXIT WHEN pgchute._over_budget(rules, findings);
        IF run.condition IS NULL THEN
            rules.paths := paths;
            part := stage;
        ELSE
            rules.paths := pgchute._paths_between(paths, run.file, run.last);
            query := format('SELECT * FROM %s WHERE %s', stage, run.condition);
            part := (pgchute._fill_work_table(rules, 'run', query)).work;
        END IF;
        findings := pgchute._merge_stage(rules, part, pgchute._filled_columns(rules.shaping, run.columns), findings);
    END LOOP;
    PERFORM pgchute._check_accounted_for(rules, findings, pgchute._rows_counted(findings.counters), staged);

    IF absent IS NOT NULL AND NOT deletes_last THEN
        PERFORM pgchute._check_keys_stay_deleted(rules, absent, remaining);
    ELSIF absent IS NOT NULL AND NOT pgchute._over_budget(rules, findings) THEN
        findings := pgchute._delete_keys_last(rules, stage, absent, findings);
    END IF;
    FOREACH suffix IN ARRAY '{run, changes, stored, absent}'::text[] LOOP
        IF to_regclass(rules.work_prefix || suffix) IS NOT NULL THEN
            PERFORM pgchute._execute_ddl(format('DROP TABLE %s%s', rules.work_prefix, suffix), rules.search_path);
        END IF;
    END LOOP;
    RETURN findings;
END $$;
