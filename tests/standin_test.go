package tests

// Plain PostgreSQL stands in for Citus and TimescaleDB here: the SQL helpers are told that table t is an engine's.
// make engines runs the real ones.

import (
	"fmt"
	"strings"
	"testing"
)

// asEngine has the SQL helpers take table t for one with some traits of type _engine.
func asEngine(traits string) string {
	return `CREATE OR REPLACE FUNCTION pgchute._engine_of(target regclass) RETURNS pgchute._engine LANGUAGE sql AS $$
		SELECT jsonb_populate_record('(,f,f,,,f,f,)'::pgchute._engine,
			(SELECT '` + traits + `'::jsonb FROM pg_class WHERE oid = target AND relname = 't')) $$`
}

// asIfOnNodes also defines the settings of Citus that a load changes.
var asIfOnNodes = []string{
	asEngine(`{"name": "citus", "on_nodes": true, "cannot_lock_rows": true, "name_affix": "_[0-9]{6,}"}`),
	`DO $$ DECLARE name text; BEGIN
		FOREACH name IN ARRAY '{enable_ddl_propagation, max_intermediate_result_size, all_modifications_commutative}'::text[]
		LOOP
			EXECUTE format('ALTER DATABASE %I SET citus.%s = own; SET citus.%2$s = own', current_database(), name);
		END LOOP;
		EXECUTE format('ALTER DATABASE %I SET citus.max_adaptive_executor_pool_size = 16', current_database());
	END $$`,
}

func TestScenariosAsIfOnNodes(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, append(asIfOnNodes, "CREATE SCHEMA work; SET search_path = work")...)
	for _, c := range scenarios {
		// Only the modes that merge have statements of their own. Citus takes no table with these.
		keyed := c.args["mode"] == "upsert" || c.args["mode"] == "insert_new" || c.args["mode"] == "sync"
		if !keyed || strings.Contains(c.setup, "INHERITS") || strings.Contains(c.setup, "DELETE") {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			s.in(t).exec("DROP SCHEMA work CASCADE; CREATE SCHEMA work; " + c.setup)
			c.run(s.in(t), loadByCopy, 1<<20)
		})
	}
}

func TestWorkersAsIfOnNodes(t *testing.T) {
	t.Parallel()
	s := newServer(t, twoPhase, append(asIfOnNodes,
		"CREATE TABLE t (id int PRIMARY KEY, note text)",
		"CREATE TABLE waits (pid int, blocker int)",
		`CREATE OR REPLACE FUNCTION pgchute._node_waits(job pgchute._job) RETURNS jsonb LANGUAGE sql
			AS 'SELECT jsonb_agg(waits) FROM public.waits'`,
		`CREATE OR REPLACE FUNCTION pgchute._starved_workers(job pgchute._job) RETURNS text LANGUAGE sql
			AS 'SELECT NULL::text'`,
		// Like Citus, a transaction that has used NOTIFY refuses to be prepared.
		`CREATE FUNCTION on_node(id int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
			NOTIFY node;
			ASSERT current_setting('application' || '_name') <> 'pgchute'
				OR current_setting('citus' || '.max_adaptive_executor_pool_size') = '8'
				AND current_setting('synchronous_commit') = 'local';
			WHILE id = 500 AND current_setting('application' || '_name') = 'pgchute' AND EXISTS (TABLE public.stuck) LOOP
				PERFORM pg_sleep(0.01);
			END LOOP;
			RETURN true;
		END $$;
		CREATE TABLE stuck (); ALTER TABLE t ADD CHECK (on_node(id))`)...)
	s.exec("SET synchronous_commit = off")
	path := itemsFile(t)
	s.mustLoad("t", path, smallChunks, 2)
	s.want("SELECT workers, rows_loaded FROM pgchute.last_load()", "2|1000")
	wantError(t, s.loadWith(path, "mode => 'replace'"), "0A000", "extension citus manages it", "mode sync")

	// One worker waits for the other, by way of a backend on a node.
	s.exec("TRUNCATE t; INSERT INTO stuck DEFAULT VALUES")
	other := s.another()
	result := s.startLoad(path, smallChunks, 2)
	const workers = "FROM pg_stat_activity WHERE application_name = 'pgchute' AND backend_xid IS NOT NULL"
	other.await("SELECT count(*) = 1 " + workers + " AND wait_event = 'PgSleep'")
	other.exec("INSERT INTO waits SELECT unnest(ARRAY[min(pid), -1]), unnest(ARRAY[-1, max(pid)]) " + workers)
	wantNil(t, <-result)
	s.wantNotice("had to wait for each other")
	s.wantAsCopy("t", path)
	s.want("SHOW citus.enable_ddl_propagation", "own")

	s.exec(fmt.Sprintf(trigger, "DELETE", "NULL"))
	wantError(t, s.loadWith(path, "mode => 'sync'"), "0A000", "DELETE trigger", "mode upsert")
}

