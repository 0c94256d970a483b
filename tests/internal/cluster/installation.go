package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	oldestMajor = 14
	howToGet    = "install one (on Debian: apt-get install postgresql), or set PG_CONFIG to the pg_config of PostgreSQL 14 or later"
)

// installation is a PostgreSQL server as its pg_config describes it.
type installation struct {
	binDir, shareDir, libDir string
	major                    int
}

// findInstallation picks PG_CONFIG's server, else that of the pg_config on
// PATH, else the newest in Debian's layout.
func findInstallation() (installation, error) {
	if pgConfig := os.Getenv("PG_CONFIG"); pgConfig != "" {
		in, err := describeInstallation(pgConfig)
		if err != nil {
			return in, fmt.Errorf("PG_CONFIG=%s names no server: %w; %s", pgConfig, err, howToGet)
		}
		return in, in.check()
	}
	if in, err := describeInstallation("pg_config"); err == nil {
		return in, in.check()
	}
	var newest installation
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_config")
	for _, pgConfig := range candidates {
		if in, err := describeInstallation(pgConfig); err == nil && in.major > newest.major {
			newest = in
		}
	}
	if newest.major == 0 {
		return newest, errors.New("no PostgreSQL server found: " + howToGet)
	}
	return newest, newest.check()
}

// describeInstallation fails for an installation that holds only clients.
func describeInstallation(pgConfig string) (installation, error) {
	out, err := exec.Command(pgConfig, "--bindir", "--sharedir", "--pkglibdir", "--version").Output()
	if err != nil {
		return installation{}, err
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) != 4 {
		return installation{}, fmt.Errorf("unexpected output %q", out)
	}
	in := installation{binDir: lines[0], shareDir: lines[1], libDir: lines[2]}
	if _, err := fmt.Sscanf(lines[3], "PostgreSQL %d", &in.major); err != nil {
		return installation{}, fmt.Errorf("unexpected version %q", lines[3])
	}
	_, err = os.Stat(filepath.Join(in.binDir, "postgres"))
	return in, err
}

func (in installation) check() error {
	if in.major < oldestMajor {
		return fmt.Errorf("the server in %s is too old: %s", in.binDir, howToGet)
	}
	if _, err := os.Stat(filepath.Join(in.shareDir, "extension", "dblink.control")); err != nil {
		return fmt.Errorf("the server in %s lacks dblink: install its contrib modules (Debian's postgresql-%d includes them; elsewhere look for postgresql-contrib)", in.binDir, in.major)
	}
	return nil
}
