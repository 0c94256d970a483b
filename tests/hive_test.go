package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var byFolders = map[string]any{"hive_partitions": true}

func TestHivePartitions(t *testing.T) {
	t.Parallel()
	const table = "DROP TABLE IF EXISTS t; CREATE TABLE t (day date, id int, city text, PRIMARY KEY (id))"
	files := map[string]string{
		"day=2024-01-01/City=S%C3%A3o%2FPaulo/a.csv":     "id\n1\n2\n",
		"day=2024-01-02/City=100%/a.csv":                 "3\n",
		"day=__HIVE_DEFAULT_PARTITION__/City=/a.ndjson":  `{"id": 4}`,
		"day=NULL/City=__HIVE_DEFAULT_PARTITION__/a.csv": "id\n5\n",
	}
	rows := []string{
		"2024-01-01|1|São/Paulo", "2024-01-01|2|São/Paulo", "2024-01-02|3|100%", "<null>|4|", "<null>|5|<null>"}
	for name, load := range map[string]loader{"load": loadBySQL, "copy": loadByCopy, "client": loadByClient} {
		t.Run(name, func(t *testing.T) {
			s := newDatabase(t)
			run := func(files map[string]string, a args) report {
				s.exec(table)
				return load(s, folderOf(t, files)+"/**/*", byFolders, a)
			}
			for _, mode := range []string{"append", "upsert"} {
				if r := run(files, args{"mode": mode, "workers": "2"}); r.err != nil {
					t.Fatal(r.err)
				}
				s.want("SELECT * FROM t ORDER BY id", rows...)
			}

			run(files, args{"filter": "day > '2024-01-01'"})
			s.want("SELECT id FROM t", "3")

			// Some writers put the value in the files too.
			run(map[string]string{"day=2024-01-01/city=a/a.csv": "id,city\n1,a\n"}, nil)
			s.want("TABLE t", "2024-01-01|1|a")

			r := run(map[string]string{"day=2024-01-01/a.csv": "id\n1\n", "day=soon/a.csv": "id\n2\n"}, anyErrors)
			wantError(t, r.err, "22023", `"soon"`, "folder day=")
			r = run(map[string]string{"day=2024-01-01/a.csv": "id\n1\n", "late/a.csv": "id\n2\n"}, nil)
			wantError(t, r.err, "22P04", "late/a.csv", "day=")
			s.want("TABLE t")
		})
	}
}

func TestPipeInAPartition(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int, day int)")
	folder, _ := dropFolder(t, "pipes")
	fifo := filepath.Join(folder, "day=7", "pipe")
	wantNil(t, os.Mkdir(filepath.Dir(fifo), 0o755))
	wantNil(t, os.Rename(newFIFO(t), fifo))
	go func() { _ = os.WriteFile(fifo, []byte("id\n1\n2\n"), 0) }()
	s.mustLoad("t", fifo, `{"hive_partitions": true}`, 1)
	s.want("TABLE t", "1|7", "2|7")
}

func TestRejectsKeepTheirPartition(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT small CHECK (id < 5), city text)")
	dir := folderOf(t, map[string]string{
		"city=$a/a.csv": "id\n7\n", "city=__HIVE_DEFAULT_PARTITION__/a.csv": "id\n8\n", "city=c/a.csv": "id\n9\n"})
	out, _ := dropFolder(t, "rejects")
	wantNil(t, server.Share(out))
	_, notices, _ := runPgchute(t, s.database, "",
		"load", "--table=t", "--hive-partitions", "--max-errors=3", "--rejects="+out+"/bad.csv", dir+"/**/*.csv")
	s.exec("ALTER TABLE t DROP CONSTRAINT small")
	for _, advice := range regexp.MustCompile(`to load (\S+), add (--constants .*)`).FindAllStringSubmatch(notices, -1) {
		s.wantRun(0, "", "sh", "-c", "pgchute load --table=t "+advice[2]+" "+advice[1])
	}
	s.want("SELECT * FROM t ORDER BY id", "7|$a", "8|<null>", "9|c")
}

func TestHivePartitionsFromSQL(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, "CREATE TABLE t (id int CONSTRAINT small CHECK (id < 5), y int)")
	dir := folderOf(t, map[string]string{"year=2023/a.csv": "id\n1\n7\n"})
	const load = `CALL pgchute.load('t', $1, '{"hive_partitions": true, "rename": {"year": "y"}}',
		skip_loaded => true, max_errors => 1)`
	s.exec(load, dir+"/**/*.csv")
	first := s.rows("SELECT id FROM pgchute.last_load()")[0]

	// The same bytes in another folder are other rows.
	if err := os.CopyFS(filepath.Join(dir, "year=2024"), os.DirFS(filepath.Join(dir, "year=2023"))); err != nil {
		t.Fatal(err)
	}
	s.exec(load, dir+"/**/*.csv")
	s.exec("ALTER TABLE t DROP CONSTRAINT small")
	s.exec("CALL pgchute.retry(" + first + ")")
	s.want("SELECT * FROM t ORDER BY 1, 2", "1|2023", "1|2024", "7|2023")

	s.exec(`SELECT pgchute.create_table('made', $1, '{"hive_partitions": true}')`, dir+"/**/*.csv")
	s.want("SELECT pg_typeof(year) FROM (SELECT (NULL::made).*) AS columns", "integer")

	s.exec("CREATE TABLE unfilled (id int, year int)")
	s.mustLoad("unfilled", dir+"/**/*.csv", "{}", 1)
	s.wantNotice("hive_partitions")

	stdout, stderr, _ := runPgchute(t, s.database, "", "describe", "--hive-partitions", dir+"/**/*.csv")
	if !strings.Contains(stdout, "year") {
		t.Errorf("describe gives %q, %q", stdout, stderr)
	}
}
