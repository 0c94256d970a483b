package jsonread

import (
	"reflect"
	"strings"
	"testing"
)

// bothWays fails unless simdjson-go changes nothing, and returns how many records it read.
func bothWays(t *testing.T, input string, c Config) (records int) {
	t.Helper()
	want := drain(t, forced{newReader(strings.NewReader(input), 1, c), false})
	r := newReader(strings.NewReader(input), 1, c)
	if got := drain(t, forced{r, true}); !reflect.DeepEqual(got, want) {
		t.Fatalf("%.500q:\n got %+v\nwant %+v", input, got, want)
	}
	return r.simd.records
}

var simdConfig = Config{
	Columns: columns("a text, b int8, doc jsonb, v text[], p"), Rename: renames{"other.a": "p"}, IgnoreExtra: true,
}

// simdTraps are lines that simdjson-go gets wrong, or for which its tape lacks an offset.
var simdTraps = list{
	`{"a":1.10,"b":-0}`, `{"a":1e400}`, `{"a":1e-400}`, `{"a":18446744073709551616}`,
	`{"a":-01.5}`, `{"x":[-00.5]}`, `{"x":-000000000000000000000001}`,
	`{"a":"\udc00"}`, `{"a":"\ud800\u0041"}`, `{"a":"\u12,4"}`, `{"a":"\u0000"}`, `{"a":"\\\u+000"}`,
	"{\"x\":[null\x00junk]}", "{\"a\":true\x00}", "{\"a\":\"\xff\"}",
	"\v{}", "{}\f", "{}\u00a0", "\u0085{}", "{}{}", "{\n}", "{}\r{}", "[]", "1",
	`{"a":"\n","\/":1}`, `{"a":"\"" , "b":"\\" }`, `{"a":"\n","A":"\t"}`, `{"A":"\n","a":"\t"}`, `{"a":"\n","a":"\t"}`,
	`{"x":` + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth) + "}",
}

func TestSIMDTraps(t *testing.T) {
	good := strings.Repeat(`{"a":"x\ty"}`+"\n", 1000) // enough for simdjson-go to start its goroutine
	for _, trap := range simdTraps {
		for _, input := range (list{trap + "\n", trap + "\n" + good, good + trap + "\n", good + trap + "\r\n\n" + good}) {
			bothWays(t, input, simdConfig)
		}
	}
	for _, c := range allCases {
		bothWays(t, c.input, c.fullConfig())
	}
}

func TestSIMDAgreesWithScanner(t *testing.T) {
	for seed := range uint64(8) {
		g := newGenerator(seed, true, false)
		const n = 600
		records := bothWays(t, strings.Join(g.records(n), g.pick("\n", "\r\n", " \n\n "))+"\n", simdConfig)
		if simdSupported() && records < n-10 {
			t.Errorf("seed %d: simdjson-go read only %d records", seed, records)
		}
	}
}

func TestSIMDServesOnlyProse(t *testing.T) {
	for _, w := range workloads {
		r := newReader(strings.NewReader(string(w.input(1<<20))), 1, w.config())
		got := drain(t, r)
		want := simdSupported() && (w.name == "prose10k" || w.name == "prose30k")
		if want && r.simd.records < len(got.rows)*3/4 || !want && r.simd.records > 0 || got.problem() != "" {
			t.Errorf("%s: simdjson-go read %d of %d records. %s", w.name, r.simd.records, len(got.rows), got.problem())
		}
	}
}

func FuzzSIMD(f *testing.F) {
	addSeeds(f, func(input string) { f.Add(input, uint16(0)) })
	for _, trap := range simdTraps[:len(simdTraps)-1] {
		f.Add(trap, uint16(1400))
	}
	f.Fuzz(func(t *testing.T, input string, before uint16) {
		// What comes first moves input across simdjson-go's blocks and its buffers of tokens.
		first := `{"x":[` + strings.Repeat("0,", int(before%1500)) + `0]` + strings.Repeat(" ", int(before/8)) + "}\n"
		bothWays(t, first+input+"\n", simdConfig)
		bothWays(t, input, simdConfig)
	})
}
