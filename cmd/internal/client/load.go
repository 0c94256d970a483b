package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// Request is a load of files that this process reads.
type Request struct {
	DSN, Table string
	Sources    []string
	Options    preprocess.Options
	Arguments  policy.Arguments
	// Workers is nil to leave the number of connections open. FixedChunks says that Options fix the size of chunks.
	Workers     *int
	FixedChunks bool
	// Create makes the table, if it is missing, from inferred types.
	Create bool
	// DryRun loads an empty copy of the table, rejects any number of bad rows, and rolls back.
	DryRun bool
	// Rejects is the file for bad records. Without one, they go to Notify.
	Rejects string
	Notify  func(notice string)
	// Meter is kept up to date while the load runs.
	Meter *Meter

	policy     policy.Policy
	updates    bool              // the load that a dry run stands for would update rows
	merging    *policy.Arguments // the arguments as given, if planning is to check that each file has the key
	spool      string            // a folder for copies of the pipes, if they may have to be read twice
	committing *atomic.Bool      // a COMMIT may have been sent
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
	RowsDeleted  int64    `json:"rows_deleted"`
	RejectFiles  []string `json:"reject_files,omitempty"`
	// FilesSkipped counts those of ByFile that were left out for an error. Files does not count them.
	FilesSkipped int          `json:"files_skipped,omitempty"`
	ByFile       []FileResult `json:"by_file,omitempty"`
}

// Load stores all of the rows or none, unless its error has code Interrupted.
// If ctx ends, it returns within seconds, and may leave goroutines that wait for a pipe.
// A commit that has begun by then is given time to finish.
func Load(ctx context.Context, r Request) (result Result, err error) {
	result.Table = r.Table
	r.policy, err = policy.Decide(r.Arguments, r.Workers, policy.AsFlag)
	if err != nil {
		return result, err
	}
	if r.Options, err = r.policy.Reading(r.Options); err != nil {
		return result, err
	}
	if r.policy.Keyed && (r.DryRun || r.Arguments.OnFileError == "skip") {
		r.merging = new(r.Arguments)
	}
	if r.DryRun {
		if err := r.becomeDryRun(); err != nil {
			return result, err
		}
	}
	// Of several downloads, one that had to wait for its turn might be cut off.
	downloads := slices.ContainsFunc(r.Sources, isOnTheWeb)
	mayReadTwice := r.policy.Replaces || r.policy.Rebuilds
	if mayReadTwice && (downloads || hasPipe(r.Sources)) || downloads && len(r.Sources) > 1 {
		r.spool, err = os.MkdirTemp("", "pgchute-")
		if err != nil {
			return result, fromServer(err)
		}
		defer os.RemoveAll(r.spool)
	}
	pipes := &preprocess.Pipes{}
	result, err = loadOrAbandon(ctx, r, pipes)
	cancelled := ctx.Err() != nil
	if !cancelled { // otherwise a read may still be waiting
		pipes.Close()
	}
	switch {
	case err == nil:
		r.adviseOnRejects(result)
		return result, nil
	case cancelled && isRolledBack(err):
		return result, &preprocess.Error{Code: "57014", Message: "cancelled; nothing was loaded"}
	}
	failure := fromServer(err)
	if failure.Code == connectionLost {
		failure.Message += "; nothing was loaded"
	}
	return result, failure
}

// adviseOnRejects warns against loading the mended rejects in a mode that would leave only them in the table.
func (r *Request) adviseOnRejects(result Result) {
	if !r.policy.Supersedes || len(result.RejectFiles) == 0 {
		return
	}
	mode := "append"
	if r.policy.Keyed {
		mode = "upsert"
	}
	r.Notify(fmt.Sprintf("load the mended rejects with --mode %s, since mode %s would remove all other rows",
		mode, r.Arguments.Mode))
}

// isRolledBack reports whether err is a failure that has left no row in the table.
func isRolledBack(err error) bool { return err != nil && fromServer(err).Code != Interrupted }

// loadOrAbandon does not wait for a cancelled load that is stuck, if that can no longer commit.
func loadOrAbandon(ctx context.Context, r Request, pipes *preprocess.Pipes) (Result, error) {
	r.committing = new(atomic.Bool)
	result := Result{Table: r.Table}
	done := make(chan error, 1)
	go func() { done <- createAndLoad(ctx, r, pipes, &result) }()
	patient, stop := linger(ctx, rollbackGrace)
	defer stop()
	select {
	case err := <-done:
		return result, err
	case <-patient.Done():
	}
	if !r.committing.Load() {
		return Result{Table: r.Table}, ctx.Err()
	}
	err := <-done
	return result, err
}

func createAndLoad(ctx context.Context, r Request, pipes *preprocess.Pipes, result *Result) (err error) {
	undo := func() {}
	if r.Create && !r.DryRun {
		undo, err = create(ctx, &r, pipes)
		if err != nil {
			return err
		}
	}
	err = runAttempts(ctx, r, pipes, result)
	if isRolledBack(err) {
		undo()
	}
	return err
}

// runAttempts starts over at most once on one connection, and at most once with the indexes and keys in place.
func runAttempts(ctx context.Context, r Request, pipes *preprocess.Pipes, result *Result) error {
	for again := false; ; again = true {
		a := attempt{Request: r, pipes: pipes, again: again}
		err := a.run(ctx, result)
		why, restarts := errors.AsType[restart](err)
		switch {
		case restarts:
			r.Notify("starting over on one connection, because " + string(why))
			r.Workers = new(1)
		case isBrokenKey(err) && !r.Arguments.KeysFirst:
			if err := r.putKeysFirst(err); err != nil {
				return err
			}
		default:
			return err
		}
		if err := a.awaitReaders(ctx); err != nil {
			return err
		}
	}
}
