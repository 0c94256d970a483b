package dist

import (
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	extension "github.com/pgchute/pgchute/extension-scripts"
	"github.com/pgchute/pgchute/sql"
	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// extensionFiles are the control file, the install script, and an update script for each earlier release.
var extensionFiles = slices.Sorted(maps.Keys(extension.Files("/bin/pgchute")))

func TestPackages(t *testing.T) {
	out := t.TempDir()
	run(t, checkout, "make", "dist", "DIST="+out)
	checked := run(t, out, "sha256sum", "--check", "SHA256SUMS")
	if strings.Count(checked, "\n") != 2*len(machines) {
		t.Errorf("want an archive and a package for each CPU, got:\n%s", checked)
	}
	for arch := range machines {
		t.Run(arch+" archive", func(t *testing.T) {
			testArchive(t, filepath.Join(out, fmt.Sprintf("pgchute_%s_linux_%s.tar.gz", sql.Version, arch)), arch)
		})
		t.Run(arch+" deb", func(t *testing.T) {
			testDeb(t, filepath.Join(out, fmt.Sprintf("pgchute_%s_%s.deb", sql.Version, arch)), arch)
		})
	}
}

func testArchive(t *testing.T, archive, arch string) {
	root := t.TempDir()
	prefix := filepath.Join(root, "usr/local")
	must(t, os.MkdirAll(prefix, 0o755))
	run(t, prefix, "tar", "-xpzf", archive, "--strip-components=1")
	wantReadable(t, prefix, prefixFiles...)
	wantReadable(t, filepath.Join(prefix, "share/pgchute/extension"), extensionFiles...)
	wantNotices(t, prefix, arch)
	wantStatic(t, filepath.Join(prefix, "bin/pgchute"), arch)
	if arch == runtime.GOARCH {
		startServer(t).loadWith(root, "/usr/local/bin/pgchute", "/usr/local/share/pgchute/extension")
	}
}

func testDeb(t *testing.T, deb, arch string) {
	got := run(t, ".", "dpkg-deb", "--show", "--showformat=${Package} ${Version} ${Architecture} (${Depends})", deb)
	want := fmt.Sprintf("pgchute %s %s ()", sql.Version, arch)
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	// With no maintainer script, unpacking is all that dpkg would do.
	control, root := t.TempDir(), t.TempDir()
	run(t, ".", "dpkg-deb", "--control", deb, control)
	for _, file := range filesUnder(t, control) {
		if file != "control" && file != "md5sums" && file != "conffiles" {
			t.Errorf("the package has a %s", file)
		}
	}
	run(t, ".", "dpkg-deb", "--extract", deb, root)
	wantReadable(t, filepath.Join(root, "usr"),
		"bin/pgchute", "share/man/man1/pgchute.1.gz", "share/doc/pgchute/docs/install.md",
		"share/bash-completion/completions/pgchute", "share/zsh/vendor-completions/_pgchute",
		"share/fish/vendor_completions.d/pgchute.fish")
	const extensionDir = "/usr/share/postgresql/%d/extension"
	for major := 14; major <= 18; major++ {
		wantReadable(t, root+fmt.Sprintf(extensionDir, major), extensionFiles...)
	}
	wantNotices(t, filepath.Join(root, "usr"), arch)
	wantStatic(t, filepath.Join(root, "usr/bin/pgchute"), arch)
	if arch == runtime.GOARCH {
		s := startServer(t)
		s.loadWith(root, "/usr/bin/pgchute", fmt.Sprintf(extensionDir, s.Version))
	}
}

func wantStatic(t *testing.T, path, arch string) {
	t.Helper()
	binary, err := elf.Open(path)
	must(t, err)
	defer binary.Close()
	if binary.Machine != machines[arch] {
		t.Errorf("the binary is for %v", binary.Machine)
	}
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("the binary is not static: it has %v", segment.Type)
		}
	}
}

// loadWith creates the extension from files unpacked under root, and loads.
// As root stands in for /, the one function that names the program is then pointed below it.
func (s server) loadWith(root, program, extensionDir string) {
	s.t.Helper()
	run(s.t, root, "cp", "-pR", ".", s.FilesDir)
	must(s.t, s.Share(s.FilesDir))
	for _, name := range extensionFiles {
		must(s.t, os.Symlink(filepath.Join(s.FilesDir, extensionDir, name), filepath.Join(s.ExtensionDir, name)))
	}
	s.wantUpdatePath()
	s.psql("CREATE EXTENSION pgchute CASCADE")
	s.want("SELECT pgchute._program()", program)
	s.psql("CREATE OR REPLACE FUNCTION pgchute._program() RETURNS text LANGUAGE sql STABLE RETURN " +
		cluster.Literal(s.FilesDir+program))
	s.wantParallelLoad()
}
