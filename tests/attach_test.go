package tests

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/workload"
)

const (
	fileServer = "CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw"
	notesTable = "CREATE TABLE shape (id int, note text)"
)

// attach leaves the template open if it is empty, and the parts if they are 0.
func (s *session) attach(name, source, options, template string, parts int) {
	s.t.Helper()
	s.exec("SELECT pgchute.attach($1, $2, $3, nullif($4, '')::regclass, nullif($5, 0))", name, source, options, template, parts)
}

func (s *session) major() int {
	version, _ := strconv.Atoi(s.rows("SHOW server_version_num")[0])
	return version / 10000
}

// plannedRows returns the planner's estimate for all of a table.
func (s *session) plannedRows(table string) int {
	rows, _ := strconv.Atoi(regexp.MustCompile(`rows=(\d+)`).FindStringSubmatch(s.rows("EXPLAIN TABLE " + table)[0])[1])
	return rows
}

// notes returns CSV records, of two lines each, for the ids from first to last.
func notes(first, last int) string {
	var text strings.Builder
	for id := first; id <= last; id++ {
		fmt.Fprintf(&text, "%d,\"note\n\"\"%d\"\", \\N\"\n", id, id)
	}
	return text.String()
}

func gzipText(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a Buffer takes all
	_ = w.Close()
	return packed.String()
}

// dropFolder returns a new directory, and a function that writes a file in it.
func dropFolder(t *testing.T, name string) (dir string, put func(name, content string) string) {
	t.Helper()
	dir = filepath.Join(server.FilesDir, fmt.Sprintf("%d-%s", serial.Add(1), name))
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir, func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := server.Share(dir); err != nil {
			t.Fatal(err)
		}
		return path
	}
}

// wantScanError checks that a query fails, with all the words somewhere in the error or its context.
func (s *session) wantScanError(query string, words ...string) {
	s.t.Helper()
	e := wantError(s.t, s.try(query), "")
	for _, word := range words {
		if whole := e.Message + "\n" + e.Detail + "\n" + e.Where; !strings.Contains(whole, word) {
			s.t.Fatalf("%s: %q is not in: %s", query, word, whole)
		}
	}
}

func TestAttachGivesTheRowsOfFileFDW(t *testing.T) {
	s := newDatabase(t, fileServer)
	dir, _ := dropFolder(t, "workloads")
	for i, name := range []string{"orders", "mixed100", "metrics", "wide-txt-escapes", "narrow-csv-quotes"} {
		w, _ := workload.Named(name)
		path, err := w.WriteFile(dir, 0.002)
		if err != nil || server.Share(dir) != nil {
			t.Fatal(err)
		}
		oracle, format := fmt.Sprint("oracle", i), strings.Replace(string(w.Format), "txt", "text", 1)
		s.exec(fmt.Sprintf("CREATE FOREIGN TABLE %s (%s) SERVER files OPTIONS (filename %s, format '%s')", oracle, w.Columns, cluster.Literal(path), format))
		for _, parts := range []int{1, 3} {
			s.attach("a", path, w.Options(), oracle, parts)
			s.wantSame("a", oracle)
			s.exec("SELECT pgchute.detach('a')")
		}
	}
	wantError(t, s.try("SELECT pgchute.detach('oracle0')"), "42809")
	s.want("SELECT count(*) FROM pg_foreign_table", "5")
}

func TestAttachInfersColumnsAndExpandsGlobsOnEveryScan(t *testing.T) {
	s := newDatabase(t)
	dir, put := dropFolder(t, "drop")
	put("a.csv", "ID,Note,Day\n1,one,2024-01-31\n")
	s.attach("one", dir+"/*", "{}", "", 0)
	s.attach("three", dir, `{"line_column": "line"}`, "", 3)
	s.want("SELECT relkind FROM pg_class WHERE relname IN ('one', 'three') ORDER BY relname", "f", "p")
	s.want("SELECT pg_typeof(id), pg_typeof(day) FROM one", "integer|date")
	put("b.csv.gz", gzipText("day;id;note\n25/12/2024;2;two\n"))
	put("c.ndjson", `{"note": "three", "id": 3}`+"\n")
	put("d.json", `[{"id": 4}, {"day": "2020-02-29", "id": 5}]`)
	put("e.csv", "")
	want := []string{"1|one|2024-01-31", "2|two|2024-12-25", "3|three|<null>", "4|<null>|<null>", "5|<null>|2020-02-29"}
	s.want("TABLE one", want...)
	s.want("SELECT id, note, day FROM three ORDER BY id", want...)
	s.want("SELECT line FROM three ORDER BY id", "2", "2", "1", "1", "1")
	put("f.csv", "id,note,day,more\n6,six,2024-01-01,x\n")
	s.wantScanError("TABLE one", "f.csv", `"more"`)
}

