-- Adding foreign keys again, to a twin or to the table itself, and giving them their names back.

-- Whether this role may create a foreign key again, as far as the referenced table goes.
CREATE OR REPLACE FUNCTION pgchute._may_reference(key pg_constraint) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT bool_and(has_column_privilege(key.confrelid, attnum, 'REFERENCES'))
        AND has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = key.confrelid), 'USAGE')
    FROM unnest(key.confkey) AS attnum
$$;

-- Whether row-level security hides rows of a table or its partitions from this role.
--
-- PostgreSQL validates a new foreign key with a query, which would miss those rows even for their owner.
CREATE OR REPLACE FUNCTION pgchute._hides_rows(relation oid) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT bool_or(row_security_active(part)) FROM unnest(pgchute._parts(relation)) AS part
$$;

-- The statement that adds a foreign key. Those of its two tables that are among parts stand for their twins.
CREATE OR REPLACE FUNCTION pgchute._adding_key(load_id bigint, parts oid[], key pg_constraint) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format('ALTER TABLE %s ADD CONSTRAINT %I %s',
        pgchute._twin_of(CASE WHEN key.conrelid = ANY (parts) THEN load_id END, key.conrelid),
        pgchute._name_on_twin(load_id, key.oid, key.conname),
        replace(regexp_replace(pg_get_constraintdef(key.oid), ' NOT VALID$', ''),
            format(') REFERENCES %s(', key.confrelid::regclass),
            format(') REFERENCES %s(',
                pgchute._twin_of(CASE WHEN key.confrelid = ANY (parts) THEN load_id END, key.confrelid))));
END $$;

-- The steps that give a twin the foreign keys from its table, or else those from other tables to it.
--
-- Adding a key keeps writers out of both tables, and validating it does not. So these are two steps where they can be.
CREATE OR REPLACE FUNCTION pgchute._key_steps(load_id bigint, parts oid[], outgoing boolean) RETURNS pgchute._step[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key pg_constraint;
    adding pgchute._step;
    validating pgchute._step;
    steps pgchute._step[] := '{}'::pgchute._step[];
BEGIN
    adding.lock_mode := 'SHARE ROW EXCLUSIVE';
    -- A row of another table that has lost its parent is not the fault of a loaded row.
    adding.checks_rows := outgoing;
    validating.checks_rows := outgoing;
    FOR key IN SELECT * FROM pgchute._foreign_keys(parts) WHERE (conrelid = ANY (parts)) = outgoing LOOP
        adding.statements := pgchute._adding_key(load_id, parts, key);
        adding.tables := ARRAY(SELECT unnest(ARRAY[key.conrelid, key.confrelid]) EXCEPT SELECT unnest(parts));
        -- Before PostgreSQL 18, which also brings conenforced, NOT VALID is refused on a partitioned table,
        -- and VALIDATE leaves that mark on what is derived for a referenced one.
        IF EXISTS (SELECT FROM pg_class WHERE oid IN (key.conrelid, key.confrelid) AND relkind = 'p')
            OR to_jsonb(key) -> 'conenforced' = 'false'
        THEN
            steps := steps || adding;
            CONTINUE;
        END IF;
        adding.statements := adding.statements || ' NOT VALID';
        validating.statements := format('ALTER TABLE %s VALIDATE CONSTRAINT %I',
            pgchute._twin_of(CASE WHEN outgoing THEN load_id END, key.conrelid),
            pgchute._name_on_twin(load_id, key.oid, key.conname));
        steps := steps || adding || validating;
    END LOOP;
    RETURN steps;
END $$;

-- Whether a change to a parent could pass through a table's twin and on to a child, as with two ON DELETE CASCADEs.
-- The twin must then not get the child's key before the swap, which may never come.
CREATE OR REPLACE FUNCTION pgchute._passes_changes_on(parts oid[]) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    -- Actions a and r are NO ACTION and RESTRICT.
    SELECT coalesce(bool_or(confrelid <> ALL (parts)) AND bool_or(conrelid <> ALL (parts)), false)
    FROM pgchute._foreign_keys(parts) WHERE confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r')
$$;

-- The constraints that PostgreSQL has derived from some tables' foreign keys, for partitions on either side.
-- place says which one it is, in words that hold for a copy too.
CREATE OR REPLACE FUNCTION pgchute._derived_keys(parts oid[])
RETURNS TABLE (place text, id oid, part regclass, name name)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH RECURSIVE family (root, id, part, referenced, name) AS (
        SELECT ROW(conrelid::regclass, conname)::text, oid, conrelid, confrelid, NULL::name
        FROM pgchute._foreign_keys(parts)
        UNION ALL
        SELECT root, oid, conrelid, confrelid, conname FROM family JOIN pg_constraint ON conparentid = id
    )
    SELECT ROW(root, part::regclass, referenced::regclass)::text, id, part, name FROM family WHERE name IS NOT NULL
$$;

-- The statement that gives derived foreign keys the names that they have now, once they have been made anew.
CREATE OR REPLACE FUNCTION pgchute._naming_derived_keys(target regclass, caller_path text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT pgchute._name_derived_keys(%L, %L, %L)', target, jsonb_object_agg(place, name), caller_path)
    FROM pgchute._derived_keys(pgchute._parts(target)) HAVING count(*) > 0
$$;

-- Renames derived foreign keys. They pass through a third name, as two may have to exchange theirs.
CREATE OR REPLACE FUNCTION pgchute._name_derived_keys(target regclass, names jsonb, caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    renaming constant text := 'ALTER TABLE %s RENAME CONSTRAINT %I TO %I';
    statements text;
BEGIN
    SELECT concat_ws('; ',
        string_agg(format(renaming, part, name, '_pgchute_key_' || id), '; '),
        string_agg(format(renaming, part, '_pgchute_key_' || id, names ->> place), '; '))
    INTO statements
    FROM pgchute._derived_keys(pgchute._parts(target)) WHERE name <> names ->> place;
    PERFORM pgchute._execute_ddl(statements, caller_path);
END $$;

-- Has the deferrable constraints of a table checked at once. A check that is pending would make ALTER TABLE fail.
CREATE OR REPLACE FUNCTION pgchute._check_immediately(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text := (
        SELECT string_agg(format('%s.%I', connamespace::regnamespace, conname), ', ')
        FROM unnest(pgchute._parts(target)) AS part JOIN pg_constraint ON conrelid = part WHERE condeferrable);
BEGIN
    IF names IS NOT NULL THEN
        EXECUTE format('SET CONSTRAINTS %s IMMEDIATE', names);
    END IF;
END $$;
