package tests

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

var bothLoaders = map[string]loader{"SQL": loadBySQL, "client": loadByClient}

const (
	// caseBlind creates a collation that ignores case, or on a server without ICU one that does not.
	caseBlind = `DO $$ BEGIN
			CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		EXCEPTION WHEN feature_not_supported THEN
			CREATE COLLATION blind FROM "POSIX";
		END $$;`
	// trigger takes the event and the body of a BEFORE trigger.
	trigger = `; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %[2]s; RETURN new; END $$;
		CREATE TRIGGER f BEFORE %[1]s ON t FOR EACH ROW EXECUTE FUNCTION f()`
	widgets = "CREATE TABLE t (id int UNIQUE, name text, price int); INSERT INTO t VALUES (1, 'widget', 10)"
)

var upsert, upsertByID = args{"mode": "upsert"}, args{"mode": "upsert", "key": "id"}

// chain returns a file in which each row refers to the next, and then a last row.
func chain(length int, last string) string {
	var file strings.Builder
	file.WriteString("id,up\n")
	for id := 1; id <= length; id++ {
		fmt.Fprintf(&file, "%d,%d\n", id, id+1)
	}
	return file.String() + last
}

// incompressible returns text that is too long for an entry of an index.
func incompressible() string {
	var text strings.Builder
	for n := uint64(1); text.Len() < 6000; n = n*6364136223846793005 + 1442695040888963407 {
		text.WriteString(strconv.FormatUint(n, 36))
	}
	return text.String()
}

