package split_test

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/describe"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// cutAll returns the rows of all a Splitter's chunks, in order, and the number of chunks.
func cutAll(t *testing.T, p *plan.Plan, size int) (rows []string, chunks int) {
	t.Helper()
	p.Options.ChunkSize = options.Size(size)
	splitter := split.New(p, 2)
	defer splitter.Close()
	for left := p.Size(); ; chunks++ {
		chunk, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			if left != 0 {
				t.Errorf("the weights miss %d bytes", left)
			}
			return rows, chunks
		}
		fixture.Must(t, err)
		rows, left = append(rows, fixture.EmitText(t, p, chunk).Lines...), left-split.Weight(p, chunk)
	}
}

func TestASplitterDividesCompressedFilesInOrder(t *testing.T) {
	for _, c := range fixture.Cases() {
		if strings.HasSuffix(c.Name, ".gz") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			given := c.WithLine()
			packed := fixture.Gzipped(c.Content)
			p := fixture.Plan(t, fixture.Schema, given, "1"+c.Name+".gz", packed, "2"+c.Name, c.Content,
				"3"+c.Name+".gz", packed)
			want := fixture.EmitText(t, p, split.Chunk{Through: 2}).Lines
			for size := 1; size < 2*len(c.Content); size += 1 + size/2 {
				got, chunks := cutAll(t, p, size)
				divisible := !slices.Contains([]string{"pretty.json", "marker.copy"}, c.Name)
				if !slices.Equal(got, want) || size == 1 && divisible && chunks < len(want) {
					t.Fatalf("in %d chunks of %d: %q\nwant %q", chunks, size, got, want)
				}
			}
		})
	}
}

func TestASplitterHoldsLittleOfWhatItCannotDivide(t *testing.T) {
	content := fixture.Numbered(`{"id": %d}`+"\n", 50) + fixture.Numbered(`{"id": %d} `, 60_000)
	p := fixture.Plan(t, "id int", map[string]any{"max_record": "100"}, "x.ndjson.gz", fixture.Gzipped(content))
	if got, _ := cutAll(t, p, 100); !slices.Equal(got, fixture.EmitText(t, p, split.Chunk{}).Lines) {
		t.Errorf("got %d rows", len(got))
	}
	for splitter, chunk := split.New(p, 2), (split.Chunk{}); !chunk.Last; {
		var err error
		if chunk, err = splitter.Next(); err != nil || split.BytesHeld(chunk) > 200 {
			t.Fatalf("%+v, %v", chunk.Line, err)
		}
	}
}

func TestPipesCanBeDescribedAndCutTwice(t *testing.T) {
	r, w, err := os.Pipe()
	fixture.Must(t, err)
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = r
	go func() {
		io.WriteString(w, "id,note\n"+fixture.Numbered("%d,a\n", 50_000)) //nolint:errcheck // rows would be missing
		w.Close()
	}()
	var pipes plan.Pipes
	defer pipes.Close()
	d, err := describe.Files([]string{"-"}, options.Options{}, &pipes)
	fixture.Must(t, err)
	p, err := plan.New(plan.Request{Sources: []string{"-"}, Pipes: &pipes})
	fixture.Must(t, err)
	for range 2 {
		rows, chunks := cutAll(t, p, 100_000)
		if d.Rows != 50_000 || strings.Join(rows, "") != fixture.Numbered("%d\ta\n", 50_000) || chunks != 4 {
			t.Errorf("described %d rows, cut %d in %d chunks", d.Rows, len(rows), chunks)
		}
	}
}
