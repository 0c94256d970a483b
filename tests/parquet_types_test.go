package tests

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// parquetColumn is a column that DuckDB generates. value is its expression of h, a hash of the row's number i.
// text spells that value, which it calls @, for COPY, if DuckDB's CSV does not.
type parquetColumn struct{ sqlType, value, text string }

const (
	signedHash = "(h::HUGEINT - 9223372036854775808)"
	arrayText  = `translate(to_json(@)::VARCHAR, '[]', '{}')`
	hexText    = `'\x' || hex(@)`
	// moment is from the year 1000 to the year 3000.
	moment = "make_timestamp((h % 63000000000000000)::BIGINT - 30600000000000000)"
)

func decimalOf(precision, scale int) string {
	digits := fmt.Sprintf("lpad(right(repeat(h::VARCHAR, 3), 1 + i %% %d), %[1]d, '0')", precision)
	return fmt.Sprintf("(['', '-'][(h %% 2)::INT + 1] || %s[:%d] || '.' || %[1]s[%[2]d + 1:])::DECIMAL(%[3]d, %[4]d)",
		digits, precision-scale, precision, scale)
}

// declaredColumns have the type that describe gives them.
var declaredColumns = []parquetColumn{
	{sqlType: "boolean", value: "h % 2 = 0"},
	{sqlType: "smallint", value: "(" + signedHash + " % 128)::TINYINT"},
	{sqlType: "smallint", value: "(" + signedHash + " % 32768)::SMALLINT"},
	{sqlType: "integer", value: "(" + signedHash + " % 2147483648)::INTEGER"},
	{sqlType: "bigint", value: signedHash + "::BIGINT"},
	{sqlType: "smallint", value: "(h % 256)::UTINYINT"},
	{sqlType: "integer", value: "(h % 65536)::USMALLINT"},
	{sqlType: "bigint", value: "(h % 4294967296)::UINTEGER"},
	{sqlType: "numeric(20,0)", value: "h"},
	{sqlType: "real", value: "if(i < 4, ['nan', 'inf', '-inf', '-0.0'][i + 1]::FLOAT, (h / 1e15)::FLOAT)"},
	{sqlType: "double precision",
		value: "if(i < 4, ['nan', 'inf', '-inf', '5e-324'][i + 1]::DOUBLE, h * 10 ** (i % 80 - 60))"},
	{sqlType: "numeric(4,1)", value: decimalOf(4, 1)},
	{sqlType: "numeric(9,2)", value: decimalOf(9, 2)},
	{sqlType: "numeric(18,7)", value: decimalOf(18, 7)},
	{sqlType: "numeric(18,0)", value: decimalOf(18, 0)},
	{sqlType: "numeric(38,12)", value: decimalOf(38, 12)},
	{sqlType: "text", value: `['', ' ', 'a,"b"', e'x\n\ty', '\N', 'ünï €', repeat('long', 40)][(h % 7)::INT + 1]`},
	{sqlType: "text", value: "'row ' || h"},
	{sqlType: "text", value: "['a', 'b'][i % 2 + 1]::ENUM('a', 'b')"},
	{sqlType: "bytea", value: "unhex(left(md5(h::VARCHAR), 2 * (i % 17)))", text: hexText},
	{sqlType: "uuid", value: "md5(h::VARCHAR)::UUID"},
	{sqlType: "date",
		value: "if(i < 2, ['infinity', '-infinity'][i + 1]::DATE, DATE '0001-01-01' + (h % 4000000)::INT - 100000)",
		text:  "regexp_replace(@::VARCHAR, '[()]', '', 'g')"},
	{sqlType: "time", value: moment + "::TIME"},
	{sqlType: "timetz", value: "(" + moment + "::TIME || '+00')::TIMETZ"},
	{sqlType: "timestamp", value: "if(i < 2, ['infinity', '-infinity'][i + 1]::TIMESTAMP, " + moment + ")"},
	{sqlType: "timestamp", value: moment + "::TIMESTAMP_MS"},
	{sqlType: "timestamp", value: "make_timestamp_ns((" + signedHash + " // 1000 * 500 + i % 3)::BIGINT)"},
	{sqlType: "timestamptz", value: "(" + moment + " || '+00')::TIMESTAMPTZ"},
	{sqlType: "interval", value: "to_months(i % 30) + to_days(i % 50) + to_milliseconds((h % 4000000000)::BIGINT)"},
	{sqlType: "jsonb", value: "json_object('h', h, 'list', [i, 2])"},
	{sqlType: "integer[]", value: "[if(x = 2, NULL, i * x)::INT FOR x IN range(i % 5)]", text: arrayText},
	{sqlType: "double precision[]", value: "[h / (x + 1) FOR x IN range(i % 3)]", text: arrayText},
	{sqlType: "text[]", value: `['NULL', NULL, '', 'a,"b\', 'é'][:i % 6]`, text: arrayText},
	{sqlType: "date[]", value: "[DATE '2000-01-01' + i, NULL]", text: arrayText},
	{sqlType: "jsonb", value: "{n: h, s: if(i % 3 = 0, NULL, e'\"\\n'), " +
		"l: [if(x = 1, NULL, {x: x, y: range(x)}) FOR x IN range(i % 4)]}",
		text: "to_json(@)"},
	{sqlType: "jsonb", value: "map(range(i % 3), [['v' || x, NULL] FOR x IN range(i % 3)])", text: "to_json(@)"},
	{sqlType: "jsonb", value: "[range(x) FOR x IN range(i % 4)]", text: "to_json(@)"},
}

