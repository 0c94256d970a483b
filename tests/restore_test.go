package tests

import (
	"testing"
)

// dumped returns a session in a new database that has been restored from a dump of this one.
func (s *session) dumped(arguments ...string) *session {
	s.t.Helper()
	restored := createDatabase(s.t, "TEMPLATE template0")
	dump := s.mustRun("", append([]string{"pg_dump"}, arguments...)...)
	restored.mustRun(dump, "psql", "-Xq", "-v", "ON_ERROR_STOP=1")
	return restored
}

// wantSkipped loads a file into a table with skip_loaded, and checks whether it was left out.
func (s *session) wantSkipped(table, path string, skipped bool) {
	s.t.Helper()
	s.exec("SELECT pgchute.copy($1, $2, skip_loaded => true)", table, path)
	if got := s.rows("SELECT files_skipped FROM pgchute.last_load()")[0]; (got == "1") != skipped {
		s.t.Fatalf("table %s: %s files were skipped", table, got)
	}
}

func TestHistoryFollowsItsTableThroughDumps(t *testing.T) {
	t.Parallel()
	for name, install := range installKinds {
		t.Run(name, func(t *testing.T) {
			s := createDatabase(t, "TEMPLATE template0", itemsTable)
			install(s)
			small := writeFile(t, "small.csv", plainItems(2001, 2002))
			s.wantSkipped("t", small, false)
			wantError(t, s.loadWith(itemsWith(t, map[int]string{905: "x,"}), "atomic => false"), "22P02")
			s.exec(`ALTER TABLE t RENAME TO "Old"; CREATE TABLE t (LIKE "Old"); INSERT INTO t VALUES (0, 'other')`)
			if name != "extension" {
				s.exec("SELECT pgchute.prune()")
			}

			s = s.dumped()
			s.exec(`ALTER TABLE "Old" RENAME TO u; CALL pgchute.resume(2, max_errors => 1)`)
			s.want("SELECT count(*), count(DISTINCT id), (SELECT count(*) FROM t) FROM u", "1001|1001|1")

			s = s.dumped("--inserts")
			s.wantSkipped("u", small, true)
			s.wantSkipped("t", small, false)

			// A dump that leaves a table out still restores.
			s = s.dumped("--exclude-table=t")
			s.exec("DROP TABLE u; CREATE TABLE u (id int, note text); CREATE TABLE t (LIKE u)")
			s.wantSkipped("u", small, false)
			s.wantSkipped("t", small, false)

			s.exec("SELECT pgchute.prune('0'); SELECT pgchute.prune('0', forget_files => true)")
			s.want("TABLE pgchute._targets")
		})
	}
}

func TestExtensionsDumpKnowsThatATableWasDropped(t *testing.T) {
	s, path := createDatabase(t, "TEMPLATE template0", itemsTable), itemsFile(t)
	asExtension(s)
	s.wantSkipped("t", path, false)
	s.exec("DROP TABLE t; " + itemsTable + "; INSERT INTO t VALUES (0, 'other')")
	s.dumped().wantSkipped("t", path, false)
}

func TestLoadNotesThatItsTableHasTakenAnothersName(t *testing.T) {
	s, path := createDatabase(t, "TEMPLATE template0", itemsTable), itemsFile(t)
	asPlainInstall(s)
	s.wantSkipped("t", path, false)
	s.exec("ALTER TABLE t RENAME TO u; " + itemsTable)
	s.wantSkipped("t", writeFile(t, "small.csv", plainItems(2001, 2002)), false)
	s = s.dumped()
	s.wantSkipped("u", path, true)
	s.wantSkipped("t", path, false)
}

func TestTableThatARestoreDidNotFindIsRefused(t *testing.T) {
	s, path := createDatabase(t, "TEMPLATE template0", itemsTable), itemsFile(t)
	asPlainInstall(s)
	s.wantSkipped("t", path, false)
	wantError(t, s.loadWith(itemsWith(t, map[int]string{905: "x,"}), "atomic => false"), "22P02")
	s.exec("ALTER TABLE t RENAME TO u")
	s = s.dumped()
	s.exec(itemsTable)
	wantError(t, s.try("CALL pgchute.resume(2, max_errors => 1)"), "55000", "not found by a restore")
	err := s.try("SELECT pgchute.copy('u', $1, skip_loaded => true)", path)
	wantError(t, err, "55000", path, "table public.t, which a restore did not find", "forget(1)")
	s.wantSkipped("t", path, false)
}

func TestBackupRolesDumpBesideAStage(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedTable+"; ALTER TABLE t ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY")
	owner, reader, group := newRole(s, "LOGIN"), newRole(s, "LOGIN"), newRole(s, "")
	backups := []string{newRole(s, "LOGIN BYPASSRLS IN ROLE pg_read_all_data"), newRole(s, "LOGIN BYPASSRLS IN ROLE "+group)}
	s.exec("ALTER DATABASE " + s.database + " OWNER TO " + owner)
	s.exec("GRANT SELECT ON t TO " + reader)
	s.exec("GRANT SELECT ON ALL TABLES IN SCHEMA public, pgchute TO " + group)
	s.exec("GRANT SELECT ON ALL SEQUENCES IN SCHEMA public, pgchute TO " + group)
	caller := s.another()
	pid := caller.pid()
	s.exec("SELECT pg_advisory_lock(7)")
	result := caller.startLoadWith(itemsFile(t), "workers => 2, mode => 'upsert'")
	s.await("SELECT count(*) > 0 " + atGate)
	for _, role := range backups {
		s.as(role).mustRun("", "pg_dump")
	}
	wantError(t, s.as(reader).try("TABLE pgchute_stage.stage_1_0"), "42501")

	s.exec("SELECT pg_terminate_backend(" + pid + ", 60000)")
	s.openGate()
	wantLost(t, <-result)
	s.await(noWorkers)
	s.exec("DROP TABLE t")
	s.want("SELECT to_regclass('pgchute_stage.stage_1_0') IS NOT NULL", "t")
	for _, role := range append(backups, owner) {
		s.as(role).mustRun("", "pg_dump")
	}
}
