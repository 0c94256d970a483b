package tests

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// The server's own way to shape a file is the oracle: COPY into a table of its fields, then INSERT ... SELECT.
func TestShapingEqualsInsertSelect(t *testing.T) {
	t.Parallel()
	const columns = "(id int PRIMARY KEY, n int, day date, amount numeric(8, 2), label text)"
	s := newDatabase(t, "CREATE TABLE t "+columns, "CREATE TABLE oracle "+columns,
		"CREATE TABLE fields (id int, n int, day date, price text, label text)")
	amounts := []string{"price::numeric * n", "coalesce(price, '1')::float8 / 3", "extract(year FROM day) - n", "NULL"}
	labels := []string{
		"upper(label)", "concat(label, '%s''', day)", "CASE WHEN n > 0 THEN label END", "md5(label || price)",
	}
	filters := []string{"true", "n % 3 = 0", "label LIKE '%a%' OR day < '2020-01-09'", "price::numeric > 5 AND id > 9"}
	modes := []string{"append", "append", "truncate", "replace", "upsert", "insert_new", "sync"}
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 0))
		orEmpty := func(value string) string { return pickFrom(random, []string{value, value, value, ""}) }
		file := "id,n,day,price,label\n"
		const rows = 600
		for id := range rows {
			day := fmt.Sprintf("2020-01-%02d", 1+random.IntN(28))
			if random.IntN(200) == 0 {
				day = "January 5 2020" // the rest of its chunk goes as text
			}
			file += fmt.Sprintf("%d,%s,%s,%s,%s\n", id, orEmpty(strconv.Itoa(random.IntN(99)-9)), orEmpty(day),
				orEmpty(fmt.Sprintf("%.3f", 10*random.Float64())),
				orEmpty(pickFrom(random, []string{"a", `""`, `"b,""a"""`, "\"two\nlines\"", `back\slash`, "größe"})))
		}
		path := writeFile(t, "fields.csv", file)
		amount, label, filter := pickFrom(random, amounts), pickFrom(random, labels), pickFrom(random, filters)
		s.exec(fmt.Sprintf(`TRUNCATE t, oracle, fields; COPY fields FROM %s (FORMAT csv, HEADER);
			INSERT INTO oracle SELECT id, n, day, %s, %s FROM fields WHERE %s`,
			cluster.Literal(path), amount, label, filter))

		a := shaped(args{
			"workers": "2", "max_errors": pickFrom(random, []string{"0", "1"}),
			"mode": pickFrom(random, modes),
		}, filter, "amount", amount, "label", label)
		load := []loader{loadBySQL, loadByClient}[seed%2]
		r := load(s, path, map[string]any{"chunk_size": 5000, "extra_fields": "ignore"}, a)
		if r.err != nil || r.Read != rows || r.Loaded+r.Skipped != rows {
			t.Fatalf("seed %d, %v: %+v", seed, a, r)
		}
		s.wantSame("t", "oracle")
		s.want("SELECT count(*) FROM oracle", strconv.Itoa(r.Loaded))
	}
}

func TestShapingFindsEachBadRowOfALargeChunk(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (place serial, id int, v int)")
	var file strings.Builder
	file.WriteString("id\n")
	for id := 1; id <= 3000; id++ {
		fmt.Fprintln(&file, id)
	}
	a := shaped(anyErrors, "1 / (id % 700) < 2 AND id % 2 = 1 OR id % 1000 = 0", "v", "1 / (id % 1000)")
	r := loadByCopy(s, writeFile(t, "ids.csv", file.String()), map[string]any{}, a)
	const want = "701 22012, 1001 22012 v, 1401 22012, 2001 22012 v, 2101 22012, 2801 22012, 3001 22012 v"
	if got := strings.Join(r.rejects, ", "); r.err != nil || got != want || r.Loaded != 1500 || r.Skipped != 1493 {
		t.Fatalf("got %+v", r)
	}
	s.want("SELECT bool_and(id > before) FROM (SELECT id, lag(id) OVER (ORDER BY place) AS before FROM t) AS s", "t")
}

func TestShapingWithAVolatileFilterAddsUp(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, itemsTable)
	s.mustLoadWith(itemsFile(t), "workers => 2, filter => 'random() < 0.5'")
	s.want(`SELECT workers, rows_read, rows_loaded = (SELECT count(*) FROM t), rows_skipped > 0
		FROM pgchute.last_load()`, "2|1000|t|t")
}

func TestResumeUsesTheStoredExpressions(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedTable+"; ALTER TABLE t ADD tag text", "CREATE SCHEMA mine",
		"CREATE FUNCTION mine.tag(int) RETURNS text LANGUAGE sql RETURN 'n' || $1",
		"SET search_path = mine, public; SET app.tenant = 'acme'")
	s.stopAtGate(itemsFile(t),
		`workers => 2, compute => $${"tag": "tag(id) || current_setting('app.tenant')"}$$, filter => 'id % 10 > 0'`)
	other := s.another()
	other.exec("CALL pgchute.resume(1, workers => 2)")
	other.want("SELECT count(*), count(DISTINCT id) FILTER (WHERE tag = 'n' || id || 'acme') FROM t", "900|900")
	other.want("SELECT rows_loaded, rows_skipped, filter FROM pgchute.loads", "900|100|id % 10 > 0")
}

