package tests

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const (
	noTwins = "SELECT relname FROM pg_class WHERE relname ^@ '_pgchute_twin' UNION ALL " +
		"SELECT conname FROM pg_constraint WHERE conname ^@ '_pgchute'"
	// Loading row 777 waits for advisory lock 7, as in gatedTable.
	gatedFamily = `CREATE FUNCTION gate(id int) RETURNS boolean LANGUAGE plpgsql AS
			'BEGIN IF id = 777 THEN PERFORM pg_advisory_xact_lock_shared(7); END IF; RETURN true; END';
		CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE t (id int PRIMARY KEY CHECK (gate(id)), note text, p int DEFAULT 1 REFERENCES parent);
		INSERT INTO t VALUES (1, 'old');
		CREATE TABLE child (id int REFERENCES t); INSERT INTO child VALUES (1);
		CREATE VIEW v AS SELECT t.* FROM t JOIN parent ON parent.id = p`
	// outwaiting finds a load that waits for the users of a table, outside the queue for its lock.
	outwaiting = `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'
		AND (query LIKE '%pg_temp._swap%' OR query LIKE '%pg_temp._finish_refresh%' OR query LIKE 'CALL%'
			AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgchute'))`
)

// replacer starts a load of table t with mode replace in the background. setting, if not empty, is "name=value".
type replacer func(s *session, path, setting string) <-chan error

func replaceBySQL(workers int) replacer {
	return func(s *session, path, setting string) <-chan error {
		caller := s.another()
		if name, value, ok := strings.Cut(setting, "="); ok {
			caller.exec("SELECT set_config($1, $2, false)", name, value)
		}
		return caller.startLoadWith(path, fmt.Sprintf("mode => 'replace', workers => %d", workers))
	}
}

func replaceByClient(workers int) replacer {
	return func(s *session, path, setting string) <-chan error {
		var env []string
		if setting != "" {
			env = append(env, "PGOPTIONS=-c "+setting)
		}
		result, _ := s.startClientLoad(env, "--mode=replace", fmt.Sprint("--workers=", workers), path)
		return result
	}
}

// startClientLoad starts "pgchute load" for table t in s's database.
func (s *session) startClientLoad(env []string, words ...string) (<-chan error, *os.Process) {
	var out strings.Builder
	cmd := s.server.Command("pgchute", append([]string{"load", "--table=t", "--chunk-size=2000"}, words...)...)
	cmd.Env, cmd.Stderr = append(s.server.Env(s.database), env...), &out
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	result := make(chan error, 1)
	go func() {
		if err := cmd.Wait(); err != nil {
			result <- fmt.Errorf("%w: %s", err, &out)
		}
		close(result)
	}()
	return result, cmd.Process
}

// withEachReplacer runs a test in a new database for each loader, with workers and without.
func withEachReplacer(t *testing.T, setup string, test func(s *session, replace replacer)) {
	t.Parallel()
	for name, replace := range map[string]replacer{
		"SQL": replaceBySQL(2), "SQL in one session": replaceBySQL(1),
		"client": replaceByClient(2), "client in one session": replaceByClient(1),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newDatabase(t, setup)
			test(s, replace)
			s.want(noTwins)
		})
	}
}

func (s *session) wantSuccess(result <-chan error) {
	s.t.Helper()
	if err := <-result; err != nil {
		s.t.Fatal(cluster.Explain(err))
	}
}

func (s *session) wantFailure(result <-chan error, words string) {
	s.t.Helper()
	if err := <-result; err == nil || !strings.Contains(cluster.Explain(err), words) {
		s.t.Fatalf("got %v, want an error with %q", err, words)
	}
}

// replaceUpToGate returns once the load waits for s, in the middle of its rows.
func (s *session) replaceUpToGate(replace replacer) <-chan error {
	s.exec("SELECT pg_advisory_lock(7)")
	result := replace(s, itemsFile(s.t), "")
	s.await("SELECT count(*) > 0 " + atGate)
	return result
}

func TestReadersSeeTheOldRowsOrTheNew(t *testing.T) {
	withEachReplacer(t, gatedFamily, func(s *session, replace replacer) {
		var stop atomic.Bool
		results := make(chan error)
		queries := []string{"EXECUTE counting", "SELECT count(*) FROM v", "SELECT count(*) FROM parent, t"}
		for _, query := range queries {
			reader := s.another()
			reader.exec("PREPARE counting AS SELECT count(*) FROM t")
			go func() { results <- readUntil(reader, query, &stop) }()
		}
		s.wantSuccess(replace(s, itemsFile(s.t), ""))
		stop.Store(true)
		for range queries {
			s.wantSuccess(results)
		}
	})
}

