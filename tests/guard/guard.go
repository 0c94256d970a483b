//go:build unix

// Package guard lets tests catch assembly that strays outside its buffers.
package guard

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Pages returns at least size bytes between two pages that fault when touched.
func Pages(tb testing.TB, size int) []byte {
	page := os.Getpagesize()
	end := page + (size+page-1)/page*page
	pages, err := unix.Mmap(-1, 0, end+page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = unix.Munmap(pages) })
	inner := pages[page:end:end]
	if err := unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	return inner
}

// Slice returns n values that end at such a page. T must hold no pointers.
func Slice[T any](tb testing.TB, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	pages := Pages(tb, size)
	return unsafe.Slice((*T)(unsafe.Pointer(&pages[len(pages)-size])), n)
}
