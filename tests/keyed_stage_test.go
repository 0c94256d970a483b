package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func TestFilesWithManyListsOfColumnsShareOneStage(t *testing.T) {
	t.Parallel()
	const table = `CREATE DOMAIN needed AS int NOT NULL DEFAULT 0;
		CREATE TABLE t (id int PRIMARY KEY, c0 needed, c1 int DEFAULT -1, c2 int, c3 int, c4 int, p point);
		CREATE TABLE oracle (LIKE t INCLUDING ALL); TRUNCATE public.audit;`
	s := newWorkDatabase(t)
	s.exec("SET search_path = public;" + strings.Replace(auditDDL, "INTO audit", "INTO public.audit", 1) + "; SET search_path = work")
	files := map[string]string{}
	var oracle strings.Builder
	for n := range 100 {
		columns, values := []string{"id"}, []string{fmt.Sprint(n % 7)}
		for bit := range 5 {
			if (n+1)>>bit&1 == 1 {
				columns, values = append(columns, fmt.Sprint("c", bit)), append(values, fmt.Sprint(n))
			}
		}
		list, row := strings.Join(columns, ","), strings.Join(values, ",")
		files[fmt.Sprintf("%03d.csv", n)] = list + "\n" + row + "\n"
		fmt.Fprintf(&oracle, "INSERT INTO oracle (%s) VALUES (%s) ON CONFLICT (id) DO UPDATE SET (%[1]s) = ROW(%[2]s);", list, row)
	}
	files["100.ndjson"] = `{"id": 1, "p": "(1,2)"}`
	oracle.WriteString("UPDATE oracle SET p = '(1,2)' WHERE id = 1")
	source := folderOf(t, files)
	for name, load := range bothLoaders {
		for _, errors := range []string{"0", "1"} {
			s.exec(emptySchema + table + oracle.String())
			r := load(s, source, map[string]any{"chunk_size": 500}, args{"mode": "upsert", "workers": "2", "max_errors": errors})
			if r.err != nil || r.Read != len(files) {
				t.Fatalf("%s: %+v", name, r)
			}
			s.wantSame("t", "oracle")
			s.want("SELECT count(*) < 6 FROM public.audit WHERE tag ^@ 'CREATE TABLE'", "t")
		}
	}
}

// wideScenario loads a table of many columns, with a blank in place of each value but those of the first and the last.
func wideScenario(columns int, sqlType string, a args, rows ...string) scenario {
	var names []string
	for n := range columns {
		names = append(names, fmt.Sprint("c", n))
	}
	file := strings.Join(names, ",") + "\n"
	for _, row := range rows {
		file += strings.Replace(row, " ", strings.Repeat(",7", columns-2)+",", 1) + "\n"
	}
	last := names[columns-1]
	return scenario{
		name: fmt.Sprint(columns, " ", sqlType, " ", a), args: a, files: []string{file},
		setup: fmt.Sprintf(`CREATE TABLE t (%s %s CHECK (%s > 0), PRIMARY KEY (c0));
			INSERT INTO t SELECT n%s FROM generate_series(1, 2) AS n`,
			strings.Join(names, " "+sqlType+", "), sqlType, last, strings.Repeat(", 7", columns-1)),
		query: "SELECT c0, " + last + " FROM t WHERE c500 = 7 ORDER BY 1",
	}
}

func TestTablesAsWideAsCanBe(t *testing.T) {
	var cases []scenario
	for columns, sqlType := range map[int]string{1600: "int", 1015: "bigint"} {
		c := wideScenario(columns, sqlType, upsert, "1 3", "3 4", "3 5")
		c.want, c.counts = "1|3 2|7 3|5", [4]int{2, 1, 1}
		cases = append(cases, c)
		c = wideScenario(columns, sqlType, anyErrors, "3 x", "4 0", "1 1", "5 5")
		c.want, c.counts, c.rejects = "1|7 2|7 5|5", [4]int{1, 0, 0, 3}, []string{"2 22P02 c1", "3 23514 c1", "4 23505 c0"}
		cases = append(cases, c)
	}
	c := wideScenario(1600, "int", upsert, "1 3", "3 x")
	c.want, c.code, c.words = "1|7 2|7", "22P02", []string{"line 3", `column "c1599"`}
	cases = append(cases, c)
	c = wideScenario(1600, "int", tolerantSync, "1 x", "3 7", "4 0")
	c.want, c.counts, c.rejects = "1|7 3|7", [4]int{1, 0, 0, 2}, []string{"2 22P02", "4 23514"}
	c.deleted = 1
	cases = append(cases, c)

	for name, load := range bothLoaders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorkDatabase(t)
			for _, c := range cases {
				t.Run(c.name, func(t *testing.T) {
					s.in(t).exec(emptySchema + c.setup)
					c.run(s.in(t), load, 4000)
				})
			}
		})
	}
}

