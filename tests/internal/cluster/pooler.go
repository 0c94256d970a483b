package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// poolerConfig takes the server's folder, the port, the user, the pooler's folder, the mode and the size.
const poolerConfig = `
[databases]
* = host=%[1]s port=%[2]d user=%[3]s

[pgbouncer]
listen_addr =
listen_port = %[2]d
unix_socket_dir = %[4]s
logfile = %[4]s/log
auth_type = any
pool_mode = %[5]s
default_pool_size = %[6]d
max_client_conn = 500
`

// poolerScript runs a PgBouncer until its input closes, as that does however this process ends.
// A signal that asks for a clean end would wait for the clients.
const poolerScript = `"$1" --quiet "$2" & read -r _; kill -KILL $!; wait`

// Pooler is a PgBouncer in front of a cluster. It has a pool for each database, and opens no TCP port.
type Pooler struct {
	// Cluster is the cluster as seen through the pooler, for DSN, Connect and Env.
	Cluster *Cluster

	cmd  *exec.Cmd
	pipe io.Closer
}

// StartPooler returns once a pooler with a pool_mode and a pool size accepts connections.
func (c *Cluster) StartPooler(mode string, size int) (*Pooler, error) {
	onPath, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
	if err != nil {
		return nil, fmt.Errorf("find PgBouncer, which `.ci/need pgbouncer` installs: %w", err)
	}
	folder, err := os.MkdirTemp(c.SocketDir, "")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "pgbouncer.ini")
	config := fmt.Appendf(nil, poolerConfig, c.SocketDir, Port, c.User, folder, mode, size)
	if err := errors.Join(os.WriteFile(path, config, 0o600), c.Share(folder)); err != nil {
		return nil, err
	}
	through := *c
	through.SocketDir = folder
	p := &Pooler{Cluster: &through, cmd: c.asServerUser("/bin/sh", "-c", poolerScript, "pooler", program, path)}
	p.cmd.SysProcAttr.Setsid = true // Ctrl-C is for our process alone
	if p.pipe, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	socket := filepath.Join(folder, fmt.Sprintf(".s.PGSQL.%d", Port))
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("unix", socket); err == nil {
			_ = conn.Close() // nothing was sent
			return p, nil
		}
	}
	p.Stop()
	return nil, fmt.Errorf("PgBouncer was not ready after %v:\n%s", patience, p.Log())
}

// Log returns all that the pooler has logged.
func (p *Pooler) Log() string {
	text, err := os.ReadFile(filepath.Join(p.Cluster.SocketDir, "log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Stop ends the pooler. Its folder goes with the cluster.
func (p *Pooler) Stop() {
	_ = p.pipe.Close()
	_ = p.cmd.Wait() // it ends by a signal
}
