package cluster

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Literal quotes s for SQL, where a statement such as COPY takes no parameters.
func Literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// Contents stands for a table's rows, whatever their order.
type Contents struct {
	Rows     int64
	Checksum string
}

// ReadContents sums a 64-bit hash of each row's text. The table's name is SQL.
func ReadContents(ctx context.Context, conn *pgx.Conn, table string) (Contents, error) {
	var c Contents
	err := conn.QueryRow(ctx, "SELECT count(*), coalesce(sum(hashtextextended(ROW(r.*)::text, 0)), 0)::text FROM "+table+" r").
		Scan(&c.Rows, &c.Checksum)
	return c, err
}

// Explain returns err's text with the server's detail and hint, which pgx leaves out.
func Explain(err error) string {
	text := err.Error()
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		if pgErr.Detail != "" {
			text += "\nDETAIL: " + pgErr.Detail
		}
		if pgErr.Hint != "" {
			text += "\nHINT: " + pgErr.Hint
		}
	}
	return text
}
