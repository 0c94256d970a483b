package tests

import (
	"context"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// atCommit is how the statement ends on the wire, unlike ON COMMIT DROP.
const atCommit = "COMMIT\x00"

// reconnect waits until s's server is back.
func (s *session) reconnect() *session {
	s.t.Helper()
	s.awaitThat("the server is back", func() bool {
		conn, err := s.server.Connect(context.Background(), s.database)
		return err == nil && conn.Close(context.Background()) == nil
	})
	return s.another()
}

func TestClientTrustsNoStatusAcrossARestart(t *testing.T) {
	// With a lazy WAL writer, a crash loses the load's transaction id, which is then given out again.
	own, err := cluster.Start(cluster.Config{Bare: true, Settings: map[string]string{"wal_writer_delay": "10s"}})
	wantNil(t, err)
	t.Cleanup(own.Stop)
	s := connectTo(t, own, "postgres")
	s.exec(itemsTable)
	restart := func(*relay) { wantNil(t, own.Restart(true)) }
	killBackend := func(*relay) {
		bystander := s.another()
		wantNil(t, syscall.Kill(int(s.conn.PgConn().PID()), syscall.SIGKILL))
		s.awaitThat("the server has crashed", func() bool { return bystander.try("SELECT") != nil })
	}
	failOver := func(r *relay) { r.target.Store(server) }
	for _, fault := range []func(*relay){restart, killBackend, failOver} {
		r := startRelay(t, own, atCommit)
		c := s.startClient(r.dsn, "--workers=1", "--json", "-").feed(plainItems(1, 3))
		conn := r.awaitFrozen(s)
		fault(r)
		s = s.reconnect()
		for range 10 {
			s.exec("SELECT pg_current_xact_id()")
		}
		conn.client.Close()
		conn.server.Close()
		c.want(1, `"state":"interrupted"`, "It is unknown whether", "may have restarted", "\nunknown: ")
		s.want("SELECT count(*) FROM t", "0")
	}

	// A crash empties an unlogged table, also of the rows whose COMMIT was answered.
	for persistence, words := range map[string]string{"LOGGED": "\nin: ", "UNLOGGED": "It is unknown whether"} {
		s.exec("TRUNCATE t; ALTER TABLE t SET " + persistence)
		r := startRelay(t, own, atCommit)
		c := s.startClient(r.dsn, inChunks, "--workers=2", itemsFile(t))
		conn := r.awaitFrozen(s)
		s.await("SELECT count(*) > 0 FROM pg_stat_activity WHERE query = 'COMMIT' AND state = 'idle'")
		restart(r)
		s = s.reconnect()
		conn.client.Close()
		c.want(1, words, "\nunknown: ")
	}
}

func TestClientAsksAboutALostCommit(t *testing.T) {
	s := newDatabase(t, itemsTable)
	role := newRole(s, "LOGIN")
	s.exec("GRANT INSERT ON t TO " + role)
	lose := func(delivered bool) client {
		s.exec("TRUNCATE t")
		r := startRelay(t, server, atCommit)
		c := s.startClient(r.dsn+" user="+role, "--json", itemsFile(t))
		conn := r.awaitFrozen(s)
		if delivered {
			conn.deliver(t)
			s.await("SELECT count(*) = 1000 FROM t")
		}
		conn.server.Close()
		conn.client.Close()
		return c
	}
	lose(true).want(0, `"state":"done"`)
	lose(false).want(1, `"state":"failed"`, "08006", "nothing was loaded")
	s.want("SELECT count(*) FROM t", "0")

	// A role that cannot tell whether the server has restarted still loads.
	s.exec("REVOKE SELECT ON pg_stat_bgwriter FROM PUBLIC")
	s.startClient("--dsn=user="+role, itemsFile(t)).want(0)
	lose(true).want(1, `"state":"interrupted"`)
}

func TestClientSaysThatItsConnectionWasLost(t *testing.T) {
	s := newDatabase(t, itemsTable)
	for _, workers := range []string{"--workers=1", "--workers=2"} {
		r := startRelay(t, server, "FROM STDIN")
		c := s.startClient(r.dsn, workers, inChunks, "--json", itemsFile(t))
		conn := r.awaitFrozen(s)
		conn.server.Close()
		conn.client.Close()
		c.want(1, "the connection to the server was lost", "nothing was loaded", "08006")
		s.want("SELECT count(*) FROM t", "0")
	}
}

// The cases run side by side, since each sits out a grace period.
func TestClientStopsWhateverItWaitsFor(t *testing.T) {
	var checks []func()
	stop := func(s *session, c client, signal syscall.Signal, status int, count string, words ...string) {
		wantNil(t, c.Process.Signal(signal))
		checks = append(checks, func() {
			c.want(status, words...)
			s.want(count, "t")
		})
	}
	const none = "SELECT count(*) = 0 FROM t"
	freeze := func(statement string, args ...string) (*session, client, frozenConn) {
		s := newDatabase(t, itemsTable)
		r := startRelay(t, server, statement)
		c := s.startClient(append(args, r.dsn, inChunks, "--json", itemsFile(t))...)
		return s, c, r.awaitFrozen(s)
	}

	s, c, _ := freeze(atCommit, "--workers=2")
	stop(s, c, syscall.SIGTERM, 1, "SELECT count(*) BETWEEN 1 AND 999 FROM t",
		`"state":"interrupted"`, "has not answered a COMMIT", "\nin: ", "\nunknown: ")

	s, c, conn := freeze(atCommit, "--workers=2")
	conn.deliver(t)
	stop(s, c, syscall.SIGINT, 0, "SELECT count(*) = 1000 FROM t", `"state":"done"`)

	for _, statement := range []string{"BEGIN ISOLATION", "FROM STDIN", "SET CONSTRAINTS"} {
		s, c, _ = freeze(statement, "--workers=1")
		stop(s, c, syscall.SIGINT, 1, none, "cancelled; nothing was loaded")
	}

	// Nobody opens the other end of the file of rejects.
	s = newDatabase(t, itemsTable)
	c = s.startClient("--max-errors=1", "--rejects", newFIFO(t), itemsWith(t, map[int]string{5: "x,y"}))
	s.await(`SELECT count(*) > 0 FROM pg_stat_activity
		WHERE datname = current_database() AND state = 'idle in transaction' AND query LIKE 'TRUNCATE%rejects'`)
	stop(s, c, syscall.SIGTERM, 1, none, "cancelled; nothing was loaded")

	for _, check := range checks {
		check()
	}
}

func newFIFO(t *testing.T) string {
	t.Helper()
	folder, _ := dropFolder(t, "fifo")
	path := filepath.Join(folder, "pipe")
	wantNil(t, syscall.Mkfifo(path, 0o600))
	wantNil(t, server.Share(path))
	return path
}

func TestClientLoadsOneTableThoughSchemasSwapNames(t *testing.T) {
	const swap = "ALTER SCHEMA a RENAME TO c; ALTER SCHEMA b RENAME TO a; ALTER SCHEMA c RENAME TO b"
	const count = "SELECT (SELECT count(*) FROM a.t) + (SELECT count(*) FROM b.t)"
	// Row 300 waits for lock 300, and row 700 for lock 700. A session notices a rename when it next locks a table.
	s := newDatabase(t, `CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE other ();
		CREATE FUNCTION gate(id int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
			IF id IN (300, 700) THEN
				PERFORM pg_advisory_xact_lock_shared(id);
				LOCK other IN ACCESS SHARE MODE;
			END IF;
			RETURN true;
		END $$;
		CREATE TABLE a.t (id int CHECK (gate(id)), note text); CREATE TABLE b.t (LIKE a.t INCLUDING ALL)`)
	load := func(first, second string, flags ...string) client {
		s.exec("SELECT pg_advisory_lock(300), pg_advisory_lock(700)")
		c := s.startClient(append(flags, "--table=a.t", inChunks, itemsFile(t))...)
		for _, step := range [][2]string{{"300", first}, {"700", second}} {
			s.await("SELECT count(*) > 0 " + strings.Replace(atGate, "objid = 7", "objid = "+step[0], 1))
			s.exec(step[1])
			s.exec("SELECT pg_advisory_unlock(" + step[0] + ")")
		}
		return c
	}
	for _, flag := range []string{"--workers=1", "--workers=2", "--max-errors=5"} {
		load(swap, "SELECT", flag).want(1, "was renamed during the load")
		s.want(count, "0")
	}
	load(swap, "SELECT", "--mode=truncate", "--max-errors=5").want(1, "was renamed during the load")
	load(swap, swap, "--workers=1").want(1, "was renamed during the load")
	s.want(count, "0")
	load("GRANT USAGE ON SCHEMA a TO PUBLIC", "SELECT", "--workers=1").want(0)
	s.want(count, "1000")
}
