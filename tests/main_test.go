// Package tests runs the real binary against real servers, with plain COPY as the oracle.
package tests

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// server is shared. Each test has a database of its own in it.
var server *cluster.Cluster

const template = "with_pgchute"

func TestMain(m *testing.M) {
	var err error
	// A subscription that has stopped at a missing column goes on sooner.
	settings := map[string]string{"wal_retrieve_retry_interval": "100ms"}
	if server, err = cluster.Start(cluster.Config{Settings: settings}); err != nil {
		log.Fatal(err)
	}
	if err = errors.Join(execOnce("postgres", "CREATE DATABASE "+template), execOnce(template, "CREATE EXTENSION pgchute CASCADE")); err != nil {
		server.Stop()
		log.Fatal(cluster.Explain(err))
	}
	status := m.Run()
	server.Stop()
	os.Exit(status)
}

func execOnce(database, sql string) error {
	conn, err := server.Connect(context.Background(), database)
	if err != nil {
		return err
	}
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), sql)
	return err
}

// session is a superuser's connection. Its methods fail the test on any error that they do not return.
type session struct {
	t        *testing.T
	server   *cluster.Cluster
	conn     *pgx.Conn
	database string
	notices  *[]string
}

var serial atomic.Int64

// newDatabase returns a session in a new database that has the extension, after running setup there.
func newDatabase(t *testing.T, setup ...string) *session {
	t.Helper()
	return createDatabase(t, "TEMPLATE "+template, setup...)
}

func createDatabase(t *testing.T, with string, setup ...string) *session {
	t.Helper()
	name := fmt.Sprintf("test_%d", serial.Add(1))
	if err := execOnce("postgres", "CREATE DATABASE "+name+" "+with); err != nil {
		t.Fatal(err)
	}
	s := connect(t, name)
	for _, sql := range setup {
		s.exec(sql)
	}
	return s
}

func connect(t *testing.T, database string) *session {
	t.Helper()
	return connectTo(t, server, database)
}

// another returns a second session in the same database.
func (s *session) another() *session { return connectTo(s.t, s.server, s.database) }

// newServer returns a session in a server of the test's own, for server-wide settings and crashes.
func newServer(t *testing.T, settings map[string]string, setup ...string) *session {
	t.Helper()
	own, err := cluster.Start(cluster.Config{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	s := connectTo(t, own, "postgres")
	for _, sql := range append([]string{"CREATE EXTENSION pgchute CASCADE"}, setup...) {
		s.exec(sql)
	}
	return s
}

func connectTo(t *testing.T, server *cluster.Cluster, database string) *session {
	t.Helper()
	config, err := pgx.ParseConfig(server.DSN(database) + " client_encoding=UTF8")
	if err != nil {
		t.Fatal(err)
	}
	s := &session{t: t, server: server, database: database, notices: new([]string)}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { *s.notices = append(*s.notices, n.Message) }
	if s.conn, err = pgx.ConnectConfig(context.Background(), config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.conn.Close(context.Background()) })
	return s
}

// in returns the same connection for use in a subtest.
func (s *session) in(t *testing.T) *session {
	sub := *s
	sub.t = t
	return &sub
}

// try runs sql, and keeps only its notices.
func (s *session) try(sql string, args ...any) error {
	*s.notices = nil
	_, err := s.conn.Exec(context.Background(), sql, args...)
	return err
}

func (s *session) exec(sql string, args ...any) {
	s.t.Helper()
	if err := s.try(sql, args...); err != nil {
		s.t.Fatalf("%s: %s", sql, cluster.Explain(err))
	}
}

// rows returns each row of a query as text, with columns joined by | and NULL as <null>.
func (s *session) rows(sql string) (lines []string) {
	s.t.Helper()
	results, err := s.conn.PgConn().Exec(context.Background(), sql).ReadAll()
	if err != nil {
		s.t.Fatalf("%s: %s", sql, cluster.Explain(err))
	}
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = string(value); value == nil {
				values[i] = "<null>"
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return lines
}

// want checks the rows of a query, in order.
func (s *session) want(sql string, lines ...string) {
	s.t.Helper()
	if got := s.rows(sql); !slices.Equal(got, lines) {
		s.t.Fatalf("%s:\n got %q\nwant %q", sql, got, lines)
	}
}

// wantSame checks that two tables hold the same rows, in any order.
func (s *session) wantSame(table, oracle string) {
	s.t.Helper()
	s.want(fmt.Sprintf(`WITH got AS (SELECT r::text FROM %s r), want AS (SELECT r::text FROM %s r)
		(SELECT 'extra', * FROM (TABLE got EXCEPT ALL TABLE want) d LIMIT 5) UNION ALL
		(SELECT 'missing', * FROM (TABLE want EXCEPT ALL TABLE got) d LIMIT 5)`, table, oracle))
}

func (s *session) wantNotice(words string) {
	s.t.Helper()
	if !strings.Contains(strings.Join(*s.notices, "\n"), words) {
		s.t.Fatalf("no notice holds %q: %q", words, *s.notices)
	}
}

// load calls pgchute.load. With 0 workers it leaves their number open.
func (s *session) load(table, source, options string, workers int) error {
	return s.try("CALL pgchute.load($1, $2, $3, workers => nullif($4, 0))", table, source, options, workers)
}

func (s *session) mustLoad(table, source, options string, workers int) {
	s.t.Helper()
	if err := s.load(table, source, options, workers); err != nil {
		s.t.Fatalf("loading %s with %s: %s", source, options, cluster.Explain(err))
	}
}

// wantError checks an error's SQLSTATE, unless code is empty, and that its message, detail and hint hold all the words.
func wantError(t *testing.T, err error, code string, words ...string) pgconn.PgError {
	t.Helper()
	var e *pgconn.PgError
	if !errors.As(err, &e) || code != "" && e.Code != code {
		t.Fatalf("got error %v, want SQLSTATE %q", err, code)
	}
	for _, word := range words {
		if !strings.Contains(cluster.Explain(err), word) {
			t.Fatalf("%q is not in: %s", word, cluster.Explain(err))
		}
	}
	return *e
}

// writeFile returns the path of a new file that the server can read. Its name ends as given.
func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path, err := server.WriteFile(fmt.Sprintf("%d-%s", serial.Add(1), name), []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// runPgchute runs the binary as the server's OS user, with libpq's variables set for a database.
func runPgchute(t *testing.T, database, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	return runProgram(t, database, stdin, "pgchute", args...)
}

func runProgram(t *testing.T, database, stdin, name string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	cmd := server.Command(name, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = server.Env(database), strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}
