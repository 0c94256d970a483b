package sidecar

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pgchute/pgchute/cmd/internal/aside"
	"github.com/pgchute/pgchute/preprocess"
)

// order asks for one COPY of a task.
type order struct {
	task
	Load     int64 `json:"load"`
	Care     int   `json:"care"`
	Tolerant bool  `json:"tolerant"`
	// Room is how many more rejects the load allows, or nil for any number.
	Room *int64 `json:"room"`
}

// outcome is how an emit ended. Its absence means that the process did not get that far.
type outcome struct {
	Rows    int64             `json:"rows"`
	Skipped int64             `json:"skipped"`
	Rest    *preprocess.Chunk `json:"rest,omitempty"`
	Sums    []preprocess.Sum  `json:"sums,omitempty"`
	Notices []string          `json:"notices,omitempty"`
	// Inputs is set if the chunk was all of the only file, which spares a start for the step finish.
	Inputs []input `json:"inputs,omitempty"`
	// Pages counts the full pages of records set aside, each in a file. Page has those that follow.
	Pages int            `json:"pages"`
	Page  []aside.Record `json:"page,omitempty"`
}

type emitter struct {
	order
	dir      folder
	encoding string
	page     aside.Page
	pages    int
}

// emit returns an error whenever the data is incomplete, since only the exit status can fail the COPY.
// It leaves its outcome as a ready answer, which SQL reads without starting this binary again.
func emit(dir folder, argument, encoding string, stdout io.Writer) error {
	e := emitter{dir: dir, encoding: encoding}
	p, err := dir.loadPlan()
	if err := errors.Join(err, json.Unmarshal([]byte(argument), &e.order)); err != nil {
		return err
	}
	_ = os.Remove(dir.path(e.file("outcome"))) // of an earlier lane or try, if any
	_ = os.Remove(dir.path(e.file("refusal")))
	m := meter{dir: dir, name: e.file("progress"), progress: progress{Load: e.Load, Chunk: e.Chunk}}
	manner := aside.Care(e.Care).Manner(e.Number, e.Tolerant, e.setAside)
	manner.Progress = m.report
	e.page = aside.Page{Columns: p.Columns(e.Chunk), Encoding: encoding, Room: e.Room}
	if err := m.save(); err != nil {
		return err
	}
	result := p.Emit(stdout, e.Chunk, manner)
	// With more rejects than there is room for, the load fails once they are judged.
	if result.Error != nil && !e.page.Overflows() {
		return errors.Join(result.Error, dir.save(e.file("refusal"), newReport(result.Error)))
	}
	o := outcome{
		Rows: result.Rows, Skipped: result.Skipped, Rest: result.Rest, Sums: result.Sums, Notices: result.Notices,
		Pages: e.pages, Page: e.page.Take(),
	}
	if files, bytes := p.Size(); files == 1 && result.Sums != nil && p.Weight(e.Chunk) == bytes {
		o.Inputs = inputsOf(p, result.Sums)
	}
	m.Sums = result.Sums
	return errors.Join(m.save(), e.leave(e.file("outcome"), o))
}

func (e *emitter) setAside(record *preprocess.Aside) error {
	full, err := e.page.Add(record)
	if err != nil || !full {
		return err
	}
	e.pages++
	return e.leave(fmt.Sprintf("%s.%d", e.file("page"), e.pages), outcome{Page: e.page.Take()})
}

func (e *emitter) leave(name string, o outcome) error {
	line, err := AnswerLine(o, e.encoding)
	if err != nil {
		return err
	}
	return e.dir.write(name, line)
}
