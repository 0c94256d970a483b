package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/pgchute/pgchute/preprocess"
)

// Request is a load of local files.
type Request struct {
	DSN, Table string
	Sources    []string
	Options    preprocess.Options
	// Workers is 0 to leave the number of connections open. Sized says that Options fix the size of chunks.
	Workers int
	Sized   bool
	// Create makes the table, if it is missing, from inferred types.
	Create     bool
	AllowEmpty bool
	Mode       string
	Key        []string
	// MaxErrors is -1 for any number. MaxErrorPercent may be nil.
	MaxErrors       int64
	MaxErrorPercent *float64
	// Rejects is the file for bad records. Without one, they go to Notify.
	Rejects string
	Notify  func(notice string)
	// Meter is kept up to date while the load runs.
	Meter *Meter
}

// Result says what a load stored. Unless it succeeded, only Table and what concerns rejects are set.
type Result struct {
	Table        string   `json:"table"`
	Workers      int      `json:"workers"`
	Files        int      `json:"files"`
	Bytes        int64    `json:"bytes"`
	RowsRead     int64    `json:"rows_read"`
	RowsLoaded   int64    `json:"rows_loaded"`
	RowsUpdated  int64    `json:"rows_updated"`
	RowsSkipped  int64    `json:"rows_skipped"`
	RowsRejected int64    `json:"rows_rejected"`
	RejectFiles  []string `json:"reject_files,omitempty"`
}

// When a load is worth more than one connection.
const (
	mostWorkers    = 8
	bytesPerWorker = 2 << 20
	tinyLoad       = 64 << 10
)

// restart is the error of workers that have given up, and leave the load to one connection.
type restart string

func (r restart) Error() string { return string(r) }

func (r *Request) keyed() bool { return r.Mode == "upsert" || r.Mode == "insert_new" }

// limit returns how many rows may be bad, or nil for any number. A percentage alone sets no such limit.
func (r *Request) limit() *int64 {
	if r.MaxErrors < 0 || r.MaxErrors == 0 && r.MaxErrorPercent != nil {
		return nil
	}
	return &r.MaxErrors
}

func (r *Request) tolerant() bool { return r.limit() == nil || r.MaxErrors > 0 }

func (r *Request) check() error {
	switch percent := r.MaxErrorPercent; {
	case !slices.Contains([]string{"append", "truncate", "upsert", "insert_new"}, r.Mode):
		return fmt.Errorf("--mode must be append, truncate, upsert or insert_new, not %q", r.Mode)
	case r.Key != nil && !r.keyed():
		return errors.New("--key needs --mode upsert or insert_new")
	case r.MaxErrors < -1:
		return errors.New("--max-errors must be 0 or more, or -1 for any number")
	case percent != nil && !(*percent >= 0 && *percent <= 100):
		return errors.New("--max-error-percent must be from 0 to 100")
	}
	return nil
}

// Load stores all of the rows or none, unless its error has code Interrupted.
// Once it has begun to commit, it finishes even if ctx is cancelled.
func Load(ctx context.Context, r Request) (result Result, err error) {
	result.Table = r.Table
	if err := r.check(); err != nil {
		return result, &preprocess.Error{Code: "22023", Message: err.Error()}
	}
	if r.tolerant() {
		r.Options = r.Options.Tolerant()
	}
	pipes := &preprocess.Pipes{}
	defer func() {
		if ctx.Err() == nil { // otherwise a read may still be waiting
			pipes.Close()
		} else if err != nil && fromServer(err).Code != Interrupted {
			err = &preprocess.Error{Code: "57014", Message: "cancelled; nothing was loaded"}
		}
	}()
	if r.Create {
		var undo func()
		if undo, err = create(ctx, &r, pipes); err != nil {
			return result, fromServer(err)
		}
		defer func() {
			if err != nil && fromServer(err).Code != Interrupted {
				undo()
			}
		}()
	}
	err = (&attempt{Request: r, pipes: pipes}).run(ctx, &result)
	if why, ok := errors.AsType[restart](err); ok {
		r.Notify("starting over on one connection, because " + string(why))
		r.Workers = 1
		err = (&attempt{Request: r, pipes: pipes, again: true}).run(ctx, &result)
	}
	if err != nil {
		return result, fromServer(err)
	}
	return result, nil
}

// chooseWorkers may give a reason for choosing only one.
func (a *attempt) chooseWorkers() (workers int, serialReason string) {
	work := a.plan.Work()
	unknown := slices.ContainsFunc(a.plan.Inputs(), func(in preprocess.Input) bool {
		info, err := os.Stat(in.Path)
		return err != nil || !info.Mode().IsRegular()
	})
	workers = a.Workers
	if workers == 0 {
		if workers = min(mostWorkers, max(runtime.GOMAXPROCS(0), 2)); !a.Sized && !unknown {
			workers = min(workers, int(work/bytesPerWorker))
		}
	}
	switch {
	case workers < 2 || work < tinyLoad && !a.Sized && !unknown:
		return 1, ""
	case a.Mode == "truncate":
		return 1, "mode truncate keeps the old rows on failure, which takes one transaction"
	case a.keyed():
		return 1, "mode " + a.Mode + " merges from a temporary table"
	case a.table.serialReason != "":
		return 1, a.table.serialReason
	}
	return workers, ""
}

// interruptible returns early if ctx ends, and leaves do running, as it may be waiting for a pipe.
func interruptible[T any](ctx context.Context, do func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = do()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
