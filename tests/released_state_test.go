package tests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// storedState is what a user has made with a release, in one database.
type storedState struct {
	inputs string
	// dropped is the folder that table drops was loaded from.
	dropped string
	// loader may run programs, and has loads of its own. steward may not, but has been granted routines.
	loader, steward string
	// records and privileges are as the release showed them.
	records, privileges []string
}

// storeState uses the helpers that the database has.
func (s *session) storeState() *storedState {
	s.t.Helper()
	state := &storedState{
		inputs:  copySampleInputs(s.t),
		dropped: folderOf(s.t, map[string]string{"a.csv": plainItems(1, 10), "b.csv": plainItems(11, 20)}),
		loader:  newRole(s, "IN ROLE pg_execute_server_program"),
		steward: newRole(s, ""),
	}
	state.storeHistory(s)
	for _, load := range sampleLoads {
		load.interrupt(s, state.inputs)
	}
	state.storeAttachedTables(s)
	state.storeUsersObjects(s)
	state.remember(s)
	return state
}

func (state *storedState) remember(s *session) {
	s.t.Helper()
	state.records = s.records()
	state.privileges = s.publicPrivileges()
}

func (state *storedState) storeHistory(s *session) {
	s.t.Helper()
	s.exec("CREATE TABLE items (id int PRIMARY KEY, note text); CREATE TABLE drops (LIKE items)")
	s.exec("GRANT ALL ON items TO " + state.loader)
	flawed := itemsWith(s.t, map[int]string{20: "x,\"two\nlines\"", 505: "505,caf\xe9", 999: ",no key"})
	err := s.try("CALL pgchute.load('items', $1, $2, workers => 2, max_errors => 1)", flawed, smallChunks)
	wantError(s.t, err, "")
	s.exec("CALL pgchute.load('items', $1, max_errors => 3)", flawed)
	s.exec("CALL pgchute.load('items', $1, $2, workers => 2, mode => 'upsert')", itemsFile(s.t), smallChunks)
	s.exec("CALL pgchute.load('drops', $1, skip_loaded => true)", state.dropped)
	s.exec("SET ROLE " + state.loader)
	s.exec("SELECT pgchute.copy('items', $1, mode => 'insert_new', max_errors => -1)", flawed)
	s.exec("RESET ROLE")
	s.want("SELECT state, rows_loaded FROM pgchute.loads ORDER BY id",
		"failed|0", "done|997", "done|1000", "done|20", "done|0")
}

// storeAttachedTables attaches each sample that has no bad rows, and adopts a file_fdw table in both ways.
func (state *storedState) storeAttachedTables(s *session) {
	s.t.Helper()
	for _, load := range attachableLoads() {
		load.attach(s, state.inputs)
	}
	s.adoptOrders(state.inputs)
	s.exec("SELECT pgchute.attach('inferred', $1)", state.dropped)
	s.exec("ALTER TABLE inferred OWNER TO " + state.steward)
	state.wantAttachedRows(s)
}

func attachableLoads() []sampleLoad {
	return slices.DeleteFunc(slices.Clone(sampleLoads), func(l sampleLoad) bool { return l.rejects != nil })
}

// attach makes the table attached_TABLE, in two parts.
func (l sampleLoad) attach(s *session, inputs string) {
	s.t.Helper()
	s.attach("attached_"+l.table, l.source(inputs), l.options, l.table, 2)
}

// adoptOrders makes the tables adopted and, in two parts, adopted_parts. Both have the rows expected of orders.
func (s *session) adoptOrders(inputs string) {
	s.t.Helper()
	orders := sampleNamed("orders")
	header := "match"
	if s.major() < 15 {
		header = "true"
	}
	s.exec("CREATE SERVER files FOREIGN DATA WRAPPER file_fdw")
	const create = "CREATE FOREIGN TABLE adopted (%s) SERVER files OPTIONS (filename %s, format 'csv', header '%s')"
	s.exec(fmt.Sprintf(create, orders.columns, cluster.Literal(orders.expected(inputs)), header))
	s.exec("ALTER FOREIGN TABLE adopted ALTER note OPTIONS (force_null 'true')")
	s.exec("SELECT pgchute.adopt('adopted', name => 'adopted_parts', parts => 2)")
	s.exec("SELECT pgchute.adopt('adopted')")
}

