package delimited

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// dialectCases have records of two fields. fails is the start of the error, if there is one after the rows.
var dialectCases = []struct {
	name               string
	dialect            Dialect
	input, rows, fails string
}{
	{"empty is NULL unless quoted", plainCSV, `,""`, "1:∅¦", ""},
	{"line ends mix", plainCSV, "a,b\rc,d\r\ne,f\ng,h", "1:a¦b 2:c¦d 3:e¦f 4:g¦h", ""},
	{"quotes hide delimiters and line ends", plainCSV, "\"a,\r\nb\",\"\"\"\"\r\nc,d\r\n", "1:a,\r\nb¦\" 3:c¦d", ""},
	{"a quote inside a field is data", plainCSV, "5\",a\"\"b\nc,d\n", `1:5"¦a""b 2:c¦d`, ""},
	{"blank and all-empty records are skipped", plainCSV, "\n,\n \na,b\n\x1a", "4:a¦b", ""},
	{"the end marker is data", plainCSV, "\\.,\\.\na,b\n", `1:\.¦\. 2:a¦b`, ""},
	{"text after a closing quote", plainCSV, "a,b\n\"c\"d,e\n", "1:a¦b", `line 2, value "\"c\"d": a quoted field goes on`},
	{"a quote never closed", plainCSV, "a,b\nc,\"d\ne,f\n", "1:a¦b", "line 2: unterminated"},
	{"too many fields", plainCSV, "a,b,c\n", "", "line 1: extra data"},
	{"too few fields", plainCSV, "a,b\nc\n", "1:a¦b", "line 2: missing data"},
	{"no quote character", unquoted, "\"a,\x00b\"\n", "1:\"a¦\x00b\"", ""},
	{"an escape works only inside quotes", escaped, `"a\"\\\n",\`, `1:a"\\n¦\`, ""},
	{"a long delimiter", doubleBar, "a|b|||\n\"||\"||\n", "1:a|b¦| 2:||¦∅", ""},
	{"comments", commented, "#\",\na,#\n#b", "2:a¦#", ""},
	{"spaces around quotes", padded, " \"a,\" , b\n", "1:a,¦ b", ""},
	{"a NULL word", nullWord, "N,\"N\"\n,NN\n", "1:∅¦N 2:¦NN", ""},
	{"an unfinished tail is dropped", dropTail, "a,b\nc,\"d", "1:a¦b", ""},

	{"text escapes", plainText, `\t\\\q\101\x41\xg` + "\t\\N\n", "1:\t\\qAAxg¦∅", ""},
	{"text has empty strings", plainText, "\t\n\\\\N\t\\\n\n", "1:¦ 2:\\N¦\n", ""},
	{"text ends at its marker", plainText, "a\tb\n\\.\n\n", "1:a¦b", ""},
	{"text after the marker", plainText, "\\.\na\tb\n", "", "line 2: data follows"},
	{"a marker inside a line", plainText, "a\\.\tb\n", "", `line 1, value "a\\.": the end-of-data marker`},
	{"text cut short at an escape", plainText, "a\tb\\", "", `line 1, value "b\\": the file ends`},
	{"mysql escapes", mysql, `"a\"\0\Z\f",\N` + "\n" + `\,\.,"\N"`, "1:a\"\x00\x1af¦∅ 2:,.¦N", ""},

	{"COPY opens quotes anywhere", strictCSV, "a\"b,\"c,\"\"d\n", "1:ab,c¦d", ""},
	{"COPY keeps all-empty records", strictCSV, ",\n", "1:∅¦∅", ""},
	{"COPY wants one line end", strictCSV, "a,b\nc,d\r\n", "1:a¦b", "line 2: line ends with"},
	{"COPY checks bytes before it removes quotes", strictCSV, "\xc3\"\xa9\",a\n", "", "line 1: invalid UTF-8"},
	{"COPY checks bytes before it removes escapes", strictText, "\xc3\\251\ta\n", "", "line 1: invalid UTF-8"},
	{"COPY stops at the marker", strictText, "a\tb\n\\.\nbad\\.x\n", "1:a¦b", ""},
	{"COPY drops a last backslash before it looks for NULL", strictText, "a\t\\N\\", "1:a¦∅", ""},
	{"old COPY stops at a marker in CSV", oldCSV, "a,b\n\\.\nc,d\n", "1:a¦b", ""},
	{"old COPY misreads a marker before the first CRLF", oldText.with(func(d *Dialect) { d.LineEnd = "\r\n" }), "a\tb\\.\r\n", "", "line 1: the end-of-data marker"},
	{"old COPY drops a marker that ends a line", oldText, "a\t\\N\\.\nc\td\\\\.\n", `1:a¦∅ 2:c¦d\.`, ""},
}

func (got reading) check(t *testing.T, rows, fails string) {
	t.Helper()
	if joined := strings.Join(got.rows, " "); joined != rows || (got.err == nil) != (fails == "") || !strings.HasPrefix(fmt.Sprint(got.err), fails) {
		t.Errorf("got %.200q, %v; want %.200q, %s", joined, got.err, rows, fails)
	}
}

func TestDialects(t *testing.T) {
	for _, c := range dialectCases {
		t.Run(c.name, func(t *testing.T) { read(c.input, 1, c.dialect, shapeOf(2)).check(t, c.rows, c.fails) })
	}
}

func TestEveryByteAtTheEdgeOfABatch(t *testing.T) {
	for _, c := range dialectCases {
		if c.dialect.LineEnd == "\r\n" {
			continue // the filler ends with LF
		}
		want := read(c.input, 2, c.dialect, shapeOf(2))
		for before := range len(c.input) + 1 {
			filler := strings.Repeat("x", batch.Size-before-len(c.dialect.Delimiter)-1) + c.dialect.Delimiter + "\n"
			got := read(filler+c.input, 1, c.dialect, shapeOf(2))
			if !slices.Equal(got.rows[1:], want.rows) || got.skipped != want.skipped || fmt.Sprint(got.err) != fmt.Sprint(want.err) {
				t.Errorf("%s, with %d bytes in the first batch: got %q, %v", c.name, before, got.rows[1:], got.err)
			}
		}
	}
}

func TestShapes(t *testing.T) {
	names := []string{"a", "b"}
	read("1\n2,3,4\n", 1, plainCSV, &Shape{Names: names, DropExtra: true, PadShort: true}).check(t, "1:1¦∅ 2:2¦3", "")
	read("1,\n2,3\n", 1, plainCSV, &Shape{Names: names, Vacant: []int{1}}).check(t, "1:1¦∅", "line 2: extra data: field 2")
	read("1,\"2\"x\n", 1, plainCSV, &Shape{Names: names}).check(t, "", `line 1, column "b"`)
	read("1\n\n2\n", 1, plainCSV, shapeOf(1)).check(t, "1:1 2:∅ 3:2", "")
	read("1\n\n2,3\n", 1, plainCSV, nil).check(t, "1:1 2:∅ 3:2¦3", "")
}

func TestHeaderByCopysRules(t *testing.T) {
	for _, c := range []struct {
		dialect            Dialect
		input, rows, fails string
	}{
		{strictCSV, "\"x\ny\"\na,b\n", "3:a¦b", ""},
		{strictCSV, "x\x00\na,b\n", "", "line 1: invalid UTF-8"},
		{strictText, "\\.\na\tb\n", "", ""},
		{oldText, "x\\.\na\tb\n", "", ""},
	} {
		r := NewReader(strings.NewReader(c.input), 1, c.dialect, shapeOf(2))
		r.ExpectHeader()
		drain(r).check(t, c.rows, c.fails)
	}
}

func TestRecordLimitIsExact(t *testing.T) {
	for _, limit := range []int{10, batch.Size - 1, batch.Size, 3*batch.Size + 5} {
		d, record := plainCSV.with(func(d *Dialect) { d.MaxRecord = limit }), strings.Repeat("x", limit)
		for _, end := range []string{"", "\n", "\r", "\r\n"} {
			read("a\n"+record+end, 1, d, shapeOf(1)).check(t, "1:a 2:"+record, "")
			read("a\n"+record+"x"+end, 1, d, shapeOf(1)).check(t, "1:a", "line 2: record is longer")
		}
		read("a\n\""+strings.Repeat(record+"\n", 5+3*batch.Size/limit), 1, d, shapeOf(1)).check(t, "1:a", "line 2: record is longer")
	}
}

func TestFieldLimit(t *testing.T) {
	wide := &Shape{Names: []string{"a"}, DropExtra: true}
	read("1"+strings.Repeat(",", MaxFields-1)+"\n", 1, plainCSV, wide).check(t, "1:1", "")
	read("1\n"+strings.Repeat(",", 2*MaxFields), 1, plainCSV, wide).check(t, "1:1", "line 2: record has more than")
}

func TestPaddingKeepsBatchesSmall(t *testing.T) {
	const rows, width = batch.Size, 100
	r := NewReader(strings.NewReader(strings.Repeat("12\n", rows)), 1, plainCSV, &Shape{Names: make([]string, width), PadShort: true})
	var b batch.Batch
	seen := 0
	for r.Read(&b) == nil {
		if seen += len(b.Rows); len(b.Fields) > 4*batch.Size || b.LineAt(b.Rows[len(b.Rows)-1].Start) != int64(seen) {
			t.Fatalf("the batch that ends with row %d has %d fields and starts on line %d", seen, len(b.Fields), b.Line)
		}
	}
	if seen != rows {
		t.Errorf("got %d rows, want %d", seen, rows)
	}
}

func TestReadErrorNeverCompletesARecord(t *testing.T) {
	src := io.MultiReader(strings.NewReader("a,b\nc,d"), iotest.ErrReader(io.ErrUnexpectedEOF))
	drain(NewReader(src, 1, plainCSV, shapeOf(2))).check(t, "1:a¦b", "unexpected EOF")
}

func TestWorkStaysLinearAfterLargeRecords(t *testing.T) {
	const large, small = 4<<20 + 1, 1 << 20
	input := strings.Repeat(strings.Repeat("x", large)+"\n"+strings.Repeat("abc\n", small), 3)
	r := NewReader(strings.NewReader(input), 1, plainCSV, shapeOf(1))
	var b batch.Batch
	var rows, offered int
	for err := r.Read(&b); !errors.Is(err, io.EOF); err = r.Read(&b) {
		if err != nil || b.Fault != nil || len(b.Rows) > batch.Size {
			t.Fatalf("a batch of %d rows: %v, %v", len(b.Rows), err, b.Fault)
		}
		rows, offered = rows+len(b.Rows), offered+len(b.Data)
	}
	if rows != 3*(small+1) || offered > 4*len(input) || cap(b.Data) > 3*large {
		t.Errorf("%d rows from %d bytes took %d bytes of batches, in a buffer of %d", rows, len(input), offered, cap(b.Data))
	}
}