// A STABLE function reads with the snapshot of its statement, which is older than the swap that it waits for.
func TestReaderThatWaitsForTheSwapSeesTheNewRows(t *testing.T) {
	t.Parallel()
	const pauseInSwap = `;
		CREATE FUNCTION counted() RETURNS bigint STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
		CREATE FUNCTION pause() RETURNS event_trigger LANGUAGE plpgsql AS
			'BEGIN PERFORM set_config(''lock_timeout'', ''0'', true), pg_advisory_xact_lock_shared(7); END';
		CREATE EVENT TRIGGER pause ON ddl_command_end WHEN TAG IN ('COMMENT') EXECUTE FUNCTION pause()`
	const plain = "CREATE TABLE t (id int)"
	for name, c := range map[string]struct{ table, maxErrors string }{
		"frozen":      {plain, "0"},
		"tolerant":    {plain, "1"},
		"partitioned": {plain + " PARTITION BY LIST (id); CREATE TABLE part PARTITION OF t DEFAULT", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newDatabase(t, c.table+"; COMMENT ON TABLE t IS 'set by the swap'"+pauseInSwap)
			path := writeFile(t, "few.csv", "id\n1\n2\n")
			for _, byClient := range []bool{false, true} {
				s.exec("SELECT pg_advisory_lock(7)")
				caller, result := s.another(), make(chan error, 1)
				go func() {
					if !byClient {
						result <- caller.loadWith(path, "mode => 'replace', max_errors => "+c.maxErrors)
						return
					}
					cmd := s.server.Command("pgchute", "load", "--table=t", "--mode=replace",
						"--max-errors="+c.maxErrors, path)
					cmd.Env = s.server.Env(s.database)
					result <- cmd.Run()
				}()
				s.await("SELECT count(*) > 0 " + atGate)
				reader, read := s.another(), make(chan error, 1)
				waiting := "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND pid = " + reader.pid()
				go func() { read <- reader.try("SELECT 1 / (counted() = 2)::int") }()
				s.await(waiting)
				s.openGate()
				s.wantSuccess(result)
				s.wantSuccess(read)
			}
		})
	}
}

// readUntil wants 1 row or 1000, never the old again after the new, and the new once stop is set.
func readUntil(reader *session, query string, stop *atomic.Bool) error {
	for seen := 1; ; {
		last := stop.Load()
		var count int
		if err := reader.conn.QueryRow(reader.t.Context(), query).Scan(&count); err != nil {
			return err
		}
		if count != seen && count != 1000 || last && count != 1000 {
			return fmt.Errorf("%s gave %d after %d", query, count, seen)
		}
		if seen = count; last {
			return nil
		}
		if err := reader.try("SELECT pg_sleep(0.002)"); err != nil {
			return err
		}
	}
}

func TestSwapWaitsForACursorAndLetsOthersPass(t *testing.T) {
	withEachReplacer(t, gatedFamily, func(s *session, replace replacer) {
		reader := s.another()
		reader.exec("BEGIN; DECLARE open CURSOR FOR SELECT note FROM v")
		s.wantFailure(replace(s, itemsFile(s.t), "lock_timeout=300ms"), "lock timeout")
		reader.exec("COMMIT; BEGIN; DECLARE open CURSOR FOR SELECT note FROM t")
		result := replace(s, itemsFile(s.t), "")
		s.await(outwaiting)
		s.exec("SET lock_timeout = '10s'; INSERT INTO parent VALUES (2); INSERT INTO child VALUES (1)")
		s.want("SELECT note FROM v", "old")
		reader.want("FETCH ALL open", "old")
		reader.exec("COMMIT")
		s.wantSuccess(result)
		s.want("SELECT count(*) FROM v", "1000")
	})
}

func TestWhatIsAddedDuringAReplaceIsNotLost(t *testing.T) {
	withEachReplacer(t, gatedFamily, func(s *session, replace replacer) {
		for _, change := range []string{"CREATE INDEX ON t (note)", "GRANT SELECT (note) ON t TO PUBLIC"} {
			result := s.replaceUpToGate(replace)
			s.exec(change)
			s.openGate()
			s.wantFailure(result, "has changed during the load")
			s.want("SELECT note FROM t", "old")
		}
	})
}

