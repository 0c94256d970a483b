// Package extension packages the SQL helpers for CREATE EXTENSION and ALTER EXTENSION UPDATE.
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

// released lists the earlier versions. Each gets a script that updates it to this one in one step.
var released = []string{"0.1.0"}

// Files returns the content of each file for the server's extension folder,
// by name. program is the absolute path at which the server finds the binary.
func Files(program string) map[string]string {
	// The helpers' script brings any earlier release up to date, so it is the update script too.
	script := sql.Script(program) + dump
	files := map[string]string{
		"pgchute.control":                  strings.ReplaceAll(control, "@version@", sql.Version),
		"pgchute--" + sql.Version + ".sql": guard("CREATE EXTENSION pgchute CASCADE") + script,
	}
	for _, old := range released {
		files["pgchute--"+old+"--"+sql.Version+".sql"] = guard("ALTER EXTENSION pgchute UPDATE") + script
	}
	return files
}

// guard stops psql from running a file that is meant for command.
func guard(command string) string {
	return `\echo Use "` + command + `" to load this file. \quit` + "\n\n"
}