func TestAttachTakesOnlyNamesAndTypesFromATemplate(t *testing.T) {
	s := newDatabase(t, `CREATE TYPE mood AS ENUM ('sad', 'glad');
		CREATE TABLE shape (gone int, id serial PRIMARY KEY, m mood, tags text[], doc jsonb, name varchar(5) COLLATE "C" DEFAULT 'x', twice int GENERATED ALWAYS AS (2 * id) STORED);
		ALTER TABLE shape DROP gone`)
	path := writeFile(t, "x.ndjson", `{"m": "glad", "tags": ["a", "b,c"], "doc": "text"}`)
	s.attach("a", path, "{}", "shape", 0)
	s.want("SELECT *, pg_collation_for(name) FROM a", `<null>|glad|{a,"b,c"}|"text"|<null>|"C"`)
	s.attach("b", path, `{"columns": ["m"], "extra_fields": "ignore"}`, "shape", 2)
	s.want("TABLE b", "<null>|glad|<null>|<null>|<null>")
}

func TestAttachRefusesBadArguments(t *testing.T) {
	s, path := newDatabase(t, notesTable, "CREATE TABLE bare ()"), cluster.Literal(writeFile(t, "x.csv", "id,note\n1,a\n"))
	for arguments, words := range map[string]string{
		"'a', 'x.csv', '{}', 'shape'":                        "absolute",
		"'a', '/no/such.csv', '{}', 'shape'":                 "server that looked",
		"'a', '/dev/null', '{}', 'shape'":                    "pipe or device",
		"'a', " + path + `, '{"delimeter": ";"}', 'shape'`:   "delimiter",
		"'a', " + path + `, '{"columns": ["id2"]}', 'shape'`: "id2",
		"'a', " + path + ", '[]', 'shape'":                   "JSON object",
		"'a', " + path + ", template => 'bare'":              "no columns",
		"'a', " + path + ", parts => 0":                      "parts",
		"'shape', " + path:                                   "already exists",
		"NULL, " + path:                                      "null",
	} {
		wantError(t, s.try("SELECT pgchute.attach("+arguments+")"), "", words)
	}
}

func TestAttachedPartsScanInParallel(t *testing.T) {
	const rows = 200_000
	s := newDatabase(t, notesTable)
	s.attach("a", writeFile(t, "x.csv", notes(1, rows)), "{}", "shape", 2)
	const query = "SELECT count(*), sum(id) FROM a WHERE note <> ''"
	s.want(query, fmt.Sprint(rows, "|", rows*(rows+1)/2))
	plan := strings.Join(s.rows("EXPLAIN ANALYZE "+query), "\n")
	if !strings.Contains(plan, "Parallel Append") || !regexp.MustCompile(`Workers Launched: [1-9]`).MatchString(plan) {
		t.Errorf("no workers in:\n%s", plan)
	}
	s.want(fmt.Sprintf("SELECT count(*) > %d FROM a GROUP BY tableoid", rows/4), "t", "t")
	s.want("SELECT count(*) FROM a WHERE id IS NOT NULL AND id = 7", "1")
}

