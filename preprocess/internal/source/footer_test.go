package source

import (
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

var physicalLine = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)

func dropNaively(text string, n int) string {
	lines := physicalLine.FindAllString(strings.TrimRight(text, "\r\n"), -1)
	return strings.Join(lines[:max(0, len(lines)-n)], "")
}

func dropped(text string, n, limit int) (string, error) {
	return readAll(io.NopCloser(DropLastLines(iotest.HalfReader(strings.NewReader(text)), n, limit)), nil)
}

func TestDropLastLines(t *testing.T) {
	wantText(t, must(dropped("a\r\nb\rtotal\n\r\n\n", 1, 100)), "a\r\nb\r")
	wantText(t, must(dropped("a\n\ntotal", 2, 100)), "a\n")
	wantText(t, must(dropped("a\n", 5, 100)), "")
	wantText(t, must(dropped("a\n\n", 0, 100)), "a\n\n")

	// The padding puts the random part across the edge of the first read.
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		padding := strings.Repeat("x", bufferSize-rng.IntN(16))
		tail := []byte("\n")
		for range rng.IntN(24) {
			tail = append(tail, "ab\r\n"[rng.IntN(4)])
		}
		n, want := 1+rng.IntN(3), ""
		if kept := dropNaively("x"+string(tail), n); kept != "" {
			want = padding + kept[1:]
		}
		wantText(t, must(dropped(padding+string(tail), n, 2*bufferSize)), want)
	}
}

func TestFooterLimit(t *testing.T) {
	const limit = 2 * bufferSize
	long := strings.Repeat("x", 20*limit) + "\n"
	wantText(t, must(dropped(long+long[:limit], 1, limit)), long)
	_, err := dropped("a\n"+long, 1, limit)
	wantFault(t, err, fault.LimitExceeded, "option skip_footer")

	r := DropLastLines(strings.NewReader(long+long+"total\n"), 1, limit).(*footerReader)
	if must(io.Copy(io.Discard, r)); cap(r.buf) > 2*limit {
		t.Errorf("held %d bytes", cap(r.buf))
	}
}

func TestFooterKeepsReadError(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(sample), iotest.ErrReader(changed("removed")))
	_, err := io.ReadAll(DropLastLines(broken, 1, 100))
	wantFault(t, err, fault.FileChanged, "removed")
}
