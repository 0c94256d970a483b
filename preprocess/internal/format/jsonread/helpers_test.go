package jsonread

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// columns turns "id int4, tags text[], other" into columns.
func columns(list string) (all []batch.Column) {
	for item := range strings.SplitSeq(list, ", ") {
		name, typeName, _ := strings.Cut(item, " ")
		elem, isArray := strings.CutSuffix(typeName, "[]")
		t := pgtype.Type{Name: elem}
		if strings.HasSuffix(elem, "range") {
			t.Category = "R"
		}
		if inner := t; isArray {
			t = pgtype.Type{Name: "_" + elem, Category: "A", Elem: &inner}
		}
		all = append(all, batch.Column{Name: name, Type: t})
	}
	return all
}

// result is all that a caller can see of a read. In rows, | separates the
// fields, Quoted ones stand within <>, and Null is ~.
type result struct {
	rows, raw []string
	lines     []int64
	rejects   []string // each as line:raw
	reasons   []fault.Error
	skipped   int64
	fault     fault.Error
}

func showField(b *batch.Batch, f batch.Field) string {
	switch f.Kind {
	case batch.Null:
		return "~"
	case batch.Quoted:
		return "<" + string(b.Value(f)) + ">"
	}
	return string(b.Value(f))
}

// spare lends its buffers to each read, which keeps the fuzzers fast.
var spare batch.Batch

func drain(t testing.TB, r batch.Reader) (res result) {
	t.Helper()
	b := &spare
	for {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			return res
		} else if err != nil {
			res.fault = *fault.From(err)
			return res
		}
		for i, row := range b.Rows {
			var fields []string
			for _, f := range b.FieldsOf(i) {
				if v := b.Value(f); b.Clean && (!utf8.Valid(v) || strings.Contains(string(v), "\x00")) {
					t.Fatalf("a clean batch holds %q", v)
				}
				fields = append(fields, showField(b, f))
			}
			res.rows = append(res.rows, strings.Join(fields, "|"))
			res.raw = append(res.raw, string(b.Data[row.Start:row.End]))
			res.lines = append(res.lines, b.LineAt(row.Start))
		}
		for _, r := range b.Rejects {
			res.rejects = append(res.rejects, fmt.Sprintf("%d:%s", r.Err.Line, b.Data[r.Start:r.End]))
			res.reasons = append(res.reasons, *r.Err)
		}
		res.skipped += b.Skipped
		if b.Fault != nil {
			res.fault = *b.Fault
			return res
		}
	}
}

func read(t testing.TB, input string, c Config) result {
	t.Helper()
	return readFrom(t, input, 1, c)
}

func readFrom(t testing.TB, input string, line int64, c Config) result {
	t.Helper()
	spare.Tolerant = c.Tolerant
	defer func() { spare.Tolerant = false }()
	return drain(t, NewReader(strings.NewReader(input), line, c))
}

var padding = strings.Repeat(" ", batch.Size)

// readCut reads input so that the first buffer ends cut bytes into it.
func readCut(t testing.TB, input string, c Config, cut int) result {
	t.Helper()
	spare.Tolerant = c.Tolerant
	defer func() { spare.Tolerant = false }()
	r := newReader(io.MultiReader(strings.NewReader(padding[cut:]), strings.NewReader(input)), 1, c)
	if r.invalid == nil && r.stream.fill(&spare) == nil {
		r.stream.pos = len(padding) - cut // scanning the padding would take most of a fuzzer's time
	}
	return drain(t, r)
}

// problem returns the whole text of the fault, or "".
func (r result) problem() string {
	if r.fault.Code == "" {
		return ""
	}
	return fmt.Sprintf("%s %s\n%s\n%s", r.fault.Code, r.fault.Error(), r.fault.Detail, r.fault.Hint)
}

// forced overrules the choice between simdjson-go and the scanner.
type forced struct {
	*reader
	simd bool
}

func (f forced) Read(b *batch.Batch) error {
	f.reader.simd.chosen = f.simd
	return f.reader.Read(b)
}
