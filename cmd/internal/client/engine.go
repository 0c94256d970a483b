package client

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// This file runs the queries of sql/engines. Its twin in the SQL helpers is sql/parallel/engines.sql.

// findEngine returns the zero value for a plain table.
func findEngine(ctx context.Context, conn *pgx.Conn, table string) (e policy.Engine, err error) {
	for extension, query := range sql.EngineQueries() {
		var installed bool
		const find = "SELECT EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = $1)"
		err = conn.QueryRow(ctx, find, extension).Scan(&installed)
		if err == nil && installed {
			err = conn.QueryRow(ctx, query, table).Scan(&e)
		}
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return e, err
		}
	}
	return e, nil
}

// findConstraints reads the names that the chunks of a hypertable copy, longest first.
// That cannot wait for an error, which aborts the transaction.
func (t *table) findConstraints(ctx context.Context, conn *pgx.Conn) error {
	if !t.engine.HasChunks {
		return nil
	}
	const query = `
		SELECT pg_catalog.array_agg(name ORDER BY pg_catalog.length(name) DESC) FROM (
			SELECT conname::text FROM pg_catalog.pg_constraint WHERE conrelid = $1
			UNION
			SELECT relname::text FROM pg_catalog.pg_index JOIN pg_catalog.pg_class ON oid = indexrelid
			WHERE indrelid = $1
		) AS names (name)`
	return conn.QueryRow(ctx, query, t.oid).Scan(&t.constraints)
}

// withOwnConstraint returns the message of a COPY's error, with the table's constraint in place of a chunk's.
func (t *table) withOwnConstraint(e *pgconn.PgError) string {
	for _, own := range t.constraints {
		if strings.HasSuffix("_"+e.ConstraintName, "_"+own) {
			return strings.ReplaceAll(e.Message, e.ConstraintName, own)
		}
	}
	return e.Message
}

// exceptOfLocalObjects drops the warning that Citus gives for each view and routine that it keeps off its nodes.
// Only the coordinator needs the helpers.
func exceptOfLocalObjects(warn func(string)) func(string) {
	return func(warning string) {
		if !strings.HasSuffix(warning, "that is not in Citus' metadata") {
			warn(warning)
		}
	}
}

// adaptToEngine decides the policy anew, once the table is known.
func (a *attempt) adaptToEngine() (err error) {
	if a.table.engine.Name == "" {
		return nil
	}
	a.Arguments.Engine = a.table.engine
	if !a.policy.AllowsRejects() {
		a.Rejects = os.DevNull // the first bad row becomes the error
	}
	a.policy, err = policy.Decide(a.Arguments, a.Workers, policy.AsFlag)
	return err
}

// nodeWaits returns the waits on the table's nodes in JSON, or nil.
func (a *attempt) nodeWaits(ctx context.Context) (waits *string, err error) {
	if a.table.engine.OnNodes {
		err = a.watcher.conn.QueryRow(ctx, sql.NodeWaitsQuery()).Scan(&waits)
	}
	return waits, err
}

// starvedWorkers returns the answer of sql.StarvedQuery, or an empty string.
func (a *attempt) starvedWorkers(ctx context.Context) (string, error) {
	if !a.table.engine.OnNodes {
		return "", nil
	}
	a.watcherInUse.Lock()
	defer a.watcherInUse.Unlock()
	var starved pgtype.Text
	err := a.watcher.conn.QueryRow(ctx, sql.StarvedQuery(), sql.LockClass, a.unsignedID()).Scan(&starved)
	return starved.String, err
}

// makeDurable keeps a crash from undoing w's commit, which the nodes follow.
func (w *worker) makeDurable(ctx context.Context) error {
	if !w.table.engine.OnNodes {
		return nil
	}
	return w.exec(ctx, sql.DurableQuery())
}

// shareNodes has the workers that copy to the nodes open no more connections together than one COPY would.
func (w *worker) shareNodes(ctx context.Context) error {
	if !w.table.engine.OnNodes || w.policy.Keyed {
		return nil
	}
	return w.exec(ctx, sql.ShareQuery(), len(w.workers), true)
}

// provideChunks has the watchdog's connection commit the chunks of a hypertable that c needs.
//
// After a failure, the workers create them. Any other that needs one then waits, and the watchdog sees that.
func (w *worker) provideChunks(ctx context.Context, c preprocess.Chunk) {
	if !w.policy.ProvidesChunks || len(w.workers) < 2 || w.chunksRefused.Load() {
		return
	}
	spans, _ := w.ownPlan.Spans(c, w.table.engine.Column, w.table.engine.ChunkWidth, nil)
	if len(spans) == 0 {
		return
	}
	w.watcherInUse.Lock()
	defer w.watcherInUse.Unlock()
	// No watchdog runs meanwhile, hence the timeout.
	err := w.watcher.exec(ctx, "SET LOCAL lock_timeout = '5s'")
	if err == nil {
		err = w.watcher.exec(ctx, sql.ChunksQuery(), w.table.name, asJSON(spans))
	}
	if err == nil {
		err = w.watcher.begin(ctx, "COMMIT;")
	}
	if err != nil {
		w.chunksRefused.Store(true)
		// If the connection is lost, the watchdog reports that.
		_ = w.watcher.begin(ctx, "ROLLBACK;")
	}
}
