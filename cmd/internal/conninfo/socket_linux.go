package conninfo

import (
	"errors"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

func peerUID(conn *net.UnixConn) (uid uint32, err error) {
	err = control(conn, func(fd int) error {
		peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil {
			uid = peer.Uid
		}
		return err
	})
	return uid, err
}

// setUserTimeout limits how long sent data may go unacknowledged. 0 leaves the system's default.
func setUserTimeout(conn *net.TCPConn, milliseconds int) error {
	if milliseconds == 0 {
		return nil
	}
	return control(conn, func(fd int) error {
		return unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, milliseconds)
	})
}

func control(conn syscall.Conn, do func(fd int) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Control(func(fd uintptr) { failure = do(int(fd)) })
	return errors.Join(err, failure)
}
