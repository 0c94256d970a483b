//go:build engines

package tests

// What only Citus has: nodes that fail or commit late, a limit on connections to them, and tables that it takes.

import (
	"fmt"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const readingsTable = "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, at timestamptz, v text);"

// startAny runs a load on a session of its own.
func startAny(s *session, load loader, path string, a args) <-chan report {
	own, result := s.another(), make(chan report, 1)
	go func() {
		defer close(result) // in case the loader fails the test
		result <- load(own, path, map[string]any{"chunk_size": 3000}, a)
	}()
	return result
}

func TestEngineNodeKilledMidLoad(t *testing.T) {
	t.Parallel()
	first := distributed.start(t, nil)
	path := readings(t, 1, 1000, "a")
	// kill crashes the node on which the load waits for the row with id 900.
	kill := func(s *session, load loader, a args) error {
		s.exec(readingsTable + distributed.by("id"))
		holder := s.another()
		holder.exec("BEGIN; INSERT INTO t VALUES (900)")
		result := startAny(s, load, path, a)
		s.await("SELECT count(*) > 0 FROM citus_lock_waits")
		host := s.rows(`SELECT nodename FROM pg_dist_shard_placement
			WHERE shardid = get_shard_id_for_distribution_column('t', 900)`)[0]
		for _, node := range s.server.Nodes {
			if node.SocketDir == host {
				wantNil(s.t, node.Restart(true))
			}
		}
		r := <-result
		_ = holder.try("ROLLBACK")
		return r.err
	}
	for name, load := range bothLoaders {
		t.Run(name+" stores nothing", func(t *testing.T) {
			s := first.in(t).another()
			if kill(s, load, args{"workers": "2", "max_errors": "1000"}) == nil {
				t.Fatal("the load has succeeded")
			}
			s.another().want("SELECT count(*) FROM t", "0")
		})
	}
	t.Run("resume stores each row once", func(t *testing.T) {
		s := first.in(t).another()
		wantError(t, kill(s, loadBySQL, args{"workers": "2", "atomic": "false"}), "", "pgchute.resume")
		s = s.another()
		s.exec("SELECT recover_prepared_transactions()")
		s.exec("CALL pgchute.resume(" + s.rows("SELECT id FROM pgchute.loads WHERE state = 'interrupted'")[0] + ")")
		s.want("SELECT count(*), count(DISTINCT at) FROM t", "1000|1000")
	})
}

func TestEngineFewConnectionsToNodes(t *testing.T) {
	for name, load := range bothLoaders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := distributed.start(t, nil, readingsTable+distributed.by("id"))
			s.exec("ALTER SYSTEM SET citus.max_shared_pool_size = 3")
			s.conn.Close(t.Context())
			wantNil(t, s.server.Restart(false))
			s = s.another()
			r := load(s, readings(t, 1, 1000, "a"), map[string]any{"chunk_size": 3000}, args{"workers": "4"})
			if r.err != nil || r.Workers != 1 {
				t.Fatalf("want a rerun in one session, got %+v", r)
			}
			s.want("SELECT count(*) FROM t", "1000")
		})
	}
}

func TestEngineSlowNodes(t *testing.T) {
	for name, load := range bothLoaders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := distributed.start(t, nil,
				"CREATE FUNCTION slow() RETURNS boolean LANGUAGE sql AS 'SELECT pg_sleep(17) IS NOT NULL'",
				readingsTable+"ALTER TABLE t ADD CHECK (id <> 500 OR slow());"+distributed.by("id"))
			mustLoadWithWorkers(s, load, readings(t, 1, 1000, "a"), args{})
		})
	}
}

func TestEngineCitusTables(t *testing.T) {
	t.Parallel()
	s := distributed.start(t, nil)
	for name, load := range bothLoaders {
		t.Run(name+" with a deferred constraint is one transaction", func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int UNIQUE INITIALLY DEFERRED, at timestamptz, v text);" +
				distributed.by("id"))
			for _, a := range []args{{"workers": "2"}, {"workers": "2", "max_errors": "5"}} {
				r := load(s, readings(t, 1, 1000, "a", "1,,again"), map[string]any{"chunk_size": 3000}, a)
				if r.err == nil {
					t.Fatalf("got %+v", r)
				}
				s.want("SELECT count(*) FROM t", "0")
			}
			r := load(s, readings(t, 1, 1000, "a"), map[string]any{"chunk_size": 3000}, args{"workers": "2"})
			if r.err != nil || r.Workers != 1 || r.Loaded != 1000 {
				t.Fatalf("got %+v", r)
			}
		})

		for _, setup := range []string{
			readingsTable + distributed.by("id") + "; ALTER DATABASE postgres SET citus.use_citus_managed_tables = on",
			`CREATE SCHEMA tenant; SELECT citus_schema_distribute('tenant');
				CREATE TABLE tenant.t (id int PRIMARY KEY, at timestamptz, v text);
				ALTER DATABASE postgres SET search_path = tenant, public`,
		} {
			t.Run(name+" keeps its stages from Citus", func(t *testing.T) {
				s.in(t).exec(setup)
				defer s.in(t).exec("ALTER DATABASE postgres RESET ALL; DROP SCHEMA IF EXISTS tenant CASCADE")
				s := s.in(t).another()
				mustLoadWithWorkers(s, load, readings(t, 1, 500, "a"), args{})
				r := mustLoadWithWorkers(s, load, readings(t, 401, 1000, "b"), args{"mode": "sync"})
				if got := [3]int{r.Loaded, r.Updated, r.Deleted}; got != [3]int{600, 100, 400} {
					t.Fatalf("got %+v", r)
				}
				s.want("SELECT count(*), min(v) FROM t", "600|b")
			})
		}
	}

	t.Run("resume does not trust an empty table while a node has a prepared transaction", func(t *testing.T) {
		s := s.in(t)
		s.exec(readingsTable + distributed.by("id"))
		wantError(t, s.loadWith(readings(t, 1, 1000, "a", "x,,"), "workers => 2, atomic => false"), "", "pgchute.resume")
		resume := fmt.Sprintf("CALL pgchute.resume(%s)", s.rows("SELECT id FROM pgchute.last_load()")[0])
		s.exec("DELETE FROM t")
		node := connectTo(t, s.server.Nodes[0], "postgres")
		node.exec("BEGIN; PREPARE TRANSACTION " + cluster.Literal("late"))
		wantError(t, s.try(resume), "55000", "recover_prepared_transactions")
		node.exec("ROLLBACK PREPARED 'late'")
		wantError(t, s.try(resume), "55000", "emptied")
	})
}
