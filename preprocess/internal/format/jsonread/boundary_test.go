package jsonread

import (
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

func TestBoundary(t *testing.T) {
	// | marks the cut.
	for _, marked := range (list{
		"", "}", "}\n", "\n{", "}{", "} {", "},\n{", "]\n{", "}\n[", "}\n\x1e{",
		"}\n|{", "}\r|{", "} \r\n|{", "}\n\t{", "}\n\r\n|{", "x\"}}\n|{}\n{", "}\n}{}\n|{",
	}) {
		if got, want := Boundary([]byte(strings.ReplaceAll(marked, "|", ""))), strings.Index(marked, "|"); got != want {
			t.Errorf("%q: got %d", marked, got)
		}
	}
}

// checkSplit cuts input at every boundary found from an offset on. The pieces
// must give the rows and lines of the whole, and fail if it does.
func checkSplit(t *testing.T, input string, from int) {
	t.Helper()
	c := Config{Columns: columns("a, doc"), Whole: "doc"}
	want := read(t, input, c)
	var got result
	for line, rest := int64(1), input; rest != "" && got.problem() == ""; from = 0 {
		end := len(rest)
		if at := Boundary([]byte(rest[from:])); at >= 0 {
			end = from + at
		}
		piece := drain(t, NewReader(strings.NewReader(rest[:end]), line, c))
		got.rows, got.lines, got.fault = append(got.rows, piece.rows...), append(got.lines, piece.lines...), piece.fault
		line, rest = line+batch.CountLines([]byte(rest[:end]), false), rest[end:]
	}
	if !slices.Equal(got.rows, want.rows) || !slices.Equal(got.lines, want.lines) || (got.problem() == "") != (want.problem() == "") {
		t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

func TestSplitEqualsSequential(t *testing.T) {
	for seed := range uint64(50) {
		g := newGenerator(seed, false, false)
		input := strings.Join(g.records(10), g.spaced(g.pick("\n", "\r\n", "\r")))
		checkSplit(t, input, g.IntN(len(input)))
	}
}

func FuzzBoundary(f *testing.F) {
	addSeeds(f, func(input string) { f.Add(input, uint16(0)) })
	f.Fuzz(func(t *testing.T, input string, from uint16) { checkSplit(t, input, int(from)%(len(input)+1)) })
}
