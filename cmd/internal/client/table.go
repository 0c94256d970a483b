package client

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgchute/pgchute/cmd/internal/policy"
	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/sql"
)

// table is what a load knows about its target, and about the session.
type table struct {
	name, bare, kind     string // name is qualified and quoted
	searchPath, encoding string
	hasForeign, canLock  bool
	hasUnlogged          bool
	oid                  uint32
	schemaVersion        string // changes when the table's schema is altered
	serialReason         string
	engine               policy.Engine
	constraints          []string // of a hypertable, with its indexes
	target               *preprocess.Target
}

const tableQuery = `
	SELECT pg_catalog.format('%I.%I', nspname, relname), relname::text, relkind::text,
		pg_catalog.current_setting('search_path'), pg_catalog.current_setting('server_encoding'),
		EXISTS (
			SELECT FROM pg_catalog.pg_foreign_table
			WHERE ftrelid = c.oid OR ftrelid IN (SELECT relid FROM pg_catalog.pg_partition_tree(c.oid))),
		EXISTS (
			SELECT FROM pg_catalog.pg_class part
			WHERE part.relpersistence = 'u'
				AND part.oid IN (SELECT c.oid UNION SELECT relid FROM pg_catalog.pg_partition_tree(c.oid))),
		relkind IN ('r', 'p') AND pg_catalog.has_table_privilege(c.oid, 'INSERT')
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
	WHERE c.oid = $1::pg_catalog.text::pg_catalog.regclass`

// lockTable keeps the table's columns as they are until conn's transaction ends, since binary COPY carries no types.
func lockTable(ctx context.Context, conn *pgx.Conn, name, lockMode string) (t table, err error) {
	err = conn.QueryRow(ctx, tableQuery, name).
		Scan(&t.name, &t.bare, &t.kind, &t.searchPath, &t.encoding, &t.hasForeign, &t.hasUnlogged, &t.canLock)
	if err != nil {
		e := fromServer(err)
		if e.Code == "42P01" {
			e.Message += fmt.Sprintf(" in database %q", conn.Config().Database)
			e.Hint = "Name the database with --dsn, or give --create to make the table."
		}
		return t, e
	}
	// EXPLAIN takes INSERT's lock where LOCK is refused: a foreign table, or grants on columns only.
	lock := "EXPLAIN INSERT INTO " + t.name + " DEFAULT VALUES"
	if t.canLock {
		lock = "LOCK ONLY " + t.name + " IN " + cmp.Or(lockMode, "ROW EXCLUSIVE") + " MODE"
	}
	if _, err := conn.Exec(ctx, lock); err != nil {
		return t, err
	}
	var facts []byte
	var mayHaveEngine bool
	query := "SELECT (" + sql.TargetQuery() + "), coalesce((" + sql.SerialQuery() + `), ''), c.oid, n.xmin::text,
		` + sql.MayHaveEngine + `
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE c.oid = $1::pg_catalog.regclass`
	err = conn.QueryRow(ctx, query, t.name).Scan(&facts, &t.serialReason, &t.oid, &t.schemaVersion, &mayHaveEngine)
	if err == nil && mayHaveEngine {
		t.engine, err = findEngine(ctx, conn, t.name)
	}
	if err == nil {
		err = t.findConstraints(ctx, conn)
	}
	if err != nil {
		return t, err
	}
	t.target, err = preprocess.ParseTarget(facts)
	return t, err
}

// checkName fails if conn's transaction may have written to another table under t's name.
func (t *table) checkName(ctx context.Context, conn *pgx.Conn) error {
	var renamed, altered bool
	err := conn.QueryRow(ctx, sql.RenamedQuery(), t.oid, t.name, t.schemaVersion).Scan(&renamed, &altered)
	if err == nil && altered && !renamed {
		err = conn.QueryRow(ctx, sql.NamesakeQuery(), t.oid).Scan(&renamed)
	}
	if err != nil || !renamed {
		return err
	}
	return &preprocess.Error{
		Code:    "55000",
		Message: fmt.Sprintf("table %s, or its schema, was renamed during the load", t.name),
		Hint:    "Nothing was loaded. Run the load again.",
	}
}

// truncate empties the table with its partitions or chunks, and no other.
func (t *table) truncate(ctx context.Context, conn *pgx.Conn) error {
	only := "ONLY "
	if t.kind == "p" || t.engine.HasChunks {
		only = ""
	}
	_, err := conn.Exec(ctx, "TRUNCATE "+only+t.name)
	return err
}

// setZone gives p the offsets that it wants, by the server's own zone data.
func setZone(ctx context.Context, conn *pgx.Conn, p *preprocess.Plan) error {
	if p.ZoneWanted() == "" {
		return nil
	}
	var offsets []byte
	_, err := conn.Exec(ctx, "SAVEPOINT zone")
	if err == nil {
		_, err = conn.Exec(ctx, "SELECT pg_catalog.set_config('TimeZone', $1, true)", p.ZoneWanted())
	}
	if err == nil {
		err = conn.QueryRow(ctx, sql.ZoneQuery()).Scan(&offsets)
	}
	if err == nil {
		_, err = conn.Exec(ctx, "ROLLBACK TO zone; RELEASE zone")
	}
	if err != nil {
		return err
	}
	return p.SetZone(offsets)
}
