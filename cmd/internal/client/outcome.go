package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/preprocess"
)

// This file finds out what became of a commit that went wrong, since a connection can be lost on either side of it.
//
// The server knows the status of a transaction's id. But a server that has crashed gives the ids that its WAL lacks
// out again, and so does a promoted standby. So a status is believed only from the run of the server that gave the id.

// Interrupted is the code of a load that may have committed in part, or of which it is unknown whether it has.
const Interrupted = "40003"

// The statuses of a transaction. The first three are as pg_xact_status spells them.
const (
	committed  = "committed"
	aborted    = "aborted"
	inProgress = "in progress"
	// unknowable is that of a transaction in doubt whose server has restarted or been replaced.
	unknowable = "unknowable"
)

const (
	inquiryTimeout  = 10 * time.Second
	inquiryInterval = 50 * time.Millisecond
)

// serverRun is an expression whose value is new after any restart, and on any other server.
// The postmaster outlives the crash of a backend, but the recovery that follows resets the statistics.
const serverRun = `(
	SELECT pg_catalog.concat_ws(' ',
		EXTRACT(epoch FROM pg_catalog.pg_postmaster_start_time()), EXTRACT(epoch FROM stats_reset))
	FROM pg_catalog.pg_stat_bgwriter WHERE stats_reset IS NOT NULL)`

// noteServerRun must be called in w's transaction. A server that will not tell does not fail the load.
func (w *worker) noteServerRun(ctx context.Context) error {
	const query = "SAVEPOINT run; SELECT " + serverRun + ", pg_catalog.current_setting('synchronous_commit')"
	results, err := w.conn.PgConn().Exec(ctx, query).ReadAll()
	if _, refused := errors.AsType[*pgconn.PgError](err); refused && !w.conn.IsClosed() {
		return w.exec(ctx, "ROLLBACK TO run")
	}
	if err != nil {
		return err
	}
	row := results[1].Rows[0]
	w.serverRun = string(row[0])
	w.durable = string(row[1]) != "off" && !w.table.hasUnlogged
	return nil
}

// findOutcome returns nil if all workers have committed, cause if none has, and else an Interrupted error.
func (a *attempt) findOutcome(ctx context.Context, cause error) error {
	ctx, stop := linger(ctx, inquiryGrace)
	defer stop()
	ctx, stopTimer := context.WithTimeout(ctx, inquiryTimeout)
	defer stopTimer()
	// A pooler may have no other session for the inquiry.
	for _, w := range a.connections() {
		w.close(ctx)
	}
	for ctx.Err() == nil && !a.all(committed, aborted, unknowable) {
		a.readStatuses(ctx)
		time.Sleep(inquiryInterval)
	}
	switch {
	case a.all(committed):
		return nil
	case a.all(aborted) && !a.table.hasForeign:
		return cause
	}
	return &preprocess.Error{
		Code:    Interrupted,
		Message: "the load was interrupted while committing: " + fromServer(cause).Message,
		Detail:  a.account(),
		Hint:    "Loading it all again would repeat the rows that are in. Look in the table for any that are unknown.",
	}
}

// readStatuses sets the status of each transaction that is in doubt, as far as the server tells.
func (a *attempt) readStatuses(ctx context.Context) {
	conn, err := connect(ctx, a.DSN)
	if err != nil {
		// The server may be restarting, so what it has said of a running transaction no longer holds.
		for _, w := range a.writers() {
			if w.status == inProgress && ctx.Err() == nil {
				w.status = ""
			}
		}
		return
	}
	defer conn.Close(ctx)
	// One statement, since a pooler may send the next to another server.
	const query = `
		SELECT CASE WHEN ` + serverRun + ` = $1 THEN pg_catalog.pg_xact_status($2::text::xid8) ELSE $3 END`
	for _, w := range a.writers() {
		switch {
		case w.status == committed || w.status == aborted:
		case w.serverRun == "":
			w.status = unknowable
		default:
			// After an error, the status stays in doubt.
			_ = conn.QueryRow(ctx, query, w.serverRun, w.xid, unknowable).Scan(&w.status)
		}
	}
}

// account says of each chunk whether it is in the table.
func (a *attempt) account() string {
	var lines []string
	seen := map[string]bool{}
	for _, w := range a.writers() {
		verdict := w.whereRowsAre()
		seen[verdict] = true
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
	summary := "The table holds part of the rows."
	switch {
	case seen["unknown"] && seen["in"]:
		summary = "The table holds part of the rows, or all."
	case seen["unknown"]:
		summary = "It is unknown whether the table holds any of the rows."
	}
	if a.lostServer() {
		summary += " The server may have restarted, or another may have taken its place."
	}
	if a.lostServer() && seen["in"] {
		summary += " If a standby has taken over, it may lack even the rows that are listed as in."
	}
	return summary + "\n" + strings.Join(lines, "\n")
}

// whereRowsAre returns "in", "not in" or "unknown".
func (w *worker) whereRowsAre() string {
	switch {
	case w.status == committed && (w.durable || !w.lostServer()):
		return "in"
	case w.status == aborted && !w.table.hasForeign:
		return "not in"
	}
	return "unknown"
}

// lostServer reports whether a transaction is in doubt, and its server has not been heard from since.
func (a *attempt) lostServer() bool { return !a.all(committed, aborted, inProgress) }
