package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
)

// AddsColumnsReason is why a load that has added columns cannot use workers.
const AddsColumnsReason = "it adds columns, which other sessions cannot see until it commits"

// SkipWarnings tells the user about the files that a plan has left out for a fault.
func SkipWarnings(skipped []preprocess.SkippedFile) (warnings []string) {
	const named = 10
	for _, file := range skipped[:min(len(skipped), named)] {
		warning := fmt.Sprintf("left out %v (SQLSTATE %s) %s", file.Error, file.Error.Code, file.Error.Hint)
		warnings = append(warnings, strings.TrimSpace(warning))
	}
	if len(skipped) > named {
		warnings = append(warnings, fmt.Sprintf("left out %d more files that have errors", len(skipped)-named))
	}
	return warnings
}

// ForDryRun returns the arguments by which a load's files are tried on an empty copy of its table.
func (a Arguments) ForDryRun() Arguments {
	a.Mode = DefaultMode()
	a.Key = nil
	a.Newer = nil
	a.SkipUnchanged = false
	a.Rebuild = false
	a.MaxErrors = -1
	a.MaxErrorPercent = ""
	return a
}

// Retry is what is known of a load whose rejects are to be loaded again.
type Retry struct {
	Arguments Arguments `json:"arguments"`
	// ChangedOptions names the read options that the retry gives another value.
	ChangedOptions []string `json:"changed_options"`
	// LoadedSince says that a later load has written to the table.
	LoadedSince bool `json:"loaded_since"`
}

// framingOptions decide which lines of a file are records. Once the records are cut out, they cannot change.
var framingOptions = []string{
	"format", "copy_compatible", "header", "skip_lines", "skip_after_header", "skip_footer", "root",
}

// Decide returns the arguments of the retry. It never removes a row, since its input is only a part of the load's.
func (r Retry) Decide() (Arguments, error) {
	a := r.Arguments
	p, err := Decide(a, nil, InSQL)
	if err != nil {
		return a, err
	}
	for _, name := range r.ChangedOptions {
		if slices.Contains(framingOptions, name) {
			return a, refusal("a retry cannot change option %s, which has decided what the records are", name)
		}
	}
	if r.LoadedSince && (p.Deletes || p.Updates && a.Newer == nil) {
		return a, &preprocess.Error{
			Code:    "55000",
			Message: fmt.Sprintf("the rejects of mode %s could undo a later load of the table", a.Mode),
			Hint:    "Take the records that still apply from pgchute.rejects, and load them as a file.",
		}
	}
	switch {
	case p.Truncates:
		a.Mode = DefaultMode()
	case p.Deletes:
		a.Mode = UpdatingModeNames()[0]
		a.SkipUnchanged = true
	}
	// A share of the whole input says nothing about its rejects, so only their number can be capped.
	if p.MaxRejects == nil {
		a.MaxErrors = -1
	}
	a.MaxErrorPercent = ""
	a.MinRows = nil
	a.Atomic = true
	a.SkipLoaded = false
	a.Rebuild = false
	a.AddColumns = false
	a.OnFileError = "fail"
	return a, nil
}
