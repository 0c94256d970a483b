package jsonread

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

type workload struct {
	name, columns string
	line          func(r *rand.Rand) string
}

var words = strings.Fields("alder basalt copper delta ember fjord granite harbor indigo juniper kelp lagoon")

func phrase(r *rand.Rand, n int, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = words[r.IntN(len(words))]
	}
	return strings.Join(parts, separator)
}

// text is a workload with one string of n words, about 7 bytes each, and an escape after each perLine of them.
func text(name string, n, perLine int) workload {
	return workload{name, "id int8, body text", func(r *rand.Rand) string {
		var lines []string
		for left := n; left > 0; left -= perLine {
			lines = append(lines, phrase(r, min(left, perLine), " "))
		}
		return fmt.Sprintf(`{"id":%d,"body":"%s"}`, r.IntN(1e9), strings.Join(lines, `\n`))
	}}
}

var events = workload{"events", "id int8, visit uuid, at timestamptz, kind text, amount numeric, score float8, ok bool, note text, tags text[]",
	func(r *rand.Rand) string {
		return fmt.Sprintf(`{"id":%d,"visit":"%08x-1234-4567-8901-%012x","at":"2021-03-04T05:06:07.089Z","kind":"%s","amount":%.2f,"score":%.5f,"ok":%t,"note":"%s \"%s\"","tags":["%s"]}`,
			r.IntN(6e5), r.Uint32(), r.Int64N(1<<48), phrase(r, 1, ""), r.Float64()*1e4, r.Float64(), r.IntN(2) == 0, phrase(r, 3, " "), phrase(r, 1, ""), phrase(r, 2, `","`))
	}}

var workloads = []workload{
	events,
	{"nested", "id int8, doc jsonb", func(r *rand.Rand) string {
		items := make([]string, 30)
		for i := range items {
			items[i] = fmt.Sprintf(`{"sku":%d,"name":"%s","price":%.2f,"tags":["%s"],"gift":false}`, r.IntN(1e6), phrase(r, 3, " "), r.Float64()*100, phrase(r, 2, `","`))
		}
		return `{"id":1,"doc":{"items":[` + strings.Join(items, ",") + "]}}"
	}},
	{"ignored", "id int8", func(r *rand.Rand) string {
		line := `{"id":1`
		for i := range 60 {
			if r.IntN(10) > 0 {
				line += fmt.Sprintf(`,"field_%d":"%s"`, i, phrase(r, 2, " "))
			}
		}
		return line + "}"
	}},
	text("plain1k", 150, 150),
	text("plain10k", 1500, 1500),
	text("escaped10k", 1500, 4),
	text("prose1k", 150, 40),
	text("prose10k", 1500, 40),
	text("prose30k", 4500, 40),
}

func (w workload) input(size int) (data []byte) {
	for r := rand.New(rand.NewPCG(1, 2)); len(data) < size; {
		data = append(append(data, w.line(r)...), '\n')
	}
	return data
}

func (w workload) config() Config { return Config{Columns: columns(w.columns), IgnoreExtra: true} }

// endless repeats its data.
type endless struct {
	data []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.data[e.at:])
	e.at = (e.at + n) % len(e.data)
	return n, nil
}

func TestNoAllocationPerRow(t *testing.T) {
	for _, w := range workloads[:3] {
		c := w.config()
		c.Columns, c.Rename = append(c.Columns, columns("picked")...), renames{"doc.items.1.name": "picked"}
		r := NewReader(&endless{data: w.input(batch.Size)}, 1, c)
		var b batch.Batch
		if n := testing.AllocsPerRun(50, func() { _ = r.Read(&b) }); n > 0 || len(b.Rows) == 0 {
			t.Errorf("%s: %v allocations for %d rows", w.name, n, len(b.Rows))
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, w := range workloads {
		data := w.input(4 << 20)
		for _, way := range []string{"scanner", "simdjson"} {
			if way == "simdjson" && !simdSupported() {
				continue
			}
			b.Run(w.name+"/"+way, func(b *testing.B) {
				r := forced{newReader(&endless{data: data}, 1, w.config()), way == "simdjson"}
				var rows batch.Batch
				b.SetBytes(batch.Size)
				b.ReportAllocs()
				for b.Loop() {
					if err := r.Read(&rows); err != nil || rows.Fault != nil {
						b.Fatal(err, rows.Fault)
					}
				}
			})
		}
	}
}

func BenchmarkKeys(b *testing.B) {
	data := events.input(4 << 20)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := Keys(bytes.NewReader(data), Config{}); err != nil {
			b.Fatal(err)
		}
	}
}