func TestAttachedPartsHoldEachRowOnce(t *testing.T) {
	s := newDatabase(t, notesTable)
	dir, put := dropFolder(t, "parts")
	var lines strings.Builder
	for id := 1; id <= 4000; id++ {
		fmt.Fprintf(&lines, "{\"id\": %d}\n", id)
	}
	for i := range 4 {
		put(fmt.Sprint("many", i, ".csv.gz"), gzipText(notes(1000*i+1, 1000*i+1000)))
	}
	for source, options := range map[string]string{
		put("plain.csv", "A title\nid,note\n"+notes(1, 4000)+"total\n"): `{"skip_footer": 1, "chunk_size": 1000}`,
		put("lines.ndjson", lines.String()):                             `{"chunk_size": 1000}`,
		put("one.csv.gz", gzipText(notes(1, 4000))):                     `{}`,
		dir + "/many*": `{}`,
	} {
		s.attach("a", source, options, "shape", 3)
		s.want("SELECT count(*), count(DISTINCT id), count(DISTINCT tableoid) FROM a", "4000|4000|3")
		s.exec("DROP TABLE a")
	}
}

func TestAttachedPartsAgreeOnAChangingFile(t *testing.T) {
	s := newDatabase(t, notesTable)
	_, put := dropFolder(t, "growing")
	path := put("x.csv", notes(1, 20_000))
	s.attach("log", path, `{"partial_tail": "ignore"}`, "shape", 2)
	s.exec("CREATE TABLE seen AS TABLE log_part1")
	put("x.csv", notes(1, 30_000)+"30001,\"unfinished\n")
	s.exec("INSERT INTO seen TABLE log_part2")
	s.want("SELECT count(*), count(DISTINCT id) FROM seen WHERE id <= 20000", "20000|20000")
	s.want("SELECT count(*) FROM log", "30000")

	s.attach("fixed", put("x.csv", notes(1, 20_000)), "{}", "shape", 2)
	s.exec("BEGIN; DECLARE c CURSOR FOR TABLE fixed; FETCH c")
	if err := os.Rename(put("y.csv", notes(2, 20_001)), path); err != nil {
		t.Fatal(err)
	}
	s.wantScanError("MOVE ALL c", "x.csv", "changed")
}

func TestAttachedRowEstimates(t *testing.T) {
	s := newDatabase(t, notesTable)
	dir, put := dropFolder(t, "sizes")
	near := func(table string, want int) {
		t.Helper()
		if got := s.plannedRows(table); got < want*8/10 || got > want*12/10 {
			t.Errorf("%s: %d rows planned, want about %d", table, got, want)
		}
	}
	s.attach("packed", put("a.csv.gz", gzipText(notes(1, 5000))), "{}", "shape", 0)
	near("packed", 5000)
	s.attach("all_files", dir, "{}", "shape", 2)
	put("b.csv", notes(100_001, 500_000)) // more than is sampled
	near("all_files", 5000)
	s.want("SELECT pgchute.estimate('all_files') BETWEEN 380000 AND 430000", "t")
	s.exec("ANALYZE all_files")
	near("all_files", 405_000)
}

func TestAttachedLimitsCursorsJoinsAndRescans(t *testing.T) {
	s := newDatabase(t, notesTable)
	path := writeFile(t, "x.csv", notes(1, 60_000))
	for _, parts := range []int{1, 2} {
		s.attach("a", path, "{}", "shape", parts)
		s.want("SELECT count(*) FROM (TABLE a LIMIT 3) l", "3")
		s.want("TABLE a LIMIT 0")
		s.exec("BEGIN; DECLARE c SCROLL CURSOR FOR SELECT id FROM a; DECLARE d CURSOR FOR TABLE a; FETCH 2 d")
		first := s.rows("FETCH c")
		s.exec("MOVE 30000 c")
		s.want("FETCH FIRST c", first...)
		s.exec("COMMIT")
		s.want("SELECT count(*) FROM a x JOIN a y ON x.id = 2 * y.id", "30000")
		s.want("SELECT (SELECT min(id) FROM (SELECT id FROM a WHERE id % 1000 = n LIMIT 60) l) FROM generate_series(1, 3) n", "1", "2", "3")
		s.exec("SELECT pgchute.detach('a')")
	}
	s.want("SELECT count(*) FROM pg_ls_dir('base/pgsql_tmp', true, false) f WHERE f LIKE '%pgchute.' || pg_backend_pid() || '.%'", "0")
}

