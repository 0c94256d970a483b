package workload

import (
	"fmt"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// PrerequisiteSQL returns the statements that create what the table needs.
func (w Workload) PrerequisiteSQL() (sql string) {
	if w.Extension != "" {
		sql = "CREATE EXTENSION IF NOT EXISTS " + w.Extension + ";"
	}
	for _, key := range w.keys {
		sql += fmt.Sprintf(`DROP TABLE IF EXISTS %[1]ss CASCADE;
			CREATE TABLE %[1]ss AS SELECT generate_series(0, %[2]d) AS id;
			ALTER TABLE %[1]ss ADD PRIMARY KEY (id); ANALYZE %[1]ss;`, key.column, key.ids-1)
	}
	return sql
}

// CreateSQL returns the statements that create the workload's table, indexes and keys.
func (w Workload) CreateSQL(table string) string { return w.FilledSQL(table, "") }

// FilledSQL is CreateSQL with fill, which is SQL, run while the table is still bare.
func (w Workload) FilledSQL(table, fill string) string {
	sql := fmt.Sprintf("CREATE TABLE %s (%s)", table, w.Columns)
	if w.convert != "" {
		sql += "; " + fmt.Sprintf(w.convert, table)
	}
	if fill != "" {
		sql += "; " + fill
	}
	for _, columns := range w.unique {
		sql += fmt.Sprintf("; CREATE UNIQUE INDEX ON %s (%s)", table, columns)
	}
	for _, columns := range w.indexed {
		sql += fmt.Sprintf("; CREATE INDEX ON %s (%s)", table, columns)
	}
	for _, key := range w.keys {
		sql += fmt.Sprintf("; ALTER TABLE %s ADD FOREIGN KEY (%[2]s) REFERENCES %[2]ss", table, key.column)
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
