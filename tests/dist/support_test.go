// Package dist installs pgchute as users do, into temporary folders, and loads with it.
package dist

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/sql"
	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const checkout = "../.."

// run returns the output of a command that must succeed. It withholds the
// variables by which an outer make or git would steer it to real folders.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") || slices.Contains([]string{"MAKEFLAGS", "DESTDIR", "PREFIX"}, name)
	})
	if command[0] == "git" {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull) // no hooks, no signing
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(cluster.Explain(err))
	}
}

// filesUnder returns the relative paths of all but folders, sorted.
func filesUnder(t *testing.T, dir string) (files []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

// wantReadable checks that every user can read the files, which are not empty.
func wantReadable(t *testing.T, dir string, files ...string) {
	t.Helper()
	for _, file := range files {
		info, err := os.Stat(filepath.Join(dir, file))
		if err != nil {
			t.Error(err)
		} else if info.Size() == 0 || info.Mode()&0o066 != 0o044 {
			t.Errorf("%s has %d bytes and mode %v", file, info.Size(), info.Mode())
		}
	}
}

// prefixFiles are what `make install` and an archive put under the prefix.
var prefixFiles = []string{
	"bin/pgchute", "share/man/man1/pgchute.1", "share/doc/pgchute/README.md", "share/doc/pgchute/docs/install.md",
	"share/bash-completion/completions/pgchute", "share/zsh/site-functions/_pgchute",
	"share/fish/vendor_completions.d/pgchute.fish",
}

// server is a cluster without pgchute, and with Debian's peer authentication.
type server struct {
	*cluster.Cluster
	t *testing.T
}

func startServer(t *testing.T) server {
	t.Helper()
	c, err := cluster.Start(cluster.Config{Bare: true, PeerAuth: true})
	must(t, err)
	t.Cleanup(c.Stop)
	s := server{c, t}
	s.want("SELECT count(*) FROM pg_available_extensions WHERE name = 'pgchute'", "0")
	return s
}

// psql runs each statement by itself, and returns the rows.
func (s server) psql(statements ...string) string {
	s.t.Helper()
	args := []string{"-XAtq", "-v", "ON_ERROR_STOP=1"}
	for _, statement := range statements {
		args = append(args, "-c", statement)
	}
	var messages strings.Builder
	cmd := s.Command("psql", args...)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%q: %v\n%s", statements, err, &messages)
	}
	return strings.TrimSpace(string(out))
}

func (s server) want(query, rows string) {
	s.t.Helper()
	got := s.psql(query)
	if got != rows {
		s.t.Fatalf("%s\n got %q\nwant %q", query, got, rows)
	}
}

// wantUpdatePath checks that the server finds a way from the first release to this one.
func (s server) wantUpdatePath() {
	s.t.Helper()
	s.want("SELECT path IS NOT NULL FROM pg_extension_update_paths('pgchute') WHERE source = '0.1.0' AND target = "+
		cluster.Literal(sql.Version), "t")
}

// wantParallelLoad checks that two workers store what plain COPY does.
func (s server) wantParallelLoad() {
	s.t.Helper()
	var csv []byte
	for i := range 20000 {
		csv = fmt.Appendf(csv, "%d,%d.%02d,\"note, %d\"\n", i, i/7, i%100, i)
	}
	path, err := s.WriteFile("items.csv", csv)
	must(s.t, err)
	s.psql("CREATE TABLE loaded (id int, price numeric, note text)", "CREATE TABLE copied (LIKE loaded)",
		"COPY copied FROM "+cluster.Literal(path)+" (FORMAT csv)",
		"CALL pgchute.load('loaded', "+cluster.Literal(path)+", workers => 2)")
	s.want("SELECT state, rows_loaded, workers FROM pgchute.loads", "done|20000|2")
	s.want("(TABLE loaded EXCEPT ALL TABLE copied) UNION ALL (TABLE copied EXCEPT ALL TABLE loaded)", "")
}