func TestAttachedErrorsNameFileAndLine(t *testing.T) {
	s := newDatabase(t, "CREATE DOMAIN required AS text NOT NULL")
	for i, columns := range []string{"a int, b int, c int", "a text, b text, c text", "a varchar(3), b required, c json", "a json, b varchar(1), c bytea", "a text, b int, c int"} {
		dir, put := dropFolder(t, strings.Repeat("long", 30))
		put("bad.csv", "a,b,c\n1,2,3\n4,5,6\n")
		s.exec(fmt.Sprintf("CREATE TABLE shape%d (%s)", i, columns))
		s.attach("t", dir, "{}", fmt.Sprint("shape", i), 1+i%2)
		path := put("bad.csv", "a,b,c\n1,2,3\n4,5,6\n7,\"8\"x,9\n")
		for _, query := range []string{"TABLE t", "SELECT count(*) FROM t", "SELECT c FROM t", "SELECT b FROM t LIMIT 3"} {
			s.wantScanError(query, "line 4 of bad.csv", "quot")
		}
		if i == 4 {
			s.wantScanError("TABLE t", path)
			s.want("SELECT a FROM t LIMIT 2", "1", "4")
		}
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		s.want("TABLE t LIMIT 0")
		s.wantScanError("SELECT count(*) FROM t", "pgchute: ", "longlong")
		s.exec("SELECT pgchute.detach('t')")
	}
	s.exec("CREATE TABLE single (a text)")
	s.attach("t", writeFile(t, "single.csv", "a\nx\n\xff\n"), "{}", "single", 1)
	s.wantScanError("TABLE t", "line 3 of", "single.csv")
}

// The server judges values. Its refusal of these names their place, and it accepts the others unchanged.
func TestAttachedBadValuesNameFileAndLine(t *testing.T) {
	s := newDatabase(t)
	for kind, values := range map[string][]string{
		"int2":        {"!abc", "!", "!1.0", "!40000", " +7 ", "0x1F", "1_0", "-32768"},
		"numeric":     {"!12,50", "!$1", "!NA", "NaN", "-Infinity", " 1e3", ".5", "1e 3", "0b11"},
		"float8":      {"!one", "0x1p-2", "nan(1)", "+inf", "1E+2"},
		"bool":        {"!maybe", "!2", "TR", " of ", "ye"},
		"uuid":        {"!123", "{A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11}"},
		"date":        {"!2021-02-30", "!0000-00-00", "!unknown", "0001-02-29 BC", "epoch", "-infinity", "January 8, 1999", "J2451187", "2020-02-29 24:00:00"},
		"timestamptz": {"!2021-13-01T10:00:00Z", "2021-01-01 10:00:00 PST", "yesterday allballs"},
	} {
		s.exec("CREATE TABLE shape (id int, v " + kind + ")")
		_, put := dropFolder(t, "values")
		s.attach("t", put("v.csv", "id,v\n"), `{"format": "csv", "copy_compatible": true, "header": true}`, "shape", 1)
		for _, value := range values {
			value, bad := strings.CutPrefix(value, "!")
			path, cast := put("v.csv", "id,v\n\"1\n\",\n2,\""+value+"\"\n"), "SELECT "+cluster.Literal(value)+"::"+kind
			if refused := s.try(cast) != nil; bad && !refused {
				t.Errorf("the server accepts %q as %s", value, kind)
			} else if bad {
				s.wantScanError("TABLE t", `file "`+path+`", line 4`)
				s.want("SELECT sum(id) FROM t", "3")
			} else if !refused {
				s.want("SELECT v FROM t WHERE id = 2", s.rows(cast)...)
			}
		}
		s.exec("DROP TABLE shape; DROP FOREIGN TABLE t")
	}
}

