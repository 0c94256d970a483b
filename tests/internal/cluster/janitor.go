package cluster

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// janitorScript reads the server's latest process id until its input closes,
// then stops that server and removes the folders. It may have to try again, as
// an interrupted initdb or build can still be writing.
const janitorScript = `
trap '' HUP INT TERM
data=$1 server=0
shift
while read -r pid; do server=$pid; done
if [ "$server" != 0 ] && kill -QUIT "$server" 2>/dev/null; then
	tries=0
	while [ -e "$data/postmaster.pid" ] && [ $((tries += 1)) -le 200 ]; do sleep 0.05; done
fi
rm -rf -- "$@" 2>/dev/null || { sleep 1; rm -rf -- "$@"; }
`

// janitor is a process that cleans up when its pipe from us closes. Unlike a
// signal handler or a deferred call, that also covers SIGKILL, os.Exit and a
// test's timeout.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func startJanitor(dataDir string, folders ...string) (*janitor, error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", janitorScript, "janitor", dataDir}, folders...)...)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd, pipe}, cmd.Start()
}

// watch names the running server, or 0 once it has gone and its id may be reused.
func (j *janitor) watch(pid int) { fmt.Fprintln(j.pipe, pid) }

func (j *janitor) finish() {
	j.pipe.Close()
	_ = j.cmd.Wait() // it reports its own failures
}
