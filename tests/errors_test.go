package tests

import (
	"fmt"
	"strings"
	"testing"
)

func TestBadRowNamesItsPlaceAndLeavesNoRows(t *testing.T) {
	s := newDatabase(t, `CREATE DOMAIN short AS varchar(30) CHECK (VALUE <> 'banned');
		CREATE TABLE t (id int NOT NULL CONSTRAINT positive CHECK (id > 0), note short); CREATE UNIQUE INDEX once ON t (id)`)
	for _, c := range []struct {
		name, row, code string
		words           []string
	}{
		{"syntax", "12x,a", "22P02", []string{`column "id"`, `value "12x"`}},
		{"range", "99999999999,a", "22003", []string{`column "id"`, `value "99999999999"`}},
		{"length", "777," + strings.Repeat("n", 31), "22001", []string{`column "note"`, `value "nnn`}},
		{"domain", "777,banned", "23514", []string{`column "note"`, `value "banned"`}},
		{"not null", ",a", "23502", []string{`column "id"`, "value NULL"}},
		{"check", "-5,a", "23514", []string{`column "id"`, `value "-5"`}},
		{"unique", "776,a", "23505", []string{`column "id"`, `value "776"`}},
		{"short row", "777", "22P04", []string{`column "note"`, "missing data"}},
		{"long row", "777,a,b", "22P04", []string{"extra data"}},
		{"quote", `777,"a"b`, "22P04", []string{`column "note"`, "closing quote"}},
		{"encoding", "777,\xff", "22021", []string{`column "note"`, "UTF-8"}},
	} {
		for _, workers := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s/%d", c.name, workers), func(t *testing.T) {
				s, path := s.in(t), itemsWith(t, map[int]string{777: c.row})
				e := wantError(t, s.load("t", path, smallChunks, workers), c.code)
				for _, word := range append(c.words, path, itemLine(777)) {
					if !strings.Contains(e.Message, word) {
						t.Fatalf("%q is not in %q", word, e.Message)
					}
				}
				s.want("SELECT state, error_code, rows_loaded, (SELECT count(*) FROM t) FROM pgchute.last_load()", "failed|"+c.code+"|0|0")
				s.wantNothingLeft()
			})
		}
	}
}

func TestBadRowLateInTheTextLane(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (day date NOT NULL, note text)")
	good := strings.Repeat("2020-01-01,\"a\nb\"\n", 100)
	path := writeFile(t, "days.csv", "day,note\n"+good+good+"epoch,x\n\n"+good[:17*5]+",late\n"+good)
	for _, workers := range []int{1, 2} {
		wantError(t, s.load("t", path, smallChunks, workers), "23502", `line 414, column "day"`)
	}
}

func TestErrorKeepsItsColumnAndConstraintFields(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT positive CHECK (id > 0), note text)")
	e := wantError(t, s.load("t", itemsWith(t, map[int]string{500: "-1,a"}), smallChunks, 2), "23514", "Failing row contains")
	if e.ColumnName != "id" || e.ConstraintName != "positive" {
		t.Fatalf("column %q, constraint %q", e.ColumnName, e.ConstraintName)
	}
}

func TestFirstBadRowInTheFileIsReported(t *testing.T) {
	s := newDatabase(t, itemsTable)
	path := itemsWith(t, map[int]string{301: "first,a", 302: "302", 402: "x,a", 403: "y,a", 501: "z,a"})
	for range 3 {
		wantError(t, s.load("t", path, smallChunks, 4), "22P02", itemLine(301)+",", "first")
	}
}

func TestErrorWithNoRowGivesTheChunksLines(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE parent AS SELECT generate_series(1, 999) AS id; ALTER TABLE parent ADD PRIMARY KEY (id);
		CREATE TABLE t (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED, note text)`)
	path := itemsFile(t)
	wantError(t, s.load("t", path, smallChunks, 2), "23503", path, "(id)=(1000)", "to 1101.")
	s.exec("ALTER TABLE t ALTER CONSTRAINT t_id_fkey NOT DEFERRABLE")
	wantError(t, s.load("t", path, "{}", 1), "23503", path, "lines 2 to 1101.")
	s.want("SELECT count(*) FROM t", "0")
}

func TestRefusals(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	for _, c := range []struct {
		source, options string
		workers         int
		code            string
		words           []string
	}{
		{path + ".gone", "{}", 0, "58P01", []string{path + ".gone", "server", "OS user " + server.User}},
		{"items.csv", "{}", 0, "42602", []string{"absolute"}},
		{path, `{"delimeter": ";"}`, 0, "22023", []string{"delimeter", "delimiter"}},
		{path, `{"header": "maybe"}`, 0, "22023", []string{"header", "true or false"}},
		{path, `["header"]`, 0, "22023", []string{"JSON object"}},
		{path, `{"columns": ["nte"]}`, 0, "42703", []string{"nte", "note"}},
		{path, "{}", -1, "22023", []string{"workers"}},
	} {
		wantError(t, s.load("t", c.source, c.options, c.workers), c.code, c.words...)
	}
	wantError(t, s.try("CALL pgchute.load('t', NULL)"), "22004")
	s.want("SELECT count(*), count(*) FILTER (WHERE state = 'failed') FROM pgchute.loads", "6|6")
	s.wantNothingLeft()
}

func TestErrorsInOtherDatabaseEncodings(t *testing.T) {
	for _, encoding := range []string{"LATIN1", "SQL_ASCII"} {
		s := createDatabase(t, "TEMPLATE template0 ENCODING "+encoding, `CREATE EXTENSION pgchute CASCADE; CREATE TABLE "café" (id int, note text)`)
		path := itemsWith(t, map[int]string{777: "x" + strings.Repeat("é", 80) + ",a"})
		for _, workers := range []int{1, 2} {
			wantError(t, s.load(`"café"`, path, smallChunks, workers), "22P02", itemLine(777), `column "id"`, `integer: "xéé`)
		}
	}
}

func TestMissingOrMismatchedProgram(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	s.exec(`DO $$ BEGIN EXECUTE replace(pg_get_functiondef('pgchute._command'::regproc), '''sidecar'', ''', '''sidecar'', ''9'); END $$`)
	wantError(t, s.load("t", path, "{}", 0), "55000", "version 9")
	s.exec("CREATE OR REPLACE FUNCTION pgchute._program() RETURNS text RETURN '/nowhere/pgchute'")
	wantError(t, s.load("t", path, "{}", 0), "38000", "could not run", "/nowhere/pgchute")
}

// A server needs a locale installed to speak another language, so these messages stand in for its own.
func TestConstraintsAreFoundInAnyQuotationMarks(t *testing.T) {
	for _, encoding := range []string{"UTF8", "LATIN1", "SQL_ASCII"} {
		s := createDatabase(t, "TEMPLATE template0 ENCODING "+encoding,
			"CREATE EXTENSION pgchute CASCADE; CREATE TABLE t (id int, note text CONSTRAINT short CHECK (note < 'b'))")
		for _, marks := range [][2]string{{`"`, `"`}, {"»", "«"}, {"«", "»"}, {"« ", " »"}} {
			quote := func(name string) string { return " - " + marks[0] + name + marks[1] }
			s.want("SELECT pgchute._names_in_message('t', '23514', '"+quote("t")+quote("short")+"')",
				`{"column": "note", "constraint": "short"}`)
			s.want("SELECT pgchute._names_in_message('t', '23502', '"+quote("id")+quote("t")+"')",
				`{"column": "id", "constraint": null}`)
		}
	}
}
