package policy

import (
	"fmt"
	"slices"

	"github.com/pgchute/pgchute/preprocess"
)

// Level is how a chunk is loaded. A tolerant load tries a chunk that failed on a bad row again at the next level.
type Level int

// Each level is slower than the one before, and gets past more kinds of bad row.
const (
	// Direct rows go straight to the target. Only records that fail the emitter's precheck are deferred.
	Direct Level = iota
	// Staged rows go to a stage, from which the merge finds those that break a constraint.
	Staged
	// RowByRow defers every record, for the server to parse one by one.
	RowByRow
)

var levelNames = []string{"direct", "staged", "row_by_row"}

// MarshalText returns the level's label in type pgchute._retry_level.
func (l Level) MarshalText() ([]byte, error) { return []byte(levelNames[l]), nil }

// UnmarshalText reads what MarshalText writes.
func (l *Level) UnmarshalText(text []byte) error {
	at := slices.Index(levelNames, string(text))
	if at < 0 {
		return fmt.Errorf("unknown retry level %q", text)
	}
	*l = Level(at)
	return nil
}

// RetryRule says what follows a try at one level.
//
// The next chunk is probably like this one. So it starts at the highest of Policy.FirstLevel
// and those of IfRefused and IfUnforeseen that apply.
type RetryRule struct {
	Level Level `json:"level"`
	// OnBadRow is the level of the next try if this one fails on a row. With nil the load fails.
	OnBadRow *Level `json:"on_bad_row"`
	// RepeatOnClash calls for that next try also if a row was rejected as a duplicate. Of two
	// rows with one key the first must stay, but a deferred row goes in after its chunk.
	RepeatOnClash bool `json:"repeat_on_clash"`
	// IfRefused applies if the merge refused a row, and IfUnforeseen if a bad value had passed the precheck.
	IfRefused    Level `json:"if_refused"`
	IfUnforeseen Level `json:"if_unforeseen"`
}

func retryRules(shapes bool) []RetryRule {
	direct := RetryRule{Level: Direct, OnBadRow: new(Staged), RepeatOnClash: true}
	// Shaping gets past a refused row by itself, so only the COPY can fail.
	if shapes {
		direct = RetryRule{Level: Direct, OnBadRow: new(RowByRow), IfRefused: Staged}
	}
	return []RetryRule{
		direct,
		{Level: Staged, OnBadRow: new(RowByRow), IfRefused: Staged},
		{Level: RowByRow, IfRefused: Staged, IfUnforeseen: RowByRow},
	}
}

// ordinalBits is how much of a record's ordinal counts within its chunk. The rest is the chunk's number.
const ordinalBits = 40

// Manner returns how to emit a chunk at this level. A load that is not tolerant defers records only at
// RowByRow, which it needs for a stage that COPY cannot fill.
func (l Level) Manner(chunkNumber int, tolerant bool, deferRecord func(*preprocess.Aside) error) preprocess.Manner {
	m := preprocess.Manner{Origin: l > Direct, Base: int64(chunkNumber) << ordinalBits}
	if tolerant || l == RowByRow {
		m.Aside = deferRecord
		m.Raw = l > Direct
		m.AllAside = l == RowByRow
	}
	return m
}
