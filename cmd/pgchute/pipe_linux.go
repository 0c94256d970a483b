package main

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// pipeBytes is the most that an unprivileged process may ask for.
const pipeBytes = 1 << 20

// widenPipe lets the server and pgchute each run longer between switches. It
// is best effort: stdout may be no pipe, and a user's pipes share a quota.
func widenPipe() { _, _ = unix.FcntlInt(uintptr(unix.Stdout), unix.F_SETPIPE_SZ, pipeBytes) }

// yieldToServer has the kernel stop preempting the server each time the pipe has
// room, so that both work in longer turns. Our share of the CPU stays the same.
func yieldToServer() {
	runtime.LockOSThread() // the policy belongs to a thread
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		attr.Policy = unix.SCHED_BATCH
		_ = unix.SchedSetAttr(0, attr, 0) // best effort
	}
}

// watchReader ends the process if stdout loses its reader before stop is
// called. A write would do so too, but while we wait for input the server would wait for us.
func watchReader() (stop func()) {
	const statusOfSIGPIPE = 141
	// A reader may leave as soon as it has the last byte, a moment before stop.
	const grace = 250 * time.Millisecond
	var decided sync.Mutex // never unlocked: whoever takes it chooses the exit status
	go func() {
		if awaitNoReader() {
			time.Sleep(grace)
			decided.Lock()
			os.Exit(statusOfSIGPIPE)
		}
	}()
	return decided.Lock
}

// awaitNoReader returns true once stdout is a pipe with no reader, and false if it never can be.
func awaitNoReader() bool {
	if info, err := os.Stdout.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	watch := []unix.PollFd{{Fd: int32(unix.Stdout)}}
	for {
		if _, err := unix.Poll(watch, -1); !errors.Is(err, unix.EINTR) {
			return watch[0].Revents&unix.POLLERR != 0
		}
	}
}
