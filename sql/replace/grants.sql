-- Giving a new table or sequence the privileges of an old one.

-- The GRANTs that make a list of privileges, in its order, or null. A column's name narrows them to it.
CREATE OR REPLACE FUNCTION pgchute._granting(relation regclass, privileges aclitem[], column_name name DEFAULT NULL)
RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(statement, '; ' ORDER BY n)
    FROM (
        SELECT format('GRANT %s ON %s TO %s %s',
                   string_agg(privilege_type || coalesce(' (' || quote_ident(column_name) || ')', ''), ', '), relation,
                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                   CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END),
               min(ordinality)
        FROM aclexplode(nullif(privileges, '{}')) WITH ORDINALITY
        GROUP BY grantee, is_grantable
    ) AS grants (statement, n)
$$;

-- Leaves a table or sequence with just some privileges. That also removes those that it got by default.
CREATE OR REPLACE FUNCTION pgchute._set_privileges(relation regclass, wanted aclitem[], caller_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    present aclitem[] := pgchute._privileges_on(relation);
    revoking text;
BEGIN
    IF present = wanted THEN
        RETURN;
    END IF;
    SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
    INTO revoking FROM aclexplode(nullif(present, '{}'));
    PERFORM pgchute._execute_ddl(concat_ws('; ',
        format('REVOKE ALL ON %s FROM ', relation) || revoking, pgchute._granting(relation, wanted)), caller_path);
END $$;

-- The statement that calls _set_privileges, for a table or sequence that need not exist yet.
CREATE OR REPLACE FUNCTION pgchute._setting_privileges(name text, wanted aclitem[], caller_path text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT pgchute._set_privileges(%L, %L, %L)', name, wanted, caller_path)
$$;
