package main

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// output is stdout for the SQL helpers, whose plain twin is os.Stdout. It must
// be a pipe that another process empties with read.
//
// It lends its buffers to the pipe, which spares the kernel a copy into new
// pages. And it blocks without telling Go's scheduler, which would answer each
// wait by waking threads that take time from the server.
type output struct {
	// lent holds the buffers that the pipe may still refer to, oldest first.
	lent [][]byte
}

// stdout is global so that lent buffers are not collected before the process ends.
var stdout = new(output)

func (*output) Write(p []byte) (int, error) { return os.Stdout.Write(p) }

// Swap writes full, which the caller must not touch again, and returns an empty buffer.
func (o *output) Swap(full []byte) ([]byte, error) {
	o.lent = append(o.lent, full)
	for rest := full; len(rest) > 0; {
		vector := unix.Iovec{Base: &rest[0]}
		vector.SetLen(len(rest))
		n, _, errno := unix.RawSyscall6(unix.SYS_VMSPLICE, uintptr(unix.Stdout), uintptr(unsafe.Pointer(&vector)), 1, 0, 0, 0)
		if errno == 0 {
			rest = rest[n:]
		} else if errno != unix.EINTR {
			// Package os works where vmsplice is forbidden, and dies by SIGPIPE when it should.
			if _, err := os.Stdout.Write(rest); err != nil {
				return nil, err
			}
			break
		}
	}
	return o.reclaim(len(full)), nil
}

// reclaim returns the oldest buffer if all of it has been read, or else a new one.
func (o *output) reclaim(size int) []byte {
	unread, err := unix.IoctlGetInt(unix.Stdout, unix.TIOCINQ)
	for _, later := range o.lent[1:] {
		unread -= len(later)
	}
	if err != nil || unread > 0 {
		return make([]byte, 0, min(size+size/4, pipeBytes))
	}
	oldest := o.lent[0]
	o.lent[0], o.lent = nil, o.lent[1:]
	return oldest[:0]
}
