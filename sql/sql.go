// Package sql holds the source of the SQL helpers, one job a file.
//
//	load, copy --> run --> plan (sidecar) --> here:     task by task in the caller's session
//	                                      \-> parallel: tasks dealt to dblink workers, then commit
//
// A job is a jsonb object that passes through these steps. Its keys include the
// columns of the history table. A task is one COPY, as described by the sidecar.
// The files under queries/ also serve the command line.
package sql

import (
	"embed"
	"strconv"
	"strings"
)

// Version is that of the binary and of the helpers, which must match.
const Version = "0.1.0"

//go:embed *.sql queries/*.sql
var files embed.FS

// order lists the files of the script. Each can be run again without losing data.
var order = []string{
	"history", "errors", "sidecar", "facts", "plan", "task", "explain", "here",
	"dblink", "connect", "clerk", "watchdog", "dispatch", "commit", "parallel", "run", "load", "describe",
	"privileges",
}

// Script returns the SQL that creates the helpers in the existing schema
// pgchute. program is the absolute path at which the server finds the binary.
func Script(program string) string {
	var script strings.Builder
	for _, name := range order {
		script.WriteString(read(name) + "\n")
	}
	return strings.NewReplacer(
		"@program@", "E'"+strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(program)+"'",
		"@version@", "'"+Version+"'",
		"@target@", TargetQuery(),
		"@zone@", ZoneQuery(),
		"@serial@", SerialQuery(),
		"@settings@", read("queries/settings"),
		"@cycles@", CyclesQuery(),
		"@lock_class@", strconv.Itoa(LockClass),
	).Replace(script.String())
}

func read(name string) string {
	text, err := files.ReadFile(name + ".sql")
	if err != nil {
		panic(err) // the files are compiled in
	}
	return string(text)
}
