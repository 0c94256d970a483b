package tests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// scenario is a load that every loader must end alike, with any number of workers and any size of chunk.
type scenario struct {
	name, setup string
	// files are the content of 1.csv, 2.csv and so on, or have a name and a colon in front.
	files   []string
	options map[string]any
	args    args
	// want has the rows of query, which by default shows all of t. Blanks separate them.
	query, want string
	// counts are loaded, updated, skipped and rejected.
	counts  [4]int
	deleted int
	rejects []string
	// code and words are those of the error.
	code  string
	words []string
}

const (
	keyedTable = "CREATE TABLE t (id int PRIMARY KEY, v text, w text DEFAULT 'new'); INSERT INTO t VALUES (1, 'old', 'old'), (2, 'old', 'old')"
	oldRows    = "1|old|old 2|old|old"
)

var anyErrors = args{"max_errors": "-1"}

var scenarios = slices.Concat(
	basicScenarios, driftScenarios, optionScenarios, syncScenarios, replaceScenarios, shapingScenarios,
	fixedScenarios, doubtScenarios())

var basicScenarios = []scenario{
	{name: "append", setup: keyedTable, files: []string{"id,v\n3,a\n\n4,b\n"}, want: oldRows + " 3|a|new 4|b|new", counts: [4]int{2, 0, 1, 0}},
	{name: "a bad value fails the load", setup: keyedTable, files: []string{"id,v\n3,a\n4,b\nx,c\n"}, want: oldRows, code: "22P02", words: []string{"1.csv", "line 4", `column "id"`, `"x"`}},
	{name: "a duplicate in the file fails the load", setup: keyedTable, files: []string{"id,v\n3,a\n4,b\n3,c\n"}, want: oldRows, code: "23505", words: []string{"line 4"}},
	{name: "text lane", setup: "CREATE TABLE t (id int, d date)", files: []string{"id,d\n1,2020-01-02\n2,epoch\n3,2020-01-03\n"}, want: "1|2020-01-02 2|1970-01-01 3|2020-01-03", counts: [4]int{3}},
	{name: "time zone", setup: "CREATE TABLE t (at timestamptz)", files: []string{"at\n2020-07-01 12:00\n2020-01-01 12:00\n"}, options: map[string]any{"time_zone": "Europe/Berlin"},
		query: "SELECT extract(hour FROM at) FROM t ORDER BY at", want: "11 10", counts: [4]int{2}},
	{name: "no file", setup: keyedTable, want: oldRows, code: "58P01"},
	{name: "no file allowed", setup: keyedTable, args: args{"allow_empty": "true"}, want: oldRows},

	{name: "every kind of bad row", args: anyErrors,
		setup: `CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN small AS int CHECK (VALUE < 10); CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
			CREATE TABLE t (id int PRIMARY KEY, n small NOT NULL, p int REFERENCES parent, c varchar(2) CHECK (c <> 'no'), m mood) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100)`,
		files: []string{"id,n,p,c,m\n1,1,1,a,ok\n2,x,1,a,ok\n3,,1,a,ok\n4,10,1,a,ok\n5,1,2,a,ok\n6,1,1,no,ok\n7,1,1,abc,ok\n8,1,1,a,bad\n1,2,1,a,ok\n100,1,1,a,ok\n9,1\n10,1,1,a,ok,extra\n11,1,1,\xff,ok\n12, +2 ,,,\n"},
		query: "SELECT id, n FROM t ORDER BY id", want: "1|1 12|2", counts: [4]int{2, 0, 0, 12},
		rejects: []string{"3 22P02 n", "4 23502 n", "5 23514 n", "6 23503 p", "7 23514 c", "8 22001 c", "9 22P02 m", "10 23505 id", "11 23514", "12 22P04", "13 22P04", "14 22021 c"}},
	{name: "bad JSON lines", setup: "CREATE TABLE t (id int, j jsonb)", args: anyErrors,
		files: []string{`x.ndjson:{"id": 1, "j": [1]}` + "\n" + `{"id": 2, "j": ` + "\n" + `{"id": "x"}` + "\n" + `{"id": 4, "j": {"a": "\u0000"}}` + "\n" + `{"id": 5}` + "\n"},
		want:  "1|[1] 5|<null>", counts: [4]int{2, 0, 0, 3}, rejects: []string{"2 22", "3 22P02 id", "4 22"}},
	{name: "a type with no encoder", setup: "CREATE TABLE t (id int, p point)", args: anyErrors, files: []string{"id;p\n1;(1,2)\n2;nowhere\n3;(3,4)\n"},
		query: "SELECT * FROM t ORDER BY id", want: "1|(1,2) 3|(3,4)", counts: [4]int{2, 0, 0, 1}, rejects: []string{"3 22P02 p"}},
	{name: "a value that only the server reads keeps its place", setup: "CREATE TABLE t (id int PRIMARY KEY, d date)", args: anyErrors,
		files: []string{"id,d\n1,epoch\n1,2020-01-01\n2,epoch\n"}, want: "1|1970-01-01 2|1970-01-01", counts: [4]int{2, 0, 0, 1}, rejects: []string{"3 23505 id"}},
	{name: "triggers that raise, drop and log", args: anyErrors,
		setup: `CREATE TABLE t (id int); CREATE TABLE log (id int);
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (new.id);
				IF new.id = 2 THEN RAISE ''not two''; ELSIF new.id = 3 THEN RETURN NULL; END IF; RETURN new; END';
			CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`,
		files: []string{"id\n1\n2\n3\n4\n"}, query: "(SELECT id FROM t UNION ALL SELECT -id FROM log) ORDER BY 1", want: "-4 -3 -1 1 4", counts: [4]int{2, 0, 1, 1}, rejects: []string{"3 P0001"}},
	{name: "a self-referencing key", setup: "CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t)", args: anyErrors,
		files: []string{"id,up\n1,3\n2,9\n3,\n4,2\n5,6\n6,5\n"}, want: "1|3 3|<null> 5|6 6|5", counts: [4]int{4, 0, 0, 2}, rejects: []string{"3 23503 up", "5 23503 up"}},
	{name: "errors that are no row's fault are not set aside", setup: "CREATE FUNCTION f(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'; CREATE TABLE t (id int CHECK (f(id)))",
		args: anyErrors, files: []string{"id\n1\n"}, code: "53100"},
	{name: "at the cap", setup: "CREATE TABLE t (id int)", args: args{"max_errors": "2"}, files: []string{"id\n1\nx\n", "id\ny\n2\n"}, want: "1 2", counts: [4]int{2, 0, 0, 2}, rejects: []string{"3 22P02 id", "2 22P02 id"}},
	{name: "past the cap", setup: "CREATE TABLE t (id int)", args: args{"max_errors": "2"}, files: []string{"id\n1\nx\n", "id\ny\n2\nz\n"}, code: "22P02", words: []string{"more than 2 rows are bad"}},
	{name: "past the cap in format", setup: "CREATE TABLE t (a int, b int)", args: args{"max_errors": "1"}, files: []string{"a,b\n1,1\n2,2\n3,3\n4\n5\n6\n7,7\n"}, code: "22P04", words: []string{"more than 1 rows"}},
	{name: "at the percentage", setup: "CREATE TABLE t (id int)", args: args{"max_error_percent": "25"}, files: []string{"id\nx\n1\n2\n3\n"}, want: "1 2 3", counts: [4]int{3, 0, 0, 1}, rejects: []string{"2 22P02 id"}},
	{name: "past the percentage", setup: "CREATE TABLE t (id int)", args: args{"max_error_percent": "24.9"}, files: []string{"id\nx\n1\n2\n3\n"}, code: "22P02", words: []string{"1 of 4 rows"}},

	{name: "truncate", setup: keyedTable + "; CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (9)", args: args{"mode": "truncate"}, files: []string{"id,v\n2,a\n3,b\n"},
		want: "2|a|new 3|b|new 9|<null>|new", counts: [4]int{2}},
	{name: "truncate partitions", setup: "CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t VALUES (1)",
		args: args{"mode": "truncate", "max_errors": "1"}, files: []string{"id\n2\nx\n"}, want: "2", counts: [4]int{1, 0, 0, 1}, rejects: []string{"3 22P02 id"}},
	{name: "a failed truncate keeps the old rows", setup: keyedTable, args: args{"mode": "truncate"}, files: []string{"id,v\n3,a\nx,b\n"}, want: oldRows, code: "22P02"},
	{name: "truncate with no file keeps the old rows", setup: keyedTable, args: args{"mode": "truncate", "allow_empty": "true"}, want: oldRows},
	{name: "truncate keeps the old rows if every row is bad", setup: keyedTable, args: args{"mode": "truncate", "max_errors": "9"}, files: []string{"id,v\nx,a\n\n"},
		want: oldRows, code: "22P02", words: []string{"every row is bad"}},
	{name: "truncate from an empty file", setup: keyedTable, args: args{"mode": "truncate"}, files: []string{""}},
	{name: "min_rows stops a truncate from an empty file", setup: keyedTable, args: args{"mode": "truncate", "min_rows": "1"}, files: []string{""}, want: oldRows, code: "22000"},
	{name: "min_rows counts no blank line and no reject", setup: keyedTable, args: args{"min_rows": "3", "max_errors": "1"}, files: []string{"id,v\n3,a\n\nx,b\n4,c\n"},
		want: oldRows, code: "22000", words: []string{"2 good rows", "fewer than 3"}},
	{name: "min_rows counts rows that give way", setup: keyedTable, args: args{"mode": "insert_new", "min_rows": "2"}, files: []string{"id,v\n1,a\n2,b\n"}, want: oldRows, counts: [4]int{0, 0, 2, 0}},
	{name: "min_rows with no file", setup: keyedTable, args: args{"mode": "truncate", "min_rows": "1", "allow_empty": "true"}, want: oldRows},
	{name: "truncate never cascades", setup: keyedTable + "; CREATE TABLE child (id int REFERENCES t)", args: args{"mode": "truncate"}, files: []string{"id,v\n3,a\n"}, want: oldRows, code: "0A000"},

	{name: "upsert", setup: keyedTable, args: args{"mode": "upsert"}, files: []string{"id,v\n2,a\n3,b\n2,c\n3,d\n4,e\n"}, want: "1|old|old 2|c|old 3|d|new 4|e|new", counts: [4]int{3, 1, 2, 0}},
	{name: "upsert from files with different columns", setup: keyedTable, args: args{"mode": "upsert"}, files: []string{"id,v\n1,a\n3,b\n", "", "w,id\nx,3\ny,2\n", "id,v\n1,z\n", "id\n5\n1\n"},
		want: "1|z|old 2|old|y 3|b|x 5|<null>|new", counts: [4]int{6, 4, 1, 0}},
	{name: "insert_new", setup: keyedTable, args: args{"mode": "insert_new"}, files: []string{"id,v\n2,a\n3,b\n", "id,v\n3,c\n4,d\n4,e\n"}, want: oldRows + " 3|b|new 4|d|new", counts: [4]int{2, 0, 3, 0}},
	{name: "NULL keys are never duplicates", setup: "CREATE TABLE t (id serial PRIMARY KEY, a int, b int, v text, UNIQUE (a, b))", args: args{"mode": "upsert", "key": "b,a"},
		files: []string{"a,b,v\n1,,p\n1,,q\n1,1,r\n1,1,s\n"}, want: "1|1|<null>|p 2|1|<null>|q 3|1|1|s", counts: [4]int{3, 0, 1, 0}},
	{name: "a bad value fails an upsert", setup: keyedTable, args: args{"mode": "upsert"}, files: []string{"id,v\n1,a\n3,b\nx,c\n"}, want: oldRows, code: "22P02", words: []string{"line 4", `column "id"`}},
	{name: "a violation fails an upsert", setup: keyedTable + "; ALTER TABLE t ADD CHECK (v <> 'no')", args: args{"mode": "upsert"}, files: []string{"id,v\n1,a\n", "id,v\n3,b\n2,no\n"},
		want: oldRows, code: "23514", words: []string{`2.csv", line 3, column "v", value "no"`}},
	{name: "an earlier row stands in for a rejected one", setup: keyedTable + "; ALTER TABLE t ADD CHECK (v <> 'no')", args: args{"mode": "upsert", "max_errors": "3"},
		files: []string{"id,v\n1,a\nx,b\n1,no\n3,no\n4,c\n"}, want: "1|a|old 2|old|old 4|c|new", counts: [4]int{2, 1, 0, 3}, rejects: []string{"3 22P02 id", "4 23514 v", "5 23514 v"}},
	{name: "an empty JSON file lacks no key", setup: "CREATE TABLE t (id serial PRIMARY KEY, v text)", args: args{"mode": "upsert"}, files: []string{"a.ndjson:", `b.ndjson:{"id": 5}`}, want: "5|<null>", counts: [4]int{1}},
	{name: "an empty JSON file for a table of defaults", setup: "CREATE TABLE t (id serial PRIMARY KEY)", args: args{"mode": "upsert", "max_errors": "1"}, files: []string{"a.ndjson:", `b.ndjson:{"id": 5}`}, want: "5", counts: [4]int{1}},
	{name: "a trigger's tables are not hidden by ours", args: args{"mode": "upsert"}, files: []string{"id\n1\n"}, query: "TABLE _counters", want: "1", counts: [4]int{1},
		setup: `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE _counters (id int);
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO _counters VALUES (new.id); RETURN new; END';
			CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`},
	{name: "no primary key", setup: "CREATE TABLE t (id int)", args: args{"mode": "upsert"}, files: []string{"id\n1\n"}, code: "42P10", words: []string{"no primary key"}},
	{name: "the file lacks the key", setup: keyedTable, args: args{"mode": "insert_new"}, files: []string{"v,w\na,b\n"}, want: oldRows, code: "42703", words: []string{"lacks a column of the key"}},
	{name: "unknown mode", setup: keyedTable, args: args{"mode": "merge"}, files: []string{"id\n3\n"}, want: oldRows, code: "22023", words: []string{"insert_new"}},
	{name: "a key with no use", setup: keyedTable, args: args{"key": "id"}, files: []string{"id\n3\n"}, want: oldRows, code: "22023"},
}

