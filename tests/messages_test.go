package tests

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// PL/pgSQL always adds the line that raises an error. A function in SQL around it may add one more.
func TestErrorsHaveNoTrailOfContext(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT positive CHECK (id > 0), note text)")
	files := strings.NewReplacer(
		"$bad", cluster.Literal(itemsWith(t, map[int]string{777: "-5,a"})),
		"$wide", cluster.Literal(itemsWith(t, map[int]string{777: "777,a,b"})),
		"$chunks", cluster.Literal(smallChunks))
	for _, c := range []struct {
		call, code         string
		lines              int
		hasDetail, hasHint bool
	}{
		{"CALL pgchute.load('t', $bad)", "23514", 1, true, false},
		{"CALL pgchute.load('t', $bad, $chunks, workers => 2)", "23514", 1, true, false},
		{"CALL pgchute.load('t', $wide)", "22P04", 1, false, true},
		{"CALL pgchute.load('t', NULL)", "22004", 1, false, false},
		{"CALL pgchute.resume(1)", "23514", 1, true, false},
		{"CALL pgchute.resume(999)", "", 1, false, false},
		{"SELECT pgchute.copy('t', $bad)", "23514", 1, true, false},
		{"SELECT pgchute.forget(999)", "", 1, false, false},
		{"SELECT * FROM pgchute.describe($wide)", "22P04", 1, false, true},
		{"SELECT pgchute.create_table('u', $wide)", "22P04", 1, false, true},
		{"SELECT pgchute.attach('u', $wide)", "22P04", 1, false, true},
		{"SELECT pgchute.adopt('t')", "42809", 1, false, false},
		{"SELECT pgchute.detach('t')", "42809", 1, false, false},
		{"SELECT pgchute.estimate('t')", "42809", 1, false, false},
		{`SELECT * FROM pgchute.check('t', $bad, '{"where": 1}')`, "22023", 2, false, true},
	} {
		e := wantError(t, s.try(files.Replace(c.call)), c.code)
		if strings.Count(e.Where, "\n") >= c.lines || (e.Detail != "") != c.hasDetail || (e.Hint != "") != c.hasHint {
			t.Errorf("%s: got %+v", c.call, e)
		}
		if c.code == "23514" && (e.ColumnName != "id" || e.ConstraintName != "positive") {
			t.Errorf("%s: got column %q and constraint %q", c.call, e.ColumnName, e.ConstraintName)
		}
	}
}

func TestASmallLoadSaysOnlyWhatItLoaded(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	for _, c := range []struct{ before, mode string }{{"SELECT", "append"}, {"SELECT", "truncate"}, {"BEGIN", "append"}} {
		s.exec(c.before)
		s.exec("CALL pgchute.load('t', $1, mode => $2)", path, c.mode)
		if said := *s.notices; len(said) != 1 || !strings.Contains(said[0], "loaded 1000 rows") {
			t.Errorf("%v: it says %q", c, said)
		}
		s.want("SELECT serial_reason IS NOT NULL FROM pgchute.last_load()", "t")
	}
	s.exec("COMMIT")
	if said, failed := saidByClient(s, path, nil, 0); failed || strings.Contains(strings.TrimSpace(said), "\n") {
		t.Errorf("the client says %q", said)
	}
}

func TestOnlyANearNameIsSuggested(t *testing.T) {
	db, path := newDatabase(t, itemsTable), itemsFile(t)
	own := func(column, option string) map[string]any {
		return map[string]any{"column_options": map[string]any{column: map[string]any{option: "x"}}}
	}
	for _, c := range []struct {
		options map[string]any
		near    bool
	}{
		{map[string]any{"delimeter": ","}, true}, {map[string]any{"where": "x"}, false},
		{own("note", "nul_if"), true}, {own("note", "colour"), false},
		{own("notes", "null_if"), true}, {own("colour", "null_if"), false},
	} {
		for _, load := range []func(*session, string, map[string]any, int) (string, bool){saidBySQL, saidByClient} {
			said, failed := load(db, path, c.options, 0)
			if !failed || (strings.Contains(said, "did you mean") || strings.Contains(said, "nearest")) != c.near {
				t.Errorf("%v: it says %s", c.options, said)
			}
		}
	}
}
