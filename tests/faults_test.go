package tests

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

// gatedTable makes whoever inserts row 777 wait for advisory lock 7, so that a test can act in mid-load.
const gatedTable = `CREATE FUNCTION gate(id int) RETURNS boolean LANGUAGE plpgsql AS
	'BEGIN IF id = 777 THEN PERFORM pg_advisory_xact_lock_shared(7); END IF; RETURN true; END';
	CREATE TABLE t (id int CHECK (gate(id)), note text)`

const atGate = `FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// startLoad runs a load in the background. The session must not be used until its result is in.
func (s *session) startLoad(path, options string, workers int) <-chan error {
	result := make(chan error, 1)
	go func() { result <- s.load("t", path, options, workers) }()
	return result
}

// loadUpToGate starts a load and returns once it waits at the gate, which the returned session holds.
func (s *session) loadUpToGate(path, options string, workers int) (keeper *session, result <-chan error) {
	keeper = s.another()
	keeper.exec("SELECT pg_advisory_lock(7)")
	result = s.startLoad(path, options, workers)
	keeper.await("SELECT count(*) > 0 " + atGate)
	return keeper, result
}

func (s *session) openGate() { s.exec("SELECT pg_advisory_unlock(7)") }

func (s *session) wantFailedCleanly() {
	s.t.Helper()
	s.want("SELECT state, (SELECT count(*) FROM t) FROM pgchute.last_load()", "failed|0")
	s.wantNothingLeft()
}

func TestNothingShowsUntilEveryWorkerHasSucceeded(t *testing.T) {
	s := newDatabase(t, gatedTable)
	keeper, result := s.loadUpToGate(itemsFile(t), smallChunks, 3)
	keeper.await("SELECT count(*) = 2 FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'")
	keeper.want("SELECT state, workers, (SELECT count(*) FROM t) FROM pgchute.loads", "running|3|0")
	keeper.openGate()
	if err := <-result; err != nil {
		t.Fatal(err)
	}
	keeper.want("SELECT state, (SELECT count(*) FROM t) FROM pgchute.loads", "done|1000")
}

func TestCancel(t *testing.T) {
	for _, workers := range []int{1, 3} {
		s := newDatabase(t, gatedTable)
		keeper, result := s.loadUpToGate(itemsFile(t), smallChunks, workers)
		keeper.exec("SELECT pg_cancel_backend(" + s.pid() + ")")
		wantError(t, <-result, "57014")
		s.wantFailedCleanly()
	}
}

func TestStatementTimeout(t *testing.T) {
	s := newDatabase(t, gatedTable)
	connect(t, s.database).exec("SELECT pg_advisory_lock(7)")
	s.exec("SET statement_timeout = '1s'")
	err := s.load("t", itemsFile(t), smallChunks, 2)
	s.exec("RESET statement_timeout")
	wantError(t, err, "57014", "statement timeout")
	s.wantFailedCleanly()
}

// The outcome depends on when the cancel lands, but must be whole and truthful wherever that is.
func TestCancelAtAnyMoment(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	for delay, finished := 1, 0; finished < 3; delay += 2 + delay/12 {
		s.exec("TRUNCATE t")
		s.exec("SET statement_timeout = " + strconv.Itoa(delay))
		err := s.load("t", path, `{"chunk_size": 6000}`, 2)
		for s.try("RESET statement_timeout") != nil {
		}
		rows := s.rows("SELECT count(*) FROM t")[0]
		if err != nil {
			wantError(t, err, "57014")
		}
		if rows == "0" && err != nil {
			continue
		}
		finished++
		s.want("SELECT state, (SELECT count(*) FROM t) FROM pgchute.last_load()", "done|1000")
	}
	s.want("SELECT public.dblink_get_connections()", "<null>")
	s.await(noWorkers)
}

func TestWorkerTerminatedOrCancelled(t *testing.T) {
	for _, blow := range []string{
		"SELECT pg_terminate_backend(pid) " + atGate,
		"SELECT pg_cancel_backend(pid) " + atGate,
		// One that has finished, and waits to commit.
		"SELECT pg_terminate_backend(min(pid), 60000) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'",
	} {
		s := newDatabase(t, gatedTable)
		keeper, result := s.loadUpToGate(itemsFile(t), smallChunks, 3)
		keeper.await("SELECT count(*) = 2 FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction' AND state_change < clock_timestamp() - '100 ms'::interval")
		keeper.exec(blow)
		keeper.openGate()
		wantError(t, <-result, "")
		s.wantFailedCleanly()
	}
}

func TestCallerTerminated(t *testing.T) {
	s, path := newDatabase(t, gatedTable), itemsFile(t)
	keeper, result := s.loadUpToGate(path, smallChunks, 3)
	keeper.exec("SELECT pg_terminate_backend(" + s.pid() + ", 60000)")
	wantError(t, <-result, "57P01")
	keeper.await(noWorkers)
	keeper.await("SELECT state = 'failed' FROM pgchute.loads")
	keeper.want("SELECT count(*) FROM t", "0")
	// The next load removes the folder.
	keeper.mustLoad("t", path, "{}", 1)
	s.awaitThat("no process is left", func() bool { return s.sidecars() == nil })
	if left := s.folders(); left != nil {
		t.Fatalf("left behind: %v", left)
	}
}

// longFile is too long for a pipe, so its emitters are still running when row 777 waits at the gate.
func longFile(t *testing.T) string {
	return writeFile(t, "long.csv", itemsCSV(nil)+strings.Repeat("0,"+strings.Repeat("x", 997)+"\n", 8000))
}

const longChunks = `{"chunk_size": "4MB"}`

func TestSidecarKilled(t *testing.T) {
	for _, workers := range []int{1, 2} {
		s, path := newDatabase(t, gatedTable), longFile(t)
		keeper, result := s.loadUpToGate(path, longChunks, workers)
		for _, pid := range s.sidecars() {
			if command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); strings.Contains(string(command), `"number": 0`) {
				process, _ := os.FindProcess(pid)
				if err := process.Kill(); err != nil {
					t.Fatal(err)
				}
			}
		}
		keeper.openGate()
		wantError(t, <-result, "38000", path, "ended before its chunk was complete")
		s.wantFailedCleanly()
	}
}

func TestFileCutShortInMidLoad(t *testing.T) {
	s, path := newDatabase(t, gatedTable), longFile(t)
	keeper, result := s.loadUpToGate(path, longChunks, 2)
	if err := os.Truncate(path, int64(len(itemsCSV(nil))+3000*1000)); err != nil {
		t.Fatal(err)
	}
	keeper.openGate()
	wantError(t, <-result, "55000", path)
	s.wantFailedCleanly()
}

func TestDuplicateKeyAcrossWorkersFailsAndDoesNotHang(t *testing.T) {
	for _, key := range []string{"UNIQUE", "UNIQUE DEFERRABLE INITIALLY DEFERRED"} {
		s := newDatabase(t, fmt.Sprintf("CREATE TABLE t (id int %s, note text)", key))
		// The first two chunks always go to different workers.
		err := s.load("t", itemsWith(t, map[int]string{200: "3,again"}), smallChunks, 2)
		s.wantNotice("wait for each other")
		if key == "UNIQUE" {
			wantError(t, err, "23505", itemLine(200), `value "3"`)
			s.wantFailedCleanly()
		} else {
			wantError(t, err, "23505", "(id)=(3)")
			s.want("SELECT count(*) FROM t", "0")
			s.wantNothingLeft()
		}
	}
}

func TestAlterTableQueuedBehindTheLoad(t *testing.T) {
	s := newDatabase(t, gatedTable+` PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (778); CREATE TABLE high PARTITION OF t DEFAULT`)
	// The ALTER waits for the caller, which has read the table. The worker that reaches it then waits for the ALTER.
	keeper, result := s.loadUpToGate(writeFile(t, "few.csv", "id,note\n1,a\n777,b\n778,c\n"), `{"chunk_size": 5}`, 2)
	altered := make(chan error, 1)
	third := connect(t, s.database)
	go func() { altered <- third.try("ALTER TABLE t ADD extra int") }()
	keeper.await("SELECT cardinality(pg_blocking_pids(" + third.pid() + ")) > 0")
	keeper.openGate()
	for _, done := range []<-chan error{result, altered} {
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
	s.want("SELECT id, extra FROM t ORDER BY id", "1|<null>", "777|<null>", "778|<null>")
}

func TestWorkerBehindALockThatWaitsForTheCaller(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent SELECT generate_series(1, 1000);
		CREATE TABLE t (id int REFERENCES parent, note text)`)
	keeper, third := connect(t, s.database), connect(t, s.database)
	keeper.exec("SELECT pg_advisory_lock(7)")
	result, altered := make(chan error, 1), make(chan error, 1)
	load := callLoad(itemsFile(t))
	go func() {
		result <- s.try("DO $p$ BEGIN PERFORM FROM parent; PERFORM pg_advisory_xact_lock_shared(7); " + load + "; END $p$")
	}()
	keeper.await("SELECT count(*) > 0 " + atGate)
	go func() { altered <- third.try("ALTER TABLE parent ADD extra int") }()
	keeper.await("SELECT cardinality(pg_blocking_pids(" + third.pid() + ")) > 0")
	keeper.openGate()
	for _, done := range []<-chan error{result, altered} {
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	}
	s.wantNotice("wait for each other")
	s.want("SELECT state, workers, (SELECT count(*) FROM t) FROM pgchute.loads", "done|1|1000")
	s.wantNothingLeft()
}

