package preprocess

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// emitted is a chunk with what came of it.
type emitted struct {
	chunk Chunk
	rows  []string
	Outcome
}

func emitAll(t *testing.T, p *Plan, size int) (all []emitted) {
	t.Helper()
	p.c.Options.ChunkSize = options.Size(size)
	for at := (Cursor{}); !p.Done(at); {
		chunk, err := p.Split(&at, 2)
		must(t, err)
		all = append(all, emitText(t, p, chunk))
	}
	return all
}

func emitText(t *testing.T, p *Plan, chunk Chunk) emitted {
	t.Helper()
	var out strings.Builder
	chunk.Text = true
	outcome := p.Emit(&out, chunk, Manner{})
	if outcome.Error != nil {
		t.Fatalf("%+v: %v", chunk, outcome.Error)
	}
	return emitted{chunk, slices.Collect(strings.Lines(out.String())), outcome}
}

// wantWhole checks that chunks together have each row, skipped line, byte and checksum of p once.
func wantWhole(t *testing.T, p *Plan, chunks []emitted) {
	t.Helper()
	files, size := p.Size()
	whole := emitText(t, p, Chunk{Through: files - 1})
	var rows []string
	var weight, skipped int64
	sums := make([]int64, files)
	for _, e := range chunks {
		rows, weight, skipped = append(rows, e.rows...), weight+p.Weight(e.chunk), skipped+e.Skipped
		for _, sum := range e.Sums {
			sums[sum.File] ^= sum.Value
		}
	}
	slices.Sort(rows)
	slices.Sort(whole.rows)
	if !slices.Equal(rows, whole.rows) || weight != size || skipped != whole.Skipped {
		t.Fatalf("%d rows of %d, weight %d of %d, %d skipped of %d", len(rows), len(whole.rows), weight, size, skipped, whole.Skipped)
	}
	for file, f := range p.c.Files {
		if want, err := f.Source.Checksum(); err != nil || sums[file] != want {
			t.Fatalf("file %d sums to %x, want %x, %v", file, sums[file], want, err)
		}
	}
}

func TestExcludeLeavesExactlyTheRest(t *testing.T) {
	wide := "title\n\nid,note\n" + numbered("%d,"+strings.Repeat("x", 999)+"\n", 100)
	for seed, c := range append(splitCases(), splitCase{name: "wide.csv", content: wide}, splitCase{name: "wide.csv.gz", content: gzipped(wide)}) {
		t.Run(c.name, func(t *testing.T) {
			r, given := rand.New(rand.NewPCG(uint64(seed), 1)), map[string]any{"line_column": "line"}
			for name, value := range c.options {
				given[name] = value
			}
			p := planOf(t, splitSchema, given, "1"+c.name, c.content, "2"+c.name, c.content, "3"+c.name, c.content)
			size := func() int { return 1 + r.IntN(1+3*len(c.content)>>r.IntN(7)) }
			for range 20 {
				p.Exclude(nil)
				var done []emitted
				// A load can be cut short and resumed more than once, with other chunk sizes.
				for range 2 {
					done = append(done, slices.DeleteFunc(emitAll(t, p, size()), func(emitted) bool { return r.IntN(2) == 0 })...)
					var chunks []Chunk
					for _, i := range r.Perm(len(done)) {
						chunks = append(chunks, done[i].chunk)
					}
					p.Exclude(chunks)
					saved, err := json.Marshal(p)
					must(t, err)
					p = &Plan{}
					must(t, json.Unmarshal(saved, p))
				}
				wantWhole(t, p, append(done, emitAll(t, p, size())...))
			}
		})
	}
}
