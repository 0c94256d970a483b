package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// offer writes a few bytes to stdout, and waits until they are read or never
// can be. A pipe of one page has no room while it holds anything. Where stdout
// cannot be made one, offer does not wait.
func offer(p []byte) (int, error) {
	_, _ = unix.FcntlInt(uintptr(unix.Stdout), unix.F_SETPIPE_SZ, os.Getpagesize())
	n, err := os.Stdout.Write(p)
	watch := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}}
	for err == nil {
		if _, err := unix.Poll(watch, -1); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	return n, err
}
