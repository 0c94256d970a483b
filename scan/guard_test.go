//go:build unix

package scan

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/guard"
)

func TestEveryOffsetAndLengthAgainstGuardPages(t *testing.T) {
	page := guard.Pages(t, 1024)
	for _, d := range dialects {
		check := checker(d)
		for _, seed := range seeds {
			for offset := range 2*BlockSize + 2 {
				text := strings.Repeat("x", offset) + "," + seed
				for length := offset; length <= len(text); length++ {
					edge := page[:length]
					if (offset+length)%2 == 0 || length%BlockSize == 0 {
						edge = page[len(page)-length:]
					}
					copy(edge, text)
					check(t, edge)
				}
			}
		}
	}
}

func TestMarksStayWithinTheirSlack(t *testing.T) {
	dst := guard.Slice[Mark](t, 2*BlockSize+markSlack)
	for n := range BlockSize + 1 {
		blocks := []Block{{Seps: ^uint64(0)}, {Seps: 1<<n - 1}}
		if got := AppendMarks(dst[:0], blocks, 0); len(got) != BlockSize+n || &got[0] != &dst[0] {
			t.Fatalf("%d separators gave %d marks, or they moved", BlockSize+n, len(got))
		}
	}
}
