package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// DuckDB returns the command that runs a script in DuckDB, which stands for the other writers of Parquet.
// It reads no settings of the user's, and downloads no extension.
func DuckDB(script string) ([]string, error) {
	installed := cmp.Or(os.Getenv("PGCHUTE_SERVERS"), fmt.Sprintf("/var/tmp/pgchute-servers-%d", os.Getuid()))
	for _, program := range []string{"duckdb", filepath.Join(installed, "duckdb/bin/duckdb")} {
		if path, err := exec.LookPath(program); err == nil {
			script = "SET autoinstall_known_extensions = false; " + script
			return []string{path, "-init", os.DevNull, "-bail", "-c", script}, nil
		}
	}
	return nil, errors.New("found no duckdb, which `.ci/need duckdb` installs")
}

// RunDuckDB runs the command of DuckDB.
func RunDuckDB(script string) error {
	command, err := DuckDB(script)
	if err != nil {
		return err
	}
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("duckdb: %w: %s", err, out)
	}
	return nil
}
