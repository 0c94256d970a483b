//go:build engines

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// readings returns a file with a row an hour, for hours from the start of 2020.
func readings(t *testing.T, first, last int, value string, more ...string) string {
	var text strings.Builder
	text.WriteString("id,at,v\n")
	for id := first; id <= last; id++ {
		at := time.Date(2020, 1, 1, id, 0, 0, 0, time.UTC)
		fmt.Fprintf(&text, "%d,%s,%s\n", id, at.Format(time.DateTime), value)
	}
	return writeFile(t, "readings.csv", text.String()+strings.Join(more, "\n"))
}

// mustLoadWithWorkers fails unless a load keeps its two workers.
func mustLoadWithWorkers(s *session, load loader, path string, a args) report {
	s.t.Helper()
	a["workers"] = "2"
	r := load(s, path, map[string]any{"chunk_size": 3000}, a)
	if r.err != nil || r.Workers != 2 {
		s.t.Fatalf("got %+v, with notices %q", r, *s.notices)
	}
	return r
}

const chunkBounds = `
	SELECT d.column_name, range_start, range_end, count(*) FROM _timescaledb_catalog.dimension_slice
	JOIN _timescaledb_catalog.dimension d ON d.id = dimension_id
	JOIN _timescaledb_catalog.hypertable h ON h.id = hypertable_id
	WHERE table_name = '%s' GROUP BY 1, 2, 3 ORDER BY 1, 2`

func TestEngineHypertables(t *testing.T) {
	t.Parallel()
	s := hypertable.start(t, twoPhase, "CREATE ROLE writer LOGIN")
	path := readings(t, -300, 700, "a")

	// Each shape's chunks must be those that plain COPY creates.
	shapes := map[string]string{
		"timestamptz": "CREATE TABLE %[1]s (id int, at timestamptz, v text); SELECT create_hypertable('%[1]s', 'at')",
		"timestamp":   "CREATE TABLE %[1]s (id int, at timestamp, v text); SELECT create_hypertable('%[1]s', 'at')",
		"date":        "CREATE TABLE %[1]s (id int, at date, v text); SELECT create_hypertable('%[1]s', 'at')",
		"integer": `CREATE TABLE %[1]s (id int2, at timestamptz, v text);
			SELECT create_hypertable('%[1]s', by_range('id', 70))`,
		"hash partitions": `CREATE TABLE %[1]s (id int, at timestamptz, v text); SELECT create_hypertable('%[1]s', 'at');
			SELECT add_dimension('%[1]s', by_hash('id', 3))`,
		"a changed interval": `CREATE TABLE %[1]s (id int, at timestamptz, v text);
			SELECT create_hypertable('%[1]s', by_range('id', 30)); INSERT INTO %[1]s VALUES (130), (400);
			SELECT set_chunk_time_interval('%[1]s', 100)`,
	}
	for name, load := range bothLoaders {
		for shape, create := range shapes {
			t.Run(name+" creates chunks ahead for "+shape, func(t *testing.T) {
				s := s.in(t)
				// These fill every hash partition of their last week.
				path := readings(t, -300, 800, "a")
				s.exec("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS oracle")
				s.exec(fmt.Sprintf(create, "t") + ";" + fmt.Sprintf(create, "oracle"))
				s.exec("COPY oracle FROM " + cluster.Literal(path) + " (FORMAT csv, HEADER)")
				mustLoadWithWorkers(s, load, path, args{})
				s.wantSame("t", "oracle")
				s.want(fmt.Sprintf(chunkBounds, "t"), s.rows(fmt.Sprintf(chunkBounds, "oracle"))...)
			})
		}

		t.Run(name+" creates chunks ahead for a compressed file", func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP TABLE IF EXISTS t;" + fmt.Sprintf(shapes["timestamptz"], "t"))
			text, err := os.ReadFile(path)
			wantNil(t, err)
			mustLoadWithWorkers(s, load, writeFile(t, "a.csv.gz", gzipText(string(text))), args{})
			s.want("SELECT count(*), count(DISTINCT at) FROM t", "1001|1001")
		})

		t.Run(name+" creates chunks ahead that have a foreign key", func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS kinds;" + fmt.Sprintf(shapes["timestamptz"], "t"))
			s.exec(`CREATE TABLE kinds (v text PRIMARY KEY); INSERT INTO kinds VALUES ('a');
				ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES kinds`)
			mustLoadWithWorkers(s, load, path, args{})
			s.want("SELECT count(*) FROM t", "1001")
		})

		t.Run(name+" starts over if it cannot foresee the chunks", func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP TABLE IF EXISTS t;" + fmt.Sprintf(shapes["timestamptz"], "t"))
			r := load(s, path, map[string]any{"chunk_size": 3000}, shaped(args{"workers": "2"}, "", "at", "at::timestamptz"))
			wantNil(t, r.err)
			s.want("SELECT count(*), count(DISTINCT at) FROM t", "1001|1001")
		})

		t.Run(name+" merges beside and into compressed chunks", func(t *testing.T) {
			s := s.in(t)
			s.exec(`DROP TABLE IF EXISTS t; CREATE TABLE t (id int, at timestamptz PRIMARY KEY, v text);
				SELECT create_hypertable('t', 'at'); ALTER TABLE t SET (timescaledb.compress)`)
			mustLoadWithWorkers(s, load, path, args{})
			s.exec("SELECT compress_chunk(chunk) FROM show_chunks('t') AS chunk")
			mustLoadWithWorkers(s, load, readings(t, 600, 900, "b"), args{"mode": "upsert"})
			// The old chunks were left alone.
			s.want(`SELECT count(*) FILTER (WHERE _timescaledb_functions.chunk_status(chunk) = 1) > 4
				FROM show_chunks('t') AS chunk`, "t")
			r := mustLoadWithWorkers(s, load, readings(t, 0, 1000, "b"), args{"mode": "sync"})
			if got := [4]int{r.Loaded, r.Updated, r.Skipped, r.Deleted}; got != [4]int{700, 600, 301, 300} {
				t.Fatalf("got %+v", r)
			}
			s.want("SELECT count(*), min(id), max(id), min(v) FROM t", "1001|0|1000|b")
		})
	}

	t.Run("a role that may only insert", func(t *testing.T) {
		s := s.in(t)
		s.exec("DROP TABLE IF EXISTS t;" + fmt.Sprintf(shapes["timestamptz"], "t") + "; GRANT INSERT ON t TO writer")
		mustLoadWithWorkers(s, loadByClient, path, args{"dsn": "user=writer"})
	})
}

