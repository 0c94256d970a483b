package workload

import (
	"fmt"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// CreateSQL returns the statements that create the workload's table and indexes.
func (w Workload) CreateSQL(table string) string {
	sql := fmt.Sprintf("CREATE TABLE %s (%s)", table, w.Columns)
	for _, column := range w.indexed {
		sql += fmt.Sprintf("; CREATE INDEX ON %s (%s)", table, column)
	}
	return sql
}

// CopySQL returns the statements that load the file without pgchute.
func (w Workload) CopySQL(table, path string) string {
	switch w.Format {
	case JSON:
		// With a quote and a delimiter that JSON cannot hold, each line is one field.
		return fmt.Sprintf(`CREATE TEMP TABLE documents (document jsonb) ON COMMIT DROP;
			COPY documents FROM %[2]s (FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02');
			INSERT INTO %[1]s SELECT r.* FROM documents, jsonb_populate_record(NULL::%[1]s, document) r`,
			table, cluster.Literal(path))
	case Text:
		return fmt.Sprintf("COPY %s FROM %s", table, cluster.Literal(path))
	}
	return fmt.Sprintf("COPY %s FROM %s (FORMAT csv)", table, cluster.Literal(path))
}

// Options returns the read options that pgchute needs for the file, as JSON.
func (w Workload) Options() string {
	switch w.Format {
	case JSON:
		return `{}`
	case Text:
		return `{"format": "text", "header": false}`
	}
	return `{"format": "csv", "header": false}`
}
