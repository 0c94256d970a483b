// Package sql holds the source of the SQL helpers, one job a file.
//
//	load, copy, resume --> run --> plan (sidecar) --> here:     task by task in the caller's session
//	                                              \-> parallel: tasks dealt to dblink workers, then commit
//
// A job is a jsonb object that passes through these steps. Its keys include the
// columns of the history table. A task is one chunk, as described by the sidecar, or the merge of a keyed load.
// The files under queries/ also serve the command line.
package sql

import (
	"embed"
	"slices"
	"strconv"
	"strings"
)

// Version is that of the binary and of the helpers, which must match.
const Version = "0.2.0"

// schemaVersion is that of the stored tables. A release that changes one raises it.
const schemaVersion = 1

//go:embed *.sql */*.sql
var files embed.FS

// merging lists the files that both loaders use. They need nothing from the others but _reject.
var merging = []string{"errors", "tally", "stage", "judge", "sift", "keyed", "apply", "merge"}

// order lists the other files of the script. Each can be run again without losing data.
var order = []string{
	"tables", "views", "history", "files", "sidecar", "rejects", "limits", "progress", "facts", "job", "plan", "stages", "task", "explain",
	"here", "dblink", "connect", "clerk", "watchdog", "dispatch", "commit", "prepared", "orphans", "parallel", "run", "resume", "load",
	"check", "prune", "describe", "attach", "adopt",
}

// Script returns the SQL that creates the helpers in the existing schema
// pgchute. program is the absolute path at which the server finds the binary.
func Script(program string) string {
	var script strings.Builder
	for _, name := range slices.Concat(merging, order) {
		script.WriteString(read(name) + "\n")
	}
	defined := definitions(script.String())
	whole := read("schema/before") + script.String() + comments(defined) + read("schema/privileges") + read("schema/after")
	whole = strings.ReplaceAll(whole, "@version_check@", read("schema/version_check"))
	return strings.NewReplacer(
		"@program@", literal(program),
		"@defined@", literal(argumentNames(defined)),
		"@schema_version@", strconv.Itoa(schemaVersion),
		"@version@", "'"+Version+"'",
		"@target@", TargetQuery(),
		"@zone@", ZoneQuery(),
		"@serial@", SerialQuery(),
		"@settings@", read("queries/settings"),
		"@cycles@", CyclesQuery(),
		"@lock_class@", strconv.Itoa(LockClass),
	).Replace(whole)
}

// MergeScript returns SQL that creates, in pg_temp, the internal functions that
// stage, judge and merge rows. It serves a loader that installs nothing, and
// that defines pg_temp._reject(job, ordinal, file, line, raw, error) to keep a bad row.
//
//	_check_mergeable, _find_key               before loading
//	_make_stage, COPY (_staged_columns)       rows with preprocess.Manner.Origin
//	_judge                                    each page of records set aside
//	_merge                                    the stage, which must then be emptied
//
// Their job has target (qualified), mode, search_path, tolerant, room (the
// rejects still allowed, or null) and, in a keyed mode, key (from _find_key) and paths (by position).
// _judge and _merge pass a tally along, and stop once it has more rejects than there is room.
func MergeScript() string {
	var script strings.Builder
	for _, name := range merging {
		script.WriteString(read(name) + "\n")
	}
	return strings.ReplaceAll(script.String(), "pgchute.", "pg_temp.")
}

func read(name string) string {
	text, err := files.ReadFile(name + ".sql")
	if err != nil {
		panic(err) // the files are compiled in
	}
	return string(text)
}
