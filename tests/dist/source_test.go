package dist

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// cloneCheckout commits the checkout as it is now, less its ignored files, to a
// new repository, and clones that by URL. The checkout's own .git is not used.
func cloneCheckout(t *testing.T) string {
	t.Helper()
	origin, clone := t.TempDir(), filepath.Join(t.TempDir(), "my clone")
	run(t, origin, "git", "init", "--bare")
	git := []string{"git", "--git-dir", origin, "--work-tree", ".",
		"-c", "user.name=test", "-c", "user.email=test@example.invalid"}
	run(t, checkout, slices.Concat(git, []string{"add", "--all"})...)
	run(t, checkout, slices.Concat(git, []string{"commit", "--message", "Test"})...)
	run(t, origin, "git", "clone", "file://"+origin, clone)
	return clone
}

// privatePgConfig returns a pg_config that answers with the server's private folders.
func privatePgConfig(t *testing.T, s server) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Symlink(filepath.Dir(s.ExtensionDir), filepath.Join(dir, "sharedir")))
	must(t, os.Symlink(filepath.Dir(s.Command("postgres").Path), filepath.Join(dir, "bindir")))
	path := filepath.Join(dir, "pg_config")
	must(t, os.WriteFile(path, []byte("#!/bin/sh\necho \"${0%/*}/${1#--}\"\n"), 0o755))
	return path
}

// pathWithBrokenGo returns a PATH on which the go command fails.
func pathWithBrokenGo(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\nexit 127\n"), 0o755))
	return dir + ":" + os.Getenv("PATH")
}

func TestInstallFromAClone(t *testing.T) {
	s, clone := startServer(t), cloneCheckout(t)
	pgConfig, prefix := privatePgConfig(t, s), filepath.Join(s.FilesDir, "it's local")
	serverFiles := filesUnder(t, s.ExtensionDir)
	run(t, clone, "make")
	// Under sudo, Go is seldom on the PATH.
	path := pathWithBrokenGo(t)
	doMake := func(args ...string) {
		t.Helper()
		run(t, clone, append([]string{"env", "PATH=" + path, "make", "PG_CONFIG=" + pgConfig}, args...)...)
	}
	wantServerUnchanged := func(after string) {
		t.Helper()
		got := filesUnder(t, s.ExtensionDir)
		if !slices.Equal(got, serverFiles) {
			t.Fatalf("after %s the server's extension folder holds %q", after, got)
		}
	}

	doMake("install-client", "PREFIX="+prefix)
	wantReadable(t, prefix, prefixFiles...)
	wantNotices(t, prefix, runtime.GOARCH)
	wantServerUnchanged("install-client")

	staged := t.TempDir()
	doMake("install", "PREFIX="+prefix, "DESTDIR="+staged)
	wantReadable(t, staged+prefix, prefixFiles...)
	wantNotices(t, staged+prefix, runtime.GOARCH)
	for _, name := range extensionFiles {
		script, err := os.ReadFile(staged + filepath.Dir(pgConfig) + "/sharedir/extension/" + name)
		must(t, err)
		if strings.Contains(string(script), staged) {
			t.Errorf("%s would look for the binary under DESTDIR", name)
		}
	}
	wantServerUnchanged("install with DESTDIR")

	doMake("uninstall", "PREFIX="+prefix)
	doMake("install", "PREFIX="+prefix)
	changes := run(t, clone, "git", "status", "--short")
	if changes != "" {
		t.Errorf("installing changed the clone:\n%s", changes)
	}
	must(t, os.Rename(clone, clone+" moved"))
	clone += " moved"
	s.wantUpdatePath()
	s.psql("CREATE EXTENSION pgchute CASCADE")
	s.wantParallelLoad()

	doMake("uninstall", "PREFIX="+prefix)
	left := filesUnder(t, prefix)
	if len(left) > 0 {
		t.Errorf("uninstall left %s", strings.Join(left, ", "))
	}
	wantServerUnchanged("uninstall")
}
