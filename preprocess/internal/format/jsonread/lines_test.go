package jsonread

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

var tolerantLines = Config{Columns: columns("a int4, d date"), Lines: true, Tolerant: true}

// readInPieces cuts input at the first Boundary after every size bytes.
func readInPieces(t *testing.T, input string, c Config, size int) (all result) {
	t.Helper()
	for line := int64(1); input != "" && all.problem() == ""; {
		end, from := len(input), min(size, len(input))
		if at := Boundary([]byte(input[from:min(from+5000, end)])); at >= 0 {
			end = from + at
		}
		piece := c
		piece.DropTail = c.DropTail && end == len(input)
		got := readFrom(t, input[:end], line, piece)
		all = result{
			append(all.rows, got.rows...), append(all.raw, got.raw...), append(all.lines, got.lines...),
			append(all.rejects, got.rejects...), append(all.reasons, got.reasons...), all.skipped + got.skipped, got.fault,
		}
		line, input = line+batch.CountLines([]byte(input[:end]), false), input[end:]
	}
	return all
}

func TestBadLines(t *testing.T) {
	for _, c := range []struct{ name, input, rows, rejects string }{
		{"rubbish", "x\n{\"a\":1}\r\n\x00\r\n{\"a\":2}\n}", "1|~ 2|~", "1:x 3:\x00 5:}"},
		{"cut in a string", "{\"d\":\"x\n{\"a\":1}", "1|~", `1:{"d":"x`},
		{"cut before a value", "{\"a\":\n{\"a\":1}\n{\"a\":\n{\"a\":2}\n", "1|~ 2|~", `1:{"a": 3:{"a":`},
		{"cut at the end", "{\"a\":1}\n{\"a\":2", "1|~", `2:{"a":2`},
		{"a line goes whole", "{\"a\":1},\"d\":2}\n{\"a\":2} {\"a\":3} \n{\"a\":4}{\n", "2|~ 3|~", `1:{"a":1},"d":2} 3:{"a":4}{`},
		{"a good record of several lines", "x\n{\n \"a\":1\n}\n", "1|~", "1:x"},
		{"an inner value", "{\"d\":[\n{\"a\":1},\n{\"a\":2}\n],}\n{\"a\":3}", "3|~", `1:{"d":[ 2:{"a":1}, 3:{"a":2} 4:],}`},
		{"an inner value after the fault", "{x:\n{\n\"a\":1}\n}\n", "", "1:{x: 2:{\n\"a\":1} 4:}"},
		{"indented values", "{\"d\":[\n {\"a\":1}\n {\"a\":2}\n]}\n{\"a\":3}\n {\"a\":4}", "3|~ 4|~", `1:{"d":[ 2:{"a":1} 3:{"a":2} 4:]}`},
		{"a text sequence", "\x1e{\"a\"\n\x1e{\"a\":1}\n", "1|~", `1:{"a"`},
		{"keys and shapes", "{\"b\":1}\n[1]\n{\"a\":1,\"a\":1}\n{\"d\":[1]}\n{\"d\":\"\\u0000\"}\n{\"a\":1}", "1|~",
			`1:{"b":1} 2:[1] 3:{"a":1,"a":1} 4:{"d":[1]} 5:{"d":"\u0000"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, c.input, tolerantLines)
			if strings.Join(got.rows, " ") != c.rows || strings.Join(got.rejects, " ") != c.rejects || got.problem() != "" {
				t.Errorf("got %q, rejecting %q, %s", got.rows, got.rejects, got.problem())
			}
			for at := range len(c.input) + 1 {
				checkTolerance(t, c.input, tolerantLines, at)
			}
		})
	}
}

func TestWhatToleranceLeavesFatal(t *testing.T) {
	array, pretty, small := tolerantLines, tolerantLines, tolerantLines
	array.Array, pretty.Lines, small.MaxRecord = true, false, 10
	for _, c := range []struct {
		config      Config
		input, says string
	}{
		{array, `[{"b":1},{"a":1},{"a":},{"a":2}]`, "one record on each line"},
		{pretty, "{\"b\":1}\n{\"a\":1}\n{\"a\":}\n{\"a\":2}", "one record on each line"},
		{small, "{\"b\":1}\n{\"a\":1}\nrubbish, and long\n{\"a\":2}", "max_record"},
		{tolerantLines, "{\"b\":1}\n{\"a\":1}\n" + strings.Repeat("[", maxDepth+1), "levels deep"},
	} {
		got := read(t, c.input, c.config)
		if !slices.Equal(got.rows, list{"1|~"}) || !slices.Equal(got.rejects, list{`1:{"b":1}`}) || !strings.Contains(got.problem(), c.says) {
			t.Errorf("%.50q: got %q, rejecting %q, %s", c.input, got.rows, got.rejects, got.problem())
		}
	}
}

func TestEveryLineLeftOpen(t *testing.T) {
	const lines = 3*maxDepth + 5
	if got := read(t, strings.Repeat("{\"a\":\n", lines), tolerantLines); len(got.rejects) != lines || got.problem() != "" {
		t.Errorf("%d rejects, %s", len(got.rejects), got.problem())
	}
}

func TestSurveysPassOverBadRecords(t *testing.T) {
	const input = "{\"d\":1,\n7\n{\"a\":1}\n"
	if keys, err := Keys(strings.NewReader(input+"{\"\xff\":1}"), tolerantLines); err != nil || !slices.Equal(keys, []Key{{Name: "a", Number: true}}) {
		t.Errorf("got %v, %v", keys, err)
	}
	if used, err := UsedColumns(strings.NewReader(input), tolerantLines, []int{0, 1}); err != nil || !slices.Equal(used, []bool{true, false}) {
		t.Errorf("got %v, %v", used, err)
	}
}

func TestInjectedLinesAreRejectedExactly(t *testing.T) {
	c := Config{Columns: columns("doc text"), Whole: "doc", Lines: true, Tolerant: true}
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 2))
		var file strings.Builder
		var want result
		for line := 1; file.Len() < batch.Size+5000; line++ {
			record := fmt.Sprintf(`{"a":%d,"b":[{"c":"}%s"},{"a":{}}],"e":null}`, line, strings.Repeat("x", random.IntN(60)))
			if random.IntN(1<<seed) == 0 {
				record = list{record[:1+random.IntN(len(record)-1)], record + "}]", record + record[:9], "oops" + record}[random.IntN(4)]
				want.rejects = append(want.rejects, fmt.Sprintf("%d:%s", line, record))
			} else {
				want.raw = append(want.raw, record)
			}
			file.WriteString(record + list{"\n", "\r\n"}[seed%2])
		}
		for _, size := range []int{file.Len(), 1 + random.IntN(3000)} {
			got := readInPieces(t, file.String(), c, size)
			if !slices.Equal(got.raw, want.raw) || !slices.Equal(got.rejects, want.rejects) || got.problem() != "" {
				t.Fatalf("seed %d, size %d: %d rows and %d rejects, %s; want %d and %d",
					seed, size, len(got.raw), len(got.rejects), got.problem(), len(want.raw), len(want.rejects))
			}
		}
	}
}

// checkTolerance checks that buffers and chunks make no difference, nor tolerance to an input that is good.
func checkTolerance(t *testing.T, input string, c Config, at int) {
	t.Helper()
	want := read(t, input, c)
	if got := readCut(t, input, c, at); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q, buffer ending at %d:\n got %+v\nwant %+v", input, at, got, want)
	}
	if got := readInPieces(t, input, c, at); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q, chunks of %d:\n got %+v\nwant %+v", input, at, got, want)
	}
	c.Tolerant = false
	strict := read(t, input, c)
	if clean := strict.problem() == ""; clean && !reflect.DeepEqual(strict, want) || !clean && want.problem() == "" && want.rejects == nil {
		t.Fatalf("%q:\ntolerant %+v\n  strict %+v", input, want, strict)
	}
}

func FuzzBadLines(f *testing.F) {
	addSeeds(f, func(input string) { f.Add(input+"\n{\"a\":\n{}\n{}\n"+input, uint16(len(input))) })
	f.Fuzz(func(t *testing.T, input string, at uint16) {
		c := Config{Columns: columns("a int4, doc jsonb"), Whole: "doc", Lines: true, Tolerant: true, DropTail: at&0x8000 != 0}
		input = input[:min(len(input), 2000)]
		checkTolerance(t, input, c, int(at)%(len(input)+1))
	})
}
