package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fileRows shows the files of the latest load: name, rows read, loaded, rejected and skipped, and any error.
const fileRows = `
	SELECT concat_ws(' ', regexp_replace(path, '.*/', ''), rows_read, rows_loaded, rows_rejected, rows_skipped, error_code)
	FROM pgchute.files WHERE load_id = (SELECT id FROM pgchute.last_load()) ORDER BY path`

// fileRowsOf is fileRows for the client.
func fileRowsOf(r report) (lines []string) {
	for _, f := range r.ByFile {
		line := filepath.Base(f["path"].(string))
		for _, count := range []string{"rows_read", "rows_loaded", "rows_rejected", "rows_skipped"} {
			if f[count] != nil {
				line += fmt.Sprint(" ", f[count])
			}
		}
		if e, failed := f["error"].(map[string]any); failed {
			line += fmt.Sprint(" ", e["code"])
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func TestRowsByFile(t *testing.T) {
	t.Parallel()
	s := newDatabase(t)
	dir := folderOf(t, map[string]string{
		"a.csv": "id,v\n1,old\n\n3,a\nx,a\n5,a\n", "b.csv.gz": gzipText("id,v\n3,b\n2,b\n4,b\n5,no\n"),
		"c.csv": "id,v,other\n9,a,b\n", "d.csv": "",
	})
	for _, c := range []struct {
		args args
		a, b string
	}{
		{args{"workers": "1"}, "5 2 2 1", "4 1 3 0"},
		{args{"mode": "insert_new"}, "5 2 1 2", "4 1 0 3"},
		{args{"mode": "insert_new", "filter": "id <> 3"}, "5 1 1 3", "4 1 0 3"},
		{args{"mode": "upsert"}, "5 2 1 2", "4 3 1 0"},
		{args{"mode": "upsert", "skip_unchanged": "true"}, "5 1 1 3", "4 3 1 0"},
	} {
		want := []string{"a.csv " + c.a, "b.csv.gz " + c.b, "c.csv 0 0 0 0 42703", "d.csv 0 0 0 0"}
		c.args["on_file_error"], c.args["max_errors"] = "skip", "-1"
		for _, chunkSize := range []int{4, 1 << 20} {
			for name, load := range map[string]loader{"sql": loadBySQL, "client": loadByClient} {
				s.exec("DROP TABLE IF EXISTS t; " + keyedTable + "; ALTER TABLE t ADD CHECK (v <> 'no')")
				r := load(s, dir, map[string]any{"chunk_size": chunkSize}, c.args)
				got := fileRowsOf(r)
				if name == "sql" {
					got = s.rows(fileRows)
				}
				if r.err != nil || r.FilesSkipped != 1 || !slices.Equal(got, want) {
					t.Errorf("%s with %v in chunks of %d: %v\n got %q\nwant %q", name, c.args, chunkSize, r.err, got, want)
				}
			}
		}
	}
}

func TestRowsByFileAreNotGuessed(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, plainTable, `
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN CASE WHEN new.id > 1 THEN new END; END';
		CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`)
	dir := folderOf(t, map[string]string{"a.csv": "id\n1\n2\n", "b.csv": "id\n3\n"})
	s.exec("CALL pgchute.load('t', $1)", dir)
	s.want(fileRows, "a.csv 2 0", "b.csv 1 0")
	if got := fileRowsOf(loadByClient(s, dir, nil, nil)); !slices.Equal(got, []string{"a.csv 2 0", "b.csv 1 0"}) {
		t.Errorf("the client says %q", got)
	}
}

func TestASkippedFileIsTriedAgain(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, plainTable)
	dir := folderOf(t, map[string]string{"a.csv": "id,v\n1,a\n", "b.csv": "id,v,n\n2,b,5\n"})
	const nightly = "CALL pgchute.load('t', $1, skip_loaded => true, on_file_error => 'skip', add_columns => $2)"
	for range 2 {
		s.exec(nightly, dir, false)
		s.wantNotice(`left out file "` + dir + `/b.csv", line 1: the header has a field "n"`)
		s.want("TABLE t", "1|a")
	}
	s.want(fileRows, "b.csv 0 0 0 0 42703")
	s.exec(nightly, dir, true)
	s.want("TABLE t", "1|a|<null>", "2|b|5")
	s.exec(nightly, dir, true)
	s.want("SELECT files, files_skipped FROM pgchute.last_load()", "0|2")
}

func TestResumeKeepsSkippedFilesAndCounts(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, plainTable)
	dir := folderOf(t, map[string]string{"a.csv": "id,v\n1,a\n\n2,b\n", "b.csv": cutArchive, "c.csv": "id,v\n3,c\nx,d\n"})
	wantError(t, s.try(`CALL pgchute.load('t', $1, '{"chunk_size": 4}', workers => 1, atomic => false,
		on_file_error => 'skip')`, dir), "22P02")
	s.exec("CALL pgchute.resume(1, max_errors => 1)")
	s.want("SELECT count(*) FROM pgchute.files WHERE path LIKE '%b.csv' AND error_code IS NOT NULL", "1")
	s.want(fileRows+" LIMIT 1", "a.csv 3 2 0 1")
	s.exec(`CALL pgchute.retry(1, '{"null_if": "x"}')`)
	s.want("TABLE t ORDER BY v", "1|a", "2|b", "3|c", "<null>|d")
}

const partitionedTable = `
	CREATE TABLE t (id serial, day date NOT NULL, v text NOT NULL) PARTITION BY RANGE (day);
	CREATE TABLE january PARTITION OF t FOR VALUES FROM ('2020-01-01') TO ('2020-02-01') PARTITION BY LIST (v);
	CREATE TABLE january_a PARTITION OF january FOR VALUES IN ('a', NULL)`

