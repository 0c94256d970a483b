package preprocess

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// splitCase is a file whose rows fit splitSchema.
type splitCase struct {
	name, content string
	options       map[string]any
	rows          int
}

const splitSchema = "id int, note text, line bigint"

// numbered repeats a format for the numbers from 1 to n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, content)
	w.Close()
	return packed.String()
}

func splitCases() []splitCase {
	csv := "id,note\r\n" + numbered("%d,\"a\r\n7,\"\"b\"\r\n", 12)
	return []splitCase{
		{"plain.csv", csv, nil, 12},
		{"bom.csv", "\ufeff" + csv, nil, 12},
		{"packed.csv.gz", gzipped(csv), nil, 12},
		{"footer.csv", csv + "total\r\n12 rows\r\n\r\n", map[string]any{"skip_footer": "2"}, 12},
		{"strict.csv", csv, map[string]any{"format": "csv", "copy_compatible": true, "header": true}, 12},
		{"marker.copy", numbered("%d\ta\n", 5) + "\\.\n6\ta\n", map[string]any{"format": "text", "copy_compatible": true}, 5},
		{"tiny.csv", "id,note\n1,a", nil, 1},
		{"header.csv", "id,note\n", nil, 0},
		{"empty.csv", "", nil, 0},
		{"empty.ndjson", "", nil, 0},
		{"lines.ndjson", numbered(`{"id": %d, "note": "}\n{"}`+"\r\n\n", 12), nil, 12},
		{"pretty.json", numbered("{\n \"id\": %d,\r \"note\": [{},\n{}\n]\n}\n  ", 12), nil, 12},
		{"growing.ndjson", numbered(`{"id": %d, "note": ""}`+"\n", 12) + `{"id": 1`, map[string]any{"partial_tail": "ignore"}, 12},
		{"array.json", "[" + numbered(`{"id": %d, "note": "a"},`+"\n", 11) + `{"id": 12}]`, nil, 12},
	}
}

// prepare writes the file. Each row's line is part of the output, so that it is compared too.
func (c splitCase) prepare(t *testing.T) (sources []string, o Options, target *Target) {
	t.Helper()
	path, given := filepath.Join(t.TempDir(), c.name), map[string]any{"line_column": "line"}
	for name, value := range c.options {
		given[name] = value
	}
	if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
		t.Fatal(err)
	}
	o, err := ParseOptions(given)
	if err == nil {
		target, err = ParseSchema(splitSchema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return []string{path}, o, target
}

func TestChunksTogetherEqualASequentialRead(t *testing.T) {
	cases := append(splitCases(), splitCase{"large.ndjson", numbered(`{"id": %d, "note": "`+strings.Repeat("x", batch.Size/3)+`"}`+"\r\n", 9), nil, 9})
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			sources, o, target := c.prepare(t)
			p, err := NewPlan(sources, o, target, Selection{})
			if err != nil {
				t.Fatal(err)
			}
			var want strings.Builder
			whole := p.Emit(&want, Chunk{Text: true}, Manner{})
			if whole.Error != nil || whole.Rows != int64(c.rows) {
				t.Fatalf("read whole: %+v", whole)
			}
			for size := 1; size < 2*len(c.content); size += 1 + size/6 {
				p.c.Options.ChunkSize = options.Size(size)
				if got, skipped := emitInChunks(t, p); got != want.String() || skipped != whole.Skipped {
					t.Fatalf("in chunks of %d: %d skipped, %.300q\nwant %d, %.300q", size, skipped, got, whole.Skipped, want.String())
				}
			}
		})
	}
}

func emitInChunks(t *testing.T, p *Plan) (text string, skipped int64) {
	t.Helper()
	var out strings.Builder
	for at := (Cursor{}); !p.Done(at); {
		chunk, err := p.Split(&at, 2)
		if err != nil {
			t.Fatal(err)
		}
		chunk.Text = true
		outcome := p.Emit(&out, chunk, Manner{})
		if skipped += outcome.Skipped; outcome.Error != nil {
			t.Fatalf("%+v: %v", chunk, outcome.Error)
		}
	}
	return out.String(), skipped
}

// emitParts returns the sorted rows of all parts, or the first error.
func emitParts(sources []string, o Options, target *Target, parts int) ([]string, error) {
	var out strings.Builder
	for part := 1; part <= parts; part++ {
		if err := (&Stream{Out: &out, Part: part, Parts: parts}).Write(sources, o, target); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(strings.Lines(out.String())), nil
}

func TestPartsHoldEveryRowOnce(t *testing.T) {
	for _, c := range splitCases() {
		t.Run(c.name, func(t *testing.T) {
			sources, o, target := c.prepare(t)
			want, err := emitParts(sources, o, target, 1)
			if err != nil || len(want) != c.rows {
				t.Fatalf("in one part: %q, %v", want, err)
			}
			for _, parts := range []int{2, 3, 5, 12, 13, 40} {
				if got, err := emitParts(sources, o, target, parts); err != nil || !slices.Equal(got, want) {
					t.Fatalf("in %d parts: %q, %v\nwant %q", parts, got, err, want)
				}
			}
		})
	}
}

// The record is too long as one cut sees it, but a cut that starts with it has its end in view.
func TestPartsRefuseARecordJustOverTheLimit(t *testing.T) {
	content := numbered("%05d,aaaaaaaaa\n", batch.Size/16-100) + "0," + strings.Repeat("x", 3000) + "\n" + numbered("%d,a\n", 30_000)
	sources, o, target := splitCase{"long.csv", content, map[string]any{"max_record": "1000"}, 0}.prepare(t)
	if rows, err := emitParts(sources, o, target, 2); !strings.Contains(fmt.Sprint(err), "line 8093: record is longer") {
		t.Errorf("got %d rows, %v", len(rows), err)
	}
}
