// Package release rebuilds pgchute's releases from git history, so that tests can hold the current code to them.
//
//	All --Export--> Tree --Build--> the released binary
//	                    \--Run----> the output of a program that imports the released packages
//	                    \--API----> the released Go names, for Breaks
//
// To add a release, add its line to All, and write its golden files:
//
//	go test ./tests -run TestGolden -golden.record
package release

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Release is a version that users have.
type Release struct {
	Version string
	Commit  string
}

// All lists the releases, oldest first.
var All = []Release{
	{"0.1.0", "a326a0df7c23ba1cdfd3545491595a715bbd5520"},
}

// Tree is a folder that holds a Go module.
type Tree string

// startDir lies inside the module, even after a test has changed directory.
var startDir, _ = os.Getwd()

// Current returns the module that is being tested.
func Current() (Tree, error) {
	goMod, err := Tree(startDir).goCommand("env", "GOMOD")
	if err != nil {
		return "", err
	}
	return Tree(filepath.Dir(strings.TrimSpace(string(goMod)))), nil
}

// Export writes the release's source into dir, which must exist.
func (r Release) Export(dir string) (Tree, error) {
	current, err := Current()
	if err != nil {
		return "", err
	}
	archive, err := output(exec.Command("git", "-C", string(current), "archive", r.Commit))
	if err != nil {
		const advice = "test in a clone with the whole history (git fetch --unshallow)"
		return "", fmt.Errorf("cannot read release %s from commit %s; %s: %w", r.Version, r.Commit, advice, err)
	}
	extract := exec.Command("tar", "-x", "-f", "-", "-C", dir)
	extract.Stdin = bytes.NewReader(archive)
	_, err = output(extract)
	return Tree(dir), err
}

// plainly holds the build flags of a release. They override any tags and race detector in GOFLAGS.
var plainly = []string{"-trimpath", "-race=false", "-buildvcs=false", "-tags=urfave_cli_no_docs"}

// Build writes the tree's pgchute to path.
func (t Tree) Build(path string) error {
	_, err := t.compile("build", "-o", path, "./cmd/pgchute")
	return err
}

// Run compiles the source of a main package against the tree's packages, and returns what it prints.
func (t Tree) Run(source string) ([]byte, error) {
	// The underscore keeps the folder out of the pattern ./... while it exists.
	dir, err := os.MkdirTemp(string(t), "_program")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "main.go")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		return nil, err
	}
	return t.compile("run", path)
}

// compile runs a go command that takes build flags.
func (t Tree) compile(verb string, args ...string) ([]byte, error) {
	words := append([]string{verb}, plainly...)
	return t.goCommand(append(words, args...)...)
}

func (t Tree) goCommand(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = string(t)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	return output(cmd)
}

// output returns what cmd prints. Its error holds the command and its stderr.
func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stderr.String())
	}
	return stdout, nil
}
