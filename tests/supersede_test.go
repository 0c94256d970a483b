package tests

import (
	"path/filepath"
	"testing"
)

const keyedItems = "CREATE TABLE t (id int PRIMARY KEY, note text)"

// itemsTree has ids up to 99 in partition low, which is partitioned too.
const itemsTree = `CREATE TABLE t (id int, note text) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100) PARTITION BY RANGE (id);
	CREATE TABLE leaf PARTITION OF low DEFAULT; CREATE TABLE high PARTITION OF t DEFAULT`

func TestSyncAndReplaceSupersedeEarlierLoads(t *testing.T) {
	for _, mode := range []string{"sync", "replace"} {
		t.Run(mode, func(t *testing.T) { wantSuperseding(t, mode) })
	}
}

func wantSuperseding(t *testing.T, mode string) {
	s := newDatabase(t, keyedItems)
	early, snapshot := writeFile(t, "early.csv", plainItems(2001, 2002)), writeFile(t, "all.csv", plainItems(1, 3))
	s.wantSkipped("t", early, false)
	wantError(t, s.loadWith(itemsWith(t, map[int]string{905: "x,"}), "atomic => false"), "22P02")
	s.mustLoadWith(snapshot, "mode => '"+mode+"'")
	s.want("SELECT state FROM pgchute.loads ORDER BY id", "done", "failed", "done")
	wantError(t, s.try("CALL pgchute.resume(2, max_errors => 1)"), "55000", "load 3 has", "synced")
	s = s.dumped()
	s.want("SELECT state FROM pgchute.loads WHERE id = 2", "failed")
	s.wantSkipped("t", snapshot, true)
	s.wantSkipped("t", early, false)
	s.want("SELECT count(*) FROM t", "5")
}

func TestSyncIsNotResumed(t *testing.T) {
	s := newDatabase(t, keyedItems+"; ALTER TABLE t ADD CONSTRAINT small CHECK (id < 999)")
	wantError(t, s.loadWith(itemsFile(t), "mode => 'sync', workers => 2"), "23514")
	s.exec("ALTER TABLE t DROP CONSTRAINT small")
	s.mustLoadWith(writeFile(t, "new.csv", plainItems(2001, 2002)), "mode => 'append'")
	wantError(t, s.try("CALL pgchute.resume(1)"), "55000", "call pgchute.load again")
	s.want("SELECT id FROM t ORDER BY id", "2001", "2002")
}

func TestResumeRefusesFilesThatWereLoadedSince(t *testing.T) {
	content := plainItems(1, 999) + "x,\n"
	// The last of these stores no plan.
	for _, arguments := range []string{"atomic => false", "workers => 2", "workers => 1"} {
		s, path := newDatabase(t, itemsTable), writeFile(t, "first.csv", content)
		wantError(t, s.loadWith(path, arguments), "22P02")
		s.exec("DELETE FROM t")
		s.mustLoadWith(writeFile(t, "copy.csv", content), "max_errors => 1")
		wantError(t, s.try("CALL pgchute.resume(1, max_errors => 1)"), "55000", path, "load 2 has loaded", "forget(1)")
		s.want("SELECT count(*) FROM t", "999")
		s.want("SELECT id FROM pgchute.loads WHERE error_hint ~ 'resume'")
		s.wantNothingLeft()
	}
}

func TestResumeIgnoresEarlierLoadsAndOtherFiles(t *testing.T) {
	s, path := newDatabase(t, itemsTable), writeFile(t, "x.csv", plainItems(1, 999)+"x,\n")
	s.mustLoadWith(path, "max_errors => 1")
	wantError(t, s.loadWith(path, "atomic => false"), "22P02")
	s.mustLoadWith(writeFile(t, "same-size.csv", plainItems(1, 999)+"y,\n"), "max_errors => 1")
	s.exec("CALL pgchute.resume(2, max_errors => 1)")
	s.want("SELECT count(*) FROM t", "2997")
}

