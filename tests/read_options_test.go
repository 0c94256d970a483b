package tests

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

const columnsOfT = `SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
	FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0`

// Each way to make a table of a file must give the same columns and rows.
func TestOptionsShapeAnInferredTable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TYPE mood AS ENUM ('ok')", "SET TimeZone = 'UTC'")
	for _, c := range []struct {
		name, content, options string
		flags                  []string
		columns, row           string
	}{{
		name:    "a.csv",
		content: "Zip,Price,Born,Code,Paid,Seen,Mood\n-,EUR\n1234,1.5,580314,580314,ja,03.04.21,ok\n",
		options: `{"skip_after_header": 1, "types": {"zip": "text", "Price": "numeric(6,2)", "mood": "mood"},
			"true_values": ["ja"], "date_format": "DD.MM.YY", "constants": {"batch": 7, "day": "2021-03-04"},
			"column_options": {"born": {"date_format": "YYMMDD", "year_pivot": 1930}}}`,
		flags: []string{"--skip-after-header=1", "--types=zip=text", "--types=Price=numeric(6,2)", "--types=mood=mood",
			"--true-values=ja", "--date-format=DD.MM.YY", "--constants=batch=7", "--constants=day=2021-03-04",
			"--column-options=born.date_format=YYMMDD", "--column-options=born.year-pivot=1930"},
		columns: "zip text, price numeric(6,2), born date, code integer, paid boolean, seen date, mood mood, " +
			"batch integer, day date",
		row: "1234|1.50|1958-03-14|580314|t|2021-04-03|ok|7|2021-03-04",
	}, {
		name:    "numbers.csv",
		content: "day,part,at,local,broken\n20210304,20211304,0,2021-03-04 09:00,210230\n",
		options: `{"date_format": "YYYYMMDD", "column_options": {"at": {"epoch": "s"},
			"local": {"date_format": "", "time_zone": "+09:00"}, "broken": {"date_format": "YYMMDD"}}}`,
		flags: []string{"--date-format=YYYYMMDD", "--column-options=at.epoch=s", "--column-options=local.date_format=",
			"--column-options=local.time_zone=+09:00", "--column-options=broken.date_format=YYMMDD"},
		columns: "day date, part integer, at timestamp with time zone, local timestamp with time zone, broken text",
		row:     "2021-03-04|20211304|1970-01-01 00:00:00+00|2021-03-04 00:00:00+00|210230",
	}, {
		name: "a.json",
		content: `{"data": {"rows": [{"user": {"userId": 1, "tags": [1], "home": {"day": 210304}}, "none": null}]},
			"page": {"n": 3}}`,
		options: `{"root": "data.rows", "flatten": true, "rename": {"../../page.n": "page"},
			"types": {"user_tags": "int[]"}, "column_options": {"user_home_day": {"date_format": "YYMMDD"}}}`,
		flags: []string{"--root=data.rows", "--flatten", "--rename=../../page.n=page", `--types={"user_tags": "int[]"}`,
			"--column-options=user.home.day.date_format=YYMMDD"},
		columns: "user_user_id integer, user_tags integer[], user_home_day date, none text, page integer",
		row:     "1|{1}|2021-03-04|<null>|3",
	}} {
		t.Run(c.name, func(t *testing.T) {
			db, path := db.in(t), writeFile(t, c.name, c.content)
			run := func(command ...string) string {
				out, errs, status := runPgchute(t, db.database, "", append(append(command, c.flags...), path)...)
				if status != 0 {
					t.Fatalf("%s: status %d: %s", command, status, errs)
				}
				return out
			}
			wantTable := func() {
				t.Helper()
				db.want(columnsOfT, c.columns)
				db.want("TABLE t", c.row)
			}
			db.exec("SELECT pgchute.attach('t', $1, $2)", path, c.options)
			wantTable()
			db.exec("SELECT pgchute.detach('t')")

			db.exec("SELECT pgchute.create_table('t', $1, $2)", path, c.options)
			arguments := cluster.Literal(path) + ", " + cluster.Literal(c.options)
			db.want("SELECT * FROM pgchute.check('t', " + arguments + ")")
			db.mustLoad("t", path, c.options, 0)
			wantTable()

			for _, output := range []string{"text", "binary"} {
				data := strings.NewReader(run("emit", "--table=t", "--output="+output))
				db.exec("TRUNCATE t")
				_, err := db.conn.PgConn().CopyFrom(t.Context(), data, "COPY t FROM STDIN (FORMAT "+output+")")
				if err != nil {
					t.Fatal(err)
				}
				wantTable()
			}
			db.exec("DROP TABLE t")

			run("load", "--table=t", "--create")
			wantTable()
			db.exec("DROP TABLE t")
		})
	}
}

