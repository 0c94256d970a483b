package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// create makes r's table unless it exists.
// It commits, for the workers to see the table, and so returns a way to undo that.
func create(ctx context.Context, r *Request, pipes *preprocess.Pipes) (undo func(), err error) {
	connected := r.tellUnlessConnected()
	defer connected()
	conn, err := connect(ctx, r.DSN)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	var exists bool
	var parts []string
	const query = "SELECT pg_catalog.to_regclass($1) IS NOT NULL, pg_catalog.parse_ident($1)"
	err = conn.QueryRow(ctx, query, r.Table).Scan(&exists, &parts)
	connected()
	if err != nil || exists {
		return func() {}, err
	}
	description, err := describeFiles(ctx, r, pipes)
	if err != nil {
		return nil, err
	}
	name := pgx.Identifier(parts).Sanitize()
	var definition string
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
		if len(r.Arguments.Compute) > 0 {
			if _, err := tx.Exec(ctx, sql.MergeScript()); err != nil {
				return err
			}
		}
		definition, err = createDescribed(ctx, conn, name, r, description)
		if err == nil && len(r.Arguments.Compute) > 0 {
			_, err = tx.Exec(ctx, discardTemporary)
		}
		if err != nil || r.Arguments.Key == nil {
			return err
		}
		unique := "UNIQUE (" + quoted(r.Arguments.Key...) + ")"
		definition += ", " + unique
		_, err = tx.Exec(ctx, "ALTER TABLE "+name+" ADD "+unique)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.Notify(fmt.Sprintf("created table %s (%s)", r.Table, definition))
	return func() {
		ctx, stop := linger(ctx, dropGrace)
		defer stop()
		if err := dropIfEmpty(ctx, r.DSN, name); err != nil {
			r.Notify(fmt.Sprintf("could not drop the new table %s: %v", r.Table, err))
		}
	}, nil
}

// describeFiles infers the columns that the files of r call for.
func describeFiles(ctx context.Context, r *Request, pipes *preprocess.Pipes) (*preprocess.Description, error) {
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
	return description, nil
}

// createDescribed creates a table with the described columns and those of compute, and returns their definitions.
// For compute, conn must have the routines of sql/merge, since only the server can tell the types.
func createDescribed(
	ctx context.Context, conn *pgx.Conn, name string, r *Request, description *preprocess.Description,
) (definition string, err error) {
	var fields, types, elements []string
	for _, column := range description.Columns {
		fields = append(fields, column.Name)
		types = append(types, column.Type)
		elements = append(elements, quoted(column.Name)+" "+column.Type)
	}
	if len(r.Arguments.Compute) == 0 {
		definition = strings.Join(elements, ", ")
		_, err = conn.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", name, definition))
		return definition, err
	}
	const create = "SELECT pg_temp._create_shaped_table($1, $2, $3, $4, $5, pg_catalog.current_setting('search_path'))"
	source := preprocess.Redact(r.Sources[0])
	if _, err := conn.Exec(ctx, create, name, fields, types, asJSON(r.Arguments.Compute), source); err != nil {
		return "", err
	}
	const list = `
		SELECT pg_catalog.string_agg(
			pg_catalog.format('%I %s', attname, pg_catalog.format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
		FROM pg_catalog.pg_attribute WHERE attrelid = $1::text::pg_catalog.regclass AND attnum > 0`
	err = conn.QueryRow(ctx, list, name).Scan(&definition)
	return definition, err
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
