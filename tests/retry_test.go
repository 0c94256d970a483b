package tests

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

const openRejects = `
	SELECT concat_ws(' ', regexp_replace(file, '.*/', ''), line) FROM pgchute.rejects JOIN pgchute.loads ON id = load_id
	WHERE retried_by IS NULL AND state = 'done' ORDER BY 1`

// loadAndRemove loads files into t with any number of rejects, removes them, and returns the load's id.
func (s *session) loadAndRemove(files map[string]string, options, arguments string) string {
	s.t.Helper()
	dir := folderOf(s.t, files)
	s.exec("CALL pgchute.load('t', $1, $2, max_errors => -1"+arguments+")", dir, cmp.Or(options, "{}"))
	if err := os.RemoveAll(dir); err != nil {
		s.t.Fatal(err)
	}
	return s.rows("SELECT id FROM pgchute.last_load()")[0]
}

// Each reject is read as its file was, though the file is gone and the rejects alone would suggest otherwise.
func TestRetryReadsRejectsAsTheirFiles(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	const table = "CREATE TABLE t (id int CONSTRAINT small CHECK (id < 5), v text)"
	const allow = "ALTER TABLE t DROP CONSTRAINT small"
	for _, c := range []struct{ name, setup, file, content, options, mend, changes, want string }{
		{name: "titles and another order", content: "Report\n\nv;id\na;1\nb;2\n\"c,\n;d\";7\n",
			mend: allow, want: "7|c,\n;d"},
		{name: "no header", content: "1|a\n2|b\n3|c\nname|text\n", changes: `{"null_if": "name"}`, want: "<null>|text"},
		{name: "a footer", content: "id,v\n1,a\n7,b\nend\n", options: `{"skip_footer": 1}`, mend: allow, want: "7|b"},
		{name: "COPY text", file: "x.copy", content: "1\ta\n7\t\\N\n", mend: allow, want: "7|<null>"},
		{name: "COPY's rules", content: "id,v\r\n1,a\r\n7,x\"y\"\r\n", mend: allow, want: "7|xy",
			options: `{"copy_compatible": true, "format": "csv", "header": true}`},
		{name: "a closing delimiter", content: "id,v\n1,a,\n2,b,\n7,c,\n", mend: allow, want: "7|c"},
		{name: "one too many stays bad", content: "id,v\n1,a\n2,b\n3,c\n7,c,\n8,d,\n", mend: allow},
		{name: "short rows", content: "id,v\n1,a\n2,b\n7\n", mend: allow,
			changes: `{"short_rows": "null"}`, want: "7|<null>"},
		{name: "another encoding", content: "id,v\n1,a\n7,\xe9\n", mend: allow,
			changes: `{"encoding": "LATIN1"}`, want: "7|é"},
		{name: "the same encoding", content: "id,v\n1,a\n7,\xe9\n", options: `{"encoding": "LATIN1"}`,
			mend: allow, want: "7|é"},
		{name: "fixed widths", content: "1a \n2b \n7cd\n", options: `{"widths": [1, 2]}`, mend: allow, want: "7|cd"},
		{name: "UTF-16", content: "\xff\xfei\x00d\x00\n\x001\x00\n\x007\x00\n\x00", mend: allow, want: "7|<null>"},
		{name: "gzip", file: "x.csv.gz", content: gzipText("id,v\n1,a\n7,b\n"), mend: allow, want: "7|b"},
		{name: "the order of dates", setup: "; ALTER TABLE t ALTER v TYPE date USING NULL",
			content: "id,v\n1,25/04/2020\n7,03/04/2020\n", mend: allow, want: "7|2020-04-03"},
		{name: "JSON lines", file: "x.ndjson", content: "{\"id\": 1}\n{\"id\": \n{\"id\": 7, \"w\": 1}\n{\"id\": 2}\n",
			mend: allow + ", ADD w int", want: "7|<null>|1"},
		{name: "a JSON array", file: "x.json", content: `{"a": {"b": [{"id": 7}, {"id": 1}, {"id": 8}]}}`,
			options: `{"root": "a.b"}`, mend: allow, want: "7|<null> 8|<null>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP TABLE IF EXISTS t; " + table + c.setup)
			id := s.loadAndRemove(map[string]string{cmp.Or(c.file, "x.csv"): c.content}, c.options, "")
			s.exec("DELETE FROM t; " + c.mend)
			s.exec("CALL pgchute.retry($1, $2)", id, cmp.Or(c.changes, "{}"))
			if got := strings.Join(s.rows("TABLE t ORDER BY id"), " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			s.wantNothingLeft()
		})
	}
}

