package tests

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/release"
)

// releasedCall is SQL as a user of a release wrote it, and the rows that it gives.
// :good is a file with the ids 1 to 3, and :flawed one with 3, a bad row and 4.
type releasedCall struct{ sql, want string }

const lastLoad = `SELECT state, mode, atomic, rows_loaded, rows_updated, rows_rejected, rows_skipped, files_skipped
	FROM pgchute.last_load()`

// releasedCalls has, under the release that brought it, a call of each public routine by position and one by name.
// They run in order.
var releasedCalls = map[string][]releasedCall{"0.1.0": {
	{"CALL pgchute.load('t', :good)", ""},
	{lastLoad, "done|append|t|3|0|0|0|0"},
	{"CALL pgchute.load('t', :flawed, '{}', 2, 'upsert', '{id}', 1, 50, false, true, true)", ""},
	{lastLoad, "done|upsert|f|2|1|1|0|0"},
	{`CALL pgchute.load(allow_empty => true, skip_loaded => false, atomic => true, max_error_percent => 50,
		max_errors => 1, key => '{id}', mode => 'insert_new', workers => 2, options => '{"header": true}',
		source => :flawed, target => 't')`, ""},
	{lastLoad, "done|insert_new|t|0|0|1|2|0"},
	{"SELECT line, column_name, sqlstate, raw FROM pgchute.rejects WHERE load_id = :last", "3|id|22P02|x,bad"},
	{"SELECT path = :flawed, bytes FROM pgchute.files WHERE load_id = :last", "t|26"},
	{"SELECT count(*) FROM pgchute.progress", "0"},
	{"CALL pgchute.resume(:last, 2, 1, 50)", ""},
	{"CALL pgchute.resume(max_error_percent => 50, max_errors => 1, workers => 2, load_id => :last)", ""},

	{"SELECT pgchute.copy('t', :good, '{}', 'truncate')", "3"},
	{"SELECT pgchute.copy('t', :flawed, '{}', 'insert_new', '{id}', 1, 50, true, true)", "1"},
	{`SELECT pgchute.copy(allow_empty => true, skip_loaded => true, max_error_percent => 50, max_errors => 1,
		key => '{id}', mode => 'upsert', options => '{}', source => :flawed, target => 't')`, "0"},
	{"TABLE t ORDER BY id", "1|note 1 2|note 2 3|note 3 4|new"},
	{"SELECT pgchute.forget(:last)", ""},
	{"SELECT pgchute.forget(load_id => :last)", ""},
	{"SELECT pgchute.copy('t', :flawed, mode => 'upsert', max_errors => -1, skip_loaded => true)", "2"},

	{"SELECT line, column_name, sqlstate, raw FROM pgchute.check('t', :flawed, '{}')", "3|id|22P02|x,bad"},
	{"SELECT count(*) FROM pgchute.check(options => '{}', source => :good, target => 't')", "0"},
	{"SELECT * FROM pgchute.describe(:flawed, '{}')", "id|text|3 note|text|old"},
	{"SELECT name FROM pgchute.describe(options => '{}', source => :good)", "id note"},
	{"SELECT pgchute.create_table('made', :good, '{}')", "made"},
	{"SELECT pgchute.create_table(options => '{}', source => :good, name => 'named')", "named"},

	{"SELECT pgchute.attach('a', :good, '{}', 't', 2)", "a"},
	{"SELECT pgchute.attach(parts => 1, template => 't', options => '{}', source => :good, name => 'b')", "b"},
	{"SELECT pgchute.estimate('a'), pgchute.estimate(attached => 'b')", "3|3"},
	{`CREATE FOREIGN TABLE f (id int, note text) SERVER pgchute_files
		OPTIONS (filename :good, format 'csv', header 'true')`, ""},
	{"SELECT pgchute.adopt('f', '{}', 'c', 2)", "c"},
	{"SELECT pgchute.adopt(parts => 1, name => 'd', options => '{}', existing => 'f')", "d"},
	{"SELECT count(*), sum(id) FROM (TABLE a UNION ALL TABLE b UNION ALL TABLE c UNION ALL TABLE d) u", "12|24"},
	{"SELECT pgchute.detach('a'), pgchute.detach(attached => 'b')", "|"},

	{"SELECT pgchute.schema_version() >= 1", "t"},
	{"SELECT pgchute.prune(), pgchute.prune('1 day', true)", "0|0"},
	{"SELECT pgchute.prune(forget_files => true, older_than => '0 s') > 0", "t"},
	{"SELECT count(*), (SELECT count(*) FROM pgchute.files) FROM pgchute.loads", "0|0"},
}}

// releasedCommand is a shell command as a user of a release wrote it. It runs in a folder that has good.csv and
// flawed.csv. stdout is a regular expression, or a JSON object whose members the output must have.
type releasedCommand struct {
	line   string
	status int
	stdout string
}

