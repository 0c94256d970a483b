package sidecar

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pgchute/pgchute/preprocess"
)

// task is one chunk to load. Within a call, numbers rise in the order of the input.
type task struct {
	Number  int              `json:"number"`
	Chunk   preprocess.Chunk `json:"chunk"`
	Columns []string         `json:"columns"`
	Bytes   int64            `json:"bytes"`
	// Run is the position of the chunk's run, and Paths has its files by their position. Only a placed task has them.
	Run   int            `json:"run"`
	Paths map[int]string `json:"paths,omitempty"`
}

// file names one of a task's files. Each emit for the task replaces them.
func (t *task) file(kind string) string { return fmt.Sprintf("%s.%d", kind, t.Number) }

// position is where the next queue starts.
type position struct {
	Cursor  preprocess.Cursor `json:"cursor"`
	Number  int               `json:"number"`
	Workers int               `json:"workers"`
	Placed  bool              `json:"placed"`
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
func fill(p *preprocess.Plan, at position) (queue, error) {
	q, first := queue{Tasks: []task{}}, at.Cursor == preprocess.Cursor{}
	for ahead := int64(0); !p.Done(at.Cursor); at.Number++ {
		if len(q.Tasks) >= at.Workers && (first || ahead >= queueBytes || len(q.Tasks) >= queueTasks) {
			q.Next = &at
			break
		}
		chunk, err := p.Split(&at.Cursor, at.Workers)
		if err != nil {
			return q, err
		}
		q.Tasks = append(q.Tasks, task{Number: at.Number, Chunk: chunk, Columns: p.Columns(chunk), Bytes: p.Weight(chunk)})
		ahead += chunk.End - chunk.Start
	}
	if at.Placed {
		q.place(p)
	}
	return q, nil
}

func (q queue) place(p *preprocess.Plan) {
	runs, inputs := p.Runs(), p.Inputs()
	for i := range q.Tasks {
		t := &q.Tasks[i]
		t.Run, t.Paths = slices.IndexFunc(runs, func(r preprocess.Run) bool { return t.Chunk.File <= r.Last }), map[int]string{}
		for file := t.Chunk.File; file <= t.Chunk.Through; file++ {
			t.Paths[file] = inputs[file].Path
		}
	}
}

func split(dir folder, argument string) (queue, error) {
	var at position
	p, err := dir.loadPlan()
	if err := errors.Join(err, json.Unmarshal([]byte(argument), &at)); err != nil {
		return queue{}, err
	}
	return fill(p, at)
}