func TestYoungerOfTwoDeadlockedLoadsFails(t *testing.T) {
	older := newDatabase(t, gatedTable+"; ALTER TABLE t ADD UNIQUE (id)")
	younger := connect(t, older.database)
	// Each load's first worker takes one key and finishes. Its second passes the gate and wants the other key.
	const options = `{"chunk_size": 10}`
	keeper, first := older.loadUpToGate(writeFile(t, "a.csv", "id,note\n1,aaaaaaaaaaaa\n777,\n2,a\n"), options, 2)
	keeper.exec(`CREATE OR REPLACE FUNCTION gate(id int) RETURNS boolean LANGUAGE plpgsql AS
		'BEGIN IF id IN (777, 778) THEN PERFORM pg_advisory_xact_lock_shared(7); END IF; RETURN true; END'`)
	second := younger.startLoad(writeFile(t, "b.csv", "id,note\n2,bbbbbbbbbbbb\n778,\n1,b\n"), options, 2)
	keeper.await("SELECT count(*) = 2 " + atGate)
	keeper.await("SELECT count(*) = 2 FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction' AND query LIKE '%run_task%'")
	keeper.openGate()
	wantError(t, <-second, "40P01", "older load")
	if err := <-first; err != nil {
		t.Fatal(err)
	}
	older.want("SELECT id, left(note, 1) FROM t ORDER BY id", "1|a", "2|a", "777|<null>")
	older.wantNothingLeft()
	younger.wantNothingLeft()
}

