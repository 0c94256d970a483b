package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/cmd/internal/release"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

const oldestServer = 140000

// Installation says what happened in one database.
type Installation struct {
	Database string
	// Previous is the version of the helpers that were there, or empty.
	Previous string
	// Extension is set if CREATE EXTENSION had put them there.
	Extension bool
	// NoDblink is why dblink could not be created, without which loads use one session.
	NoDblink error
	// Err is why nothing was changed.
	Err error
}

// Install puts the SQL helpers in a database, or brings them up to date. It
// changes nothing unless the server can run the binary at the path program.
func Install(ctx context.Context, dsn, program string, warn func(string)) Installation {
	conn, err := connectWithWarnings(ctx, dsn, exceptOfLocalObjects(warn))
	if err != nil {
		return Installation{Err: err}
	}
	defer conn.Close(ctx)
	return install(ctx, conn, program)
}

// UpdateAll does what Install does in each of a server's databases that has the helpers, and reports on it.
// It also reports on a database that it cannot look into. A failure in one does not stop the others.
func UpdateAll(ctx context.Context, dsn, program string, warn func(string), report func(Installation)) error {
	conn, err := connectWithWarnings(ctx, dsn, exceptOfLocalObjects(warn))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := checkServer(ctx, conn); err != nil {
		return fromServer(err)
	}
	// A limit of -2 marks a database whose DROP was interrupted. An error here comes back with the rows.
	rows, _ := conn.Query(ctx, `
		SELECT datname, datallowconn FROM pg_catalog.pg_database
		WHERE datname OPERATOR(pg_catalog.<>) 'template0' AND datconnlimit OPERATOR(pg_catalog.<>) '-2' ORDER BY 1`)
	databases, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Name string
		Open bool
	}])
	if err != nil {
		return fromServer(err)
	}
	for _, database := range databases {
		if !database.Open {
			warn(fmt.Sprintf("database %q allows no connections, so any helpers in it stay as they are", database.Name))
			continue
		}
		config := conn.Config()
		config.Database = database.Name
		done := update(ctx, config, program)
		if done != nil {
			done.Database = database.Name
			report(*done)
		}
	}
	return nil
}

// update returns nil for a database that has no helpers.
func update(ctx context.Context, config *pgx.ConnConfig, program string) *Installation {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return &Installation{Err: fromServer(err)}
	}
	defer conn.Close(ctx)
	var installed bool
	err = conn.QueryRow(ctx, "SELECT pg_catalog.to_regproc('pgchute._program') IS NOT NULL").Scan(&installed)
	if err != nil {
		return &Installation{Err: fromServer(err)}
	}
	if !installed {
		return nil
	}
	return new(install(ctx, conn, program))
}

func install(ctx context.Context, conn *pgx.Conn, program string) Installation {
	var done Installation
	err := checkServer(ctx, conn)
	if err == nil {
		err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			return done.run(ctx, tx, program)
		})
	}
	if err != nil {
		done.Err = fromServer(err)
	}
	return done
}

// checkServer, like all that runs before search_path is set, names the schema of each function, type and
// operator. A database's owner can choose that path, and must not get a superuser to run code of theirs.
func checkServer(ctx context.Context, conn *pgx.Conn) error {
	var version int
	var superuser bool
	err := conn.QueryRow(ctx, `
		SELECT pg_catalog.current_setting('server_version_num')::pg_catalog.int4,
			pg_catalog.current_setting('is_superuser')::pg_catalog.bool`,
	).Scan(&version, &superuser)
	switch {
	case err != nil:
		return err
	case version < oldestServer:
		return &preprocess.Error{Code: "0A000", Message: "the SQL helpers need PostgreSQL 14 or later"}
	case !superuser:
		return &preprocess.Error{Code: "42501", Message: "only a superuser can install the SQL helpers"}
	}
	return nil
}

