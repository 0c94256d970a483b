// Package sql holds the source of the SQL helpers, and joins it into scripts.
//
//	api       the public routines
//	schema    tables, views, types and privileges, and the steps of an upgrade
//	load      a job from its plan to its record, and the load in the caller's session
//	parallel  the load through dblink workers
//	merge     staging, validation and merging, which the command line also runs
//	replace   twins, and rebuilding indexes and keys, which the command line also runs
//	attach    files as foreign tables
//	engines   the queries of Citus and TimescaleDB, which the command line also runs
//	queries   single queries, which the command line also runs
//
// The README of a folder has its data flow. The first paragraph of the comment
// above a CREATE becomes the object's COMMENT. A word such as @version@ is filled in by this package.
package sql

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// Version is that of the binary and of the helpers, which must match.
const Version = "0.2.0"

// schemaVersion is that of the stored tables. schema/tables.sql says when to raise it.
const schemaVersion = 1

// historyTables are the tables in which a role reaches only its own rows, as an SQL array.
const historyTables = "'{_history, _plans, _ledger, _rejects, _files}'::text[]"

//go:embed */*.sql
var files embed.FS

// Script returns the SQL that creates the helpers in the existing schema pgchute, or brings those of
// an earlier release up to date. program is the absolute path at which the server finds the binary.
func Script(program string) string {
	// The files of a folder come in alphabetical order. A function in LANGUAGE sql must follow those that it calls.
	source := read(
		"schema/merge_types", "schema/replace_types", "schema/types", "schema/tables", "schema/carriers",
		"schema/targets", "schema/live", "schema/views", "merge/*",
	) + replaceSource() + read("load/*", "parallel/*", "attach/*", "api/*")
	defined := definitions(source)
	script := read("schema/before") + source + comments(defined) + read("schema/privileges", "schema/after")
	script = strings.ReplaceAll(script, "@version_check@", read("schema/version_check"))
	return strings.NewReplacer(
		"@program@", literal(program),
		"@raise_anew@", strings.TrimSpace(read("schema/raise_anew")),
		"@defined@", literal(argumentNames(defined)),
		"@source_hash@", fmt.Sprintf("%s %x", Version, sha256.Sum256([]byte(read("*/*")))),
		"@version@", "'"+Version+"'",
		"@schema_version@", strconv.Itoa(schemaVersion),
		"@history_tables@", historyTables,
		"@target@", TargetQuery(),
		"@plain_target@", read("queries/plain_target"),
		"@zone@", ZoneQuery(),
		"@serial@", SerialQuery(),
		"@settings@", read("queries/settings"),
		"@advice@", AdviceQuery(),
		"@renamed@", RenamedQuery(),
		"@namesake@", NamesakeQuery(),
		"@cycles@", CyclesQuery(),
		"@lock_class@", strconv.Itoa(LockClass),
		"@merge_lock@", strconv.Itoa(mergeLock),
		"@skip_loaded_lock@", strconv.Itoa(skipLoadedLock),
		"@recovery_lock@", strconv.Itoa(recoveryLock),
	).Replace(withEngineQueries(script))
}

// read joins the files that patterns such as "load/*" match.
func read(patterns ...string) string {
	var text strings.Builder
	for _, pattern := range patterns {
		names, _ := fs.Glob(files, pattern+".sql")
		if len(names) == 0 {
			panic("no SQL file matches " + pattern) // the files are compiled in
		}
		for _, name := range names {
			content, _ := files.ReadFile(name)
			text.Write(content)
			text.WriteByte('\n')
		}
	}
	return text.String()
}