// slowCommits makes the COMMIT of whoever inserts row 1 wait for advisory lock 8, in a deferred trigger.
const slowCommits = `CREATE TABLE side (n int);
	CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(8); RETURN NULL; END';
	CREATE CONSTRAINT TRIGGER late AFTER INSERT ON side DEFERRABLE FOR EACH ROW EXECUTE FUNCTION wait();
	CREATE FUNCTION arm(id int) RETURNS boolean LANGUAGE plpgsql AS
	'BEGIN IF id = 1 THEN SET CONSTRAINTS late DEFERRED; INSERT INTO side VALUES (1); END IF; RETURN true; END';
	CREATE TABLE t (id int CHECK (arm(id)), note text)`

// loadUpToCommit returns once one worker has committed, and the other waits to.
func (s *session) loadUpToCommit() (keeper *session, result <-chan error) {
	keeper = s.another()
	keeper.exec("SELECT pg_advisory_lock(8)")
	result = s.startLoad(itemsFile(s.t), smallChunks, 2)
	keeper.await("SELECT count(*) > 0 FROM t")
	keeper.await("SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND query = 'COMMIT' AND wait_event = 'advisory'")
	keeper.want("SELECT state FROM pgchute.loads", "committing")
	return keeper, result
}

func TestCancelWhileCommittingLetsTheLoadFinish(t *testing.T) {
	s := newDatabase(t, slowCommits)
	keeper, result := s.loadUpToCommit()
	keeper.exec("SELECT pg_cancel_backend(" + s.pid() + "), pg_advisory_unlock(8)")
	if err := <-result; err != nil {
		t.Fatal(err)
	}
	s.wantNotice("is complete despite")
	s.want("SELECT state, (SELECT count(*) FROM t) FROM pgchute.last_load()", "done|1000")
	s.wantNothingLeft()
}
