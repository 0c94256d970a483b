-- The key of a keyed mode: finding its unique index, and comparing rows just as that does.

-- The unique index on exactly some columns. With null it is the primary key's.
CREATE OR REPLACE FUNCTION pgchute._key_index(target regclass, wanted text[]) RETURNS oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chosen record;
BEGIN
    SELECT indexrelid, amname = 'btree' AND NOT indisexclusion AS by_equality INTO chosen
    FROM pg_index i
    JOIN pg_class c ON c.oid = indexrelid
    JOIN pg_am a ON a.oid = relam,
    LATERAL (
        SELECT array_agg(attname::text) AS columns, bool_or(collisdeterministic IS FALSE) AS nondeterministic
        FROM generate_series(0, indnkeyatts - 1) AS k
        JOIN pg_attribute ON attrelid = target AND attnum = indkey[k]
        LEFT JOIN pg_collation l ON l.oid = indcollation[k]) AS parts
    WHERE indrelid = target AND indisunique AND indisvalid AND indpred IS NULL AND cardinality(columns) = indnkeyatts
      AND CASE WHEN wanted IS NULL THEN indisprimary ELSE columns @> wanted AND columns <@ wanted END
    -- Of several, the one that calls more keys equal finds the conflicts of the others too.
    ORDER BY by_equality DESC, nondeterministic DESC, to_jsonb(i) -> 'indnullsnotdistinct' DESC,
             indisprimary DESC, indexrelid
    LIMIT 1;
    IF NOT FOUND AND wanted IS NULL THEN
        RAISE invalid_column_reference USING
            MESSAGE = format('table %s has no primary key', target),
            HINT = 'Give the columns of a unique constraint as the key.';
    ELSIF NOT FOUND THEN
        RAISE invalid_column_reference USING
            MESSAGE = format('table %s has no unique constraint or index on exactly the key (%s)',
                target, array_to_string(wanted, ', ', 'NULL')),
            HINT = 'Spell the columns as the table does. A partial index, or one on an expression, cannot serve.';
    ELSIF NOT chosen.by_equality THEN
        RAISE feature_not_supported USING
            MESSAGE = format('index %s of table %s cannot serve as the key', chosen.indexrelid::regclass, target),
            DETAIL = 'It is WITHOUT OVERLAPS, or no B-tree, so that one row could match several.',
            HINT = 'Give the columns of an ordinary unique constraint as the key.';
    END IF;
    RETURN chosen.indexrelid;
END $$;

-- The cast that makes a column's value the operand of an operator class, or an empty string if it needs none.
CREATE OR REPLACE FUNCTION pgchute._operand_cast(column_type oid, class_type oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted oid := class_type;
BEGIN
    -- A pseudo-type such as anyenum stands for the column's own type, but not for a domain over that.
    IF (SELECT typtype = 'p' FROM pg_type WHERE oid = class_type) THEN
        wanted := column_type;
        WHILE (SELECT typtype = 'd' FROM pg_type WHERE oid = wanted) LOOP
            wanted := (SELECT typbasetype FROM pg_type WHERE oid = wanted);
        END LOOP;
    END IF;
    IF wanted = column_type THEN
        RETURN '';
    END IF;
    RETURN (SELECT format('::%s.%I', typnamespace::regnamespace, typname) FROM pg_type WHERE oid = wanted);
END $$;

-- Names a B-tree operator class's operator. Strategy 1 is "less than", and 3 is "equal".
CREATE OR REPLACE FUNCTION pgchute._class_operator(class oid, strategy integer) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
        FROM pg_opclass c
        JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype) = (opcfamily, opcintype, opcintype)
        JOIN pg_operator o ON o.oid = amopopr
        WHERE c.oid = class AND amopstrategy = strategy);
END $$;

