package tests

const (
	tenantTable = `CREATE TABLE t (tenant int, id int, v text, PRIMARY KEY (tenant, id));
		INSERT INTO t VALUES (1, 1, 'old'), (2, 1, 'old'), (2, 2, 'old')`
	tenantRows = "1|1|old 2|1|old 2|2|old"
	byTenant   = "SELECT * FROM t ORDER BY 1, 2"
)

var secondTenant = map[string]any{"constants": "tenant=2"}

// optionScenarios spell their options as strings, which every loader takes.
var optionScenarios = []scenario{
	{name: "constants of several types", files: []string{"id\n1\n2\n", `a.ndjson:{"id": 3}`},
		setup: "CREATE TABLE t (n bigint, id int, j jsonb, at timestamptz, none text DEFAULT 'x', ok bool, line int)",
		options: map[string]any{"time_zone": "Asia/Tokyo", "line_column": "line", "null_if": "true", "constants": `{
			"N": 9007199254740993, "j": {"a": 1.50}, "at": "2021-01-01 09:00", "none": null, "ok": true}`},
		query: "SELECT DISTINCT n, j -> 'a', extract(epoch FROM at)::int, none, ok, sum(line) OVER () FROM t",
		want:  "9007199254740993|1.50|1609459200|<null>|t|6", counts: [4]int{3}},
	{name: "a constant that goes as text", setup: "CREATE TABLE t (p point, id int, at timestamptz)",
		files:   []string{"1\n2\n"},
		options: map[string]any{"time_zone": "Asia/Tokyo", "constants": `{"p": "(1,2)", "at": "2021-01-01 09:00"}`},
		query:   "SELECT p, id, extract(epoch FROM at)::int FROM t ORDER BY id",
		want:    "(1,2)|1|1609459200 (1,2)|2|1609459200", counts: [4]int{2}},
	{name: "a constant in the key of an upsert", setup: tenantTable, options: secondTenant, query: byTenant,
		args:  args{"mode": "upsert", "max_errors": "1"},
		files: []string{"id,v\n1,a\nx,b\n", "id\n2\n3\n", `a.ndjson:{"id": 4, "v": "c"}`},
		want:  "1|1|old 2|1|a 2|2|old 2|3|<null> 2|4|c", counts: [4]int{3, 1, 1, 1}, rejects: []string{"3 22P02 id"}},
	{name: "a constant in the key of a sync", setup: tenantTable, options: secondTenant, query: byTenant,
		args: args{"mode": "sync"}, files: []string{"id,v\n1,a\n"}, want: "2|1|a", counts: [4]int{1, 1}, deleted: 2},
	{name: "a constant with rejects", setup: tenantTable, options: secondTenant, query: byTenant, args: anyErrors,
		files: []string{"id,v\n1,a\n3,b\n4\n"}, want: tenantRows + " 2|3|b", counts: [4]int{1, 0, 0, 2},
		rejects: []string{"2 23505", "4 22P04"}},
	{name: "a constant and a field", setup: tenantTable, options: secondTenant, query: byTenant, want: tenantRows,
		files: []string{"tenant,id\n1,5\n"}, code: "22023", words: []string{`field "tenant"`, "extra_fields"}},
	{name: "a constant and a key", setup: tenantTable, options: secondTenant, query: byTenant, want: tenantRows,
		files: []string{`a.ndjson:{"id": 5, "tenant": 1}`}, args: anyErrors,
		code: "22023", words: []string{`key "tenant"`}},
	{name: "a constant in place of a field", setup: tenantTable, query: byTenant,
		options: map[string]any{"constants": "tenant=3", "extra_fields": "ignore"},
		files:   []string{"tenant,id\nx,5\n", `a.ndjson:{"id": 6, "tenant": 1}`},
		want:    tenantRows + " 3|5|<null> 3|6|<null>", counts: [4]int{2}},
	{name: "a bad constant is no bad row", setup: tenantTable, query: byTenant, want: tenantRows, args: anyErrors,
		options: map[string]any{"constants": "tenant=two"}, files: []string{"id\n5\n"},
		code: "22023", words: []string{`"two"`, `column "tenant"`}},
	{name: "a constant that only the server refuses", setup: "CREATE TABLE t (id int, p point)",
		options: map[string]any{"constants": "p=nowhere"}, files: []string{"id\n5\n"},
		code: "22P02", words: []string{"comes from option constants"}},
	{name: "a misspelt column of a constant", setup: tenantTable, query: byTenant, want: tenantRows,
		options: map[string]any{"constants": "tennant=2"}, files: []string{"id\n5\n"},
		code: "42703", words: []string{`nearest is "tenant"`}},

	{name: "options of one column, with rejects", setup: "CREATE TABLE t (id int, born date, ok bool)", args: anyErrors,
		options: map[string]any{"true_values": "ja", "skip_after_header": 1, "delimiter": "whitespace",
			"column_options": `{"born": {"date_format": "YYMMDD", "year_pivot": 1930, "null_if": "0"}}`},
		files: []string{"id born ok\n[1] [d]\n1 580314 Ja\n2 0 no\n3 580230 ja\n4 580314 nein\n"},
		want:  "1|1958-03-14|t 2|<null>|f", counts: [4]int{2, 0, 0, 2}, rejects: []string{"5 22007 born", "6 22P02 ok"}},
	{name: "a misspelt column of options", setup: "CREATE TABLE t (id int, born date)", files: []string{"id\n1\n"},
		options: map[string]any{"column_options": "bron.year_pivot=1930"},
		code:    "42703", words: []string{`nearest is "born"`}},
	{name: "an option for another type", setup: "CREATE TABLE t (id int, born date)", files: []string{"id\n1\n"},
		options: map[string]any{"column_options": "id.date_format=YYMMDD"}, code: "22023", words: []string{"no effect"}},

	{name: "flatten", args: anyErrors, options: map[string]any{"flatten": true, "rename": "user.tags.0=tag"},
		setup: "CREATE TABLE t (id int, user_id int, user_home_city text, tag text, meta jsonb, meta_n int)",
		files: []string{`a.ndjson:{"id": 1, "user": {"id": 7, "home": {"City": "Oslo"}, "tags": ["a"]}, "meta": {"n": 2}}
			{"id": 2, "user": null, "meta": {"other": 1}}
			{"id": 3, "user": {"id": 8, "age": 30}}
			{"id": 4, "user": 5}
			{"id": 5, "user": {"id": 8, "id": 9}}
			{"id": 6, "user": {"home": {}}, "user_id": 9}`},
		query:  "SELECT id, user_id, user_home_city, tag, meta -> 'n', meta_n FROM t ORDER BY 1",
		want:   "1|7|Oslo|a|2|2 2|<null>|<null>|<null>|<null>|<null> 6|9|<null>|<null>|<null>|<null>",
		counts: [4]int{3, 0, 0, 3}, rejects: []string{"3 42703", "4 42703", "5 22P04"}},
	{name: "paths out of the records", args: args{"mode": "upsert", "max_errors": "1"},
		setup:   "CREATE TABLE t (order_id int, id int, PRIMARY KEY (order_id, id))",
		options: map[string]any{"root": "order.items", "flatten": true, "rename": "../id=order_id"},
		files: []string{`a.ndjson:{"order": {"id": 7, "items": [{"id": 1}, {"id": 2}]}}
			{"order": {"items": [{"id": 1}], "other": {"id": 0}, "id": 8}}
			{"order": {"items": [{"id": 1}]}}
			{"order": {"items": [], "id": 9}}`},
		query: "SELECT order_id, id FROM t ORDER BY 1, 2", want: "7|1 7|2 8|1", counts: [4]int{3, 0, 0, 1},
		rejects: []string{"3 23502"}},
	{name: "a path above the top level", setup: "CREATE TABLE t (id int)", files: []string{`a.ndjson:{"a": [{}]}`},
		options: map[string]any{"root": "a", "rename": "../../id=id"}, code: "22023", words: []string{"above the top"}},
}
