package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const (
	itemsTable = "CREATE TABLE t (id int, note text)"
	// smallChunks cuts itemsFile into about ten chunks.
	smallChunks = `{"chunk_size": 2000}`
)

// itemsCSV has a header and 1,000 rows. Every tenth spans two lines, so row n starts on line itemLine(n).
func itemsCSV(change func(id int, row string) string) string {
	var csv strings.Builder
	csv.WriteString("id,note\n")
	for id := 1; id <= 1000; id++ {
		row := fmt.Sprintf("%d,crème %d\n", id, id)
		if id%10 == 0 {
			row = fmt.Sprintf("%d,\"two, \"\"long\"\"\nlines\"\n", id)
		}
		if change != nil {
			row = change(id, row)
		}
		csv.WriteString(row)
	}
	return csv.String()
}

// plainItems is a file for itemsTable with one line a row.
func plainItems(first, last int) string {
	var csv strings.Builder
	csv.WriteString("id,note\n")
	for id := first; id <= last; id++ {
		fmt.Fprintf(&csv, "%d,note %d\n", id, id)
	}
	return csv.String()
}

func itemLine(id int) string { return fmt.Sprintf("line %d", 1+id+(id-1)/10) }

func itemsFile(t *testing.T) string { return writeFile(t, "items.csv", itemsCSV(nil)) }

// itemsWith replaces some rows of itemsFile.
func itemsWith(t *testing.T, rows map[int]string) string {
	return writeFile(t, "items.csv", itemsCSV(func(id int, row string) string {
		if other, ok := rows[id]; ok {
			return other + "\n"
		}
		return row
	}))
}

// wantAsCopy checks that table holds what plain COPY makes of a CSV file with a header.
func (s *session) wantAsCopy(table, path string) {
	s.t.Helper()
	s.exec(fmt.Sprintf("CREATE TEMP TABLE oracle (LIKE %s); COPY oracle FROM %s (FORMAT csv, HEADER, ENCODING 'UTF8')", table, cluster.Literal(path)))
	s.wantSame(table, "oracle")
	s.exec("DROP TABLE oracle")
}

func TestParallelLoadGivesCopysResult(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	s.mustLoad("t", path, smallChunks, 3)
	s.wantNotice("loaded 1000 rows into t")
	s.wantAsCopy("t", path)
	s.want("SELECT count(DISTINCT xmin::text) FROM t", "3")
	s.want(`SELECT target, state, workers, files, chunks > 5, rows_read, rows_loaded, text_rows, finished_at > started_at FROM pgchute.last_load()`,
		"public.t|done|3|1|t|1000|1000|0|t")
	s.wantNothingLeft()
}

func TestLargeFileGoesParallelUnasked(t *testing.T) {
	s := newDatabase(t, itemsTable)
	path := writeFile(t, "large.csv", "id,note\n"+strings.Repeat("1,"+strings.Repeat("x", 997)+"\n", 5000))
	s.mustLoad("t", path, "{}", 0)
	s.want("SELECT rows_loaded, workers > 1 OR serial_reason LIKE '%one core%' FROM pgchute.last_load()", "5000|t")
}

func TestDeclinedValueTakesTheTextLaneInOrder(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (n serial, id int, day date)")
	path := writeFile(t, "days.csv", "id,day\n1,2020-01-01\n\n2,epoch\n3,2020-01-03\n")
	s.want("SELECT pgchute.copy('t', "+cluster.Literal(path)+")", "3")
	s.want("SELECT n, id, day FROM t ORDER BY n", "1|1|2020-01-01", "2|2|1970-01-01", "3|3|2020-01-03")
	s.want("SELECT chunks, rows_read, rows_skipped, text_rows FROM pgchute.last_load()", "1|4|1|2")
}

func TestTypeWithNoEncoderGoesAsText(t *testing.T) {
	s, path := newDatabase(t, "CREATE TABLE t (id int, note tsvector)"), itemsFile(t)
	s.mustLoad("t", path, smallChunks, 2)
	s.wantAsCopy("t", path)
	s.want("SELECT workers, text_rows FROM pgchute.last_load()", "2|1000")
}

