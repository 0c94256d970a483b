package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
)

const productPackage = "github.com/pgchute/pgchute/cmd/pgchute"

// startDir lies inside the module, even after a test has changed directory.
var startDir, _ = os.Getwd()

// builds keeps the binary's image, so that a process builds it only once.
var builds struct {
	sync.Mutex
	image []byte
}

// installProduct installs a build of the current code.
func (c *Cluster) installProduct() error {
	image, err := productImage(c.root)
	if err != nil {
		return err
	}
	return c.installImage(image)
}

// Install puts a copy of program at Binary, and its extension files in
// ExtensionDir. Like a package manager, it removes those of an earlier one.
func (c *Cluster) Install(program string) error {
	image, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	earlier, err := filepath.Glob(filepath.Join(c.ExtensionDir, "pgchute*"))
	if err != nil {
		return err
	}
	for _, path := range append(earlier, filepath.Join(c.root, "bin")) {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return c.installImage(image)
}

func (c *Cluster) installImage(image []byte) error {
	c.Binary = filepath.Join(c.root, "bin", "pgchute")
	if err := makePublicDir(filepath.Dir(c.Binary)); err != nil {
		return err
	}
	if err := writeExecutable(c.Binary, image); err != nil {
		return err
	}
	cmd := exec.Command(c.Binary, "extension-files", "--program", c.Binary, c.ExtensionDir)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("pgchute extension-files: %w\n%s", err, out)
	}
	return c.Share(c.ExtensionDir)
}

func productImage(scratchDir string) ([]byte, error) {
	builds.Lock()
	defer builds.Unlock()
	if builds.image != nil {
		return builds.image, nil
	}
	path := filepath.Join(scratchDir, "pgchute")
	if out, err := buildCommand(path, productPackage).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build pgchute: %w\n%s", err, out)
	}
	image, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	builds.image = image
	return image, os.Remove(path)
}

// buildCommand builds pkg with this program's own tags and race detector, so
// that `go test -tags purego` and `go test -race` reach the server's side too.
// Like the Makefile, it leaves out the manual generator, which slows every start.
func buildCommand(output, pkg string) *exec.Cmd {
	args, cgo := []string{"build", "-o", output, "-tags", "urfave_cli_no_docs," + buildSetting("-tags")}, "CGO_ENABLED=0"
	if buildSetting("-race") == "true" {
		args, cgo = append(args, "-race"), "CGO_ENABLED=1"
	}
	cmd := exec.Command("go", append(args, pkg)...)
	cmd.Dir, cmd.Env = startDir, append(os.Environ(), cgo)
	return cmd
}

func buildSetting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == key {
				return setting.Value
			}
		}
	}
	return ""
}
