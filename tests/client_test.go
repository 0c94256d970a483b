package tests

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// client is a pgchute load that is running.
type client struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.WriteCloser
	output *transcript
}

// transcript is a program's output, which may be read while the program runs.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

func (s *session) startClient(args ...string) client {
	s.t.Helper()
	c := client{Cmd: server.Command("pgchute", append([]string{"load", "--table", "t"}, args...)...), t: s.t, output: &transcript{}}
	c.Env, c.Stdout, c.Stderr = server.Env(s.database), c.output, c.output
	var err error
	if c.stdin, err = c.StdinPipe(); err == nil {
		err = c.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

// feed writes all of stdin.
func (c client) feed(content string) client {
	go func() {
		_, _ = io.WriteString(c.stdin, content) // the exit status tells
		_ = c.stdin.Close()
	}()
	return c
}

func (c client) want(status int, words ...string) {
	c.t.Helper()
	_ = c.Wait()
	for _, word := range append(words, "") {
		if c.ProcessState.ExitCode() != status || !strings.Contains(c.output.String(), word) {
			c.t.Fatalf("%v, want status %d and %q in:\n%s", c.ProcessState, status, word, c.output)
		}
	}
}

const inChunks = "--chunk-size=2000"

func TestClientNeedsNoSuperuserAndNothingInstalled(t *testing.T) {
	s, path := createDatabase(t, "TEMPLATE template0", "CREATE TABLE t (id int, note text, xid xid8 DEFAULT pg_current_xact_id())"), itemsFile(t)
	role := newRole(s, "LOGIN")
	dsn := "--dsn=user=" + role
	s.startClient(dsn, path).want(1, "permission denied")
	s.exec("GRANT INSERT (id, note) ON t TO " + role)
	s.startClient(dsn, inChunks, "--workers=3", path).want(0, "loaded 1000 rows into t in", "over 3 connections")
	s.want("SELECT count(*), count(DISTINCT xid) FROM t", "1000|3")
	s.startClient(dsn, "--max-errors=1", itemsWith(t, map[int]string{5: "x,raw"})).want(2, `rejected "x,raw"`, itemLine(5), "1 rejected")
	s.exec("ALTER ROLE " + role + " CONNECTION LIMIT 2")
	s.await(noWorkers)
	s.startClient(dsn, inChunks, "--workers=4", path).want(0, "only 1 of 4")
	s.exec("ALTER ROLE " + role + " CONNECTION LIMIT -1; ALTER TABLE t ENABLE ROW LEVEL SECURITY")
	s.startClient(dsn, "--max-errors=-1", path).want(1, "row-level security")
	s.want("SELECT count(*) FROM t", "2999")
}

func TestClientSpreadsOneCompressedStream(t *testing.T) {
	s := newDatabase(t, itemsTable)
	for _, stdin := range []bool{true, false} {
		source := "-"
		if s.exec("TRUNCATE t"); !stdin {
			source = writeFile(t, "items.csv.gz", gzipText(itemsCSV(nil)))
		}
		s.startClient(inChunks, "--workers=3", source).feed(gzipText(itemsCSV(nil))).want(0)
		s.wantAsCopy("t", itemsFile(t))
		s.want("SELECT count(DISTINCT xmin::text) FROM t", "3")
	}
	whole := gzipText(plainItems(1, 200_000))
	s.startClient("--workers=2", "-").feed(whole[:len(whole)-10]).want(1, "gzip")
	s.want("SELECT count(*) FROM t", "1000")
}

func TestClientReadsStdinAgainWhereItMust(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, day date)")
	var array strings.Builder
	for id := range 150_000 {
		fmt.Fprintf(&array, `{"id": %d, "day": "2020-01-01"},`+"\n", id)
	}
	s.startClient("-").feed("["+array.String()+`{"id": -1, "day": "epoch"}]`).want(0, "loaded 150001 rows")
	s.exec("TRUNCATE t")
	s.startClient("-", "--max-errors=1").feed("["+array.String()+`{"id": 7}]`).want(2, "line 150001")
	s.exec("TRUNCATE t")
	s.startClient("-", "--workers=1").feed("["+array.String()+`{"id": 7}]`).want(1, "line 150001")
	s.startClient("-", "--workers=2", "--chunk-size=100000", "--max-errors=1").feed(strings.ReplaceAll(strings.Replace(array.String(), `"id": 4000,`, `"id": 7,`, 1), "},", "}")).
		want(2, "starting over", "line 4001")
	s.want("SELECT count(*) FROM t", "149999")
}

func TestClientCreatesTheTable(t *testing.T) {
	s := newDatabase(t)
	s.startClient("-").feed("").want(1, "--create")
	s.startClient("--create", "--mode=upsert", "-").feed("id,price\n1,2\n").want(1, "no primary key")
	s.want("SELECT to_regclass('t')", "<null>")
	for _, price := range []string{"1.50", "2.50"} {
		s.startClient("--create", "--mode=upsert", "--key=id", "-").feed("id,Unit Price\n1," + price + "\n2,3\n").want(0)
	}
	s.want("SELECT id, unit_price, pg_typeof(unit_price) FROM t ORDER BY id", "1|2.50|numeric", "2|3|numeric")
}

func TestClientsRejectsCanBeMendedAndLoaded(t *testing.T) {
	s := newDatabase(t, itemsTable)
	dir, put := dropFolder(t, "mixed")
	put("a.csv.gz", gzipText("note;id\r\n\"a;\r\nb\";bad1\r\nc;2\r\nd;bad3\r\n"))
	put("b.ndjson", `{"id": 4}`+"\n"+`{"id": "bad5", "note": "e"}`+"\n")
	rejects := writeFile(t, "rejects.csv", "")
	second := strings.TrimSuffix(rejects, "csv") + "2.csv"
	s.startClient("--max-errors=3", "--rejects=/nowhere/x.csv", dir).want(1, "cannot write the rejects")
	s.startClient("--max-errors=3", "--rejects", rejects, dir).want(2, "3 rejected", rejects, second, `add --format "json"`)
	for _, path := range []string{rejects, second} {
		format := map[string]string{rejects: "csv", second: "json"}[path]
		s.startClient("--format", format, "--max-errors=3", "--rejects", path, path).want(1, "is being loaded")
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		s.startClient("--format", format, writeFile(t, "mended.csv", strings.ReplaceAll(string(content), "bad", ""))).want(0)
	}
	s.want("SELECT * FROM t ORDER BY id", "1|a;\r\nb", "2|c", "3|d", "4|<null>", "5|e")
}

func TestClientStopsCleanly(t *testing.T) {
	for _, blow := range []any{syscall.SIGINT, syscall.SIGTERM, "SELECT pg_terminate_backend(pid) " + atGate} {
		s := newDatabase(t, gatedTable, "SELECT pg_advisory_lock(7)")
		c := s.startClient(inChunks, "--workers=3", itemsFile(t))
		s.await("SELECT count(*) > 0 " + atGate)
		if signal, ok := blow.(syscall.Signal); !ok {
			s.exec(blow.(string))
			c.want(1, "terminating connection")
		} else if err := c.Process.Signal(signal); err == nil {
			c.want(1, "cancelled; nothing was loaded")
		}
		s.await(noWorkers)
		s.want("SELECT count(*) FROM t", "0")
	}
}

func TestClientStopsWhileStdinIsSilent(t *testing.T) {
	for _, sent := range []string{"", plainItems(1, 900_000)} {
		s := newDatabase(t, itemsTable)
		c := s.startClient("-")
		if _, err := io.WriteString(c.stdin, sent); err != nil {
			t.Fatal(err)
		}
		s.await("SELECT count(*) > 0 FROM pg_locks WHERE relation = 't'::regclass")
		if err := c.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		c.want(1, "cancelled")
		s.await(noWorkers)
		s.want("SELECT count(*) FROM t", "0")
	}
}

func TestClientSaysWhichChunksAreIn(t *testing.T) {
	// The client checks what is deferred before it commits, so this trigger defers itself once more.
	s := newDatabase(t, slowCommits, `CREATE OR REPLACE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF current_query() = 'COMMIT' THEN PERFORM pg_advisory_xact_lock_shared(8); ELSE PERFORM arm(1); END IF; RETURN NULL; END $$`, "SELECT pg_advisory_lock(8)")
	c := s.startClient(inChunks, "--workers=2", "--json", itemsFile(t))
	s.await("SELECT count(*) > 0 FROM t")
	s.await("SELECT bool_or(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	c.want(1, `"state":"interrupted"`, "\nin: ", "\nnot in: ", "lines 2 to")
	rows := 0
	for line := range strings.Lines(c.output.String()) {
		var first, last int
		if _, lines, _ := strings.Cut(line, ", lines "); strings.HasPrefix(line, "in: ") {
			if _, err := fmt.Sscanf(lines, "%d to %d", &first, &last); err != nil {
				t.Fatal(err)
			}
			rows += last - first + 1
		}
	}
	s.want("SELECT count(*) + count(*) FILTER (WHERE id % 10 = 0) FROM t", fmt.Sprint(rows))
}

func TestClientDrawsABarOnlyOnATerminal(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CHECK (id <> 1000 OR pg_sleep(0.5) IS NOT NULL), note text)")
	path := itemsFile(t)
	s.wantRun(0, "100% 1000 rows", "script", "-qec", "pgchute load --table t "+path, "/dev/null")
	if out, errs, _ := runPgchute(t, s.database, "", "load", "--table", "t", path); errs != "" || strings.Count(out, "\n") != 1 {
		t.Fatalf("got %q and %q", out, errs)
	}
}
