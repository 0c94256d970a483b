-- Keeping a retry from putting an older row over a later one of the same input.
--
-- In an upsert the last row of a key wins, and only the load that has staged all rows can tell which that is.
-- So it writes the key into the error of each reject that no good row of that key follows, as "last_of_key".
-- A retry updates a stored row only from such a reject, and only if it reads the same key.

-- The loads that may hold a first load's rejects.
CREATE OR REPLACE FUNCTION pgchute._with_retries(first bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN first || ARRAY(
        SELECT id FROM pgchute._history
        WHERE state = 'done' AND role = current_user AND arguments -> 'retry_of' = to_jsonb(first));
END $$;

-- The keys that the rejects of a retry may update, by their file's position and their line.
-- Several JSON records can share a line. They cannot be told apart, so each of them must be the last of its key.
CREATE OR REPLACE FUNCTION pgchute._updatable_keys(retry bigint, first bigint, paths jsonb)
RETURNS TABLE (file integer, line bigint, key text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT position::integer, r.line, unnest(array_agg(error ->> 'last_of_key'))
    FROM pgchute._rejects r JOIN jsonb_each_text(paths) AS files (position, path) ON path = r.file
    WHERE load_id = ANY (pgchute._with_retries(first)) AND retried_by = retry
    GROUP BY position, r.line HAVING bool_and(error ? 'last_of_key')
$$;

-- The key of a staged row s as text. Its callers fix the settings that decide how values are written.
CREATE OR REPLACE FUNCTION pgchute._key_as_text(key pgchute._key) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('ROW(%s)::text', pgchute._join_names(key.columns, 's.%I'))
$$;

-- The condition that a staged row s may update its stored row. $1 to $3 are the arguments of _updatable_keys.
CREATE OR REPLACE FUNCTION pgchute._may_update(key pgchute._key) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('EXISTS (
        SELECT FROM pgchute._updatable_keys($1, $2, $3) AS u
        WHERE u.file = s._pgchute_file AND u.line = s._pgchute_line AND u.key = %s)', pgchute._key_as_text(key))
$$;

-- Rejects the staged rows of a retry that have a stored row which they may not update, and removes them from the stage.
CREATE OR REPLACE FUNCTION pgchute._reject_outdated(rules pgchute._merge_rules, stage regclass, first bigint)
RETURNS pgchute._findings LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
SET TimeZone = UTC SET DateStyle = ISO SET IntervalStyle = postgres SET bytea_output = hex AS $$
DECLARE
    source text := pgchute._stage_source(stage);
    paths jsonb := rules.paths;
    findings pgchute._findings := pgchute._no_findings();
    error jsonb := pgchute._error('55000',
        'the table has a row with this key, which may come from a later record of the same input',
        format('Load %s had such a record, or could not read the key of this one.', first),
        'If this record should replace the stored row, take it from pgchute.rejects and load it as a file.');
    ordinal bigint;
    file integer;
    line bigint;
    raw bytea;
BEGIN
    FOR ordinal, file, line, raw IN EXECUTE format('
        WITH removed AS (
            DELETE FROM %s WHERE ctid = ANY (ARRAY(
                SELECT s.ctid FROM %s AS s
                WHERE s._pgchute_mark IS NULL AND NOT %s AND EXISTS (SELECT FROM %s AS t WHERE %s)))
            RETURNING _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw)
        SELECT * FROM removed ORDER BY _pgchute_row',
        stage, source, pgchute._may_update(rules.key), pgchute._only(rules.target::regclass),
        array_to_string(pgchute._key_matches(rules.key, source), ' OR '))
    USING rules.load_id, first, paths
    LOOP
        findings := pgchute._reject_row(rules, findings, ordinal, file, line, raw, error);
    END LOOP;
    RETURN findings;
END $$;

-- Gives "last_of_key" to the rejects of a load whose stage has been merged. first is null unless it is a retry.
CREATE OR REPLACE FUNCTION pgchute._mark_last_rejects(rules pgchute._merge_rules, stage regclass, first bigint)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off
SET TimeZone = UTC SET DateStyle = ISO SET IntervalStyle = postgres SET bytea_output = hex AS $$
DECLARE
    key pgchute._key := rules.key;
BEGIN
    -- Only the rows that share a key with a reject are sorted. Roles may not update the history.
    EXECUTE format($q$
        WITH
        bad AS MATERIALIZED (
            SELECT s._pgchute_row, %2$s FROM %1$s AS s
            WHERE s._pgchute_row IN (SELECT ordinal FROM pgchute._rejects WHERE load_id = $1)),
        rivals AS (
            SELECT s._pgchute_row AS ordinal, rank() OVER (ORDER BY %4$s) AS key_number,
                   bad._pgchute_row IS NULL AS good
            FROM %1$s AS s LEFT JOIN bad USING (_pgchute_row)
            WHERE EXISTS (SELECT FROM bad AS t WHERE %3$s)),
        unfollowed AS (
            SELECT ordinal
            FROM (SELECT ordinal, max(ordinal) FILTER (WHERE good) OVER (PARTITION BY key_number) AS last_good
                  FROM rivals) AS placed
            WHERE last_good IS NULL OR last_good < ordinal),
        last AS (
            SELECT s._pgchute_row AS ordinal, %5$s AS key FROM bad AS s
            WHERE s._pgchute_row IN (SELECT ordinal FROM unfollowed) AND %6$s),
        taken AS (
            DELETE FROM pgchute._rejects r USING last WHERE load_id = $1 AND r.ordinal = last.ordinal
            RETURNING r.*, last.key)
        INSERT INTO pgchute._rejects (load_id, ordinal, role, file, line, raw, error)
        SELECT load_id, ordinal, role, file, line, raw, error || jsonb_build_object('last_of_key', key) FROM taken$q$,
        pgchute._stage_source(stage),
        pgchute._join_names(key.columns || '{_pgchute_file, _pgchute_line}'::text[], 's.%I'),
        array_to_string(key.equalities, ' AND '), key.sort_order, pgchute._key_as_text(key),
        -- A retry has staged only part of the input, so it can clear no reject that the load before it has not.
        CASE WHEN first IS NULL THEN 'true' ELSE pgchute._may_update(key) END)
    USING rules.load_id, first, rules.paths;
END $$;
