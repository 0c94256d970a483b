package tests

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestParquetMisfitsAreBadRows(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, `CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 2058), small smallint, big bigint, whole int,
		amount numeric(4,1), day date, at timestamp, code varchar(2), grid int[], list smallint[], narrow real)`)
	path := parquetOf(t, `SELECT i::INT AS id, if(i = 3, 32768, 1) AS small,
		if(i = 2049, 9223372036854775808, 1)::UBIGINT AS big, if(i = 2050, 1.5, 1)::DOUBLE AS whole,
		if(i = 2051, 1000, 1)::DECIMAL(9, 2) AS amount, TIMESTAMP '2020-01-01' + to_seconds((i = 2052)::INT) AS day,
		TIMESTAMP '2020-01-01' - to_years(if(i = 2053, 9000, 0)) AS "at",
		CASE i WHEN 2054 THEN 'abc' WHEN 2055 THEN chr(0) ELSE 'a' END AS code,
		if(i = 2056, [[1], [2, 3]], [[1]]) AS grid, [if(i = 2057, 70000, 1)] AS list,
		if(i = 2059, 1e300, 1) AS narrow FROM range(1, 2101) r(i)`, "ROW_GROUP_SIZE 2048")
	rejects := []string{
		"3 22003 small", "2049 22003 big", "2050 22P02 whole", "2051 22003 amount", "2052 22007 day", "2053 22008 at",
		"2054 22001 code", "2055 22021 code", "2056 22P02 grid", "2057 22003 list", "2058 23514 id",
		"2059 22003 narrow",
	}
	for _, c := range []struct {
		load loader
		mode string
	}{{loadBySQL, "upsert"}, {loadByClient, "truncate"}} {
		r := c.load(s, path, map[string]any{"chunk_size": 1}, args{"mode": c.mode, "max_errors": "-1", "workers": "2"})
		if r.err != nil || !slices.Equal(r.rejects, rejects) {
			t.Errorf("%s: %v, with rejects %q", c.mode, r.err, r.rejects)
		}
		s.want("SELECT count(*) FROM t", "2088")
		wantError(t, c.load(s, path, nil, args{"mode": "truncate"}).err, "22003", path, "line 3", "small", "32768")
	}
	s.exec("TRUNCATE t")
	s.want("SELECT count(*), min(line) FROM pgchute.check('t', "+cluster.Literal(path)+")", "12|3")

	// A reject is kept as CSV, and stays one for as long as its reason does.
	s.exec("CALL pgchute.load('t', $1, max_errors => -1)", path)
	id := s.rows("SELECT id FROM pgchute.last_load()")[0]
	s.want("SELECT raw FROM pgchute.rejects WHERE line = 3 AND load_id = "+id,
		`3,32768,1,1,1.00,2020-01-01 00:00:00,2020-01-01 00:00:00,a,"{{""1""}}","{""1""}",1`)
	s.exec("ALTER TABLE t ALTER small TYPE int")
	s.exec("CALL pgchute.retry($1)", id)
	s.want("SELECT rows_loaded, rows_rejected FROM pgchute.last_load()", "1|11")
}

func TestParquetFieldsAreMatchedByName(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (n numeric, day date, name text, line int, kept int DEFAULT 7)")
	path := parquetOf(t, `SELECT 'a' AS "Name", {x: 1} AS extra, DATE '2020-03-04' AS day, 1.5 AS amount
		UNION ALL SELECT 'NA', NULL, NULL, -1`)
	wantError(t, s.load("t", path, "{}", 1), "42703", `"extra"`)
	wantError(t, s.load("t", path, `{"format": "csv"}`, 1), "22P04", "parquet")
	wantError(t, s.load("t", path, `{"delimiter": ";"}`, 1), "22023", "delimiter")
	wantError(t, s.load("t", path, `{"rename": {"extra": "line", "amount": "n"}}`, 1), "42804", `"extra"`, "jsonb")

	// The options on spelling leave typed values alone. Those on NULL do not.
	const options = `{"extra_fields": "ignore", "rename": {"amount": "n"}, "line_column": "line",
		"null_if": ["NA", "-1.0"], "date_format": "DD/MM/YYYY", "decimal": ",", "thousands": "."}`
	want := []string{"1.5|2020-03-04|a|1|7", "<null>|<null>|<null>|2|7"}
	content := contentOf(t, path)
	for _, source := range []string{path, writeFile(t, "unnamed", content), writeFile(t, "in.gz", gzipText(content))} {
		s.exec("TRUNCATE t")
		s.mustLoad("t", source, options, 2)
		s.want("TABLE t ORDER BY line", want...)
	}
	if out, errs, _ := runPgchute(t, s.database, content, "emit", "--output", "text", "-"); out !=
		"a\t{\"x\":1}\t2020-03-04\t1.5\nNA\t\\N\t\\N\t-1.0\n" {
		t.Errorf("from a pipe: %q, %s", out, errs)
	}
}

