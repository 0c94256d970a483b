package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// callLoad returns a CALL that loads table t, with two workers if it may.
func callLoad(path string) string {
	return fmt.Sprintf("CALL pgchute.load('t', %s, '%s', workers => 2)", cluster.Literal(path), smallChunks)
}

func TestRollbackUndoesALoadInATransactionBlock(t *testing.T) {
	s := newDatabase(t, itemsTable, "BEGIN")
	s.exec(callLoad(itemsFile(t)))
	s.wantNotice("outside any transaction block")
	s.want("SELECT count(*), (SELECT workers FROM pgchute.last_load()) FROM t", "1000|1")
	s.exec("ROLLBACK")
	s.want("SELECT count(*) FROM t", "0")
}

func TestCopyRunsInTheCallersTransaction(t *testing.T) {
	s, path := newDatabase(t, "BEGIN", itemsTable), itemsFile(t)
	s.want(fmt.Sprintf("SELECT pgchute.copy('t', %s, '%s')", cluster.Literal(path), smallChunks), "1000")
	s.wantAsCopy("t", path)
	s.want("SELECT state, workers, serial_reason FROM pgchute.last_load()", "done|1|<null>")
	s.exec("ROLLBACK")
	s.wantNothingLeft()
}

func TestCallsFromAProcedure(t *testing.T) {
	s, load := newDatabase(t, itemsTable), callLoad(itemsFile(t))
	for _, c := range []struct{ name, body, workers, rows string }{
		{"twice in parallel", load + ";" + load + "; ASSERT (SELECT count(*) FROM t) = 2000", "{2,2}", "2000"},
		{"after a read", "PERFORM FROM t;" + load, "{2}", "1000"},
		{"after a write", "INSERT INTO t VALUES (0);" + load, "{1}", "1001"},
		{"after a write that is rolled back", "INSERT INTO t VALUES (0);" + load + "; ROLLBACK", "{}", "0"},
		{"after a commit", "INSERT INTO t VALUES (0); COMMIT;" + load, "{2}", "1001"},
		{"after truncate", "TRUNCATE t;" + load, "{1}", "1000"},
		{"holding a lock", "LOCK t IN SHARE MODE;" + load, "{1}", "1000"},
		{"under an exception block", "BEGIN " + load + "; RAISE division_by_zero; EXCEPTION WHEN division_by_zero THEN NULL; END", "{}", "0"},
		{"keeping local state", "SET LOCAL work_mem = '77MB'; CREATE TEMP TABLE x () ON COMMIT DROP;" + load + "; PERFORM FROM x; ASSERT current_setting('work_mem') = '77MB'", "{1}", "1000"},
		{"keeping local settings in parallel", "SET LOCAL work_mem = '77MB';" + load + "; ASSERT current_setting('work_mem') = '77MB'", "{2}", "1000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := s.in(t)
			s.exec("TRUNCATE t, pgchute._history; CREATE OR REPLACE PROCEDURE p() LANGUAGE plpgsql AS $p$ BEGIN " + c.body + "; END $p$")
			s.exec("CALL p()")
			s.want("SELECT ARRAY(SELECT workers FROM pgchute.loads ORDER BY id), count(*) FROM t", c.workers+"|"+c.rows)
			s.wantNothingLeft()
		})
	}
}

func TestFailureNeverCommitsTheCallersWork(t *testing.T) {
	s := newDatabase(t, itemsTable)
	load := callLoad(itemsWith(t, map[int]string{900: "x,y"}))
	// A SET has no xid, and so does not count as written.
	for i, work := range []string{"INSERT INTO t VALUES (0)", "SET work_mem = '77MB'"} {
		wantError(t, s.try("DO $p$ BEGIN "+work+"; "+load+"; END $p$"), "22P02")
		s.want("SELECT count(*), current_setting('work_mem') FROM t", "0|4MB")
		s.want("SELECT id, state FROM pgchute.last_load()", fmt.Sprintf("%d|failed", i+1))
		s.wantNothingLeft()
	}
}

func TestProcedureMayStillSatisfyADeferredKey(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE t (id int REFERENCES parent INITIALLY DEFERRED, note text)")
	s.exec("DO $p$ BEGIN " + callLoad(itemsFile(t)) + "; INSERT INTO parent SELECT id FROM t; END $p$")
	s.want("SELECT count(*) FROM t", "1000")
}

