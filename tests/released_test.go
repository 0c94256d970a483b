package tests

// The released_*_test.go files hold the current code to the two promises made to users of each release:
// programs written against it keep working, and what it stored opens whole.
//
//	released_test.go          builds a release, and starts a server that has it
//	released_upgrade_test.go  each way to upgrade, from stored state to finished loads
//	released_state_test.go    what a release stores, and what must become of it
//	released_loads_test.go    the interrupted loads among that
//	released_prepared_test.go a load that was lost with prepared transactions
//	released_catalog_test.go  the catalogs after an upgrade
//	released_calls_test.go    SQL calls and command lines
//	released_surface_test.go  commands, flags, read options, SQL signatures and view columns
//	released_merge_test.go    the recipe of sql.MergeScript
//	released_golden_test.go   plans, ledgers and attached commands that a release wrote, from testdata
//	released_record_test.go   writes those files
//	released_json_test.go     compares JSON by its keys
//
// Package internal/release lists the releases, and checks the Go names.

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/release"
)

// builtRelease is a release with its source and its binary, which the servers' OS user can run.
type builtRelease struct {
	release.Release
	tree   release.Tree
	binary string
}

// builtReleases builds every release once, in a folder that goes with the shared server.
var builtReleases = sync.OnceValues(func() (built []builtRelease, err error) {
	for _, r := range release.All {
		dir := filepath.Join(server.FilesDir, "release-"+r.Version)
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, err
		}
		tree, err := r.Export(dir)
		if err != nil {
			return nil, err
		}
		binary := filepath.Join(dir, "pgchute")
		if err := errors.Join(tree.Build(binary), server.Share(binary), os.Chmod(dir, 0o755)); err != nil {
			return nil, err
		}
		built = append(built, builtRelease{r, tree, binary})
	}
	return built, nil
})

// forEachRelease makes t parallel, and runs test as a subtest for each release.
func forEachRelease(t *testing.T, test func(t *testing.T, r builtRelease)) {
	t.Parallel()
	built, err := builtReleases()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range built {
		t.Run(r.Version, func(t *testing.T) { test(t, r) })
	}
}

// startServer returns a session in a new server that has the release's binary and extension files.
func (r builtRelease) startServer(t *testing.T) *session {
	t.Helper()
	// The timeout only turns a hang into an error.
	settings := map[string]string{"max_prepared_transactions": "8", "lock_timeout": "1min"}
	own, err := cluster.Start(cluster.Config{Settings: settings, Program: r.binary})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	return connectTo(t, own, "postgres")
}

// swapInCurrent replaces the server's binary and extension files, as a package manager would.
func (s *session) swapInCurrent() {
	s.t.Helper()
	if err := s.server.Install(server.Binary); err != nil {
		s.t.Fatal(err)
	}
}

// sibling returns a session in a new, empty database of the same server.
func (s *session) sibling(name string) *session {
	s.t.Helper()
	s.exec("CREATE DATABASE " + name + " TEMPLATE template0")
	return connectTo(s.t, s.server, name)
}

// installKind is a way to put the helpers in a database.
type installKind func(s *session)

func asExtension(s *session) { s.exec("CREATE EXTENSION pgchute CASCADE") }

func asPlainInstall(s *session) { s.mustRun("", "pgchute", "install") }

// runHere is runProgram with the variables and programs of this session's server.
func (s *session) runHere(stdin string, command ...string) (stdout, stderr string, status int) {
	s.t.Helper()
	isOurs := func(variable string) bool {
		return strings.HasPrefix(variable, "PG") || strings.HasPrefix(variable, "PATH=")
	}
	variables := slices.DeleteFunc(s.server.Env(s.database), func(variable string) bool { return !isOurs(variable) })
	return runProgram(s.t, s.database, stdin, "env", append(variables, command...)...)
}

// mustRun returns the output of a command that has to succeed.
func (s *session) mustRun(stdin string, command ...string) string {
	s.t.Helper()
	stdout, stderr, status := s.runHere(stdin, command...)
	if status != 0 {
		s.t.Fatalf("%q: status %d:\n%s%s", command, status, stdout, stderr)
	}
	return stdout
}

// missingFrom returns the lines that other lacks.
func missingFrom(other, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(other, line) })
}

// wantSameLines reports only the lines that differ, in whichever order they come.
func wantSameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	for _, line := range missingFrom(got, want) {
		t.Errorf("%s: missing: %s", what, line)
	}
	for _, line := range missingFrom(want, got) {
		t.Errorf("%s: extra: %s", what, line)
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("%s: got %d lines, want %d, and some", what, len(got), len(want))
	}
}
