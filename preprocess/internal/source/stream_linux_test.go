package source

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func TestSpoolingOntoAFullDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	check(syscall.Mkfifo(path, 0o600))
	go func() { check(os.WriteFile(path, []byte(sample), 0)) }()
	f := must(Inspect(path, Config{}))
	_, err := f.copyStream(must(os.OpenFile("/dev/full", os.O_WRONLY, 0)))
	wantText(t, fault.From(err).Code, "53100")
	wantText(t, fault.From(f.Spool(filepath.Join(path, "missing"))).Code, fault.IOError)
	check(f.Close())
}