func TestRetryUsesTheStoredExpressions(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int, n int NOT NULL)", "CREATE TABLE codes AS SELECT 'a' AS code, 1 AS n")
	folder := folderOf(t, map[string]string{
		"1.csv": "id,code\n1,a\n2,b\n-1,a\n", "2.csv": "id,code\n-2,a\n-3,b\n3,a\n",
	})
	a := shaped(anyErrors, "id > 0", "n", "(SELECT c.n FROM codes c WHERE c.code = input.code)")
	wantNil(t, loadByCopy(s, folder, map[string]any{}, a).err)
	s.want("SELECT rows_loaded, rows_rejected, rows_skipped FROM pgchute.files ORDER BY path", "1|1|1", "1|0|2")
	s.exec("INSERT INTO codes VALUES ('b', 2)")
	s.exec("CALL pgchute.retry(1)")
	s.want("SELECT * FROM t ORDER BY id", "1|1", "2|2", "3|1")
}

func TestExpressionsRunWithTheRightsOfTheirRole(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, itemsTable, "CREATE TABLE private AS SELECT 1 AS n"), itemsFile(t)
	role := newRole(s, "IN ROLE pg_execute_server_program")
	s.exec("GRANT INSERT ON t TO " + role + "; SET ROLE " + role)
	wantError(t, s.loadWith(path, "filter => 'id IN (TABLE private)'"), "42501", "private")
	// A superuser who resumes the load must not run the role's SQL.
	s.exec("RESET ROLE")
	wantError(t, s.try("CALL pgchute.resume(1)"), "55000", "SET ROLE")
	s.exec("GRANT SELECT ON private TO " + role + "; SET ROLE " + role)
	s.exec("CALL pgchute.resume(1)")
	s.exec("RESET ROLE")
	s.want("SELECT id FROM t", "1")
}

func TestExpressionOnATemporaryTableKeepsTheLoadInItsSession(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, itemsTable, "CREATE TEMP TABLE wanted AS SELECT 7 AS n")
	s.mustLoadWith(itemsFile(t), "workers => 2, filter => 'id IN (SELECT n FROM wanted)'")
	s.wantNotice("may depend on this session")
	s.want("SELECT id FROM t", "7")
}

func TestComputeMustBeAnObjectOfStrings(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, itemsTable), itemsFile(t)
	for _, compute := range []string{`["id"]`, `{"id": 1}`, `{"id": null}`} {
		wantError(t, s.loadWith(path, "compute => '"+compute+"'"), "22023", "compute", "JSON")
		wantError(t, s.try("SELECT pgchute.create_table('u', $1, compute => $2)", path, compute), "22023", "JSON")
	}
}

func TestCheckAndCreateTakeExpressions(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	path := writeFile(t, "sales.csv", "id,qty,price\n1,2,$3\n2,0,$4\n3,1,free\n4,-1,none\n")
	const price, each = "substr(price, 2)::numeric(6, 2)", "100 / qty"
	compute := shaped(nil, "", "price", price, "each", each)["compute"]
	const types = `SELECT format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = 't'::regclass AND attname IN ('price', 'each') ORDER BY attnum`

	s.exec("SELECT pgchute.create_table('t', $1, compute => $2)", path, compute)
	s.want(types, "numeric(6,2)", "integer")
	s.want(fmt.Sprintf(`SELECT line, column_name, sqlstate
		FROM pgchute.check('t', %s, compute => %s, filter => 'qty >= 0')`,
		cluster.Literal(path), cluster.Literal(compute)), "3|each|22012", "4|price|22P02")
	s.want("SELECT count(*) FROM t", "0")

	s.exec("DROP TABLE t")
	s.wantRun(2, "", "pgchute", "load", "--table=t", "--create", "--dry-run", "--compute=each="+each, path)
	s.want("SELECT to_regclass('t')", "<null>")
	s.wantRun(0, "", "pgchute", "load", "--table=t", "--create", "--mode=upsert", "--key=id",
		"--compute=price="+price, "--compute=each="+each, "--filter=qty > 1", path)
	s.want(types, "numeric(6,2)", "integer")
	s.want("TABLE t", "1|2|3.00|50")
}

func TestShapingRefusesRowsTooWideForAStage(t *testing.T) {
	t.Parallel()
	var columns []string
	for i := range 1596 {
		columns = append(columns, fmt.Sprintf("c%d boolean", i))
	}
	s := newDatabase(t, "CREATE TABLE t ("+strings.Join(columns, ", ")+")")
	path := writeFile(t, "wide.csv", strings.Repeat("t,", len(columns)-1)+"t\n")
	wantError(t, s.loadWith(path, "filter => 'c0'"), "54011", "too wide")
	s.want("SELECT count(*) FROM t", "0")
}

func TestOptionsThatMissAnExpressionsFieldAreTold(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int, v text)")
	path := writeFile(t, "a.csv", "id;x\n1;1.200\n")
	for _, c := range []struct{ options, expression, option, want string }{
		{`{"thousands": "."}`, "x::numeric", "thousands", "1.200"},
		{`{"thousands": "."}`, "replace(x, '.', '')::numeric", "", "1200"},
		{`{"date_order": "dmy"}`, "x::numeric + id::numeric", "", "2.200"},
		{`{"column_options": {"x": {"thousands": "."}}}`, "x::numeric", "thousands", "1.200"},
		{`{"types": {"x": "numeric"}}`, "x", "types", "1.200"},
	} {
		s.exec("TRUNCATE t")
		*s.notices = nil
		s.exec("CALL pgchute.load('t', $1, $2, compute => jsonb_build_object('v', $3::text))",
			path, c.options, c.expression)
		s.want("SELECT v FROM t", c.want)
		said := strings.Join(*s.notices, "\n")
		if told := strings.Count(said, "no regard to option "+c.option); told != min(len(c.option), 1) {
			t.Errorf("%s under %s: it says %s", c.expression, c.options, said)
		}
	}
}
