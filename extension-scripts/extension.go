// Package extension packages the SQL helpers for CREATE EXTENSION.
package extension

import (
	_ "embed"
	"strings"

	"github.com/pgchute/pgchute/sql"
)

var (
	//go:embed pgchute.control
	control string
	//go:embed dump.sql
	dump string
)

// Files returns the content of each file for the server's extension folder,
// by name. program is the absolute path at which the server finds the binary.
func Files(program string) map[string]string {
	const guard = `\echo Use "CREATE EXTENSION pgchute CASCADE" to load this file. \quit` + "\n\n"
	return map[string]string{
		"pgchute.control":                  strings.ReplaceAll(control, "@version@", sql.Version),
		"pgchute--" + sql.Version + ".sql": guard + sql.Script(program) + dump,
	}
}
