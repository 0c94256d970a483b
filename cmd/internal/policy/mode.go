package policy

import "strings"

// Mode is the traits of one way to load. Both loaders act on these, and neither looks at a mode's name.
type Mode struct {
	// Truncates says that the table is emptied first.
	Truncates bool `json:"truncates"`
	// Replaces says that this is done by loading a twin of the table, which then takes its place.
	Replaces bool `json:"replaces"`
	// Keyed says that all rows are staged, and then merged by a key.
	Keyed bool `json:"keyed"`
	// Updates says that the merge changes the rows whose key exists, so that the last row of a key wins.
	Updates bool `json:"updates"`
	// Deletes says that the merge also deletes the rows whose key the input lacks.
	Deletes bool `json:"deletes"`
	// SkipsUnchanged says that the merge does not write a row that would stay the same. An argument can set it too.
	SkipsUnchanged bool `json:"skips_unchanged"`
	// LockMode is the lock to take on the table, if INSERT's is not the right one.
	LockMode string `json:"lock_mode,omitempty"`
	// SerialReason is why the mode cannot use workers, if it cannot. The SQL helpers add SerialAdvice.
	SerialReason string `json:"serial_reason,omitempty"`
	SerialAdvice string `json:"serial_advice,omitempty"`

	name string
	// needsRows makes 1 the default of min_rows.
	needsRows bool
	// These say why the mode refuses an argument, if it does.
	refusesSkipLoaded string // also for on_file_error skip
	refusesNonAtomic  string
}

// modes starts with the default. That must have no trait, as the SQL helpers lock the table for it without asking.
var modes = []Mode{
	{name: "append"},
	{
		name:      "truncate",
		Truncates: true,
		// Two such loads that shared a lock would deadlock at their TRUNCATEs.
		LockMode:          "SHARE ROW EXCLUSIVE",
		SerialReason:      "mode truncate keeps the old rows on failure, which takes one transaction",
		SerialAdvice:      "TRUNCATE first, or use mode replace, for a parallel load",
		refusesSkipLoaded: "it would drop the rows of the files left out",
		refusesNonAtomic:  "a failure would lose the old rows",
	},
	{
		name:      "replace",
		Truncates: true,
		Replaces:  true,
		// The table is not written to, and others may go on using it.
		LockMode:          "ACCESS SHARE",
		needsRows:         true,
		refusesSkipLoaded: "it would drop the rows of the files left out",
		refusesNonAtomic:  "its rows appear all at once",
	},
	{name: "upsert", Keyed: true, Updates: true},
	{name: "insert_new", Keyed: true},
	{
		name:              "sync",
		Keyed:             true,
		Updates:           true,
		Deletes:           true,
		SkipsUnchanged:    true,
		needsRows:         true,
		refusesSkipLoaded: "it would delete the rows of the files left out",
	},
}

// DefaultMode is the name of the mode of a load that names none.
func DefaultMode() string { return modes[0].name }

// ModeNames lists all modes.
func ModeNames() []string { return namesOfModes(func(Mode) bool { return true }) }

// KeyedModeNames lists the modes that take a key.
func KeyedModeNames() []string { return namesOfModes(func(m Mode) bool { return m.Keyed }) }

// UpdatingModeNames lists the modes that change stored rows.
func UpdatingModeNames() []string { return namesOfModes(func(m Mode) bool { return m.Updates }) }

// RebuildingModeNames lists the modes that take rebuild.
func RebuildingModeNames() []string { return namesOfModes(Mode.takesRebuild) }

// A merge needs the indexes, and a twin never has any to drop.
func (m Mode) takesRebuild() bool { return !m.Keyed && !m.Replaces }

func namesOfModes(wanted func(Mode) bool) (names []string) {
	for _, m := range modes {
		if wanted(m) {
			names = append(names, m.name)
		}
	}
	return names
}

// Either joins two or more names as "a, b or c".
func Either(names []string) string {
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
