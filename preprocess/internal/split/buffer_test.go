package split_test

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

func TestAPipeWithNoPlaceToCutCanBeReadAgain(t *testing.T) {
	const lines, rows = 50, 70_000
	content := fixture.Numbered(`{"id": %d}`+"\n", lines) + fixture.Numbered(`{"id": %d}`, rows)
	want := fixture.Numbered("%d\n", lines) + fixture.Numbered("%d\n", rows)
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	for workers := 1; workers <= 2; workers++ {
		r, w, err := os.Pipe()
		fixture.Must(t, err)
		os.Stdin = r
		go func() {
			io.WriteString(w, content) //nolint:errcheck // rows would be missing
			w.Close()
		}()
		target, err := plan.ParseSchema("id int")
		fixture.Must(t, err)
		o := options.Options{ChunkSize: 100, MaxRecord: 100}
		p, err := plan.New(plan.Request{Sources: []string{"-"}, Options: o, Target: target})
		fixture.Must(t, err)
		var got []string
		splitter := split.New(p, workers)
		for chunk := (split.Chunk{}); !chunk.Last; {
			chunk, err = splitter.Next()
			fixture.Must(t, err)
			fixture.EmitText(t, p, chunk) // as a load does that then tries the chunk again
			got = append(got, fixture.EmitText(t, p, chunk).Lines...)
		}
		if strings.Join(got, "") != want {
			t.Errorf("with %d workers: got %d rows, want %d", workers, len(got), lines+rows)
		}
		p.Close()
	}
}

func TestAnUnclosedQuoteIsHeldOnlyOnce(t *testing.T) {
	const limit = 8 << 20
	content := "id,note\n" + fixture.Numbered("%d,a\n", 300) + "0,\"" + strings.Repeat("1,a\n", limit/3)
	p := fixture.Plan(t, "id int, note text", map[string]any{"max_record": "8MB", "chunk_size": "4kB"},
		"x.csv.gz", fixture.Gzipped(content))
	splitter := split.New(p, 2)
	defer splitter.Close()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var err error
	for err == nil {
		_, err = splitter.Next()
	}
	runtime.ReadMemStats(&after)
	if e := fault.From(err); errors.Is(err, io.EOF) || e.Code != fault.LimitExceeded || e.Line != 302 {
		t.Errorf("got %v", err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit*3/2 {
		t.Errorf("allocated %d bytes for a limit of %d", allocated, limit)
	}
}
