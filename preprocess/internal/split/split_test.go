package split_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// prepare writes the file.
func prepare(t *testing.T, c fixture.Case) (sources []string, o options.Options, target *plan.Target) {
	t.Helper()
	path := filepath.Join(t.TempDir(), c.Name)
	if err := os.WriteFile(path, []byte(c.Content), 0o600); err != nil {
		t.Fatal(err)
	}
	o, err := options.Parse(c.WithLine())
	if err == nil {
		target, err = plan.ParseSchema(fixture.Schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return []string{path}, o, target
}

func TestChunksTogetherEqualASequentialRead(t *testing.T) {
	cases := append(fixture.Cases(), fixture.Case{Name: "large.ndjson",
		Content: fixture.Numbered(`{"id": %d, "note": "`+strings.Repeat("x", batch.Size/3)+`"}`+"\r\n", 9), Rows: 9})
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			sources, o, target := prepare(t, c)
			p, err := plan.New(plan.Request{Sources: sources, Options: o, Target: target})
			if err != nil {
				t.Fatal(err)
			}
			var want strings.Builder
			whole := emit.Chunk(&want, p, split.Chunk{Text: true}, emit.Options{})
			if whole.Error != nil || whole.Rows != int64(c.Rows) {
				t.Fatalf("read whole: %+v", whole)
			}
			for size := 1; size < 2*len(c.Content); size += 1 + size/6 {
				p.Options.ChunkSize = options.Size(size)
				if got, skipped := emitInChunks(t, p); got != want.String() || skipped != whole.Skipped {
					t.Fatalf("in chunks of %d: %d skipped, %.300q\nwant %d, %.300q", size, skipped, got, whole.Skipped,
						want.String())
				}
			}
		})
	}
}

func emitInChunks(t *testing.T, p *plan.Plan) (text string, skipped int64) {
	t.Helper()
	var out strings.Builder
	for at := (split.Cursor{}); !split.Done(p, at); {
		chunk, err := split.Resume(p, &at, 2).Next()
		if err != nil {
			t.Fatal(err)
		}
		chunk.Text = true
		outcome := emit.Chunk(&out, p, chunk, emit.Options{})
		if skipped += outcome.Skipped; outcome.Error != nil {
			t.Fatalf("%+v: %v", chunk, outcome.Error)
		}
	}
	return out.String(), skipped
}

// emitParts returns the sorted rows of all parts, or the first error.
func emitParts(sources []string, o options.Options, target *plan.Target, parts int) ([]string, error) {
	var out strings.Builder
	for part := 1; part <= parts; part++ {
		err := (&emit.Stream{Out: &out, Part: split.Part{Number: part, Count: parts}}).Write(sources, o, target)
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(strings.Lines(out.String())), nil
}

func TestPartsHoldEveryRowOnce(t *testing.T) {
	for _, c := range fixture.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			sources, o, target := prepare(t, c)
			want, err := emitParts(sources, o, target, 1)
			if err != nil || len(want) != c.Rows {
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
	content := fixture.Numbered("%05d,aaaaaaaaa\n", batch.Size/16-100) + "0," + strings.Repeat("x", 3000) + "\n" +
		fixture.Numbered("%d,a\n", 30_000)
	sources, o, target := prepare(t, fixture.Case{Name: "long.csv", Content: content,
		Options: map[string]any{"max_record": "1000"}})
	rows, err := emitParts(sources, o, target, 2)
	if !strings.Contains(fmt.Sprint(err), "line 8093: record is longer") {
		t.Errorf("got %d rows, %v", len(rows), err)
	}
}
