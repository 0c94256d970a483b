package tests

import (
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const waitsForALock = `SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND pid = `

func (s *session) startLoadWith(path, arguments string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- s.loadWith(path, arguments) }()
	return result
}

func TestSwappedSchemasFailTheLoad(t *testing.T) {
	t.Parallel()
	for _, workers := range []int{1, 2} {
		s := newDatabase(t, "CREATE SCHEMA a; CREATE SCHEMA b; SET search_path = a, public",
			gatedTable+"; CREATE TABLE b.t (LIKE a.t)")
		path := writeFile(t, "long.csv", plainItems(1, 5000))
		keeper, result := s.loadUpToGate(path, smallChunks, workers)
		keeper.exec("ALTER SCHEMA a RENAME TO c; ALTER SCHEMA b RENAME TO a; ALTER SCHEMA c RENAME TO b")
		keeper.openGate()
		wantError(t, <-result, "55000", "renamed during the load")
		s.want("TABLE a.t UNION ALL TABLE b.t")
	}
}

func TestTableThatTookTheNameDuringTheWaitGetsItsOwnTypes(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int, note text); CREATE TABLE next (id real, note text)")
	keeper, pid := s.another(), s.pid()
	keeper.exec("BEGIN; ALTER TABLE t RENAME TO previous; ALTER TABLE next RENAME TO t")
	result := s.startLoadWith(writeFile(t, "one.csv", "id,note\n5,a\n"), "workers => 1")
	s.another().await(waitsForALock + pid)
	keeper.exec("COMMIT")
	if err := <-result; err != nil {
		t.Fatal(cluster.Explain(err))
	}
	s.want("TABLE t", "5|a")
}

func TestSkipLoadedBehindALostCallerIsRefused(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, gatedTable), itemsFile(t)
	first, second := s.another(), s.another()
	firstPID, secondPID := first.pid(), second.pid()
	s.exec("SELECT pg_advisory_lock(7)")
	lost := first.startLoadWith(path, nightly+", atomic => false")
	s.await("SELECT count(*) > 0 " + atGate)
	s.await("SELECT rows_loaded > 0 FROM pgchute.loads")
	waiting := second.startLoadWith(path, nightly)
	s.await(waitsForALock + secondPID)
	s.exec("SELECT pg_terminate_backend(" + firstPID + ", 60000)")
	s.openGate()
	wantLost(t, <-lost)
	wantError(t, <-waiting, "55000", "load 1 left part of its files")
	s.exec("CALL pgchute.resume(1)")
	s.wantAsCopy("t", path)
}

func TestSkipLoadedSeesAnotherRolesInterruptedLoadOfARenamedTable(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int, note text); GRANT ALL ON t TO PUBLIC")
	path := itemsWith(t, map[int]string{905: "x,"})
	wantError(t, s.loadWith(path, "atomic => false"), "22P02")
	s.exec("ALTER TABLE t RENAME TO u; SET ROLE " + newRole(s, "IN ROLE pg_execute_server_program"))
	err := s.try("SELECT pgchute.copy('u', $1, max_errors => 1, skip_loaded => true)", path)
	wantError(t, err, "55000", "load 1 left part", "belongs to role")
}

func TestTruncateSupersedesAnInterruptedLoad(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{905: "x,"})
	wantError(t, s.loadWith(path, "atomic => false"), "22P02")
	s.mustLoadWith(path, "mode => 'truncate', max_errors => 1")
	s.want("SELECT state FROM pgchute.loads ORDER BY id", "failed", "done")
	wantError(t, s.try("CALL pgchute.resume(1, max_errors => 1)"), "55000", "load 2 has truncated")
	s.mustLoadWith(path, nightly)
	s.want("SELECT count(*) FROM t", "999")
}

func TestLoadThatWaitedForATruncateIsNotSuperseded(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{905: "x,"})
	keeper, pid := s.another(), s.pid()
	keeper.exec("BEGIN; LOCK t")
	result := s.startLoadWith(path, "atomic => false")
	s.another().await(waitsForALock + pid)
	keeper.exec("SELECT pgchute.copy('t', $1, mode => 'truncate')", writeFile(t, "one.csv", "id,note\n0,a\n"))
	keeper.exec("COMMIT")
	wantError(t, <-result, "22P02")
	s.want("SELECT state FROM pgchute.last_load()", "interrupted")
	s.exec("CALL pgchute.resume(2, max_errors => 1)")
	s.want("SELECT count(*), count(DISTINCT id) FROM t", "1000|1000")
}

func TestSkipLoadedRefusesASnapshotThatLacksALoad(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, itemsTable+"; CREATE TABLE u (LIKE t); GRANT ALL ON t TO PUBLIC"), itemsFile(t)
	other := s.another()
	// This role has no way to open a second session.
	s.exec("SET ROLE " + newRole(s, "IN ROLE pg_execute_server_program"))
	const skipping = "SELECT pgchute.copy('t', $1, skip_loaded => true)"
	for _, level := range []string{"REPEATABLE READ", "SERIALIZABLE"} {
		for _, arguments := range []string{nightly, "workers => 1"} {
			other.exec("TRUNCATE t; SELECT pgchute.forget(id) FROM pgchute.loads")
			s.exec("BEGIN ISOLATION LEVEL " + level + "; SELECT")
			other.mustLoadWith(path, arguments)
			wantError(t, s.try(skipping, path), "40001", "another load has written to table public.t")
			s.exec("ROLLBACK")

			// Nothing else that happens after the snapshot matters.
			s.exec("BEGIN ISOLATION LEVEL " + level + "; SELECT")
			other.mustLoad("u", path, smallChunks, 2)
			other.exec("BEGIN")
			other.mustLoadWith(path, "workers => 1")
			other.exec("ROLLBACK")
			s.exec(skipping, path)
			s.exec(skipping, path)
			s.exec("COMMIT")
			other.wantAsCopy("t", path)
		}
	}
}

