-- The empty copy of a table into which check and a dry run load, and which they roll back.

-- Gives a copy of a table copies of all its partitions, whose names are name with a number after it.
CREATE OR REPLACE FUNCTION pgchute._copy_partitions(
    original oid, copy text, schema text, name text, persistence text, caller_path text)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = ISO AS $$
DECLARE
    part record;
BEGIN
    FOR part IN
        SELECT c.oid, format('%I.%I', schema, name || '_' || c.oid) AS copy, pg_get_expr(relpartbound, c.oid) AS bound,
               'PARTITION BY ' || pg_get_partkeydef(c.oid) AS partitioning
        FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
        WHERE inhparent = original AND relispartition AND NOT inhdetachpending
    LOOP
        PERFORM pgchute._execute_ddl(format('CREATE %s TABLE %s PARTITION OF %s %s %s',
            CASE WHEN part.partitioning IS NULL THEN persistence END, part.copy, copy, part.bound, part.partitioning),
            caller_path);
        PERFORM pgchute._copy_partitions(part.oid, part.copy, schema, name, persistence, caller_path);
    END LOOP;
END $$;

-- Creates a table with another's columns, defaults, checks and partitions. persistence is UNLOGGED or empty.
CREATE OR REPLACE FUNCTION pgchute._create_trial(
    target regclass, schema text, name text, persistence text, caller_path text)
RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trial text := format('%I.%I', schema, name);
    numbers text := format('%I.%I', schema, name || '_numbers');
    partitioning text := 'PARTITION BY ' || pg_get_partkeydef(target);
    own_bounds text := pg_get_partition_constraintdef(target);
    any_nextval constant text := $re$nextval\('([^']|'')*'::regclass\)$re$;
    engine pgchute._engine := pgchute._engine_of(target);
    serial record;
BEGIN
    PERFORM pgchute._create_local_table(trial, format('
        CREATE %s TABLE %s (
            LIKE %s INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING IDENTITY %s) %s',
        CASE WHEN partitioning IS NULL THEN persistence END, trial, target,
        ', CONSTRAINT "partition constraint" CHECK (' || own_bounds || ')', partitioning), caller_path);
    -- No row can go to a node without this column.
    IF engine.column_name IS NOT NULL THEN
        PERFORM pgchute._execute_ddl(
            format('ALTER TABLE %s ALTER %I SET NOT NULL', trial, engine.column_name), caller_path);
    END IF;
    -- A rollback would not give back the numbers of the real table's sequences.
    FOR serial IN
        SELECT attname, pg_get_expr(adbin, adrelid) AS code
        FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE adrelid = trial::regclass AND pg_get_expr(adbin, adrelid) LIKE '%nextval(%'
    LOOP
        PERFORM pgchute._execute_ddl(format('CREATE SEQUENCE IF NOT EXISTS %s', numbers), caller_path);
        PERFORM pgchute._execute_ddl(format('ALTER TABLE %s ALTER %I SET DEFAULT %s', trial, serial.attname,
            regexp_replace(serial.code, any_nextval, format('nextval(%L::regclass)', numbers), 'g')), caller_path);
    END LOOP;
    PERFORM pgchute._copy_partitions(target, trial, schema, name, persistence, caller_path);
    RETURN trial::regclass;
END $$;

-- A message with the name of the real table in place of those of its copy and the copy's partitions.
CREATE OR REPLACE FUNCTION pgchute._name_real_table(message text, trial_name text, real_name text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN replace(regexp_replace(message, trial_name || '_[0-9]+', trial_name, 'g'), trial_name, real_name);
END $$;
