package tests

import "strings"

var (
	skipFiles  = args{"on_file_error": "skip"}
	addColumns = args{"add_columns": "true"}
	// cutArchive ends far past what detection looks at.
	cutArchive = func() string {
		whole := gzipText("id,v\n" + strings.Repeat("7,a value that is long enough\n", 100_000))
		return whole[:len(whole)-20]
	}()
)

const (
	plainTable = "CREATE TABLE t (id int, v text)"
	// columnsAndRows shows the columns of t, and then its rows.
	columnsAndRows = `
		(SELECT attname || ':' || atttypid::regtype FROM pg_attribute
		 WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum)
		UNION ALL (SELECT t::text FROM t ORDER BY id)`
)

var driftScenarios = []scenario{
	{name: "a parent whose records are null has none", setup: plainTable, want: "1|a 3|b", counts: [4]int{2},
		options: map[string]any{"root": "items", "rename": "../id=id"},
		files: []string{`x.ndjson:{"id": 0, "items": null}` + "\n" + `{"id": 1, "items": [{"v": "a"}]}` + "\n" +
			`{"items": null, "id": 2}` + "\n" + `{"items": [{"v": "b"}], "id": 3}` + "\n" + `{"id": 4, "items": null}`}},
	{name: "skip leaves out whole files", setup: plainTable, args: skipFiles, want: "1|a 6|f", counts: [4]int{2},
		files: []string{
			"id,v\n1,a\n", cutArchive, "id,v,x\n2,b,c\n", "id,v\n3,c\n4,\"d\n5,e\n", "id,v\n3,c\n3,c\n4\n",
			"id,v\n3,c\n4,\xff\n", "\x89PNG\r\n\x1a\n\x00\x00", "id,v\n6,f\n", `x.ndjson:{"id": 8}` + "\n" + `{"id": 9, "v`,
		}},
	{name: "skip a file that is meant for another table", setup: plainTable, args: skipFiles,
		files: []string{"sku,name\n1,x\n2,y\n", "sku,name\nab,x\ncd,y\n", "<html>\n<p>Not found\n</html>\n", "id,v\n3,c\n"},
		want:  "3|c", counts: [4]int{1}},
	{name: "skip leaves bad rows to max_errors", setup: plainTable, args: args{"on_file_error": "skip", "max_errors": "1"},
		files: []string{"id,v\n1,a\n2,b\n3\n", cutArchive}, want: "1|a 2|b", counts: [4]int{2, 0, 0, 1},
		rejects: []string{"4 22P04"}},
	{name: "skip does not excuse a bad value", setup: plainTable, args: skipFiles,
		files: []string{"id,v\n1,a\n", "id,v\n2,b\nx,c\n"}, code: "22P02", words: []string{"2.csv", "line 3"}},
	{name: "skip does not excuse a bad date", setup: "CREATE TABLE t (d date)", args: skipFiles,
		files: []string{"d\n25/01/2020\n31/02/2020\n"}, code: "22007", words: []string{"line 3"}},
	{name: "skip in an upsert", setup: keyedTable, args: args{"on_file_error": "skip", "mode": "upsert"},
		files: []string{"id,w\n1,x\n2,\"y\n\n", "id,v\n2,b\n"}, want: "1|old|old 2|b|old", counts: [4]int{1, 1}},
	{name: "skip a file that lacks the key", setup: keyedTable, want: "1|old|old 2|b|old", counts: [4]int{1, 1},
		args:  args{"on_file_error": "skip", "mode": "upsert", "add_columns": "true"},
		files: []string{"v,w,n\na,b,1\n", "id,v\n2,b\n", "x.ndjson:", `y.ndjson:{"v": "c"}`}},
	{name: "skip spares a file whose key is computed", setup: keyedTable, want: oldRows + " 3|abc|new", counts: [4]int{1},
		args:  args{"on_file_error": "skip", "mode": "upsert", "compute": `{"id": "length(v)"}`},
		files: []string{"v\nabc\n"}},
	{name: "skip a file that lacks a field of an expression", setup: plainTable, want: "1|a! 5|e!", counts: [4]int{2},
		args: args{"on_file_error": "skip", "add_columns": "true", "compute": `{"v": "v || mark"}`,
			"filter": "id BETWEEN 1 AND (SELECT max(n) FROM generate_series(1, 9) AS g (n))"},
		files: []string{
			"id,v,mark\n1,a,!\n", "id,v,new\n2,b,x\n", "id,mark\n3,!\n", "v,mark\n", `x.ndjson:{"id": 4, "v": "d"}`,
			"y.ndjson:", `z.ndjson:{"id": 5, "v": "e", "mark": "!"}`,
		}},
	{name: "skip does not excuse a bad expression", setup: plainTable, files: []string{"id,v\n1,a\n"},
		args: args{"on_file_error": "skip", "filter": "no_such_function(v) > 0"}, code: "42883"},
	{name: "skip every file", setup: plainTable, args: skipFiles, files: []string{cutArchive}},
	{name: "min_rows sees that every file was skipped", setup: plainTable, files: []string{cutArchive},
		args: args{"on_file_error": "skip", "min_rows": "1"}, code: "22000"},
	{name: "sync refuses skip", setup: keyedTable, args: args{"on_file_error": "skip", "mode": "sync"},
		files: []string{"id\n1\n"}, want: oldRows, code: "22023", words: []string{"delete the rows of the files left out"}},
	{name: "an unknown action for a file", setup: plainTable, args: args{"on_file_error": "ignore"},
		files: []string{"id\n1\n"}, code: "22023", words: []string{"fail or skip"}},

	{name: "add columns from several files", setup: plainTable, args: addColumns, query: columnsAndRows,
		files: []string{"id,v\n1,a\n", "id,Unit Price,v\n2,3,b\n", "id,unit_price,\"Day\"\"; --\"\n3,1.5,2020-01-02\n"},
		want:  "id:integer v:text unit_price:numeric day:date (1,a,,) (2,b,3,) (3,,1.5,2020-01-02)", counts: [4]int{3}},
	{name: "add columns for late JSON keys", setup: plainTable, args: addColumns, query: columnsAndRows,
		files: []string{`x.ndjson:{"id": 1}` + "\n" + `{"id": 2, "isNew": true, "tags": [1]}` + "\n"},
		want:  "id:integer v:text is_new:boolean tags:jsonb (1,,,) (2,,t,[1])", counts: [4]int{2}},
	{name: "add columns for repeated and reserved names", setup: plainTable, args: addColumns,
		options: map[string]any{"header": true}, query: columnsAndRows, files: []string{"id,x,x,xmin,\n1,2,a,3,\n"},
		want: "id:integer v:text x:integer x_:text xmin_:integer (1,,2,a,3)", counts: [4]int{1}},
	{name: "add a column with options of its own", setup: plainTable, args: addColumns, query: columnsAndRows,
		options: map[string]any{"column_options": "n.decimal=,"}, files: []string{"id;n\n1;2,5\n"},
		want: "id:integer v:text n:numeric (1,,2.5)", counts: [4]int{1}},
	{name: "add no column", setup: plainTable, args: addColumns, files: []string{"id\n1\n"},
		want: "1|<null>", counts: [4]int{1}},
	{name: "add a renamed column of a given type", setup: plainTable, args: addColumns, query: columnsAndRows,
		options: map[string]any{"rename": "PLZ=zip", "types": "zip=text"}, files: []string{"id,PLZ\n1,12345\n"},
		want: "id:integer v:text zip:text (1,,12345)", counts: [4]int{1}},
	{name: "add a column in an upsert", setup: keyedTable, args: args{"add_columns": "true", "mode": "upsert"},
		files: []string{"id,n\n2,5\n"}, want: "1|old|old|<null> 2|old|old|5", counts: [4]int{1, 1}},
	{name: "add a column in a replace", setup: keyedTable, args: args{"add_columns": "true", "mode": "replace"},
		files: []string{"id,n\n2,5\n"}, want: "2|<null>|new|5", counts: [4]int{1}},
	{name: "a failed load adds no column", setup: plainTable, args: addColumns, query: columnsAndRows,
		files: []string{"id,n\n1,1\n2,2\nx,3\n"}, want: "id:integer v:text", code: "22P02"},
	{name: "an error page adds no column", setup: plainTable, args: addColumns, query: columnsAndRows,
		files: []string{`x.ndjson:{"error": "too many requests"}`}, want: "id:integer v:text", code: "42703"},
	{name: "a skipped file adds no column", setup: plainTable, query: columnsAndRows,
		args: args{"add_columns": "true", "on_file_error": "skip"}, files: []string{"id,x\n1,a\n2,\"b\n\n", "id,y\n3,c\n"},
		want: "id:integer v:text y:text (3,,c)", counts: [4]int{1}},
}
