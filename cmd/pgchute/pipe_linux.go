package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// pipeBytes is the most that an unprivileged process may ask for.
const pipeBytes = 1 << 20

// widenPipe lets the server and pgchute each run longer between switches. It
// is best effort: stdout may be no pipe, and a user's pipes share a quota.
func widenPipe() { _, _ = unix.FcntlInt(uintptr(unix.Stdout), unix.F_SETPIPE_SZ, pipeBytes) }

// exitWhenUnread ends the process once stdout has no reader. A write would do
// so too, but while we wait for input the server would wait for us.
func exitWhenUnread() {
	const statusOfSIGPIPE = 141
	if info, err := os.Stdout.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	watch := []unix.PollFd{{Fd: int32(unix.Stdout)}}
	for {
		if _, err := unix.Poll(watch, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	if watch[0].Revents&unix.POLLERR != 0 {
		os.Exit(statusOfSIGPIPE)
	}
}
