package tests

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// storedSpec is as release 0.1.0 stores it. Dumps hold such commands, so this text must never need a change.
const storedSpec = `{"source":%q,"options":{"null_if":["NA"]},"columns":[["id","int4","N"],["caf\u00e9","_text","A","text","S"]],` +
	`"encoding":"UTF8","server":150018,"heading":true,"spread":7}`

func TestAttachedCommandOfVersionOneStillRuns(t *testing.T) {
	spec := fmt.Sprintf(storedSpec, writeFile(t, "x.csv", "café,id\n{a},1\nNA,2\n"))
	if out, stderr, status := runPgchute(t, "postgres", "", "attached", "v1", spec, "1/1"); out != "id\tcafé\n1\t{a}\n2\t\\N\n" || status != 0 {
		t.Errorf("got %q, status %d: %s", out, status, stderr)
	}
	s := newDatabase(t, fileServer)
	for i, later := range []string{"v2 '" + spec + "' 1/1", `v1 '{"novelty":1}' 1/1`} {
		s.exec(fmt.Sprintf("CREATE FOREIGN TABLE t%d (a text) SERVER files OPTIONS (program %s)", i, cluster.Literal(server.Binary+" attached "+later)))
		s.wantScanError(fmt.Sprint("TABLE t", i), "this release cannot read")
	}
}

// startPart returns a running command and its output, of which nothing has been read.
func startPart(t *testing.T, path string) (*exec.Cmd, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	cmd := server.Command("pgchute", "attached", "v1", fmt.Sprintf(storedSpec, path), "2/2")
	if cmd.Stdout = w; cmd.Start() != nil {
		t.Fatal("could not start pgchute")
	}
	return cmd, r
}

func TestAttachedCommandWaitsForItsReaderAndEndsBySIGPIPE(t *testing.T) {
	path := writeFile(t, "x.csv", "id,café\n"+strings.Repeat("1,{a}\n", 1<<20))
	for _, consumed := range []int64{0, 100_000} {
		cmd, out := startPart(t, path)
		if _, err := io.CopyN(io.Discard, out, consumed); err != nil {
			t.Fatal(err)
		}
		if consumed == 0 {
			// However long this waits, the program must not have read the file.
			time.Sleep(200 * time.Millisecond)
			var read int
			counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", cmd.Process.Pid))
			if _, scanErr := fmt.Sscanf(string(counts), "rchar: %d", &read); err != nil || scanErr != nil || read > 50_000 {
				t.Errorf("read %d bytes unasked: %v", read, errors.Join(err, scanErr))
			}
		}
		out.Close()
		_ = cmd.Wait() // the status follows
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGPIPE && status.ExitStatus() != 141 {
			t.Errorf("ended with %v", cmd.ProcessState)
		}
	}
}
