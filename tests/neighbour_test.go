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
}
