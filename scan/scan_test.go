package scan

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var dialects = []Dialect{
	{Delimiter: ",", Quote: '"'},
	{Delimiter: ",", Quote: '"', QuoteAnywhere: true},
	{Delimiter: ",", Escape: '\\'},
	{Delimiter: ",", Quote: '"', Escape: '\\'},
	{Delimiter: "a"},
	{Delimiter: "\xfe", Quote: 'a'},
	{Delimiter: ",", Quote: '"', Escape: '\\', EscapeInQuotes: true},
	{Delimiter: ",", Quote: '"', Escape: '\\', EscapeInQuotes: true, QuoteAnywhere: true},
	{Delimiter: ",,", Quote: '"', Comment: "#"},
	{Delimiter: ",a,", Quote: '"', Escape: '\\', Comment: "##", PaddedQuotes: true},
}

// scanners returns every implementation that can read d.
func scanners(d Dialect) map[string]*Scanner {
	all := map[string]*Scanner{"default": New(d)}
	if twin := New(d); twin.general == nil {
		twin.kernel = scanBlocksGo
		slow := New(d)
		slow.general = &general{}
		slow.kernel = slow.general.scan
		all["twin"], all["general"] = twin, slow
	}
	return all
}

func run(s *Scanner, data []byte) result {
	s.Reset()
	cut := len(data) / 2 &^ (BlockSize - 1)
	blocks := s.Scan(s.Scan(nil, data[:cut]), data[cut:])
	r := result{inQuote: s.InQuote(), ascii: s.PlainASCII()}
	r.marks = append(r.marks, AppendMarks(nil, blocks, 0)...)
	for i := range len(blocks) * BlockSize {
		if blocks[i/BlockSize].Lines>>(i%BlockSize)&1 != 0 {
			r.lines = append(r.lines, i)
		}
	}
	return r
}

func checker(d Dialect) func(t *testing.T, data []byte) {
	all := scanners(d)
	return func(t *testing.T, data []byte) {
		want := oracle(d, string(data))
		for name, s := range all {
			if got := run(s, data); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s on %+v, %q:\n got %v\nwant %v", name, d, data, got, want)
			}
		}
	}
}

var seeds = []string{
	`a,"b,""c",3" x,d` + "\n",
	`"",""""` + "\r\n" + `"x"y,"z` + "\r\n\"\r\r\n\n",
	`\\\,\\,\"x,"\"",\` + "\r\n",
	`x"""","""y""",  "p,q" ,` + "\x00\n#\",\n##,a,\"\n\xfe,,,",
}

func randomText(r *rand.Rand, n int) []byte {
	alphabets := []string{`,"a`, `",\`, "\r\n\",", ",,\"\"\\\r\na #", `"""""""",`, `\\\\\\\\,`, "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx,\"\n\xfe"}
	alphabet, text := alphabets[r.IntN(len(alphabets))], make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return text
}

func TestDiagram(t *testing.T) {
	got := New(dialects[0]).Scan(nil, []byte(seeds[0]))[0]
	if want := (Block{Seps: 1<<1 | 1<<9 | 1<<14 | 1<<16, Ends: 1 << 16, Dirty: 1 << 9, Lines: 1 << 16}); got != want {
		t.Fatalf("got %b, want %b", got, want)
	}
}

func TestRandomText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, d := range dialects {
		check := checker(d)
		for range 1500 {
			check(t, randomText(r, r.IntN(400)))
		}
		check(t, randomText(r, 3*stride*BlockSize))
	}
}

func TestEveryByteInEveryLane(t *testing.T) {
	for _, d := range []Dialect{dialects[3], dialects[5]} {
		check := checker(d)
		for value := range 256 {
			for lane := range BlockSize {
				block := bytes.Repeat([]byte("x"), BlockSize)
				block[lane] = byte(value)
				check(t, append(block, ",\n"...))
			}
		}
	}
}

func TestFlattenMatchesTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	blocks := []Block{{}, {Seps: ^uint64(0), Ends: 1 << 63, Dirty: 1}}
	for range 500 {
		seps := r.Uint64() >> r.IntN(64) << r.IntN(64)
		blocks = append(blocks, Block{Seps: seps, Ends: seps & r.Uint64(), Dirty: seps & r.Uint64()})
	}
	want := make([]Mark, len(blocks)*BlockSize)
	want = want[:flattenGo(want, blocks, 1<<29)]
	if got := AppendMarks(nil, blocks, 1<<29); !reflect.DeepEqual(got, want) {
		t.Fatal("the kernel and its twin differ")
	}
}

func TestNoAllocation(t *testing.T) {
	s, data := New(dialects[0]), bytes.Repeat([]byte(seeds[0]), 100)
	blocks := s.Scan(nil, data)
	marks := AppendMarks(nil, blocks, 0)
	if n := testing.AllocsPerRun(10, func() { s.Reset(); AppendMarks(marks[:0], s.Scan(blocks[:0], data), 0) }); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}

func FuzzScan(f *testing.F) {
	for i := range dialects {
		f.Add(uint8(i), []byte(strings.Join(seeds, "")))
	}
	f.Fuzz(func(t *testing.T, d uint8, data []byte) { checker(dialects[int(d)%len(dialects)])(t, data) })
}

func BenchmarkScan(b *testing.B) {
	for _, shape := range []struct {
		name, line string
		dialect    Dialect
	}{
		{"typical", "1234,56789,12.50,2021-03-04,\"alder, basalt\",copper delta ember\n", dialects[0]},
		{"quotes", `"` + strings.Repeat(`A""A`, 1023) + "\"\n", dialects[0]},
		{"strays", "1,pipe 3\" wide,5\n", dialects[0]},
		{"escapes", strings.Repeat(`A\\A`, 1024) + "\n", dialects[2]},
		{"narrow", "AA\n", dialects[0]},
	} {
		data := bytes.Repeat([]byte(shape.line), 128<<10/len(shape.line))
		s := New(shape.dialect)
		var blocks []Block
		var marks []Mark
		measure := func(name string, work func()) {
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					s.Reset()
					work()
				}
			})
		}
		measure("blocks", func() { blocks = s.Scan(blocks[:0], data) })
		measure("marks", func() { marks = AppendMarks(marks[:0], s.Scan(blocks[:0], data), 0) })
		measure("encoding-csv", func() {
			r := csv.NewReader(bytes.NewReader(data))
			r.ReuseRecord, r.LazyQuotes = true, true
			for _, err := r.Read(); err == nil; _, err = r.Read() {
			}
		})
	}
}

func TestSignlessIsNeverWrong(t *testing.T) {
	for c := range 256 {
		for at := range 2 * BlockSize {
			data := bytes.Repeat([]byte{'a'}, 2*BlockSize-1+at%2)
			data[min(at, len(data)-1)] = byte(c)
			s := New(Dialect{Delimiter: ",", Quote: '"'})
			s.Scan(nil, data)
			if want := findsSigns && useAssembly && c != '\\' && c != '='; s.Signless() != want {
				t.Fatalf("byte %#x at %d: got %v", c, at, !want)
			}
		}
	}
}
