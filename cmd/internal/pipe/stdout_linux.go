package pipe

import (
	"os"

	"golang.org/x/sys/unix"
)

// Stdout is stdout for the SQL helpers. It is not safe for concurrent use.
//
// Its Swap passes a buffer to the pipe by reference, which spares the kernel a copy into new pages. The reader must
// empty the pipe with read, as the server does: after a splice, the pages would be in use where we cannot see it.
// It is global so that those buffers are not collected before the process ends.
var Stdout = new(splicer)

type splicer struct {
	// spliced holds the buffers that the pipe may still refer to, oldest first.
	spliced [][]byte
}

// Write copies p to stdout.
func (*splicer) Write(p []byte) (int, error) { return os.Stdout.Write(p) }

// Swap writes full, which the caller must not touch again, and returns an empty buffer.
func (s *splicer) Swap(full []byte) ([]byte, error) {
	s.spliced = append(s.spliced, full)
	rest := full
	for len(rest) > 0 {
		n, errno := vmsplice(rest)
		if errno != 0 && errno != unix.EINTR {
			break
		}
		rest = rest[n:]
	}
	if len(rest) > 0 {
		// Package os works where vmsplice is forbidden, and dies by SIGPIPE when it should.
		_, err := os.Stdout.Write(rest)
		if err != nil {
			return nil, err
		}
	}
	return s.reclaim(len(full)), nil
}

// reclaim returns the oldest buffer if all of it has been read, or else a new one with room for about size bytes.
func (s *splicer) reclaim(size int) []byte {
	// The unread bytes are the latest, so any that the later buffers do not account for are in the oldest.
	unread, err := unix.IoctlGetInt(unix.Stdout, unix.TIOCINQ)
	for _, later := range s.spliced[1:] {
		unread -= len(later)
	}
	if err != nil || unread > 0 {
		return make([]byte, 0, min(size+size/4, maxCapacity))
	}
	oldest := s.spliced[0]
	s.spliced[0] = nil
	s.spliced = s.spliced[1:]
	return oldest[:0]
}