func TestReplacesTakeTurns(t *testing.T) {
	withEachReplacer(t, gatedFamily, func(s *session, replace replacer) {
		first := s.replaceUpToGate(replace)
		second := replace(s, writeFile(s.t, "few.csv", plainItems(1, 3)), "")
		s.await("SELECT count(*) > 0 " + strings.Replace(atGate, "objid = 7", "objid <> 7", 1))
		s.openGate()
		s.wantSuccess(first)
		s.wantSuccess(second)
		s.want("SELECT count(*) FROM t", "3")
	})
}

func TestSwapFindsADeadlock(t *testing.T) {
	withEachReplacer(t, gatedFamily, func(s *session, replace replacer) {
		result := s.replaceUpToGate(replace)
		other := s.another()
		other.exec("BEGIN; TABLE child")
		altered := make(chan error, 1)
		go func() { altered <- other.try("ALTER TABLE t ALTER note SET STORAGE MAIN; COMMIT") }()
		s.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND pid = " + other.pid())
		s.openGate()
		s.wantFailure(result, "deadlock detected")
		s.wantSuccess(altered)
		s.wantSuccess(replace(s, itemsFile(s.t), ""))
	})
}

func TestNextLoadDropsTheTwinOfALostOne(t *testing.T) {
	t.Parallel()
	for name, next := range bothLoaders {
		s := newDatabase(t, gatedFamily, "CREATE ROLE dumper_"+name+"; GRANT SELECT ON ALL TABLES IN SCHEMA public TO dumper_"+name)
		before := s.schemaDump()
		reader := s.another()
		reader.exec("BEGIN; TABLE t")
		result := replaceBySQL(2)(s, itemsFile(t), "")
		s.await(outwaiting + " AND EXISTS (SELECT FROM pg_constraint WHERE conname ^@ '_pgchute' AND conrelid = 'child'::regclass)")
		// Whoever could read all tables still can, and a load that is running keeps its twin.
		twins := "FROM pg_class WHERE relname ^@ '_pgchute_twin' AND relkind = 'r'"
		s.exec("SELECT count(*) FROM pgchute.prune()")
		s.want("SELECT has_table_privilege(lower('dumper_"+name+"'), oid, 'SELECT') "+twins, "t")
		s.exec("SELECT pg_terminate_backend(pid, 60000) FROM pgchute.loads")
		s.wantFailure(result, "")
		reader.exec("COMMIT")
		s.want("SELECT state, (SELECT note FROM t) FROM pgchute.loads", "failed|old")

		if r := next(s, writeFile(t, "next.csv", "id\n2\n"), map[string]any{}, nil); r.err != nil {
			t.Fatal(r.err)
		}
		s.wantSchema(before)
	}
}

func TestReplaceInTheCallersTransaction(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedFamily)
	call := fmt.Sprintf("pgchute.copy('t', '%s', mode => 'replace')", itemsFile(t))
	s.want("BEGIN; UPDATE t SET note = 'mine'; TABLE v; SELECT "+call, "1000")
	s.want("SELECT count(*) FROM v", "1000")
	s.want("ROLLBACK; SELECT note FROM v", "old")
	wantError(t, s.try("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT "+call), "0A000", "READ COMMITTED")
	s.exec("ROLLBACK")
	s.exec(fmt.Sprintf("DO $$ BEGIN CALL pgchute.load('t', '%s', mode => 'replace', workers => 2); ROLLBACK; END $$", itemsFile(t)))
	s.want("SELECT note FROM v", "old")
	s.want(noTwins)
}

func TestHistoryFollowsAReplacedTable(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	earlier, later := writeFile(t, "earlier.csv", plainItems(2001, 2003)), itemsFile(t)
	s.mustLoadWith(earlier, "skip_loaded => true")
	wantError(t, <-s.startLoadWith(itemsWith(t, map[int]string{900: "x,"}), "atomic => false, workers => 1"), "22P02")
	s.mustLoadWith(later, "mode => 'replace', workers => 2")
	s.want("SELECT state, workers FROM pgchute.loads ORDER BY id", "done|1", "failed|1", "done|2")
	wantError(t, s.try("CALL pgchute.resume(2)"), "55000")
	s.mustLoadWith(later, "skip_loaded => true")
	s.mustLoadWith(earlier, "skip_loaded => true")
	s.want("SELECT count(*), (SELECT reltuples FROM pg_class WHERE oid = 't'::regclass) FROM t", "1003|1000")
}

