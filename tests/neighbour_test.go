package tests

import (
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func TestWorkersWaitAsLongAsTheCallerWould(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int, note text, patience text DEFAULT current_setting('lock_timeout'))")
	for _, timeout := range []string{"0", "5s", "1min"} {
		s.exec("TRUNCATE t")
		if timeout != "0" {
			s.exec("SET lock_timeout = " + cluster.Literal(timeout))
		}
		s.mustLoad("t", itemsFile(t), smallChunks, 2)
		s.want("SELECT DISTINCT patience, (SELECT workers FROM pgchute.last_load()) FROM t", timeout+"|2")
	}
}

// auditDDL has an event trigger that finds its table through the search_path.
const auditDDL = `CREATE TABLE audit (tag text);
	CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (tg_tag); END';
	CREATE EVENT TRIGGER audit ON ddl_command_end EXECUTE FUNCTION audit()`

func TestEventTriggersFindTheirTables(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text, n serial)", "CREATE EXTENSION file_fdw", auditDDL)
	path := itemsWith(t, map[int]string{505: "x,"})
	for name, load := range map[string]loader{"load": loadBySQL, "copy": loadByCopy, "client": loadByClient} {
		for _, mode := range []string{"append", "upsert"} {
			s.exec("TRUNCATE t")
			r := load(s, path, map[string]any{"chunk_size": 2000}, args{"mode": mode, "max_errors": "1", "workers": "2"})
			if r.err != nil || r.Loaded != 999 {
				t.Errorf("%s by %s: %+v", mode, name, r)
			}
		}
	}
	source := cluster.Literal(path)
	s.want("SELECT count(*) FROM pgchute.check('t', "+source+")", "1")
	s.want("SELECT pgchute.create_table('made', "+source+")", "made")
	s.exec("SELECT pgchute.attach('raw', " + source + ", parts => 2)")
	s.want("SELECT count(*) FROM raw", "1000")
	s.exec("SELECT pgchute.detach('raw')")
}

func TestCleanTolerantLoadCreatesNoTable(t *testing.T) {
	s := newDatabase(t, itemsTable, auditDDL, "TRUNCATE audit")
	for _, workers := range []string{"1", "2"} {
		s.mustLoadWith(itemsFile(t), "max_errors => 10, workers => "+workers)
	}
	s.want("SELECT count(*), (SELECT count(*) FROM audit) FROM t", "2000|0")
	if r := loadByClient(s, itemsFile(t), nil, args{"max_errors": "10"}); r.Loaded != 1000 {
		t.Fatalf("%+v", r)
	}
	s.want("SELECT tag FROM audit WHERE tag LIKE '%TABLE%'")
}

func TestSubscriberGoesOnOnceItHasTheHelpers(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (id int PRIMARY KEY, note text)"
	publisher := newServer(t, map[string]string{"wal_level": "logical"},
		"DROP EXTENSION pgchute", table, "CREATE PUBLICATION everything FOR ALL TABLES")
	subscriber := newServer(t, map[string]string{"wal_retrieve_retry_interval": "100ms"}, "DROP EXTENSION pgchute", table,
		"CREATE SUBSCRIPTION s CONNECTION "+cluster.Literal(publisher.server.DSN("postgres"))+" PUBLICATION everything")
	publisher.exec("CREATE EXTENSION pgchute")
	publisher.wantNotice("install pgchute on its subscribers too")

	path := publisher.server.FilesDir + "/items.csv"
	publisher.exec("COPY (SELECT n AS id, 'a' AS note FROM generate_series(1, 1000) AS n) TO " +
		cluster.Literal(path) + " (FORMAT csv, HEADER)")
	publisher.mustLoadWith(path, "workers => 2")
	subscriber.exec("CREATE EXTENSION pgchute")
	subscriber.await("SELECT count(*) = 1000 FROM t")

	// Stages are not published, and the subscriber's own history does not clash with the publisher's.
	subscriber.exec("CREATE TABLE own (id int, note text)")
	subscriber.mustLoad("own", path, "{}", 1)
	publisher.exec("UPDATE t SET note = 'b'")
	publisher.mustLoadWith(path, "workers => 2, mode => 'upsert', max_errors => 1")
	publisher.exec("INSERT INTO t VALUES (0, 'a')")
	subscriber.await("SELECT count(*) = 1001 FROM t WHERE note = 'a'")
	subscriber.want("SELECT target FROM pgchute.loads", "public.own")
}

