package conninfo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// systemFolders are where common builds of libpq look for pg_service.conf: Debian's, the RPMs' and one from source.
var systemFolders = []string{"/etc/postgresql-common", "/etc/sysconfig/pgsql", "/etc", "/usr/local/pgsql/etc"}

// parseWithService looks in the system's service file for a service that the user's lacks.
func parseWithService(dsn string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(dsn)
	if !isMissingService(err) {
		return config, err
	}
	folders := systemFolders
	if folder := os.Getenv("PGSYSCONFDIR"); folder != "" {
		folders = []string{folder}
	}
	for _, folder := range folders {
		if path := filepath.Join(folder, "pg_service.conf"); exists(path) {
			return pgx.ParseConfig(withDefault(dsn, "servicefile", path))
		}
	}
	return nil, err
}

// isMissingService reports whether the user's file lacks the service, or the user has no file and has named none.
// pgx tells these from other errors only by its words.
func isMissingService(err error) bool {
	cause := errors.Unwrap(err)
	if cause == nil {
		return false
	}
	if path, ok := strings.CutPrefix(cause.Error(), "failed to read service file: "); ok {
		return !exists(path) && os.Getenv("PGSERVICEFILE") == ""
	}
	return strings.HasPrefix(cause.Error(), "unable to find service: ")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
