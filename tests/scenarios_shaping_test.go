package tests

import (
	"encoding/json"
	"maps"
)

// shaped returns the arguments of a load with a filter, unless that is empty, and pairs of column and expression.
func shaped(base args, filter string, pairs ...string) args {
	a := args{}
	maps.Copy(a, base)
	if filter != "" {
		a["filter"] = filter
	}
	compute := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		compute[pairs[i]] = pairs[i+1]
	}
	if len(compute) > 0 {
		text, _ := json.Marshal(compute)
		a["compute"] = string(text)
	}
	return a
}

const (
	sales = "CREATE TABLE t (id int PRIMARY KEY, qty int, total int CHECK (total < 100)); " +
		"INSERT INTO t VALUES (1, 0, 0), (2, 0, 0)"
	oldSales  = "1|0|0 2|0|0"
	salesFile = "id,qty,price\n2,2,5\n3,1,7\n4,0,x\n"
	newSales  = "id,qty,price\n3,1,7\n4,0,x\n5,2,3\n"
	bySale    = "qty * price::int"
)

// selling are the arguments that load salesFile.
func selling(base args) args { return shaped(base, "qty > 0", "total", bySale) }

// refusal is a scenario whose expressions are refused.
func refusal(name string, a args, code string, words ...string) scenario {
	return scenario{
		name: "shaping refuses " + name, setup: sales + "; ALTER TABLE t ADD g int GENERATED ALWAYS AS (id) STORED",
		args: a, files: []string{"id,qty\n3,1\n"}, query: "SELECT count(*) FROM t", want: "2", code: code, words: words,
	}
}