func TestSerializableSkipLoadedThatWaitedItsTurn(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, gatedTable), itemsFile(t)
	first, second := s.another(), s.another()
	for _, each := range []*session{first, second} {
		each.exec("SET default_transaction_isolation = serializable")
	}
	secondPID := second.pid()
	s.exec("SELECT pg_advisory_lock(7)")
	running := first.startLoadWith(path, nightly)
	s.await("SELECT count(*) > 0 " + atGate)
	waiting := second.startLoadWith(path, nightly)
	s.await(waitsForALock + secondPID)
	s.openGate()
	if err := <-running; err != nil {
		t.Fatal(cluster.Explain(err))
	}
	wantError(t, <-waiting, "40001", "Run the transaction again")
	second.mustLoadWith(path, nightly)
	s.want("SELECT state, workers, files_skipped FROM pgchute.loads WHERE state = 'done' ORDER BY id",
		"done|2|0", "done|1|1")
	s.wantAsCopy("t", path)
}

func TestSkipLoadedRefusesASnapshotThatLacksALostLoadsChunks(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedTable+"; ALTER TABLE t ADD CHECK (id <> 999 OR pg_advisory_xact_lock_shared(8) IS NOT NULL)")
	path := writeFile(t, "late.csv", plainItems(777, 1000))
	caller, old := s.another(), s.another()
	pid := caller.pid()
	s.exec("SELECT pg_advisory_lock(7), pg_advisory_lock(8)")
	lost := caller.startLoadWith(path, "workers => 1, atomic => false")
	s.await("SELECT count(*) > 0 " + atGate)
	old.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
	s.exec("SELECT pg_advisory_unlock(7)")
	s.await("SELECT rows_loaded > 0 FROM pgchute.loads")
	s.exec("SELECT pg_terminate_backend(" + pid + ", 60000), pg_advisory_unlock(8)")
	wantLost(t, <-lost)
	wantError(t, old.loadWith(path, nightly), "55000", "load 1 was lost")
}

func TestResumeRefusesATableWithNewFiles(t *testing.T) {
	t.Parallel()
	const partitioned = `CREATE TABLE t (id int, note text) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100); CREATE TABLE high PARTITION OF t DEFAULT`
	s, path := newDatabase(t), itemsWith(t, map[int]string{905: "x,"})
	interrupt := func(table string) (resume string) {
		s.exec("DROP TABLE IF EXISTS t; " + table)
		wantError(t, s.loadWith(path, "atomic => false"), "22P02")
		return "CALL pgchute.resume(" + s.rows("SELECT id FROM pgchute.last_load()")[0] + ", max_errors => 1)"
	}
	for _, c := range []struct{ table, change string }{
		{itemsTable, ""},
		{itemsTable, "TRUNCATE t; INSERT INTO t VALUES (0, 'other')"},
		{itemsTable, "VACUUM FULL t"},
		{partitioned, ""},
		{partitioned, "TRUNCATE low"},
		{partitioned, "DROP TABLE low"},
	} {
		resume := interrupt(c.table)
		if c.change == "" {
			s.mustRun("", "pgchute", "load", "--table=t", "--mode=truncate", itemsFile(t))
		}
		s.exec(c.change)
		before := s.rows("SELECT count(*) FROM t")
		wantError(t, s.try(resume), "55000", "truncated or rewritten", "remove any of their rows")
		s.want("SELECT count(*) FROM t", before...)
		s.wantNothingLeft()
	}

	resume := interrupt(partitioned)
	s.exec("CREATE TABLE later PARTITION OF t FOR VALUES FROM (5000) TO (6000); CREATE INDEX ON t (id)")
	s.exec("VACUUM t")
	s.exec(resume)
	s.want("SELECT count(*), count(DISTINCT id) FROM t", "999|999")
}

func TestOldSnapshotCannotTellWhatIsUnchangedOrAbsent(t *testing.T) {
	t.Parallel()
	path := writeFile(t, "old.csv", "id,v\n1,old\n2,old\n")
	s := newDatabase(t, keyedTable)
	other := s.another()

	s.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t")
	other.exec("UPDATE t SET v = 'new' WHERE id = 1")
	wantError(t, s.loadWith(path, "mode => 'upsert', skip_unchanged => true"), "40001")

	s.exec("ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t")
	other.mustLoad("t", writeFile(t, "more.csv", "id,v\n3,a\n"), "{}", 1)
	wantError(t, s.loadWith(path, "mode => 'sync'"), "40001", "which rows to delete")

	s.exec("ROLLBACK; SET default_transaction_isolation = 'repeatable read'")
	if err := s.loadWith(path, "mode => 'sync'"); err != nil {
		t.Fatal(cluster.Explain(err))
	}
	s.want("SELECT id, v FROM t ORDER BY id", "1|old", "2|old")
	s.want("SELECT rows_updated, rows_skipped, rows_deleted FROM pgchute.last_load()", "1|1|1")
}