func TestParquetIntegerIsNoInterval(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (took interval)")
	path := parquetOf(t, "SELECT 1500000::BIGINT AS took")
	wantError(t, s.load("t", path, "{}", 1), "42804", `"took"`, "compute")
	s.exec(`CALL pgchute.load('t', $1, '{"rename": {"took": "n"}}', compute => $2)`,
		path, `{"took": "n::bigint * interval '1 microsecond'"}`)
	s.want("SELECT took::text FROM t", "00:00:01.5")
}

func TestParquetFolders(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	dir := folderOf(t, map[string]string{
		"year=2020/a.parquet": contentOf(t, parquetOf(t, "SELECT 1 AS id, 'a' AS v")),
		"year=2021/a.parquet": contentOf(t, parquetOf(t, "SELECT 'b' AS v, 9876543210 AS id, true AS ok")),
		"year=2021/b.parquet": contentOf(t, parquetOf(t, "SELECT 1 AS id WHERE false")),
		"year=2021/_SUCCESS":  "",
	}) + "/**/*"
	const options = `{"hive_partitions": true}`
	s.exec("SELECT pgchute.create_table('t', $1, $2)", dir, options)
	for range 2 {
		s.exec("CALL pgchute.load('t', $1, $2, skip_loaded => true)", dir, options)
	}
	s.want("SELECT id, v, ok, year FROM t ORDER BY 1", "1|a|<null>|2020", "9876543210|b|t|2021")
}

func TestParquetResumesAtARowGroup(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT early CHECK (id <> 5000), line int)")
	path := parquetOf(t, "SELECT i AS id FROM range(1, 9001) r(i)", "ROW_GROUP_SIZE 2048")
	const call = `CALL pgchute.load('t', $1, '{"chunk_size": 1, "line_column": "line"}', workers => 1, atomic => false,
		skip_loaded => true)`
	wantError(t, s.try(call, path), "23514", "line 5000")
	s.want("SELECT count(*) FROM t", "4096")
	s.exec("ALTER TABLE t DROP CONSTRAINT early")
	s.exec("CALL pgchute.resume(1, workers => 2)")
	s.exec(call, writeFile(t, "same.parquet", contentOf(t, path)))
	s.want("SELECT count(*), count(DISTINCT id), bool_and(id = line) FROM t", "9000|9000|t")
}

func TestDamagedParquetLoadsNothing(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int)")
	content := contentOf(t, parquetOf(t, "SELECT i AS id FROM range(5000) r(i)",
		"ROW_GROUP_SIZE 2048", "COMPRESSION gzip"))
	middle := len(content) / 2
	for words, damaged := range map[string]string{
		"does not end with a Parquet footer": content[:len(content)-1],
		"damaged":                            content[:middle] + strings.Repeat("?", 50) + content[middle+50:],
	} {
		path := writeFile(t, "in.parquet", damaged)
		for _, load := range []loader{loadBySQL, loadByClient} {
			wantError(t, load(s, path, nil, args{"max_errors": "-1"}).err, "22P04", path, words)
		}
		s.want("SELECT count(*) FROM t", "0")
	}
}

// countingWriter counts the bytes of a server's answers.
type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.sent.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func TestParquetDownloadsOnlyNeededColumns(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int)")
	content := contentOf(t, parquetOf(t, "SELECT i AS id, repeat(md5(i::VARCHAR), 50) AS long FROM range(6000) r(i)",
		"ROW_GROUP_SIZE 2048", "COMPRESSION uncompressed"))
	var sent atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(countingWriter{w, &sent}, r, "", time.Time{}, strings.NewReader(content))
	}))
	defer web.Close()
	for _, load := range []loader{loadBySQL, loadByClient} {
		s.exec("TRUNCATE t")
		sent.Store(0)
		r := load(s, web.URL+"/in.parquet", map[string]any{"extra_fields": "ignore", "chunk_size": 1},
			args{"workers": "2"})
		if r.err != nil || r.Workers != 2 || sent.Load() > int64(len(content)/4) {
			t.Errorf("%v, with %d workers and %d of %d bytes", r.err, r.Workers, sent.Load(), len(content))
		}
		s.want("SELECT count(*), count(DISTINCT id) FROM t", "6000|6000")
	}
}