// wantFirstBadLine checks the error of a load whose later bad row is found first. Table t is empty, with key id.
func wantFirstBadLine(s *session, load loader) {
	s.t.Helper()
	s.exec("INSERT INTO t (id) VALUES (900)")
	holder := s.another()
	holder.exec("BEGIN; INSERT INTO t (id) VALUES (5)")
	committed := make(chan error)
	go func() { committed <- holder.try("SELECT pg_sleep(2); COMMIT") }()
	r := load(s, itemsFile(s.t), map[string]any{"chunk_size": 3000}, args{"workers": "2"})
	wantNil(s.t, <-committed)
	wantError(s.t, r.err, "23505", "line 6", `"t_pkey"`)
	s.want("SELECT count(*) FROM t", "2")
}

func TestFirstBadLineAsIfOnNodes(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, append(asIfOnNodes, "CREATE TABLE t (id int PRIMARY KEY, note text)",
		"CREATE OR REPLACE FUNCTION pgchute._node_waits(job pgchute._job) RETURNS jsonb RETURN NULL::jsonb",
		"CREATE OR REPLACE FUNCTION pgchute._starved_workers(job pgchute._job) RETURNS text RETURN NULL")...)
	wantFirstBadLine(s, bothLoaders["SQL"])
}

func TestLoadsAsIfOnChunks(t *testing.T) {
	t.Parallel()
	s := newDatabase(t,
		asEngine(`{"name": "timescaledb", "has_chunks": true, "column_name": "id", "chunk_width": 300,
			"cannot_lock_rows": true, "name_affix": "[0-9]+_"}`),
		`CREATE TABLE t (id int PRIMARY KEY, note text); CREATE TABLE chunk () INHERITS (t);
		ALTER TABLE chunk ADD CONSTRAINT "1_t_pkey" UNIQUE (note); INSERT INTO chunk VALUES (1, 'a'), (2, 'b'), (3, 'c');
		CREATE TABLE asked (start int, first int, last int);
		CREATE OR REPLACE FUNCTION pgchute._create_chunks(target regclass, spans jsonb) RETURNS void LANGUAGE sql
			AS 'INSERT INTO public.asked SELECT * FROM jsonb_populate_recordset(NULL::public.asked, spans)'`)
	const counts = "SELECT rows_updated, rows_skipped, rows_deleted FROM pgchute.last_load()"
	s.mustLoadWith(writeFile(t, "a.csv", "id,note\n1,a\n2,x\n"), "mode => 'sync'")
	s.want(counts, "1|1|1")
	s.want("SELECT * FROM chunk ORDER BY id", "1|a", "2|x")
	err := s.loadWith(writeFile(t, "a.csv", "id,note\n2,a\n"), "mode => 'upsert'")
	wantError(t, err, "23505", `constraint "t_pkey"`, `line 2, column "id"`)
	s.mustLoadWith(writeFile(t, "a.csv", "id,note\n2000,a\n"), "mode => 'truncate'")
	s.want("TABLE t", "2000|a")

	// The compressed file keeps the control session busy with its feeder.
	for _, path := range []string{itemsFile(t), writeFile(t, "a.csv.gz", gzipText(plainItems(1, 1000)))} {
		s.exec("TRUNCATE t, asked")
		s.mustLoad("t", path, smallChunks, 2)
		s.want("SELECT start, min(first), max(last) FROM asked GROUP BY 1 ORDER BY 1",
			"0|1|299", "300|300|599", "600|600|899", "900|900|1000")
		s.wantNothingLeft()
	}
}
