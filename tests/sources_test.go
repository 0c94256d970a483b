package tests

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// folderOf returns a new directory that the server can read, with these files in it.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := writeFile(t, "folder", "") + ".d"
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSeveralFiles(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id int, name text DEFAULT 'none', file text, line int)")
	dir := folderOf(t, map[string]string{
		"a.csv":       "id,name\n1,a\n2,b\n",
		"b.csv":       "NAME;ID\nc;3\n",
		"c.csv":       "id\n4\n",
		"d.csv":       "",
		"e.ndjson.gz": compressAs(t, ".gz", "", `{"name":"e","id":5}`),
		".hidden.csv": "id\n6\n",
	})
	const options = `{"file_column": "file", "line_column": "line", "chunk_size": 4}`
	all := []string{"1|a|a.csv|2", "2|b|a.csv|3", "3|c|b.csv|2", "4|none|c.csv|2", "5|e|e.ndjson.gz|1"}
	for source, want := range map[string][]string{"": all, "/*.csv": all[:4], "/[ab].cs?": all[:3]} {
		db.exec("TRUNCATE t")
		db.mustLoad("t", dir+source, options, 2)
		db.want("SELECT id, name, replace(file, '"+dir+"/', ''), line FROM t ORDER BY id", want...)
		db.want("SELECT workers FROM pgchute.last_load()", "2")
	}
	db.exec("TRUNCATE t")
	bad := folderOf(t, map[string]string{"a.csv": "id\n1\n", "b.csv": "id\n2\nx\n"})
	wantError(t, db.load("t", bad, options, 2), "22P02", "b.csv", "line 3")
	db.want("TABLE t")
}

func TestStreams(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id int, seen date)")
	// The order of the first date shows only in the second, so the stream is read twice.
	const content = "seen,id\n03/04/2021,1\n25/04/2021,2\n"
	t.Run("named pipe", func(t *testing.T) {
		path := filepath.Join(folderOf(t, nil), "pipe.csv")
		if err := syscall.Mkfifo(path, 0o644); err != nil {
			t.Fatal(err)
		}
		written := make(chan error, 1)
		go func() { written <- os.WriteFile(path, []byte(content), 0) }()
		db.in(t).mustLoad("t", path, "{}", 2)
		if err := <-written; err != nil {
			t.Fatal(err)
		}
		db.in(t).want("SELECT * FROM t ORDER BY id", "1|2021-04-03", "2|2021-04-25")
	})
	t.Run("stdin", func(t *testing.T) {
		for _, compression := range []string{"", ".gz", ".zst", ".zip"} {
			out, errs, status := runPgchute(t, db.database, compressAs(t, compression, "x.csv", content), "emit", "--table", "t", "-")
			if out != "1\t2021-04-03\n2\t2021-04-25\n" || status != 0 {
				t.Errorf("%q: status %d, output %q, errors %q", compression, status, out, errs)
			}
		}
	})
}

func TestBrokenOrOversizeInputLoadsNothing(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id int, doc text)")
	rows := "id,doc\n" + strings.Repeat("1,some words\n", 100_000)
	cut := func(extension string) string {
		whole := compressAs(t, extension, "x.csv", rows)
		return whole[:len(whole)-5]
	}
	for _, c := range []struct {
		name, content, options, code string
		words                        []string
	}{
		{"cut.csv.gz", cut(".gz"), `{}`, "", []string{"gzip"}},
		{"cut.csv.zst", cut(".zst"), `{}`, "", []string{"zstd"}},
		{"cut.zip", cut(".zip"), `{}`, "", []string{"archive"}},
		{"cut.csv", rows + `2,"half`, `{}`, "22P04", []string{"line 100002", "quote"}},
		{"cut.json", `[{"id":1},{"id":2}`, `{}`, "", []string{"line 1", "JSON"}},
		{"open.csv", "id,doc\n1,\"open\n" + rows, `{"max_record": "64kB"}`, "54000", []string{"line 2", "max_record"}},
		{"wide.csv", "id,doc\n1" + strings.Repeat(",", 110_000) + "\n", `{}`, "54000", []string{"line 2", "100000 fields"}},
		{"deep.json", `{"doc":` + strings.Repeat("[", 10_001), `{}`, "54000", []string{"line 1", "10000 levels"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantError(t, db.in(t).load("t", writeFile(t, c.name, c.content), c.options, 2), c.code, c.words...)
			db.in(t).want("TABLE t")
		})
	}
}

func TestSpacesAfterDelimitersGiveANotice(t *testing.T) {
	s := newDatabase(t, itemsTable)
	s.mustLoad("t", writeFile(t, "x.csv", "id, note\n1, a\n"), "{}", 1)
	s.wantNotice("option trim")
	s.want("TABLE t", "1| a")
}

func TestDatabaseInLatin1(t *testing.T) {
	db := createDatabase(t, "TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'", "CREATE EXTENSION pgchute CASCADE", `CREATE TABLE t (id int, "größe" text)`)
	for _, workers := range []int{1, 2} {
		db.mustLoad("t", writeFile(t, "utf8.csv", "Größe,id\ncrème,1\nÿ,2\n"), `{"chunk_size": 4}`, workers)
		db.mustLoad("t", writeFile(t, "latin1.csv", "3,caf\xe9\n"), `{"encoding": "LATIN1"}`, workers)
		db.want(`SELECT *, octet_length("größe") FROM t ORDER BY id`, "1|crème|5", "2|ÿ|1", "3|café|4")
		db.exec("TRUNCATE t")
		wantError(t, db.load("t", writeFile(t, "euro.csv", "1,a\n2,5 €\n"), `{"chunk_size": 4}`, workers), "22P05", "line 2", "LATIN1")
		db.want("TABLE t")
	}
	db.want("SELECT name, type FROM pgchute.describe('"+writeFile(t, "sample.csv", "id,größe\n1,5 €\n")+"')", "id|integer", "größe|text")
}

func TestRowOfQuotedEmptiesIsBlankOnlyIfTheyMeanNull(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (a text, b text)")
	path := writeFile(t, "quoted.csv", "\"a\",\"b\"\n\"\",\"\"\n\"x\",\"\"\n")
	s.mustLoad("t", path, `{"empty_is_null": true}`, 1)
	s.want("DELETE FROM t RETURNING *", "x|<null>")
	s.mustLoad("t", path, "{}", 1)
	s.want("TABLE t", "|", "x|")
}

func TestJSONLinesOfArraysGoWholeIntoAColumn(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (doc jsonb)")
	s.mustLoad("t", writeFile(t, "lists.ndjson", "[1,2]\n[3]\n"), `{"json_column": "doc"}`, 1)
	s.want("DELETE FROM t RETURNING *", "[1, 2]", "[3]")
	s.mustLoad("t", writeFile(t, "list.json", "[1,2]\n"), `{"json_column": "doc"}`, 1)
	s.want("TABLE t", "1", "2")
}
