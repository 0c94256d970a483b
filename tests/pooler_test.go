package tests

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var poolerFull = flag.Bool("pooler.full", false, "run every scenario through every pool, and not through one")

// pool is a PgBouncer's pool_mode and pool size.
type pool struct {
	mode string
	size int
}

func (p pool) String() string { return fmt.Sprintf("%s pool of %d", p.mode, p.size) }

func (p pool) start(t *testing.T, behind *cluster.Cluster) *cluster.Pooler {
	t.Helper()
	pooler, err := behind.StartPooler(p.mode, p.size)
	wantNil(t, err)
	t.Cleanup(pooler.Stop)
	return pooler
}

// dsnThrough has a name of its own for the sessions, since they outlast the load.
func dsnThrough(p *cluster.Pooler) string {
	return "host=" + p.Cluster.SocketDir + " application_name=pooled"
}

// wantCleanPool checks that the database's other sessions keep nothing of a load: no transaction, lock or
// temporary object. Nor may a stage or a twin be left.
func (s *session) wantCleanPool() {
	s.t.Helper()
	s.await(`SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database()
		AND backend_type = 'client backend' AND pid <> pg_backend_pid() AND state <> 'idle'`)
	s.await(`SELECT count(*) = 0 FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND datname = current_database() AND pid <> pg_backend_pid()`)
	s.await(`SELECT count(*) = 0 FROM pg_depend JOIN pg_namespace n ON n.oid = refobjid
		WHERE refclassid = 'pg_namespace'::regclass AND nspname ^@ 'pg_temp'`)
	s.want(`SELECT relname FROM pg_class WHERE relname ^@ '_pgchute_'`)
}

// sideBySide runs subtests all at once. t.Parallel allows only one a core, and these mostly wait for a pooler.
type sideBySide struct {
	sync.WaitGroup
	t *testing.T
}

func (g *sideBySide) run(name string, test func(*testing.T)) { g.Go(func() { g.t.Run(name, test) }) }

// The scenarios are dealt among the pools, unless -pooler.full is given.
func TestEveryScenarioThroughPooler(t *testing.T) {
	t.Parallel()
	own, err := cluster.Start(cluster.Config{Program: server.Binary, Settings: map[string]string{"max_connections": "200"}})
	wantNil(t, err)
	t.Cleanup(own.Stop)
	admin := connectTo(t, own, "postgres")
	newLane := func() *session {
		name := fmt.Sprintf("lane_%d", serial.Add(1))
		admin.exec("CREATE DATABASE " + name)
		admin.exec("ALTER DATABASE " + name + " SET search_path = work")
		return connectTo(t, own, name)
	}
	// A load waits for the connections that a small pool lacks, so several databases work through its scenarios.
	ways := []struct {
		pool
		databases int
		bySQL     bool
	}{
		{pool{"session", 1}, 8, false}, {pool{"session", 2}, 8, false}, {pool{"session", 20}, 1, false},
		{pool{"transaction", 1}, 8, false}, {pool{"transaction", 2}, 8, false}, {pool{"transaction", 20}, 1, false},
		// The helpers' workers do not come from the pool.
		{pool{"transaction", 1}, 1, true},
	}
	var lanes sync.WaitGroup
	defer lanes.Wait()
	for number, way := range ways {
		pooler := way.start(t, own)
		queue := make(chan scenario, len(scenarios))
		for i, c := range scenarios {
			if *poolerFull || i%len(ways) == number {
				queue <- c
			}
		}
		close(queue)
		for range way.databases {
			s, name, load := newLane(), "client", loadByClientThrough(pooler)
			if way.bySQL {
				s.exec("CREATE EXTENSION dblink SCHEMA public; CREATE EXTENSION pgchute")
				name, load = "load", loadBySQLThrough(connectTo(t, pooler.Cluster, s.database))
			}
			lanes.Go(func() {
				for c := range queue {
					t.Run(fmt.Sprintf("%s through a %v/%s", name, way.pool, c.name), func(t *testing.T) {
						s.in(t).exec("DROP SCHEMA IF EXISTS work CASCADE; CREATE SCHEMA work; " + c.setup)
						c.run(s.in(t), load, 4)
						s.in(t).wantCleanPool()
					})
				}
			})
		}
	}
}

func loadByClientThrough(p *cluster.Pooler) loader {
	return func(s *session, source string, options map[string]any, a args) report {
		a = maps.Clone(a)
		a["dsn"] = dsnThrough(p)
		return loadByClient(s, source, options, a)
	}
}

