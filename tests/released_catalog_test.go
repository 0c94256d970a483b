package tests

import "testing"

// definitionsQuery describes every object of the helpers, but for the user's own, whose names hold "my_".
const definitionsQuery = `
	WITH ours AS (SELECT oid FROM pg_namespace WHERE nspname IN ('pgchute', 'pgchute_stage')),
	relations AS (SELECT * FROM pg_class WHERE relnamespace IN (TABLE ours)),
	objects (catalog, id, part, definition) AS (
		SELECT 'pg_namespace'::regclass, oid, 0, '' FROM ours
		UNION ALL
		SELECT 'pg_proc', oid, 0, CASE prokind WHEN 'a' THEN '' ELSE pg_get_functiondef(oid) END
		FROM pg_proc WHERE pronamespace IN (TABLE ours) AND proname !~ '^_?my_'
			-- The user's view my_check keeps the signature that it is bound to.
			AND proname !~ '^check_old_'
		UNION ALL
		SELECT 'pg_class', oid, 0,
			concat_ws(' ', relpersistence, relrowsecurity, reloptions, pg_get_viewdef(oid), pg_get_indexdef(oid))
		FROM relations
		UNION ALL
		SELECT 'pg_class', attrelid, attnum, concat_ws(' ', rank() OVER (PARTITION BY attrelid ORDER BY attnum),
			format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid))
		FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
		WHERE attrelid IN (SELECT oid FROM relations WHERE relkind <> 'i') AND attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT 'pg_type', t.oid, 0, concat_ws(' ', typtype, format_type(typbasetype, typtypmod),
			ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
		FROM pg_type t WHERE typnamespace IN (TABLE ours) AND typcategory <> 'A'
		UNION ALL
		SELECT 'pg_constraint', oid, 0, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace IN (TABLE ours)
		UNION ALL
		SELECT 'pg_policy', oid, 0, pg_get_expr(polqual, polrelid) FROM pg_policy
		WHERE polrelid IN (SELECT oid FROM relations)
		UNION ALL
		SELECT 'pg_trigger', oid, 0, pg_get_triggerdef(oid) FROM pg_trigger
		WHERE tgrelid IN (SELECT oid FROM relations) AND NOT tgisinternal
		UNION ALL
		SELECT 'pg_extension', oid, 0,
			concat_ws(' ', extversion, ARRAY(SELECT unnest(extconfig)::regclass::text ORDER BY 1))
		FROM pg_extension WHERE extname = 'pgchute'
	)
	SELECT concat_ws(': ', pg_describe_object(catalog, id, part), definition,
		(SELECT description FROM pg_description WHERE (classoid, objoid, objsubid) = (catalog, id, part)))
	FROM objects
	UNION ALL
	SELECT 'member: ' || pg_describe_object(classid, objid, objsubid)
	FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
	WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e' AND extname = 'pgchute'`

// wantAsFreshInstall compares the helpers with those that install puts in a new database, which it returns.
func (s *session) wantAsFreshInstall(install installKind) *session {
	s.t.Helper()
	fresh := s.sibling(s.database + "_fresh")
	install(fresh)
	wantSameLines(s.t, "compared with a fresh install", s.rows(definitionsQuery), fresh.rows(definitionsQuery))
	return fresh
}

// privilegesQuery lists each privilege on the helpers. A routine goes by its name, since it may gain arguments.
const privilegesQuery = `
	WITH objects (name, acl) AS (
		SELECT nspname::text, coalesce(nspacl, acldefault('n', nspowner))
		FROM pg_namespace WHERE nspname IN ('pgchute', 'pgchute_stage')
		UNION ALL
		SELECT proname || '()', coalesce(proacl, acldefault('f', proowner))
		FROM pg_proc WHERE pronamespace = 'pgchute'::regnamespace AND proname !~ '^check_old_'
		UNION ALL
		SELECT relname, relacl FROM pg_class WHERE relnamespace = 'pgchute'::regnamespace
		UNION ALL
		SELECT relname || '.' || attname, attacl
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = 'pgchute'::regnamespace
	)
	SELECT concat_ws(' ', name, privilege_type, 'to', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
		CASE WHEN is_grantable THEN 'with grant option' END)
	FROM objects, aclexplode(acl)`

// privilegesOn lists the privileges on those objects whose names meet a condition.
func (s *session) privilegesOn(condition string) []string {
	s.t.Helper()
	return s.rows(privilegesQuery + " WHERE " + condition)
}

// publicPrivileges leaves out the internal objects, but not the user's own.
func (s *session) publicPrivileges() []string {
	s.t.Helper()
	return s.privilegesOn("name !~ '^_' OR name ~ '^_my_'")
}

func TestLeftoversOfAnUpgradeAreNoticed(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	fresh := s.rows(definitionsQuery)
	for _, leftover := range []string{
		"CREATE FUNCTION pgchute._stale() RETURNS int RETURN 1",
		"CREATE TYPE pgchute._stale AS (a int)",
		"ALTER FUNCTION pgchute.prune SET work_mem = '1MB'",
		"ALTER VIEW pgchute.loads RESET (security_barrier)",
		"ALTER TABLE pgchute._history ADD stale int",
		"COMMENT ON VIEW pgchute.files IS 'stale'",
		"ALTER EXTENSION pgchute DROP VIEW pgchute.files",
	} {
		s.exec("BEGIN; " + leftover)
		got := s.rows(definitionsQuery)
		s.exec("ROLLBACK")
		if len(missingFrom(got, fresh)) == 0 && len(missingFrom(fresh, got)) == 0 {
			t.Errorf("not noticed: %s", leftover)
		}
	}
}
