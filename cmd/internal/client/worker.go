package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/cmd/internal/aside"
	"github.com/pgchute/pgchute/cmd/internal/blame"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// worker is one connection, with one transaction for the whole load.
type worker struct {
	*attempt
	conn   *pgx.Conn
	xid    string
	status string // as pg_xact_status gives it, once the commit has begun
	own    *preprocess.Plan
	stages map[string]string // by run, or by list of columns
	loaded []preprocess.Chunk
}

func (a *attempt) newWorker(ctx context.Context) (*worker, error) {
	conn, err := connect(ctx, a.DSN)
	if err != nil {
		return nil, err
	}
	// A finished worker must wait for the others.
	results, err := conn.PgConn().Exec(ctx, fmt.Sprintf(`
		BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL jit = off;
		SELECT pg_catalog.pg_current_xact_id(), pg_catalog.pg_advisory_xact_lock_shared(%d, %d)`, sql.LockClass, a.id)).ReadAll()
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return &worker{attempt: a, conn: conn, xid: string(results[len(results)-1].Rows[0][0]), stages: map[string]string{}}, nil
}

func (w *worker) exec(ctx context.Context, statement string, args ...any) error {
	_, err := w.conn.Exec(ctx, statement, args...)
	return err
}

// prepare readies w for its tasks, once there is a plan.
func (w *worker) prepare(ctx context.Context) (err error) {
	// A deferred check could fail one COMMIT after another has succeeded, and would name no row.
	if w.own = w.plan.Clone(); len(w.workers) > 1 || w.tolerant() {
		err = w.exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
	}
	if err == nil && (w.keyed() || w.tolerant()) {
		err = w.prepareMerge(ctx)
	}
	return err
}

// load runs a task, and fills in its outcome.
func (w *worker) load(ctx context.Context, t *task) (err error) {
	w.busy.Add(1)
	defer w.busy.Add(-1)
	p := pour{worker: w, task: t, columns: w.own.Columns(t.chunk), progress: w.Meter.track()}
	switch {
	case w.tolerant():
		err = p.tolerantly(ctx)
	case w.keyed():
		if err = p.findStage(ctx); err == nil {
			err = p.lanes(ctx, aside.Staged)
		}
	default:
		err = p.lanes(ctx, aside.Direct)
	}
	if err != nil && fromServer(err).Code == "40P01" && len(w.workers) > 1 {
		return restart("its workers ran into a deadlock, as they do over duplicate keys")
	}
	c := t.chunk // without any content that it holds
	w.loaded = append(w.loaded, preprocess.Chunk{File: c.File, Through: c.Through, Line: c.Line, LastLine: c.LastLine})
	return err
}

// pour is a worker's work on one task.
type pour struct {
	*worker
	task     *task
	columns  []string
	stage    string
	progress func(rows, bytes int64)
}

// lanes copies the chunk to the target, or with more care to the stage, and has what is set aside judged.
func (p *pour) lanes(ctx context.Context, care aside.Care) error {
	t := p.task
	t.tally, t.notices = tally{}, nil
	for chunk := &t.chunk; chunk != nil && !p.full(); {
		pages := pages{Page: aside.Page{Columns: p.columns, Encoding: p.table.encoding, Room: t.room}}
		manner := care.Manner(t.number, p.tolerant(), pages.add)
		manner.Progress = p.progress
		outcome, stored, err := p.copy(ctx, *chunk, manner, &pages.Page)
		if err == nil {
			err = pages.each(func(page []byte) error { return p.judge(ctx, page) })
		}
		if pages.close(); err != nil {
			return err
		}
		if care == aside.Direct {
			t.tally.Loaded += stored
		}
		t.tally.Skipped += outcome.Skipped + outcome.Rows - stored // a BEFORE trigger may drop rows
		chunk, t.notices = outcome.Rest, append(t.notices, outcome.Notices...)
	}
	return nil
}

func (p *pour) full() bool { return p.task.room != nil && p.task.tally.Rejected > *p.task.room }

// copy runs one COPY.
func (p *pour) copy(ctx context.Context, c preprocess.Chunk, m preprocess.Manner, page *aside.Page) (o preprocess.Outcome, stored int64, err error) {
	into, bare, columns, with := p.table.name, p.table.bare, quoted(p.columns...), "binary"
	if c.Text {
		with = "text"
	}
	if m.Origin {
		into, bare, columns = "pg_temp."+p.stage, p.stage, columns+", _pgchute_row, _pgchute_file, _pgchute_line, _pgchute_raw"
	} else if p.Mode == "truncate" && p.table.kind == "r" && !p.tolerant() {
		with += ", FREEZE"
	}
	in, out := io.Pipe()
	emitted := make(chan preprocess.Outcome, 1)
	go func() {
		o := p.own.Emit(out, c, m)
		// With more rejects than there is room for, the load fails once they are judged.
		if o.Error != nil && !page.Overflows() {
			out.CloseWithError(o.Error)
		}
		_ = out.Close()
		emitted <- o
	}()
	tag, err := p.conn.PgConn().CopyFrom(ctx, in, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT %s)", into, columns, with))
	_ = in.Close()
	select {
	case o = <-emitted:
	case <-ctx.Done():
		return o, 0, ctx.Err()
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "57014" && o.Error != nil && strings.Contains(e.Message, o.Error.Error()) {
		return o, 0, fatal{o.Error}
	} else if ok {
		return o, 0, p.explain(e, c, bare)
	}
	return o, tag.RowsAffected(), err
}

// fatal is an emitter's error, which no further care can get past.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// explain adds the place in the file to the error of a COPY.
func (p *pour) explain(e *pgconn.PgError, c preprocess.Chunk, table string) error {
	row, column := blame.PlaceInContext(e.Where, table, p.columns)
	if row == 0 && !blame.IsAboutRows(e.Code) {
		return e
	}
	if p.tolerant() {
		row = -1 // rows were set aside, so the number leads nowhere
	}
	place := p.own.Locate(c, row, cmp.Or(column, e.ColumnName))
	place.Code, place.Message = e.Code, e.Message
	place.Detail, place.Hint = strings.TrimSpace(e.Detail+" "+place.Detail), cmp.Or(place.Hint, e.Hint)
	return place
}
