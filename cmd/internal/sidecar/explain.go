package sidecar

import (
	"cmp"
	"strings"

	"github.com/pgchute/pgchute/cmd/internal/blame"
	"github.com/pgchute/pgchute/preprocess"
)

// failure is the error of a task's COPY.
type failure struct {
	report
	Context string `json:"context"`
	Table   string `json:"table"`
	Task    task   `json:"task"`
	// Tolerant says that rows were set aside, so that COPY's row number leads nowhere.
	Tolerant bool `json:"tolerant"`
}

// explain returns the failure as the user should see it.
func explain(dir folder) (*report, error) {
	var f failure
	if err := dir.load("failure", &f); err != nil {
		return nil, err
	}
	p, err := dir.loadPlan()
	if err != nil {
		return nil, err
	}
	row, column := blame.PlaceInContext(f.Context, f.Table, f.Task.Columns)
	lane := progress{Chunk: f.Task.Chunk}
	_ = dir.load(f.Task.file("progress"), &lane) // missing if no emitter started
	var refusal report
	refused := dir.load(f.Task.file("refusal"), &refusal) == nil
	// We never write a malformed stream, so the server can only have met the end of one too early.
	cutShort := f.Code == "38000" && row == 0 || f.Code == "22P04" && !refused && !dir.has(f.Task.file("outcome"))
	switch {
	case refused && row == 0:
		return &refusal, nil
	case cutShort:
		e := p.Locate(f.Task.Chunk, -1, "")
		e.Code, e.Message, e.Detail = "38000", "the pgchute process ended before its chunk was complete", cmp.Or(f.Detail, f.Message)
		return newReport(e.WithHint("It may have been killed, or found base/pgsql_tmp full. The server log has any message that it left.")), nil
	case row == 0 && !blame.IsAboutRows(f.Code):
		return &f.report, nil
	}
	if f.Tolerant {
		row = -1
	}
	e := p.Locate(lane.Chunk, row, cmp.Or(column, f.Column))
	return f.at(e), nil
}

// at returns the server's error with a place added.
func (f *failure) at(place *preprocess.Error) *report {
	place.Code, place.Message = f.Code, f.Message
	place.Detail, place.Hint = strings.TrimSpace(f.Detail+" "+place.Detail), cmp.Or(place.Hint, f.Hint)
	r := newReport(place)
	r.Constraint = f.Constraint
	return r
}