func TestAttachedColumnsCannotDrift(t *testing.T) {
	s, path := newDatabase(t), writeFile(t, "x.csv", "id,a,b\n1,x,y\n")
	for _, parts := range []int{1, 2} {
		s.attach("t", path, "{}", "", parts)
		wantError(t, s.try("ALTER TABLE t DROP a"), "2BP01", "attach_again")
		wantError(t, s.try("ALTER TABLE t ALTER a TYPE date"), "", "")
		changes := []string{"ADD c text", "DROP a CASCADE"}
		if s.major() >= 15 {
			changes = append(changes, "DROP a CASCADE, ADD c text", "RENAME a TO c; ALTER TABLE t RENAME b TO a")
		}
		for _, change := range changes {
			s.exec("BEGIN; ALTER TABLE t " + change)
			wantError(t, s.try("SELECT count(*) FROM t"), "22P04")
			s.exec("ROLLBACK")
		}
		s.exec("ALTER TABLE t RENAME TO u")
		s.want("TABLE u", "1|x|y")
		s.exec("SELECT pgchute.detach('u')")
	}
}

func TestAttachedTablesNeedOnlySelect(t *testing.T) {
	s, path := newDatabase(t, "GRANT CREATE ON SCHEMA public TO PUBLIC"), writeFile(t, "x.csv", "id,note\n"+notes(1, 50))
	maker, reader := newRole(s, "IN ROLE pg_execute_server_program"), newRole(s, "")
	s.exec("SET ROLE " + maker)
	wantError(t, s.try("SELECT pgchute.attach('own', $1)", path), "42501", "CREATE SERVER")
	s.exec("RESET ROLE")
	s.attach("one", path, "{}", "", 1)
	s.exec("SET ROLE " + maker)
	s.attach("two", path, "{}", "", 2)
	s.exec("RESET ROLE; GRANT SELECT ON one, two TO " + reader + "; SET ROLE " + reader)
	s.want("SELECT count(*) FROM one JOIN two USING (id, note)", "50")
	wantError(t, s.try("SELECT pgchute.attach('mine', $1)", path), "42501")
}

func TestAttachedTablesSurviveDumpAndOddNames(t *testing.T) {
	const name = `"My $HOME 'schéma'"."it's ""a"" $table\ with a name that is long enough for a cut"`
	s := createDatabase(t, "TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'", "CREATE EXTENSION pgchute CASCADE",
		`CREATE SCHEMA "My $HOME 'schéma'"; CREATE TABLE shape ("l'été ""$1""" int, "a\b	c" text, at date)`)
	_, put := dropFolder(t, "it's \"$(a)\" `b` \\ é")
	path := put("a b.csv", "x$'at$'a\\b\tc\n1$'2024-01-02$'déjà\n2$'$'$NULL \"\n")
	const options = `{"delimiter": "$'", "quote": "", "null_if": ["$NULL \""], "rename": {"x": "l'été \"$1\""}}`
	s.attach(name, path, options, "shape", 2)
	s.attach("single", path, options, "shape", 1)
	want := []string{"1|déjà|2024-01-02", "2|<null>|<null>"}
	s.want("TABLE "+name, want...)
	s.exec("SET client_encoding = 'LATIN1'")
	s.attach("latin", writeFile(t, "y.csv", "n,café\n1,é\n"), "{}", "", 0)
	s.want("SELECT caf\xe9 FROM latin", "\xe9")
	s.exec("RESET client_encoding; DROP EXTENSION pgchute")

	dump, stderr, status := runProgram(t, s.database, "", "pg_dump")
	restored := createDatabase(t, "TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
	if status == 0 {
		_, stderr, status = runProgram(t, restored.database, dump, "psql", "-X", "-v", "ON_ERROR_STOP=1")
	}
	if status != 0 {
		t.Fatal(stderr)
	}
	restored.want("TABLE "+name, want...)
	restored.want("TABLE single", want...)
	wantError(t, restored.try("ALTER TABLE single DROP at"), "2BP01")
	restored.exec("CREATE EXTENSION pgchute CASCADE")
	restored.want("SELECT pgchute.estimate("+cluster.Literal(name)+")", "2")

	put("a b.csv", "x$'at$'a\\b\tc\n1$'$'5 €\n")
	s.wantScanError("TABLE single", "line 2 of a b.csv", "LATIN1")
}