const acrossPartitions = "day,v\n2020-01-05,a\n2020-02-05,a\n2020-01-06,b\n2020-01-07,\n"

func TestCheckForeseesAMissingPartition(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, partitionedTable)
	path := writeFile(t, "days.csv", acrossPartitions)
	s.want("SELECT line, sqlstate, message FROM pgchute.check('t', '"+path+"')",
		`3|23514|no partition of relation "t" found for row`, `4|23514|no partition of relation "t" found for row`,
		`5|23502|null value in column "v" of relation "t" violates not-null constraint`)
	s.want("SELECT line FROM pgchute.check('january_a', '"+path+"')", "3", "4", "5")
	s.exec("CREATE TABLE rest PARTITION OF t DEFAULT")
	s.want("SELECT line FROM pgchute.check('t', '"+path+"')", "4", "5")
}

func TestDryRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, partitionedTable, "ALTER TABLE t ADD UNIQUE (day, v); INSERT INTO t VALUES (0, '2020-01-01', 'a')",
		"CREATE TABLE keyed (day date PRIMARY KEY, v text NOT NULL)")
	const state = `
		SELECT (SELECT string_agg(t::text, ' ') FROM t), (SELECT is_called FROM t_id_seq),
			(SELECT count(*) FROM pg_attribute)`
	before := s.rows(state)
	dir := folderOf(t, map[string]string{
		"a.csv": acrossPartitions, "b.csv": "day,v,extra\n2020-01-09,a,1\n", "c.csv": cutArchive,
		"d.csv": "day\n2020-01-09\n",
	})
	for _, c := range []struct {
		flags, file string
		status      int
		words       string
	}{
		{"--mode=truncate", "a.csv", 2, `line 3: no partition of relation "t" found`},
		{"--mode=replace", "a.csv", 2, "dry run: 1 rows are good for t, and none was loaded (3 rejected)"},
		{"--add-columns", "b.csv", 0, "adding column extra"},
		{"", "b.csv", 1, `field "extra"`},
		{"--on-file-error=skip", "[bc].csv", 2, "2 of 2 files left out"},
		{"--mode=upsert --key=day,v", "d.csv", 1, `lacks column "v"`},
		{"--mode=upsert", "b.csv", 1, "no primary key"},
		{"--table=keyed --mode=upsert", "d.csv", 0, "1 rows are good"},
		{"--table=fresh --create --mode=upsert --key=day", "d.csv", 0, "1 rows are good"},
		{"--key=day", "d.csv", 1, "--key needs --mode"},
		{"--min-rows=2", "a.csv", 1, "fewer than 2"},
		{"--table=fresh --create", "b.csv", 0, "would create table fresh (\"day\" date"},
		{"--table=fresh", "b.csv", 1, "does not exist"},
	} {
		words := append(strings.Fields("load --dry-run --table=t "+c.flags), dir+"/"+c.file)
		s.wantRun(c.status, c.words, "pgchute", words...)
		s.await(noWorkers)
		s.want(state, before...)
	}
	out, _, _ := runPgchute(t, s.database, acrossPartitions, "load", "--dry-run", "--json", "--table=t", "-")
	var r struct {
		report
		State string
	}
	if err := json.Unmarshal([]byte(out), &r); err != nil || r.State != "checked" || r.Loaded != 1 || r.Rejected != 3 {
		t.Errorf("got %s", out)
	}
}

func TestTheClientAddsColumnsAndSkipsFilesAnywhere(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, plainTable)
	out, errs, status := runPgchute(t, s.database, "id,n\n1,2\n",
		"load", "--table=t", "--add-columns", "--on-file-error=skip", "-")
	if status != 0 {
		t.Fatal(out, errs)
	}
	s.want("TABLE t", "1|<null>|2")
	dir := folderOf(t, map[string]string{"a.csv": cutArchive, "b.csv": "n,m\n1,2\n"})
	s.wantRun(2, "1 of 2 files left out", "pgchute", "load", "--table=fresh", "--create", "--on-file-error=skip", dir)
	s.want("TABLE fresh", "1|2")
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	s.wantRun(1, "", "pgchute", "load", "--table=t", "--on-file-error=skip", dir)
}

func TestAFileThatIsLeftOutIsNotBlamedOnItsNewField(t *testing.T) {
	s := newDatabase(t, plainTable)
	for name, content := range map[string]string{
		"a.csv":    "id,more\n1,a\n2,b\n3,c,d\n",
		"a.ndjson": `{"id": 1, "more": 1}` + "\n" + `{"id": 2}` + "\n" + `{"id": `,
	} {
		s.exec("CALL pgchute.load('t', $1, add_columns => true, on_file_error => 'skip')", writeFile(t, name, content))
		s.want("SELECT error_code FROM pgchute.files WHERE load_id = (SELECT id FROM pgchute.last_load())", "22P04")
	}
	s.want("SELECT count(*) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0", "2")
}

func TestAFileWithoutTheOthersHeaderIsTold(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (a text, b text)")
	folder := folderOf(t, map[string]string{"1.csv": "a,b\nx,y\n", "2.csv": "Sorry,try later\n"})
	for _, load := range []func(*session, string, map[string]any, int) (string, bool){saidBySQL, saidByClient} {
		if said, failed := load(db, folder, nil, 0); failed || !strings.Contains(said, `2.csv": found no header`) {
			t.Errorf("it says: %s", said)
		}
	}
}
