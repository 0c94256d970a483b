-- Putting a finished twin in its table's place, in one short transaction.
--
--   rename the table and its indexes away --> rename the twin's --> repoint sequences and views --> drop the table
--   --> name the keys --> add triggers, policies, rules, grants and comments --> compare
--
-- DROP TABLE has no CASCADE, and the comparison with the old definition fails the swap if anything is missing.

-- The statements that set again the comments on some kinds of a table's own objects.
-- With null, they cover all kinds, and what depends on the table too.
CREATE OR REPLACE FUNCTION pgchute._commenting(parts oid[], kinds text[] DEFAULT NULL) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('COMMENT ON %s %s IS %L',
        CASE type WHEN 'statistics object' THEN 'statistics' ELSE replace(type, 'table ', '') END,
        identity, description)
    FROM (
        SELECT * FROM pgchute._members(parts) UNION SELECT * FROM pgchute._dependents(parts) WHERE kinds IS NULL
    ) AS objects
    JOIN pg_description ON classoid = class AND objoid = object,
    pg_identify_object(class, object, objsubid)
    WHERE kinds IS NULL OR type = ANY (kinds)
$$;

-- The statements that move the sequences of serial and identity columns to the twin, once that has the table's name.
CREATE OR REPLACE FUNCTION pgchute._moving_sequences(parts oid[], caller_path text) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s record;
    retired name;
BEGIN
    FOR s IN
        SELECT * FROM pgchute._owned_sequences(parts)
        JOIN pg_sequence ON seqrelid = sequence JOIN pg_class c ON c.oid = sequence
    LOOP
        IF s.identity IS NULL THEN
            RETURN NEXT format('ALTER SEQUENCE %s OWNED BY %s.%I', s.sequence, s.part, s.column_name);
            CONTINUE;
        END IF;
        -- An identity's sequence cannot change its table, so a new one goes on where it has stopped.
        retired := '_pgchute_old_' || s.seqrelid;
        RETURN NEXT format('ALTER SEQUENCE %s RENAME TO %I', s.sequence, retired);
        RETURN NEXT format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', s.part, s.column_name);
        RETURN NEXT format('ALTER TABLE %s ALTER %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s)',
            s.part, s.column_name, CASE s.identity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, s.sequence);
        RETURN NEXT format('ALTER SEQUENCE %1$s AS %2$s START %3$s RESTART %3$s INCREMENT %4$s '
                           'MINVALUE %5$s MAXVALUE %6$s CACHE %7$s %8$s',
            s.sequence, s.seqtypid::regtype, s.seqstart, s.seqincrement, s.seqmin, s.seqmax, s.seqcache,
            CASE WHEN s.seqcycle THEN 'CYCLE' END);
        IF s.relpersistence <> (SELECT relpersistence FROM pg_class WHERE oid = s.part)
            AND current_setting('server_version_num')::integer >= 150000
        THEN
            RETURN NEXT format('ALTER SEQUENCE %s SET %s',
                s.sequence, CASE s.relpersistence WHEN 'u' THEN 'UNLOGGED' ELSE 'LOGGED' END);
        END IF;
        RETURN NEXT format('SELECT setval(%L, last_value, is_called) FROM %s.%I',
            s.sequence, s.relnamespace::regnamespace, retired);
        RETURN NEXT pgchute._setting_privileges(s.sequence::text, pgchute._privileges_on(s.sequence), caller_path);
    END LOOP;
END $$;

-- The statements that give the twin what had no bearing on the load, once it has the table's name.
CREATE OR REPLACE FUNCTION pgchute._completing_twin(parts oid[], caller_path text) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    states constant jsonb := '{"O": "ENABLE", "D": "DISABLE", "R": "ENABLE REPLICA", "A": "ENABLE ALWAYS"}'::jsonb;
    commands constant jsonb := '{"*": "ALL", "r": "SELECT", "a": "INSERT", "w": "UPDATE", "d": "DELETE"}'::jsonb;
