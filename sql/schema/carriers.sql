-- Before version 16, pg_dump crashes if it is to dump the rows of a partition that belongs to an extension.
-- There it reads each partition of history through a carrier: an empty table, whose condition in pg_extension adds
-- the partition's rows. Every version has the carriers, so that such a dump restores on any.

-- Passes a row that is restored into a carrier on to its table of history.
-- It lies apart from the other routines, so that an upgrade replaces it in place and its triggers stay.
CREATE OR REPLACE FUNCTION pgchute_stage._pass_on() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('INSERT INTO pgchute.%I SELECT ($1).*', TG_ARGV[0]) USING NEW;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION pgchute_stage._pass_on IS 'Internal: passes a restored row on to its table of history.';

DO $$
DECLARE
    name text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'pgchute') THEN
        RETURN;
    END IF;
    FOREACH name IN ARRAY @history_tables@ LOOP
        CONTINUE WHEN to_regclass('pgchute._dump' || name) IS NOT NULL;
        -- With its trigger disabled, a carrier must refuse rows and not hide them.
        EXECUTE format($ddl$
            CREATE TABLE pgchute._dump%1$s (LIKE pgchute.%1$s, CONSTRAINT needs_its_trigger CHECK (false));
            COMMENT ON TABLE pgchute._dump%1$s IS 'Internal: carries the rows of %1$s through a dump.';
            CREATE TRIGGER pass_on BEFORE INSERT ON pgchute._dump%1$s
            FOR EACH ROW EXECUTE FUNCTION pgchute_stage._pass_on(%1$L);
            ALTER TABLE pgchute._dump%1$s ENABLE ALWAYS TRIGGER pass_on$ddl$, name);
    END LOOP;
END $$;
