package sql

import (
	"regexp"
	"strconv"
	"strings"
)

// replaceLock and a hash of a table's name make the advisory lock by which loads with mode replace take turns.
const replaceLock = LockClass + 8

// TwinsQuery returns the load's id and the regclass of each twin that the role may drop.
func TwinsQuery() string { return read("queries/twins") }

// AdviceQuery takes a regclass, a policy.Advice as jsonb and the rows just loaded. It returns a notice, or no row.
func AdviceQuery() string { return read("queries/advice") }

// replaceSource is folder replace, with the words that only it has filled in.
func replaceSource() string {
	return strings.NewReplacer("@twins@", TwinsQuery(), "@replace_lock@", strconv.Itoa(replaceLock)).
		Replace(read("replace/*"))
}

// ReplaceScript returns SQL that creates, in pg_temp, the internal functions of mode replace and of rebuild.
// It must follow MergeScript. The functions are in folder replace, and change from release to release.
func ReplaceScript() string {
	// Behind a pooler, the session may still have the types of an earlier client.
	script := "DROP TYPE IF EXISTS pgchute._step, pgchute._refresh CASCADE;\n" +
		read("schema/replace_types") + replaceSource()
	script = strings.NewReplacer("pgchute.", "pg_temp.", "@lock_class@", strconv.Itoa(LockClass)).Replace(script)
	// A temporary type would hide a user's table of the same name.
	return regexp.MustCompile(`pg_temp\.(_step|_refresh)\b`).ReplaceAllString(script, "pg_temp._pgchute$1")
}
