package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// haltAtDecision makes the session that records the decision to commit wait for advisory lock 9,
// and go on even if the caller is lost meanwhile.
const haltAtDecision = `
	CREATE FUNCTION halt() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		SET client_connection_check_interval = 0;
		SET lock_timeout = 0;
		PERFORM pg_advisory_xact_lock_shared(9);
		RETURN NEW;
	END $$;
	CREATE TRIGGER halt BEFORE INSERT ON pgchute._history
	FOR EACH ROW WHEN (NEW.state = 'committing') EXECUTE FUNCTION halt()`

// strandPreparedLoad leaves a load into a new table t that has decided to commit, with all its rows in prepared
// transactions. Any later load would commit them.
func (s *session) strandPreparedLoad() {
	s.t.Helper()
	s.exec(itemsTable)
	s.exec(haltAtDecision)
	s.exec("SELECT pg_advisory_lock(9)")
	caller := s.another()
	result := caller.startLoad(itemsFile(s.t), smallChunks, 2)
	s.await("SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 9 AND NOT granted)")
	s.exec("SELECT pg_terminate_backend(" + caller.pid() + ", 60000)")
	wantLost(s.t, <-result)
	s.exec("SELECT pg_advisory_unlock(9)")
	s.await(noWorkers)
	s.exec("DROP FUNCTION halt CASCADE")
	s.want("SELECT state FROM pgchute.loads WHERE target = 'public.t'", "interrupted")
	s.want("SELECT count(*), EXISTS (TABLE t) FROM pg_prepared_xacts WHERE database = current_database()", "2|f")
}

// The upgrade may commit the prepared transactions, or leave them to resume. They never end by themselves,
// so it must not wait for them.
func TestUpgradeWithPreparedTransactionsOfALostLoad(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		databases := admin.databaseForEachWay()
		for _, s := range databases {
			s.strandPreparedLoad()
			s.exec("ALTER DATABASE " + s.database + " SET lock_timeout = '5s'")
		}
		admin.swapInCurrent()
		for i, way := range upgradeWays {
			t.Run(way.name, func(t *testing.T) {
				s := databases[i].in(t)
				s.wantRefusedWithoutDblink(way.command)
				s.mustRun("", way.command...)
				s.exec("CALL pgchute.resume(1)")
				s.want("SELECT state, rows_loaded FROM pgchute.loads", "done|1000")
				s.want("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()")
				s.wantAsCopy("t", itemsFile(t))
			})
		}
	})
}

// wantRefusedWithoutDblink runs an upgrade that has no way to end the prepared transactions.
func (s *session) wantRefusedWithoutDblink(upgrade []string) {
	s.t.Helper()
	s.exec(fmt.Sprintf(`CREATE SERVER pgchute FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host %s, port '%d', dbname 'none');
		CREATE USER MAPPING FOR PUBLIC SERVER pgchute`, cluster.Literal(s.server.SocketDir), cluster.Port))
	before := s.rows(definitionsQuery)
	_, stderr, status := s.runHere("", upgrade...)
	if status != 1 || !strings.Contains(stderr, "load 1 has prepared transactions") {
		s.t.Fatalf("got status %d: %s", status, stderr)
	}
	wantSameLines(s.t, "after a refusal", s.rows(definitionsQuery), before)
	s.exec("DROP SERVER pgchute CASCADE")
}
