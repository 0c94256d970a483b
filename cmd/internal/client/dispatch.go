package client

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// task is one chunk to load. Numbers rise in the order of the input.
type task struct {
	number      int
	chunk       preprocess.Chunk
	errorBudget *int64
	level       policy.Level
	worker      *worker

	// The rest is the outcome. level then becomes that of the next task.
	findings findings
	read     preprocess.Outcome // of the emit that reached the end of the chunk
	rejects  backlog
	notices  []string
	err      error
}

func (t *task) overBudget() bool {
	return t.errorBudget != nil && t.findings.Counters.Rejected > *t.errorBudget
}

var errEnd = errors.New("end of the input")

// cut sends the tasks, and last of all one with an error, which may be errEnd.
func (a *attempt) cut(ctx context.Context, tasks chan<- *task) {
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

// dispatch deals the chunks to the workers, under the eyes of the watchdog.
func (a *attempt) dispatch(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := dispatcher{
		attempt:  a,
		tasks:    make(chan *task),
		finished: make(chan *task, len(a.workers)),
		alarm:    make(chan error, 1),
		idle:     slices.Clone(a.workers),
		level:    a.policy.FirstLevel,
	}
	a.readers.Go(func() { a.cut(ctx, d.tasks) })
	over := make(chan struct{})
	if len(a.workers) > 1 {
		d.goroutines.Go(func() { d.alarm <- a.watch(ctx, over) })
	}
	err := d.deal(ctx)
	close(over)
	if err != nil {
		cancel()
	}
	d.goroutines.Wait()
	return err
}

type dispatcher struct {
	*attempt
	tasks, finished chan *task
	alarm           chan error // the watchdog's verdict
	goroutines      sync.WaitGroup

	idle    []*worker
	running []*task // in the order of the input
	level   policy.Level
	// stop is the earliest task that has an error, which at the end of the input is errEnd.
	stop *task
}

// deal returns once no task before stop is running, so that its error is the first in the input.
func (d *dispatcher) deal(ctx context.Context) error {
	for d.stop == nil || len(d.running) > 0 && d.running[0].number < d.stop.number {
		var next chan *task // nil never delivers
		if len(d.idle) > 0 && d.stop == nil {
			next = d.tasks
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case verdict := <-d.alarm:
			return d.failureOr(verdict)
		case t := <-next:
			if t.err != nil {
				d.stop = t
			} else {
				d.start(ctx, t)
			}
		case t := <-d.finished:
			if err := d.accept(t); err != nil {
				return err
			}
		}
	}
	return d.failureOr(nil)
}

// failureOr returns the error of the task that failed, or else err.
func (d *dispatcher) failureOr(err error) error {
	if d.stop == nil || errors.Is(d.stop.err, errEnd) {
		return err
	}
	return d.stop.err
}

func (d *dispatcher) start(ctx context.Context, t *task) {
	t.worker = d.idle[0]
	t.errorBudget = d.policy.ErrorBudget(d.total)
	t.level = d.level
	t.rejects.overflow = &t.worker.overflow
	d.idle = d.idle[1:]
	d.running = append(d.running, t)
	d.goroutines.Go(func() {
		t.err = t.worker.load(ctx, t)
		d.finished <- t
	})
}

// accept counts a task that has finished. It fails if the load must stop at once.
func (d *dispatcher) accept(t *task) error {
	d.running = slices.DeleteFunc(d.running, func(each *task) bool { return each == t })
	// Where no bad row is allowed, the retry levels only serve to find the first.
	if t.err == nil && !d.policy.AllowsRejects() {
		t.err = d.checkBudget(t.findings.Counters)
	}
	if t.err != nil {
		if d.stop == nil || t.number < d.stop.number {
			d.stop = t
		}
		return nil
	}
	d.idle = append(d.idle, t.worker)
	d.level = t.level
	for _, notice := range t.notices {
		if d.told.IsNew(notice) {
			d.Notify(notice)
		}
	}
	d.countFiles(t)
	d.total.Add(t.findings.Counters)
	return errors.Join(d.rejects.addChunk(t.number, &t.rejects), d.checkCounts(false))
}
