package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const nightly = "workers => 2, skip_loaded => true, allow_empty => true"

func TestSkipLoadedGoesByContent(t *testing.T) {
	s := newDatabase(t, itemsTable)
	dir, put := dropFolder(t, "drop")
	wantLoaded := func(counts string) {
		t.Helper()
		s.mustLoadWith(dir, nightly)
		s.want("SELECT files, files_skipped, rows_loaded FROM pgchute.last_load()", counts)
	}
	wantLoaded("0|0|0")
	put("a.csv", plainItems(1, 1000))
	put("b.csv.gz", gzipText(plainItems(1001, 1010)))
	wantLoaded("2|0|1010")
	wantLoaded("0|2|0")
	s.wantNotice("left out 2 files")
	if err := os.Rename(filepath.Join(dir, "a.csv"), filepath.Join(dir, "renamed.csv")); err != nil {
		t.Fatal(err)
	}
	put("same-size.csv", strings.Replace(plainItems(1, 1000), "500,", "501,", 1))
	wantLoaded("1|2|1000")
	s.want("SELECT load_id, target, regexp_replace(path, '.*/', '') FROM pgchute.files ORDER BY 1, 3", "2|public.t|a.csv", "2|public.t|b.csv.gz", "4|public.t|same-size.csv")

	s.exec("ALTER TABLE t RENAME TO old; " + itemsTable)
	wantLoaded("3|0|2010")
	s.mustLoadWith(filepath.Join(dir, "renamed.csv"), "mode => 'truncate'")
	wantLoaded("2|1|1010")
	s.exec("SELECT pgchute.forget(id) FROM pgchute.last_load()")
	wantLoaded("2|1|1010")
	s.wantNothingLeft()
}

func TestSkipLoadedTakesAFileOnceAmongConcurrentLoads(t *testing.T) {
	s, path := newDatabase(t, gatedTable), itemsFile(t)
	keeper, other, results := s.another(), s.another(), make(chan error, 2)
	keeper.exec("SELECT pg_advisory_lock(7)")
	for _, each := range []*session{s, other} {
		go func() { results <- each.loadWith(path, nightly) }()
	}
	keeper.await("SELECT count(*) = 2 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	keeper.openGate()
	for range 2 {
		if err := <-results; err != nil {
			t.Fatal(err)
		}
	}
	s.wantAsCopy("t", path)
}

func TestFailedAndRolledBackLoadsAreNotSkipped(t *testing.T) {
	s, path := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT small CHECK (id < 999), note text)"), itemsFile(t)
	wantError(t, s.loadWith(path, nightly), "23514")
	s.exec("ALTER TABLE t DROP CONSTRAINT small")
	s.exec("BEGIN")
	s.mustLoadWith(path, nightly)
	s.exec("ROLLBACK")
	s.mustLoadWith(path, nightly)
	s.wantAsCopy("t", path)
}

func TestResumeSkipsWhatALaterLoadHasTaken(t *testing.T) {
	s, path := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT small CHECK (id < 999), note text)"), itemsFile(t)
	wantError(t, s.loadWith(path, nightly), "23514")
	s.exec("ALTER TABLE t DROP CONSTRAINT small")
	s.mustLoadWith(path, nightly)
	s.exec("CALL pgchute.resume(1)")
	s.wantAsCopy("t", path)
}

func TestPruneKeepsWhatIsStillNeeded(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{900: "x,"})
	s.mustLoadWith(path, "max_errors => 1")
	wantError(t, s.loadWith(path, "workers => 2"), "22P02")
	wantError(t, s.loadWith(path, "atomic => false"), "22P02")
	s.want("SELECT pgchute.prune()", "0")
	s.want("SELECT pgchute.prune('0')", "2")
	s.want("SELECT id, state, (SELECT count(*) FROM pgchute.rejects), (SELECT count(*) FROM pgchute.files) FROM pgchute.loads", "3|interrupted|0|1")
	wantError(t, s.loadWith(path, nightly), "55000", "resume(3)")
	s.exec("SELECT pgchute.forget(3), pgchute.prune('0', forget_files => true)")
	s.want("SELECT 1 FROM pgchute._history UNION ALL SELECT 2 FROM pgchute._plans UNION ALL SELECT 3 FROM pgchute._ledger UNION ALL SELECT 4 FROM pgchute._files")
	wantError(t, s.try("SELECT pgchute.forget(3)"), "42704")
}

