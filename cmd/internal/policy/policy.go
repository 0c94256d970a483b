// Package policy makes the decisions that both loaders share. "pgchute load" calls it,
// and the SQL helpers reach it through package sidecar.
//
//	Arguments --Decide--> Policy: the mode's traits, the error caps, the retry levels
//	Situation --Workers-> how many sessions load
//	Waits     --Watch---> whether a load must start over or give way
//
// It does no I/O. JSON names match the fields of the types in sql/schema/types.sql.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
)

// Arguments are those of a load that do not concern reading.
type Arguments struct {
	Mode string   `json:"mode"`
	Key  []string `json:"key"`
	// MaxErrors is -1 for any number.
	MaxErrors       int64   `json:"max_errors"`
	MaxErrorPercent Percent `json:"max_error_percent"`
	Atomic          bool    `json:"atomic"`
	SkipLoaded      bool    `json:"skip_loaded"`
	AllowEmpty      bool    `json:"allow_empty"`
	// MinRows is nil if the user has not said how many good rows the input must have.
	MinRows       *int64 `json:"min_rows"`
	Rebuild       bool   `json:"rebuild"`
	SkipUnchanged bool   `json:"skip_unchanged"`
	// Newer is nil, or the column that must be greater in the input for a row to be updated.
	Newer *string `json:"newer"`
	// Compute fills columns from the input's fields.
	Compute Expressions `json:"compute"`
	// Filter is nil, or the SQL condition that a row must meet to be loaded.
	Filter *string `json:"filter"`
	// AddColumns gives a field that has no column a new one.
	AddColumns bool `json:"add_columns"`
	// OnFileError says what a file that cannot be read or matched leads to: "fail", which "" also means, or "skip".
	OnFileError string `json:"on_file_error"`
	// KeysFirst is no argument of the user's. A loader sets it to run a load again with the indexes and keys
	// in place, after a row has broken one that was built at the end.
	KeysFirst bool `json:"keys_first"`
	// Retries is none either. It says that the input is the rejects of an earlier load.
	Retries bool `json:"retries"`
	// Engine is none either. A loader sets it once it knows the table.
	Engine Engine `json:"engine"`
}

// Policy is what follows from a load's arguments.
type Policy struct {
	Mode
	// Rebuilds says that the table's indexes and foreign keys are dropped first, and restored at the end.
	Rebuilds bool `json:"rebuilds"`
	// Shapes says that each chunk goes through a stage of its session, from which Compute and Filter make the rows.
	// It is copied as at level Staged at least. Level Direct then means that its rows are inserted all at once.
	Shapes bool `json:"shapes"`
	// Supersedes says that the table then holds only what the input has, so that earlier loads no longer count.
	Supersedes bool `json:"supersedes"`
	// Tolerant says that bad rows are kept as rejects.
	Tolerant bool `json:"tolerant"`
	// MaxRejects is how many rows may be bad, or nil for any number.
	MaxRejects *int64 `json:"max_rejects"`
	// ExpectedRows is the number of loaded rows from which CheckEnd can object only to rejects.
	ExpectedRows int64 `json:"expected_rows"`
	// NonAtomic says that each chunk commits by itself.
	NonAtomic bool `json:"non_atomic"`
	// FirstLevel is the lowest level at which a chunk is tried. Only a tolerant load has RetryRules, by level.
	FirstLevel Level       `json:"first_level"`
	RetryRules []RetryRule `json:"retry_rules"`
	// ProvidesChunks says that the chunks of a hypertable are to be committed before several workers need them.
	ProvidesChunks bool `json:"provides_chunks"`
	// StallSeconds is how long workers may stand still on a foreign server before Watch is told.
	StallSeconds float64 `json:"stall_seconds"`
	// Advice is nil unless there may be a faster way.
	Advice *Advice `json:"advice"`

	key        []string // nil for the primary key
	readsPast  bool     // planning expects bad records
	skipsFiles bool
	widens     bool // columns are added for new fields
	compute    Expressions
	filter     *string
	maxPercent Percent
	minRows    *int64
	spell      Spelling
}

// Spelling gives the name by which the user knows an argument, for messages.
type Spelling func(argument string) string

// InSQL is the Spelling of the SQL helpers.
func InSQL(argument string) string { return argument }

// AsFlag is the Spelling of the command line.
func AsFlag(argument string) string { return "--" + strings.ReplaceAll(argument, "_", "-") }

