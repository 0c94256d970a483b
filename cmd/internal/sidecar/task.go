package sidecar

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pgchute/pgchute/preprocess"
)

// task is one COPY. Numbers rise in the order of the input.
type task struct {
	Number  int              `json:"number"`
	Chunk   preprocess.Chunk `json:"chunk"`
	Columns []string         `json:"columns"`
}

// position is where the next queue starts.
type position struct {
	Cursor  preprocess.Cursor `json:"cursor"`
	Number  int               `json:"number"`
	Workers int               `json:"workers"`
}

type queue struct {
	Tasks []task    `json:"tasks"`
	Next  *position `json:"next,omitempty"`
}

// Cutting stays only a little ahead of the workers, so that they find the input still in the page cache.
const (
	queueBytes = 24 << 20
	queueTasks = 64
)

// fill cuts a task for each worker, and after the first time more if they are small.
func fill(p *preprocess.Plan, at position) (q queue, err error) {
	first := at.Number == 0
	for ahead := int64(0); !p.Done(at.Cursor); at.Number++ {
		if len(q.Tasks) >= at.Workers && (first || ahead >= queueBytes || len(q.Tasks) >= queueTasks) {
			q.Next = &at
			break
		}
		chunk, err := p.Split(&at.Cursor, at.Workers)
		if err != nil {
			return q, err
		}
		q.Tasks = append(q.Tasks, task{Number: at.Number, Chunk: chunk, Columns: p.Columns(chunk)})
		ahead += chunk.End - chunk.Start
	}
	return q, nil
}

func split(dir folder, argument string) (queue, error) {
	var at position
	p, err := dir.loadPlan()
	if err := errors.Join(err, json.Unmarshal([]byte(argument), &at)); err != nil {
		return queue{}, err
	}
	return fill(p, at)
}

// outcome is how an emit ended. Its absence means that the process did not get that far.
type outcome struct {
	Rows    int64    `json:"rows"`
	Skipped int64    `json:"skipped"`
	Rest    *task    `json:"rest,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// file names one of a task's files. The two lanes of a chunk share its number.
func (t *task) file(kind string) string { return fmt.Sprintf("%s.%d.%t", kind, t.Number, t.Chunk.Text) }

// emit returns an error whenever the data is incomplete, since only the exit status can fail the COPY.
// It leaves its outcome as a ready answer, which SQL reads without starting this binary again.
func emit(dir folder, argument, encoding string, stdout io.Writer) error {
	var t task
	p, err := dir.loadPlan()
	if err := errors.Join(err, json.Unmarshal([]byte(argument), &t)); err != nil {
		return err
	}
	result := p.Emit(stdout, t.Chunk, preprocess.Manner{})
	if result.Error != nil {
		return errors.Join(result.Error, dir.save(t.file("refusal"), newReport(result.Error)))
	}
	o := outcome{Rows: result.Rows, Skipped: result.Skipped, Notices: result.Notices}
	if result.Rest != nil {
		o.Rest = &task{Number: t.Number, Chunk: *result.Rest, Columns: p.Columns(t.Chunk)}
	}
	line, err := answerLine(o, encoding)
	if err != nil {
		return err
	}
	return os.WriteFile(dir.path(t.file("outcome")), line, 0o600)
}
