-- Deleting the stored rows whose key the input lacks. They are found before the merge writes anything,
-- so that a row which it has stored is never among them, whatever a trigger makes of its key.

-- Runs a DELETE on the caller's search_path, and returns its rows.
CREATE OR REPLACE FUNCTION pgchute._run_delete(statement text, caller_path text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    deleted bigint;
BEGIN
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE statement;
    GET DIAGNOSTICS deleted = ROW_COUNT;
    RETURN deleted;
END $$;

-- _run_delete, but it fails if a foreign key or a trigger deletes further rows of the target.
CREATE OR REPLACE FUNCTION pgchute._delete_only(rules pgchute._merge_rules, statement text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
    before numeric := (pgchute._rows_written(target)).deleted;
    deleted bigint := pgchute._run_delete(statement, rules.search_path);
BEGIN
    IF (pgchute._rows_written(target)).deleted - before > deleted THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('deleting the rows that the input lacks from table %s would delete others too', target),
            DETAIL = 'ON DELETE CASCADE or a trigger leads from a row that the input lacks to one that it has.';
    END IF;
    RETURN deleted;
END $$;

-- Deletes the stored rows whose key has a NULL and so equals no other, and returns their number.
CREATE OR REPLACE FUNCTION pgchute._delete_null_keys(rules pgchute._merge_rules) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
    nullable boolean := EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = target AND attname = ANY ((rules.key).columns) AND NOT attnotnull);
BEGIN
    IF (rules.key).nulls_equal OR NOT nullable THEN
        RETURN 0;
    END IF;
    RETURN pgchute._delete_only(rules,
        format('DELETE FROM %s AS s WHERE NOT (%s)', pgchute._only(target), pgchute._can_repeat(rules.key)));
END $$;

-- A query for the stored keys that no staged row has.
CREATE OR REPLACE FUNCTION pgchute._absent_keys_query(rules pgchute._merge_rules, stage regclass) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source text := pgchute._stage_source(stage);
    names text := pgchute._join_names((rules.key).columns);
    target text := pgchute._only(rules.target::regclass);
    has_rows boolean;
BEGIN
    -- The stage of an empty file may not even have the key's columns.
    EXECUTE format('SELECT EXISTS (TABLE %s)', stage) INTO has_rows;
    IF NOT has_rows THEN
        RETURN format('SELECT %s FROM %s', names, target);
    END IF;
    -- No node can tell that the stage lacks a key without all of the stage, so the keys come here instead.
    IF (pgchute._engine_of(rules.target::regclass)).on_nodes THEN
        target := (pgchute._fill_work_table(rules, 'stored', format('SELECT %s FROM %s', names, target))).work::text;
    END IF;
    IF NOT (rules.key).nulls_equal THEN
        RETURN format('SELECT %s FROM %s AS t WHERE NOT EXISTS (SELECT FROM %s AS s WHERE %s)',
            names, target, source, array_to_string((rules.key).equalities, ' AND '));
    END IF;
    -- No join treats NULLs as equal, but a sort does.
    RETURN format('
        SELECT %1$s FROM (
            SELECT %1$s, bool_or(_pgchute_staged) OVER (ORDER BY %4$s RANGE CURRENT ROW) AS _pgchute_staged
            FROM (SELECT %1$s, false AS _pgchute_staged FROM %2$s
                  UNION ALL SELECT %1$s, true FROM %3$s AS staged) AS s) AS peers
        WHERE NOT _pgchute_staged', names, target, source, (rules.key).sort_order);
END $$;

-- A table of the stored keys that no staged row has, or null if there are none.
--
-- The stage has no index, so a nested loop would read it once for each stored row.
CREATE OR REPLACE FUNCTION pgchute._find_absent_keys(rules pgchute._merge_rules, stage regclass) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_nestloop = off SET work_mem = '64MB' AS $$
DECLARE
    absent record;
BEGIN
    PERFORM pgchute._analyze_stage(stage);
    absent := pgchute._fill_work_table(rules, 'absent', pgchute._absent_keys_query(rules, stage));
    IF absent.total = 0 THEN
        RETURN NULL;
    END IF;
    PERFORM pgchute._analyze_stage(absent.work);
    RETURN absent.work;
END $$;

-- Deletes and counts the stored rows whose keys are in a table.
CREATE OR REPLACE FUNCTION pgchute._delete_keys(rules pgchute._merge_rules, keys regclass, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
    source text := keys::text;
    matches text := array_to_string(pgchute._key_matches(rules.key, source), ' OR ');
    settings jsonb;
    deleted bigint;
BEGIN
    IF (pgchute._engine_of(target)).on_nodes THEN
        source := pgchute._for_nodes(source, (rules.key).columns, 'true');
        settings := pgchute._set_up_nodes(keyed => true);
    END IF;
    deleted := pgchute._delete_only(rules,
        format('DELETE FROM %s AS t USING %s AS s WHERE %s', pgchute._only(target), source, matches));
    PERFORM pgchute._restore_settings(settings);
    findings.counters.rows_deleted := (findings.counters).rows_deleted + deleted;
    RETURN findings;
END $$;

-- _delete_keys once the merge is over. It fails if a foreign key's action then changes a value of the input.
CREATE OR REPLACE FUNCTION pgchute._delete_keys_last(
    rules pgchute._merge_rules, stage regclass, keys regclass, findings pgchute._findings)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := rules.target;
    stored bigint := pgchute._count_stored_references(rules, stage);
    updated numeric := (pgchute._rows_written(target)).updated;
BEGIN
    findings := pgchute._delete_keys(rules, keys, findings);
    IF (pgchute._rows_written(target)).updated = updated THEN
        RETURN findings;
    END IF;
    IF pgchute._count_stored_references(rules, stage) < stored THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('deleting the rows that the input lacks from table %s would change others', target),
            DETAIL = 'A row of the input refers to a deleted row, under ON DELETE SET NULL or SET DEFAULT.';
    END IF;
    RETURN findings;
END $$;

-- How many keys of a table the target has. It is 0 unless a trigger could change the key of a row on its way in.
CREATE OR REPLACE FUNCTION pgchute._count_returned_keys(rules pgchute._merge_rules, keys regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    target regclass := rules.target;
    total bigint := 0;
BEGIN
    -- In tgtype, 1 is FOR EACH ROW, 2 is BEFORE and 4 is INSERT.
    IF EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid IN (SELECT pgchute._tree(target)) AND tgtype & 7 = 7 AND tgenabled <> 'D')
    THEN
        EXECUTE format('SELECT count(*) FROM %s AS s JOIN %s AS t ON %s', keys, pgchute._only(target),
            array_to_string(pgchute._key_matches(rules.key, keys::text), ' OR '))
        INTO total;
    END IF;
    RETURN total;
END $$;

-- Fails if a deleted key is back. remaining is _count_returned_keys just after the deletes, which a trigger can cancel.
CREATE OR REPLACE FUNCTION pgchute._check_keys_stay_deleted(rules pgchute._merge_rules, keys regclass, remaining bigint)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pgchute._count_returned_keys(rules, keys) > remaining THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('a key that the input lacks was deleted from table %s, and then inserted again',
                rules.target),
            DETAIL = 'A BEFORE INSERT trigger has changed the key of a row, or another session has inserted it.',
            HINT = 'The input must spell each key as the table stores it.';
    END IF;
END $$;

-- Fails a load that deletes, for a bad row whose key is unknown.
CREATE OR REPLACE FUNCTION pgchute._raise_keyless_reject(
    rules pgchute._merge_rules, file integer, line bigint, error jsonb)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('file "%s", line %s: %s', rules.paths ->> file::text, line, error ->> 'message'),
        DETAIL = 'The key of this row cannot be read, so there is no telling which stored row to keep.',
        HINT = 'Mend the line. If you remove it, its stored row is deleted.';
END $$;

-- Whether a bad value may be several records that a stray quote has joined. Their keys are then unknown.
CREATE OR REPLACE FUNCTION pgchute._may_hide_records(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN coalesce(value COLLATE pg_catalog."C" OPERATOR(pg_catalog.~) E'[\n\r]', false);

-- Stages the key of a record whose values do not all parse, so that its stored row stays. No merge takes the row.
-- literal has the record's fields, which end at the positions in ends. It is null if the record could not be read,
-- or may hide others. If the key cannot be read, a load that deletes fails.
CREATE OR REPLACE FUNCTION pgchute._stage_key_of_reject(
    rules pgchute._merge_rules, stage regclass, columns text[], literal text, ends integer[],
    ordinal bigint, file integer, line bigint, error jsonb)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    row_type oid := (SELECT reltype FROM pg_class WHERE oid = stage);
    inserting text := format('INSERT INTO %1$s SELECT * FROM pg_catalog.unnest($1::%1$s[])', stage);
    fields text[] := array_fill(''::text, ARRAY[cardinality(columns)]);
    -- A computed key may need the very field that does not parse.
    readable boolean := literal IS NOT NULL AND ((rules.shaping).compute ?| (rules.key).columns) IS NOT TRUE;
    n integer;
    start integer;
    key_only text;
BEGIN
    FOR n IN SELECT array_position(columns, name) FROM unnest((rules.key).columns) AS name LOOP
        EXIT WHEN NOT readable;
        start := coalesce(ends[n - 1], 0) + 2;
        -- An empty field is NULL.
        readable := n IS NOT NULL AND (ends[n] >= start OR (rules.key).nulls_equal);
        IF readable THEN
            fields[n] := substr(literal, start, ends[n] - start + 1);
        END IF;
    END LOOP;
    key_only := pgchute._stage_literal(
        stage, '(' || array_to_string(fields, ','), format('%s,%s,%s,,invalid', ordinal, file, line));
    IF readable AND pgchute._parse_error(rules.search_path, row_type, key_only) IS NULL THEN
        PERFORM set_config('search_path', rules.search_path, true);
        EXECUTE inserting USING ARRAY[key_only];
    ELSIF rules.deletes THEN
        PERFORM pgchute._raise_keyless_reject(rules, file, line, error);
    END IF;
END $$;
