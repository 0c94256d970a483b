package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var twoPhase = map[string]string{"max_prepared_transactions": "8"}

// crash restarts the server through recovery, and returns a new session.
func (s *session) crash() *session {
	s.t.Helper()
	if err := s.server.Restart(true); err != nil {
		s.t.Fatal(err)
	}
	return s.another()
}

func wantLost(t *testing.T, err error) {
	t.Helper()
	if err == nil {
		t.Fatal("the call succeeded through a crash")
	}
}

// wantResumed resumes the latest load, and checks that t then holds each row of path once.
func (s *session) wantResumed(path string) {
	s.t.Helper()
	s.exec("CALL pgchute.resume(" + s.rows("SELECT max(id) FROM pgchute.loads")[0] + ", workers => 2)")
	s.want("SELECT state, rows_loaded = (SELECT count(*) FROM t), error_code FROM pgchute.loads ORDER BY id DESC LIMIT 1", "done|t|<null>")
	s.wantAsCopy("t", path)
	s.wantNothingLeft()
}

// stopAtGate runs a load that is not atomic up to row 777, and cancels it.
func (s *session) stopAtGate(path, arguments string) {
	s.t.Helper()
	keeper, result := s.another(), make(chan error, 1)
	keeper.exec("SELECT pg_advisory_lock(7)")
	go func() { result <- s.loadWith(path, "atomic => false, "+arguments) }()
	keeper.await("SELECT count(*) > 0 " + atGate)
	keeper.await("SELECT rows_loaded >= 500 FROM pgchute.loads WHERE state = 'running'")
	wantError(s.t, keeper.try("CALL pgchute.resume($1)", keeper.rows("SELECT max(id) FROM pgchute.loads")[0]), "55006", "still running")
	keeper.exec("SELECT pg_cancel_backend(" + s.pid() + ")")
	wantError(s.t, <-result, "57014", "pgchute.resume(")
	keeper.openGate()
	s.want("SELECT state, rows_loaded = (SELECT count(*) FROM t) FROM pgchute.last_load()", "interrupted|t")
	s.wantNothingLeft()
}

func TestResumeLoadsEachRowAndRejectOnce(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, gatedTable), itemsWith(t, map[int]string{5: "a,", 776: "b,", 995: "c,"})
	s.stopAtGate(path, "workers => 3, max_errors => 3")
	s.exec("SET default_transaction_isolation = serializable")
	s.exec("CALL pgchute.resume(1)")
	s.want("SELECT count(*), count(DISTINCT id) FROM t", "997|997")
	s.want("SELECT raw FROM pgchute.rejects ORDER BY line", "a,", "b,", "c,")
	s.want("SELECT id, state, rows_read, rows_rejected, resumed_at > started_at FROM pgchute.last_load()", "1|done|1000|3|t")
	s.exec("CALL pgchute.resume(1)")
	s.wantNotice("already done")
	s.mustLoadWith(path, nightly)
	s.want("SELECT files_skipped FROM pgchute.last_load()", "1")
	s.wantNothingLeft()
}

func TestResumeReusesTheSettings(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "SET app.tenant = 'acme'; SET TimeZone = 'Asia/Tokyo'",
		gatedTable+"; ALTER TABLE t ADD tenant text DEFAULT current_setting('app.tenant'), ADD zone text DEFAULT current_setting('TimeZone')")
	s.stopAtGate(itemsFile(t), "workers => 1")
	other := s.another()
	other.exec("BEGIN; CALL pgchute.resume(1)")
	other.want("SELECT count(*), current_setting('TimeZone') FROM t WHERE zone = 'Asia/Tokyo'", "1000|UTC")
	other.exec("ROLLBACK")
	other.exec("CALL pgchute.resume(1, workers => 2)")
	s.want("SELECT tenant, zone, count(*) FROM t GROUP BY 1, 2", "acme|Asia/Tokyo|1000")
}

func TestResumeWithAHigherCap(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{505: "x,"})
	wantError(t, s.loadWith(path, "workers => 2, atomic => false"), "22P02", itemLine(505))
	wantError(t, s.try("CALL pgchute.resume(1)"), "22P02", itemLine(505))
	s.exec("CALL pgchute.resume(1, max_errors => 1)")
	s.want("SELECT count(*), count(DISTINCT id), (SELECT count(*) FROM pgchute.rejects) FROM t", "999|999|1")
}

