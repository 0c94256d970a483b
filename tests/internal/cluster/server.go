package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT

	// patience bounds start-up and fast shutdown. Only a hang should reach it.
	patience = 2 * time.Minute
)

// server is one run of the postmaster.
type server struct {
	process *os.Process
	exited  chan struct{}
}

func (c *Cluster) startServer() error {
	log, err := os.OpenFile(c.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := c.asServerUser(c.postgres, "-D", c.DataDir)
	cmd.Env, cmd.Stdout, cmd.Stderr = c.serverEnv(), log, log
	cmd.SysProcAttr.Setsid = true // Ctrl-C is for our process alone
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the server (TMPDIR must allow running programs): %w", err)
	}
	s, janitor := &server{cmd.Process, make(chan struct{})}, c.janitor
	janitor.watch(s.process.Pid)
	go func() {
		_ = cmd.Wait() // the log says more than the exit status
		janitor.watch(0)
		close(s.exited)
	}()
	c.server = s

	timeout := time.After(patience)
	for !c.ready() {
		select {
		case <-s.exited:
			return fmt.Errorf("the server did not start:\n%s", c.Log())
		case <-timeout:
			return fmt.Errorf("the server was not ready after %v:\n%s", patience, c.Log())
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// ready reads the status in postmaster.pid, as pg_ctl does, which works under
// any pg_hba.conf.
func (c *Cluster) ready() bool {
	const pidLine, statusLine = 0, 7
	text, _ := os.ReadFile(filepath.Join(c.DataDir, "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	return len(lines) > statusLine &&
		lines[pidLine] == strconv.Itoa(c.PID()) && strings.TrimSpace(lines[statusLine]) == "ready"
}

// PID returns the postmaster's process id.
func (c *Cluster) PID() int { return c.server.process.Pid }

func (c *Cluster) stopServer(mode syscall.Signal) {
	s := c.server
	if s == nil {
		return
	}
	// Signal fails only if the server has already gone.
	_ = s.process.Signal(mode)
	select {
	case <-s.exited:
	case <-time.After(patience):
		_ = s.process.Signal(immediateShutdown)
		<-s.exited
	}
}
