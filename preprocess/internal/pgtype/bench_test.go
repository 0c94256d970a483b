package pgtype

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkEncode reports the time for one value. Values vary in length and
// lie in one buffer, as they do in a batch.
func BenchmarkEncode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("alder basalt copper delta ember fjord granite harbor indigo juniper kelp lagoon")
	word := func() string { return words[r.IntN(len(words))] }
	moment := func(layout string) func() string {
		return func() string { return time.UnixMicro(15e14 + r.Int64N(25e13)).UTC().Format(layout) }
	}
	vector := func(spell func(float64) string) func() string {
		return func() string {
			elements := make([]string, 64)
			for i := range elements {
				elements[i] = spell(r.NormFloat64() * 0.036)
			}
			return "[" + strings.Join(elements, ",") + "]"
		}
	}
	zone := zoneNamed(b, "America/New_York")
	for _, c := range []struct {
		name, sql string
		value     func() string
	}{
		{"bool", "bool", func() string { return []string{"t", "f"}[r.IntN(2)] }},
		{"bool_word", "bool", func() string { return strconv.FormatBool(r.IntN(2) == 0) }},
		{"int2", "int2", func() string { return strconv.Itoa(r.IntN(3e4)) }},
		{"int4", "int4", func() string { return strconv.Itoa(r.IntN(2e6) - 1e6) }},
		{"int8", "int8", func() string { return strconv.FormatInt(r.Int64N(1e11), 10) }},
		{"numeric", "numeric(12,2)", func() string { return fmt.Sprintf("%d.%02d", r.IntN(1e5), r.IntN(100)) }},
		{"numeric_long", "numeric", func() string { return fmt.Sprintf("%d.%010d", r.Int64N(1e12), r.Int64N(1e10)) }},
		{"float4", "float4", func() string { return fmt.Sprint(r.Float32() * 100) }},
		{"float8_short", "float8", func() string { return strconv.FormatFloat(r.NormFloat64()*1e3, 'f', 4, 64) }},
		{"float8_full", "float8", func() string { return fmt.Sprint(r.Float64() * 100) }},
		{"text", "text", func() string { return word() + " " + word() }},
		{"date", "date", moment(time.DateOnly)},
		{"timestamptz", "timestamptz", moment("2006-01-02 15:04:05-07")},
		{"timestamptz_micros", "timestamptz", moment("2006-01-02 15:04:05.000000-07")},
		{"timestamptz_iso", "timestamptz", moment("2006-01-02T15:04:05.000Z")},
		{"timestamptz_local", "timestamptz", moment(time.DateTime)},
		{"interval", "interval", moment("2 days 15:04:05")},
		{"uuid", "uuid", func() string {
			return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))
		}},
		{"inet", "inet", func() string { return fmt.Sprintf("10.%d.%d.%d", r.IntN(256), r.IntN(256), r.IntN(256)) }},
		{"vector_of_64", "vector", vector(func(v float64) string { return fmt.Sprint(float32(v)) })},
		{"vector_of_64_long", "vector", vector(func(v float64) string { return " " + fmt.Sprint(v) })},
		{"halfvec_of_64", "halfvec", vector(func(v float64) string { return fmt.Sprint(float32(v)) })},
		{"text_array", "text[]", func() string { return `{"` + word() + `","` + word() + `"}` }},
	} {
		b.Run(c.name, func(b *testing.B) {
			const count = 1 << 14 // too many for the branch predictor to learn
			var data []byte
			var ends [count + 1]uint32
			for i := range count {
				data = append(append(data, c.value()...), ',')
				ends[i+1] = uint32(len(data))
			}
			encoder, dst := sampleEncoder(c.sql, zone), make([]byte, 0, 64*count)
			b.ResetTimer()
			for n := range b.N {
				i := n & (count - 1)
				if i == 0 {
					dst = dst[:0]
				}
				var ok bool
				if dst, ok = encoder(dst, data[ends[i]:ends[i+1]-1]); !ok {
					b.Fatalf("declined %q", data[ends[i]:ends[i+1]-1])
				}
			}
		})
	}
}
