package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/preprocess"
)

// Interrupted is the code of a load of which only a part may have committed.
const Interrupted = "40003"

// commit sends every COMMIT before it awaits any.
func (a *attempt) commit(ctx context.Context) error {
	// This also shows that every connection is alive, and leaves nothing in a pooled one.
	err := a.each(func(w *worker) error {
		statement := "SET CONSTRAINTS ALL IMMEDIATE"
		for _, stage := range w.stages {
			statement += "; DROP TABLE pg_temp." + stage
		}
		return w.exec(ctx, statement)
	})
	if err != nil {
		return err
	}
	err = a.each(func(w *worker) error {
		tag, err := w.conn.Exec(ctx, "COMMIT")
		if err != nil {
			return err
		}
		if tag.String() != "COMMIT" {
			return errors.New("the server rolled a transaction back")
		}
		w.status = "committed"
		return nil
	})
	if err == nil {
		return nil
	}
	return a.checkCommit(ctx, err)
}

// checkCommit asks the server what became of the transactions,
// since a connection can be lost on either side of a commit.
func (a *attempt) checkCommit(ctx context.Context, cause error) error {
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	open := func(w *worker) bool { return w.status != "committed" && w.status != "aborted" }
	for ctx.Err() == nil && slices.ContainsFunc(a.workers, open) {
		a.readStatuses(ctx)
		time.Sleep(50 * time.Millisecond)
	}
	all := func(status string) bool {
		return !slices.ContainsFunc(a.workers, func(w *worker) bool { return w.status != status })
	}
	switch {
	case all("committed"):
		return nil
	case all("aborted") && !a.table.hasForeign:
		return cause
	}
	return &preprocess.Error{
		Code:    Interrupted,
		Message: "the load was interrupted while committing: " + fromServer(cause).Message,
		Detail:  a.account(),
	}
}

// readStatuses sets the status of each worker's transaction, as far as the server tells.
func (a *attempt) readStatuses(ctx context.Context) {
	conn, err := connect(ctx, a.DSN)
	if err != nil {
		return // the server may be restarting
	}
	defer conn.Close(ctx)
	for _, w := range a.workers {
		err := conn.QueryRow(ctx, "SELECT pg_catalog.pg_xact_status($1::text::xid8)", w.xid).Scan(&w.status)
		if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "22023" {
			w.status = "aborted" // a crash has lost even its number
		}
	}
}

// account says of each chunk whether it is in the table.
func (a *attempt) account() string {
	lines := []string{"The table holds part of the rows."}
	for _, w := range a.workers {
		verdict := "unknown"
		if w.status == "committed" {
			verdict = "in"
		} else if w.status == "aborted" && !a.table.hasForeign {
			verdict = "not in"
		}
		for _, c := range w.loaded {
			if c.Line > 0 {
				path := a.inputs[c.File].Path
				lines = append(lines, fmt.Sprintf("%s: %q, lines %d to %d", verdict, path, c.Line, c.LastLine))
				continue
			}
			for _, input := range a.inputs[c.File : c.Through+1] {
				lines = append(lines, fmt.Sprintf("%s: %q", verdict, input.Path))
			}
		}
	}
	return strings.Join(lines, "\n")
}