BEGIN
    RETURN QUERY
        SELECT pgchute._stable_spelling(pg_get_triggerdef(oid)) FROM pgchute._user_triggers(parts) WHERE tgparentid = 0;
    RETURN QUERY
        SELECT format('ALTER TABLE ONLY %s %s TRIGGER %I', tgrelid::regclass, states ->> tgenabled::text, tgname)
        FROM pgchute._user_triggers(parts) WHERE tgenabled <> 'O';
    RETURN QUERY
        SELECT pgchute._stable_spelling(pg_get_ruledef(oid))
            || format(' ALTER TABLE %s %s RULE %I', ev_class::regclass, states ->> ev_enabled::text, rulename)
        FROM pg_rewrite WHERE ev_class = ANY (parts);
    RETURN QUERY
        SELECT pgchute._stable_spelling(concat_ws(' ',
            format('CREATE POLICY %I ON %s', polname, polrelid::regclass),
            CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END,
            'FOR ' || (commands ->> polcmd::text),
            'TO ' || nullif(array_to_string(polroles::regrole[], ', '), '-'),
            'USING (' || pg_get_expr(polqual, polrelid) || ')',
            'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'))
        FROM pg_policy WHERE polrelid = ANY (parts);
    RETURN QUERY
        SELECT format('ALTER TABLE ONLY %s FORCE ROW LEVEL SECURITY', oid::regclass)
        FROM pg_class WHERE oid = ANY (parts) AND relforcerowsecurity;
    RETURN QUERY
        SELECT pgchute._setting_privileges(part::regclass::text, pgchute._privileges_on(part), caller_path)
        FROM unnest(parts) AS part;
    RETURN QUERY
        SELECT pgchute._granting(attrelid, attacl, attname)
        FROM pg_attribute WHERE attrelid = ANY (parts) AND NOT attisdropped AND attacl IS NOT NULL;
    RETURN QUERY SELECT pgchute._commenting(parts);
END $$;

-- All statements of a swap, in order.
CREATE OR REPLACE FUNCTION pgchute._swapping(load_id bigint, target regclass, caller_path text) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
SET quote_all_identifiers = off SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3 AS $$
DECLARE
    parts oid[] := pgchute._parts(target);
BEGIN
    RETURN QUERY
        SELECT format('ALTER TABLE %s RENAME TO %I; ALTER TABLE %s RENAME TO %I',
            oid::regclass, '_pgchute_old_' || oid, pgchute._twin_of(load_id, oid), relname)
        FROM pg_class WHERE oid = ANY (parts);
    -- A constraint takes the name of its index.
    RETURN QUERY
        SELECT format('ALTER INDEX %s RENAME TO %I; ALTER INDEX %s RENAME TO %I',
            oid::regclass, '_pgchute_old_' || oid, pgchute._twin_of(load_id, oid), relname)
        FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = ANY (parts);
    RETURN QUERY SELECT pgchute._moving_sequences(parts, caller_path);
    -- A view may name any of these.
    RETURN QUERY
        SELECT concat_ws(' ', 'CREATE OR REPLACE VIEW', oid::regclass,
            'WITH (' || pgchute._option_list(reloptions) || ')', 'AS', pgchute._stable_spelling(pg_get_viewdef(oid)))
        FROM unnest(pgchute._views_over(parts)) AS view JOIN pg_class ON oid = view;
    RETURN QUERY
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
        FROM pgchute._foreign_keys(parts) WHERE conrelid <> ALL (parts);
    RETURN QUERY
        SELECT format('DROP TABLE %s.%I', relnamespace::regnamespace, '_pgchute_old_' || oid)
        FROM pg_class WHERE oid = target;

    RETURN QUERY
        SELECT format('ALTER STATISTICS %s.%I RENAME TO %I',
            stxnamespace::regnamespace, pgchute._name_on_twin(load_id, oid, stxname), stxname)
        FROM pg_statistic_ext WHERE stxrelid = ANY (parts);
    RETURN QUERY
        -- A key that was NOT VALID has been validated like the others, and only adding it anew takes that mark back.
        SELECT format(
            CASE WHEN convalidated THEN 'ALTER TABLE %1$s RENAME CONSTRAINT %2$I TO %3$I'
                 ELSE 'ALTER TABLE %1$s DROP CONSTRAINT %2$I; ALTER TABLE %1$s ADD CONSTRAINT %3$I %4$s' END,
            conrelid::regclass, pgchute._name_on_twin(load_id, oid, conname), conname, pg_get_constraintdef(oid))
        FROM pgchute._foreign_keys(parts);
    RETURN NEXT pgchute._naming_derived_keys(target, caller_path);
    RETURN QUERY SELECT pgchute._completing_twin(parts, caller_path);