// convertedColumns have another type than the file's.
var convertedColumns = []parquetColumn{
	{sqlType: "smallint", value: "i::BIGINT"},
	{sqlType: "bigint", value: "-i"},
	{sqlType: "numeric", value: signedHash + "::BIGINT"},
	{sqlType: "double precision", value: "h"},
	{sqlType: "real", value: "h / 7"},
	{sqlType: "double precision", value: "(i / 10)::FLOAT"},
	{sqlType: "integer", value: "i::DOUBLE", text: "@::INT"},
	{sqlType: "integer", value: "(i * 10)::DECIMAL(9, 2)", text: "@::INT"},
	{sqlType: "numeric", value: decimalOf(18, 5)},
	{sqlType: "numeric(12,1)", value: decimalOf(9, 3)},
	{sqlType: "text", value: decimalOf(38, 20)},
	{sqlType: "text", value: moment},
	{sqlType: "timestamptz", value: "TIMESTAMP '2020-06-01' + to_seconds(i)"},
	{sqlType: "timestamp(0)", value: moment},
	{sqlType: "date", value: moment + "::DATE::TIMESTAMP"},
	{sqlType: "timestamp", value: moment + "::DATE"},
	{sqlType: "inet", value: "'10.0.0.' || i % 256"},
	{sqlType: "jsonb", value: "DATE '2000-01-01' + i", text: "to_json(@)"},
	// Only the server reads two dimensions, so the last rows go as text.
	{sqlType: "integer[]", value: "if(i < 2150, NULL, [[i, NULL], [3, 4]])", text: arrayText},
	{sqlType: "numeric[]", value: "[i, -i]", text: arrayText},
	{sqlType: "jsonb[]", value: "[{a: i}]", text: `'{"{\"a\":' || @[1].a || '}"}'`},
}

// newPath returns a path at which the server can read what is written.
func newPath(t *testing.T, name string) string { return writeFile(t, name, "") }

// parquetOf returns a file with the rows of a query of DuckDB's. with has more options of its COPY.
func parquetOf(t *testing.T, query string, with ...string) string {
	t.Helper()
	path := newPath(t, "in.parquet")
	runDuckDB(t, copyTo(query, path, append(with, "FORMAT parquet")...))
	return path
}

func copyTo(query, path string, with ...string) string {
	return fmt.Sprintf("COPY (%s) TO %s (USE_TMP_FILE false, %s);",
		query, cluster.Literal(path), strings.Join(with, ", "))
}

func runDuckDB(t *testing.T, script string) {
	t.Helper()
	if err := cluster.RunDuckDB("SET threads = 1; " + script); err != nil {
		t.Fatal(err)
	}
}

