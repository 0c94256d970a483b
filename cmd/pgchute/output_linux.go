package main

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// output writes to stdout without telling Go's scheduler. The server drains the
// pipe more slowly than we fill it, and the scheduler answers every blocked
// write by waking threads, which takes time from the server.
//
// A garbage collection waits for the write, so its reader must be another
// process. The plain twin is os.Stdout.
type output struct{}

func (output) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n, _, errno := unix.RawSyscall(unix.SYS_WRITE, uintptr(unix.Stdout), uintptr(unsafe.Pointer(&p[done])), uintptr(len(p)-done))
		if errno == unix.EINTR {
			continue
		} else if errno != 0 {
			// Package os waits where that helps, and dies by SIGPIPE when it should.
			rest, err := os.Stdout.Write(p[done:])
			return done + rest, err
		}
		done += int(n)
	}
	return len(p), nil
}