func (i *Installation) run(ctx context.Context, tx pgx.Tx, program string) error {
	const safePath = "SET LOCAL search_path = pg_catalog, pg_temp"
	// The server is to roll back if we are interrupted while it waits. Two installs at once take turns.
	begin := fmt.Sprintf(`%s;
		SET LOCAL standard_conforming_strings = on;
		SET LOCAL client_connection_check_interval = '1s';
		SELECT pg_advisory_xact_lock(%d, 0)`, safePath, sql.LockClass-1)
	if _, err := tx.Exec(ctx, begin); err != nil {
		return err
	}
	if err := i.inspect(ctx, tx); err != nil {
		return err
	}
	// dblink goes where the session's own search_path says.
	i.NoDblink = pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
		const create = "SET LOCAL search_path TO DEFAULT; CREATE EXTENSION IF NOT EXISTS dblink;"
		_, err := savepoint.Exec(ctx, create+safePath)
		return err
	})
	var err error
	if i.Extension {
		err = i.updateExtension(ctx, tx)
	} else {
		err = runScript(ctx, tx, program)
	}
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "SELECT pgchute._set_program($1)", program); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "SELECT pgchute._check_program()")
	return err
}

// inspectQuery reads the version of helpers that are no extension from the command by which they call the binary.
const inspectQuery = `
	SELECT current_database(), e.oid IS NOT NULL,
		coalesce(extversion, (
			SELECT substring(prosrc FROM '''sidecar'', ''([0-9.]+)''') FROM pg_proc
			WHERE oid = to_regproc('pgchute._command')), ''),
		EXISTS (
			SELECT FROM pg_namespace JOIN pg_roles r ON r.oid = nspowner
			WHERE nspname IN ('pgchute', 'pgchute_stage') AND NOT rolsuper)
	FROM (SELECT) AS one LEFT JOIN pg_extension e ON extname = 'pgchute'`

// inspect finds out what the database has, and refuses what must not be replaced.
func (i *Installation) inspect(ctx context.Context, tx pgx.Tx) error {
	var unsafeOwner bool
	err := tx.QueryRow(ctx, inspectQuery).Scan(&i.Database, &i.Extension, &i.Previous, &unsafeOwner)
	switch {
	case err != nil:
		return err
	case unsafeOwner:
		return &preprocess.Error{
			Code: "42501",
			Message: "schema pgchute or pgchute_stage belongs to a role that is no superuser, " +
				"which could replace the helpers",
			Hint: "Drop the schema, or change its owner.",
		}
	case release.IsLater(i.Previous):
		return &preprocess.Error{
			Code:    "55000",
			Message: fmt.Sprintf("the helpers have version %s, which is newer than this release", i.Previous),
			Hint:    "Install a later release.",
		}
	}
	return nil
}

// runScript leaves helpers that are this binary's own alone,
// since replacing them would fail a load that starts meanwhile.
func runScript(ctx context.Context, tx pgx.Tx, program string) error {
	script := sql.Script(program)
	var installed string
	const query = "SELECT coalesce((SELECT prosrc FROM pg_proc WHERE oid = to_regproc('pgchute._source_hash')), '')"
	if err := tx.QueryRow(ctx, query).Scan(&installed); err != nil {
		return err
	}
	if installed != "" && strings.Contains(script, installed) {
		return nil
	}
	_, err := tx.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS pgchute;\n"+script)
	return err
}

// updateExtension has the server run its own update script, so that the new objects belong to the extension.
func (i *Installation) updateExtension(ctx context.Context, tx pgx.Tx) error {
	if i.Previous == sql.Version {
		return nil
	}
	var reachable []string
	err := tx.QueryRow(ctx, `
		SELECT array_agg(target) FROM pg_available_extensions, pg_extension_update_paths(name)
		WHERE name = 'pgchute' AND source = $1 AND path IS NOT NULL`, i.Previous).Scan(&reachable)
	if err != nil {
		return err
	}
	if !slices.Contains(reachable, sql.Version) {
		return &preprocess.Error{
			Code:    "55000",
			Message: fmt.Sprintf("the server lacks the update script pgchute--%s--%s.sql", i.Previous, sql.Version),
			Hint: "Put this release's extension files on the server: install its package, run \"make install\", " +
				"or copy them from its archive. Then run this again.",
		}
	}
	_, err = tx.Exec(ctx, "ALTER EXTENSION pgchute UPDATE TO '"+sql.Version+"'")
	return err
}
