package tests

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func (s *session) fileTable(name, columns, options string) {
	s.t.Helper()
	s.exec(fmt.Sprintf("DROP FOREIGN TABLE IF EXISTS %[1]s CASCADE; CREATE FOREIGN TABLE %[1]s (%s) SERVER files OPTIONS (%s)", name, columns, options))
}

func TestAdoptKeepsTheRowsOfFileFDW(t *testing.T) {
	s := newDatabase(t, fileServer)
	const plain = "a int, b text, c text"
	for _, c := range []struct {
		since                     int
		columns, options, content string
	}{
		{14, plain, "filename '@'", "1\t\\N\ta\\tb\\101\n2\t\t\\\\\n"},
		{14, plain, "filename '@', delimiter '|', null ''", "1||a\\|b\n2|\\N|x\n"},
		{14, plain, "filename '@', format 'csv', header 'on'", "c,b,a\n1,,\"\"\n2,x\"y,\"z,\"two\nlines\"\n"},
		{14, plain, "filename '@', format 'csv', delimiter ';', quote '''', escape '\\', null 'NA'", "1;'it\\'s; \\\\';NA\n2;'NA';\"\n"},
		{14, plain, "filename '@', format 'csv', quote '|'", "1,|a||b|,\"\n"},
		{14, plain, "filename '@', format 'csv', encoding 'latin-1'", "1,\xe9,\xa4\r\n"},
		{14, plain, "filename '@', format 'csv'", "1,x,y\n" + map[bool]string{true: "\\.\n2,x,y\n"}[s.major() < 18]},
		{14, "a int OPTIONS (force_null 'true'), b text OPTIONS (force_not_null 'on'), c text OPTIONS (force_null 'false', force_not_null 'true')",
			"filename '@', format 'csv', header 'false'", "\"\",,\"\"\n1,\"\",\n"},
		{14, "a int NOT NULL, g int GENERATED ALWAYS AS (a) STORED, d date DEFAULT now()", "filename '@', format 'csv'", "1,03/04/2021\n"},
		{14, plain, "program 'cat @', format 'csv'", "1,x,y\n"},
		{14, plain, "program 'gzip -dc ''@''', format 'csv'", gzipText("1,x,y\n")},
		{15, plain, "filename '@', format 'csv', header 'match'", "a,\"b\",c\n1,x,y\n"},
		{15, plain, "filename '@', header 'match'", "a\tb\tc\n1\tx\ty\n"},
		{18, plain, "filename '@', format 'csv', on_error 'ignore', log_verbosity 'silent', reject_limit '2'", "1,x,y\nbad,x,y\n"},
	} {
		if s.major() < c.since {
			continue
		}
		s.fileTable("t", c.columns, strings.Replace(c.options, "@", writeFile(t, "data", c.content), 1))
		s.exec("CREATE TABLE oracle AS TABLE t; CREATE VIEW v AS TABLE t")
		s.want("SELECT count(*) > 0 FROM oracle", "t")
		if c.since < 18 && !strings.Contains(c.columns, "GENERATED") {
			s.exec("SELECT pgchute.adopt('t', name => 'beside', parts => 2)")
			s.wantSame("beside", "oracle")
		}
		s.want("SELECT pgchute.adopt('t')", "t")
		s.want("SELECT pgchute.estimate('t') > 0", "t")
		s.wantSame("v", "oracle")
		s.exec("DROP TABLE IF EXISTS oracle, beside")
	}
}

func TestAdoptRefusesWhatItCannotEqual(t *testing.T) {
	s := newDatabase(t, fileServer, notesTable)
	_, put := dropFolder(t, "adopt")
	path := put("x.csv", "id,note\n1,a\n")
	refusals := map[string]string{
		"filename '@', format 'binary'": "format binary",
		"program 'cat @ | sort'":        "cannot stand in",
		"program 'cat @*'":              "cannot stand in",
		"program 'cat $HOME'":           "cannot stand in",
		"filename '@.gone'":             "no such file",
	}
	if s.major() >= 16 {
		refusals["filename '@', default 'D'"] = "option default"
	}
	for options, words := range refusals {
		s.fileTable("t", "id int, note text", strings.Replace(options, "@", path, 1))
		wantError(t, s.try("SELECT pgchute.adopt('t')"), "", words)
	}
	wantError(t, s.try("SELECT pgchute.adopt('shape')"), "42809")
	s.fileTable("t", "id int, note text", "format 'csv', header 'true', filename "+cluster.Literal(path))
	wantError(t, s.try("SELECT pgchute.adopt('t', parts => 2)"), "22023", "name")
	if s.major() >= 15 {
		s.exec("ALTER FOREIGN TABLE t OPTIONS (SET header 'match'); SELECT pgchute.adopt('t')")
		for _, content := range []string{"id,Note\n1,a\n", "note,id\n1,a\n", "id\n", ""} {
			put("x.csv", content)
			s.wantScanError("TABLE t", "line 1 of x.csv")
		}
		wantError(t, s.try("SELECT pgchute.adopt('t')"), "42809", "already")
	}
}

const csvlogColumns = `log_time timestamp(3) with time zone, user_name text, database_name text, process_id integer, connection_from text,
	session_id text, session_line_num bigint, command_tag text, session_start_time timestamp with time zone, virtual_transaction_id text,
	transaction_id bigint, error_severity text, sql_state_code text, message text, detail text, hint text, internal_query text,
	internal_query_pos integer, context text, query text, query_pos integer, location text, application_name text, backend_type text,
	leader_pid integer, query_id bigint`

func TestAdoptReadsTheServersOwnLog(t *testing.T) {
	logging, err := cluster.Start(cluster.Config{Settings: map[string]string{"logging_collector": "on", "log_destination": "csvlog", "log_filename": "pglog"}})
	if err != nil {
		t.Fatal(err)
	}
	defer logging.Stop()
	s := &session{t: t, notices: new([]string)}
	if s.conn, err = logging.Connect(t.Context(), "postgres"); err != nil {
		t.Fatal(err)
	}
	defer s.conn.Close(context.Background())
	s.exec("CREATE EXTENSION pgchute CASCADE; " + fileServer)
	for _, name := range []string{"pglog", "oracle"} {
		s.fileTable(name, csvlogColumns, "filename 'log/pglog.csv', format 'csv'")
	}
	s.exec(`SELECT pgchute.adopt('pglog', '{"partial_tail": "ignore"}')`)
	s.exec(`DO $$ BEGIN RAISE LOG E'two\nlines, "quoted"'; END $$`)
	const found = `SELECT count(*) FROM pglog WHERE message = E'two\nlines, "quoted"'`
	for tries := 0; s.rows(found)[0] == "0" && tries < 600; tries++ {
		time.Sleep(50 * time.Millisecond)
	}
	s.want(found, "1")
	s.wantSame("pglog", "oracle")

	// The log as a reader sees it in the middle of a write.
	before := s.rows("SELECT count(*) FROM pglog")
	log, err := os.OpenFile(s.rows("SHOW data_directory")[0]+"/log/pglog.csv", os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if _, err := log.WriteString("2024-01-01 00:00:00.000 UTC,\"half\n"); err != nil {
		t.Fatal(err)
	}
	s.want("SELECT count(*) FROM pglog", before...)
	wantError(t, s.try("TABLE oracle"), "22P04")
}
