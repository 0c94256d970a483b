package sidecar

import (
	"fmt"
	"os"

	"github.com/pgchute/pgchute/cmd/internal/release"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// versionMismatch is the error for helpers of another release. Those of every release can raise it.
func versionMismatch(helpers string) error {
	e := &preprocess.Error{
		Code:    "55000",
		Message: fmt.Sprintf("the SQL helpers have version %s, but the binary has version %s", helpers, sql.Version),
		Hint:    `Run "pgchute install --all-databases" as a superuser.`,
	}
	if path, err := os.Executable(); err == nil {
		e.Detail = fmt.Sprintf("The server runs %s.", path)
	}
	if release.IsLater(helpers) {
		e.Hint = fmt.Sprintf("Put version %s of pgchute in its place.", helpers)
	}
	return e
}