func TestStageOutlastsADumpThatMayHaveSeenIt(t *testing.T) {
	t.Parallel()
	s, path := newDatabase(t, gatedTable+"; ALTER TABLE t ADD PRIMARY KEY (id)"), itemsFile(t)
	s.exec("GRANT SELECT ON t TO pg_monitor")
	dump := s.another()
	dump.exec("SELECT pg_advisory_lock(7); SET application_name = pg_dump")
	result := s.startLoadWith(path, "workers => 2, mode => 'upsert'")
	dump.await("SELECT count(*) > 0 " + atGate)
	dump.want(`SELECT has_table_privilege(role, 'pgchute_stage.stage_1_0', 'SELECT')
		FROM unnest('{pg_monitor, pg_signal_backend}'::name[]) AS role`, "t", "f")
	dump.openGate()
	if err := <-result; err != nil {
		t.Fatal(cluster.Explain(err))
	}
	dump.want("SELECT count(*) FROM pgchute_stage.stage_1_0", "0")
	dump.exec("RESET application_name")
	s.wantAsCopy("t", path)
	s.await(noWorkers)
	s.exec("SELECT pgchute.prune()")
	s.wantNothingLeft()
}

// The stored row becomes newer than the file's while the merge waits for it.
func TestNewerIsJudgedAgainAfterAWait(t *testing.T) {
	s := newWorkDatabase(t)
	writer := s.another()
	for _, load := range bothLoaders {
		s.exec(emptySchema + versioned)
		writer.exec("BEGIN; UPDATE t SET version = 9 WHERE id = 1; INSERT INTO t VALUES (4, 9, 'other'), (5, 1, 'other')")
		committed := make(chan error, 1)
		go func() { committed <- writer.try(commitOnceAwaited) }()
		got := load(s, writeFile(t, "a.csv", "id,version,v\n1,6,a\n4,6,a\n5,6,a\n"), map[string]any{}, byVersion)
		if err := <-committed; err != nil || got.err != nil || got.Updated != 1 || got.Skipped != 2 {
			t.Fatalf("writer: %v, load: %+v", err, got)
		}
		s.want("SELECT * FROM t WHERE id IN (1, 4, 5) ORDER BY id", "1|9|old", "4|9|other", "5|6|a")
	}
}

func TestClientStagesInParallelWhereItMayCreateATable(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE t (id int PRIMARY KEY, note text); CREATE SCHEMA other;
		CREATE UNLOGGED TABLE other._pgchute_stage_4000000000 (); CREATE TABLE _pgchute_stage_4000000001 ()`)
	path := itemsWith(t, map[int]string{5: "x,", 505: "y,", 905: "z,"})
	a := args{"mode": "upsert", "workers": "3", "max_errors": "3"}
	r := loadByClient(s, path, map[string]any{"chunk_size": 2000}, a)
	if r.err != nil || r.Workers != 3 || r.Loaded != 997 || len(r.rejects) != 3 {
		t.Fatalf("%+v", r)
	}
	s.want("SELECT relname FROM pg_class WHERE relname ^@ '_pgchute_stage'", "_pgchute_stage_4000000001")

	s.exec("GRANT ALL ON t TO pg_monitor; REVOKE CREATE ON SCHEMA public FROM PUBLIC; TRUNCATE t")
	a["dsn"] = "options=-crole=pg_monitor"
	r = loadByClient(s, path, map[string]any{"chunk_size": 2000}, a)
	if r.err != nil || r.Workers != 1 || r.Loaded != 997 {
		t.Fatalf("%+v", r)
	}
}

func TestPlainChecksAreForeseen(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CHECK (id > 0 AND id <> 7), note text, n serial)")
	s.mustLoadWith(itemsWith(t, map[int]string{505: "-1,"}), "max_errors => 2")
	// No COPY has failed, so no number is lost but those of the two bad rows.
	s.want("SELECT count(*), (SELECT last_value FROM t_n_seq) FROM t", "998|1000")
	s.want("SELECT sqlstate, column_name FROM pgchute.rejects", "23514|id", "23514|id")
}
