// Package client holds all that talks to a server. Connections follow libpq:
// a connection string, the PG* variables, .pgpass and service files.
//
//	Load --> attempt: lock, plan, connect --> dispatch --> worker: COPY each chunk --> merge --> commit
//	            ^                                |
//	            +---- once, with one worker ---- watchdog
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/cmd/internal/conninfo"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

func connect(ctx context.Context, dsn string) (*pgx.Conn, error) {
	return connectWithWarnings(ctx, dsn, func(string) {})
}

// connectWithWarnings passes the server's warnings on to warn.
func connectWithWarnings(ctx context.Context, dsn string, warn func(string)) (*pgx.Conn, error) {
	config, err := conninfo.Parse(dsn)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "pgchute"
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // prepared statements would not survive a pooler
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.SeverityUnlocalized == "WARNING" {
			warn(strings.TrimPrefix(notice.Message, "pgchute: "))
		}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, &preprocess.Error{
			Code:    "08001",
			Message: err.Error(),
			Hint:    "Say where the server is with --dsn, or with PGHOST, PGPORT, PGUSER and PGDATABASE.",
		}
	}
	return conn, nil
}

// Target asks the server about a table, named as in SQL.
func Target(ctx context.Context, dsn, table string) (*preprocess.Target, error) {
	conn, err := connect(ctx, dsn)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	var facts []byte
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		// The COPY that waits for our output may hold a lock on the table, and no deadlock detector would see that.
		const limitWait = `
			SELECT pg_catalog.set_config('lock_timeout', '5s', true)
			WHERE pg_catalog.current_setting('lock_timeout') = '0'`
		if _, err := tx.Exec(ctx, limitWait); err != nil {
			return err
		}
		var oid uint32
		const findTable = "SELECT $1::pg_catalog.text::pg_catalog.regclass::pg_catalog.oid"
		if err := tx.QueryRow(ctx, findTable, table).Scan(&oid); err != nil {
			return err
		}
		return tx.QueryRow(ctx, sql.TargetQuery(), fmt.Sprint(oid)).Scan(&facts)
	})
	if err != nil {
		e := fromServer(err)
		switch e.Code {
		case "55P03":
			e.Message = fmt.Sprintf("table %s is locked, so its columns cannot be read", table)
			e.Hint = "This is a session of its own, which waits for a TRUNCATE or ALTER " +
				"in the transaction that runs the COPY. Give --schema instead."
		case "42P01":
			e.Message += fmt.Sprintf(" in database %q", conn.Config().Database)
			e.Hint = "This is a session of its own, which cannot see temporary or uncommitted tables. " +
				"Name the database with --dsn, or give --schema."
		}
		return nil, e
	}
	return preprocess.ParseTarget(facts)
}

// fromServer keeps a server error's code, detail and hint.
func fromServer(err error) *preprocess.Error {
	if e, ok := errors.AsType[*preprocess.Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &preprocess.Error{Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint}
	}
	if isLost(err) {
		why, _, _ := strings.Cut(err.Error(), "\n") // each worker may have said the same
		return &preprocess.Error{Code: connectionLost, Message: "the connection to the server was lost (" + why + ")"}
	}
	return preprocess.AsError(err)
}

const connectionLost = "08006"

// isLost reports whether err is that of a connection. An input's errors have a code by then, and never come here.
func isLost(err error) bool {
	_, ofNetwork := errors.AsType[*net.OpError](err)
	return ofNetwork || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.Is(err, pgconn.ErrConnClosed)
}
