package sidecar

import (
	"cmp"
	"strings"

	"github.com/pgchute/pgchute/cmd/internal/locate"
)

// failure is the error of a task's COPY.
type failure struct {
	locate.Failure
	Constraint string `json:"constraint"`
	Task       task   `json:"task"`
}

// locateFailure returns the failure in the folder as the user should see it.
func locateFailure(dir folder) (*Report, error) {
	var f failure
	if err := dir.load("failure", &f); err != nil {
		return nil, err
	}
	p, err := dir.loadPlan()
	if err != nil {
		return nil, err
	}
	row, _ := f.InContext(f.Task.Columns)
	// Citus gives COPY's place in the stream even for the failure of the program, which the message quotes.
	if f.Code == "38000" && strings.Contains(f.Message, " 'sidecar' ") {
		row = 0
	}
	var refusal Report
	refused := dir.load(f.Task.file("refusal"), &refusal) == nil
	if refused && row == 0 {
		return &refusal, nil
	}

	// We never write a malformed stream, so the server can only have met the end of one too early.
	programFailed := f.Code == "38000" && row == 0
	endedEarly := f.Code == "22P04" && !refused && !dir.has(f.Task.file("outcome"))
	if programFailed || endedEarly {
		e := p.Locate(f.Task.Chunk, -1, "")
		e.Code = "38000"
		e.Message = "the pgchute process ended before its chunk was complete"
		e.Detail = cmp.Or(f.Detail, f.Message)
		e.Hint = "It may have been killed, or found base/pgsql_tmp full. The server log has any message that it left."
		return NewReport(e), nil
	}

	// COPY counts rows from the start of the part of the chunk that was begun last.
	last := progress{Chunk: f.Task.Chunk}
	_ = dir.load(f.Task.file("progress"), &last) // missing if no emitter started
	r := &Report{Code: f.Code, Message: f.Message, Detail: f.Detail, Hint: f.Hint, Column: f.Column}
	if e := f.InFile(p, last.Chunk); e != nil {
		r = NewReport(e)
	}
	r.Constraint = f.Constraint
	return r, nil
}