func (state *storedState) wantAttachedRows(s *session) {
	s.t.Helper()
	for _, load := range attachableLoads() {
		s.exec("SET TimeZone = " + cluster.Literal(load.timeZone))
		s.wantAsCopy("attached_"+load.table, load.expected(state.inputs))
		s.exec("RESET TimeZone")
	}
	s.wantAsCopy("adopted", sampleNamed("orders").expected(state.inputs))
	s.wantSame("adopted_parts", "adopted")
	s.want("SELECT count(*), sum(id) FROM inferred", "20|210")
}

// usersObjects takes the steward, the loader and a file with a bad row.
const usersObjects = `
	GRANT EXECUTE ON FUNCTION pgchute.detach, pgchute.estimate TO %[1]s;
	GRANT SELECT ON pgchute.progress TO %[1]s WITH GRANT OPTION;
	REVOKE SELECT ON pgchute.rejects FROM PUBLIC;
	GRANT SELECT (load_id, line) ON pgchute.rejects TO %[1]s;
	GRANT SELECT ON pgchute.rejects TO %[2]s;
	REVOKE EXECUTE ON FUNCTION pgchute.schema_version FROM PUBLIC;
	REVOKE EXECUTE ON FUNCTION pgchute.forget FROM pg_execute_server_program;

	CREATE FUNCTION pgchute.my_count() RETURNS bigint RETURN (SELECT count(*) FROM pgchute.loads);
	CREATE FUNCTION pgchute._my_helper() RETURNS int RETURN 7;
	CREATE VIEW my_loads AS SELECT * FROM pgchute.loads;
	CREATE VIEW my_rejects AS SELECT * FROM pgchute.rejects;
	CREATE VIEW my_files AS SELECT * FROM pgchute.files;
	CREATE VIEW my_progress AS SELECT * FROM pgchute.progress;
	CREATE VIEW my_last_load AS SELECT * FROM pgchute.last_load();
	CREATE VIEW my_check AS SELECT * FROM pgchute.check('drops', %[3]s);
	CREATE VIEW my_description AS SELECT * FROM pgchute.describe(%[3]s, '{"header": true}')`

func (state *storedState) storeUsersObjects(s *session) {
	s.t.Helper()
	flawed := writeFile(s.t, "flawed.csv", "id,note\n1,a\nx,b\n")
	s.exec(fmt.Sprintf(usersObjects, state.steward, state.loader, cluster.Literal(flawed)))
}

// grantAllRoutines lets the steward run the routines that the public ones call.
func (state *storedState) grantAllRoutines(s *session) {
	s.t.Helper()
	s.exec("GRANT EXECUTE ON ALL ROUTINES IN SCHEMA pgchute TO " + state.steward)
	state.remember(s)
}

// records returns the history, through the user's views, which keep the release's columns. It also returns
// what interrupted loads have put in their tables.
func (s *session) records() []string {
	s.t.Helper()
	var queries []string
	relations := []string{"my_loads", "my_rejects", "my_files"}
	for _, load := range sampleLoads {
		relations = append(relations, load.table)
	}
	for _, name := range relations {
		queries = append(queries, fmt.Sprintf("SELECT '%[1]s ' || r::text FROM %[1]s r", name))
	}
	return s.rows(strings.Join(queries, " UNION ALL "))
}

