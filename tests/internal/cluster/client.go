package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// DSN returns a keyword/value connection string for the superuser. Keywords
// appended to it, such as " user=alice", override its own.
func (c *Cluster) DSN(db string) string {
	dsn := fmt.Sprintf("host=%s port=%d user=%s dbname=%s sslmode=disable",
		quote(c.SocketDir), Port, quote(c.User), quote(db))
	if c.password != "" {
		dsn += " password=" + quote(c.password)
	}
	return dsn
}

// As returns the cluster with another role in the superuser's place, for DSN, Connect, Env and Command.
// Stop and Restart belong to the original.
func (c *Cluster) As(role, password string) *Cluster {
	other := *c
	other.User, other.password = role, password
	return &other
}

// Connect opens a superuser's session. A new cluster has the database "postgres".
func (c *Cluster) Connect(ctx context.Context, db string) (*pgx.Conn, error) {
	return pgx.Connect(ctx, c.DSN(db))
}

// Env returns a whole environment in which libpq programs connect to db as the
// superuser, with pgchute and the server's own programs first on PATH.
func (c *Cluster) Env(db string) []string {
	env := c.serverEnv()
	if c.password != "" {
		env = append(env, "PGPASSWORD="+c.password)
	}
	return append(env,
		"PATH="+strings.Join(append(c.programDirs(), os.Getenv("PATH")), string(os.PathListSeparator)),
		"PGHOST="+c.SocketDir, "PGPORT="+strconv.Itoa(Port), "PGUSER="+c.User, "PGDATABASE="+db)
}

// Command prepares a program to run as the server's OS user, in FilesDir, with
// Env("postgres"). A bare name such as "psql" or "pgchute" is looked for among
// the cluster's own programs first.
func (c *Cluster) Command(name string, args ...string) *exec.Cmd {
	if filepath.Base(name) == name {
		for _, dir := range c.programDirs() {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				name = path
				break
			}
		}
	}
	cmd := c.asServerUser(name, args...)
	cmd.Env = c.Env("postgres")
	return cmd
}

func (c *Cluster) programDirs() []string {
	if c.Binary == "" {
		return []string{c.install.binDir}
	}
	return []string{filepath.Dir(c.Binary), c.install.binDir}
}

func (c *Cluster) asServerUser(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = c.FilesDir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.account.credential}
	return cmd
}