func TestEngineCitusWaits(t *testing.T) {
	t.Parallel()
	s := distributed.start(t, nil, "CREATE ROLE writer LOGIN")
	for _, e := range []engineTable{distributed, reference} {
		for name, load := range bothLoaders {
			t.Run(e.name+" "+name, func(t *testing.T) {
				s := s.in(t)
				s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, at timestamptz, v text CHECK (v <> 'no'))")
				s.exec(e.by("id") + "; GRANT SELECT, INSERT ON t TO writer")
				a := args{}
				if name == "client" {
					a["dsn"] = "user=writer"
				}
				mustLoadWithWorkers(s, load, readings(t, 1, 1000, "a"), a)
				s.want("SELECT count(*) FROM t", "1000")

				// Rows that the nodes refuse do not cost the load its workers.
				r := mustLoadWithWorkers(s, load, readings(t, 900, 2000, "a", "3000,,no"), args{"max_errors": "102"})
				if r.Loaded != 1000 || r.rejects[0] != "2 23505 id" || r.rejects[101] != "1103 23514 v" {
					t.Fatalf("got %+v", r)
				}

				// Every chunk has the same keys, so the second worker waits on a node for the first.
				twice := writeFile(t, "twice.csv", "id,at,v\n"+strings.Repeat("5000,,a\n", 2))
				a["workers"] = "2"
				r = load(s, twice, map[string]any{"chunk_size": 4}, a)
				wantError(t, r.err, "23505", "line 3", `"t_pkey"`)
				s.want("SELECT count(*) FROM t", "2000")
			})
		}
	}

	t.Run("a long wait for another session is sat out", func(t *testing.T) {
		s := s.in(t)
		s.exec("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, at timestamptz, v text);" + distributed.by("id"))
		holder := s.another()
		holder.exec("BEGIN; INSERT INTO t VALUES (500)")
		result := s.startLoad(readings(t, 1, 1000, "a"), smallChunks, 2)
		holder.another().await("SELECT count(*) > 0 FROM citus_lock_waits")
		holder.exec("SELECT pg_sleep(6); ROLLBACK")
		wantNil(t, <-result)
		s.want("SELECT workers, rows_loaded FROM pgchute.last_load()", "2|1000")
	})
}

