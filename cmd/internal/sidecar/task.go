package sidecar

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pgchute/pgchute/preprocess"
)

// task is one chunk to load: type pgchute._task, which explains the fields.
type task struct {
	Number  int              `json:"number"`
	Chunk   preprocess.Chunk `json:"chunk"`
	Columns []string         `json:"columns"`
	Bytes   int64            `json:"bytes"`
	Run     int              `json:"run"`
	Paths   map[int]string   `json:"paths,omitempty"`
}

// file names one of a task's files. Each emit for the task replaces them.
func (t *task) file(kind string) string { return fmt.Sprintf("%s.%d", kind, t.Number) }

// position is where the next queue starts.
type position struct {
	Cursor  preprocess.Cursor `json:"cursor"`
	Number  int               `json:"number"`
	Workers int               `json:"workers"`
	// WithPaths asks for each task's Run and Paths.
	WithPaths bool `json:"with_paths"`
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
	q := queue{Tasks: []task{}}
	first := at.Cursor == preprocess.Cursor{}
	var ahead int64
	for !p.Done(at.Cursor) {
		if len(q.Tasks) >= at.Workers && (first || ahead >= queueBytes || len(q.Tasks) >= queueTasks) {
			q.Next = &at
			break
		}
		chunk, err := p.Split(&at.Cursor, at.Workers)
		if err != nil {
			return q, err
		}
		t := task{Number: at.Number, Chunk: chunk, Columns: p.Columns(chunk), Bytes: p.Weight(chunk)}
		q.Tasks = append(q.Tasks, t)
		at.Number++
		ahead += chunk.End - chunk.Start
	}
	if at.WithPaths {
		q.addPaths(p)
	}
	return q, nil
}

func (q queue) addPaths(p *preprocess.Plan) {
	runs, inputs := p.Runs(), p.Inputs()
	for i := range q.Tasks {
		t := &q.Tasks[i]
		t.Run = slices.IndexFunc(runs, func(r preprocess.Run) bool { return t.Chunk.File <= r.Last })
		t.Paths = map[int]string{}
		for file := t.Chunk.File; file <= t.Chunk.Through; file++ {
			t.Paths[file] = inputs[file].Path
		}
	}
}

func split(dir folder, argument string) (queue, error) {
	var at position
	if err := json.Unmarshal([]byte(argument), &at); err != nil {
		return queue{}, err
	}
	p, err := dir.loadPlan()
	if err != nil {
		return queue{}, err
	}
	return fill(p, at)
}
