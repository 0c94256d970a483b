package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// sampleLoad loads the files in testdata/released/inputs/TABLE/in, which have the ids 1 to 40. Beside that folder,
// expected.csv has the right rows for plain COPY. Golden files describe these inputs, so none may change.
type sampleLoad struct {
	table, columns, options string
	// timeZone is that of the session that starts the load.
	timeZone string
	// rejects has the line and SQLSTATE of each bad row.
	rejects []string
}

var sampleLoads = []sampleLoad{
	{
		table:   "orders",
		columns: "id int, note text, amount numeric(10, 2), day date, at timestamptz, line bigint",
		options: `{"chunk_size": 220, "encoding": "WIN1252", "delimiter": ";", "quote": "'", "comment": "#",
			"header": true, "skip_lines": 1, "skip_footer": 1, "null_if": ["NA"], "trim": true,
			"rename": {"No": "id", "Libellé": "note", "Montant": "amount", "Jour": "day", "Heure": "at"},
			"extra_fields": "ignore", "line_column": "line", "decimal": ",", "thousands": ".", "currency": ["€"],
			"date_order": "dmy", "time_zone": "Europe/Paris"}`,
		timeZone: "UTC",
	},
	{
		table:   "events",
		columns: "id bigint, who varchar(20), at timestamptz, tags text[], whole jsonb",
		options: `{"chunk_size": 300, "rename": {"user.name": "who"}, "epoch": "ms", "json_column": "whole",
			"bad_bytes": "replace", "max_record": "1MB"}`,
		timeZone: "UTC",
	},
	{
		table:   "readings",
		columns: "id int, level int NOT NULL CHECK (level > 0), at timestamptz, remark text",
		options: `{"chunk_size": 140, "format": "csv", "delimiter": "|", "escape": "\\", "header": false,
			"fields": ["id", "level", "at", "remark"], "short_rows": "null", "empty_is_null": true,
			"time_zone": "+05:30"}`,
		timeZone: "UTC",
		rejects:  []string{"3|22P02", "14|23502", "38|23514"},
	},
	{
		table:    "visits",
		columns:  "id smallint, page text, at timestamptz",
		options:  `{"chunk_size": 110}`,
		timeZone: "Asia/Tokyo",
	},
}

func sampleNamed(table string) sampleLoad {
	at := slices.IndexFunc(sampleLoads, func(l sampleLoad) bool { return l.table == table })
	return sampleLoads[at]
}

// copySampleInputs returns a new copy of all inputs, which the servers can read.
func copySampleInputs(t *testing.T) string {
	t.Helper()
	inputs := folderOf(t, nil)
	if err := os.CopyFS(inputs, os.DirFS("testdata/released/inputs")); err != nil {
		t.Fatal(err)
	}
	if err := server.Share(inputs); err != nil {
		t.Fatal(err)
	}
	return inputs
}

func (l sampleLoad) source(inputs string) string { return filepath.Join(inputs, l.table, "in") }

func (l sampleLoad) expected(inputs string) string {
	return filepath.Join(inputs, l.table, "expected.csv")
}

func (l sampleLoad) createTable(s *session) {
	s.t.Helper()
	s.exec(fmt.Sprintf("CREATE TABLE %s (%s)", l.table, l.columns))
}

// failingCheck fails a load at ids 13 and 33, with an error that is no bad row. It holds 13 back until 23 has
// committed, so that the ledger has a gap as well as a missing end.
const failingCheck = `
	CREATE FUNCTION fail_twice(n bigint) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
		WHILE n = 13 AND NOT EXISTS (SELECT FROM %[1]s WHERE id = 23) LOOP
			PERFORM pg_sleep(0.01);
		END LOOP;
		IF n IN (13, 33) THEN
			RAISE disk_full;
		END IF;
		RETURN true;
	END $$;
	ALTER TABLE %[1]s ADD CHECK (fail_twice(id))`

// interrupt creates the table, and leaves its load interrupted.
func (l sampleLoad) interrupt(s *session, inputs string) {
	s.t.Helper()
	l.createTable(s)
	s.exec(fmt.Sprintf(failingCheck, l.table))
	s.exec("SET statement_timeout = '2 min'; SET TimeZone = " + cluster.Literal(l.timeZone))
	const call = "CALL pgchute.load($1, $2, $3, workers => 2, atomic => false, max_errors => $4)"
	wantError(s.t, s.try(call, l.table, l.source(inputs), l.options, len(l.rejects)), "53100")
	s.exec("RESET statement_timeout; RESET TimeZone; DROP FUNCTION fail_twice CASCADE")
	s.want("SELECT state FROM pgchute.last_load()", "interrupted")
	s.want("SELECT id FROM "+l.table+" WHERE id IN (1, 13, 23, 33) ORDER BY id", "1", "23")
}

// loadInto returns the id of the first load into a table.
func (s *session) loadInto(table string) string {
	s.t.Helper()
	return s.rows("SELECT min(id) FROM pgchute.loads WHERE target = 'public." + table + "'")[0]
}

// wantResumed resumes the load, and checks its rows, its rejects and what skip_loaded then knows.
func (l sampleLoad) wantResumed(s *session, inputs string) {
	s.t.Helper()
	id := s.loadInto(l.table)
	s.want("SELECT state FROM pgchute.loads WHERE id = "+id, "interrupted")
	s.exec("CALL pgchute.resume($1, workers => 2)", id)
	s.wantAsCopy(l.table, l.expected(inputs))
	counts := fmt.Sprintf("%s|done|%d|%d", id, 40-len(l.rejects), len(l.rejects))
	s.want("SELECT id, state, rows_loaded, rows_rejected FROM pgchute.last_load()", counts)
	s.want("SELECT line, sqlstate FROM pgchute.rejects WHERE load_id = "+id+" ORDER BY line", l.rejects...)

	// A file's checksum is made of the shares that both versions wrote.
	s.exec("SELECT pgchute.copy($1, $2, $3, skip_loaded => true)", l.table, l.source(inputs), l.options)
	s.want("SELECT files, files_skipped > 0 FROM pgchute.last_load()", "0|t")
}
