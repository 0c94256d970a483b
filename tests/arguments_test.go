package tests

import (
	"strings"
	"testing"
)

func TestTruncateFromAnEmptyInputWarns(t *testing.T) {
	s, empty := newDatabase(t, itemsTable), writeFile(t, "empty.csv", "")
	s.mustLoadWith(empty, "mode => 'truncate'")
	s.wantNotice("min_rows of 1 would make that an error")
	s.mustLoadWith(empty, "mode => 'truncate', min_rows => 0")
	if notices := strings.Join(*s.notices, "\n"); strings.Contains(notices, "min_rows") {
		t.Errorf("warned despite min_rows => 0: %s", notices)
	}
	_, errs, status := runPgchute(t, s.database, "", "load", "--table", "t", "--mode", "truncate", "-")
	if status != 0 || !strings.Contains(errs, "WARNING") || !strings.Contains(errs, "--min-rows") {
		t.Errorf("status %d: %s", status, errs)
	}
}

func TestMinRowsRefusesChunksThatCommit(t *testing.T) {
	s := newDatabase(t, itemsTable)
	wantError(t, s.loadWith(itemsFile(t), "min_rows => 2, atomic => false"), "22023", "min_rows")
}

func TestLabelFindsALoadFromAnotherSession(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsWith(t, map[int]string{505: "x,"})
	wantError(t, s.loadWith(path, "workers => 2, atomic => false, label => 'it''s mine'"), "22P02")
	s.exec("SELECT pgchute.copy('t', $1, label => 'other')", writeFile(t, "one.csv", "id,note\n0,a\n"))
	other := s.another()
	other.exec("CALL pgchute.resume(1, max_errors => 1)")
	other.want("SELECT label, state, rows_loaded FROM pgchute.loads ORDER BY id", "it's mine|done|999", "other|done|1")
}