var scenarioWays = []struct {
	name      string
	load      loader
	chunkSize int
}{
	{"load", loadBySQL, 4}, {"copy", loadByCopy, 1 << 20},
	{"client", loadByClient, 4}, {"client in one chunk", loadByClient, 1 << 20},
}

func TestScenarios(t *testing.T) {
	for _, way := range scenarioWays {
		t.Run(way.name, func(t *testing.T) {
			t.Parallel()
			s := newDatabase(t, "CREATE SCHEMA work", "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = work', current_database()); END $$", "SET search_path = work")
			for _, c := range scenarios {
				t.Run(c.name, func(t *testing.T) {
					s.in(t).exec("DROP SCHEMA work CASCADE; CREATE SCHEMA work; " + c.setup)
					c.run(s.in(t), way.load, way.chunkSize)
				})
			}
		})
	}
}

func (c scenario) run(s *session, load loader, chunkSize int) {
	files := map[string]string{}
	for i, content := range c.files {
		name := fmt.Sprintf("%d.csv", i+1)
		if given, rest, ok := strings.Cut(content, ".ndjson:"); ok {
			name, content = given+".ndjson", rest
		}
		files[name] = content
	}
	options, a := map[string]any{"chunk_size": chunkSize}, args{"workers": "3"}
	maps.Copy(options, c.options)
	maps.Copy(a, c.args)
	r := load(s, folderOf(s.t, files), options, a)
	s.want(cmp.Or(c.query, "SELECT * FROM t ORDER BY 1"), strings.Fields(c.want)...)
	if c.code != "" {
		wantError(s.t, r.err, c.code, c.words...)
		return
	}
	if got := [4]int{r.Loaded, r.Updated, r.Skipped, r.Rejected}; r.err != nil || got != c.counts || r.Deleted != c.deleted || r.Read != r.Loaded+r.Skipped+r.Rejected {
		s.t.Fatalf("got %+v, want counts %v", r, c.counts)
	}
	if !slices.EqualFunc(r.rejects, c.rejects, strings.HasPrefix) {
		s.t.Fatalf("got rejects %q\nwant %q", r.rejects, c.rejects)
	}
}
