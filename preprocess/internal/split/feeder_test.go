package split_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// feedAll returns the chunks of a Feeder as another process gets them, or nil if p needs none.
func feedAll(t *testing.T, p *plan.Plan, size int) (chunks []split.Chunk) {
	t.Helper()
	p.Options.ChunkSize = options.Size(size)
	feeder := split.NewFeeder(p, 8, false)
	if feeder == nil {
		return nil
	}
	defer feeder.Close()
	for dir := t.TempDir(); !feeder.Done(); {
		chunk, err := feeder.Next(filepath.Join(dir, fmt.Sprint(len(chunks))))
		fixture.Must(t, err)
		sent, err := json.Marshal(chunk)
		fixture.Must(t, err)
		var received split.Chunk
		fixture.Must(t, json.Unmarshal(sent, &received))
		chunks = append(chunks, received)
	}
	return chunks
}

func emitEach(t *testing.T, p *plan.Plan, chunks []split.Chunk) (all []fixture.Emitted) {
	t.Helper()
	for _, chunk := range chunks {
		all = append(all, fixture.EmitText(t, p, chunk))
	}
	return all
}

func nestedCases() []fixture.Case {
	records := fixture.Numbered(`{"id": %d, "note": [{"a": "]},{\""}, {}]},`+"\r\n", 5) + `{"id": 6}`
	return []fixture.Case{
		{Name: "line.json", Content: "[" + strings.ReplaceAll(records, "\r\n", "") + "]"},
		{Name: "arrays.json", Content: "[" + records + "]\n[]\n[" + records + "]\n"},
		{Name: "open.json", Content: "[" + records + `, {"id"`, Options: map[string]any{"partial_tail": "ignore"}},
		{
			Name:    "root.json",
			Content: strings.Repeat(`{"b": [{}], "a": [[{}], {"b": [`+records+`], "c": [{}]}, {"b": [{}]}]}`, 2),
			Options: map[string]any{"root": "a.1.b"},
		},
	}
}

func TestPiecesMakeUpTheirFileOverAnyResumes(t *testing.T) {
	noise := rand.New(rand.NewPCG(1, 1))
	wide := "title\n\nid,note\n"
	for id := range 8000 {
		wide += fmt.Sprintf("%d,%x\n", id, noise.Uint64())
	}
	cases := slices.Concat(fixture.Cases(), nestedCases(), []fixture.Case{{Name: "wide.csv", Content: wide}})
	for seed, c := range cases {
		if strings.HasSuffix(c.Name, ".gz") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			packed := fixture.Gzipped(c.Content)
			// The plain file comes first or last, in turn.
			plain := fmt.Sprint(seed%2*2, c.Name)
			p := fixture.Plan(t, fixture.Schema, c.WithLine(), plain, c.Content, "1"+c.Name+".gz", packed)
			size := func() int { return 1 + r.IntN(1+len(c.Content)>>r.IntN(4))/2 + len(c.Content)/40 }
			fed := 0
			for range 3 {
				split.Exclude(p, nil)
				var done []fixture.Emitted
				for range 3 {
					chunks := feedAll(t, p, size())
					fed += len(chunks)
					if chunks != nil {
						wantWhole(t, p, slices.Concat(done, emitEach(t, p, chunks)))
					}
					chunks = slices.DeleteFunc(chunks, func(split.Chunk) bool { return r.IntN(2) == 0 })
					done = append(done, emitEach(t, p, chunks)...)
					var loaded []split.Chunk
					for _, each := range done {
						loaded = append(loaded, each.Chunk)
					}
					split.Exclude(p, loaded)
				}
				wantWhole(t, p, append(done, fixture.EmitAll(t, p, size())...))
			}
			if fed == 0 {
				t.Error("the file was never fed")
			}
		})
	}
}

// firstError returns the error of the first chunk that has one, and the rows before it.
func firstError(p *plan.Plan, chunks []split.Chunk) string {
	var out strings.Builder
	for _, chunk := range chunks {
		chunk.Text = true
		if e := emit.Chunk(&out, p, chunk, emit.Options{}).Error; e != nil {
			return out.String() + e.Error()
		}
	}
	return out.String()
}

func TestDamageToAnArrayIsReportedAsIfItWereWhole(t *testing.T) {
	// The plan is made from the front, which stays sound.
	front := `{"a": [` + fixture.Numbered(`{"id": %d},`+"\n", 300)
	back := `{"id": 1, "note": [{"id": 2}, {"id": 3}]}, {"id": 4, "note": "\"]"}, {"id": 5}], "b": [{"id": 6}]}`
	backs := []string{strings.Replace(back, `"b"`, `"a"`, 1)}
	for i := range back {
		backs = append(backs, back[:i], back[:i]+back[i+1:])
	}
	for _, damaged := range backs {
		p := fixture.Plan(t, fixture.Schema, map[string]any{"root": "a"}, "x.json", front+damaged)
		want := firstError(p, []split.Chunk{{}})
		if got := firstError(p, feedAll(t, p, len(front)+len(damaged)/3-1)); got != want {
			t.Fatalf("%s:\n got %q\nwant %q", damaged, got[max(len(got)-200, 0):], want[len(want)-200:])
		}
	}
}

func TestAFeederWritesLittleOfWhatItCannotDivide(t *testing.T) {
	content := fixture.Numbered(`{"id": %d}`+"\n", 50) + fixture.Numbered(`{"id": %d} `, 60_000)
	p := fixture.Plan(t, "id int", map[string]any{"max_record": "100"}, "x.ndjson.gz", fixture.Gzipped(content))
	chunks := feedAll(t, p, 100)
	wantWhole(t, p, emitEach(t, p, chunks))
	files, err := os.ReadDir(filepath.Dir(chunks[0].Piece.Path))
	if last := chunks[len(chunks)-1]; err != nil || last.Piece.Path != "" || len(files) != len(chunks)-1 {
		t.Errorf("%d files for %d chunks, of which the last is %+v: %v", len(files), len(chunks), last.Piece, err)
	}
}

func TestOnePieceProvesTheOrderOfDatesForTheOthers(t *testing.T) {
	// The first batch has no date, so the plan proves nothing.
	content := "id,day\n" + fixture.Numbered("%d,\n", 30_000) + "1,01/02/2020\n" +
		fixture.Numbered("%d,13/02/2020\n", 9000)
	p := fixture.Plan(t, "id int, day date", nil, "x.csv.gz", fixture.Gzipped(content))
	var out strings.Builder
	var proved *string
	proofs := 0
	for _, chunk := range feedAll(t, p, 50_000) {
		chunk.Text = true
		outcome := emit.Chunk(&out, p.Clone(), chunk, emit.Options{ProvedOrder: proved})
		if outcome.ProvedOrder != nil {
			proved = outcome.ProvedOrder
			proofs++
		}
	}
	if february := strings.Count(out.String(), "\t2020-02-"); proofs != 1 || february != 9001 {
		t.Errorf("%d proofs, and %d dates in February", proofs, february)
	}
}
