package delimited

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// checkCuts checks that reading input in chunks gives what reading it whole does, and that each chunk is as measured.
func checkCuts(t *testing.T, input string, d Dialect, size int64) {
	t.Helper()
	checkCutsBy(t, read, input, d, &Shape{Names: make([]string, 2), DropExtra: true, PadShort: true}, size)
	checkCutsBy(t, readTolerantly, input, d, shapeOf(2), size)
}

func checkCutsBy(t *testing.T, read func(string, int64, Dialect, *Shape) reading, input string, d Dialect, shape *Shape, size int64) {
	t.Helper()
	var got reading
	for rest, line := input, int64(1); rest != "" && got.err == nil; {
		span, err := Cut(strings.NewReader(rest), d, size)
		if err != nil || span.Bytes < size && !span.Last || span.Last && span.Bytes != int64(len(rest)) {
			t.Fatalf("%.200q as %+v at %d: %+v, %v", rest, d, size, span, err)
		}
		chunk := rest[:span.Bytes]
		part := read(chunk, line, d, shape)
		counted := span.Records == batch.Uncounted || part.err != nil || span.Records == int64(len(part.rows)+len(part.rejects))+part.skipped
		if !counted || span.Lines != batch.CountLines([]byte(chunk), false) {
			t.Fatalf("%.200q as %+v measures %+v, but has %d rows and %d skipped", chunk, d, span, len(part.rows), part.skipped)
		}
		got = reading{append(got.rows, part.rows...), append(got.rejects, part.rejects...), got.skipped + part.skipped, part.err}
		rest, line = rest[span.Bytes:], line+span.Lines
	}
	want := read(input, 1, d, shape)
	if !slices.Equal(got.rows, want.rows) || !slices.Equal(got.rejects, want.rejects) ||
		fmt.Sprint(got.err) != fmt.Sprint(want.err) || want.err == nil && got.skipped != want.skipped {
		t.Fatalf("%.200q as %+v at %d:\n got %.50q, %v\nwant %.50q, %v", input, d, size, got.rows, got.err, want.rows, want.err)
	}
}

func TestCutAtEverySize(t *testing.T) {
	for _, c := range dialectCases {
		for size := range len(c.input) + 1 {
			checkCuts(t, c.input, c.dialect, int64(size+1))
		}
	}
}

func TestCutAtTheEdgeOfItsWindow(t *testing.T) {
	for _, tail := range []string{"\r\na\r\n", "\r\ra", "\n\\.\r\na\n", "\\\r\n\\\\\n"} {
		for before := range len(tail) + 1 {
			for _, size := range []int64{batch.Size - 2, batch.Size, batch.Size + 1} {
				checkCuts(t, strings.Repeat("x", batch.Size-before)+tail, plainText, size)
			}
		}
	}
}

func TestCutStopsBeforeAnOverlongRecord(t *testing.T) {
	d, long := plainCSV.with(func(d *Dialect) { d.MaxRecord = 1000 }), `"`+strings.Repeat("x\n", batch.Size)
	if span, err := Cut(strings.NewReader("a\n"+long), d, 100); err != nil || span != (batch.Span{Bytes: 2, Lines: 1, Records: 1}) {
		t.Errorf("got %+v, %v", span, err)
	}
	if _, err := Cut(strings.NewReader(long), d, 100); !strings.Contains(fmt.Sprint(err), "max_record") {
		t.Errorf("got %v", err)
	}
}

func TestCutReportsAReadError(t *testing.T) {
	if span, err := Cut(io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF)), plainCSV, 100); err == nil {
		t.Errorf("got %+v", span)
	}
}

func FuzzCutAgainstSequentialRead(f *testing.F) {
	dialects := []Dialect{plainCSV, plainText, mysql, escaped, doubleBar, commented, padded, dropTail, strictCSV, strictText, oldCSV, oldText}
	for _, c := range dialectCases {
		f.Add(c.input+strings.Repeat("x", 50)+c.input, uint8(max(slices.Index(dialects, c.dialect), 0)), uint8(3))
	}
	f.Fuzz(func(t *testing.T, input string, dialect, size uint8) {
		checkCuts(t, input[:min(len(input), 700)], dialects[int(dialect)%len(dialects)], int64(size)+1)
	})
}
