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
			s.want("SELECT count(*) < 4 FROM public.audit WHERE tag ^@ 'CREATE TABLE'", "t")
		}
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