// releasedCommands run in order, on an empty table t.
var releasedCommands = map[string][]releasedCommand{"0.1.0": {
	{"pgchute --version", 0, `^pgchute version \d+\.\d+\.\d+ \(scanner: \w+\)\n$`},
	{"pgchute load --table t good.csv", 0, `^loaded 3 rows into \S*t in [\d.]+ s over 1 connection\n$`},
	{"pgchute load --table t good.csv --json", 1, `{"state": "failed", "error": {"code": "23505"}}`},
	{
		`pgchute load --dsn "dbname=$PGDATABASE" --table t --workers 2 --mode upsert --key id --max-errors 1 \
			--max-error-percent 50 --rejects bad.csv --json -- flawed.csv`,
		2,
		`{"state": "done", "table": "t", "workers": 1, "files": 1, "bytes": 26, "rows_read": 3, "rows_loaded": 2,
			"rows_updated": 1, "rows_rejected": 1, "rows_skipped": 0, "reject_files": ["bad.csv"]}`,
	},
	{"cat bad.csv bad.csv.log", 0, `^id,note\nx,bad\n.*line 3.*22P02`},
	{"pgchute load --table t --allow-empty --json 'none*.csv'", 0, `{"state": "done", "files": 0}`},
	{"gzip -c good.csv | pgchute load --table fresh --create --json -", 0, `{"rows_loaded": 3}`},
	{"pgchute load good.csv", 1, `^$`},
	{"pgchute emit good.csv", 0, `^1\tnote 1\n2\tnote 2\n3\tnote 3\n$`},
	{"pgchute emit good.csv --header false --null-if note --part 1/1", 0, `^id\t\\N\n1\tnote 1\n`},
	{"pgchute emit --table t --columns note --extra-fields=ignore good.csv", 0, `^note 1\nnote 2\nnote 3\n$`},
	{"pgchute emit --schema 'id int, note text' --output binary good.csv", 0, `^PGCOPY\n`},
	{"pgchute emit missing.csv", 1, `missing\.csv`},
	{"pgchute describe --table described good.csv | psql -X", 0, `^CREATE TABLE\n$`},
	{"pgchute describe flawed.csv", 0, `(?s)-- rows: 3\nCREATE TABLE "flawed" \(\n +"id" +text,`},
	{"pgchute completion bash | bash -n && pgchute completion zsh && pgchute completion fish", 0, `pgchute`},
	{`pgchute install --dsn "dbname=$PGDATABASE" --program "$(command -v pgchute)"`, 0, `pgchute`},
	{"pgchute unknown", 1, `^$`},
}}

// knownTo returns the entries of all releases up to r, oldest first.
func knownTo[T any](r builtRelease, byVersion map[string][]T) (entries []T) {
	for _, each := range release.All {
		entries = append(entries, byVersion[each.Version]...)
		if each == r.Release {
			break
		}
	}
	return entries
}

// wantReleasedCalls runs the release's calls and commands in a new schema. They prune the history.
func (s *session) wantReleasedCalls(r builtRelease) {
	s.t.Helper()
	files := map[string]string{"good.csv": plainItems(1, 3), "flawed.csv": "id,note\n3,old\nx,bad\n4,new\n"}
	folder := folderOf(s.t, files)
	if err := server.Share(folder); err != nil {
		s.t.Fatal(err)
	}
	s.exec("CREATE SCHEMA calls; SET search_path = calls; CREATE TABLE t (id int PRIMARY KEY, note text)")
	for _, call := range knownTo(r, releasedCalls) {
		s.wantCall(call, folder)
	}
	s.exec("TRUNCATE t; RESET search_path")
	for _, command := range knownTo(r, releasedCommands) {
		s.wantCommand(command, folder)
	}
}

func (s *session) wantCall(call releasedCall, folder string) {
	s.t.Helper()
	statement := strings.NewReplacer(
		":good", cluster.Literal(folder+"/good.csv"),
		":flawed", cluster.Literal(folder+"/flawed.csv"),
		":last", s.rows("SELECT max(id) FROM pgchute.last_load()")[0],
	).Replace(call.sql)
	if got := strings.Join(s.rows(statement), " "); got != call.want {
		s.t.Errorf("%s:\n got %q\nwant %q", call.sql, got, call.want)
	}
}

func (s *session) wantCommand(command releasedCommand, folder string) {
	s.t.Helper()
	script := `cd "$0" && export PGOPTIONS='-c search_path=calls' && ` + command.line
	stdout, stderr, status := s.runHere("", "sh", "-c", script, folder)
	var matches bool
	if strings.HasPrefix(command.stdout, "{") {
		matches = lostFromJSON(s.t, command.stdout, stdout) == nil
	} else {
		matches = regexp.MustCompile(command.stdout).MatchString(stdout)
	}
	if status != command.status || !matches {
		const format = "%s: got status %d, want %d and %s in:\n%s%s"
		s.t.Errorf(format, command.line, status, command.status, command.stdout, stdout, stderr)
	}
}

// The calls prove something only if the release itself answers them so, and if they leave out no routine.
func TestReleasedCallsAreThoseOfTheRelease(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		s := r.startServer(t)
		asExtension(s)
		s.wantReleasedCalls(r)

		var all strings.Builder
		for _, call := range knownTo(r, releasedCalls) {
			all.WriteString(call.sql + ";")
		}
		patterns := s.rows(`
			SELECT 'pgchute\.' || proname || '\(' || coalesce('[^;]*\b' || argument || ' =>', '')
			FROM pg_proc LEFT JOIN unnest(proargnames[:pronargs]) AS argument ON true
			WHERE pronamespace = 'pgchute'::regnamespace AND proname !~ '^_'`)
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(all.String()) {
				t.Errorf("add a call that matches %s to releasedCalls", pattern)
			}
		}
	})
}
