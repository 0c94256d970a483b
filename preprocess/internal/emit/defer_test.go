package emit_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/fixture"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// originColumns is the number of columns that Options.Origin adds.
const originColumns = 4

// traced is a record by what Options.Origin and Deferred tell of it.
type traced struct {
	ordinal, line int64
	raw           string
}

// tracesIn reads the origins of the rows in one lane's output.
func tracesIn(t *testing.T, data []byte, text bool) (traces []traced) {
	t.Helper()
	if text {
		for row := range strings.Lines(string(data)) {
			var r traced
			fields := strings.Split(row, "\t")
			_, err := fmt.Sscanf(strings.Join(fields[len(fields)-originColumns:], " "), `%d 0 %d \\x%x`, &r.ordinal,
				&r.line, &r.raw)
			fixture.Must(t, err)
			traces = append(traces, r)
		}
		return traces
	}
	be := binary.BigEndian
	for data = data[len(copyout.BinaryHeader):]; string(data) != copyout.BinaryTrailer; {
		fields := make([][]byte, be.Uint16(data))
		data = data[2:]
		for i := range fields {
			size := max(int32(be.Uint32(data)), 0)
			fields[i], data = data[4:4+size], data[4+size:]
		}
		o := fields[len(fields)-originColumns:]
		traces = append(traces, traced{int64(be.Uint64(o[0])), int64(be.Uint64(o[2])), string(o[3])})
	}
	return traces
}

// messyFile returns a file whose records are good, declined, suspect or rejected, and their traces from ordinal 100.
func messyFile(r *rand.Rand, records, oneBadIn int) (content string, want []traced, rejects int) {
	var text strings.Builder
	text.WriteString("id,note\n")
	for line := int64(2); len(want) < records; line++ {
		raw := strconv.Itoa(len(want)) + ",a"
		switch r.IntN(5 * oneBadIn) {
		case 0:
			raw = "0x1F,b"
		case 1:
			raw += "-too-long"
		case 2:
			raw, rejects = raw+",extra", rejects+1
		case 3:
			raw, rejects = raw+"\xff", rejects+1
		case 4:
			text.WriteString("\n")
			line++
		}
		if r.IntN(9) == 0 && strings.HasSuffix(raw, ",a") {
			raw = "7,\"\n\""
		}
		want = append(want, traced{100 + int64(len(want)), line, raw})
		text.WriteString(raw + "\n")
		line += int64(strings.Count(raw, "\n"))
	}
	return text.String(), want, rejects
}

func TestOrdinalsAreTheSameInEveryLaneAndPass(t *testing.T) {
	for seed, oneBadIn := range []int{1, 2, 10, 1000} {
		content, want, wantRejects := messyFile(rand.New(rand.NewPCG(uint64(seed), 0)), 25_000, oneBadIn)
		p := fixture.Plan(t, "id int, note varchar(3)", map[string]any{"header": true, "delimiter": ","}, "x.csv",
			content)
		for _, pass := range []struct{ text, deferAll bool }{{false, false}, {true, false}, {false, true},
			{true, true}} {
			var got []traced
			var rejects, lanes int
			var dealt, consumed int64
			m := emit.Options{Origin: true, Raw: true, Base: 100, DeferAll: pass.deferAll,
				Progress: func(rows, bytes int64) { dealt, consumed = rows, bytes }}
			m.Defer = func(a *emit.Deferred) error {
				if got = append(got, traced{a.Ordinal, a.Line, string(a.Raw)}); a.Error != nil {
					rejects++
				}
				return nil
			}
			for chunk := (&split.Chunk{Text: pass.text}); chunk != nil; lanes++ {
				var out bytes.Buffer
				before := len(got)
				outcome := emit.Chunk(&out, p, *chunk, m)
				deferred := len(got) - before
				got = append(got, tracesIn(t, out.Bytes(), chunk.Text)...)
				if outcome.Error != nil || outcome.Aside != int64(deferred) ||
					outcome.Rows != int64(len(got)-before-deferred) || pass.deferAll && outcome.Rows > 0 {
					t.Fatalf("one bad in %d, %+v: %+v", oneBadIn, pass, outcome)
				}
				chunk = outcome.Rest
			}
			slices.SortFunc(got, func(a, b traced) int { return int(a.ordinal - b.ordinal) })
			if !slices.Equal(got, want) || rejects != wantRejects || dealt != int64(len(want)) ||
				consumed != int64(len(content)) {
				t.Errorf("one bad in %d, %+v: %d records, %d rejects of %d, progress %d and %d", oneBadIn, pass,
					len(got), rejects, wantRejects, dealt, consumed)
			}
			givesUp := oneBadIn == 1 && !pass.text && !pass.deferAll
			if givesUp && lanes != 2 || oneBadIn >= 10 && lanes != 1 {
				t.Errorf("one bad in %d, %+v: %d lanes", oneBadIn, pass, lanes)
			}
		}
	}
}

func TestADeferredRowHasTheValuesOfTheTextLane(t *testing.T) {
	p := fixture.Plan(t, "id int, note text, at timestamptz", map[string]any{"time_zone": "+05:30"}, "x.csv",
		"at,note,id\n2020-01-02 03:04:05,\"\",0x1F\n,\"a\tb\",1_0\n")
	var want strings.Builder
	emit.Chunk(&want, p, split.Chunk{Text: true}, emit.Options{})
	var got []byte
	outcome := emit.Chunk(&bytes.Buffer{}, p, split.Chunk{}, emit.Options{Defer: func(a *emit.Deferred) error {
		for _, value := range a.Values {
			if value == nil {
				got = append(got, `\N`...)
			}
			got = append(copyout.AppendEscaped(got, value), '\t')
		}
		if got[len(got)-1] = '\n'; a.Column != "id" {
			t.Errorf("line %d names column %q", a.Line, a.Column)
		}
		return nil
	}})
	if outcome.Error != nil || string(got) != want.String() || !strings.Contains(want.String(), "+05:30") {
		t.Errorf("got %q, want %q; %+v", got, want.String(), outcome)
	}
}

func TestAnErrorOfDeferEndsTheEmit(t *testing.T) {
	p := fixture.Plan(t, "id int", nil, "x.csv", "id\n1\nx\ny\n")
	outcome := emit.Chunk(&bytes.Buffer{}, p, split.Chunk{},
		emit.Options{Defer: func(*emit.Deferred) error { return errors.New("enough") }})
	if outcome.Error == nil || outcome.Error.Message != "enough" || outcome.Rest != nil || outcome.Sums != nil ||
		outcome.Aside != 1 {
		t.Errorf("got %+v", outcome)
	}
}
