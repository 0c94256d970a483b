package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// worker is one connection, with one transaction for all its rows.
type worker struct {
	*attempt
	conn     *pgx.Conn
	ownPlan  *preprocess.Plan  // a plan serves one goroutine at a time
	stages   map[string]*stage // by list of columns
	loaded   []preprocess.Chunk
	overflow scratch // for the backlogs of its tasks

	pooled           bool // the connection leads to a pooler
	hasRoutines      bool // those of sql/replace
	hasMergeRoutines bool

	// These tell what became of the transaction.
	xid       string
	serverRun string // the run of the server that gave xid out, or empty if that is unknown
	durable   bool   // a commit outlasts a crash
	status    string // empty until the commit has begun
}

func (a *attempt) newWorker(ctx context.Context) (*worker, error) {
	conn, err := connectWithWarnings(ctx, a.DSN, a.tellOfWait)
	if err != nil {
		return nil, err
	}
	w := &worker{attempt: a, conn: conn, stages: map[string]*stage{}}
	if err := w.begin(ctx, ""); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return w, nil
}

// tellOfWait passes on the warning of _outwait_holders, which names a session that is in the load's way.
func (a *attempt) tellOfWait(warning string) {
	if strings.HasPrefix(warning, "waiting ") {
		a.Notify(warning)
	}
}

// begin starts w's transaction, after the statements that end the last, if there was one.
func (w *worker) begin(ctx context.Context, ending string) error {
	// A finished worker must wait for the others, however long that takes.
	begin := fmt.Sprintf(`
		BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = 0;
		SET LOCAL jit = off;
		SELECT pg_catalog.pg_current_xact_id(), pg_catalog.pg_backend_pid(),
			pg_catalog.pg_advisory_xact_lock_shared(%d, %d)`, sql.LockClass, w.id)
	results, err := w.conn.PgConn().Exec(ctx, ending+begin).ReadAll()
	if err != nil {
		return err
	}
	row := results[len(results)-1].Rows[0]
	w.xid = string(row[0])
	// A pooler makes up the process id that it gives at login, since cancel requests must come to it.
	w.pooled = string(row[1]) != fmt.Sprint(w.conn.PgConn().PID())
	return nil
}

func (w *worker) exec(ctx context.Context, statement string, args ...any) error {
	_, err := w.conn.Exec(ctx, statement, args...)
	return err
}

// prepare readies w for its tasks, once there is a plan.
func (w *worker) prepare(ctx context.Context) error {
	w.ownPlan = w.plan.Clone()
	if err := w.shareNodes(ctx); err != nil {
		return err
	}
	// A deferred check could fail one COMMIT after another has succeeded, and would name no row.
	if len(w.workers) > 1 && !w.policy.Keyed || w.policy.Tolerant {
		if err := w.exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
			return err
		}
	}
	if w.usesStages() {
		return w.prepareMerge(ctx)
	}
	return nil
}

// load runs a task, and fills in its outcome.
func (w *worker) load(ctx context.Context, t *task) error {
	w.busy.Add(1)
	defer w.busy.Add(-1)
	w.provideChunks(ctx, t.chunk)
	l := chunkLoad{worker: w, task: t, columns: w.ownPlan.Columns(t.chunk), progress: w.Meter.track()}
	err := l.run(ctx)
	if err != nil && fromServer(err).Code == "40P01" && len(w.workers) > 1 {
		return w.verdict(policy.Waits{Deadlock: true})
	}
	// Keep the chunk's place, without any content that it holds.
	c := t.chunk
	w.loaded = append(w.loaded, preprocess.Chunk{File: c.File, Through: c.Through, Line: c.Line, LastLine: c.LastLine})
	return err
}
