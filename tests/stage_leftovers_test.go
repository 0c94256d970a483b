package tests

import (
	"fmt"
	"testing"

	"github.com/pgchute/pgchute/sql"
)

func TestResumeBesideTheStageThatADumpHolds(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
	dump := s.another()
	dump.exec("SET application_name = pg_dump")
	wantError(t, s.loadWith(itemsWith(t, map[int]string{905: "x,"}), "workers => 2, mode => 'upsert'"), "22P02")
	dump.exec("BEGIN; LOCK pgchute_stage.stage_1_0 IN ACCESS SHARE MODE")
	s.exec("CALL pgchute.resume(1, workers => 2, max_errors => 1)")
	s.want("SELECT workers, rows_loaded, count(t) FROM pgchute.last_load(), t GROUP BY 1, 2", "2|999|999")
	dump.exec("COMMIT; RESET application_name")
	s.await(noWorkers)
	s.exec("SELECT pgchute.prune()")
	s.wantNothingLeft()
}

// A publication demands a replica identity even where nothing can be replicated.
func TestLoggedStageUnderAPublication(t *testing.T) {
	t.Parallel()
	s := newServer(t, twoPhase, "CREATE TABLE t (id int PRIMARY KEY, note text CHECK (length(note) <> 2))",
		"CREATE PUBLICATION everything FOR ALL TABLES")
	source := folderOf(t, map[string]string{"1.csv": "id,note\n1,a\n1,b\n2,no\n3,c\n", "2.csv": "id\n4\n4\n"})
	for _, mode := range []string{"upsert", "sync", "insert_new", "append"} {
		s.exec("TRUNCATE t; INSERT INTO t VALUES (3, 'c')")
		if r := loadByCopy(s, source, map[string]any{}, args{"mode": mode, "max_errors": "-1"}); r.err != nil {
			t.Fatalf("%s: %v", mode, r.err)
		}
		s.want("SELECT id FROM t ORDER BY id", "1", "3", "4")
	}
}

func TestEveryKeyedLoadOfTheClientDropsAbandonedStages(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE t (id int PRIMARY KEY, note text);
		REVOKE SELECT ON pg_locks FROM PUBLIC; GRANT ALL ON t TO pg_monitor; GRANT ALL ON SCHEMA public TO pg_monitor`)
	// The second stage is that of a load that still runs.
	s.exec(fmt.Sprintf("SELECT pg_advisory_lock_shared(%d, -2)", sql.LockClass))
	for _, workers := range []string{"1", "2"} {
		s.exec(`SET ROLE pg_monitor; CREATE UNLOGGED TABLE _pgchute_stage_4294967295 ();
			CREATE UNLOGGED TABLE IF NOT EXISTS _pgchute_stage_4294967294 (); RESET ROLE`)
		a := args{"mode": "upsert", "workers": workers, "dsn": "options=-crole=pg_monitor"}
		r := loadByClient(s, itemsFile(t), map[string]any{"chunk_size": 2000}, a)
		if r.err != nil || fmt.Sprint(r.Workers) != workers {
			t.Fatalf("%+v", r)
		}
		s.want("SELECT relname FROM pg_class WHERE relname ^@ '_pgchute_stage'", "_pgchute_stage_4294967294")
	}
}
