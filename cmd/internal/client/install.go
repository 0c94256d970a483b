package client

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

const oldestServer = 140000

// Installation says what Install did.
type Installation struct {
	Database string
	// Extension is set if CREATE EXTENSION had put the helpers there.
	Extension bool
	// NoDblink is why dblink could not be created, without which loads use one session.
	NoDblink error
}

// Install puts the SQL helpers in a database, or brings them up to date. It
// changes nothing unless the server can run the binary at the path program.
func Install(ctx context.Context, dsn, program string) (done Installation, err error) {
	conn, err := connect(ctx, dsn)
	if err != nil {
		return done, err
	}
	defer conn.Close(ctx)
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if err := inspect(ctx, tx, &done); err != nil {
			return err
		}
		done.NoDblink = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS dblink")
			return err
		})
		_, err := tx.Exec(ctx, "SET LOCAL search_path = pg_catalog, pg_temp; CREATE SCHEMA IF NOT EXISTS pgchute;\n"+
			sql.Script(program)+"SELECT pgchute._check_program();")
		return err
	})
	if err != nil {
		return done, fromServer(err)
	}
	return done, nil
}

func inspect(ctx context.Context, tx pgx.Tx, done *Installation) error {
	var version int
	var superuser, foreignSchema bool
	var extension *string
	err := tx.QueryRow(ctx, `
		SELECT current_database(), current_setting('server_version_num')::int, current_setting('is_superuser')::bool,
			(SELECT extversion FROM pg_extension WHERE extname = 'pgchute'),
			EXISTS (SELECT FROM pg_namespace n JOIN pg_roles r ON r.oid = nspowner WHERE nspname IN ('pgchute', 'pgchute_stage') AND NOT rolsuper)`,
	).Scan(&done.Database, &version, &superuser, &extension, &foreignSchema)
	done.Extension = extension != nil
	switch {
	case err != nil:
		return err
	case version < oldestServer:
		return &preprocess.Error{Code: "0A000", Message: "the SQL helpers need PostgreSQL 14 or later"}
	case !superuser:
		return &preprocess.Error{Code: "42501", Message: "only a superuser can install the SQL helpers"}
	case foreignSchema:
		return &preprocess.Error{Code: "42501", Message: "schema pgchute or pgchute_stage belongs to a role that is no superuser, which could replace the helpers", Hint: "Drop the schema, or change its owner."}
	case done.Extension && *extension != sql.Version:
		return &preprocess.Error{Code: "55000", Message: fmt.Sprintf("the database has version %s of the extension", *extension), Hint: `Run "ALTER EXTENSION pgchute UPDATE".`}
	}
	return nil
}
