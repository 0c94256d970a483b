package tests

import (
	"strings"
	"testing"
)

func TestCreateTableThenLoad(t *testing.T) {
	db := newDatabase(t, "SET TimeZone = 'UTC'")
	for _, c := range []struct {
		name, content, options, columns string
		rows                            []string
	}{
		{"types.csv", "Order ID,Zip,Price,Paid,At\n3000000000,01234,1.50,true,2021-03-04T10:00:00+01:00\n1,99999,2,false,\n", `{}`,
			"order_id bigint, zip text, price numeric, paid boolean, at timestamp with time zone",
			[]string{"1|99999|2|f|<null>", "3000000000|01234|1.50|t|2021-03-04 09:00:00+00"}},
		{"names.csv", ",order,order,xmin\n0,1,2,3\n", `{}`, "column_1 integer, order integer, order_ integer, xmin_ integer", []string{"0|1|2|3"}},
		{"european.csv", "Bericht\nTag;Preis\n03.04.2021;1.234,5\n25.04.2021;2\n", `{"decimal": ",", "thousands": "."}`,
			"tag date, preis numeric", []string{"2021-04-03|1234.5", "2021-04-25|2"}},
		{"ambiguous.csv", "id,day\n1,03/04/2021\n2,NA\n", `{}`, "id integer, day text", []string{"1|03/04/2021", "2|NA"}},
		{"keys.ndjson", `{"userId":1,"user_id":"7","anyValue":"x"}` + "\n" + `{"userId":2,"anyValue":[1.10]}`, `{}`,
			"userId integer, user_id text, any_value jsonb", []string{`1|7|"x"`, "2|<null>|[1.10]"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			db, path := db.in(t), writeFile(t, c.name, c.content)
			db.exec("DROP TABLE IF EXISTS t")
			db.exec("SELECT pgchute.create_table('t', $1, $2)", path, c.options)
			db.want(`SELECT string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attnum)
				FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0`, c.columns)
			db.mustLoad("t", path, c.options, 0)
			db.want("SELECT * FROM t ORDER BY 1", c.rows...)
		})
	}
	t.Run("several files", func(t *testing.T) {
		db, dir := db.in(t), folderOf(t, map[string]string{"a.csv": "id,name\n1,a\n", "b.csv": "qty;ID\n5;2.5\n"})
		db.want("SELECT * FROM pgchute.describe('"+dir+"')", "id|numeric|1", "name|text|a", "qty|integer|5")
		db.exec(`SELECT pgchute.create_table('public."Both"', $1)`, dir)
		db.mustLoad(`"Both"`, dir, "{}", 2)
		db.want(`SELECT * FROM "Both" ORDER BY 1`, "1|a|<null>", "2.5|<null>|5")
	})
	t.Run("empty file", func(t *testing.T) {
		wantError(t, db.try("SELECT pgchute.create_table('e', $1)", writeFile(t, "empty.csv", "")), "22P04", "no header and no records")
	})
	t.Run("command line", func(t *testing.T) {
		sql, errs, status := runPgchute(t, db.database, "Title\nid;Long Note\n1;\"a\nb\"\n", "describe", "--table", "piped", "-")
		if status != 0 || !strings.Contains(sql, "-- delimiter: \";\"\n") || !strings.Contains(sql, "-- skip_lines: 1\n") {
			t.Fatalf("status %d, output %q, errors %q", status, sql, errs)
		}
		db.in(t).rows(sql)
		db.in(t).want("SELECT id, long_note FROM piped")
	})
}