-- The unique key on exactly some columns. With null it is the primary key.
CREATE OR REPLACE FUNCTION pgchute._unique_key(target regclass, wanted text[]) RETURNS pgchute._key
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pgchute._key;
BEGIN
    key.index := pgchute._key_index(target, wanted);
    -- The catalog has this column from PostgreSQL 15 on.
    key.nulls_equal := (
        SELECT to_jsonb(i) @> '{"indnullsnotdistinct": true}' FROM pg_index i WHERE indexrelid = key.index);
    SELECT array_agg(attname::text ORDER BY k),
           array_agg(format('t.%s %s %s', value, pgchute._class_operator(c.oid, 3), operand) ORDER BY k),
           string_agg(format('%s USING %s', operand, pgchute._class_operator(c.oid, 1)), ', ' ORDER BY k),
           CASE WHEN bool_and(opcdefault) THEN string_agg(operand, ', ' ORDER BY k) END
    INTO key.columns, key.equalities, key.sort_order, key.operands
    FROM pg_index
    CROSS JOIN generate_series(0, indnkeyatts - 1) AS k
    JOIN pg_attribute ON attrelid = target AND attnum = indkey[k]
    JOIN pg_opclass c ON c.oid = indclass[k],
    concat(quote_ident(attname), pgchute._operand_cast(atttypid, opcintype)) AS value,
    concat('s.', value, ' COLLATE ' || nullif(indcollation[k], 0)::regcollation::text) AS operand
    WHERE indexrelid = key.index;
    RETURN key;
END $$;

-- Refuses a file whose columns do not include the key, or the column that tells the newer row.
CREATE OR REPLACE FUNCTION pgchute._check_key(rules pgchute._merge_rules, columns text[], path text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pgchute._key := rules.key;
BEGIN
    IF NOT columns @> key.columns THEN
        RAISE undefined_column USING
            MESSAGE = format('file "%s" lacks a column of the key (%s)', path, pgchute._join_names(key.columns)),
            HINT = 'Give a key whose columns the file supplies.';
    ELSIF rules.newer <> ALL (columns) THEN
        RAISE undefined_column USING
            MESSAGE = format('file "%s" lacks column "%s", which newer names', path, rules.newer);
    END IF;
END $$;

-- The ways in which a row s of a source and a stored row t can have the same key, each as a condition.
--
-- No index serves IS NOT DISTINCT FROM. So where NULLs are equal, each pattern of them in the stage is a way.
-- Unlike IS NULL, "IS NOT DISTINCT FROM NULL" does not look into a composite value.
CREATE OR REPLACE FUNCTION pgchute._key_matches(key pgchute._key, source text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    both_null constant text := 't.%1$I IS NOT DISTINCT FROM NULL AND s.%1$I IS NOT DISTINCT FROM NULL';
    in_range text := pgchute._within_times_of(key, source);
    patterns text[];
    pattern text;
    matches text[];
BEGIN
    IF NOT key.nulls_equal THEN
        RETURN ARRAY[array_to_string(key.equalities || in_range, ' AND ')];
    END IF;
    EXECUTE format('SELECT array_agg(nulls::text) FROM (SELECT DISTINCT ARRAY[%s] FROM %s AS s) AS found (nulls)',
        pgchute._join_names(key.columns, '%I IS NOT DISTINCT FROM NULL'), source)
    INTO patterns;
    -- The planner would take a shared condition out of the ways, and might then look up only part of the key.
    -- These two share none.
    IF cardinality(patterns) > 1 THEN
        patterns := ARRAY(
            SELECT unnest(patterns)
            UNION SELECT array_fill(true, ARRAY[cardinality(key.columns)])::text
            UNION SELECT array_fill(false, ARRAY[cardinality(key.columns)])::text);
    END IF;
    FOREACH pattern IN ARRAY patterns LOOP
        matches := matches || (
            SELECT concat_ws(' AND ',
                string_agg(CASE WHEN is_null THEN format(both_null, name) ELSE equality END, ' AND '), in_range)
            FROM unnest(pattern::boolean[], key.columns, key.equalities) AS part (is_null, name, equality));
    END LOOP;
    RETURN matches;
END $$;

-- Whether a constraint's name is that of a key's own index, or of a partition of that.
CREATE OR REPLACE FUNCTION pgchute._names_key(key pgchute._key, constraint_name text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_class
        WHERE relname = constraint_name::name
          AND (oid = key.index OR key.index IN (SELECT relid FROM pg_partition_ancestors(oid))));
END $$;
