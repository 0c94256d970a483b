package tests

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// Go has no writer for these formats. Each sample holds two records, and copies of it can follow each other.
const (
	twoRecordsBzip2 = "QlpoOTFBWSZTWa6W6/sAAAPZAAAQEAQwADgAIAAiBpp6EMCMfjApGwXckU4UJCuluv7A"
	twoRecordsXz    = "/Td6WFoAAAFpIt42AgAhAQwAAACPmEGcAQALMSxhCjIsImIKYyIKAB/5/NcAASAMot20vJBCmQ0BAAAAAAFZWg=="
)

func repeatSample(t *testing.T, sample string, copies int) string {
	t.Helper()
	stream, err := base64.StdEncoding.DecodeString(sample)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Repeat(string(stream), copies)
}

// itemsArray is a JSON array of 1000 items. Their notes look like the places between records.
func itemsArray(between string) string {
	records := make([]string, 1000)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id": %d, "note": "crème \"},{\" ] %d"}`, i+1, i+1)
	}
	return "[" + strings.Join(records, between) + "]"
}

func packedItems(t *testing.T, content string) string {
	return writeFile(t, "items.csv.gz", gzipText(content))
}

const linedTable = "CREATE TABLE t (id int, note text, line bigint)"

func TestOneFileFeedsAllWorkers(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, linedTable, "CREATE TABLE serial (LIKE t)")
	items := itemsCSV(nil)
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(items)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, content, options string }{
		{"a.csv.gz", gzipText("Sales\n\n" + items + "1000 rows\n"), `"skip_lines": 2, "skip_footer": 1,`},
		{"a.csv.zst", compressAs(t, ".zst", "", items), ""},
		{"a.zip", compressAs(t, ".zip", "a.csv", items), ""},
		{"a.csv.bz2", repeatSample(t, twoRecordsBzip2, 500), `"header": false, "chunk_size": 700,`},
		{"a.csv.xz", repeatSample(t, twoRecordsXz, 500), `"header": false, "chunk_size": 700,`},
		{"utf16.csv", utf16, ""},
		{"array.json", itemsArray(","), ""},
		{"root.json.gz", gzipText(`{"page": [1], "data": {"items": ` + itemsArray(",\r\n") + `}, "more": [{}]}`),
			`"root": "data.items",`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			path := writeFile(t, c.name, c.content)
			options := `{"chunk_size": 5000, ` + c.options + ` "line_column": "line"}`
			s.exec("TRUNCATE t, serial")
			s.mustLoad("serial", path, options, 1)
			s.mustLoad("t", path, options, 2)
			s.want("SELECT workers, rows_loaded, chunks > 3 FROM pgchute.last_load()", "2|1000|t")
			s.want("SELECT count(DISTINCT xmin::text) FROM t", "2")
			s.wantSame("t", "serial")
			s.want("SELECT count(*), count(DISTINCT checksum) FROM pgchute.files WHERE path = "+cluster.Literal(path),
				"2|1")
			s.wantNothingLeft()
		})
	}
}

func TestClientSpreadsAJSONArray(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, linedTable, "CREATE TABLE serial (LIKE t)")
	path := writeFile(t, "root.json", `{"items": `+itemsArray(",\n")+`}`)
	s.mustLoad("serial", path, `{"root": "items", "line_column": "line"}`, 1)
	options := map[string]any{"root": "items", "line_column": "line", "chunk_size": 5000}
	if r := loadByClient(s, path, options, args{"workers": "2"}); r.err != nil {
		t.Fatal(r.err)
	}
	s.want("SELECT count(DISTINCT xmin::text) FROM t", "2")
	s.wantSame("t", "serial")
}

func TestOnlyAFileThatOutweighsTheOthersIsFed(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, itemsTable)
	for _, c := range []struct {
		rows []int
		want string
	}{
		{[]int{1000, 1000, 1000}, "3000|f"},
		{[]int{50, 3000, 50}, "3100|t"},
	} {
		prefix := fmt.Sprintf("sized%d-", serial.Add(1))
		for n, rows := range c.rows {
			name := fmt.Sprintf("%s%d.csv.gz", prefix, n)
			if _, err := server.WriteFile(name, []byte(gzipText(plainItems(1, rows)))); err != nil {
				t.Fatal(err)
			}
		}
		s.mustLoad("t", filepath.Join(server.FilesDir, prefix+"*"), `{"chunk_size": 8000}`, 2)
		s.want("SELECT rows_loaded, chunks > 3 FROM pgchute.last_load()", c.want)
	}
}

func TestFedLoadFailsAsASerialOneDoes(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, itemsTable)
	items := plainItems(1, 20_000)
	packed := gzipText(items)
	wrongChecksum := packed[:len(packed)-8] + "\x00\x00\x00\x00" + packed[len(packed)-4:]
	array := "[" + strings.Repeat(`{"id": 1, "note": "a"},`+"\n", 20_000)
	for _, c := range []struct{ name, content, arguments, words string }{
		{"value.csv.gz", gzipText(items + "x,a\n"), "", `line 20002, column "id"`},
		{"value.json", array + `{"id": "x"}]`, "", `line 20001, column "id"`},
		{"syntax.json", array + `{"id": [1, "note": "a"}, {"id": 2}]`, "", "line 20001"},
		{"open.json", array + `{"id": 2}`, "", "ends before its last array"},
		{"short.csv.gz", packed[:len(packed)-20], "", "truncated"},
		{"checksum.csv.gz", wrongChecksum, "", "corrupt"},
		{"committing.csv.gz", wrongChecksum, ", atomic => false", "corrupt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			path := writeFile(t, c.name, c.content)
			call := `CALL pgchute.load('t', $1, '{"chunk_size": "40kB"}', workers => $2` + c.arguments + ")"
			want := wantError(t, s.try(call, path, 1), "", path, c.words)
			got := wantError(t, s.try(call, path, 2), want.Code)
			if got.Message != want.Message || got.Detail != want.Detail || !strings.HasPrefix(got.Hint, want.Hint) {
				t.Fatalf(" got %+v\nwant %+v", got, want)
			}
			s.want("SELECT workers FROM pgchute.last_load()", "2")
			s.wantFailedCleanly()
		})
	}
}

func TestPiecesAreReadAgain(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 700), note text)")
	// A vertical tab before a number sends the rest of its chunk as text, and the CHECK makes a chunk be tried again.
	content := strings.NewReplacer("\n301,", "\n\"\v301\",", "\n505,", "\nx505,").Replace(itemsCSV(nil))
	path := packedItems(t, content)
	s.mustLoadWith(path, "workers => 2, max_errors => 2")
	s.want("SELECT workers, rows_loaded, (SELECT count(*) FROM t) FROM pgchute.last_load()", "2|998|998")
	s.want("SELECT 'line ' || line, sqlstate FROM pgchute.rejects ORDER BY line",
		itemLine(505)+"|22P02", itemLine(700)+"|23514")

	// Of two rows with one key, the later wins, whichever piece is staged first.
	later := strings.NewReplacer("\n301,", "\n\"\v301\",", "\n700,", "\n1,").Replace(plainItems(1, 1000))
	s.mustLoadWith(packedItems(t, later), "workers => 2, mode => 'upsert'")
	s.want("SELECT workers, chunks > 3, text_rows > 0 FROM pgchute.last_load()", "2|t|t")
	s.want("SELECT id, note FROM t WHERE note <> 'note ' || id", "1|note 700")
	s.wantNothingLeft()
}

func TestResumeOfAFedLoadTakesEachRowOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, content, resume string }{
		{"items.csv.gz", gzipText(itemsCSV(nil)), "CALL pgchute.resume(1, workers => 3)"},
		{"items.json", itemsArray(","), "CALL pgchute.resume(1, workers => 1)"},
	} {
		s := newDatabase(t, gatedTable, "CREATE TABLE serial (LIKE t)")
		path := writeFile(t, c.name, c.content)
		s.stopAtGate(path, "workers => 2")
		s.exec(c.resume)
		s.mustLoad("serial", path, "{}", 1)
		s.wantSame("t", "serial")
		s.want("SELECT count(*), count(DISTINCT checksum) FROM pgchute.files", "2|1")
		s.wantNothingLeft()
	}
}
