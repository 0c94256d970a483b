package sidecar

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pgchute/pgchute/cmd/internal/deferred"
	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// emitRequest asks for the data of one COPY of a task.
type emitRequest struct {
	task
	Load     int64        `json:"load"`
	Level    policy.Level `json:"level"`
	Tolerant bool         `json:"tolerant"`
	// ErrorBudget is how many more rejects the load allows, or nil for any number.
	ErrorBudget *int64 `json:"error_budget"`
}

// emitAnswer is type pgchute._emit_answer. Its absence means that the process did not get to its end.
type emitAnswer struct {
	Rows    int64             `json:"rows"`
	Skipped int64             `json:"skipped"`
	Rest    *preprocess.Chunk `json:"rest,omitempty"`
	Pages   int               `json:"pages"`
	Page    []deferred.Record `json:"page,omitempty"`
	Large   bool              `json:"large,omitempty"`
	Sums    []share           `json:"sums,omitempty"`
	// Inputs is set if the chunk was all of the only file, which spares a start for the step finish.
	Inputs  []input  `json:"inputs,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// orderKind names the files that say, for a file of the input, whether its dates have the day or the month first.
const orderKind = "order"

type emitter struct {
	emitRequest
	dir      folder
	encoding string
	page     deferred.Page
	pages    int
}

// emit returns an error whenever the data is incomplete, since only the exit status can fail the COPY.
// It leaves its answer ready in the folder, where SQL reads it without starting this binary again.
func emit(dir folder, argument, encoding string, stdout io.Writer) error {
	e := emitter{dir: dir, encoding: encoding}
	if err := json.Unmarshal([]byte(argument), &e.emitRequest); err != nil {
		return err
	}
	p, whole, err := dir.loadPlanFor(e.Chunk)
	if err != nil {
		return err
	}
	// An earlier COPY of this task may have left these.
	_ = os.Remove(dir.path(e.file("outcome")))
	_ = os.Remove(dir.path(e.file("refusal")))
	m := meter{dir: dir, task: &e.task, counts: counts{Load: e.Load}}
	if err := m.save(nil); err != nil {
		return errors.Join(err, writeNoRows(stdout, e.Chunk))
	}

	large := &growingFile{path: dir.path(e.file("large"))}
	e.page = deferred.Page{Columns: p.Columns(e.Chunk), Encoding: encoding, ErrorBudget: e.ErrorBudget, Large: large}
	manner := e.Level.Manner(e.Number, e.Tolerant, e.deferRecord)
	manner.Progress = m.report
	// Without this file, or with one that two emitters wrote at once, the order is only proved again.
	orderFile := fmt.Sprintf("%s.%d", orderKind, e.Chunk.File)
	_ = dir.load(orderFile, &manner.ProvedOrder)
	outcome := p.Emit(stdout, e.Chunk, manner)
	if outcome.ProvedOrder != nil {
		_ = dir.save(orderFile, outcome.ProvedOrder)
	}
	hasLarge, err := e.page.EndLarge()
	if err := errors.Join(err, large.close()); err != nil {
		return err
	}
	// Past the error budget the COPY ends cleanly, and the load fails once the rejects are recorded.
	if outcome.Error != nil && !e.page.OverBudget() {
		return errors.Join(dir.save(e.file("refusal"), NewReport(outcome.Error)), outcome.Error)
	}

	shares := sharesOf(outcome)
	answer := emitAnswer{
		Rows: outcome.Rows, Skipped: outcome.Skipped, Rest: outcome.Rest, Sums: shares, Notices: outcome.Notices,
		Pages: e.pages, Page: e.page.Take(), Large: hasLarge,
	}
	files, bytes := p.Size()
	if whole && files == 1 && outcome.Sums != nil && p.Weight(e.Chunk) == bytes {
		answer.Inputs = inputsOf(p, shares, e.Tolerant)
	}
	return errors.Join(m.save(shares), e.leave(e.file("outcome"), answer))
}

// writeNoRows writes the data of an empty COPY. The server looks at the exit status only after well-formed data.
func writeNoRows(stdout io.Writer, chunk preprocess.Chunk) error {
	const (
		header  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // no flags, no extension
		trailer = "\xff\xff"
	)
	if chunk.Text {
		return nil
	}
	_, err := io.WriteString(stdout, header+trailer)
	return err
}

func (e *emitter) deferRecord(record *preprocess.Aside) error {
	full, err := e.page.Add(record)
	if err != nil || !full {
		return err
	}
	e.pages++
	return e.leave(fmt.Sprintf("%s.%d", e.file("page"), e.pages), emitAnswer{Page: e.page.Take()})
}

func (e *emitter) leave(name string, answer emitAnswer) error {
	line, err := answerLine(answer, e.encoding)
	if err != nil {
		return err
	}
	return e.dir.write(name, line)
}
