package tests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// relay stands between pgchute load and a server, and freezes the first connection that sends a statement.
type relay struct {
	dsn    string // the flag that leads a client here
	target atomic.Pointer[cluster.Cluster]
	frozen chan frozenConn

	statement []byte
	sprung    atomic.Bool
}

// frozenConn passes nothing on in either direction, not even that one side has closed.
type frozenConn struct {
	client, server net.Conn
	held           []byte // what the client sent last
}

func socketIn(folder string) string {
	return filepath.Join(folder, fmt.Sprintf(".s.PGSQL.%d", cluster.Port))
}

func startRelay(t *testing.T, target *cluster.Cluster, statement string) *relay {
	t.Helper()
	folder := filepath.Join(server.SocketDir, fmt.Sprint(serial.Add(1)))
	wantNil(t, os.Mkdir(folder, 0o755))
	listener, err := net.Listen("unix", socketIn(folder))
	wantNil(t, err)
	t.Cleanup(func() { listener.Close() })
	wantNil(t, os.Chmod(socketIn(folder), 0o777))
	r := &relay{dsn: "--dsn=host=" + folder, frozen: make(chan frozenConn, 1), statement: []byte(statement)}
	r.target.Store(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn) {
	server, err := net.Dial("unix", socketIn(r.target.Load().SocketDir))
	if err != nil {
		client.Close()
		return
	}
	var frozen atomic.Bool
	go func() {
		_, _ = io.Copy(muted{client, &frozen}, server) // either side may close
		if !frozen.Load() {
			client.Close()
		}
	}()
	buffer := make([]byte, 1<<16)
	for err == nil {
		var n int
		n, err = client.Read(buffer)
		if bytes.Contains(buffer[:n], r.statement) && !r.sprung.Swap(true) {
			frozen.Store(true)
			r.frozen <- frozenConn{client, server, buffer[:n]}
			return
		}
		if err == nil {
			_, err = server.Write(buffer[:n])
		}
	}
	server.Close()
}

// muted drops what is written while off is set.
type muted struct {
	io.Writer
	off *atomic.Bool
}

func (m muted) Write(p []byte) (int, error) {
	if m.off.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

// awaitFrozen returns the connection once it has frozen.
func (r *relay) awaitFrozen(s *session) frozenConn {
	s.t.Helper()
	s.awaitThat("a connection has frozen", func() bool { return len(r.frozen) > 0 })
	conn := <-r.frozen
	s.t.Cleanup(func() {
		conn.client.Close()
		conn.server.Close()
	})
	return conn
}

// deliver passes the statement on. The client gets no answer.
func (c frozenConn) deliver(t *testing.T) {
	t.Helper()
	_, err := c.server.Write(c.held)
	wantNil(t, err)
}

func wantNil(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
