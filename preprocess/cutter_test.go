package preprocess

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// cutAll returns the rows of all a Cutter's chunks, in order, and the number of chunks.
func cutAll(t *testing.T, p *Plan, size int) (rows []string, chunks int) {
	t.Helper()
	p.c.Options.ChunkSize = options.Size(size)
	cutter := p.NewCutter(2)
	defer cutter.Close()
	for _, left := p.Size(); ; chunks++ {
		chunk, err := cutter.Next()
		if errors.Is(err, io.EOF) {
			if left != 0 {
				t.Errorf("the weights miss %d bytes", left)
			}
			return rows, chunks
		}
		must(t, err)
		rows, left = append(rows, emitText(t, p, chunk).rows...), left-p.Weight(chunk)
	}
}

func TestACutterDividesCompressedFilesInOrder(t *testing.T) {
	for _, c := range splitCases() {
		if strings.HasSuffix(c.name, ".gz") {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			given := map[string]any{"line_column": "line"}
			for name, value := range c.options {
				given[name] = value
			}
			packed := gzipped(c.content)
			p := planOf(t, splitSchema, given, "1"+c.name+".gz", packed, "2"+c.name, c.content, "3"+c.name+".gz", packed)
			want := emitText(t, p, Chunk{Through: 2}).rows
			for size := 1; size < 2*len(c.content); size += 1 + size/2 {
				got, chunks := cutAll(t, p, size)
				if !slices.Equal(got, want) || size == 1 && !slices.Contains([]string{"array.json", "pretty.json", "marker.copy"}, c.name) && chunks < len(want) {
					t.Fatalf("in %d chunks of %d: %q\nwant %q", chunks, size, got, want)
				}
			}
		})
	}
}

func TestACutterHoldsLittleOfWhatItCannotDivide(t *testing.T) {
	content := numbered(`{"id": %d}`+"\n", 50) + numbered(`{"id": %d} `, 60_000)
	p := planOf(t, "id int", map[string]any{"max_record": "100"}, "x.ndjson.gz", gzipped(content))
	if got, _ := cutAll(t, p, 100); !slices.Equal(got, emitText(t, p, Chunk{}).rows) {
		t.Errorf("got %d rows", len(got))
	}
	for cutter, chunk := p.NewCutter(2), (Chunk{}); !chunk.Last; {
		var err error
		if chunk, err = cutter.Next(); err != nil || len(chunk.piece.data) > 200 {
			t.Fatalf("%+v, %v", chunk.Line, err)
		}
	}
}

func TestPipesCanBeDescribedAndCutTwice(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = r
	go func() {
		io.WriteString(w, "id,note\n"+numbered("%d,a\n", 50_000)) //nolint:errcheck // rows would be missing
		w.Close()
	}()
	var pipes Pipes
	defer pipes.Close()
	d, err := pipes.Describe([]string{"-"}, Options{})
	must(t, err)
	p, err := NewPlan([]string{"-"}, Options{}, nil, Selection{Pipes: &pipes})
	must(t, err)
	for range 2 {
		if rows, chunks := cutAll(t, p, 100_000); d.Rows != 50_000 || strings.Join(rows, "") != numbered("%d\ta\n", 50_000) || chunks != 4 {
			t.Errorf("described %d rows, cut %d in %d chunks", d.Rows, len(rows), chunks)
		}
	}
}