func TestProgressShowsFromAnotherSession(t *testing.T) {
	for _, workers := range []int{1, 2} {
		s, path := newDatabase(t, gatedTable), longFile(t)
		keeper, result := s.loadUpToGate(path, longChunks, workers)
		keeper.want("SELECT load_id, target, source = '"+path+"', pid, percent < 100 FROM pgchute.progress", "1|public.t|t|"+s.pid()+"|t")
		if workers > 1 {
			keeper.await("SELECT rows_read > 3000 AND percent > 40 AND bytes_read < bytes AND time_left > '0' FROM pgchute.progress")
		}
		newDatabase(t).want("TABLE pgchute.progress")
		keeper.openGate()
		if err := <-result; err != nil {
			t.Fatal(err)
		}
		keeper.want("TABLE pgchute.progress")
	}
}

func TestLongLoadsGiveNotices(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CHECK (id <> 777 OR pg_sleep(0.6) IS NOT NULL), note text)", "SET pgchute.notice_interval = '100 ms'")
	for workers := 1; workers <= 2; workers++ {
		s.mustLoad("t", itemsFile(t), smallChunks, workers)
		s.wantNotice("% of its input")
	}
}

func TestRolesSeeOnlyTheirOwn(t *testing.T) {
	s, path := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text); GRANT ALL ON t TO PUBLIC"), itemsWith(t, map[int]string{5: "secret,"})
	one, two := newRole(s, "IN ROLE pg_execute_server_program"), newRole(s, "IN ROLE pg_execute_server_program")
	const seen = "SELECT (SELECT count(*) FROM pgchute.loads), (SELECT count(*) FROM pgchute.rejects), (SELECT count(*) FROM pgchute.files), (SELECT count(*) FROM pgchute._rejects)"
	s.exec("SET ROLE " + one)
	s.mustLoadWith(path, "max_errors => 1, mode => 'upsert'")
	s.want(seen, "1|1|1|1")
	s.exec("SET ROLE " + two)
	s.want(seen, "0|0|0|0")
	s.want("SELECT pgchute.prune('0', true)", "0")
	wantError(t, s.try("CALL pgchute.resume(1)"), "42704")
	wantError(t, s.try("SELECT pgchute.forget(1)"), "42704")
	s.mustLoadWith(path, nightly)
	s.want("SELECT files_skipped FROM pgchute.last_load()", "1")
	s.exec("RESET ROLE; ALTER TABLE t ENABLE ROW LEVEL SECURITY; SET ROLE " + two)
	for _, arguments := range []string{"max_errors => -1", "mode => 'upsert'", "mode => 'insert_new'", "mode => 'truncate'"} {
		wantError(t, s.loadWith(path, arguments), "0A000", "row-level security")
	}
	s.exec("RESET ROLE")
	s.want(seen+", (SELECT count(*) FROM t)", "6|1|1|1|999")
}

func TestHistorySurvivesDumpAndRestore(t *testing.T) {
	for _, extension := range []bool{true, false} {
		s, path := createDatabase(t, "TEMPLATE template0", itemsTable), itemsWith(t, map[int]string{5: "x,\xff"})
		if extension {
			s.exec("CREATE EXTENSION pgchute CASCADE")
		} else {
			installInto(s, 0, "installed")
		}
		s.mustLoadWith(path, "workers => 2, max_errors => 1")
		installInto(s, 0, "")
		dump, errs, status := runProgram(t, s.database, "", "pg_dump")
		if status != 0 {
			t.Fatal(errs)
		}
		restored := createDatabase(t, "TEMPLATE template0")
		if _, errs, status := runProgram(t, restored.database, dump, "psql", "-Xq", "-v", "ON_ERROR_STOP=1"); status != 0 {
			t.Fatal(errs)
		}
		for _, view := range []string{"loads", "files", "rejects"} {
			restored.want("TABLE pgchute."+view, s.rows("TABLE pgchute."+view)...)
		}
		restored.mustLoadWith(path, nightly)
		restored.want("SELECT id, files_skipped, rows_loaded, pgchute.schema_version() FROM pgchute.loads ORDER BY id", "1|0|999|1", "2|1|0|1")
	}
}

func TestInstallRefusesANewerSchema(t *testing.T) {
	s := newDatabase(t, "CREATE OR REPLACE FUNCTION pgchute.schema_version() RETURNS integer RETURN 99")
	installInto(s, 1, "version 99")
}