// Decide refuses arguments that make no sense. workers is nil if the user left their number open.
func Decide(a Arguments, workers *int, spell Spelling) (Policy, error) {
	at := slices.IndexFunc(modes, func(m Mode) bool { return m.name == a.Mode })
	if at < 0 {
		return Policy{}, refusal("%s must be %s, not %q", spell("mode"), Either(ModeNames()), a.Mode)
	}
	mode := modes[at]
	switch {
	case a.Key != nil && !mode.Keyed:
		return Policy{}, refusal("%s needs %s %s", spell("key"), spell("mode"), Either(KeyedModeNames()))
	case a.SkipUnchanged && !mode.Updates:
		return Policy{}, refusal("%s needs %s %s", spell("skip_unchanged"), spell("mode"), Either(UpdatingModeNames()))
	case a.Newer != nil && !mode.Updates:
		return Policy{}, refusal("%s needs %s %s", spell("newer"), spell("mode"), Either(UpdatingModeNames()))
	case a.Rebuild && !mode.takesRebuild():
		return Policy{}, refusal("%s needs %s %s", spell("rebuild"), spell("mode"), Either(RebuildingModeNames()))
	case a.Rebuild && !a.Atomic:
		return Policy{}, refusal("%s refuses %s => false, as it is one transaction", spell("rebuild"), spell("atomic"))
	case a.MaxErrors < -1:
		return Policy{}, refusal("%s must be 0 or more, or -1 for any number", spell("max_errors"))
	case !a.MaxErrorPercent.isValid():
		return Policy{}, refusal("%s must be from 0 to 100", spell("max_error_percent"))
	case a.SkipLoaded && mode.refusesSkipLoaded != "":
		return Policy{}, refusal("mode %s refuses %s, as %s", a.Mode, spell("skip_loaded"), mode.refusesSkipLoaded)
	case !slices.Contains([]string{"", "fail", "skip"}, a.OnFileError):
		return Policy{}, refusal("%s must be fail or skip, not %q", spell("on_file_error"), a.OnFileError)
	case a.OnFileError == "skip" && mode.refusesSkipLoaded != "":
		return Policy{}, refusal("mode %s refuses %s skip, as %s", a.Mode, spell("on_file_error"), mode.refusesSkipLoaded)
	case !a.Atomic && mode.refusesNonAtomic != "":
		return Policy{}, refusal("mode %s refuses %s => false, as %s", a.Mode, spell("atomic"), mode.refusesNonAtomic)
	case a.MinRows != nil && *a.MinRows < 0:
		return Policy{}, refusal("%s must be 0 or more", spell("min_rows"))
	case a.MinRows != nil && *a.MinRows > 1 && !a.Atomic && !mode.Keyed:
		return Policy{}, refusal("%s above 1 refuses %s => false, as rows would commit before they are all counted",
			spell("min_rows"), spell("atomic"))
	case workers != nil && *workers < 1:
		return Policy{}, refusal("%s must be at least 1", spell("workers"))
	}

	p := Policy{Mode: mode, StallSeconds: stallSeconds, maxPercent: a.MaxErrorPercent, spell: spell}
	p.Supersedes = mode.Truncates || mode.Deletes
	p.MaxRejects = maxRejects(a)
	// Only the retry levels of a tolerant load find the line of a row that lacks its parent.
	p.Tolerant = p.AllowsRejects() || a.KeysFirst || a.Retries
	p.readsPast = p.Tolerant
	if a.Rebuild {
		p.Rebuilds = true
		p.LockMode = "ACCESS EXCLUSIVE"
		p.SerialReason = spell("rebuild") + " is one transaction"
		p.SerialAdvice = "mode replace refreshes a table in parallel"
	}
	p.SkipsUnchanged = mode.SkipsUnchanged || a.SkipUnchanged
	p.key = a.Key
	p.skipsFiles = a.OnFileError == "skip"
	p.widens = a.AddColumns
	p.compute = a.Compute
	p.filter = a.Filter
	p.Shapes = len(a.Compute) > 0 || a.Filter != nil
	p.minRows = a.MinRows
	if p.minRows == nil && mode.needsRows {
		p.minRows = new(int64(1))
	}
	if p.minRows != nil {
		p.ExpectedRows = *p.minRows
	} else if mode.Truncates {
		p.ExpectedRows = 1
	}
	// The one merge of a keyed load is its only commit.
	p.NonAtomic = !a.Atomic && !mode.Keyed
	if mode.Keyed {
		p.FirstLevel = Staged
	}
	if p.Tolerant {
		p.RetryRules = retryRules(p.Shapes)
	}
	p.Advice = advice(p)
	p.adaptTo(a.Engine)
	return p, nil
}

// Reading returns the read options with which a load under p is planned.
func (p Policy) Reading(options preprocess.Options) (preprocess.Options, error) {
	if (p.Deletes || p.Replaces) && options.DropsTail() {
		return options, refusal("mode %s refuses option partial_tail ignore, as it would delete the row of the last record",
			p.name)
	}
	if p.readsPast {
		options = options.Tolerant()
	}
	if p.Keyed {
		options = options.Keyed()
	}
	if p.Shapes {
		options = options.WithShaping(p.compute, p.filter)
	}
	return options.WithEffect(preprocess.Effect{
		Key: p.key, Updates: p.Updates, Drops: p.Truncates || p.Deletes, SkipsFiles: p.skipsFiles,
		AddsColumns: p.widens,
	}), nil
}

func refusal(format string, args ...any) error {
	return &preprocess.Error{Code: "22023", Message: fmt.Sprintf(format, args...)}
}
