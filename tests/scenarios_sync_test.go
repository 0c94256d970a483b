package tests

import "fmt"

var (
	syncing      = args{"mode": "sync"}
	tolerantSync = args{"mode": "sync", "max_errors": "-1"}
	byVersion    = args{"mode": "upsert", "newer": "version"}
)

const (
	versioned = "CREATE TABLE t (id int PRIMARY KEY, version int, v text); " +
		"INSERT INTO t VALUES (1, 5, 'old'), (2, 5, 'old'), (3, NULL, 'old')"
	family = "CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t ON DELETE CASCADE); " +
		"INSERT INTO t VALUES (1, NULL), (2, 1)"
	orphans = "CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t ON DELETE SET NULL, v text); " +
		"INSERT INTO t VALUES (1, NULL), (2, 1)"
	circle = `CREATE TABLE t (id int PRIMARY KEY, team int); INSERT INTO t VALUES (1, NULL), (2, 1);
		CREATE TABLE teams (id int PRIMARY KEY, head int REFERENCES t ON DELETE CASCADE); INSERT INTO teams VALUES (1, 1);
		ALTER TABLE t ADD FOREIGN KEY (team) REFERENCES teams ON DELETE CASCADE`
)

func afterDelete(statement string) string {
	return "; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + statement + "; RETURN old; END $$; " +
		"CREATE TRIGGER f AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION f()"
}