func TestSerializableDefault(t *testing.T) {
	s, load := newDatabase(t, itemsTable, "SET default_transaction_isolation = serializable"), callLoad(itemsFile(t))
	s.exec(load)
	s.want("SELECT workers, rows_loaded FROM pgchute.last_load()", "2|1000")
	s.exec("DO $p$ BEGIN " + load + "; ASSERT (SELECT count(*) FROM t) = 2000; END $p$")
	s.wantNotice("snapshot")
}

func TestTargetsThatLoadInOneSession(t *testing.T) {
	path := itemsFile(t)
	const counter = "CREATE TABLE fired (n bigint); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS "
	for _, c := range []struct{ name, setup, notice, query, want string }{
		{"temporary", "CREATE TEMP TABLE t (id int, note text)", "temporary", "SELECT count(*) FROM t", "1000"},
		{"row trigger", itemsTable + ";" + counter + "'BEGIN RETURN CASE WHEN new.id > 100 THEN new END; END'; CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
			"triggers", "SELECT rows_read, rows_loaded, rows_skipped, text_rows FROM pgchute.last_load()", "1000|900|100|0"},
		{"statement trigger", itemsTable + ";" + counter + "'BEGIN INSERT INTO fired SELECT count(*) FROM t; RETURN NULL; END'; CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()",
			"triggers", "TABLE fired", "1000"},
		{"self-reference", "CREATE TABLE t (id int PRIMARY KEY, note text, last int DEFAULT 1000 REFERENCES t)",
			"self-referencing", "SELECT rows_loaded, chunks FROM pgchute.last_load()", "1000|1"},
		{"session default", "CREATE SEQUENCE s; SELECT nextval('s'); CREATE TABLE t (id int, note text, batch int DEFAULT currval('s'))",
			"depend on this session", "SELECT DISTINCT batch FROM t", "1"},
		{"default from a temporary table", `CREATE TABLE c AS SELECT 9 AS n; CREATE TEMP TABLE c AS SELECT 5 AS n;
			CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'TABLE c'; CREATE TABLE t (id int, note text, n int DEFAULT f())`,
			"depend on this session", "SELECT DISTINCT n FROM t", "5"},
		{"view", "CREATE TABLE u (id int, note text); CREATE VIEW t AS TABLE u;" + counter + "'BEGIN INSERT INTO u SELECT new.*; RETURN new; END'; CREATE TRIGGER g INSTEAD OF INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
			"view", "SELECT count(*) FROM u", "1000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newDatabase(t, c.setup)
			s.exec(callLoad(path))
			s.wantNotice(c.notice)
			s.want(c.query, c.want)
		})
	}
}

func TestTinyFileLoadsInOneSession(t *testing.T) {
	s := newDatabase(t, itemsTable)
	s.mustLoad("t", itemsFile(t), "{}", 4)
	s.wantNotice("too small")
	s.want("SELECT workers, rows_loaded FROM pgchute.last_load()", "1|1000")
}

func TestNoWayToConnect(t *testing.T) {
	// The mapping leads to another database, which must not get the rows.
	other := newDatabase(t, itemsTable)
	s := newDatabase(t, itemsTable, fmt.Sprintf(`CREATE SERVER pgchute FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host %s, port '%d', dbname %s);
		CREATE USER MAPPING FOR CURRENT_USER SERVER pgchute`, cluster.Literal(server.SocketDir), cluster.Port, cluster.Literal(other.database)))
	s.exec(callLoad(itemsFile(t)))
	s.wantNotice("another server or database")
	s.want("SELECT count(*) FROM t", "1000")
	other.want("SELECT count(*) FROM t", "0")
	s.wantNothingLeft()
}

func TestReadOnlyTransactionIsRefused(t *testing.T) {
	s := newDatabase(t, itemsTable, "SET default_transaction_read_only = on")
	wantError(t, s.try(callLoad(itemsFile(t))), "25006")
	s.want("SELECT count(*) FROM t", "0")
}

func TestCallFromPsql(t *testing.T) {
	s, load := newDatabase(t, itemsTable), callLoad(itemsFile(t))
	out, notices, status := runProgram(t, s.database, load+";\nSELECT workers, rows_loaded FROM pgchute.last_load();\n", "psql", "-XAtq", "-v", "ON_ERROR_STOP=1")
	if status != 0 || out != "2|1000\n" || !strings.Contains(notices, "loaded 1000 rows into t") {
		t.Fatalf("status %d, output %q, notices %q", status, out, notices)
	}
}
