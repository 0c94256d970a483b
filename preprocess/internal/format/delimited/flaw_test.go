package delimited

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

func TestTolerance(t *testing.T) {
	for _, c := range []struct {
		name                        string
		dialect                     Dialect
		input, rows, rejects, fails string
	}{
		{"field counts", plainCSV, "a\nb,c\r\nd,e,f\r\ng,h", "2:b¦c 4:g¦h", "1:a 3:d,e,f", ""},
		{"text after a quote", plainCSV, "\"a\"b,\"c\"d\ne,f\ng,\"h\"i", "2:e¦f", `1:"a"b,"c"d 3:g,"h"i`, ""},
		{"a bad record of two lines", plainCSV, "\"a\nb\",\"c\"d\ne,f\n", "3:e¦f", "1:\"a\nb\",\"c\"d", ""},
		{"a quote open on the last line", plainCSV, "a,b\nc,\"d\r\n", "1:a¦b", `2:c,"d`, ""},
		{"a quote that swallows the rest", plainCSV, "a\nc,\"d\ne,f\n", "", "1:a", "line 2: unterminated"},
		{"a quote that swallows up to the next", plainCSV, "a,\"b\nc,\"d\ne,f\"\n", "", "", `line 1, value "\"b\nc,\"d": a quoted field goes on`},
		{"the same after another flaw", plainCSV, "\"a\"a,\"b\nc,\"d\n", "", "", `line 1, value "\"b`},
		{"escapes", plainText, "a\\.\tb\nc\td\ne\tf\\", "2:c¦d", "1:a\\.\tb 3:e\tf\\", ""},
		{"data after the marker", plainText, "a\n\\.\nb\tc\n", "", "1:a", "line 3: data follows"},
		{"COPY's line ends and bytes", strictCSV, "a,b\r\n\xc3\"\xa9\",a\nc,d\n", "3:c¦d", "1:a,b 2:\xc3\"\xa9\",a", ""},
		{"nothing is rejected after COPY's marker", strictText, "a\tb\n\\.\nbad\\.x\n", "1:a¦b", "", ""},
		{"a marker with the wrong line end", strictText, "\\.\r\na\tb\n", "", "", "line 1: line ends with"},
		{"a limit", plainCSV.with(func(d *Dialect) { d.MaxRecord = 3 }), "a\nb,cd\ne,f\n", "", "1:a", "line 2: record is longer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := readTolerantly(c.input, 1, c.dialect, shapeOf(2))
			got.check(t, c.rows, c.fails)
			if rejects := strings.Join(got.rejects, " "); rejects != c.rejects {
				t.Errorf("rejected %q, want %q", rejects, c.rejects)
			}
			for size := range len(c.input) {
				checkCuts(t, c.input, c.dialect.with(func(d *Dialect) { d.MaxRecord = roomy }), int64(size+1))
			}
		})
	}
}

func TestRejectNamesColumnAndValue(t *testing.T) {
	b := batch.Batch{Tolerant: true}
	err := NewReader(strings.NewReader("1,\"2\"x\n\"3\n4\"\n"), 7, plainCSV, &Shape{Names: []string{"a", "b"}}).Read(&b)
	if err != nil || len(b.Rejects) != 2 {
		t.Fatalf("got %v, %v", b.Rejects, err)
	}
	if e := b.Rejects[0].Err; e.Line != 7 || e.Column != "b" || !strings.Contains(e.Value, "x") {
		t.Errorf("got %+v", e)
	}
	if e := b.Rejects[1].Err; e.Line != 8 || e.Column != "b" || !strings.Contains(e.Detail, "line 9") {
		t.Errorf("got %+v", e)
	}
}

func TestBadHeaderIsNeverRejected(t *testing.T) {
	r, b := NewReader(strings.NewReader("x\x00\na,b\n"), 1, strictCSV, shapeOf(2)), batch.Batch{Tolerant: true}
	r.ExpectHeader()
	if err := r.Read(&b); err != nil || b.Fault == nil || len(b.Rejects)+len(b.Rows) > 0 {
		t.Errorf("got %v, %v, %v", b.Rejects, b.Fault, err)
	}
}

func TestInjectedRecordsAreRejectedExactly(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		good    [][2]string // a field and its value
		bad     []string
	}{
		{plainCSV, [][2]string{{"a", "a"}, {`"b,""c"`, `b,"c`}, {"\"d\ne\"", "d\ne"}}, []string{"a", "a,b,c", `"a"b,c`, `a,"5" b"`, "\"a\nb\""}},
		{mysql, [][2]string{{`\N`, null}, {`"b\""`, `b"`}, {"d\\\ne", "d\ne"}}, []string{`a\,b`, `"a"b,"c"`, "a,b,c"}},
		{plainText, [][2]string{{"a", "a"}, {`\t`, "\t"}}, []string{"a", "a\\.\tb", "a\tb\tc"}},
		{strictCSV, [][2]string{{"a", "a"}, {`b"c,"`, "bc,"}}, []string{"", "a,b,c", "\xc3\"\xa9\",a"}},
	} {
		for seed, share := range []int{1, 2, 300} {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			var file strings.Builder
			var want reading
			for line := int64(1); file.Len() < batch.Size+5000; {
				record := c.bad[random.IntN(len(c.bad))]
				if random.IntN(share) == 0 && share > 1 || share == 1 && line < 2000 {
					want.rejects = append(want.rejects, showRow(line, record))
				} else {
					field, filler := c.good[random.IntN(len(c.good))], strings.Repeat("x", 1+random.IntN(150))
					record = field[0] + c.dialect.Delimiter + filler
					want.rows = append(want.rows, showRow(line, field[1], filler))
				}
				file.WriteString(record + "\n")
				line += 1 + int64(strings.Count(record, "\n"))
			}
			got := readTolerantly(file.String(), 1, c.dialect, shapeOf(2))
			if got.err != nil || !slices.Equal(got.rows, want.rows) || !slices.Equal(got.rejects, want.rejects) {
				t.Fatalf("%+v, seed %d: %d rows and %d rejects, %v; want %d and %d",
					c.dialect, seed, len(got.rows), len(got.rejects), got.err, len(want.rows), len(want.rejects))
			}
			checkCutsBy(t, readTolerantly, file.String(), c.dialect, shapeOf(2), 100+random.Int64N(5000))
		}
	}
}
