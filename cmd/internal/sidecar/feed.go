package sidecar

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/pgchute/pgchute/preprocess"
)

// The step feed runs beside the workers, and cuts all the tasks of a load that has a preprocess.Feeder.
// The step take hands them to the SQL helpers.
//
//	feed --writes--> piece.N, and then task.N --> take --> the queue --> emit, which reads piece.N
//	  ^                                                                    |
//	  +-- waits while too many are there <-- take removes both <-- accepted
const (
	taskKind  = "task"
	pieceKind = "piece"
)

const (
	// roomInterval is how often the feeder looks for room, and taskInterval how often take looks for a task.
	roomInterval = 10 * time.Millisecond
	taskInterval = 2 * time.Millisecond
	// takePatience is how long take waits. The SQL helpers watch for nothing meanwhile.
	takePatience = 100 * time.Millisecond
	// callerInterval is how often the feeder makes sure that its load is still there.
	callerInterval = 100 * time.Millisecond
)

var errAbandoned = errors.New("the load has ended before its input")

// feed returns once it has cut the last task, or its load has gone.
//
// The session that runs it waits for its output, and so cannot notice by itself that the caller has gone.
func feed(dir folder, argument string) error {
	ended := make(chan error, 1)
	go func() { ended <- cutAllTasks(dir, argument) }()
	for tick := time.Tick(callerInterval); ; {
		select {
		case err := <-ended:
			return err
		case <-tick:
			if dir.isOrphaned() || !dir.has("plan") {
				return errors.Join(errAbandoned, dir.remove())
			}
		}
	}
}

func cutAllTasks(dir folder, argument string) error {
	var at position
	if err := json.Unmarshal([]byte(argument), &at); err != nil {
		return err
	}
	p, err := dir.loadPlan()
	if err != nil {
		return err
	}
	feeder := p.NewFeeder(at.Workers, at.CommitsChunks)
	if feeder == nil {
		return errors.New("the plan has no file to feed")
	}
	defer feeder.Close()

	c := cutter{plan: p}
	var open []string // the files of the tasks that have not been accepted
	for !feeder.Done() {
		// Each worker has one task to load and one to follow it, and one more is being cut.
		open = dir.awaitFewer(open, 2*at.Workers+1)
		t := task{Number: at.Number}
		chunk, err := feeder.Next(dir.path(t.file(pieceKind)))
		if _, inInput := errors.AsType[*preprocess.Error](err); inInput {
			return err
		} else if err != nil {
			return unwritable(err)
		}
		q := queue{Tasks: []task{c.newTask(at, chunk)}}
		at.Number++
		if !feeder.Done() {
			q.Next = &at
		}
		if err := dir.save(t.file(taskKind), q); err != nil {
			return err
		}
		open = append(open, t.file(taskKind))
	}
	return nil
}

// awaitFewer waits until fewer than limit of the named files are left, and returns those.
func (f folder) awaitFewer(names []string, limit int) []string {
	for {
		names = slices.DeleteFunc(names, func(name string) bool { return !f.has(name) })
		if len(names) < limit {
			return names
		}
		time.Sleep(roomInterval)
	}
}

// take removes the files of accepted tasks, and answers with the feeder's next tasks, of which there may be none yet.
func take(dir folder, argument string) (queue, error) {
	var r struct {
		Next     position `json:"next"`
		Accepted []int    `json:"accepted"`
	}
	if err := json.Unmarshal([]byte(argument), &r); err != nil {
		return queue{}, err
	}
	for _, number := range r.Accepted {
		t := task{Number: number}
		_ = os.Remove(dir.path(t.file(pieceKind))) // not every task has one
		if err := os.Remove(dir.path(t.file(taskKind))); err != nil {
			return queue{}, unwritable(err)
		}
	}

	q := queue{Tasks: []task{}, Next: &r.Next}
	deadline := time.Now().Add(takePatience)
	for q.Next != nil && len(q.Tasks) < r.Next.Workers {
		var one queue
		t := task{Number: q.Next.Number}
		err := dir.load(t.file(taskKind), &one)
		switch {
		case err == nil:
			q.Tasks = append(q.Tasks, one.Tasks...)
			q.Next = one.Next
		case !errors.Is(err, fs.ErrNotExist):
			return q, err
		case len(q.Tasks) > 0 || time.Now().After(deadline):
			return q, nil
		default:
			time.Sleep(taskInterval)
		}
	}
	return q, nil
}
