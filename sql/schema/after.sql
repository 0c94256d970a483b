-- The last part of the script, which drops what before.sql renamed.
-- Nothing cascades: if an object of the user's needs an old routine, the error names it and nothing changes.

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s %s', kind, string_agg(
            CASE kind WHEN 'TYPE' THEN oid::regtype::text ELSE oid::regprocedure::text END, ', '))
        FROM jsonb_to_recordset(current_setting('pgchute.retired')::jsonb) AS retired (kind text, oid oid)
        GROUP BY kind
        -- Routines go before the types that they use.
        ORDER BY kind
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

SELECT set_config('search_path', current_setting('pgchute.search_path'), true);
RESET pgchute.search_path;
RESET pgchute.existing;
RESET pgchute.retired;
