package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/preprocess"
)

// create makes r's table unless it exists.
// It commits, for the workers to see the table, and so returns a way to undo that.
func create(ctx context.Context, r *Request, pipes *preprocess.Pipes) (undo func(), err error) {
	conn, err := connect(ctx, r.DSN)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	var exists bool
	var parts []string
	const query = "SELECT pg_catalog.to_regclass($1) IS NOT NULL, pg_catalog.parse_ident($1)"
	err = conn.QueryRow(ctx, query, r.Table).Scan(&exists, &parts)
	if err != nil || exists {
		return func() {}, err
	}
	elements, err := inferElements(ctx, r, pipes)
	if err != nil {
		return nil, err
	}
	if r.Arguments.Key != nil {
		elements = append(elements, "UNIQUE ("+quoted(r.Arguments.Key...)+")")
	}
	name := pgx.Identifier(parts).Sanitize()
	if _, err := conn.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(elements, ", "))); err != nil {
		return nil, err
	}
	r.Notify(fmt.Sprintf("created table %s (%s)", r.Table, strings.Join(elements, ", ")))
	return func() {
		ctx, stop := linger(ctx, dropGrace)
		defer stop()
		if err := dropIfEmpty(ctx, r.DSN, name); err != nil {
			r.Notify(fmt.Sprintf("could not drop the new table %s: %v", r.Table, err))
		}
	}, nil
}

// inferElements returns the definition of each column that the files of r call for.
func inferElements(ctx context.Context, r *Request, pipes *preprocess.Pipes) ([]string, error) {
	description, err := interruptible(ctx, func() (*preprocess.Description, error) {
		return pipes.Describe(r.Sources, r.Options)
	})
	if err != nil {
		return nil, err
	}
	for _, notice := range description.Notices {
		// The load is about to repeat those that concern the reading of a file.
		if !strings.HasPrefix(notice, `file "`) {
			r.Notify(notice)
		}
	}
	var elements []string
	for _, column := range description.Columns {
		elements = append(elements, quoted(column.Name)+" "+column.Type)
	}
	return elements, nil
}

// dropIfEmpty spares a table that someone else has loaded in the meantime.
func dropIfEmpty(ctx context.Context, dsn, name string) error {
	conn, err := connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		var used bool
		if _, err := tx.Exec(ctx, "SET LOCAL lock_timeout = '5s'; LOCK "+name); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, "SELECT EXISTS (TABLE "+name+")").Scan(&used); err != nil || used {
			return err
		}
		_, err := tx.Exec(ctx, "DROP TABLE "+name)
		return err
	})
}

// quoted returns names as a list for SQL.
func quoted(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(list, ", ")
}