var mergeScenarios = []scenario{
	{
		name: "JSON leaves other columns alone", setup: widgets, args: upsertByID,
		options: map[string]any{"extra_fields": "ignore"}, files: []string{`a.ndjson:{"id": 1, "price": 11}`},
		want: "1|widget|11", counts: [4]int{1, 1},
	},
	{
		name: "a late JSON key supplies its column", setup: widgets, args: upsertByID,
		options: map[string]any{"chunk_size": 1 << 20},
		files:   []string{"a.ndjson:" + strings.Repeat(`{"id": 1}`+"\n", 30000) + `{"id": 1, "name": null}`},
		want:    "1|<null>|10", counts: [4]int{1, 1, 30000},
	},
	{
		name: "JSON lacks the key", setup: widgets, args: upsertByID, files: []string{`a.ndjson:{"price": 11}`},
		want: "1|widget|10", code: "42703", words: []string{"lacks a column of the key"},
	},
	{
		name: "JSON has no key at all", setup: widgets, args: upsertByID, files: []string{`a.ndjson:{}`},
		want: "1|widget|10", code: "42703", words: []string{"lacks a column of the key"},
	},
	{
		name: "an update trigger changes the key", setup: keyedTable + fmt.Sprintf(trigger, "UPDATE", "new.id := 9"),
		args: upsert, files: []string{"id,v\n1,a\n3,b\n"}, want: "2|old|old 3|b|new 9|a|old", counts: [4]int{2, 1},
	},
	{
		name:  "an update trigger inserts a later key",
		setup: keyedTable + fmt.Sprintf(trigger, "UPDATE", "IF new.id = 1 THEN INSERT INTO t VALUES (3); END IF"),
		args:  upsert, files: []string{"id,v\n1,a\n3,b\n"}, want: "1|a|old 2|old|old 3|b|new", counts: [4]int{2, 2},
	},
	{
		name:  "a partial index is no key",
		setup: "CREATE TABLE t (id int); CREATE UNIQUE INDEX ON t (id) WHERE id > 0; CREATE UNIQUE INDEX ON t ((-id))",
		args:  upsertByID, files: []string{"id\n1\n"}, code: "42P10",
	},
	{
		name: "many partitions", args: upsert, files: []string{chain(400, "")},
		setup: `CREATE TABLE t (id int PRIMARY KEY, up int) PARTITION BY HASH (id);
			DO $$ BEGIN FOR i IN 0 .. 31 LOOP
				EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR VALUES WITH (MODULUS 32, REMAINDER %1$s)', i);
			END LOOP; END $$;
			INSERT INTO t SELECT generate_series(1, 100)`,
		query: "SELECT count(*) FROM t WHERE up = id + 1", want: "400", counts: [4]int{400, 100},
	},
	{
		name: "a check on a column that the file lacks", args: args{"mode": "upsert", "max_errors": "1"},
		setup: "CREATE TABLE t (id int PRIMARY KEY, up int CHECK (up <> 9), n int DEFAULT 1 CHECK (n > 0))",
		files: []string{chain(40, "")}, query: "SELECT count(*) FROM t", want: "39", counts: [4]int{39, 0, 0, 1},
		rejects: []string{"9 23514 up"},
	},
	{
		name: "suspects with columns named like variables", args: anyErrors,
		setup: `CREATE TABLE t (tid int UNIQUE, "$q$" int, errors int GENERATED ALWAYS AS (tid) STORED,
			CHECK (tid <> 9), CHECK (tid <> 12 OR pg_trigger_depth() > 0))`,
		files: []string{strings.Replace(chain(40, "3,0\n"), "id,up", "tid,$q$", 1)},
		query: "SELECT count(*) FROM t", want: "38", counts: [4]int{38, 0, 0, 3},
		rejects: []string{"10 23514 tid", "13 23514 tid", "42 23505 tid"},
	},
	{
		name: "input functions refuse with any code", setup: "CREATE TABLE t (id int, v tsvector, p jsonpath)",
		args: anyErrors, files: []string{"id,v,p\n1,a,$\n2,a:x,$\n3,a,$$$\n"},
		query: "SELECT id FROM t", want: "1", counts: [4]int{1, 0, 0, 2}, rejects: []string{"3 42601 v", "4 42601 p"},
	},
	{
		name: "values that name what is missing", setup: "CREATE TABLE t (c regclass, p regproc, n regnamespace)",
		args: anyErrors, files: []string{"c,p,n\nt,now,work\nnone,now,work\nt,none,work\nt,now,none\n"},
		want: "t|now|work", counts: [4]int{1, 0, 0, 3}, rejects: []string{"3 42P01 c", "4 42883 p", "5 3F000 n"},
	},
	{
		name: "a domain that names what is missing refuses no row",
		setup: `CREATE FUNCTION f(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN EXISTS (TABLE gone); END';
			CREATE DOMAIN d AS int CHECK (f(VALUE)); CREATE TABLE t (id d)`,
		args: anyErrors, files: []string{"id\n1\n"}, code: "42P01",
	},
	{
		name: "an event trigger adds a column to new tables", args: args{"mode": "sync", "max_errors": "-1"},
		setup: `CREATE TABLE t (id int PRIMARY KEY, p point); INSERT INTO t VALUES (9);
			CREATE FUNCTION stamp() RETURNS event_trigger LANGUAGE plpgsql AS $$
			DECLARE name text;
			BEGIN
				FOR name IN SELECT object_identity FROM pg_event_trigger_ddl_commands() WHERE object_type = 'table' LOOP
					EXECUTE format('ALTER TABLE %s ADD created_at timestamptz NOT NULL DEFAULT now()', name);
				END LOOP;
			END $$;
			CREATE EVENT TRIGGER stamp ON ddl_command_end WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS')
				EXECUTE FUNCTION stamp()`,
		files: []string{"id;p\n1;(1,2)\n2;nowhere\n3;(3,4)\n"}, want: "1|(1,2) 3|(3,4)", counts: [4]int{2, 0, 0, 1},
		rejects: []string{"3 22P02 p"}, deleted: 1,
	},
	{
		name: "a domain that lacks memory refuses no row",
		setup: `CREATE FUNCTION f(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE out_of_memory; END';
			CREATE DOMAIN d AS int CHECK (f(VALUE)); CREATE TABLE t (id d)`,
		args: anyErrors, files: []string{"id\n1\n"}, code: "53200",
	},
	{
		name: "a key too large for its index", setup: "CREATE TABLE t (id int, v text UNIQUE)", args: anyErrors,
		files: []string{"id,v\n1,a\n2," + incompressible() + "\n"},
		want:  "1|a", counts: [4]int{1, 0, 0, 1}, rejects: []string{"3 54000"},
	},
	{
		name: "a long chain to a missing row spares a cycle", args: anyErrors,
		setup: "CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t)", files: []string{chain(20, "30,31\n31,30\n")},
		want: "30|31 31|30", counts: [4]int{2, 0, 0, 20}, rejects: make([]string, 20),
	},
	{
		name: "a chain beside a row that a trigger refuses", args: anyErrors,
		setup: "CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t)" +
			fmt.Sprintf(trigger, "INSERT", "IF new.id = 0 THEN RAISE 'no'; END IF"),
		files: []string{chain(200, "0,\n201,\n")},
		query: "SELECT count(*) FROM t", want: "201", counts: [4]int{201, 0, 0, 1}, rejects: []string{"202 P0001"},
	},
}

var overlappingKey = scenario{
	name:  "WITHOUT OVERLAPS is no key",
	setup: "CREATE TABLE t (id int4range, valid int4range, PRIMARY KEY (id, valid WITHOUT OVERLAPS))",
	args:  upsert, files: []string{"id,valid\n\"[1,2)\",\"[1,9)\"\n"}, code: "0A000", words: []string{"cannot serve"},
}

