-- Files as foreign tables.
--
-- The caller's search_path decides only where a new table goes, and where the types of option types are found.

-- Creates a table that reads a server-side file, directory or glob on every scan, and returns it.
CREATE OR REPLACE FUNCTION pgchute.attach(
    name text,
    source text,
    options jsonb DEFAULT '{}',
    template regclass DEFAULT NULL,
    parts integer DEFAULT NULL)
RETURNS regclass LANGUAGE sql
RETURN pgchute._attach(pg_catalog.current_schemas(false), name, source, options, template, parts);

-- Turns a file_fdw table into an attached table with the same rows, in place or under a new name, and returns that.
CREATE OR REPLACE FUNCTION pgchute.adopt(
    existing regclass,
    options jsonb DEFAULT '{}',
    name text DEFAULT NULL,
    parts integer DEFAULT NULL)
RETURNS regclass LANGUAGE sql
RETURN pgchute._adopt(pg_catalog.current_schema(), existing, options, name, parts);

-- Samples an attached table's files, gives the planner their rows and returns that number. It stands in for ANALYZE.
CREATE OR REPLACE FUNCTION pgchute.estimate(attached regclass) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part record;
    reply jsonb;
    share numeric;
    total numeric := 0;
BEGIN
    PERFORM pgchute._check_attached(attached);
    FOR part IN SELECT * FROM pgchute._commands(attached) LOOP
        reply := pgchute._answer(part.command || ' estimate');
        share := (reply ->> 'rows')::numeric / (reply ->> 'parts')::numeric;
        total := total + share;
        PERFORM pgchute._set_rows(part.leaf, share::real);
    END LOOP;
    RETURN total;
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;

-- Drops an attached table, with or without parts. Its files stay.
CREATE OR REPLACE FUNCTION pgchute.detach(attached regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pgchute._check_attached(attached);
    IF (SELECT relkind FROM pg_class WHERE oid = attached) = 'f' THEN
        PERFORM pgchute._execute_ddl(format('DROP FOREIGN TABLE %s', attached));
    ELSE
        PERFORM pgchute._execute_ddl(format('DROP TABLE %s', attached));
    END IF;
EXCEPTION WHEN OTHERS THEN
    @raise_anew@
END $$;