func TestSkipLoadedKnowsThePartitionTree(t *testing.T) {
	s := newDatabase(t, itemsTree)
	a, b := writeFile(t, "a.csv", plainItems(1, 2)), writeFile(t, "b.csv", plainItems(3, 4))
	wide, other := writeFile(t, "wide.csv", plainItems(99, 100)), writeFile(t, "other.csv", plainItems(50, 50))
	const truncate = "SELECT pgchute.copy($1, $2, mode => 'truncate')"
	s.wantSkipped("leaf", a, false)
	s.wantSkipped("t", a, true)
	s.wantSkipped("t", b, false)
	s.wantSkipped("leaf", b, true)

	s.exec(truncate, "t", other)
	s.wantSkipped("leaf", a, false)
	s.wantSkipped("low", b, false)
	s.wantSkipped("t", wide, false)

	s.exec(truncate, "low", other)
	s.wantSkipped("t", a, false)
	s.wantSkipped("leaf", b, false)
	s.wantSkipped("t", other, true)
	s.wantSkipped("high", wide, true)
	// One of this file's rows is gone, and the other is not.
	err := s.try("SELECT pgchute.copy('t', $1, skip_loaded => true)", wide)
	wantError(t, err, "55000", wide, "a partition of table public.t")
	s.exec("ALTER TABLE t ADD UNIQUE (id)")
	s.exec("SELECT pgchute.copy('t', $1, mode => 'insert_new', key => '{id}', skip_loaded => true)", wide)
	s.wantSkipped("t", wide, true)
	s.want("SELECT string_agg(id::text, ' ' ORDER BY id) FROM t", "1 2 3 4 50 99 100")
}

func TestInterruptedLoadsCountInThePartitionTree(t *testing.T) {
	s, path := newDatabase(t, itemsTree+"; ALTER TABLE t ADD PRIMARY KEY (id)"), itemsWith(t, map[int]string{905: "x,"})
	small := writeFile(t, "small.csv", plainItems(1, 2))
	wantError(t, s.loadWith(path, "atomic => false"), "22P02")
	wantError(t, s.try("SELECT pgchute.copy('leaf', $1, skip_loaded => true)", small), "55000", "load 1 left part")
	s.exec("SELECT pgchute.copy('low', $1, mode => 'sync')", small)
	wantError(t, s.try("CALL pgchute.resume(1, max_errors => 1)"), "55000", "may have removed part of its rows")
	s.want("SELECT state FROM pgchute.loads WHERE id = 1", "interrupted")
}

func TestSkipLoadedTakesTurnsInThePartitionTree(t *testing.T) {
	s, path := newDatabase(t, itemsTree), writeFile(t, "a.csv", plainItems(1, 2))
	const skipping = "SELECT pgchute.copy($1, $2, skip_loaded => true)"
	first, old, pid, result := s.another(), s.another(), s.pid(), make(chan error, 1)
	old.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
	first.exec("BEGIN")
	first.exec(skipping, "leaf", path)
	go func() { result <- s.try(skipping, "t", path) }()
	s.another().await(waitsForALock + pid)
	first.exec("COMMIT")
	wantNil(t, <-result)
	wantError(t, old.try(skipping, "low", path), "40001")
	s.want("SELECT count(*) FROM t", "2")
}

func TestClientSaysHowToLoadMendedRejects(t *testing.T) {
	s, path := newDatabase(t, keyedItems), itemsWith(t, map[int]string{905: "905,\xff"})
	rejects := "--rejects=" + filepath.Join(server.FilesDir, s.database+"-rejects.csv")
	s.startClient("--mode=truncate", "--max-errors=1", rejects, path).want(2, "mended rejects with --mode append")

	s.exec("TRUNCATE t; ALTER TABLE t ADD CHECK (id <> 905)")
	path = writeFile(t, "plain.csv", plainItems(1, 1000))
	s.startClient("--mode=sync", "--max-errors=1", rejects, path).want(2, "mended rejects with --mode upsert")
}