END $$;

-- The swap itself, for a caller that holds its locks.
CREATE OR REPLACE FUNCTION pgchute._swap_locked(load_id bigint, target oid, fingerprint text, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET array_nulls = on AS $$
DECLARE
    name text := target::regclass::text;
    definition record := pgchute._summarize(target);
BEGIN
    IF definition.fingerprint IS DISTINCT FROM fingerprint THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the definition of table %s, or of what depends on it, has changed during the load', name),
            HINT = 'The table keeps its old rows. Run the load again.';
    END IF;
    -- Some obstacles, such as a publication of all tables, are no part of the definition.
    PERFORM pgchute._check_refreshable(target, with_twin => true);
    PERFORM pgchute._execute_ddl(string_agg(statement, '; ' ORDER BY n), caller_path)
    FROM pgchute._swapping(load_id, target, caller_path) WITH ORDINALITY AS s (statement, n);
    PERFORM pgchute._check_traits(name::regclass, definition.traits);
END $$;

-- What a swap locks, in the order in which most queries do.
CREATE OR REPLACE FUNCTION pgchute._swapped_relations(plan pgchute._refresh) RETURNS oid[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgchute._views_over(parts) || plan.target || pgchute._joined_tables(parts)
        || ARRAY(SELECT sequence::oid FROM pgchute._owned_sequences(parts)) || plan.twin::regclass::oid
    FROM pgchute._parts(plan.target) AS parts
$$;

-- Runs a plan's last steps, and puts the twin in its table's place. Others wait from then on until the commit.
-- closing is a statement that belongs to the swap, and so is undone if that has to be tried again.
CREATE OR REPLACE FUNCTION pgchute._swap(plan pgchute._refresh, closing text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    relations constant oid[] := pgchute._swapped_relations(plan);
    swapping constant text := format('SELECT pgchute._swap_locked(%L, %L, %L, %L); %s',
        plan.load_id, plan.target, plan.fingerprint, plan.search_path, closing);
BEGIN
    -- The keys that these steps add keep writers out until the commit, so the present readers should be gone first.
    IF plan.with_swap <> '{}' THEN
        PERFORM pgchute._outwait_holders(relations, 'ACCESS EXCLUSIVE', pgchute._lock_deadline());
    END IF;
    PERFORM pgchute._run_steps(plan.with_swap, plan.search_path);
    PERFORM pgchute._run_locked(relations, 'ACCESS EXCLUSIVE', swapping, plan.search_path);
EXCEPTION WHEN deadlock_detected THEN
    IF plan.with_swap = '{}' THEN
        RAISE;
    END IF;
    -- A transaction has read a table that such a key leads to, and waits to write to it. Locking all first is safe.
    PERFORM pgchute._run_locked(relations, 'ACCESS EXCLUSIVE', '', plan.search_path);
    PERFORM pgchute._run_steps(plan.with_swap, plan.search_path);
    PERFORM pgchute._run_locked(relations, 'ACCESS EXCLUSIVE', swapping, plan.search_path);
END $$;