func TestRetryLoadsEachRejectOnce(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1)",
		"CREATE TABLE t (id int REFERENCES p, file text, line int)")
	s.loadAndRemove(map[string]string{"a.csv": "id\n1\n2\n1\n3\n", "b.csv": "id\n1\n1\n1\n2\n"},
		`{"file_column": "file", "line_column": "line", "chunk_size": 4}`, ", workers => 2")
	const retried = "SELECT id, right(file, 5), line FROM t WHERE id > 1 ORDER BY 1, 2"
	s.exec("INSERT INTO p VALUES (2)")

	// A retry that fails, or is rolled back, takes nothing.
	wantError(t, s.try("CALL pgchute.retry(1, max_errors => 0)"), "23503", `a.csv", line 5`)
	wantError(t, s.try("CALL pgchute.resume(2)"), "55000", "pgchute.retry(1)")
	wantError(t, s.try("CALL pgchute.retry(2)"), "55000", "pgchute.retry(1)")
	s.exec("BEGIN; CALL pgchute.retry(1); ROLLBACK")
	s.want(retried)
	s.want(openRejects, "a.csv 3", "a.csv 5", "b.csv 5")

	s.exec("CALL pgchute.retry(1)")
	s.want("SELECT retry_of, rows_read, rows_loaded, rows_rejected FROM pgchute.last_load()", "1|3|2|1")
	s.want(retried, "2|a.csv|3", "2|b.csv|5")
	s.want(openRejects, "a.csv 5")

	// The second of two calls waits for the first.
	s.exec("INSERT INTO p VALUES (3)")
	for _, level := range []string{"REPEATABLE READ", "READ COMMITTED"} {
		first, second := s.another(), s.another()
		first.exec("BEGIN; CALL pgchute.retry(1)")
		second.exec("SET default_transaction_isolation = '" + level + "'")
		done := make(chan error, 1)
		go func() { done <- second.try("CALL pgchute.retry(1)") }()
		if level == "REPEATABLE READ" {
			s.await(`SELECT EXISTS (
				SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
		}
		first.exec("COMMIT")
		if err := <-done; level == "REPEATABLE READ" {
			wantError(t, err, "40001")
		} else {
			second.wantNotice("no rejects left")
		}
	}
	s.want(retried, "2|a.csv|3", "2|b.csv|5", "3|a.csv|5")
	s.want(openRejects)
	s.want("SELECT count(*) FROM pgchute.files", "2")
}

func TestRetryInEachMode(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	for _, c := range []struct{ mode, want, afterLaterLoad string }{
		{"truncate", "1|a|new 2|no|new", ""},
		{"replace", "1|a|new 2|no|new", ""},
		{"upsert", "1|a|old 2|no|old", "could undo a later load"},
		{"sync", "1|a|old 2|no|old", "could undo a later load"},
	} {
		for _, loadedSince := range []bool{false, true} {
			s.exec("DROP TABLE IF EXISTS t; " + keyedTable + "; ALTER TABLE t ADD CONSTRAINT c CHECK (v <> 'no')")
			id := s.loadAndRemove(map[string]string{"a.csv": "id,v\n1,a\n2,no\n"}, "", ", mode => '"+c.mode+"'")
			s.exec("ALTER TABLE t DROP CONSTRAINT c")
			if loadedSince {
				s.loadAndRemove(map[string]string{"b.csv": "id,v\n1,a\n"}, "", ", mode => 'upsert'")
			}
			if loadedSince && c.afterLaterLoad != "" {
				wantError(t, s.try("CALL pgchute.retry($1)", id), "55000", c.afterLaterLoad)
				continue
			}
			s.exec("CALL pgchute.retry($1)", id)
			s.want("TABLE t ORDER BY id", strings.Fields(c.want)...)
		}
	}
}

func TestRetryRefuses(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, plainTable)
	path := writeFile(t, "a.csv", "id,v\n1,a\nx,b\n")
	wantError(t, s.try("CALL pgchute.retry(9)"), "42704", "no load 9")
	wantError(t, s.load("t", path, "{}", 0), "22P02")
	wantError(t, s.try("CALL pgchute.retry(1)"), "55000", "not done")
	for range 3 {
		s.exec("CALL pgchute.load('t', $1, max_errors => 1)", path)
	}
	wantError(t, s.try(`CALL pgchute.retry(2, '{"header": false}')`), "22023", "option header")
	wantError(t, s.try(`CALL pgchute.retry(2, '{"nul_if": "x"}')`), "22023", "nul_if")
	wantError(t, s.try(`CALL pgchute.retry(2, '[]')`), "22023", "JSON object")
	wantError(t, s.try(`CALL pgchute.retry(2, max_errors => -2)`), "22023", "max_errors")

	// Release 0.1.0 kept no template, so the file must still be there.
	s.exec("UPDATE pgchute._files SET template = NULL")
	s.exec(`CALL pgchute.retry(2, '{"null_if": "x"}')`)
	s.want("SELECT v FROM t WHERE id IS NULL", "b")
	if err := os.WriteFile(path, []byte("v,id\na,1\nb,2\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	wantError(t, s.try("CALL pgchute.retry(3)"), "55000", "gone or has changed")

	s.exec("CALL pgchute.load('t', $1, mode => 'truncate')", path)
	wantError(t, s.try("CALL pgchute.retry(4)"), "55000", "or synced its table since")
	s.exec("DROP TABLE t")
	wantError(t, s.try("CALL pgchute.retry(4)"), "55000", "no longer exists")
	s.wantNothingLeft()
}

// Each key has a reject whose v is "retried", and a stored row unless the key is 6.
func TestRetryKeepsTheLastRowOfAKey(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	const table = `
		DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v text, n int CONSTRAINT small CHECK (n < 9));
		INSERT INTO t SELECT id, 'old', 0 FROM generate_series(1, 5) id`
	files := map[string]string{
		"a.csv": "id,v,n\n1,retried,x\n2,retried,9\n3,earlier,1\n3,retried,x\n4,retried,9\n5,retried,x\n1,later,1\n",
		"b.csv": "id,v,n\n5,old,0\n6,retried,x\n",
		// A file with other columns is merged apart, so the refused row of key 2 does not just give way.
		"c.csv": "id,v\n2,later\n",
	}
	for _, c := range []struct{ options, arguments string }{
		{"", "mode => 'upsert'"},
		{"", "mode => 'sync'"},
		{`{"chunk_size": 20}`, "mode => 'upsert', workers => 2"},
		{"", `mode => 'upsert', compute => '{"v": "v"}'`},
		{"", `mode => 'upsert', filter => 'id > 0'`},
	} {
		s.exec(table)
		id := s.loadAndRemove(files, c.options, ", "+c.arguments)
		s.exec("CALL pgchute.retry($1)", id) // nothing is mended yet
		s.exec("ALTER TABLE t DROP CONSTRAINT small")
		wantError(t, s.try(`CALL pgchute.retry($1, '{"null_if": "x"}', 0)`, id), "55000", "later record")
		s.exec(`CALL pgchute.retry($1, '{"null_if": "x"}')`, id)
		s.want("SELECT id, v FROM t ORDER BY id",
			"1|later", "2|later", "3|retried", "4|retried", "5|old", "6|retried")
		s.want("SELECT DISTINCT sqlstate FROM pgchute.rejects JOIN pgchute.last_load() ON id = load_id", "55000")
		s.wantNothingLeft()
	}
}

func TestRetryUpdatesOnlyByAKeyThatTheLoadHasRead(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	for _, c := range []struct {
		name, file, content string
		changes             []string
		want                string
	}{
		{"short records", "x.csv", "id,v,n\nz,first,1\na,retried\nb,retried\na,later,1\n",
			[]string{`{"short_rows": "null"}`}, "a|later b|retried z|first"},
		{"another key", "x.csv", "id,v,n\nz,first,1\n a,retried,x\na,later,1\n",
			[]string{`{"trim": true, "null_if": "x"}`}, "a|later z|first"},
		{"a later reject that went in first", "x.csv", "id,v,n\nz,first,1\na,retried,x\na,later,y\n",
			[]string{`{"null_if": "y"}`, `{"null_if": "x"}`}, "a|later z|first"},
		{"one line of JSON", "x.json",
			`[{"id": "a", "v": "retried", "n": "x"}, {"id": "a", "v": "later"}, {"id": "a", "n": "y"}]`,
			[]string{`{"null_if": "x"}`}, "a|later"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id text PRIMARY KEY, v text, n int)")
			id := s.loadAndRemove(map[string]string{c.file: c.content}, "", ", mode => 'upsert'")
			for _, changes := range c.changes {
				s.exec("CALL pgchute.retry($1, $2)", id, changes)
			}
			s.want("SELECT id, v FROM t ORDER BY id", strings.Fields(c.want)...)
		})
	}
}

func TestRetryUpdatesFromARowWhoseExpressionFailed(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
	id := s.loadAndRemove(map[string]string{"x.csv": "id,n\n1,x\n2,x\n2,5\n"}, "",
		`, mode => 'upsert', compute => '{"n": "n::int"}'`)
	s.exec(`CALL pgchute.retry($1, '{"null_if": "x"}')`, id)
	s.want("TABLE t ORDER BY id", "1|<null>", "2|5")
}

func TestRetryRefusesColumnsThatHaveMoved(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int, a varchar(1), b text)")
	id := s.loadAndRemove(map[string]string{"x.csv": "1,x,y\n2,long,y\n"}, "", "")
	s.exec("ALTER TABLE t DROP a, ADD a text")
	wantError(t, s.try("CALL pgchute.retry($1)", id), "22023", `column "b" was filled from field 3`)
	s.exec(`CALL pgchute.retry($1, '{"fields": "id,a,b"}')`, id)
	s.want("SELECT a, b FROM t WHERE id = 2", "long|y")
}

func TestRetryKeepsTheEntriesThatItDoesNotName(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (a numeric, b numeric, k int, big numeric, j jsonb)")
	const constants = `"constants": {"k": 1, "big": 12345678901234567890.10, "j": {"x": 1}}`
	for _, c := range []struct{ options, changes, want string }{
		{`{"column_options": {"a": {"thousands": "."}, "b": {"thousands": "."}}, ` + constants + `}`,
			`{"column_options": {"b": {"currency": "kg"}}, "constants": {"k": null, "j": {"y": 2}}}`,
			`1200|3400|<null>|12345678901234567890.10|{"y": 2}`},
		{`{"column_options": "a.thousands=.", "constants": ["k=1", "big=2"]}`,
			`{"column_options": "b.currency=kg", "constants": "k=5"}`, "1200|3.400|5|2|<null>"},
		{"{" + constants + "}", `{"currency": "kg", "constants": null}`, "1.200|3.400|<null>|<null>|<null>"},
	} {
		id := s.loadAndRemove(map[string]string{"x.csv": "a;b\n1;2\n1.200;3.400kg\n"}, c.options, "")
		s.exec("DELETE FROM t")
		s.exec("CALL pgchute.retry($1, $2)", id, c.changes)
		s.want("TABLE t", c.want)
	}
}
