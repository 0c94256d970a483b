package client

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// commit sends every COMMIT before it awaits any. Until it sends them, the end of ctx rolls the load back.
func (a *attempt) commit(ctx context.Context) error {
	if err := a.each(func(w *worker) error { return w.readyToCommit(ctx) }); err != nil {
		return err
	}
	if err := a.each(func(w *worker) error { return w.dropRoutines(ctx) }); err != nil {
		return err
	}
	// In this order, so that whoever has ended ctx and then finds the flag unset knows that nothing will commit.
	a.committing.Store(true)
	if err := ctx.Err(); err != nil {
		return err
	}
	patient, stop := linger(ctx, commitGrace)
	defer stop()
	err := a.each(func(w *worker) error { return w.commitTransaction(patient) })
	if err == nil {
		return nil
	}
	if patient.Err() != nil {
		err = errors.New("cancelled, and the server has not answered a COMMIT")
	}
	return a.findOutcome(ctx, err)
}

// readyToCommit does all that can fail before any worker commits. It also shows that the connection is alive.
func (w *worker) readyToCommit(ctx context.Context) error {
	if err := w.exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return err
	}
	if err := w.dropStages(ctx); err != nil {
		return err
	}
	if err := w.table.checkName(ctx, w.conn); err != nil {
		return err
	}
	if err := w.makeDurable(ctx); err != nil {
		return err
	}
	return w.noteServerRun(ctx)
}

// commitTransaction sets w's status if the server's answer leaves no doubt about it.
func (w *worker) commitTransaction(ctx context.Context) error {
	tag, err := w.conn.Exec(ctx, "COMMIT")
	_, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil && tag.String() == "COMMIT":
		w.status = committed
	case err == nil:
		w.status = aborted
		return errors.New("the server rolled a transaction back")
	case refused && !w.conn.IsClosed() && w.conn.PgConn().TxStatus() == 'I':
		w.status = aborted
	}
	return err
}

// writers leaves out the workers that got no chunk, whose commits change nothing.
// The first always counts: it gets the first chunk, and it truncates.
func (a *attempt) writers() []*worker {
	return slices.DeleteFunc(slices.Clone(a.workers), func(w *worker) bool {
		return w != a.workers[0] && len(w.loaded) == 0
	})
}

// all reports whether every writer's transaction has one of some statuses.
func (a *attempt) all(statuses ...string) bool {
	return !slices.ContainsFunc(a.writers(), func(w *worker) bool { return !slices.Contains(statuses, w.status) })
}
