package pipe

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxCapacity is the largest pipe that an unprivileged process may ask for.
const maxCapacity = 1 << 20

// Widen enlarges the pipe, so that the server and pgchute each run longer between context switches.
func Widen() { setCapacity(maxCapacity) }

// setCapacity is best effort: stdout may be no pipe, and a user's pipes share a quota.
func setCapacity(bytes int) { _, _ = unix.FcntlInt(uintptr(unix.Stdout), unix.F_SETPIPE_SZ, bytes) }

// YieldToServer has the kernel stop preempting the server each time the pipe has room, so that both work in longer
// turns. Our share of the CPU stays the same. Call it from the goroutine that writes.
func YieldToServer() {
	runtime.LockOSThread() // a scheduling policy belongs to a thread
	attr, err := unix.SchedGetAttr(0, 0)
	if err != nil || attr.Policy != unix.SCHED_NORMAL {
		return
	}
	attr.Policy = unix.SCHED_BATCH
	_ = unix.SchedSetAttr(0, attr, 0) // best effort
}

// WatchReader ends the process if stdout loses its reader before stop is called, which must happen only once.
// A write would end it too, but while we wait for input there is none, and the server would wait for us.
func WatchReader() (stop func()) {
	// A reader may leave as soon as it has the last byte, a moment before stop.
	const grace = 250 * time.Millisecond
	var decided sync.Mutex // never unlocked: whoever takes it chooses the exit status
	go func() {
		if !StdoutIsPipe() {
			return
		}
		// Asked for no event, poll returns only for a fault, and POLLERR means that the reader has gone.
		events := poll(0)
		if events&unix.POLLERR == 0 {
			return
		}
		time.Sleep(grace)
		decided.Lock()
		os.Exit(StatusBrokenPipe)
	}()
	return decided.Lock
}

// writeAndAwaitRead writes a few bytes to stdout, and waits until they are read or never can be. A pipe of one page
// has no room while it holds anything, so room means that they were read. Where stdout cannot be made such a pipe,
// it does not wait.
func writeAndAwaitRead(p []byte) (int, error) {
	setCapacity(os.Getpagesize())
	n, err := os.Stdout.Write(p)
	if err == nil {
		poll(unix.POLLOUT)
	}
	return n, err
}

// poll waits for one of the wanted events on stdout, or for a fault, and returns what happened.
func poll(wanted int16) int16 {
	watched := []unix.PollFd{{Fd: int32(unix.Stdout), Events: wanted}}
	for {
		_, err := unix.Poll(watched, -1)
		if !errors.Is(err, unix.EINTR) {
			return watched[0].Revents
		}
	}
}
