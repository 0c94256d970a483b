package client

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/pgchute/pgchute/sql"
)

// In mode replace, the first connection is the lead: it keeps the lock on the table, watches the workers, and swaps.
// The workers create and fill the twin, commit, and build its indexes and keys. So no commit of theirs
// changes the table. With a single connection there is no lead, and all is one transaction.

// appointLead makes the first worker the lead, and the watchdog's connection a worker in its place.
func (a *attempt) appointLead(ctx context.Context) error {
	a.lead = a.workers[0]
	a.workers[0] = a.watcher
	a.watcher = a.lead
	return a.each(func(w *worker) error { return w.createRoutines(ctx) })
}

// realNamesInRejects wraps the routine that keeps a bad row.
const realNamesInRejects = `
	ALTER FUNCTION pg_temp._keep_reject(pg_temp._pgchute_merge_rules, bigint, integer, bigint, bytea, jsonb)
	RENAME TO _keep_named_reject;
	CREATE FUNCTION pg_temp._keep_reject(pg_temp._pgchute_merge_rules, bigint, integer, bigint, bytea, jsonb)
	RETURNS void LANGUAGE sql AS $$
		SELECT pg_temp._keep_named_reject($1, $2, $3, $4, $5, pg_temp._with_real_names($6,
			CASE WHEN pg_catalog.strpos($6::text, '_pgchute_twin_') > 0
				THEN pg_catalog.current_setting('pgchute.real_names')::jsonb END))
	$$`

// turnToTwin makes the twin stand in for the table.
func (a *attempt) turnToTwin(ctx context.Context) error {
	const query = "SELECT oid, relname::text FROM pg_catalog.pg_class WHERE oid = $1::text::pg_catalog.regclass"
	a.table.name = a.refresh.Twin
	if err := a.workers[0].conn.QueryRow(ctx, query, a.table.name).Scan(&a.table.oid, &a.table.bare); err != nil {
		return err
	}
	if a.lead != nil {
		a.table.kind = "" // which rules out FREEZE, as the twin is from an earlier transaction
	}
	if !a.policy.Tolerant {
		return nil
	}
	return a.each(func(w *worker) error {
		const setNames = "SELECT pg_catalog.set_config('pgchute.real_names', $1, true)"
		if err := w.exec(ctx, setNames, asJSON(a.refresh.RealNames)); err != nil {
			return err
		}
		return w.exec(ctx, realNamesInRejects)
	})
}

// finishTwin commits the twin's rows, and builds its indexes and keys. Then the lead is the only worker.
func (a *attempt) finishTwin(ctx context.Context) error {
	err := a.each(func(w *worker) error {
		if err := w.readyToCommit(ctx); err != nil {
			return err
		}
		return w.commitAndBegin(ctx)
	})
	if err != nil {
		return err
	}
	if err := a.runSteps(ctx, a.workers, a.refresh.Indexes); err != nil {
		return err
	}
	if err := a.lead.exec(ctx, "SELECT pg_temp._await_turn_for_keys($1)", a.refresh.real.oid); err != nil {
		return err
	}
	if err := a.runSteps(ctx, a.workers[:1], a.refresh.After); err != nil {
		return err
	}
	for _, w := range a.workers {
		a.lead.loaded = append(a.lead.loaded, w.loaded...)
		w.close(ctx) // it has nothing to commit
	}
	a.workers = []*worker{a.lead}
	a.watcher = nil
	return nil
}

// runSteps deals steps to some workers, in order. Where there is a lead, each step commits.
func (a *attempt) runSteps(ctx context.Context, workers []*worker, steps []json.RawMessage) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	queue := make(chan json.RawMessage, len(steps))
	for _, step := range steps {
		queue <- step
	}
	close(queue)
	var running, watching sync.WaitGroup
	for _, w := range workers {
		running.Go(func() {
			for step := range queue {
				if err := w.runStep(ctx, step, len(steps), len(workers)); err != nil {
					fail(err)
					return
				}
			}
		})
	}
	over := make(chan struct{})
	if a.lead != nil {
		watching.Go(func() {
			if err := a.watch(ctx, over); err != nil {
				fail(err)
			}
		})
	}
	running.Wait()
	close(over)
	watching.Wait()
	return context.Cause(ctx)
}

func (w *worker) runStep(ctx context.Context, step json.RawMessage, steps, workers int) error {
	const statement = "SELECT pg_temp._run_step_from_json($1, $2, $3, $4)"
	if err := w.exec(ctx, statement, string(step), w.refresh.Path, steps, workers); err != nil || w.lead == nil {
		return err
	}
	return w.commitAndBegin(ctx)
}

// commitAndBegin goes on in a new transaction. It is one message, so that a pooler keeps the same session.
func (w *worker) commitAndBegin(ctx context.Context) error {
	// In a transaction that has failed, COMMIT would roll back and report no error. The statement before it does.
	if err := w.begin(ctx, "SET CONSTRAINTS ALL IMMEDIATE; COMMIT;"); err != nil {
		return err
	}
	if w.lead == nil {
		return nil
	}
	return w.exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}

// dropTwins drops the twins of lost loads, and this attempt's own. w must hold no lock on a table yet.
// The twin of a lost load that must stay gives a notice, and no error.
func (w *worker) dropTwins(ctx context.Context) error {
	var found bool
	if err := w.conn.QueryRow(ctx, "SELECT EXISTS ("+sql.TwinsQuery()+")").Scan(&found); err != nil || !found {
		return err
	}
	var warning *string
	err := w.createRoutines(ctx)
	if err == nil {
		err = w.exec(ctx, "SELECT pg_temp._await_turn_to_drop($1)", w.unsignedID())
	}
	if err == nil {
		const query = "SELECT pg_temp._drop_twins($1, pg_catalog.current_setting('search_path'))"
		err = w.conn.QueryRow(ctx, query, w.unsignedID()).Scan(&warning)
	}
	if err != nil {
		if w.refresh != nil {
			return err // dropOwnTwin gives the notice
		}
		w.Notify("could not drop the twin of a table, which stays until the next load: " + fromServer(err).Message)
		w.hasRoutines = false
		w.hasMergeRoutines = false
		return w.begin(ctx, "ROLLBACK;")
	}
	if warning != nil {
		w.Notify(*warning)
	}
	return w.commitAndBegin(ctx)
}

// dropOwnTwin clears up after an attempt that has failed, once its connections are closed.
func (a *attempt) dropOwnTwin(ctx context.Context) {
	ctx, stop := linger(ctx, dropGrace)
	defer stop()
	w, err := a.connectFirst(ctx)
	if err == nil {
		err = w.dropTwins(ctx)
		w.close(ctx)
	}
	if err != nil {
		a.Notify("could not drop the twin of a table (" + fromServer(err).Message + "); any foreign keys that it has " +
			"can refuse writes until the next load, or until you run: DROP TABLE " + a.refresh.Twin + " CASCADE")
	}
}
