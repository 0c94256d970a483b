package client

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/pgchute/pgchute/preprocess"
)

// tally is that of sql.MergeScript.
type tally struct {
	Loaded   int64      `json:"rows_loaded"`
	Updated  int64      `json:"rows_updated"`
	Skipped  int64      `json:"rows_skipped"`
	Rejected int64      `json:"rows_rejected"`
	Last     *rejection `json:"last_reject,omitempty"`

	Staged     bool `json:"staged,omitempty"`
	Unforeseen bool `json:"unforeseen,omitempty"`
	Clashed    bool `json:"clashed,omitempty"`
}

// rejection is an error whose file is given by its position.
type rejection struct {
	preprocess.Error
	File int `json:"file"`
}

func (t *tally) add(more tally) {
	t.Loaded, t.Updated, t.Skipped, t.Rejected = t.Loaded+more.Loaded, t.Updated+more.Updated, t.Skipped+more.Skipped, t.Rejected+more.Rejected
	t.Last = cmp.Or(more.Last, t.Last)
}

// room returns how many more rows may be bad, or nil for any number.
func (a *attempt) room() *int64 {
	if a.limit() == nil {
		return nil
	}
	return new(*a.limit() - a.total.Rejected)
}

// overrun fails if there are too many rejects. The percentage counts only once the load has ended.
func (a *attempt) overrun(ended bool) error {
	t := a.total
	var excess string
	if read := t.Loaded + t.Rejected + t.Skipped; a.room() != nil && *a.room() < 0 {
		excess = fmt.Sprintf("more than %d rows are bad (--max-errors)", a.MaxErrors)
	} else if percent := a.MaxErrorPercent; ended && percent != nil && float64(t.Rejected)*100 > *percent*float64(read) {
		excess = fmt.Sprintf("%d of %d rows are bad, which is more than %v%% (--max-error-percent)", t.Rejected, read, *percent)
	} else {
		return nil
	}
	last := t.Last.Error
	if last.File = a.plan.Inputs()[t.Last.File].Path; !a.tolerant() {
		return &last
	}
	return &preprocess.Error{Code: last.Code, Message: excess + "; the latest is in " + last.Error(), Detail: last.Detail, Hint: last.Hint}
}

// Meter is how far a load has come. It may be read at any time.
type Meter struct{ rows, bytes, total atomic.Int64 }

// Read returns the rows and the stored bytes read so far, and the size of the input, which is 0 for a pipe.
func (m *Meter) Read() (rows, bytes, total int64) {
	return m.rows.Load(), m.bytes.Load(), m.total.Load()
}

func (m *Meter) start(total int64) {
	m.rows.Store(0)
	m.bytes.Store(0)
	m.total.Store(total)
}

// track returns a preprocess.Manner.Progress for all the emits of one chunk.
func (m *Meter) track() func(rows, bytes int64) {
	var seenRows, seenBytes int64
	return func(rows, bytes int64) {
		m.rows.Add(rows - seenRows)
		m.bytes.Add(bytes - seenBytes)
		seenRows, seenBytes = rows, bytes
	}
}
