package client

import (
	"sync/atomic"

	"github.com/pgchute/pgchute/cmd/internal/policy"
)

// findings is type _findings of sql/schema/merge_types.sql, which explains the fields.
type findings struct {
	Counters   policy.Counters `json:"counters"`
	Staged     bool            `json:"staged"`
	Unforeseen bool            `json:"unforeseen"`
	Clashed    bool            `json:"clashed"`
}

// checkBudget fails if c has too many rejects.
func (a *attempt) checkBudget(c policy.Counters) error {
	if last := c.LastReject; last != nil {
		last.Path = a.inputs[last.File].Path
	}
	if failure := a.policy.CheckBudget(c); failure != nil {
		return failure
	}
	return nil
}

// checkCounts fails if the load has too many rejects or too few rows. ended says that all of the input is loaded.
func (a *attempt) checkCounts(ended bool) error {
	if err := a.checkBudget(a.total); err != nil || !ended {
		return err
	}
	warning, failure := a.policy.CheckEnd(a.total, len(a.inputs)+len(a.plan.Skipped()))
	if warning != "" {
		a.Notify("WARNING: " + warning)
	}
	if failure != nil {
		return failure
	}
	return nil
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