func TestRejectsNameTheTableAndNotItsTwin(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text NOT NULL)")
	path := itemsWith(t, map[int]string{500: "1,again", 600: "600,"})
	s.mustLoadWith(path, "mode => 'replace', workers => 2, max_errors => 2")
	s.want(`SELECT message ~ '"t(_pkey)?"' FROM pgchute.rejects`, "t", "t")
	_, errs, status := runPgchute(t, s.database, "", "load", "--table=t", "--mode=replace", "--max-errors=2", "--chunk-size=2000", path)
	if status != 2 || strings.Contains(errs, "_pgchute") || !strings.Contains(errs, `relation "t"`) {
		t.Fatalf("status %d: %s", status, errs)
	}
}

func TestPipeIsReadAgainToFindADuplicate(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	const rows = "id,note\n1,a\n2,b\n1,c\n"
	_, errs, status := runPgchute(t, s.database, rows, "load", "--table=t", "--rebuild", "--max-errors=1", "-")
	if status != 2 {
		t.Fatalf("status %d: %s", status, errs)
	}
	s.want("DELETE FROM t RETURNING note", "a", "b")
	fifo := newFIFO(t)
	go func() { _ = os.WriteFile(fifo, []byte(rows), 0) }()
	wantError(t, <-s.startLoadWith(fifo, "mode => 'replace'"), "23505", "line 4")
}

func TestLargeLoadNamesTheFasterWay(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE UNLOGGED TABLE t (id int); CREATE INDEX ON t USING brin (id); CREATE INDEX ON t USING brin (id)")
	path := writeFile(t, "many.csv", "id\n"+strings.Repeat("1\n", 200_000))
	s.exec("CALL pgchute.load('t', $1, mode => 'truncate')", path)
	s.wantNotice("mode replace, or rebuild")
	for _, wanted := range []bool{true, false} {
		_, errs, status := runPgchute(t, s.database, "", "load", "--table=t", path)
		if status != 0 || strings.Contains(errs, "--rebuild") != wanted {
			t.Fatalf("status %d: %s", status, errs)
		}
		// Now most rows are old.
		s.exec("ANALYZE t")
	}
}

func TestNoDeleteCascadesThroughATwin(t *testing.T) {
	const chain = `CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
		CREATE TABLE t (id int PRIMARY KEY, note text, p int DEFAULT 2 REFERENCES parent ON DELETE CASCADE);
		INSERT INTO t VALUES (1, 'old', 1);
		CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (1)`
	withEachReplacer(t, chain, func(s *session, replace replacer) {
		reader := s.another()
		reader.exec("BEGIN; TABLE t")
		result := replace(s, itemsFile(s.t), "")
		s.await(outwaiting)
		// Only in the twin does the child descend from this row.
		s.exec("DELETE FROM parent WHERE id = 2")
		reader.exec("COMMIT")
		s.wantFailure(result, "violates foreign key constraint")
		s.want("SELECT note FROM t JOIN child USING (id)", "old")
	})
}

// In one session, the keys keep writers out until the commit. This writer also holds what the swap needs.
func TestWriterThatWaitsForAKeyDoesNotFailTheLoad(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedFamily, `CREATE FUNCTION pause() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF EXISTS (SELECT FROM pg_constraint WHERE conname ^@ '_pgchute' AND conrelid = 'public.child'::regclass) THEN
				PERFORM pg_advisory_xact_lock_shared(7);
			END IF; END $$;
		CREATE EVENT TRIGGER pause ON ddl_command_end EXECUTE FUNCTION pause(); SELECT pg_advisory_lock(7)`)
	result := replaceBySQL(1)(s, writeFile(t, "few.csv", plainItems(1, 3)), "")
	s.await("SELECT count(*) > 0 " + atGate)
	writer, written := s.another(), make(chan error, 1)
	writer.exec("BEGIN; TABLE child")
	go func() { written <- writer.try("INSERT INTO child VALUES (1); COMMIT") }()
	s.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND pid = " + writer.pid())
	s.openGate()
	s.wantSuccess(written)
	s.wantSuccess(result)
	s.want("SELECT count(*), (SELECT count(*) FROM child) FROM t", "3|2")
}

func TestSwapWaitsForADumpThatHasNoLockYet(t *testing.T) {
	const table = "CREATE TABLE t (id int, note text); INSERT INTO t VALUES (1, 'old')"
	withEachReplacer(t, table, func(s *session, replace replacer) {
		dump := s.another()
		dump.exec("SET application_name = pg_dump")
		result := replace(s, itemsFile(s.t), "")
		s.await(outwaiting)
		s.schemaDump()
		s.want("SELECT note FROM t", "old")
		dump.exec("RESET application_name")
		s.wantSuccess(result)
	})
}

