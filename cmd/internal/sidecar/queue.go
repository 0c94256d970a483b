package sidecar

import (
	"encoding/json"
	"fmt"

	"github.com/pgchute/pgchute/preprocess"
)

// queue is type pgchute._queue. Next is nil if no task follows these.
// Feed is set if workers are to take the tasks of a feeder instead. These then serve a load in one session.
type queue struct {
	Tasks []task    `json:"tasks"`
	Next  *position `json:"next,omitempty"`
	Feed  *position `json:"feed,omitempty"`
}

// Cutting stays only a little ahead of the workers, so that they find the input still in the page cache.
const (
	queueBytes = 24 << 20
	queueTasks = 64
)

// cutter makes the queues of one step.
type cutter struct {
	plan *preprocess.Plan
	// read counts the bytes of input that it took to find boundaries. Chunks of whole files take none.
	read int64
	// inputs are listed once, when first needed.
	inputs []preprocess.Input
}

// fill cuts a task for each worker, and after the first time more if they are small.
func (c *cutter) fill(at position) (queue, error) {
	p := c.plan
	q := queue{Tasks: []task{}}
	first := at.Cursor == preprocess.Cursor{}
	for !p.Done(at.Cursor) {
		if len(q.Tasks) >= at.Workers && (first || c.read >= queueBytes || len(q.Tasks) >= queueTasks) {
			q.Next = &at
			break
		}
		chunk, err := p.Split(&at.Cursor, at.Workers)
		if err != nil {
			return q, err
		}
		q.Tasks = append(q.Tasks, c.newTask(at, chunk))
		at.Number++
		c.read += chunk.End - chunk.Start
	}
	return q, nil
}

func (c *cutter) newTask(at position, chunk preprocess.Chunk) task {
	t := task{Number: at.Number, Chunk: chunk, Columns: c.plan.Columns(chunk), Bytes: c.plan.Weight(chunk)}
	if at.WithPaths {
		c.addPaths(&t)
	}
	return t
}

func (c *cutter) addPaths(t *task) {
	if c.inputs == nil {
		c.inputs = c.plan.Inputs()
	}
	t.Paths = map[int]string{}
	for file := t.Chunk.File; file <= t.Chunk.Through; file++ {
		t.Paths[file] = c.inputs[file].Path
	}
}

// readyQueue is a queue that was cut before it was asked for.
type readyQueue struct {
	From  position `json:"from"`
	Queue queue    `json:"queue"`
}

func queueFile(at position) string { return fmt.Sprintf("queue.%d", at.Number) }

// split answers with the queue at a position.
func split(dir folder, argument string) (queue, error) {
	var at position
	if err := json.Unmarshal([]byte(argument), &at); err != nil {
		return queue{}, err
	}
	var ready readyQueue
	if dir.load(queueFile(at), &ready) == nil && ready.From == at {
		return ready.Queue, nil
	}
	p, err := dir.loadPlan()
	if err != nil {
		return queue{}, err
	}
	c := cutter{plan: p}
	q, err := c.fill(at)
	if files, _ := p.Size(); err != nil || files <= fewFiles {
		return q, err
	}
	return q, c.cutAhead(dir, q.Next)
}

// cutAhead leaves further queues in the folder, as long as cutting reads little input.
// It spares a load of many small files from decoding the whole plan for each queue.
func (c *cutter) cutAhead(dir folder, at *position) error {
	for at != nil && c.read < queueBytes {
		q, err := c.fill(*at)
		if err != nil {
			break // the step that asks for this queue reports it, so that earlier faults come first
		}
		if err := dir.save(queueFile(*at), readyQueue{From: *at, Queue: q}); err != nil {
			return err
		}
		at = q.Next
	}
	return nil
}
