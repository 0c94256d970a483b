//go:build unix

package source

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFIFO(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	check(syscall.Mkfifo(path, 0o600))
	wantText(t, must(Expand([]string{path}))[0], path)
	go func() { check(os.WriteFile(path, []byte(gzipped(sample)), 0)) }()
	f := must(Inspect(path, Config{}))
	wantText(t, must(readAll(f.OpenLast())), sample)
	check(f.Close())
}

func TestStdinIsReadFromWhereItStands(t *testing.T) {
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = must(os.Open(writeFile(t, "a", "title\n"+sample)))
	must(os.Stdin.Read(make([]byte, len("title\n"))))
	f := must(Inspect("-", Config{}))
	wantText(t, must(readAll(f.Open())), sample)
	check(f.Close())
	check(os.Stdin.Close())
}
