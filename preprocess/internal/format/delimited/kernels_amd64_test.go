//go:build !purego && unix

package delimited

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/tests/guard"
)

// collapseDoubledPlainly is the twin of collapseDoubled.
func collapseDoubledPlainly(dst, src []byte, lead byte) (read, written int) {
	for len(src)-read >= vectorBytes {
		i, n, end := read, written, read+vectorBytes
		for ; i < end && (src[i] != lead || i+1 < end); i, n = i+1, n+1 {
			if dst[n] = src[i]; src[i] == lead {
				if i++; src[i] != lead {
					return read, written
				}
			}
		}
		read, written = i, n
	}
	return read, written
}

func TestCollapseDoubledEqualsItsTwin(t *testing.T) {
	random, in, out, took := rand.New(rand.NewPCG(1, 2)), guard.Pages(t, 4096), guard.Pages(t, 4096), 0
	for range 20_000 {
		var text []byte
		for size, rarity := random.IntN(200), 1+random.IntN(200); len(text) < size; {
			text = append(text, [][]byte{{'"', '"'}, {byte('a' + len(text)%26)}}[random.IntN(2)]...)
			if random.IntN(rarity) == 0 {
				text = append(text, '"')
			}
		}
		src, dst, want := in[len(in)-len(text):], out[len(out)-len(text):], make([]byte, len(text))
		copy(src, text)
		read, written := collapseDoubled(dst, src, '"')
		wantRead, wantWritten := collapseDoubledPlainly(want, src, '"')
		if took += read; useVectors && (read != wantRead || !bytes.Equal(dst[:written], want[:wantWritten])) {
			t.Fatalf("%q: read %d and wrote %q, want %d and %q", text, read, dst[:written], wantRead, want[:wantWritten])
		}
	}
	if (took > 0) != useVectors {
		t.Fatalf("the kernel took %d bytes", took)
	}
}

func TestCleanFieldsEqualsItsTwin(t *testing.T) {
	available, random := useVectors, rand.New(rand.NewPCG(3, 4))
	defer func() { useVectors = available }()
	pieces := []string{",", ",", "a", "bc", "\n", "\r\n", "\r", `,"x,y",`, `,"""",`, "\x00"}
	for round := range 2000 {
		var text []byte
		for size := random.IntN(6000); len(text) < size; {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		d := Dialect{Format: CSV, Delimiter: ",", Quote: '"' * byte(round%2), Null: []string{"", "-", ""}[round%3], MaxRecord: 1 << 20}
		var got [2]batch.Batch
		for i := range got {
			useVectors = available && i == 0
			if err := NewReader(bytes.NewReader(text), 1, d, nil).Read(&got[i]); err != nil && len(text) > 0 {
				t.Fatal(err)
			}
		}
		if len(got[0].Rows)+len(got[1].Rows) > 0 && (!reflect.DeepEqual(got[0].Rows, got[1].Rows) || !reflect.DeepEqual(got[0].Fields, got[1].Fields)) {
			t.Fatalf("%q: got %v, want %v", text, got[0].Rows, got[1].Rows)
		}
	}
}
