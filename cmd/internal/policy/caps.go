package policy

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"github.com/pgchute/pgchute/preprocess"
)

// Percent is a number as the user wrote it, or empty for none. It is compared exactly.
type Percent string

// UnmarshalJSON also takes the strings by which jsonb spells NaN and Infinity, for Decide to refuse.
func (p *Percent) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*p = Percent(strings.Trim(string(text), `"`))
	}
	return nil
}

func (p Percent) isValid() bool {
	value, isNumber := new(big.Rat).SetString(string(p))
	return p == "" || isNumber && value.Sign() >= 0 && value.Cmp(big.NewRat(100, 1)) <= 0
}

// isExceeded reports whether part is more than p percent of whole.
func (p Percent) isExceeded(part, whole int64) bool {
	limit, isNumber := new(big.Rat).SetString(string(p))
	return isNumber && part > 0 && big.NewRat(100*part, whole).Cmp(limit) > 0
}

func maxRejects(a Arguments) *int64 {
	// A percentage alone sets no limit on the number.
	if a.MaxErrors < 0 || a.MaxErrors == 0 && a.MaxErrorPercent != "" {
		return nil
	}
	return &a.MaxErrors
}

// AllowsRejects reports whether the user lets any row be bad.
func (p Policy) AllowsRejects() bool { return p.MaxRejects == nil || *p.MaxRejects > 0 }

// Counters are the rows of a load, or of a part of one.
type Counters struct {
	Loaded   int64 `json:"rows_loaded"`
	Updated  int64 `json:"rows_updated"`
	Skipped  int64 `json:"rows_skipped"`
	Rejected int64 `json:"rows_rejected"`
	// Deleted counts stored rows, which are none of those read.
	Deleted int64 `json:"rows_deleted"`
	// Staged counts the rows put in a stage, all of which a keyed load's merge must account for.
	Staged int64 `json:"rows_staged"`
	// Blank counts those of Skipped that were no rows: blank lines and comments.
	Blank int64 `json:"blank_records"`
	// SkipsByFile has the other rows of Skipped by their file's position, as far as that is known.
	SkipsByFile map[int]int64 `json:"skips_by_file"`
	// Filtered counts those of Skipped that did not meet the filter.
	Filtered int64 `json:"filtered_rows"`
	// LastReject is nil if there is none, or if all are from an earlier call.
	LastReject *Reject `json:"last_reject"`
}

// Reject is the error of a bad row.
type Reject struct {
	preprocess.Error
	// File is the file's position in the plan. The loader adds its Path.
	File       int    `json:"file"`
	Path       string `json:"path,omitempty"`
	Constraint string `json:"constraint,omitempty"`
}

// Add adds the counters of a later part.
func (c *Counters) Add(later Counters) {
	c.Loaded += later.Loaded
	c.Updated += later.Updated
	c.Skipped += later.Skipped
	c.Rejected += later.Rejected
	c.Deleted += later.Deleted
	c.Staged += later.Staged
	c.Blank += later.Blank
	for file, rows := range later.SkipsByFile {
		if c.SkipsByFile == nil {
			c.SkipsByFile = map[int]int64{}
		}
		c.SkipsByFile[file] += rows
	}
	c.Filtered += later.Filtered
	c.LastReject = cmp.Or(later.LastReject, c.LastReject)
}

// Read returns all the rows that were read.
func (c Counters) Read() int64 { return c.Loaded + c.Rejected + c.Skipped }

// ErrorBudget returns how many more rows may be bad, or nil for any number.
func (p Policy) ErrorBudget(c Counters) *int64 {
	if p.MaxRejects == nil {
		return nil
	}
	return new(*p.MaxRejects - c.Rejected)
}

// CheckBudget returns the error of a load that has too many rejects already, or nil.
func (p Policy) CheckBudget(c Counters) *preprocess.Error {
	if p.MaxRejects == nil || c.Rejected <= *p.MaxRejects {
		return nil
	}
	return p.withLastReject(c, fmt.Sprintf("more than %d rows are bad (%s)", *p.MaxRejects, p.spell("max_errors")))
}

// CheckEnd judges a load that has read all of its files. An error fails it, and a warning does not.
// files includes those that were left out for a fault.
func (p Policy) CheckEnd(c Counters, files int) (warning string, err *preprocess.Error) {
	if err := p.CheckBudget(c); err != nil {
		return "", err
	}
	// A row that gives way to another, or that a trigger drops, is good too.
	// One that the filter drops is not, so that a wrong filter cannot empty the table.
	good := c.Loaded + c.Skipped - c.Blank - c.Filtered
	var passing, orFiltered string
	if c.Filtered > 0 {
		passing = " that meet the filter"
		orFiltered = " or filtered out"
	}
	switch {
	case p.maxPercent.isExceeded(c.Rejected, c.Read()):
		return "", p.withLastReject(c, fmt.Sprintf("%d of %d rows are bad, which is more than %s%% (%s)",
			c.Rejected, c.Read(), p.maxPercent, p.spell("max_error_percent")))
	case files == 0:
		return "", nil // nothing changes
	case p.minRows != nil && good < *p.minRows:
		message := fmt.Sprintf("the input has %d good rows%s, which is fewer than %d (%s)",
			good, passing, *p.minRows, p.spell("min_rows"))
		return "", &preprocess.Error{Code: "22000", Message: message}
	case p.Truncates && good == 0 && c.Rejected > 0:
		return "", p.withLastReject(c, "every row is bad"+orFiltered+", so the table keeps its old rows")
	case p.Truncates && good == 0 && p.minRows == nil:
		return fmt.Sprintf("the input has no rows%s, so the table is left empty; %s of 1 would make that an error",
			passing, p.spell("min_rows")), nil
	}
	return "", nil
}

// withLastReject returns the error for an excess of rejects.
func (p Policy) withLastReject(c Counters, excess string) *preprocess.Error {
	if c.LastReject == nil {
		return &preprocess.Error{Code: "22000", Message: excess}
	}
	last := c.LastReject.Error
	last.File = c.LastReject.Path
	if !p.AllowsRejects() {
		return &last
	}
	message := excess + "; the latest is in " + last.Error()
	return &preprocess.Error{Code: last.Code, Message: message, Detail: last.Detail, Hint: last.Hint}
}