// keyOfNulls has every pattern of NULLs in a key of seven columns.
func keyOfNulls() scenario {
	file := "a,b,c,d,e,f,g,v\n"
	for pattern := range 128 {
		file += strings.NewReplacer("0", ",", "1", "1,").Replace(fmt.Sprintf("%07b", pattern)) + "new\n"
	}
	return scenario{
		name: "sync by a key with many patterns of NULLs", args: args{"mode": "sync", "key": "a,b,c,d,e,f,g"},
		setup: `CREATE TABLE t (a int, b int, c int, d int, e int, f int, g int, v text,
				UNIQUE NULLS NOT DISTINCT (a, b, c, d, e, f, g));
			INSERT INTO t (a, v) VALUES (NULL, 'new'), (1, 'old'), (2, 'old')`,
		files: []string{file}, query: "SELECT count(*), max(v) FROM t", want: "128|new",
		counts: [4]int{127, 1, 1, 0}, deleted: 1,
	}
}

func (s *session) majorVersion() int {
	number, _ := strconv.Atoi(s.rows("SHOW server_version_num")[0])
	return number / 10000
}

const emptySchema = "DROP SCHEMA IF EXISTS work CASCADE; CREATE SCHEMA work; "

// newWorkDatabase returns a session in a database whose tables go to schema work.
func newWorkDatabase(t *testing.T) *session {
	t.Helper()
	s := newDatabase(t, "SET search_path = work")
	s.exec("ALTER DATABASE " + s.database + " SET search_path = work")
	return s
}

func TestMergeScenarios(t *testing.T) {
	for name, load := range bothLoaders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorkDatabase(t)
			var cases []scenario
			if s.majorVersion() >= 15 {
				cases = append(cases, keyOfNulls())
			}
			if s.majorVersion() >= 18 {
				cases = append(cases, overlappingKey)
			}
			for _, c := range append(cases, mergeScenarios...) {
				t.Run(c.name, func(t *testing.T) {
					s.in(t).exec(emptySchema + c.setup)
					c.run(s.in(t), load, 1<<20)
				})
			}
		})
	}
}

func TestRowThatMatchesTwoFailsTheMerge(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, v text)")
	for _, file := range []string{"id,v\n1,a\n2,b\n", "id,v\n1,a\n2,b\n3,c\n"} {
		s.exec("BEGIN; INSERT INTO t VALUES (1), (1)")
		err := s.try("SELECT pgchute.copy('t', $1, mode => 'upsert')", writeFile(t, "a.csv", file))
		wantError(t, err, "21000", "cannot account")
		s.exec("ROLLBACK")
	}
}

func TestTemporaryTargetIsNotTakenForATableEarlierOnThePath(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, keyedTable, "CREATE TEMP TABLE t (LIKE t INCLUDING ALL); SET search_path = public, pg_temp")
	path := writeFile(t, "a.csv", "id,v\n3,a\n")
	for _, mode := range []string{"append", "truncate", "upsert", "insert_new", "sync"} {
		for _, maxErrors := range []int{0, 1} {
			s.exec("TRUNCATE pg_temp.t")
			s.exec("SELECT pgchute.copy('pg_temp.t', $1, mode => $2, max_errors => $3)", path, mode, maxErrors)
			s.want("TABLE pg_temp.t", "3|a|new")
			s.want("TABLE public.t ORDER BY id", strings.Fields(oldRows)...)
		}
	}
}

func TestKeyOutsideTheSnapshotIsASerializationFailure(t *testing.T) {
	s := newDatabase(t, keyedTable)
	s.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t")
	s.another().exec("INSERT INTO t VALUES (3)")
	path := writeFile(t, "a.csv", "id,v\n3,a\n")
	wantError(t, s.try("SELECT pgchute.copy('t', $1, mode => 'upsert', max_errors => -1)", path), "40001")
}

// The UPDATE waits for row 1, so it does not see row 3, which a later statement does.
func TestKeyInsertedWhileTheMergeWaitsIsUpdated(t *testing.T) {
	s := newWorkDatabase(t)
	writer := s.another()
	for _, load := range bothLoaders {
		for _, triggers := range []string{"", fmt.Sprintf(trigger, "UPDATE", "NULL")} {
			s.exec(emptySchema + keyedTable + triggers)
			writer.exec("BEGIN; UPDATE t SET v = 'other' WHERE id = 1; INSERT INTO t VALUES (3, 'other', 'other')")
			committed := make(chan error, 1)
			go func() { committed <- writer.try(commitOnceAwaited) }()
			got := load(s, writeFile(t, "a.csv", "id,v\n1,a\n3,b\n"), map[string]any{}, upsert)
			if err := <-committed; err != nil || got.err != nil || got.Updated != 2 {
				t.Fatalf("writer: %v, load: %+v", err, got)
			}
			s.want("TABLE t ORDER BY id", "1|a|old", "2|old|old", "3|b|other")
		}
	}
}