func TestEngineFirstBadLine(t *testing.T) {
	for _, e := range []engineTable{hypertable, distributed} {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			e.convert = strings.Replace(e.convert, ", 3)", ", 2000)", 1)
			s := e.start(t, nil)
			for name, load := range bothLoaders {
				t.Run(name, func(t *testing.T) {
					s := s.in(t)
					s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, note text);" + e.by("id"))
					wantFirstBadLine(s, load)
				})
			}
		})
	}
}

func TestEngineInstallIsQuiet(t *testing.T) {
	t.Parallel()
	s := distributed.start(t, nil, "DROP EXTENSION pgchute")
	_, log, status := s.runHere("", "pgchute", "install")
	if status != 0 || strings.Contains(log, "Citus") {
		t.Fatalf("got status %d and %q", status, log)
	}
}

func TestEngineResumeAndCheck(t *testing.T) {
	for _, e := range engineTables {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			e.convert = strings.Replace(e.convert, ", 3)", ", 100)", 1)
			s := e.start(t, nil,
				"CREATE TABLE t (id int PRIMARY KEY, at timestamptz, v text CHECK (v <> 'no'))", e.by("id"))
			path := readings(t, 1, 1000, "a", "1001,,no", ",,a", "1003,,a")
			const rejects = "SELECT line, sqlstate, column_name FROM %s ORDER BY line"
			s.want(fmt.Sprintf(rejects, "pgchute.check('t', "+cluster.Literal(path)+")"), "1002|23514|v", "1003|23502|id")
			_, log, status := s.runHere("", "pgchute", "load", "--dry-run", "--table=t", path)
			if status != 2 || !strings.Contains(log, "line 1002") || !strings.Contains(log, "line 1003") {
				t.Fatalf("a dry run gave status %d and %q", status, log)
			}
			interrupt := func() string {
				wantError(t, s.loadWith(path, "workers => 2, atomic => false, skip_loaded => true"), "", "pgchute.resume")
				return s.rows("SELECT id FROM pgchute.last_load() WHERE state = 'interrupted'")[0]
			}

			id := interrupt()
			s.exec("TRUNCATE t")
			s.exec("INSERT INTO t VALUES (1)")
			wantError(t, s.try("CALL pgchute.resume("+id+")"), "55000", "truncated")
			s.exec("DELETE FROM t")
			wantError(t, s.try("CALL pgchute.resume("+id+")"), "55000", "emptied")
			s.exec("SELECT pgchute.forget(" + id + ")")

			id = interrupt()
			s.exec("CALL pgchute.resume(" + id + ", max_errors => 2)")
			s.want("SELECT count(*) FROM t", "1001")
			s.want(fmt.Sprintf(rejects, "pgchute.rejects WHERE load_id = "+id), "1002|23514|v", "1003|23502|id")
			s.mustLoadWith(path, "skip_loaded => true")
			s.want("SELECT files_skipped, rows_read FROM pgchute.last_load()", "1|0")

			s.exec("ALTER TABLE t DROP CONSTRAINT t_v_check")
			s.exec("CALL pgchute.retry(" + id + ", max_errors => 1)")
			s.want("SELECT count(*) FROM t", "1002")
			s.wantNothingLeft()
		})
	}
}
