package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

// takeLines consumes up to most bytes of whole lines a batch, but at least one line, and spoils the rest of the buffer as rewritten values do.
func takeLines(t *testing.T, f *Feed, most int) (taken []byte, err error) {
	t.Helper()
	var b Batch
	for line := int64(1); ; {
		if err := f.Fill(&b); err != nil {
			return taken, err
		}
		if b.Line != line {
			t.Fatalf("a batch starts on line %d, want %d", b.Line, line)
		}
		n := max(bytes.LastIndexByte(b.Data[:min(most, len(b.Data))], '\n'), bytes.IndexByte(b.Data, '\n')) + 1
		lines := CountLines(b.Data[:n], false)
		taken, line = append(taken, b.Data[:n]...), line+lines
		b.Adopt(append(b.Data, "rewritten"...), Bare)
		f.Consume(n, lines)
	}
}

func TestFeedDeliversEveryByteOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var input []byte
		for i := range 30 {
			length := []int{1, 100, Size - 1, Size, 9 * Size}[random.IntN(5)]
			input = append(append(input, bytes.Repeat([]byte{byte('A' + i)}, length)...), '\n')
		}
		src := iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(input)))
		got, err := takeLines(t, NewFeed(src, 1, MaxRecord), 1+random.IntN(4*Size))
		if !errors.Is(err, io.EOF) || !bytes.Equal(got, input) {
			t.Fatalf("got %d bytes of %d, and %v", len(got), len(input), err)
		}
	}
}

func TestFeedGivesRecordsBeforeAnError(t *testing.T) {
	for _, c := range []struct {
		rest io.Reader
		want string
	}{
		{iotest.ErrReader(io.ErrUnexpectedEOF), "unexpected EOF"},
		{strings.NewReader(strings.Repeat("x", 10*Size)), "line 3: record is longer than 300000 bytes (max_record)"},
	} {
		got, err := takeLines(t, NewFeed(io.MultiReader(strings.NewReader("a\nb\nc"), c.rest), 1, 300_000), Size)
		if string(got) != "a\nb\n" || fmt.Sprint(err) != c.want {
			t.Errorf("got %q, %v; want %s", got, err, c.want)
		}
	}
}

func TestLineAtInAnyOrder(t *testing.T) {
	b := Batch{Data: []byte("a\r\nb\rc\n\nd"), Line: 10}
	for _, c := range [][2]int64{{0, 10}, {2, 11}, {3, 11}, {5, 12}, {8, 14}, {3, 11}, {7, 13}} {
		if got := b.LineAt(uint32(c[0])); got != c[1] {
			t.Errorf("offset %d is on line %d, want %d", c[0], got, c[1])
		}
	}
}
