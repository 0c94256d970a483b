package source

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/zeebo/xxh3"
)

func inspected(t *testing.T, path string, content []byte) *File {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Inspect(path, Config{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func letters(r *rand.Rand, n int) []byte {
	content := make([]byte, n)
	for i := range content {
		content[i] = 'a' + byte(r.IntN(26))
	}
	return content
}

func TestChecksumDoesNotDependOnCutsOrReads(t *testing.T) {
	r, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "x")
	for _, size := range []int64{0, 1, sumBlock - 1, sumBlock, sumBlock + 1, 3 * sumBlock, 11*sumBlock + 7} {
		content := letters(r, int(size))
		f, want := inspected(t, path, content), uint64(0)
		for at := int64(0); at < size; at += sumBlock {
			want ^= xxh3.HashSeed(content[at:min(at+sumBlock, size)], uint64(at/sumBlock))
		}
		for range 30 {
			var got int64
			for from, to := int64(0), int64(0); from < size; from = to {
				to = min(from+1+r.Int64N(size), size)
				metered, meter := f.Metered(from, to)
				// Readers skip, stop early, run over and read again.
				for range r.IntN(3) {
					start := from + r.Int64N(to-from)>>r.IntN(20)
					in, err := metered.OpenRaw(start, start+r.Int64N(size))
					if err != nil {
						t.Fatal(err)
					}
					for buf := make([]byte, 1+r.IntN(2*sumBlock)); !errors.Is(err, io.EOF); {
						_, err = in.Read(buf)
					}
					in.Close()
				}
				sum, err := meter.Sum()
				if got ^= sum; err != nil {
					t.Fatal(err)
				}
			}
			if uint64(got) != want {
				t.Fatalf("%d bytes sum to %x, want %x", size, got, want)
			}
		}
	}
}

func TestChecksumSeesEveryByteAndTheOrderOfBlocks(t *testing.T) {
	r, path := rand.New(rand.NewPCG(3, 4)), filepath.Join(t.TempDir(), "x")
	content, seen := letters(r, 2*sumBlock+40), map[int64]bool{}
	wantNew := func(what any, content []byte) {
		sum, err := inspected(t, path, content).Checksum()
		if err != nil || seen[sum] {
			t.Fatalf("%v: %x again, %v", what, sum, err)
		}
		seen[sum] = true
	}
	wantNew("unchanged", content)
	wantNew("swapped",
		[]byte(string(content[sumBlock:2*sumBlock])+string(content[:sumBlock])+string(content[2*sumBlock:])))
	for at := range content {
		if nearEdge := (at+40)%sumBlock < 80; nearEdge || r.IntN(200) == 0 {
			content[at] ^= 0x20
			wantNew(at, content)
			content[at] ^= 0x20
		}
	}
}
