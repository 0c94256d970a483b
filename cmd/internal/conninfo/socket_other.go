//go:build !linux

package conninfo

import (
	"errors"
	"net"
)

func peerUID(*net.UnixConn) (uint32, error) { return 0, errors.New("it is supported only on Linux") }

// setUserTimeout does nothing, as in libpq where the system has no TCP_USER_TIMEOUT.
func setUserTimeout(*net.TCPConn, int) error { return nil }
