package tests

import (
	"maps"
	"slices"
)

const (
	// withParent has two old rows, and a table of parents.
	withParent = `CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
		CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES parent, n int CHECK (n <> 13));
		CREATE INDEX tenths ON t ((10 / n)); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)`
	oldChildren = "1|1|1 2|2|2"
	withChild   = keyedTable + "; CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (2)"
)

var replacing = args{"mode": "replace"}

// replaceScenarios are those of mode replace, and of the argument rebuild.
var replaceScenarios = slices.Concat(
	refreshScenarios("replace", replacing),
	refreshScenarios("rebuild", args{"mode": "truncate", "rebuild": "true"}),
	[]scenario{
		{
			name: "replace refuses an empty input", setup: keyedTable, args: replacing, files: []string{"id,v\n"},
			want: oldRows, code: "22000", words: []string{"fewer than 1"},
		},
		{
			name: "replace from an empty input", setup: keyedTable, args: args{"mode": "replace", "min_rows": "0"},
			files: []string{"id,v\n"},
		},
		{
			name: "replace keeps the rows that refer to the table", setup: withChild, args: replacing,
			files: []string{"id,v\n2,a\n3,b\n"}, query: "SELECT * FROM child JOIN t USING (id)", want: "2|a|new", counts: [4]int{2},
		},
		{
			name: "replace leaves no row without its parent", setup: withChild, args: args{"mode": "replace", "max_errors": "5"},
			files: []string{"id,v\n1,a\n3,b\n"}, want: oldRows, code: "23503",
			words: []string{`"child_id_fkey"`, `(id)=(2) is not present in table "t"`},
		},
		{
			name: "replace goes on with sequences", args: replacing, files: []string{"v\na\n"},
			setup: "CREATE TABLE t (a serial, b int GENERATED ALWAYS AS IDENTITY (START 7), v text); INSERT INTO t DEFAULT VALUES",
			query: "INSERT INTO t DEFAULT VALUES; SELECT * FROM t ORDER BY 1", want: "2|8|a 3|9|<null>", counts: [4]int{1},
		},
		{
			name: "replace with rows that refer to later ones", setup: family, args: replacing,
			files: []string{"id,up\n3,4\n", "id,up\n4,\n"}, want: "3|4 4|<null>", counts: [4]int{2},
		},
		{
			name: "replace with a row that fits no partition", args: replacing, files: []string{"id\n1\n2\n"},
			setup: "CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF t FOR VALUES IN (1)",
			code:  "23514", words: []string{"line 3", `relation "t"`},
		},
		{
			name: "replace refuses a trigger that would not fire", args: replacing, files: []string{"id\n3\n"},
			setup: keyedTable + insertTrigger, want: oldRows, code: "0A000", words: []string{"trigger f", "rebuild"},
		},
		{
			name: "rebuild fires triggers", args: args{"mode": "truncate", "rebuild": "true"}, files: []string{"id\n3\n"},
			setup: keyedTable + insertTrigger, want: "3|fired|new", counts: [4]int{1},
		},
		{
			name: "rebuild finds the duplicate of an old row", setup: withParent, args: args{"rebuild": "true", "max_errors": "1"},
			files: []string{"id,p,n\n3,1,1\n2,1,1\n"}, want: oldChildren + " 3|1|1", counts: [4]int{1, 0, 0, 1},
			rejects: []string{"3 23505 id"},
		},
		{
			name: "rebuild keeps an index that a foreign key needs", setup: withChild, args: args{"rebuild": "true"},
			files: []string{"id,v\n3,a\n"}, want: oldRows + " 3|a|new", counts: [4]int{1},
		},
		{
			name: "rebuild needs no key", setup: keyedTable, args: args{"mode": "upsert", "rebuild": "true"},
			files: []string{"id\n3\n"}, want: oldRows, code: "22023", words: []string{"append or truncate"},
		},
	})

const insertTrigger = `; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.v = ''fired''; RETURN new; END';
	CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`

// refreshScenarios must end alike in mode replace and in mode truncate with rebuild.
func refreshScenarios(name string, way args) []scenario {
	cases := []scenario{
		{name: "loads", files: []string{"id,p,n\n2,1,5\n\n3,,5\n"}, want: "2|1|5 3|<null>|5", counts: [4]int{2, 0, 1, 0}},
		{name: "keeps the old rows if no file matches", args: args{"allow_empty": "true"}, want: oldChildren},
		{
			name: "names a row that breaks a check", files: []string{"id,p,n\n3,1,1\n4,1,13\n"}, want: oldChildren,
			code: "23514", words: []string{"line 3", `relation "t"`, `"t_n_check"`},
		},
		{
			name: "names a duplicate", files: []string{"id,p,n\n3,1,1\n4,1,1\n", "id,p,n\n5,1,1\n3,1,1\n"}, want: oldChildren,
			code: "23505", words: []string{`2.csv", line 3`, `"t_pkey"`},
		},
		{
			name: "names a row without its parent", files: []string{"id,p,n\n3,1,1\n4,9,1\n5,1,1\n"}, want: oldChildren,
			code: "23503", words: []string{`1.csv", line 3`, `table "t"`, `"t_p_fkey"`},
		},
		{
			name: "rejects what breaks an index or key", args: args{"max_errors": "5"},
			files: []string{"id,p,n\n3,1,1\nx,1,1\n4,9,1\n3,2,2\n5,1,0\n6,1,13\n7,2,2\n"}, want: "3|1|1 7|2|2",
			counts: [4]int{2, 0, 0, 5}, rejects: []string{"3 22P02 id", "4 23503 p", "5 23505 id", "6 22012", "7 23514 n"},
		},
	}
	for i := range cases {
		c := &cases[i]
		c.name, c.setup = name+" "+c.name, withParent
		given := c.args
		c.args = maps.Clone(way)
		maps.Copy(c.args, given)
	}
	return cases
}
