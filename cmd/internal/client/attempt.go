package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
)

// attempt is a load over one set of connections.
type attempt struct {
	Request
	pipes *preprocess.Pipes
	again bool // the user has had the plan's notices
	told  policy.Told

	id      int32 // of the advisory lock that the workers share
	table   table
	plan    *preprocess.Plan
	inputs  []preprocess.Input
	counts  []fileCounts // by the position of the input
	trial   *trial       // only in a dry run
	shaping *preprocess.Shaping
	workers []*worker
	watcher *worker  // runs the watchdog, and no task; only with several workers
	lead    *worker  // only with several workers in mode replace, where it is the watcher
	refresh *refresh // only in mode replace or with rebuild, once that has begun
	rejects *rejects
	total   policy.Counters
	busy    atomic.Int32   // workers that have a task
	readers sync.WaitGroup // goroutines that read the input, and outlast the attempt if a pipe keeps them waiting

	// watcherInUse is held by whoever uses the watcher while chunks are dealt.
	watcherInUse sync.Mutex
	// chunksRefused says that the watcher has failed to create the chunks of a hypertable.
	chunksRefused atomic.Bool

	// These are for a keyed mode.
	required       []string // as in preprocess.Selection
	runs           []preprocess.Run
	key            json.RawMessage
	sharedStage    *stage // nil unless several workers fill it
	ownSharedStage *stage // the one that may have been committed, even if it is not in use
	sawOtherStages bool   // other loads have shared stages, which they may have abandoned
}

func (a *attempt) run(ctx context.Context, result *Result) error {
	err := a.loadAndCommit(ctx, result)
	a.disconnect(ctx)
	a.dropSharedStages(ctx)
	if err != nil && a.lead != nil && a.refresh != nil {
		a.dropOwnTwin(ctx)
	}
	return a.trial.withRealName(a.refresh.withRealNames(err))
}

func (a *attempt) loadAndCommit(ctx context.Context, result *Result) error {
	if err := a.prepare(ctx); err != nil {
		return err
	}
	workers := len(a.workers)
	err := a.work(ctx)
	if _, again := errors.AsType[restart](err); again || isBrokenKey(err) {
		return err
	}
	// The rejects must be safe before the rows around them are committed.
	var saveErr error
	if a.policy.AllowsRejects() {
		result.RejectFiles, saveErr = a.rejects.save()
	}
	result.RowsRejected = a.total.Rejected
	if err := errors.Join(err, saveErr, ctx.Err()); err != nil {
		return err
	}
	if !a.DryRun {
		if err := a.commit(ctx); err != nil {
			return err
		}
	}
	result.ByFile = a.byFile()
	result.FilesSkipped = len(a.plan.Skipped())
	result.Files, result.Bytes = a.plan.Size()
	result.Workers = workers
	result.RowsRead = a.total.Read()
	result.RowsLoaded = a.total.Loaded
	result.RowsUpdated = a.total.Updated
	result.RowsSkipped = a.total.Skipped
	result.RowsDeleted = a.total.Deleted
	return nil
}

// prepare plans under the first worker's lock, and connects the others.
func (a *attempt) prepare(ctx context.Context) error {
	a.id = -1 - rand.Int32()
	first, err := a.connectFirst(ctx)
	if err != nil {
		return err
	}
	a.workers = []*worker{first}
	if a.merging != nil {
		if a.required, err = first.requiredColumns(ctx); err != nil {
			return err
		}
	}
	if a.DryRun {
		err = a.createTrial(ctx)
	} else {
		err = first.dropTwins(ctx)
	}
	if err != nil {
		return err
	}
	if a.policy.Replaces || a.policy.Rebuilds {
		if err := first.prepareRefresh(ctx); err != nil {
			return err
		}
	}
	if a.Arguments.AddColumns {
		if err := a.addColumns(ctx); err != nil {
			return err
		}
	}
	a.table, err = lockTable(ctx, first.conn, a.Table, a.policy.LockMode)
	if err != nil {
		return err
	}
	if err := a.adaptToEngine(); err != nil {
		return err
	}
	if err := a.makePlan(ctx, first.conn); err != nil {
		return err
	}
	if a.updates {
		if err := a.excuseUnsupplied(ctx); err != nil {
			return err
		}
	}
	workers, err := a.chooseWorkers(ctx)
	if err != nil {
		return err
	}
	if workers > 1 {
		a.connectMore(ctx, workers)
	}
	if a.policy.Replaces && len(a.workers) > 1 {
		if err := a.appointLead(ctx); err != nil {
			return err
		}
	}
	err = a.each(func(w *worker) error { return w.prepare(ctx) })
	if err != nil {
		return err
	}
	if a.policy.Keyed {
		return a.prepareKeyed(ctx)
	}
	return a.checkShaping(ctx)
}

func (a *attempt) selection(ctx context.Context, t table) (s preprocess.Selection, err error) {
	s = preprocess.Selection{Pipes: a.pipes, Spool: a.spool, AllowEmpty: a.Arguments.AllowEmpty, Required: a.required}
	if a.policy.Shapes && a.Arguments.OnFileError == "skip" {
		s.Fields, err = a.neededFields(ctx, t)
	}
	return s, err
}