func loadBySQLThrough(pooled *session) loader {
	return func(s *session, source string, options map[string]any, a args) report {
		return loadBySQL(pooled.in(s.t), source, options, a)
	}
}

// inEachPool runs a test in a database of its own for each pool.
func inEachPool(t *testing.T, pools []pool, setup string, test func(s *session, p pool, pooler *cluster.Pooler)) {
	group := sideBySide{t: t}
	defer group.Wait()
	for _, p := range pools {
		group.run(p.String(), func(t *testing.T) {
			s := createDatabase(t, "TEMPLATE template0", setup)
			pooler := p.start(t, server)
			test(s, p, pooler)
			s.wantCleanPool()
			// In session mode, the pooler resets each session itself.
			if p.mode == "session" {
				return
			}
			// No load here has had more sessions, and the pooler gives the idle ones out first.
			for range min(p.size, 4) {
				connectTo(t, pooler.Cluster, s.database).wantNoSessionState()
			}
		})
	}
}

// wantNoSessionState checks what only a session itself can see. It keeps the session, so that the next gets another.
func (s *session) wantNoSessionState() {
	s.t.Helper()
	s.exec("BEGIN")
	// The pooler sets these for each client.
	s.want(`SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN (
		'application_name', 'client_encoding', 'DateStyle', 'standard_conforming_strings', 'TimeZone')`)
	s.want("SELECT statement FROM pg_prepared_statements WHERE statement !~ 'pg_prepared_statements|pg_settings'")
}

func (s *session) startClientThrough(p *cluster.Pooler, args ...string) client {
	s.t.Helper()
	return s.startClient(append(args, "--dsn="+dsnThrough(p), inChunks)...)
}

// Each case waits some seconds for a pooler, so they all run at once.
func TestClientThroughPooler(t *testing.T) {
	group := sideBySide{t: t}
	defer group.Wait()
	for _, mode := range []string{"append", "sync", "replace"} {
		group.run(mode+" goes on with the connections that it gets", func(t *testing.T) { goesOnThroughPooler(t, mode) })
	}
	group.run("the watchdog keeps its connection", watchesThroughPooler)
	group.run("it waits for the first connection", waitsForPooler)
	group.run("it can be stopped", stopsThroughPooler)
	group.run("it asks about a lost commit", asksThroughPooler)
	group.run("it creates the table", createsThroughPooler)
}

func goesOnThroughPooler(t *testing.T, mode string) {
	words := map[pool][]string{
		{"session", 3}:      {"only 2 of 3 connections (the pooler gave no more", "watchdog", "over 2 connections"},
		{"transaction", 2}:  {"only 1 of 3 connections (the pooler gave no more", "over 1 connection"},
		{"transaction", 3}:  {"only 2 of 3 connections", "over 2 connections"},
		{"transaction", 20}: {"over 3 connections"},
	}
	inEachPool(t, slices.Collect(maps.Keys(words)), keyedItems, func(s *session, p pool, pooler *cluster.Pooler) {
		path := itemsFile(s.t)
		s.startClientThrough(pooler, "--workers=3", "--mode="+mode, "--max-errors=1", path).want(0, words[p]...)
		s.wantAsCopy("t", path)
	})
}

// Another client waits for any session that the load lets go of, and would keep it.
func watchesThroughPooler(t *testing.T) {
	setup := gatedTable + "; ALTER TABLE t ADD PRIMARY KEY (id); SELECT pg_advisory_lock(7)"
	inEachPool(t, []pool{{"transaction", 3}}, setup, func(s *session, _ pool, pooler *cluster.Pooler) {
		rival := connectTo(s.t, pooler.Cluster, s.database)
		// Each worker gets one of the rows, which have the same key.
		row := "777," + strings.Repeat("x", 3000) + "\n"
		c := s.startClientThrough(pooler, "--workers=2", writeFile(s.t, "twice.csv", "id,note\n"+row+row))
		s.await("SELECT count(*) = 2 " + atGate)
		began := make(chan error, 1)
		go func() { began <- rival.try("BEGIN") }()
		s.exec("SELECT pg_advisory_unlock(7)")
		c.want(1, "starting over on one connection", "duplicate key")
		wantNil(s.t, <-began)
		rival.exec("ROLLBACK")
		s.want("SELECT count(*) FROM t", "0")
	})
}

