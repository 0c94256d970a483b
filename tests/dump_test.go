package tests

import (
	"path/filepath"
	"testing"
)

var installKinds = map[string]installKind{"extension": asExtension, "plain install": asPlainInstall}

// as returns a session of another role in the same database.
func (s *session) as(role string) *session { return connectTo(s.t, s.server.As(role, ""), s.database) }

// giveAway gives the database and a new table t to a new role, and has a superuser fill every table of history.
func (s *session) giveAway() (owner string) {
	s.t.Helper()
	owner = newRole(s, "LOGIN")
	s.exec("ALTER DATABASE " + s.database + " OWNER TO " + owner)
	s.exec(itemsTable + "; ALTER TABLE t OWNER TO " + owner)
	path := itemsWith(s.t, map[int]string{905: "x,"})
	s.mustLoadWith(path, "max_errors => 1")
	wantError(s.t, s.loadWith(path, "atomic => false"), "22P02")
	return owner
}

var historyTables = []string{"_history", "_plans", "_ledger", "_rejects", "_files"}

func (s *session) wantHistoryOf(original *session) {
	s.t.Helper()
	for _, table := range historyTables {
		query := "SELECT r::text FROM pgchute." + table + " r"
		wantSameLines(s.t, table, s.rows(query), original.rows(query))
	}
}

// wantWholeDump checks that a role's dump restores with the history of all roles.
func (s *session) wantWholeDump(role string) {
	s.t.Helper()
	restored := s.sibling(s.database + "_by_" + role)
	restored.mustRun(s.as(role).mustRun("", "pg_dump"), "psql", "-Xq", "-v", "ON_ERROR_STOP=1")
	restored.wantHistoryOf(s)
	wantSameLines(s.t, "privileges", restored.privilegesOn("true"), s.privilegesOn("true"))
	restored.exec("CALL pgchute.resume(2, max_errors => 1)")
	restored.exec("SELECT pgchute.copy('t', $1)", itemsFile(s.t))
	restored.want("SELECT id, (SELECT count(*) FROM t) FROM pgchute.last_load()", "3|2998")
}

func TestOwnerAndBackupRoleCanDump(t *testing.T) {
	t.Parallel()
	for name, install := range installKinds {
		t.Run(name, func(t *testing.T) {
			s := createDatabase(t, "TEMPLATE template0")
			install(s)
			s.wantWholeDump(s.giveAway())
			s.wantWholeDump(newRole(s, "LOGIN IN ROLE pg_read_all_data"))
		})
	}
}

func TestOwnerRestoresItsTablesWithoutTheHelpers(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	owner, archive := s.giveAway(), filepath.Join(server.FilesDir, s.database+".dump")
	s.as(owner).mustRun("", "pg_dump", "--format=custom", "--file", archive)
	restored := createDatabase(t, "OWNER "+owner).as(owner)
	restored.mustRun("", "sh", "-ec", `pg_restore --list "$0" | grep -Ev 'pgchute|dblink' > "$0.list"
		pg_restore --exit-on-error --use-list "$0.list" --dbname "$PGDATABASE" "$0"`, archive)
	restored.want("SELECT count(*) FROM t", s.rows("SELECT count(*) FROM t")...)
}

func TestDefaultPrivilegesReachNoOtherRolesHistory(t *testing.T) {
	s := createDatabase(t, "TEMPLATE template0")
	reader := newRole(s, "LOGIN")
	s.exec("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO " + reader)
	asPlainInstall(s)
	s.giveAway()
	s.as(reader).wantNoOthersHistory()
}

// wantNoOthersHistory is for a role that has privileges on the tables of history, and no loads.
func (s *session) wantNoOthersHistory() {
	s.t.Helper()
	for _, table := range historyTables {
		s.want("SELECT role FROM pgchute." + table)
		s.want("DELETE FROM pgchute." + table + " RETURNING role")
		s.want("SELECT has_any_column_privilege('pgchute._all"+table+"', 'SELECT, INSERT, UPDATE')", "f")
	}
	wantError(s.t, s.try("INSERT INTO pgchute._ledger VALUES (2, 999, 'postgres', '{}', '{}')"), "42501", "row-level")
}

func TestGrantsOnAReleasesTablesReachNoFurther(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		user, columns, backup := newRole(admin, "LOGIN"), newRole(admin, "LOGIN"), newRole(admin, "LOGIN BYPASSRLS")
		databases := admin.databaseForEachWay()
		var owners, dumps []string
		for _, s := range databases {
			owners = append(owners, s.giveAway())
			s.exec("GRANT ALL ON ALL TABLES IN SCHEMA pgchute TO " + user + " WITH GRANT OPTION")
			s.exec("GRANT SELECT (id) ON pgchute._history TO " + columns)
			s.exec("GRANT SELECT ON pgchute._history TO " + backup)
			s.exec("REVOKE DELETE ON pgchute._files FROM pg_execute_server_program")
			dumps = append(dumps, s.mustRun("", "pg_dump"))
		}
		admin.swapInCurrent()
		for i, way := range upgradeWays {
			t.Run(way.name, func(t *testing.T) {
				upgraded := databases[i].in(t)
				restored := upgraded.restore(dumps[i])
				restored.as(user).want("SELECT role FROM pgchute._history")
				for _, s := range []*session{upgraded, restored} {
					s.mustRun("", way.command...)
					s.as(user).wantNoOthersHistory()
					s.as(columns).want("SELECT id FROM pgchute._history")
					s.want("SELECT has_table_privilege('pg_execute_server_program', 'pgchute._files', 'DELETE')", "f")
				}
				upgraded.as(backup).want("SELECT count(DISTINCT id) FROM pgchute._all_history", "2")
				upgraded.wantWholeDump(owners[i])
			})
		}
	})
}

func TestHistoryAloneDumpsAndRestores(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	s.giveAway()
	for _, form := range []string{"--data-only", "--column-inserts"} {
		dump := s.mustRun("", "pg_dump", "--schema=pgchute", "--data-only", form)
		restored := newDatabase(t)
		restored.mustRun("SET session_replication_role = replica;\n"+dump, "psql", "-Xq", "-v", "ON_ERROR_STOP=1")
		restored.wantHistoryOf(s)
	}
}
