package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// holderVariable makes the test binary hold a cluster until it is killed.
const holderVariable = "CLUSTER_TEST_HOLDER"

func TestMain(m *testing.M) {
	if os.Getenv(holderVariable) == "" {
		os.Exit(m.Run())
	}
	c, err := Start(Config{Bare: true})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(c.PID(), c.root)
	_, _ = io.Copy(io.Discard, os.Stdin)
	c.Stop()
}

func start(t *testing.T, config Config) *Cluster {
	t.Helper()
	config.Bare = true
	c, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

func psql(t *testing.T, c *Cluster, sql string) string {
	t.Helper()
	out, err := c.Command("psql", "-qAtc", sql).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, out)
	}
	return strings.TrimSpace(string(out))
}

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is left behind (%v)", path, err)
	}
}

func TestSettingsIgnoreTheUsersEnvironment(t *testing.T) {
	t.Setenv("PGTZ", "Asia/Tokyo")
	t.Setenv("PGSERVICE", "missing")
	t.Setenv("PGOPTIONS", "-c work_mem=1MB")
	c := start(t, Config{Settings: map[string]string{"work_mem": "7MB", "cluster_name": `it's \`}})
	conn, err := c.Connect(t.Context(), "postgres")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for name, want := range map[string]string{
		"TimeZone": "UTC", "server_encoding": "UTF8", "listen_addresses": "", "fsync": "off",
		"work_mem": "7MB", "cluster_name": `it's \`,
	} {
		var got string
		if err := conn.QueryRow(t.Context(), "SELECT current_setting($1)", name).Scan(&got); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestExtensionsComeFromThePrivatePrefix(t *testing.T) {
	t.Parallel()
	c := start(t, Config{})
	shareDir := psql(t, c, "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'")
	if root, _ := filepath.EvalSymlinks(c.root); !within(shareDir, root) {
		t.Errorf("the share folder is %s, outside %s", shareDir, root)
	}
	psql(t, c, "CREATE EXTENSION dblink")
}

func TestRelocateLeavesOutAnInstalledPgchute(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"bin/postgres", "lib/dblink.so", "share/extension/dblink.control", "share/extension/pgchute.control"} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	in := installation{binDir: top + "/bin", shareDir: top + "/share", libDir: top + "/lib"}
	_, extensionDir, err := in.relocate(filepath.Join(t.TempDir(), "prefix"))
	if err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(extensionDir); len(entries) != 1 || entries[0].Name() != "dblink.control" {
		t.Errorf("extensions = %v, want dblink alone", entries)
	}
}

func TestPeerAuthAdmitsOnlyTheServersUser(t *testing.T) {
	t.Parallel()
	c := start(t, Config{PeerAuth: true})
	psql(t, c, "CREATE ROLE stranger LOGIN")
	if out, _ := c.Command("psql", "-U", "stranger", "-c", "").CombinedOutput(); !strings.Contains(string(out), "Peer authentication failed") {
		t.Errorf("another role got: %s", out)
	}
}

func TestServerReadsWrittenFiles(t *testing.T) {
	t.Parallel()
	c := start(t, Config{})
	path, err := c.WriteFile("input.txt", []byte("hello"))
	if err != nil {
		t.Fatal(err)
	}
	if got := psql(t, c, "SELECT pg_read_file('"+path+"')"); got != "hello" {
		t.Errorf("read %q", got)
	}
}

func TestRestartKeepsRowsAndStopRemovesAll(t *testing.T) {
	t.Parallel()
	c := start(t, Config{})
	psql(t, c, "CREATE TABLE t AS SELECT 42")
	for _, crash := range []bool{false, true} {
		if err := c.Restart(crash); err != nil {
			t.Fatal(err)
		}
		if got := psql(t, c, "TABLE t"); got != "42" {
			t.Errorf("crash %t: t holds %q", crash, got)
		}
		if recovered := strings.Contains(c.Log(), "automatic recovery"); recovered != crash {
			t.Errorf("crash %t: recovered %t", crash, recovered)
		}
	}
	c.Stop()
	wantGone(t, c.root)
}

func TestLongTempDirStillGetsASocket(t *testing.T) {
	temp, err := os.MkdirTemp("", strings.Repeat("long", 30))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	if err := os.Chmod(temp, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temp)
	c := start(t, Config{})
	psql(t, c, "SELECT")
	c.Stop()
	wantGone(t, c.SocketDir)
}

func TestStartFailuresSayWhy(t *testing.T) {
	_, err := Start(Config{Bare: true, Settings: map[string]string{"no_such_setting": "1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("bad setting: %v", err)
	}
	if err := (installation{major: 15, shareDir: t.TempDir()}).check(); err == nil || !strings.Contains(err.Error(), "contrib") {
		t.Errorf("no dblink: %v", err)
	}
	t.Setenv("PG_CONFIG", filepath.Join(t.TempDir(), "pg_config"))
	if _, err := Start(Config{Bare: true}); err == nil || !strings.Contains(err.Error(), "apt-get install postgresql") {
		t.Errorf("no server: %v", err)
	}
}

func TestNothingOutlivesAKilledProcess(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			holder := exec.Command(os.Args[0])
			holder.Env = append(os.Environ(), holderVariable+"=1")
			// The janitor shares this stream, so Wait lasts until it has finished.
			var stderr strings.Builder
			holder.Stderr = &stderr
			_, inErr := holder.StdinPipe()
			stdout, outErr := holder.StdoutPipe()
			if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
				t.Fatal(err)
			}
			line, readErr := bufio.NewReader(stdout).ReadString('\n')
			pid, root, _ := strings.Cut(strings.TrimSpace(line), " ")
			// The server writes its last words here, after the folder may have gone.
			log, openErr := os.Open(filepath.Join(root, "server.log"))
			signalErr := holder.Process.Signal(signal)
			_ = holder.Wait()
			if err := errors.Join(readErr, openErr, signalErr); err != nil {
				t.Fatalf("%v\n%s", err, &stderr)
			}
			defer log.Close()
			wantGone(t, root)
			if text, _ := io.ReadAll(log); !strings.Contains(string(text), "received immediate shutdown request") {
				t.Errorf("server %s was not stopped:\n%s", pid, text)
			}
		})
	}
}
