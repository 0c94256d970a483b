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
		if err == nil && tag.String() != "COMMIT" {
			return errors.New("the server rolled a transaction back")
		} else if err == nil {
			w.status = "committed"
		}
		return err
	})
	if err == nil {
		return nil
	}
	return a.settle(ctx, err)
}

// settle asks the server what became of the transactions, since a connection can be lost on either side of a commit.
func (a *attempt) settle(ctx context.Context, cause error) error {
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	open := func(w *worker) bool { return w.status != "committed" && w.status != "aborted" }
	for ; ctx.Err() == nil && slices.ContainsFunc(a.workers, open); time.Sleep(50 * time.Millisecond) {
		conn, err := connect(ctx, a.DSN)
		if err != nil {
			continue // the server may be restarting
		}
		for _, w := range a.workers {
			if e, ok := errors.AsType[*pgconn.PgError](conn.QueryRow(ctx, "SELECT pg_catalog.pg_xact_status($1::text::xid8)", w.xid).Scan(&w.status)); ok && e.Code == "22023" {
				w.status = "aborted" // a crash has lost even its number
			}
		}
		_ = conn.Close(ctx)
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
	return &preprocess.Error{Code: Interrupted, Message: "the load was interrupted while committing: " + fromServer(cause).Message, Detail: a.account()}
}

// account says of each chunk whether it is in the table.
func (a *attempt) account() string {
	inputs, lines := a.plan.Inputs(), []string{"The table holds part of the rows."}
	for _, w := range a.workers {
		verdict := "unknown"
		if w.status == "committed" {
			verdict = "in"
		} else if w.status == "aborted" && !a.table.hasForeign {
			verdict = "not in"
		}
		for _, c := range w.loaded {
			if c.Line > 0 {
				lines = append(lines, fmt.Sprintf("%s: %q, lines %d to %d", verdict, inputs[c.File].Path, c.Line, c.LastLine))
				continue
			}
			for _, input := range inputs[c.File : c.Through+1] {
				lines = append(lines, fmt.Sprintf("%s: %q", verdict, input.Path))
			}
		}
	}
	return strings.Join(lines, "\n")
}
