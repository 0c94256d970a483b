//go:build unix

package scan

import (
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guardedPage returns a page between two that fault when touched.
func guardedPage(t *testing.T) []byte {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	page := pages[size : 2*size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return page
}

func TestEveryOffsetAndLengthAgainstGuardPages(t *testing.T) {
	page := guardedPage(t)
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
	page := guardedPage(t)
	all := unsafe.Slice((*Mark)(unsafe.Pointer(&page[0])), len(page)/4)
	dst := all[len(all)-2*BlockSize-markSlack:]
	for n := range BlockSize + 1 {
		blocks := []Block{{Seps: ^uint64(0)}, {Seps: 1<<n - 1}}
		if got := AppendMarks(dst[:0], blocks, 0); len(got) != BlockSize+n || &got[0] != &dst[0] {
			t.Fatalf("%d separators gave %d marks, or they moved", BlockSize+n, len(got))
		}
	}
}