// syncScenarios are those of mode sync, and of the arguments skip_unchanged and newer.
var syncScenarios = []scenario{
	{
		name: "sync", setup: keyedTable + "; INSERT INTO t VALUES (5, 'old', 'old')", args: syncing,
		files: []string{"id,v\n1,x\n1,old\n2,a\n3,b\n"}, want: "1|old|old 2|a|old 3|b|new", counts: [4]int{2, 1, 2, 0},
		deleted: 1,
	},
	{
		name: "sync from files with different columns", setup: keyedTable + "; INSERT INTO t VALUES (5)", args: syncing,
		files: []string{"id,v\n1,a\n", "", "id,w\n2,b\n1,old\n", "id\n7\n"},
		want:  "1|a|old 2|old|b 7|<null>|new", counts: [4]int{3, 2, 1, 0}, deleted: 1,
	},
	{
		name: "sync refuses an empty input", setup: keyedTable, args: syncing, files: []string{"id,v\n"},
		want: oldRows, code: "22000", words: []string{"fewer than 1"},
	},
	{
		name: "sync from nothing", setup: keyedTable, args: args{"mode": "sync", "min_rows": "0"},
		files: []string{"a.ndjson:"}, deleted: 2,
	},
	{name: "sync with no file", setup: keyedTable, args: args{"mode": "sync", "allow_empty": "true"}, want: oldRows},
	{
		name: "sync from a file that lacks the key", setup: keyedTable, args: syncing, files: []string{"v,w\na,b\n"},
		want: oldRows, code: "42703", words: []string{"lacks a column of the key"},
	},
	{
		name: "a rejected row keeps its old row", args: tolerantSync,
		setup: `CREATE DOMAIN amount AS int NOT NULL; CREATE TABLE t (id int PRIMARY KEY, n amount CHECK (n > 0));
			INSERT INTO t SELECT generate_series(1, 5), 1`,
		files: []string{"id,n\n1,x\n2,-1\n3,\n4,2\n6,x\n"}, want: "1|1 2|1 3|1 4|2", counts: [4]int{1, 1, 0, 4},
		rejects: []string{"2 22P02 n", "3 23514 n", "4 23502", "6 22P02 n"}, deleted: 1,
	},
	{
		name: "a bad key fails a sync", setup: keyedTable, args: tolerantSync, files: []string{"id,v\n1,a\nx,b\n"},
		want: oldRows, code: "55000", words: []string{`1.csv", line 3`, "which stored row to keep"},
	},
	{
		name: "an empty key fails a sync", setup: keyedTable, args: tolerantSync, files: []string{"id,v\n1,a\n,b\n"},
		want: oldRows, code: "55000", words: []string{"line 3"},
	},
	{
		name: "a broken record fails a sync", setup: keyedTable, args: tolerantSync,
		files: []string{"id,v\n1,a\n3,a\n4,a\n2,b,c\n"}, want: oldRows, code: "55000", words: []string{"line 5"},
	},
	{
		name: "sync replaces rows with NULL keys", args: args{"mode": "sync", "key": "id"},
		setup: "CREATE TABLE t (id int UNIQUE, v text); INSERT INTO t VALUES (NULL, 'old'), (1, 'old')",
		files: []string{"id,v\n,a\n1,old\n"}, want: "1|old <null>|a", counts: [4]int{1, 0, 1, 0}, deleted: 1,
	},
	{
		name: "sync frees the unique values of deleted rows", args: syncing,
		setup: "CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE); INSERT INTO t VALUES (1, 'a')",
		files: []string{"id,v\n2,a\n"}, want: "2|a", counts: [4]int{1}, deleted: 1,
	},
	{
		name: "sync keeps a row whose key a trigger has changed", args: syncing,
		setup: family + fmt.Sprintf(trigger, "INSERT", "new.id := new.id + 10"),
		files: []string{"id,up\n3,\n"}, want: "13|<null>", counts: [4]int{1}, deleted: 2,
	},
	{
		name: "sync moves children before it deletes their parent", setup: family, args: syncing,
		files: []string{"id,up\n2,3\n3,\n"}, want: "2|3 3|<null>", counts: [4]int{2, 1}, deleted: 1,
	},
	{
		name: "sync never cascades to a row of the input", setup: family, args: syncing,
		files: []string{"id,up\n2,1\n"}, want: "1|<null> 2|1", code: "23503",
	},
	{
		name: "sync never cascades through another table to a row of the input", setup: circle, args: syncing,
		files: []string{"id,team\n2,1\n"}, want: "1|<null> 2|1", code: "23503", words: []string{"delete others too"},
	},
	{
		name: "sync moves a row out of the way of another table's cascade", setup: circle, args: syncing,
		files: []string{"id,team\n2,\n"}, want: "2|<null>", counts: [4]int{1, 1}, deleted: 1,
	},
	{
		name: "sync never cascades from a row with a NULL key", args: args{"mode": "sync", "key": "code"},
		setup: family + "; ALTER TABLE t ADD code text UNIQUE; UPDATE t SET code = 'b' WHERE id = 2",
		files: []string{"code\nb\n"}, want: "1|<null>|<null> 2|1|b", code: "23503",
	},
	{
		name: "sync of a partition never cascades to a row of the input", args: syncing,
		setup: `CREATE TABLE whole (id int PRIMARY KEY, up int REFERENCES whole ON DELETE CASCADE) PARTITION BY LIST (id);
			CREATE TABLE t PARTITION OF whole DEFAULT; INSERT INTO t VALUES (1, NULL), (2, 1)`,
		files: []string{"id,up\n2,1\n"}, want: "1|<null> 2|1", code: "23503",
	},
	{
		name: "sync lets no trigger delete a row of the input", args: syncing,
		setup: keyedTable + afterDelete("DELETE FROM t WHERE id = old.id + 1"),
		files: []string{"id\n2\n"}, want: oldRows, code: "23503", words: []string{"or a trigger"},
	},
	{
		name: "sync lets a trigger update the rows that stay", args: syncing,
		setup: orphans + afterDelete("UPDATE t SET v = 'seen'"),
		files: []string{"id,up\n2,\n3,2\n"}, want: "2|<null>|seen 3|2|seen", counts: [4]int{2, 1}, deleted: 1,
	},
	{
		name: "sync never sets a value of the input to NULL", setup: orphans, args: syncing,
		files: []string{"id,up\n2,1\n"}, want: "1|<null>|<null> 2|1|<null>", code: "23503", words: []string{"SET NULL"},
	},
	{
		name: "sync sets a column that the input lacks to NULL", setup: orphans, args: syncing,
		files: []string{"id,v\n2,a\n"}, want: "2|<null>|a", counts: [4]int{1, 1}, deleted: 1,
	},
	{
		name: "sync refuses an update that cascades over the input", args: syncing,
		setup: "CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE, up text REFERENCES t (code) ON UPDATE CASCADE)",
		files: []string{"id,code,up\n1,a,\n"}, code: "0A000", words: []string{"t_up_fkey"},
	},
	{
		name: "sync refuses a rule on DELETE", args: syncing,
		setup: keyedTable + "; CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING",
		files: []string{"id\n1\n"}, want: oldRows, code: "0A000", words: []string{"rule on DELETE"},
	},
	{
		name: "sync does not delete a row only for a trigger to bring its key back", args: syncing,
		setup: keyedTable + fmt.Sprintf(trigger, "INSERT", "new.id := abs(new.id)"),
		files: []string{"id\n1\n-2\n"}, want: oldRows, code: "55000", words: []string{"inserted again"},
	},
	{
		name: "sync does not reject a row whose key a trigger has changed", args: tolerantSync,
		setup: family + fmt.Sprintf(trigger, "INSERT", "new.id := abs(new.id)"),
		files: []string{"id\n1\n-2\n"}, want: "1|<null> 2|1", code: "55000", words: []string{"line 3"},
	},
	{
		name: "sync refuses to drop the last record", setup: keyedTable, args: syncing,
		options: map[string]any{"partial_tail": "ignore"}, files: []string{"id,v\n1,a\n2,b"},
		want: oldRows, code: "22023", words: []string{"partial_tail"},
	},
	{
		name: "replace refuses to drop the last record", setup: keyedTable, args: args{"mode": "replace"},
		options: map[string]any{"partial_tail": "ignore"}, files: []string{"id,v\n1,a\n2,b"},
		want: oldRows, code: "22023", words: []string{"partial_tail"},
	},
	{
		name: "a value too long that has swallowed a line fails a sync", args: tolerantSync,
		setup: keyedTable + "; ALTER TABLE t ALTER v TYPE varchar(3)",
		files: []string{"id,v\n3,a\n1,\"a\n2,b\"\n"}, want: oldRows, code: "55000", words: []string{"line 3"},
	},
	{
		name: "a refused value that has swallowed a line fails a sync", args: tolerantSync,
		setup: keyedTable + "; ALTER TABLE t ADD CHECK (length(v) < 4)",
		files: []string{"id,v\n3,a\n1,\"a\n2,b\"\n"}, want: oldRows, code: "55000", words: []string{"line 3"},
	},
	{
		name: "rows swap their unique values beside a bad row", args: args{"mode": "upsert", "max_errors": "-1"},
		setup: `CREATE TABLE t (id int PRIMARY KEY, place int UNIQUE DEFERRABLE CHECK (place > 0));
			INSERT INTO t SELECT n, n FROM generate_series(1, 7) AS n`,
		files: []string{"id,place\n1,2\n2,3\n3,4\n7,0\n4,5\n5,6\n6,1\n"}, want: "1|2 2|3 3|4 4|5 5|6 6|1 7|7",
		counts: [4]int{6, 6, 0, 1}, rejects: []string{"5 23514 place"},
	},
	{
		name: "sync cannot delete a row that another table needs", args: tolerantSync,
		setup: keyedTable + "; CREATE TABLE child (id int REFERENCES t); INSERT INTO child VALUES (2)",
		files: []string{"id,v\n1,a\n"}, want: oldRows, code: "23503",
	},
	{
		name: "sync spares the tables that inherit", args: syncing,
		setup: keyedTable + "; CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (9)",
		files: []string{"id\n1\n"}, want: "1|old|old 9|<null>|new", counts: [4]int{0, 0, 1, 0}, deleted: 1,
	},
	{
		name: "skip_unchanged compares any type exactly", args: args{"mode": "upsert", "skip_unchanged": "true"},
		setup: `CREATE TABLE t (id int PRIMARY KEY, j json, n numeric, written bool DEFAULT false);
			INSERT INTO t VALUES (1, '[1]', 1.0), (2, '[1]', 1.0), (3, '[1]', 1.0), (4, NULL, NULL), (5, NULL, 1)` +
			fmt.Sprintf(trigger, "UPDATE", "new.written := true"),
		files: []string{"id,j,n\n1,[1],1.0\n2,[ 1],1.0\n3,[1],1.00\n4,,\n5,,\n"},
		query: "SELECT id FROM t WHERE written ORDER BY id", want: "2 3 5", counts: [4]int{3, 3, 2, 0},
	},
	{
		name: "skip_unchanged needs a mode that updates", setup: keyedTable, args: args{"skip_unchanged": "true"},
		files: []string{"id\n3\n"}, want: oldRows, code: "22023", words: []string{"upsert or sync"},
	},
	{
		name: "newer", setup: versioned, args: byVersion,
		files: []string{"id,version,v\n1,5,a\n1,,b\n2,7,a\n2,7,b\n2,6,c\n3,1,a\n4,,a\n4,2,b\n4,1,c\n"},
		want:  "1|5|old 2|7|a 3|1|a 4|2|b", counts: [4]int{3, 2, 6, 0},
	},
	{
		name: "the next newest row stands in, if it is newer", setup: versioned + "; ALTER TABLE t ADD CHECK (v <> 'no')",
		args:  args{"mode": "upsert", "newer": "version", "max_errors": "2"},
		files: []string{"id,version,v\n1,9,no\n1,4,a\n2,6,a\n2,9,no\n2,7,b\n"},
		want:  "1|5|old 2|7|b 3|<null>|old", counts: [4]int{1, 1, 2, 2}, rejects: []string{"2 23514", "5 23514"},
	},
	{
		name: "a file lacks the column of newer", setup: versioned, args: byVersion, files: []string{"id,v\n1,a\n"},
		query: "SELECT DISTINCT v FROM t", want: "old", code: "42703", words: []string{`lacks column "version"`},
	},
	{
		name: "newer names no column", setup: keyedTable, args: byVersion, files: []string{"id\n3\n"},
		want: oldRows, code: "42703", words: []string{"does not have"},
	},
	{
		name: "newer names a column with no order", setup: "CREATE TABLE t (id int PRIMARY KEY, version json)",
		args: byVersion, files: []string{"id\n3\n"}, code: "42883", words: []string{"has no order"},
	},
}