func TestPartitionedTarget(t *testing.T) {
	s, path := newDatabase(t, itemsTable+` PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (400);
		CREATE TABLE high (note text, gone int, id int); ALTER TABLE high DROP gone;
		ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (400) TO (1001)`), itemsFile(t)
	s.mustLoad("t", path, smallChunks, 2)
	s.wantAsCopy("t", path)
	s.want("SELECT workers, (SELECT count(*) FROM low) FROM pgchute.last_load()", "2|399")
	wantError(t, s.load("t", itemsWith(t, map[int]string{555: "5000,far"}), smallChunks, 2), "23514", "no partition", itemLine(555))
	s.want("SELECT count(*) FROM t", "1000")
}

func TestAwkwardNamesStayText(t *testing.T) {
	const table = `"it's ""a"" $x"."t; $(touch y) \ 1"`
	s := newDatabase(t, `CREATE SCHEMA "it's ""a"" $x"; CREATE TABLE `+table+` ("i'd %s" int, "no""te $HOME" text)`)
	content := strings.Replace(itemsCSV(nil), "id,note", `i'd %s,"no""te $HOME"`, 1)
	path := writeFile(t, "a 'b' \"c\" $HOME `touch z` $(touch z) \\ %s é;\n[*].csv", content)
	for _, workers := range []int{1, 2} {
		s.exec("TRUNCATE " + table)
		s.mustLoad(table, path, `{"chunk_size": 2000, "null_if": ["'; touch z; '"]}`, workers)
		s.wantAsCopy(table, path)
	}
	err := s.load(table, writeFile(t, "bad '$x'.csv", content+"x,y\n"), smallChunks, 2)
	wantError(t, err, "22P02", "bad '$x'.csv", itemLine(1001), `column "i'd %s"`)
	if _, err := os.Stat(filepath.Join(server.DataDir, "z")); err == nil {
		t.Fatal("a name was run as a command")
	}
}

func TestLatin1Client(t *testing.T) {
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	for _, workers := range []int{1, 2} {
		s.exec("TRUNCATE t; SET client_encoding = 'LATIN1'")
		s.mustLoad("t", path, smallChunks, workers)
		s.want("SHOW client_encoding", "LATIN1")
		s.want("SELECT note FROM t WHERE id = 1", "cr\xe8me 1")
		s.wantAsCopy("t", path)
	}
}

func TestWorkersIgnoreSettingsThatTheCallerDoesNotHave(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int, note text, memory text DEFAULT current_setting('work_mem'))")
	s.exec("ALTER DATABASE " + s.database + " SET work_mem = '77MB'")
	s.mustLoad("t", itemsFile(t), smallChunks, 2)
	s.want("SELECT DISTINCT memory = current_setting('work_mem'), workers FROM t, pgchute.last_load()", "t|2")
}

func TestWorkersShareTheCallersSettings(t *testing.T) {
	s := newDatabase(t, `CREATE SCHEMA app; CREATE FUNCTION app.inner() RETURNS text LANGUAGE sql AS $$SELECT current_setting('app.region', true)$$;
		CREATE FUNCTION app.outer() RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN "inner"(); END';
		CREATE TABLE t (at timestamptz, span interval, tenant text DEFAULT current_setting('app.tenant', true), region text DEFAULT app.outer());
		CREATE TABLE oracle (LIKE t INCLUDING DEFAULTS);
		SET TimeZone = 'Australia/Lord_Howe'; SET IntervalStyle = sql_standard; SET search_path = app, public;
		SET standard_conforming_strings = off; SET app.tenant = 'acme'; SET app.region = 'south'`)
	path := writeFile(t, "times.csv", "at,span\n"+strings.Repeat("2021-04-04 01:45:00,1 day\n", 200)+strings.Repeat("2021-10-03 02:15:00 CST,-1 2:03:04\n", 200))
	s.mustLoad("t", path, smallChunks, 2)
	s.exec("COPY oracle (at, span) FROM " + cluster.Literal(path) + " (FORMAT csv, HEADER)")
	s.wantSame("t", "oracle")
	s.want("SELECT workers, text_rows FROM pgchute.last_load()", "2|200")
}