var poolsOfOne = []pool{{"session", 1}, {"transaction", 1}}

func waitsForPooler(t *testing.T) {
	inEachPool(t, poolsOfOne, itemsTable, func(s *session, _ pool, pooler *cluster.Pooler) {
		rival := connectTo(s.t, pooler.Cluster, s.database)
		rival.exec("BEGIN")
		const notice = "waiting for the server, or its pooler, to give a connection"
		stopped := s.startClientThrough(pooler, "--workers=1", itemsFile(s.t))
		patient := s.startClientThrough(pooler, "--workers=1", "--create", itemsFile(s.t))
		s.awaitThat("both have said that they wait", func() bool {
			return strings.Contains(stopped.output.String(), notice) && strings.Contains(patient.output.String(), notice)
		})
		wantNil(s.t, stopped.Process.Signal(syscall.SIGTERM))
		stopped.want(1, "cancelled; nothing was loaded")
		wantNil(s.t, rival.conn.Close(s.t.Context()))
		patient.want(0, "loaded 1000 rows")
		s.want("SELECT count(*) FROM t", "1000")
	})
}

func stopsThroughPooler(t *testing.T) {
	setup := gatedTable + "; ALTER TABLE t ADD PRIMARY KEY (id); SELECT pg_advisory_lock(7)"
	inEachPool(t, []pool{{"session", 3}, {"transaction", 3}}, setup, func(s *session, _ pool, pooler *cluster.Pooler) {
		stop := func(when string, args ...string) {
			c := s.startClientThrough(pooler, append(args, itemsFile(s.t))...)
			s.await(when)
			wantNil(s.t, c.Process.Signal(syscall.SIGTERM))
			c.want(1, "cancelled; nothing was loaded")
			s.wantCleanPool()
			s.want("SELECT count(*) FROM t", "0")
		}
		// The cancel must reach a backend that waits, though the pool is full.
		for _, mode := range []string{"append", "upsert", "replace"} {
			stop("SELECT count(*) > 0 "+atGate, "--workers=2", "--mode="+mode)
		}
		// This one waits for more connections than the pool has.
		stop(`SELECT count(*) = 3 FROM pg_stat_activity
			WHERE datname = current_database() AND state = 'idle in transaction'`, "--workers=8")
	})
}

// The inquiry needs a session, though the load has had all of them and one stays with a connection that hangs.
func asksThroughPooler(t *testing.T) {
	inEachPool(t, []pool{{"session", 3}}, itemsTable, func(s *session, _ pool, pooler *cluster.Pooler) {
		r := startRelay(s.t, pooler.Cluster, atCommit)
		c := s.startClient(r.dsn, inChunks, "--workers=2", itemsFile(s.t))
		conn := r.awaitFrozen(s)
		conn.deliver(s.t)
		s.await("SELECT count(*) = 1000 FROM t")
		conn.client.Close()
		c.want(0, "loaded 1000 rows")
	})
}

func createsThroughPooler(t *testing.T) {
	inEachPool(t, []pool{{"transaction", 1}}, "SELECT", func(s *session, _ pool, pooler *cluster.Pooler) {
		load := func(flag string) client {
			return s.startClientThrough(pooler, "--workers=1", "--create", "--compute=twice=id::int * 2", flag, itemsFile(s.t))
		}
		load("--dry-run").want(0, "1000 rows are good")
		s.wantCleanPool()
		load("--min-rows=1001").want(1, "fewer than 1001")
		s.wantCleanPool()
		s.want("SELECT to_regclass('t')", "<null>")
		load("--min-rows=1").want(0)
		s.want("SELECT sum(twice) FROM t", "1001000")
	})
}

// A release may have left its routines in a pooled session, and some have the names of today's.
func TestAfterAReleaseThroughPooler(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		inEachPool(t, []pool{{"transaction", 1}}, keyedItems, func(s *session, _ pool, pooler *cluster.Pooler) {
			path := itemsFile(s.t)
			for _, mode := range []string{"upsert", "replace"} {
				s.mustRun("", r.binary, "load", "--table=t", "--mode=upsert", "--dsn="+dsnThrough(pooler), path)
				s.exec("DELETE FROM t")
				s.startClientThrough(pooler, "--workers=1", "--mode="+mode, "--max-errors=1", path).want(0, "1000 rows")
			}
		})
	})
}
