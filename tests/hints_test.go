package tests

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// wantOnlySafeWays checks the hint of a load that has rows in t and cannot be resumed, also in the history.
func (s *session) wantOnlySafeWays(err error, code string) {
	s.t.Helper()
	rows := s.rows("SELECT count(*) FROM t")[0]
	e := wantError(s.t, err, code, "committed "+rows+" rows", "cannot be resumed", "pgchute.forget(1)", "insert_new")
	if rows == "0" || strings.Contains(e.Hint, "resume(") || strings.Contains(e.Hint, "Load it again") {
		s.t.Fatalf("%s rows, hint %q", rows, e.Hint)
	}
	s.want("SELECT error_hint FROM pgchute.loads", e.Hint)
}

func overwrite(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestHintAfterABadRowLoadsTheRest(t *testing.T) {
	for _, caps := range []string{"max_errors => 0", "max_error_percent => 0.01"} {
		s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{905: "x,"})
		e := wantError(t, s.loadWith(path, "workers => 2, atomic => false, "+caps), "22P02", "files are unchanged")
		s.exec(regexp.MustCompile(`CALL pgchute\.resume\(.*?\)`).FindString(e.Hint))
		s.want("SELECT count(*), count(DISTINCT id) FROM t", "999|999")
	}
}

func TestHintWhenAChangeRulesOutResume(t *testing.T) {
	for _, change := range []string{"", "ALTER TABLE t ADD more int"} {
		s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{905: "x,"})
		wantError(t, s.loadWith(path, "workers => 2, atomic => false"), "22P02")
		if s.exec(change); change == "" {
			overwrite(t, path, itemsCSV(nil))
		}
		s.wantOnlySafeWays(s.try("CALL pgchute.resume(1)"), "55000")
	}
}

func TestHintWhenAFileChangesDuringTheLoad(t *testing.T) {
	s, path := newDatabase(t, gatedTable), itemsFile(t)
	keeper := s.another()
	keeper.exec("SELECT pg_advisory_lock(7)")
	result := s.startLoadWith(path, "workers => 1, atomic => false")
	keeper.await("SELECT count(*) > 0 " + atGate)
	overwrite(t, path, itemsCSV(nil)+"1001,more\n")
	keeper.openGate()
	s.wantOnlySafeWays(<-result, "55000")
}

func TestHintForAnUnloggedTable(t *testing.T) {
	s := newDatabase(t, itemsTable, "ALTER TABLE t SET UNLOGGED")
	s.wantOnlySafeWays(s.loadWith(itemsWith(t, map[int]string{905: "x,"}), "atomic => false"), "22P02")
}

func TestHintForAPipe(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{905: "x,"})
	pipe := path + ".fifo"
	if err := syscall.Mkfifo(pipe, 0o644); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	// The load may close the pipe before the end.
	go func() { _ = os.WriteFile(pipe, content, 0) }()
	s.wantOnlySafeWays(s.loadWith(pipe, "atomic => false"), "22P02")
}