// wantUnchanged reads only, and so suits old helpers as well as new ones.
func (state *storedState) wantUnchanged(s *session) {
	s.t.Helper()
	wantSameLines(s.t, "records", s.records(), state.records)
	// Objects that the release did not have are not compared, nor what a role needs for a dump.
	isNew := func(line string) bool {
		object, _, _ := strings.Cut(line, " ")
		isOnObject := func(old string) bool { return strings.HasPrefix(old, object+" ") }
		return !slices.ContainsFunc(state.privileges, isOnObject) || line == "pgchute_stage USAGE to PUBLIC"
	}
	wantSameLines(s.t, "privileges", slices.DeleteFunc(s.publicPrivileges(), isNew), state.privileges)
	state.wantAttachedRows(s)
}

// wantUsable takes up the user's work with the current helpers.
func (state *storedState) wantUsable(s *session) {
	s.t.Helper()
	highest := s.rows("SELECT max(id) FROM pgchute.loads")[0]
	state.wantOwnLoadsOnly(s)
	for _, load := range sampleLoads {
		load.wantResumed(s, state.inputs)
	}
	s.exec("TRUNCATE items")
	s.exec("CALL pgchute.resume(1, max_errors => 3)")
	s.want("SELECT state, rows_rejected, (SELECT count(*) FROM items) FROM pgchute.loads WHERE id = 1", "done|3|997")

	s.exec("CALL pgchute.load('drops', $1, skip_loaded => true)", state.dropped)
	s.want("SELECT id > "+highest+", files_skipped, rows_loaded FROM my_last_load", "t|2|0")
	s.want("SELECT line, column_name, raw FROM my_check", "3|id|x,b")
	s.want("SELECT name, type FROM my_description", "id|text", "note|text")
	s.want("TABLE my_progress")
	s.want("SELECT pgchute.my_count() > 0, pgchute._my_helper()", "t|7")

	s.want("SELECT pgchute.estimate('attached_events') > 0, pgchute.estimate('adopted') > 0", "t|t")
	s.exec("SELECT pgchute.detach('attached_orders'), pgchute.detach('adopted_parts')")
	s.want("SELECT to_regclass('attached_orders_part1'), to_regclass('adopted_parts')", "<null>|<null>")
}

// wantKnownByOID checks that skip_loaded follows a table through a new name.
func (state *storedState) wantKnownByOID(s *session) {
	s.t.Helper()
	s.exec("BEGIN; ALTER TABLE drops RENAME TO renamed")
	s.exec("SELECT pgchute.copy('renamed', $1, skip_loaded => true)", state.dropped)
	s.want("SELECT files_skipped FROM pgchute.last_load()", "2")
	s.exec("ROLLBACK")
}

// wantOwnLoadsOnly checks that the loader can still load, and that it sees its own history and no other.
func (state *storedState) wantOwnLoadsOnly(s *session) {
	s.t.Helper()
	s.exec("SET ROLE " + state.loader)
	s.want("SELECT mode, rows_rejected, (SELECT count(*) FROM pgchute.rejects) FROM pgchute.loads", "insert_new|3|3")
	wantError(s.t, s.try("SELECT pgchute.forget(5)"), "42501", "forget")
	s.exec("RESET ROLE")
	s.exec("BEGIN; SET LOCAL ROLE " + state.loader)
	s.exec("SELECT pgchute.copy('items', $1, mode => 'upsert')", state.dropped)
	s.want("SELECT rows_updated FROM pgchute.last_load()", "20")
	s.exec("ROLLBACK")
}

// wantAllRoutinesGranted checks what grantAllRoutines gave.
func (state *storedState) wantAllRoutinesGranted(s *session) {
	s.t.Helper()
	s.exec("SET ROLE " + state.steward)
	s.want(`SELECT proname FROM pg_proc
		WHERE pronamespace = 'pgchute'::regnamespace AND NOT has_function_privilege(oid, 'EXECUTE')`)
	s.exec("SELECT pgchute.detach('inferred')")
	s.exec("RESET ROLE")
}