func TestTypesMayNameAColumnOfAnyFile(t *testing.T) {
	t.Parallel()
	db, dir := newDatabase(t), folderOf(t, map[string]string{"a.csv": "id\n1\n", "b.csv": "id,zip\n2,1234\n"})
	db.exec(`SELECT pgchute.create_table('t', $1, '{"types": {"zip": "char(5)"}}')`, dir)
	db.want(columnsOfT, "id integer, zip character(5)")
	wantError(t, db.try(`SELECT pgchute.describe($1, '{"types": {"zipp": "text"}}')`, dir), "42703", `nearest is "zip"`)
	wantError(t, db.try(`SELECT pgchute.create_table('u', $1, '{"types": {"zip": "txet"}}')`, dir), "42704", "txet")
}

func TestResumeKeepsConstantsAndColumnOptions(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, gatedTable+"; ALTER TABLE t ADD batch bigint")
	path := itemsWith(t, map[int]string{5: "5,NA", 995: "995,NA"})
	const options = `{"chunk_size": 1000, "constants": {"batch": 9007199254740993},
		"column_options": {"note": {"null_if": ["NA"]}}}`
	keeper, result := s.another(), make(chan error, 1)
	keeper.exec("SELECT pg_advisory_lock(7)")
	go func() {
		result <- s.try("CALL pgchute.load('t', $1, $2, workers => 2, atomic => false)", path, options)
	}()
	keeper.await("SELECT count(*) > 0 " + atGate)
	keeper.exec("SELECT pg_cancel_backend(" + s.pid() + ")")
	wantError(t, <-result, "57014")
	keeper.openGate()
	s.exec("CALL pgchute.resume(1)")
	s.want("SELECT batch, count(*), count(DISTINCT id), count(*) FILTER (WHERE note = 'NA') FROM t GROUP BY 1",
		"9007199254740993|1000|1000|0")
	s.want("SELECT state, options #>> '{constants,batch}' FROM pgchute.loads", "done|9007199254740993")
}

func TestAPathOutOfALargeArray(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (n int, page int)")
	records := strings.Repeat(`{"n": 1}, `, 30000) + `{"n": 1}`
	for _, content := range []string{`{"page": 7, "rows": [` + records + `]}`, `{"rows": [` + records + `], "page": 7}`} {
		path := writeFile(t, "a.json", content)
		db.exec("TRUNCATE t")
		db.mustLoad("t", path, `{"root": "rows", "rename": {"../page": "page"}, "chunk_size": "64kB"}`, 2)
		db.want("SELECT page, sum(n) FROM t GROUP BY 1", "7|30001")
		db.mustLoad("t", path, `{"root": "rows", "rename": {"../paeg": "page"}}`, 1)
		db.wantNotice(`no key "../paeg"`)
	}
	options := `{"root": "rows", "rename": {"../paeg": "page"}, "max_record": "100kB"}`
	wantError(t, db.load("t", writeFile(t, "a.json", `{"rows": [`+records+`]}`), options, 1), "54000", "Check the path")
}
