package pipe

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// vmsplice puts a reference to the start of p in the pipe on stdout, and returns its length, which is 0 on an error.
//
// Preconditions: p is not empty, and is on the heap, since a stack can move. The caller keeps it reachable and
// unchanged until the reader has read those bytes.
//
// Unlike unix.Vmsplice, it blocks without telling Go's scheduler, which would answer each wait by waking threads that
// take time from the server. So the reader must be another process: a goroutine of this one might never get to run.
func vmsplice(p []byte) (int, unix.Errno) {
	vector := unix.Iovec{Base: &p[0]}
	vector.SetLen(len(p))
	fd := uintptr(unix.Stdout)
	n, _, errno := unix.RawSyscall6(unix.SYS_VMSPLICE, fd, uintptr(unsafe.Pointer(&vector)), 1, 0, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
