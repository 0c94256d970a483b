package client

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/pgchute/pgchute/cmd/internal/aside"
	"github.com/pgchute/pgchute/preprocess"
)

// task is one chunk to load. Numbers rise in the order of the input.
type task struct {
	number int
	chunk  preprocess.Chunk
	room   *int64
	care   aside.Care

	// The rest is the outcome. care then becomes the advice for the next task.
	worker  *worker
	tally   tally
	rejects []reject
	notices []string
	err     error
}

var errEnd = errors.New("end of the input")

// cut sends the tasks, and last of all one with an error, which may be errEnd.
func (a *attempt) cut(ctx context.Context, tasks chan<- *task) {
	defer close(tasks)
	cutter := a.plan.NewCutter(len(a.workers))
	defer cutter.Close()
	for number := 0; ; number++ {
		chunk, err := cutter.Next()
		if errors.Is(err, io.EOF) {
			err = errEnd
		}
		select {
		case tasks <- &task{number: number, chunk: chunk, err: err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// dispatch deals the chunks to the workers. After a failure only earlier
// tasks go on, so that the error returned is the first in the input.
func (a *attempt) dispatch(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	tasks, finished, verdict := make(chan *task), make(chan *task, len(a.workers)), make(chan error, 1)
	go a.cut(ctx, tasks) // not awaited, as it may be waiting for a pipe
	over := make(chan struct{})
	if len(a.workers) > 1 {
		wg.Go(func() { verdict <- a.watch(ctx, over) })
	}
	defer func() {
		if close(over); err != nil {
			stop()
		}
		wg.Wait()
		stop()
	}()

	idle, running := slices.Clone(a.workers), map[int]bool{}
	cutoff, failure, care := math.MaxInt, error(nil), aside.Direct
	for cutoff == math.MaxInt || len(running) > 0 && slices.Min(slices.Collect(maps.Keys(running))) < cutoff {
		next := tasks
		if len(idle) == 0 || cutoff < math.MaxInt {
			next = nil
		}
		var t *task
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-verdict:
			if failure == nil || errors.Is(failure, errEnd) {
				failure = err
			}
			return failure
		case t = <-next:
			if t == nil {
				return ctx.Err()
			}
			if t.err == nil {
				t.worker, t.room, t.care, idle, running[t.number] = idle[0], a.room(), care, idle[1:], true
				wg.Go(func() {
					t.err = t.worker.load(ctx, t)
					finished <- t
				})
				continue
			}
		case t = <-finished:
			delete(running, t.number)
		}
		if t.err == nil {
			idle, care = append(idle, t.worker), t.care
			if err := a.accept(t); err != nil {
				return err
			}
		} else if t.number < cutoff {
			cutoff, failure = t.number, t.err
		}
	}
	if errors.Is(failure, errEnd) {
		return nil
	}
	return failure
}

func (a *attempt) accept(t *task) error {
	for _, notice := range t.notices {
		a.Notify(notice)
	}
	a.total.add(t.tally)
	return errors.Join(a.rejects.addChunk(t.number, t.rejects), a.overrun(false))
}
