// Package cluster starts throwaway PostgreSQL clusters for the tests, the demo
// and the benchmark. Everything that a cluster uses lives in one temporary folder:
//
//	prefix/   the server's installation, relocated, plus pgchute's extension files
//	bin/      a freshly built pgchute
//	data/     the data directory
//	files/    for input that the server must read
//	socket/   the only way in: the server opens no TCP port
//
// No existing cluster and no system folder is touched. PG_CONFIG picks the
// server. Under root it runs as postgres, or else as nobody.
package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Config describes a cluster. The zero value gives UTF8, the C locale, UTC,
// trust authentication and no fsync, with CREATE EXTENSION pgchute available
// but not yet run.
type Config struct {
	// Settings are added to postgresql.conf and win over the defaults.
	Settings map[string]string
	// Durable keeps fsync and full-page writes on.
	Durable bool
	// PeerAuth gives Debian's stock rule for local connections. Under root,
	// Connect is then refused, and clients must be run through Command.
	PeerAuth bool
	// HBA, if set, is the whole of pg_hba.conf.
	HBA string
	// Password, if set, is the superuser's. Every role must then give its own, by SCRAM.
	Password string
	// Language, if set, is that of the server's messages, such as "de_DE".
	Language string
	// Bare leaves pgchute out: it is neither built nor installed.
	Bare bool
	// Program, if set, is a pgchute to install in place of a fresh build.
	Program string
}

// Cluster is a running server. Stop, Restart and Install must not be called
// concurrently; the other methods may be.
type Cluster struct {
	// Binary is the path of pgchute, which the server's OS user can run.
	Binary string
	// DataDir is the server's data directory.
	DataDir string
	// ExtensionDir is the private folder in which the server looks for extensions.
	ExtensionDir string
	// FilesDir is a folder that the server can read and write.
	FilesDir string
	// SocketDir holds the server's Unix socket, on Port.
	SocketDir string
	// User is the bootstrap superuser, named after the server's OS user.
	User string
	// Version is the server's major version.
	Version int
	// Nodes are the worker nodes of a Citus coordinator. Stop ends them too.
	Nodes []*Cluster

	root     string
	password string // of User
	locales  string // the folder of the server's own locales, if it has any
	install  installation
	account  account
	postgres string // the relocated server binary
	server   *server
	janitor  *janitor
}

// Port is every cluster's port, which only names its socket. It is not the
// default, so that code which forgets to pass it on fails.
const Port = 54917

// Start creates a cluster and returns once it accepts connections. However
// this process ends, even by SIGKILL, the server is stopped and its files are
// removed.
//
// Start removes libpq's PG* variables from this process's environment, as pgx
// and every child would otherwise obey them.
func Start(config Config) (*Cluster, error) {
	if err := isolateEnvironment(); err != nil {
		return nil, err
	}
	install, err := findInstallation()
	if err != nil {
		return nil, err
	}
	account, err := serverAccount()
	if err != nil {
		return nil, err
	}
	c := &Cluster{User: account.name, Version: install.major, install: install, account: account}
	c.password = config.Password
	if err := c.create(config); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) create(config Config) error {
	if err := c.makeFolders(); err != nil {
		return err
	}
	postgres, extensionDir, err := c.install.relocate(filepath.Join(c.root, "prefix"))
	if err != nil {
		return fmt.Errorf("relocate the server: %w", err)
	}
	c.postgres, c.ExtensionDir = postgres, extensionDir
	if config.Program != "" {
		err = c.Install(config.Program)
	} else if !config.Bare {
		err = c.installProduct()
	}
	if err != nil {
		return err
	}
	if err := c.compileLocale(config.Language); err != nil {
		return err
	}
	if err := c.initdb(config); err != nil {
		return err
	}
	return c.startServer()
}

// maxSocketDir leaves room for the socket's name within sun_path's 104 bytes.
const maxSocketDir = 80

func (c *Cluster) makeFolders() (err error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	if c.root, err = os.MkdirTemp(temp, "pgchute-"); err != nil {
		return err
	}
	c.DataDir = filepath.Join(c.root, "data")
	c.FilesDir = filepath.Join(c.root, "files")
	c.SocketDir = filepath.Join(c.root, "socket")
	if len(c.SocketDir) > maxSocketDir {
		if c.SocketDir, err = os.MkdirTemp("/tmp", "pgchute-"); err != nil {
			return errors.Join(err, os.Remove(c.root))
		}
	}
	if c.janitor, err = startJanitor(c.DataDir, c.root, c.SocketDir); err != nil {
		return errors.Join(err, os.RemoveAll(c.SocketDir), os.Remove(c.root))
	}
	if err := os.Chmod(c.root, 0o755); err != nil {
		return err
	}
	// Trust authentication is safe only because other users cannot reach the socket.
	for _, dir := range []string{c.DataDir, c.FilesDir, c.SocketDir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := c.Share(dir); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends the server and removes all its files. Later calls do nothing.
func (c *Cluster) Stop() {
	c.stopServer(immediateShutdown)
	for _, node := range c.Nodes {
		node.Stop()
	}
	if c.janitor != nil {
		c.janitor.finish()
		c.janitor = nil
	}
}

// Restart stops the server and starts it again. With crash there is no
// shutdown checkpoint, so the server goes through recovery.
func (c *Cluster) Restart(crash bool) error {
	if crash {
		c.stopServer(immediateShutdown)
	} else {
		c.stopServer(fastShutdown)
	}
	return c.startServer()
}

// Log returns all that the server, and the programs it ran, have logged.
func (c *Cluster) Log() string {
	text, err := os.ReadFile(c.logPath())
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (c *Cluster) logPath() string { return filepath.Join(c.root, "server.log") }
