package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/preprocess"
)

// attempt is a load over one set of connections.
type attempt struct {
	Request
	pipes *preprocess.Pipes
	again bool // the user has had the plan's notices

	id      int32 // of the advisory lock that the workers share
	table   table
	plan    *preprocess.Plan
	key     json.RawMessage
	workers []*worker
	watcher *pgx.Conn // only with several workers
	rejects *rejects
	total   tally
	busy    atomic.Int32 // workers that have a task
}

func (a *attempt) run(ctx context.Context, result *Result) error {
	defer a.hangUp()
	if err := a.prepare(ctx); err != nil {
		return err
	}
	err := a.work(ctx)
	if _, again := errors.AsType[restart](err); again {
		return err
	}
	// The rejects must be safe before the rows around them are committed.
	var saveErr error
	result.RowsRejected = a.total.Rejected
	result.RejectFiles, saveErr = a.rejects.save()
	if err = errors.Join(err, saveErr, ctx.Err()); err == nil {
		err = a.commit(context.WithoutCancel(ctx))
	}
	if err == nil {
		t := a.total
		result.Files, result.Bytes = a.plan.Size()
		result.Workers, result.RowsRead = len(a.workers), t.Loaded+t.Rejected+t.Skipped
		result.RowsLoaded, result.RowsUpdated, result.RowsSkipped = t.Loaded, t.Updated, t.Skipped
	}
	return err
}

// prepare plans under the first worker's lock, and connects the others.
func (a *attempt) prepare(ctx context.Context) error {
	a.id = -1 - rand.Int32()
	first, err := a.newWorker(ctx)
	if err != nil {
		return err
	}
	a.workers = []*worker{first}
	if a.table, err = lockTable(ctx, first.conn, a.Table, a.Mode); err != nil {
		return err
	}
	a.plan, err = interruptible(ctx, func() (*preprocess.Plan, error) {
		return preprocess.NewPlan(a.Sources, a.Options, a.table.target, preprocess.Selection{Pipes: a.pipes, AllowEmpty: a.AllowEmpty})
	})
	if err == nil {
		err = setZone(ctx, first.conn, a.plan)
	}
	if err == nil {
		a.rejects, err = newRejects(&a.Request, a.plan)
	}
	if err != nil {
		return err
	}
	for _, notice := range a.plan.Notices() {
		if !a.again {
			a.Notify(notice)
		}
	}
	_, bytes := a.plan.Size()
	a.Meter.start(bytes)
	workers, reason := a.chooseWorkers()
	if reason != "" {
		a.Notify("loading over one connection, because " + reason)
	}
	if workers > 1 {
		a.recruit(ctx, workers)
	}
	return a.each(func(w *worker) error { return w.prepare(ctx) })
}

// recruit connects the watchdog and further workers, as far as the server admits them.
func (a *attempt) recruit(ctx context.Context, wanted int) {
	more, errs := make([]*worker, wanted), make([]error, wanted)
	var wg sync.WaitGroup
	wg.Go(func() { a.watcher, errs[0] = connect(ctx, a.DSN) })
	for i := 1; i < wanted; i++ {
		wg.Go(func() { more[i], errs[i] = a.newWorker(ctx) })
	}
	wg.Wait()
	for _, w := range more {
		if w != nil {
			a.workers = append(a.workers, w)
		}
	}
	if last := len(a.workers) - 1; a.watcher == nil && last > 0 {
		if _, err := a.workers[last].conn.Exec(ctx, "ROLLBACK"); err == nil {
			a.watcher, a.workers = a.workers[last].conn, a.workers[:last]
		}
	}
	if err := errors.Join(errs...); err != nil && ctx.Err() == nil {
		a.Notify(fmt.Sprintf("loading over only %d of %d connections (%s)", len(a.workers), wanted, fromServer(err).Message))
	}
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
func (a *attempt) work(ctx context.Context) (err error) {
	first := a.workers[0]
	// With no file to load, the old rows stay.
	if files, _ := a.plan.Size(); a.Mode == "truncate" && files > 0 {
		if err := a.table.truncate(ctx, first.conn); err != nil {
			return err
		}
	}
	err = a.dispatch(ctx)
	if err == nil {
		err = a.plan.Verify()
	}
	if err == nil && a.keyed() {
		var merged tally
		if merged, err = first.mergeRuns(ctx, a.room()); err == nil {
			a.total.add(merged)
		}
	}
	if err == nil {
		err = a.overrun(true)
	}
	if a.keyed() && a.tolerant() {
		// Only now can the rejects of both steps be put in order. After an error they may be out of reach.
		if fetchErr := first.takeRejects(ctx, a.rejects.add); err == nil {
			err = fetchErr
		}
	}
	return err
}

// hangUp rolls back what has not committed, and waits for any cancel request to be sent.
func (a *attempt) hangUp() {
	conns := []*pgx.Conn{a.watcher}
	for _, w := range a.workers {
		conns = append(conns, w.conn)
	}
	for _, conn := range conns {
		if conn != nil {
			_ = conn.Close(context.Background())
			<-conn.PgConn().CleanupDone()
		}
	}
	a.rejects.close()
}