// generateParquet writes the same rows with each list of options. It creates tables t and oracle, which has the rows.
// Every second column has NULLs.
func (s *session) generateParquet(columns []parquetColumn, rows int, variants ...string) (paths []string) {
	var definitions, values, texts []string
	for n, c := range columns {
		name := fmt.Sprint("c", n)
		definitions = append(definitions, name+" "+c.sqlType)
		values = append(values, fmt.Sprintf("if(i > 9 AND hash(i, %d) %% 10 < %d, NULL, %s) AS %s",
			n, n%2, c.value, name))
		texts = append(texts, strings.ReplaceAll(cmp.Or(c.text, "@"), "@", name))
	}
	script := fmt.Sprintf(
		"CREATE TABLE t AS SELECT %s FROM (SELECT i::INT AS i, hash(i, %d) AS h FROM range(%d) r(i));",
		strings.Join(values, ", "), *firstSeed, rows)
	csv := newPath(s.t, "oracle.csv")
	script += copyTo("SELECT "+strings.Join(texts, ", ")+" FROM t", csv, "HEADER false")
	for _, with := range variants {
		paths = append(paths, newPath(s.t, "in.parquet"))
		script += copyTo("FROM t", paths[len(paths)-1], "FORMAT parquet", "ROW_GROUP_SIZE 2048", with)
	}
	runDuckDB(s.t, script)
	s.exec(fmt.Sprintf("CREATE TABLE t (%s); CREATE TABLE oracle (LIKE t); COPY oracle FROM %s (FORMAT csv)",
		strings.Join(definitions, ", "), cluster.Literal(csv)))
	return paths
}

func TestParquetStoresWhatCopyStores(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "SET TimeZone = 'Europe/Berlin'")
	path := s.generateParquet(slices.Concat(declaredColumns, convertedColumns), 2200, "COMPRESSION snappy")[0]
	s.mustLoad("t", path, `{"chunk_size": 1}`, 2)
	s.want("SELECT workers, text_rows <= 50 FROM pgchute.last_load()", "2|t")
	s.wantSame("t", "oracle")

	// A foreign table takes every value as text.
	s.exec("SELECT pgchute.attach('attached', $1, '{}', 'oracle', 2)", path)
	s.wantSame("attached", "oracle")

	// So does a retry, from what was kept of each reject.
	s.exec("TRUNCATE t; ALTER TABLE t ADD CONSTRAINT most CHECK (c3 % 8 <> 0)")
	s.exec("CALL pgchute.load('t', $1, max_errors => -1)", path)
	s.want("SELECT rows_rejected > 100 FROM pgchute.last_load()", "t")
	s.exec("ALTER TABLE t DROP CONSTRAINT most")
	s.exec("CALL pgchute.retry($1)", s.rows("SELECT id FROM pgchute.last_load()")[0])
	s.wantSame("t", "oracle")
}

func TestParquetInEveryCodecAndEncoding(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	// Version 2 brings the delta encodings and split byte streams, where there is no dictionary.
	const plain, lookedUp = "DICTIONARY_SIZE_LIMIT 1", "DICTIONARY_SIZE_LIMIT 9999"
	const packed = "PARQUET_VERSION v2, " + plain
	paths := s.generateParquet(declaredColumns, 300, "COMPRESSION uncompressed, "+packed, "COMPRESSION gzip, "+plain,
		"COMPRESSION zstd, "+lookedUp, "COMPRESSION brotli, "+packed, "COMPRESSION lz4_raw, "+lookedUp)
	for _, path := range paths {
		s.exec("TRUNCATE t")
		if r := loadByClient(s, path, nil, nil); r.err != nil {
			t.Fatal(r.err)
		}
		s.wantSame("t", "oracle")
	}

	var types []string
	for _, c := range declaredColumns {
		types = append(types, c.sqlType)
	}
	s.want("SELECT type FROM pgchute.describe("+cluster.Literal(paths[0])+")", types...)
	s.exec("SELECT pgchute.create_table('created', $1)", paths[0])
	s.exec("SELECT pgchute.copy('created', $1)", paths[0])
	s.want("SELECT text_rows FROM pgchute.last_load()", "0")
	s.wantSame("created", "oracle")
}
