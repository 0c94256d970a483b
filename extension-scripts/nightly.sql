-- A procedure that loads whatever is new in a drop folder. Create it once, and call it from cron or pg_cron:
--
--   psql shop -f nightly.sql
--   psql shop -c "CALL load_drop_folder('orders', '/data/drop/*.csv.gz', max_errors => 100)"
--
-- Files stay where they are, and are known by their content. Have the sender write under a name
-- that the source does not match, such as one with a leading dot, and rename when it is done.
CREATE OR REPLACE PROCEDURE load_drop_folder(
    target regclass, source text, options jsonb DEFAULT '{}', mode text DEFAULT 'append',
    max_errors bigint DEFAULT 0, keep_history interval DEFAULT '90 days')
LANGUAGE plpgsql AS $$
DECLARE
    qualified text := (SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = target);
    unfinished bigint;
BEGIN
    FOREACH unfinished IN ARRAY ARRAY(
        SELECT l.id FROM pgchute.loads l WHERE l.target = qualified AND l.state = 'interrupted' AND l.role = current_user ORDER BY l.id)
    LOOP
        CALL pgchute.resume(unfinished);
        -- A transaction that has written would load in one session.
        COMMIT;
    END LOOP;
    CALL pgchute.load(target, source, options, mode => mode, max_errors => max_errors, skip_loaded => true, allow_empty => true);
    COMMIT;
    PERFORM pgchute.prune(keep_history);
END $$;
COMMENT ON PROCEDURE load_drop_folder IS 'Finishes interrupted loads of a table, loads the files of a source that it does not hold yet, and prunes the history.';
