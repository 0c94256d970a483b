package cluster

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// The keys of every S3 server here.
const (
	S3Key    = "test-key"
	S3Secret = "test-secret-of-the-bucket"
)

// s3Script runs rclone until its input closes, as that does however this process ends.
const s3Script = `"$@" & read -r _; kill -KILL $!; wait`

var s3Address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// S3 is an S3 server on the loopback address. Each folder in its cluster's FilesDir is a bucket.
type S3 struct {
	Endpoint string

	cmd  *exec.Cmd
	pipe io.Closer
}

// StartS3 returns once an S3 server listens. It puts the endpoint and the keys in the AWS configuration
// that the cluster's server and the programs with its Env read, so a cluster can have one at a time.
//
// With cached, rclone works out each object's ETag once, as a real store does, but is slow to notice a change.
func (c *Cluster) StartS3(cached bool) (*S3, error) {
	program, err := findRclone()
	if err != nil {
		return nil, err
	}
	log := filepath.Join(c.root, "s3.log")
	if err := os.WriteFile(log, nil, 0o600); err != nil {
		return nil, err
	}
	s := &S3{cmd: exec.Command("/bin/sh", "-c", s3Script, "s3", program, "serve", "s3", c.FilesDir,
		"--addr=127.0.0.1:0", "--auth-key="+S3Key+","+S3Secret, "--config=", "--log-file="+log)}
	// By default rclone reads 16 MB ahead for each request, however short its range.
	s.cmd.Args = append(s.cmd.Args, "--buffer-size=0")
	if !cached {
		s.cmd.Args = append(s.cmd.Args, "--dir-cache-time=0")
	}
	s.cmd.Env = c.serverEnv()
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is for our process alone
	if s.pipe, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); s.Endpoint == ""; time.Sleep(5 * time.Millisecond) {
		logged, err := os.ReadFile(log)
		if err != nil || time.Now().After(deadline) {
			s.Stop()
			return nil, errors.Join(err, fmt.Errorf("rclone was not ready after %v:\n%s", patience, logged))
		}
		s.Endpoint = string(s3Address.Find(logged))
	}
	if err := c.ConfigureS3(s, S3Secret); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// ConfigureS3 writes the AWS configuration for s, with a secret key that need not be the right one.
func (c *Cluster) ConfigureS3(s *S3, secret string) error {
	const form = "[default]\nendpoint_url = %s\naws_access_key_id = %s\naws_secret_access_key = %s\n"
	folder := filepath.Join(c.root, ".aws")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	err := os.WriteFile(filepath.Join(folder, "config"), fmt.Appendf(nil, form, s.Endpoint, S3Key, secret), 0o600)
	return errors.Join(err, c.Share(folder))
}

// Stop ends the server.
func (s *S3) Stop() {
	_ = s.pipe.Close()
	_ = s.cmd.Wait() // it ends by a signal
}

// findRclone looks where .ci/need does. Debian's rclone is too old to serve S3.
func findRclone() (string, error) {
	installed := cmp.Or(os.Getenv("PGCHUTE_SERVERS"), fmt.Sprintf("/var/tmp/pgchute-servers-%d", os.Getuid()))
	for _, program := range []string{"rclone", filepath.Join(installed, "rclone/bin/rclone")} {
		help, _ := exec.Command(program, "serve", "s3", "--help").Output() // one that is missing prints nothing
		if bytes.Contains(help, []byte("--auth-key")) {
			return program, nil
		}
	}
	return "", errors.New("found no rclone that serves S3, which `.ci/need rclone` installs")
}