func (a *attempt) makePlan(ctx context.Context, conn *pgx.Conn) error {
	selection, err := a.selection(ctx, a.table)
	if err != nil {
		return err
	}
	a.plan, err = interruptible(ctx, func() (*preprocess.Plan, error) {
		return preprocess.NewPlan(a.Sources, a.Options, a.table.target, selection)
	})
	if err != nil {
		return err
	}
	if err := setZone(ctx, conn, a.plan); err != nil {
		return err
	}
	a.rejects, err = newRejects(&a.Request, a.plan)
	if err != nil {
		return err
	}
	a.inputs = a.plan.Inputs()
	a.counts = make([]fileCounts, len(a.inputs))
	a.rejects.trial = a.trial
	a.shaping, _ = a.plan.Shaping()
	if a.policy.Keyed {
		a.runs = a.plan.Runs()
	}
	if !a.again {
		for _, notice := range a.plan.Notices() {
			a.Notify(notice)
		}
		for _, warning := range policy.SkipWarnings(a.plan.Skipped()) {
			a.Notify("WARNING: " + warning)
		}
	}
	_, bytes := a.plan.Size()
	a.Meter.start(bytes)
	return nil
}

// chooseWorkers tells the user if the input is large enough for several, but must have one.
func (a *attempt) chooseWorkers(ctx context.Context) (int, error) {
	lacksSize := slices.ContainsFunc(a.inputs, func(in preprocess.Input) bool {
		return hasPipe([]string{in.Path}) || in.Bytes == 0 && isOnTheWeb(in.Path)
	})
	workers, _ := policy.Workers(policy.Situation{
		Requested:  a.Workers,
		Cores:      runtime.GOMAXPROCS(0),
		Remote:     true,
		Work:       a.plan.Work(),
		IgnoreSize: a.FixedChunks || lacksSize,
	})
	if a.policy.Replaces && workers == 1 && a.table.serialReason == "" && (a.Workers == nil || *a.Workers > 1) {
		const query = "SELECT CASE WHEN pg_temp._replace_wants_workers($1, $2) THEN 2 ELSE 1 END"
		if err := a.workers[0].conn.QueryRow(ctx, query, a.table.oid, a.policy.Tolerant).Scan(&workers); err != nil {
			return 0, err
		}
	}
	obstacle := a.policy.SerialReason
	// In a keyed mode, only the first worker writes to the table.
	if !a.policy.Keyed {
		obstacle = cmp.Or(obstacle, a.table.serialReason)
	}
	if workers > 1 && obstacle != "" {
		a.Notify("loading over one connection, because " + obstacle)
		return 1, nil
	}
	return workers, nil
}

// each runs do for all workers at once.
func (a *attempt) each(do func(*worker) error) error {
	errs := make([]error, len(a.workers))
	var wg sync.WaitGroup
	for i, w := range a.workers {
		wg.Go(func() { errs[i] = do(w) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// work does all that comes before the commit.
func (a *attempt) work(ctx context.Context) error {
	err := a.loadRows(ctx)
	if a.policy.Keyed && a.policy.Tolerant {
		// Only now can the rejects of staging and of merging be put in order. After an error they may be out of reach.
		for _, w := range a.workers[1:] {
			err = cmp.Or(err, w.handOverRejects(ctx))
		}
		fetchErr := a.workers[0].takeRejects(ctx, a.rejects.add)
		err = cmp.Or(err, fetchErr)
	}
	return err
}

func (a *attempt) loadRows(ctx context.Context) error {
	first := a.workers[0]
	// With no file to load, the old rows stay.
	if (a.policy.Replaces || a.policy.Rebuilds) && len(a.inputs) > 0 {
		if err := a.beginRefresh(ctx); err != nil {
			return err
		}
	}
	if a.policy.Truncates && !a.policy.Replaces && len(a.inputs) > 0 {
		if err := a.table.truncate(ctx, first.conn); err != nil {
			return err
		}
	}
	if err := a.dispatch(ctx); err != nil {
		return err
	}
	if err := a.plan.Verify(); err != nil {
		return err
	}
	if a.policy.Keyed {
		if err := a.gatherStaged(ctx); err != nil {
			return err
		}
		merged, err := first.mergeRuns(ctx, a.policy.ErrorBudget(a.total))
		if err != nil {
			return err
		}
		a.total.Add(merged.Counters)
	}
	if err := a.checkCounts(true); err != nil {
		return err
	}
	if a.refresh != nil {
		return a.finishRefresh(ctx)
	}
	if a.DryRun {
		return nil
	}
	return a.advise(ctx)
}

// awaitReaders must come before another attempt, which would never see the bytes that they take from a pipe.
func (a *attempt) awaitReaders(ctx context.Context) error {
	_, err := interruptible(ctx, func() (struct{}, error) {
		a.readers.Wait()
		return struct{}{}, nil
	})
	return err
}
