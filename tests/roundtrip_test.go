package tests

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

const tripTable = "id int, note text, amount numeric, seen date, tag text"

var tripHeader = []string{"id", "note", "amount", "seen", "tag"}

// tripRow has nil for NULL.
type tripRow []*string

// tripRows makes rows whose texts hold whatever means something in any dialect, and some of letters.
func tripRows(random *rand.Rand, letters string) []tripRow {
	pieces := append(strings.Split(letters, ""), ",", ";", "|", "\t", "\n", "\r\n", "\r", `"`, `""`, "'", `\`, `\N`, `\.`, "~|~", " ", "},{", "]", "NULL", "word")
	text := func() string {
		var b strings.Builder
		for range random.IntN(6) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	rows := make([]tripRow, 1+random.IntN(150))
	for i := range rows {
		amount := fmt.Sprintf("%d%d.%02d", 1+random.Int64N(1e15), random.Int64N(1e9), random.IntN(100))
		day := fmt.Sprintf("%d-%02d-%02d", 1900+random.IntN(200), 1+random.IntN(12), 1+random.IntN(28))
		for j, value := range []string{strconv.Itoa(i), text(), amount, day, text()} {
			if rows[i] = append(rows[i], &value); j > 0 && random.IntN(8) == 0 {
				rows[i][j] = nil
			}
		}
	}
	return rows
}

type tripDialect struct {
	name    string // of the file
	options map[string]any
	write   func(rows []tripRow, lineEnd string) string
}

func tripDelimited(header bool, delimiter, null string, spell func(string) string) func([]tripRow, string) string {
	return func(rows []tripRow, lineEnd string) string {
		var b strings.Builder
		if header {
			b.WriteString(strings.Join(tripHeader, delimiter) + lineEnd)
		}
		for _, row := range rows {
			fields := slices.Repeat([]string{null}, len(row))
			for i, value := range row {
				if value != nil {
					fields[i] = spell(*value)
				}
			}
			b.WriteString(strings.Join(fields, delimiter) + lineEnd)
		}
		return b.String()
	}
}

func tripJSON(opening, between, closing, indent string) func([]tripRow, string) string {
	return func(rows []tripRow, lineEnd string) string {
		var records []string
		for _, row := range rows {
			object := map[string]any{}
			for i, value := range row {
				if value != nil && (i == 0 || i == 2) {
					object[tripHeader[i]] = json.Number(*value)
				} else if value != nil || i == 1 {
					object[tripHeader[i]] = value
				}
			}
			record, _ := json.Marshal(object)
			if indent != "" {
				record, _ = json.MarshalIndent(object, "", indent)
			}
			records = append(records, string(record))
		}
		return strings.ReplaceAll(opening+strings.Join(records, between)+closing, "\n", lineEnd)
	}
}

func tripDialects() []tripDialect {
	quoteAll := func(v string) string { return `"` + strings.ReplaceAll(v, `"`, `""`) + `"` }
	quoteSome := func(v string) string {
		if v == "" || strings.ContainsAny(v, ",;|\t\r\n\"") {
			return quoteAll(v)
		}
		return v
	}
	text := strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`).Replace
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "\\\n").Replace
	return []tripDialect{
		{"commas.csv", nil, tripDelimited(true, ",", "", quoteSome)},
		{"headless.csv", nil, tripDelimited(false, ",", "", quoteSome)},
		{"semicolons.csv", nil, tripDelimited(true, ";", "", quoteAll)},
		{"tabs.tsv", nil, tripDelimited(true, "\t", "", quoteSome)},
		{"long.dat", map[string]any{"format": "csv", "delimiter": "~|~"}, tripDelimited(true, "~|~", "", quoteSome)},
		{"text.copy", nil, tripDelimited(false, "\t", `\N`, text)},
		{"mysql.csv", map[string]any{"format": "mysql"}, tripDelimited(false, ",", `\N`, func(v string) string { return `"` + escape(v) + `"` })},
		{"lines.ndjson", nil, tripJSON("", "\n", "\n", "")},
		{"array.json", nil, tripJSON("[", ",", "]", "")},
		{"pretty.json", nil, tripJSON("", "\n", "\n", "  ")},
		{"nested.json", map[string]any{"root": "rows"}, tripJSON("{\"rows\": [\n", ",\n", "]}", "\t")},
	}
}

var tripEncodings = []struct {
	option, letters string
	encoding        encoding.Encoding
}{
	{"", "é上🍃", unicode.UTF8},
	{"", "é上🍃", unicode.UTF8BOM},
	{"", "é上🍃", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"WIN1252", "é€’", charmap.Windows1252},
	{"EUC_JP", "表ソ上", japanese.EUCJP},
	{"SJIS", "表ソポ", japanese.ShiftJIS}, // their second bytes are \ and |
}

// compressAs returns content as a file of the given extension holds it.
func compressAs(t *testing.T, extension, name, content string) string {
	t.Helper()
	var file bytes.Buffer
	var w io.Writer
	var closer io.Closer
	var err error
	switch extension {
	case ".gz":
		gz := gzip.NewWriter(&file)
		w, closer = gz, gz
	case ".zst":
		var z *zstd.Encoder
		z, err = zstd.NewWriter(&file)
		w, closer = z, z
	case ".zip":
		archive := zip.NewWriter(&file)
		w, err = archive.Create(name)
		closer = archive
	default:
		return content
	}
	if err == nil {
		_, err = io.WriteString(w, content)
	}
	if err != nil || closer.Close() != nil {
		t.Fatalf("compressing as %s: %v", extension, err)
	}
	return file.String()
}

func TestRoundTrip(t *testing.T) {
	db := newDatabase(t, "CREATE UNLOGGED TABLE t ("+tripTable+")")
	for d, dialect := range tripDialects() {
		for e, charset := range tripEncodings {
			random := rand.New(rand.NewPCG(uint64(d), uint64(e)))
			rows := tripRows(random, charset.letters)
			compression := []string{"", ".gz", "", ".zst", "", ".zip", ""}[(d+e)%7]
			t.Run(fmt.Sprintf("%s%s/%d", dialect.name, compression, e), func(t *testing.T) {
				content, err := charset.encoding.NewEncoder().String(dialect.write(rows, []string{"\n", "\r\n"}[random.IntN(2)]))
				if err != nil {
					t.Fatal(err)
				}
				options := map[string]any{"chunk_size": 1 + random.IntN(len(content)) + len(content)/6, "encoding": charset.option}
				for name, value := range dialect.options {
					options[name] = value
				}
				given, _ := json.Marshal(options)
				var want []string
				for _, row := range rows {
					want = append(want, tripDelimited(false, "|", "<null>", func(v string) string { return v })([]tripRow{row}, ""))
				}
				db := db.in(t)
				db.exec("DELETE FROM t")
				db.mustLoad("t", writeFile(t, dialect.name+compression, compressAs(t, compression, dialect.name, content)), string(given), 1+random.IntN(3))
				db.want("SELECT * FROM t ORDER BY id", want...)
			})
		}
	}
}
