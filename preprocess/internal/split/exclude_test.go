package split_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// wantWhole checks that chunks together have each row, skipped line, byte and checksum of p once.
func wantWhole(t *testing.T, p *plan.Plan, chunks []fixture.Emitted) {
	t.Helper()
	files, size := len(p.Files), p.Size()
	whole := fixture.EmitText(t, p, split.Chunk{Through: files - 1})
	var rows []string
	var weight, skipped int64
	sums := make([]int64, files)
	for _, e := range chunks {
		rows, weight, skipped = append(rows, e.Lines...), weight+split.Weight(p, e.Chunk), skipped+e.Skipped
		for _, sum := range e.Sums {
			sums[sum.File] ^= sum.Value
		}
	}
	slices.Sort(rows)
	slices.Sort(whole.Lines)
	if !slices.Equal(rows, whole.Lines) || weight != size || skipped != whole.Skipped {
		t.Fatalf("%d rows of %d, weight %d of %d, %d skipped of %d", len(rows), len(whole.Lines), weight, size,
			skipped, whole.Skipped)
	}
	for file, f := range p.Files {
		if want, err := f.Source.Checksum(); err != nil || sums[file] != want {
			t.Fatalf("file %d sums to %x, want %x, %v", file, sums[file], want, err)
		}
	}
}

func TestExcludeLeavesExactlyTheRest(t *testing.T) {
	wide := "title\n\nid,note\n" + fixture.Numbered("%d,"+strings.Repeat("x", 999)+"\n", 100)
	for seed, c := range append(fixture.Cases(), fixture.Case{Name: "wide.csv", Content: wide},
		fixture.Case{Name: "wide.csv.gz", Content: fixture.Gzipped(wide)}) {
		t.Run(c.Name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			given := c.WithLine()
			p := fixture.Plan(t, fixture.Schema, given, "1"+c.Name, c.Content, "2"+c.Name, c.Content, "3"+c.Name,
				c.Content)
			size := func() int { return 1 + r.IntN(1+3*len(c.Content)>>r.IntN(7)) }
			for range 20 {
				split.Exclude(p, nil)
				var done []fixture.Emitted
				// A load can be cut short and resumed more than once, with other chunk sizes.
				for range 2 {
					done = append(done, slices.DeleteFunc(fixture.EmitAll(t, p, size()),
						func(fixture.Emitted) bool { return r.IntN(2) == 0 })...)
					var chunks []split.Chunk
					for _, i := range r.Perm(len(done)) {
						chunks = append(chunks, done[i].Chunk)
					}
					split.Exclude(p, chunks)
					saved, err := json.Marshal(p)
					fixture.Must(t, err)
					p = &plan.Plan{}
					fixture.Must(t, p.Decode(saved))
				}
				wantWhole(t, p, append(done, fixture.EmitAll(t, p, size())...))
			}
		})
	}
}