// shapingScenarios are those of the arguments compute and filter.
var shapingScenarios = []scenario{
	refusal("the key word user", shaped(nil, "user <> 'bot'"), "42601", `write "user"`),
	{
		name: "shaping by fields with reserved names", setup: plainTable,
		files: []string{"id,user,order\n1,bot,a\n2,al,b\n"},
		args:  shaped(nil, `"user" <> 'bot'`, "v", "input.order"), want: "2|b", counts: [4]int{1, 0, 1},
	},
	{
		name: "shaping refuses a system column's name", setup: plainTable, files: []string{"id,xmin\n1,5\n"},
		args: shaped(nil, "", "v", "xmin"), code: "22023", words: []string{"system column"},
	},
	{
		name: "shaping by a renamed field", setup: plainTable, files: []string{"id,xmin\n1,5\n"},
		options: map[string]any{"rename": `xmin=xmin_field`}, args: shaped(nil, "", "v", "xmin_field"),
		want: "1|5", counts: [4]int{1},
	},
	{
		name: "shaping does not shift fields with no header", setup: sales, files: []string{"3,4,5\n6,7,8\n"},
		options: map[string]any{"extra_fields": "ignore"}, args: shaped(nil, "", "qty", "9"),
		want: oldSales, code: "22P04", words: []string{"a field for every column"},
	},
	{
		name: "a constant does not shift fields with no header", setup: sales, files: []string{"3,4,5\n6,7,8\n"},
		options: map[string]any{"extra_fields": "ignore", "constants": "qty=9"},
		want:    oldSales, code: "22P04", words: []string{"a field for every column"},
	},
	{
		name: "a constant replaces a field that option fields names", setup: sales, files: []string{"3,4,5\n"},
		options: map[string]any{"extra_fields": "ignore", "constants": "qty=9", "fields": "id,qty,total"},
		want:    oldSales + " 3|9|5", counts: [4]int{1},
	},
	{
		name: "shaping an append", setup: sales, args: selling(nil), files: []string{newSales + "6,,1\n\n"},
		want: oldSales + " 3|1|7 5|2|6", counts: [4]int{2, 0, 3, 0},
	},
	{
		name: "shaping a truncate", setup: sales, args: selling(args{"mode": "truncate"}), files: []string{salesFile},
		want: "2|2|10 3|1|7", counts: [4]int{2, 0, 1, 0},
	},
	{
		name: "shaping a replace", setup: sales, args: selling(args{"mode": "replace"}), files: []string{salesFile},
		want: "2|2|10 3|1|7", counts: [4]int{2, 0, 1, 0},
	},
	{
		name: "shaping a replace with a duplicate", setup: sales, files: []string{salesFile + "2,1,1\n"},
		args: selling(args{"mode": "replace", "max_errors": "1"}), want: "2|2|10 3|1|7", counts: [4]int{2, 0, 1, 1},
		rejects: []string{"5 23505 id"},
	},
	{
		name: "shaping a rebuild", setup: sales, args: selling(args{"rebuild": "true"}), files: []string{newSales},
		want: oldSales + " 3|1|7 5|2|6", counts: [4]int{2, 0, 1, 0},
	},
	{
		name: "shaping an upsert", setup: sales, args: selling(args{"mode": "upsert"}),
		files: []string{salesFile + "2,0,0\n"}, want: "1|0|0 2|2|10 3|1|7", counts: [4]int{2, 1, 2, 0},
	},
	{
		name: "shaping insert_new", setup: sales, args: selling(args{"mode": "insert_new"}), files: []string{salesFile},
		want: oldSales + " 3|1|7", counts: [4]int{1, 0, 2, 0},
	},
	{
		name: "shaping a sync deletes what the filter drops", setup: sales, args: selling(syncing),
		files: []string{salesFile + "1,0,0\n"}, want: "2|2|10 3|1|7", counts: [4]int{2, 1, 2, 0}, deleted: 1,
	},
	{
		name: "shaping cannot empty a sync", setup: sales, args: shaped(syncing, "qty > 9", "total", bySale),
		files: []string{salesFile}, want: oldSales, code: "22000", words: []string{"0 good rows that meet the filter"},
	},
	{
		name: "shaping cannot empty a replace", setup: sales, args: shaped(args{"mode": "replace"}, "false"),
		files: []string{"id\n3\n"}, want: oldSales, code: "22000", words: []string{"meet the filter"},
	},
	{
		name: "shaping a sync keeps the rows of rejects", setup: sales + ", (3, 0, 0), (4, 0, 0), (5, 0, 0)",
		args:  shaped(tolerantSync, "10 / qty > 0", "total", bySale),
		files: []string{"id,qty,price\n1,x,1\n2,0,1\n3,1,x\n4,1,100\n6,1,1\n"},
		want:  oldSales + " 3|0|0 4|0|0 6|1|1", counts: [4]int{1, 0, 0, 4}, deleted: 1,
		rejects: []string{"2 22P02 qty", "3 22012", "4 22P02 total", "5 23514 total"},
	},
	{
		name: "shaping a sync with a computed key", setup: sales,
		args:  shaped(tolerantSync, "", "id", "substr(id, 2)::int", "total", "10 / qty"),
		files: []string{"id,qty\nA1,0\nA3,5\n"}, want: "1|0|0 3|5|2", counts: [4]int{1, 0, 0, 1}, deleted: 1,
		rejects: []string{"2 22012 total"},
	},
	{
		name: "shaping a sync whose key fails", setup: sales, args: shaped(tolerantSync, "", "id", "id::int - 10"),
		files: []string{"id,qty\n11,0\nx,5\n"}, want: oldSales, code: "55000", words: []string{"line 3"},
	},
	{
		name: "shaping a sync takes no field for a computed key", setup: sales,
		args:  shaped(tolerantSync, "", "id", "id::int - 10"),
		files: []string{"id,qty\n11,0\n12,x\n"}, want: oldSales, code: "55000", words: []string{"line 3"},
	},
	{
		name: "shaping files with different columns", setup: keyedTable,
		args:  shaped(args{"mode": "upsert"}, "keep = 'y'", "id", "n::int + 1"),
		files: []string{"n,v,keep\n0,a,y\n5,a,n\n", "", "keep,w,n\ny,b,1\n"}, want: "1|a|old 2|old|b",
		counts: [4]int{2, 2, 1, 0},
	},

	{
		name: "shaping fails on a row", setup: sales, args: shaped(nil, "", "total", bySale), files: []string{newSales},
		want: oldSales, code: "22P02", words: []string{`1.csv", line 3, column "total"`, `"x"`},
	},
	{
		name: "shaping fails on a row of an upsert", setup: sales, args: shaped(args{"mode": "upsert"}, "1 / qty > 0"),
		files: []string{"id,qty\n3,1\n4,0\n"}, want: oldSales, code: "22012", words: []string{"line 3", "filter: "},
	},
	{
		name: "shaping meets a bad value", setup: sales, args: selling(nil), files: []string{newSales + "6,y,1\n"},
		want: oldSales, code: "22P02", words: []string{`line 5, column "qty"`},
	},
	{
		name: "shaping meets a constraint", setup: sales, args: selling(nil), files: []string{newSales + "6,1,100\n"},
		want: oldSales, code: "23514", words: []string{`line 5, column "total", value "100"`},
	},
	{
		name:  "shaping with every kind of bad row",
		setup: "CREATE TABLE t (id int PRIMARY KEY, p point, a int NOT NULL, b varchar(2))",
		args:  shaped(anyErrors, "10 / id > 0", "a", "x::int", "b", "x || y"),
		files: []string{
			"id;p;x;y\n1;(1,1);1;a\n0;;1;a\n2;;z;a\n3;;1;long\n4;;;a\n1;;2;b\n5;no;1;a\n6\n11;;z;\n7;;7;c\n",
		},
		query: "SELECT id, a, b FROM t ORDER BY id", want: "1|1|1a 7|7|7c", counts: [4]int{2, 0, 1, 7},
		rejects: []string{"3 22012", "4 22P02 a", "5 22001 b", "6 23502 a", "7 23505 id", "8 22P02 p", "9 22P04"},
	},

	{
		name: "shaping a field for its own column", setup: "CREATE TABLE t (id int, price numeric(5, 1), name text)",
		args:  shaped(nil, "", "Price", "ltrim(price, '$')::numeric -- dollars", "name", `first_name || "Last Name"`),
		files: []string{"id,price,First Name,Last Name\n1,$2.25,a,b\n"}, want: "1|2.3|ab", counts: [4]int{1},
	},
	{
		name: "shaping a file with no header", setup: "CREATE TABLE t (id int, twice int, v text)",
		args:  shaped(nil, "id < 3", "twice", "2 * id", "v", "upper(v)"),
		files: []string{"1,a\n2,b\n3,c\n"}, want: "1|2|A 2|4|B", counts: [4]int{2, 0, 1, 0},
	},
	{
		name: "shaping every column", setup: "CREATE TABLE t (sum int)",
		args:  shaped(nil, "", "sum", "a::int + b::int"),
		files: []string{"a,b\n1,2\n3,4\n"}, want: "3 7", counts: [4]int{2},
	},
	{
		name: "shaping JSON", setup: sales, args: selling(nil),
		files: []string{"a.ndjson:", `b.ndjson:{"id": 3, "qty": 1}` + "\n" + `{"id": 4, "qty": 2, "price": 4}` + "\n"},
		want:  oldSales + " 3|1|<null> 4|2|8", counts: [4]int{2},
	},
	{
		name: "shaping JSON that never has a key", setup: sales, args: selling(nil),
		files: []string{`a.ndjson:{"id": 3, "qty": 1}`}, want: oldSales, code: "42703", words: []string{`"price"`},
	},
	{
		name: "shaping JSON with a key that an option declares", setup: sales, args: selling(args{"mode": "upsert"}),
		options: map[string]any{"rename": "price=price"}, files: []string{`a.ndjson:{"id": 3, "qty": 1}`},
		want: oldSales + " 3|1|<null>", counts: [4]int{1},
	},
	{
		name: "shaping sees constants and lines", setup: "CREATE TABLE t (id int, batch int, line int, v int)",
		args: shaped(nil, "line > 2", "v", "batch + id"), files: []string{"id\n1\n2\n"},
		options: map[string]any{"constants": "batch=10", "line_column": "line"},
		want:    "2|10|3|12", counts: [4]int{1, 0, 1, 0},
	},
	{
		name: "shaping finds names on the search_path",
		setup: `CREATE TABLE t (n serial, id int); CREATE TABLE codes AS SELECT 'a' AS code, 7 AS id;
			CREATE FUNCTION wanted(text) RETURNS bool LANGUAGE sql RETURN $1 <> 'b'`,
		args:  shaped(nil, "wanted(code)", "id", "(SELECT c.id FROM codes c WHERE c.code = input.code)"),
		files: []string{"code\na\nb\nc\n"}, query: "SELECT id FROM t ORDER BY 1", want: "7 <null>",
		counts: [4]int{2, 0, 1, 0},
	},
	{
		name:  "shaping reads the field of a generated column",
		setup: "CREATE TABLE t (id int, g int GENERATED ALWAYS AS (-id) STORED)", args: shaped(nil, "g = 'keep'"),
		files: []string{"id,g\n1,keep\n2,drop\n"}, want: "1|-1", counts: [4]int{1, 0, 1, 0},
	},
	{
		name: "shaping counts the rows that a trigger drops", args: shaped(nil, "id > 1"),
		setup: `CREATE TABLE t (id int);
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN RETURN CASE WHEN new.id > 2 THEN new END; END';
			CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`,
		files: []string{"id\n1\n2\n3\n"}, want: "3", counts: [4]int{1, 0, 2, 0},
	},
	{
		name: "shaping leaves other fields extra", setup: sales,
		args:  shaped(nil, "", "total", "date '2020-01-02' - '2020-01-01'::date"),
		files: []string{"id,qty,date\n3,1,x\n"}, want: oldSales, code: "42703", words: []string{`field "date"`},
	},
	{
		name: "shaping drops no field of a computed column", setup: sales, args: shaped(nil, "", "total", "qty"),
		files: []string{"id,qty,total\n3,1,5\n"}, want: oldSales, code: "22023", words: []string{"extra_fields"},
	},
	{
		name: "shaping drops no key of a computed column", setup: sales, args: shaped(anyErrors, "", "total", "qty"),
		files: []string{`a.ndjson:{"id": 3, "qty": 1, "total": 5}`}, want: oldSales, code: "22023",
		words: []string{"compute fills"},
	},
	{
		name: "shaping adds columns only for the other fields", setup: sales, args: selling(args{"add_columns": "true"}),
		files: []string{"id,qty,price,note\n3,1,7,a\n"}, query: "SELECT * FROM t WHERE id = 3", want: "3|1|7|a",
		counts: [4]int{1},
	},
	{
		name: "shaping checks every file first", setup: sales, args: selling(syncing),
		files: []string{salesFile, "id,qty\n1,1\n"}, want: oldSales, code: "42703", words: []string{`"price"`, "2.csv"},
	},

	refusal("an unknown column", shaped(nil, "", "totl", "1"), "42703", `"totl"`, `"total"`),
	refusal("a generated column", shaped(nil, "", "g", "1"), "22023", "generated"),
	refusal("an unknown field", shaped(nil, "qtty > 0"), "42703", "filter: ", "qtty"),
	refusal("the whole row", shaped(nil, "md5(input::text) > 'a'"), "0A000", "name each field"),
	refusal("all fields", shaped(nil, "", "total", "length(ROW(input.*)::text)"), "42601", "name each field"),
	refusal("bad syntax", shaped(nil, "", "total", "qty +"), "42601", `compute for column "total"`),
	refusal("two expressions", shaped(nil, "true) OR (false"), "42601", "pair up"),
	refusal("an aggregate", shaped(nil, "", "total", "sum(qty)"), "42803", "one value for each row"),
	refusal("a window", shaped(nil, "row_number() OVER () < 5"), "42P20", "one value for each row"),
	refusal("a set", shaped(nil, "", "total", "generate_series(1, qty)"), "0A000", "one value for each row"),
	refusal("the wrong type", shaped(nil, "", "total", "qty::text"), "42804", "integer"),
	refusal("a filter that is no condition", shaped(nil, "qty"), "42804", "boolean"),
}