func TestResumeWithACapBelowTheRejectsSoFar(t *testing.T) {
	for _, workers := range []string{"1", "2"} {
		s, path := newDatabase(t, gatedTable), itemsWith(t, map[int]string{5: "a,", 6: "b,"})
		s.stopAtGate(path, "workers => 2, max_errors => 2")
		for _, limit := range []string{"0", "1"} {
			err := s.try("CALL pgchute.resume(1, " + workers + ", max_errors => " + limit + ")")
			wantError(t, err, "22000", "more than "+limit+" rows are bad")
			s.want("SELECT state FROM pgchute.loads", "interrupted")
		}
		s.exec("CALL pgchute.resume(1, max_errors => 2)")
		s.want("SELECT count(*), count(DISTINCT id), (SELECT count(*) FROM pgchute.rejects) FROM t", "998|998|2")
	}
}

func TestResumeRefusesWhatCouldLoseRows(t *testing.T) {
	for why, change := range map[string]string{
		"changed":          "",
		"unlogged":         "ALTER TABLE t SET UNLOGGED",
		"columns of table": "ALTER TABLE t ALTER id TYPE bigint",
		"emptied":          "TRUNCATE t",
		"no longer exists": "DROP TABLE t; " + itemsTable,
	} {
		s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{905: "x,"})
		wantError(t, s.loadWith(path, "atomic => false"), "22P02")
		if s.exec(change); change == "" {
			if err := os.WriteFile(path, []byte(itemsCSV(nil)), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		before := s.rows("SELECT count(*) FROM t")
		wantError(t, s.try("CALL pgchute.resume(1, max_errors => 1)"), "55000", why)
		s.want("SELECT count(*) FROM t", before...)
		s.want("SELECT state FROM pgchute.loads", "interrupted")
		s.wantNothingLeft()
	}
}

func TestStepwiseLoadGoesOnWithOneWorkerAfterAWait(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int UNIQUE CHECK (id <> 9 OR pg_sleep(0.5) IS NOT NULL), note text, unbuffered float8 DEFAULT random())")
	s.mustLoadWith(itemsWith(t, map[int]string{500: "3,again"}), "workers => 2, atomic => false, max_errors => 1")
	s.wantNotice("going on with one worker")
	s.want("SELECT state, rows_loaded, rows_rejected, (SELECT count(*) FROM t) FROM pgchute.last_load()", "done|999|1|999")
	s.wantNothingLeft()
}

func TestResumeAfterAWorkerIsLostBetweenCommits(t *testing.T) {
	s := newDatabase(t, slowCommits)
	keeper, result := s.loadUpToCommit()
	keeper.exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	wantError(t, <-result, "40003", "only 1 of 2 workers", "resume(1)")
	s.want("SELECT state, rows_loaded = (SELECT count(*) FROM t) FROM pgchute.last_load()", "interrupted|t")
	s.wantNothingLeft()
	keeper.exec("SELECT pg_advisory_unlock(8)")
	s.wantResumed(itemsFile(t))
}

func TestCrashBetweenCommits(t *testing.T) {
	t.Parallel()
	s := newServer(t, nil, slowCommits)
	_, result := s.loadUpToCommit()
	s = s.crash()
	wantLost(t, <-result)
	s.want("SELECT state FROM pgchute.loads", "interrupted")
	s.wantResumed(itemsFile(t))
}

func TestCrashInMidLoad(t *testing.T) {
	t.Parallel()
	s, path := newServer(t, twoPhase, gatedTable+"; ALTER TABLE t ADD PRIMARY KEY (id)"), itemsFile(t)
	for arguments, state := range map[string]string{"atomic => true": "failed|f", "atomic => false": "interrupted|t", "mode => 'upsert'": "failed|f"} {
		keeper, result := s.another(), make(chan error, 1)
		keeper.exec("TRUNCATE t; SELECT pg_advisory_lock(7)")
		go func(s *session) { result <- s.loadWith(path, "workers => 2, "+arguments) }(s)
		keeper.await("SELECT count(*) > 0 " + atGate)
		s = keeper.crash()
		wantLost(t, <-result)
		s.want("SELECT state, EXISTS (TABLE t) FROM pgchute.loads ORDER BY id DESC LIMIT 1", state)
		s.wantResumed(path)
		if left, _ := filepath.Glob(filepath.Join(s.server.DataDir, "base/pgsql_tmp/*")); left != nil {
			t.Fatalf("left behind: %v", left)
		}
	}
}

// haltAfterDecision makes a load wait for advisory lock 9 between its decision and its first COMMIT PREPARED.
const haltAfterDecision = `DO $$ BEGIN EXECUTE regexp_replace(pg_get_functiondef('pgchute._commit'::regproc), 'BEGIN', 'BEGIN PERFORM pg_advisory_xact_lock_shared(9);'); END $$`

func TestTwoPhaseCommitIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s, path := newServer(t, twoPhase, slowCommits, haltAfterDecision), itemsFile(t)
	const terminateWorkers = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'pgchute'"
	for _, c := range []struct {
		name, lock, prepared, blow, state string
	}{
		{"crash while preparing", "8", "1", "crash", "failed"},
		{"caller lost while preparing", "8", "1", "SELECT pg_terminate_backend($caller, 60000)", "failed"},
		{"cancel while preparing", "8", "1", "SELECT pg_cancel_backend($caller)", "failed"},
		{"workers lost while preparing", "8", "1", terminateWorkers, "failed"},
		{"crash after the decision", "9", "2", "crash", "interrupted"},
		{"caller lost after the decision", "9", "2", "SELECT pg_terminate_backend($caller, 60000)", "interrupted"},
		{"workers and clerk lost after the decision", "9", "2", terminateWorkers + "; SELECT pg_advisory_unlock(9)", "done"},
	} {
		t.Log(c.name)
		caller := s.another()
		s.exec("TRUNCATE t; SELECT pg_advisory_lock(" + c.lock + ")")
		result := caller.startLoad(path, smallChunks, 2)
		s.await("SELECT count(*) = " + c.prepared + " AND EXISTS (SELECT FROM pg_locks WHERE NOT granted) FROM pg_prepared_xacts")
		if c.blow == "crash" {
			s = s.crash()
		} else {
			s.exec(strings.ReplaceAll(c.blow, "$caller", caller.pid()))
		}
		if err := <-result; (err == nil) != (c.state == "done") {
			t.Fatalf("got %v", err)
		}
		s.exec("SELECT pg_advisory_unlock_all()")
		s.await(noWorkers)
		s.want("SELECT state, (SELECT count(*) FROM t) = CASE state WHEN 'done' THEN 1000 ELSE 0 END FROM pgchute.loads ORDER BY id DESC LIMIT 1", c.state+"|t")
		s.wantResumed(path)
	}
}

func TestAnyLoadEndsOrphanedPreparedTransactions(t *testing.T) {
	t.Parallel()
	s, path := newServer(t, twoPhase, slowCommits+"; ALTER TABLE t ADD UNIQUE (id)"), itemsFile(t)
	s.exec("SELECT pg_advisory_lock(8)")
	result := s.another().startLoad(path, smallChunks, 2)
	s.await("SELECT count(*) = 1 FROM pg_prepared_xacts")
	s = s.crash()
	wantLost(t, <-result)
	s.mustLoad("t", path, "{}", 1)
	s.wantAsCopy("t", path)
	s.wantNothingLeft()

	// NOTIFY makes PREPARE fail in one worker only.
	s.exec("DROP TABLE t; CREATE TABLE t (id int CHECK (id <> 5 OR pg_notify('c', '') IS NOT NULL), note text)")
	s.mustLoad("t", path, smallChunks, 2)
	s.wantNotice("could not prepare")
	s.wantAsCopy("t", path)
	s.wantNothingLeft()
}

func TestUnwritableTemporaryFolder(t *testing.T) {
	t.Parallel()
	s := newServer(t, nil, itemsTable)
	if err := os.WriteFile(filepath.Join(s.server.DataDir, "base/pgsql_tmp"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	wantError(t, s.load("t", itemsFile(t), smallChunks, 2), "58030", "base/pgsql_tmp")
	s.wantFailedCleanly()
}

func TestFileReplacedAfterItsLastChunkIsRead(t *testing.T) {
	s, path := newDatabase(t, gatedTable), writeFile(t, "few.csv", "id,note\n1,a\n777,b\n")
	keeper, result := s.loadUpToGate(path, `{"chunk_size": 4}`, 2)
	if err := os.Rename(writeFile(t, "few.csv", "id,note\n2,a\n778,b\n"), path); err != nil {
		t.Fatal(err)
	}
	keeper.openGate()
	wantError(t, <-result, "55000", path)
	s.wantFailedCleanly()
}

func TestParallelLoadSurvivesACrashWithAsynchronousCommits(t *testing.T) {
	t.Parallel()
	s := newServer(t, map[string]string{"synchronous_commit": "off", "wal_writer_delay": "10s"}, itemsTable)
	path := itemsFile(t)
	s.mustLoadWith(path, "workers => 2")
	s = s.crash()
	s.want("SELECT state FROM pgchute.loads", "done")
	s.wantAsCopy("t", path)

	// Whichever chunks the crash takes, it takes their rows of the ledger too, whatever ids later transactions get.
	s.exec("DROP TABLE t; " + gatedTable + "; SELECT pg_advisory_lock(7)")
	result := s.another().startLoadWith(path, "workers => 2, atomic => false")
	s.await("SELECT rows_loaded >= 500 FROM pgchute.loads WHERE state = 'running'")
	s = s.crash()
	wantLost(t, <-result)
	s.exec("DO $$ BEGIN FOR n IN 1 .. 100 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$")
	s.wantResumed(path)
}