// Recovery can fail on an unlogged table that was rolled back just before the crash.
func TestUncommittedTablesAreNeverUnlogged(t *testing.T) {
	t.Parallel()
	const refuseUnlogged = `CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF EXISTS (SELECT FROM pg_class WHERE relpersistence = 'u') THEN RAISE disk_full; END IF; END $$;
		CREATE EVENT TRIGGER refuse ON ddl_command_end EXECUTE FUNCTION refuse()`
	const table = "CREATE TABLE t (id int PRIMARY KEY, note text)"
	path := itemsWith(t, map[int]string{505: "x,"})
	for _, s := range []*session{newDatabase(t, table, refuseUnlogged), newServer(t, twoPhase, table, refuseUnlogged)} {
		s.mustLoadWith(path, "workers => 2, max_errors => 1")
		s.want("SELECT workers, rows_loaded FROM pgchute.last_load()", "2|999")
		s.mustLoadWith(path, "workers => 1, max_errors => 1, mode => 'upsert'")
		s.want("SELECT count(*) FROM pgchute.check('t', "+cluster.Literal(path)+")", "1")
		s.want("SELECT relname FROM pg_class WHERE relpersistence = 't'")
		s.wantNothingLeft()
	}
}

func TestWorkersNeverHoldAnUnloggedStageOfTheirOwn(t *testing.T) {
	t.Parallel()
	settings := map[string]string{"wal_level": "logical", "max_prepared_transactions": "8"}
	s := newServer(t, settings, itemsTable)
	path := itemsWith(t, map[int]string{505: "x,"})
	s.mustLoadWith(path, "workers => 2, max_errors => 1")
	s.want("SELECT workers, rows_loaded FROM pgchute.last_load()", "2|999")
	s.exec("CREATE PUBLICATION everything FOR ALL TABLES")
	s.mustLoadWith(path, "workers => 2, max_errors => 1")
	s.wantNotice("its workers need a stage")
	s.want("SELECT workers, rows_loaded, count(t) FROM pgchute.last_load(), t GROUP BY 1, 2", "1|999|1998")
	s.wantNothingLeft()
}

func TestCallersOwnTablesAreLeftAlone(t *testing.T) {
	s := newDatabase(t, `CREATE TEMP TABLE stage_1_raw (id int, note text); CREATE TABLE public.stage_1_raw (id text, note text);
		CREATE TABLE raw AS SELECT 1; CREATE FUNCTION num_nulls(bigint, text) RETURNS int RETURN 1`)
	source := cluster.Literal(itemsWith(t, map[int]string{505: "x,"}))
	s.want("SELECT pgchute.copy('stage_1_raw', "+source+", max_errors => 1)", "999")
	s.want("SELECT count(*) FROM pg_temp.stage_1_raw", "999")
	s.want("SELECT count(*) FROM pgchute.check('stage_1_raw', "+source+")", "1")
	s.exec("SELECT pgchute.attach('pg_temp.raw', " + cluster.Literal(itemsFile(t)) + ", parts => 2)")
	s.exec("SELECT pgchute.detach('pg_temp.raw')")
	s.want("TABLE raw", "1")
	s.exec("CREATE MATERIALIZED VIEW bad AS SELECT line FROM pgchute.check('public.stage_1_raw', " + source + ")")
	s.want("TABLE bad")
}

func TestBrokenDomainIsNoBadRow(t *testing.T) {
	s := newDatabase(t, `CREATE FUNCTION known(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE missing); END';
		CREATE DOMAIN code AS int CHECK (known(VALUE)); CREATE TABLE t (id code, note text)`)
	wantError(t, s.loadWith(itemsFile(t), "max_errors => -1"), "42P01")
}

func TestStageThatADumpHoldsStaysForALaterLoad(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, gatedTable+"; ALTER TABLE t ADD PRIMARY KEY (id)"), itemsFile(t)
	dump := s.another()
	dump.exec("SELECT pg_advisory_lock(7)")
	result := s.startLoadWith(path, "workers => 2, mode => 'upsert'")
	dump.await("SELECT count(*) > 0 " + atGate)
	dump.exec("BEGIN; LOCK pgchute_stage.stage_1_0 IN ACCESS SHARE MODE")
	dump.openGate()
	if err := <-result; err != nil {
		t.Fatal(cluster.Explain(err))
	}
	dump.exec("COMMIT")
	s.wantAsCopy("t", path)
	s.await(noWorkers)
	s.exec("SELECT pgchute.prune()")
	s.wantNothingLeft()
}
