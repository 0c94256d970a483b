package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// script returns a copy of one of extension-scripts that the server's OS user can read.
func script(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../extension-scripts", name))
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, name, string(content))
}

// wantRun checks a program's exit status, and that its output or errors hold the words.
func (s *session) wantRun(status int, words, name string, args ...string) {
	s.t.Helper()
	if out, errs, got := runProgram(s.t, s.database, "", name, args...); got != status || !strings.Contains(out+errs, words) {
		s.t.Fatalf("%s %q: status %d, want %d and %q in:\n%s%s", name, args, got, status, words, out, errs)
	}
}

const awkwardTable = `"it's a ""t"" $x"`

func TestPsqlScripts(t *testing.T) {
	for _, name := range []string{"load.psql", "load-client.psql"} {
		s := newDatabase(t, "CREATE TABLE "+awkwardTable+" (id int PRIMARY KEY, note text, extra text DEFAULT 'x')")
		run := func(status int, words, content string, variables ...string) {
			t.Helper()
			args := []string{"-X", "-f", script(t, name), "-v", "table=" + awkwardTable, "-v", "source=" + writeFile(t, `it's "a" $HOME \.csv`, content)}
			for _, variable := range variables {
				args = append(args, "-v", variable)
			}
			s.wantRun(status, words, "psql", args...)
		}
		const options = `options={"null_if": ["n'a", "$-"], "columns": ["id", "note"], "header": true}`
		run(0, "", "note;id\nn'a;1\n$-;2\né;3\n", options)
		run(3, "line 3", "id,note\n4,a\n5,\"b\n", options)
		run(3, "set the variables", "", "table=")
		s.want("SELECT * FROM "+awkwardTable+" ORDER BY id", "1|<null>|x", "2|<null>|x", "3|é|x")
		if name == "load.psql" {
			run(0, "done", "id,note\n1,new\nx,bad\n", "mode=upsert", "key=id", "workers=2", "max_errors=1")
			s.want("SELECT rows_updated, rows_rejected FROM pgchute.loads ORDER BY id DESC LIMIT 1", "1|1")
		}
	}
}

func TestPartsScript(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT early CHECK (id <> 500), note text)")
	parts, path := script(t, "parts.sh"), writeFile(t, "it's $HOME.csv", itemsCSV(nil))
	s.wantRun(1, "Usage", "sh", parts, "many", "t", path)
	s.wantRun(1, "ONLY='2'", "sh", parts, "3", "t", "--delimiter", ",", path)
	s.want("SELECT count(*) BETWEEN 600 AND 700 FROM t", "t")
	s.exec("ALTER TABLE t DROP CONSTRAINT early")
	s.wantRun(0, "", "env", "ONLY=2", "sh", parts, "3", "t", path)
	s.wantAsCopy("t", path)
}

func TestNightlyProcedure(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT early CHECK (id <> 900), note text)")
	s.wantRun(0, "CREATE PROCEDURE", "psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", script(t, "nightly.sql"))
	dir, put := dropFolder(t, "drop")
	night := func(rows string) {
		t.Helper()
		s.exec("CALL load_drop_folder('t', $1, $2, max_errors => 1)", dir, smallChunks)
		s.want("SELECT count(*), count(DISTINCT id) FROM t", rows+"|"+rows)
		s.wantNothingLeft()
	}
	night("0")
	wantError(t, s.loadWith(put("a.csv", plainItems(1, 1000)), "atomic => false"), "23514")
	s.exec("ALTER TABLE t DROP CONSTRAINT early")
	put("b.csv", plainItems(1001, 2000)+"x,bad\n")
	put(".c.csv", "still being written")
	night("2000")
	s.want("SELECT files, files_skipped, rows_rejected, serial_reason LIKE '%written%' IS TRUE FROM pgchute.last_load()", "1|1|1|f")
	night("2000")
}