func TestRebuildWarnsOfADumpThatWaitsForIt(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedFamily, "SELECT pg_advisory_lock(7)")
	caller, dump, dumped := s.another(), s.another(), make(chan error, 1)
	result := caller.startLoadWith(writeFile(t, "one.csv", "id\n777\n"), "rebuild => true")
	s.await("SELECT count(*) > 0 " + atGate)
	go func() { dumped <- dump.try("SET application_name = pg_dump; LOCK t IN ACCESS SHARE MODE") }()
	s.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND pid = " + dump.pid())
	s.openGate()
	s.wantSuccess(result)
	s.wantSuccess(dumped)
	caller.wantNotice("a pg_dump has begun")
}

func TestCompressedFileFeedsATwin(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	for name, load := range bothLoaders {
		a := args{"mode": "replace", "workers": "2", "max_errors": "1"}
		r := load(s, packedItems(t, itemsCSV(nil)), map[string]any{"chunk_size": 2000}, a)
		if r.err != nil || r.Loaded != 1000 || r.Workers != 2 {
			t.Fatalf("%s: %+v", name, r)
		}
		// The duplicate makes the load start over, and so decompress the file again.
		r = load(s, packedItems(t, plainItems(1, 1000)+"1,again\n"), map[string]any{"chunk_size": 2000}, a)
		if r.err != nil || r.Loaded != 1000 || len(r.rejects) != 1 || !strings.Contains(r.rejects[0], "23505") {
			t.Fatalf("%s: %+v", name, r)
		}
		s.want("SELECT count(*), max(id) FROM t", "1000|1000")
	}
}

func TestReplaceSupersedesALoadThatBeganAfterIt(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedFamily)
	result := s.replaceUpToGate(replaceBySQL(2))
	broken := writeFile(t, "broken.csv", plainItems(2001, 3000)+"x,\n")
	wantError(t, <-s.another().startLoadWith(broken, "atomic => false, workers => 1"), "22P02")
	s.want("SELECT state FROM pgchute.loads ORDER BY id", "running", "interrupted")
	s.openGate()
	s.wantSuccess(result)
	s.want("SELECT state FROM pgchute.loads ORDER BY id", "done", "failed")
	wantError(t, s.try("CALL pgchute.resume(2)"), "55000", "replaced")
}

func TestReplacePreparesNoTransaction(t *testing.T) {
	t.Parallel()
	s := newServer(t, map[string]string{"max_prepared_transactions": "1"}, gatedFamily)
	s.mustLoadWith(itemsFile(t), "mode => 'replace', workers => 2")
	s.want("SELECT workers, (SELECT count(*) FROM v) FROM pgchute.loads", "2|1000")
}

func TestClientReplaceEndsWhatTheHistoryKnewOfTheTable(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	earlier := writeFile(t, "earlier.csv", plainItems(2001, 2003))
	s.mustLoadWith(earlier, "skip_loaded => true")
	wantError(t, <-s.startLoadWith(itemsWith(t, map[int]string{900: "x,"}), "atomic => false, workers => 1"), "22P02")
	s.wantSuccess(replaceByClient(2)(s, itemsFile(t), ""))
	wantError(t, s.try("CALL pgchute.resume(2)"), "55000", "replaced")
	s.mustLoadWith(earlier, "skip_loaded => true")
	s.want("SELECT count(*) FROM t", "1003")
}

func TestIndexBuildsGetTheShareOfIdleWorkers(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, `CREATE TABLE t (id int PRIMARY KEY, note text); CREATE INDEX ON t (note);
		CREATE TABLE seen (setting text);
		CREATE FUNCTION see() RETURNS event_trigger LANGUAGE plpgsql AS
			$$ BEGIN INSERT INTO public.seen VALUES (current_setting('max_parallel_maintenance_workers')); END $$;
		CREATE EVENT TRIGGER see ON ddl_command_end WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION see()`)
	for _, replace := range []func(workers int) replacer{replaceBySQL, replaceByClient} {
		for workers, want := range map[int]string{2: "0", 4: "1"} {
			s.wantSuccess(replace(workers)(s, itemsFile(t), ""))
			s.want("DELETE FROM seen RETURNING setting", want, want)
		}
	}
}
