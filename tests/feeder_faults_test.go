package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// walledTable is gatedTable with a gate for every row from 1500 on, so that all workers stop, and the feeder with them.
var walledTable = strings.Replace(gatedTable, "id = 777", "id >= 1500", 1)

const controlSession = `FROM pg_stat_activity
	WHERE datname = current_database() AND application_name = 'pgchute' AND query LIKE '%''feed''%'`

// loadUpToWall starts a fed load with two workers, and returns once they and the feeder wait.
func (s *session) loadUpToWall() (keeper *session, result <-chan error) {
	s.t.Helper()
	keeper, result = s.loadUpToGate(packedItems(s.t, plainItems(1, 4000)), `{"chunk_size": 4000}`, 2)
	keeper.await("SELECT count(*) = 2 " + atGate)
	keeper.awaitThat("the feeder is as far ahead as it may be", func() bool { return len(s.pieces()) == 5 })
	return keeper, result
}

func (s *session) pieces() []string {
	pieces, _ := filepath.Glob(filepath.Join(s.folders()[0], "piece.*"))
	return pieces
}

func (s *session) killFeeder() {
	s.t.Helper()
	for _, pid := range s.sidecars() {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if strings.Contains(string(command), "\x00feed\x00") {
			if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
				s.t.Fatal(err)
			}
			return
		}
	}
	s.t.Fatal("no feeder is running")
}

func TestFeederWaitsForTheWorkers(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, walledTable)
	keeper, result := s.loadUpToWall()
	keeper.want("SELECT rows_read >= 1499, bytes_read > 0 FROM pgchute.progress WHERE pid = "+s.pid(), "t|t")
	if pieces := s.pieces(); len(pieces) > 5 || slices.Contains(pieces, filepath.Join(s.folders()[0], "piece.0")) {
		t.Errorf("the folder holds %q", pieces)
	}
	keeper.openGate()
	if err := <-result; err != nil {
		t.Fatal(err)
	}
	s.want("SELECT count(*), count(DISTINCT id) FROM t", "4000|4000")
	s.wantNothingLeft()
}

func TestFeederEndsWithItsLoad(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, walledTable)
	for _, c := range []struct{ blow, code, words string }{
		{"SELECT pg_cancel_backend(" + s.pid() + ")", "57014", ""},
		{"SELECT pg_cancel_backend(pid) " + controlSession, "57014", ""},
		{"SELECT pg_terminate_backend(pid, 60000) " + controlSession, "", ""},
		{"", "38000", "feeds the workers"},
	} {
		keeper, result := s.loadUpToWall()
		if c.blow == "" {
			s.killFeeder()
		} else {
			keeper.want(c.blow, "t")
		}
		keeper.openGate()
		wantError(t, <-result, c.code, c.words)
		s.wantFailedCleanly()
	}
}

func TestFeederEndsWithItsCaller(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, walledTable)
	keeper, result := s.loadUpToWall()
	keeper.exec("SELECT pg_terminate_backend(" + s.pid() + ", 60000)")
	wantError(t, <-result, "57P01")
	keeper.await(noWorkers)
	keeper.await("SELECT state = 'failed' FROM pgchute.loads")
	s.awaitThat("nothing is left", func() bool { return s.sidecars() == nil && s.folders() == nil })
}

func TestFedLoadStartsOverAfterAWait(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	// The first two pieces go to different workers, and share a key.
	path := packedItems(t, strings.Replace(plainItems(1, 3000), "\n200,", "\n1,", 1))
	wantError(t, s.loadWith(path, "workers => 2"), "23505", "line 201")
	s.wantFailedCleanly()
	s.mustLoadWith(path, "workers => 2, max_errors => 1")
	s.want("SELECT rows_loaded, rows_rejected, (SELECT count(*) FROM t) FROM pgchute.last_load()", "2999|1|2999")
	s.wantNothingLeft()
}

func TestFeederFindsTheFolderFull(t *testing.T) {
	// It is not parallel, for the reason in TestFullTemporaryFolder.
	s, path := newDatabase(t, itemsTable), packedItems(t, itemsCSV(nil))
	for _, full := range []string{"piece.3", "new.task.3"} {
		s.fillDiskUnder(full)
		wantError(t, s.loadWith(path, "workers => 2"), "53100", "no space left on device", "base/pgsql_tmp")
		s.wantFailedCleanly()
	}
}
