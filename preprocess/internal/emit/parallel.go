package emit

import (
	"cmp"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// A Stream converts on several cores if it has enough input. Beyond a few, the one COPY that reads it is the limit.
const (
	mostWorkers = 4
	taskSize    = 2 << 20
	// taskBuffers bounds what a task may write ahead of its turn.
	taskBuffers = 32
)

// parallelism returns how many goroutines should convert p.
func parallelism(p *plan.Plan) int {
	piped := slices.ContainsFunc(p.Files, func(f plan.Entry) bool { return !f.Source.Stored() })
	if piped || split.WorkLeft(p, split.Cursor{}) < 2*int64(cmp.Or(p.Options.ChunkSize, taskSize)) {
		return 1
	}
	return min(runtime.GOMAXPROCS(0), mostWorkers)
}

// pipeline converts chunks side by side, and has their output written in the order of the input.
//
//	Splitter --> a goroutine for each task --> task.full --> the Stream's writer
//	                      ^-------------------- spare <----------+
type pipeline struct {
	tasks chan *task    // in the order of the input
	spare chan []byte   // buffers that have been written out
	stop  chan struct{} // closed when no more output is wanted
}

// task is one chunk of a pipeline. Its emitter's output goes to full, which is closed once err is set.
type task struct {
	emitter
	pipeline *pipeline
	full     chan []byte
	err      error
}

var errAbandoned = errors.New("the output is no longer wanted")

// Swap implements swapper.
func (t *task) Swap(full []byte) ([]byte, error) {
	select {
	case t.full <- full:
	case <-t.pipeline.stop:
		return full[:0], errAbandoned
	}
	select {
	case empty := <-t.pipeline.spare:
		return empty, nil
	default:
		return make([]byte, 0, cap(full)), nil
	}
}

func (t *task) Write(p []byte) (int, error) {
	_, err := t.Swap(slices.Clone(p))
	return len(p), err
}

// emitInParallel does for all of e's plan what e.emit does for a chunk.
func (e *emitter) emitInParallel(workers int, text bool) error {
	// One task is being written out, and the others wait in line.
	pl := &pipeline{
		tasks: make(chan *task, workers),
		spare: make(chan []byte, taskBuffers*(workers+1)),
		stop:  make(chan struct{}),
	}
	defer close(pl.stop)
	go pl.startTasks(e.plan.Clone(), text)
	for t := range pl.tasks {
		for buf := range t.full {
			if _, err := e.out.Write(buf); err != nil {
				return err
			}
			select {
			case pl.spare <- buf[:0]:
			default:
			}
		}
		e.declined = t.declined
		e.outcome.Notices = append(e.outcome.Notices, t.outcome.Notices...)
		if t.err != nil {
			return t.err
		}
	}
	return nil
}

// startTasks cuts p, which it changes, and starts each task once there is room for it in line.
func (pl *pipeline) startTasks(p *plan.Plan, text bool) {
	defer close(pl.tasks)
	p.Options.ChunkSize = cmp.Or(p.Options.ChunkSize, taskSize)
	if p.Target != nil {
		p.Target = new(*p.Target)
		p.Target.OneStatement = false // all chunks go into one COPY anyway
	}
	splitter := split.New(p, 1)
	defer splitter.Close()
	for {
		chunk, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		chunk.Text = text
		t := &task{pipeline: pl, full: make(chan []byte, taskBuffers), err: err}
		t.emitter = emitter{plan: p.Clone(), out: t, columnsOf: plan.File.OutputColumns}
		select {
		case pl.tasks <- t:
		case <-pl.stop:
			return
		}
		if err != nil {
			close(t.full)
			return
		}
		go func() {
			defer close(t.full)
			t.err = errors.Join(t.emit(chunk), t.flush())
		}()
	}
}
