package tests

import (
	"strings"
	"testing"
)

// Each is set up by a superuser, beside a table t and a view v that the loading role owns.
var replaceObstacles = []struct{ setup, words string }{
	{"CREATE MATERIALIZED VIEW kept AS TABLE t", "materialized view work.kept depends on it"},
	{"CREATE FUNCTION of_row(t) RETURNS int RETURN 1", "function work.of_row(work.t) depends on it"},
	{"CREATE FUNCTION counted() RETURNS bigint RETURN (SELECT count(*) FROM t)", "function work.counted() depends on it"},
	{"CREATE TABLE holder (rows t[])", "table work.holder depends on it"},
	{"CREATE TABLE other (id int); CREATE POLICY known ON other USING (id IN (SELECT id FROM t))", "policy known"},
	{"CREATE RULE through AS ON INSERT TO v DO INSTEAD DELETE FROM t", "rule through"},
	{"CREATE TABLE other (id int DEFAULT nextval('t_n_seq'))", "default value for column id of table work.other"},
	{"ALTER TABLE t ADD source regclass DEFAULT 't'", "default value for column source"},
	{"ALTER TABLE t ADD twin int DEFAULT currval('t_n_seq')", "default value for column twin"},
	{"CREATE TABLE heir () INHERITS (t)", "table work.heir depends on it"},
	{"CREATE TABLE base (); ALTER TABLE t INHERIT base", "inherits from table work.base"},
	{"CREATE TABLE whole (LIKE t) PARTITION BY LIST (id); ALTER TABLE t ALTER n DROP IDENTITY; " +
		"ALTER TABLE whole ATTACH PARTITION t DEFAULT", "is a partition of table work.whole"},
	{"CREATE TRIGGER emptied AFTER TRUNCATE ON t EXECUTE FUNCTION suppress_redundant_updates_trigger()", "trigger emptied"},
	{"CREATE TABLE other (id int); CREATE CONSTRAINT TRIGGER far AFTER DELETE ON other FROM t " +
		"FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()", "trigger far"},
	{"ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES t; ALTER TABLE t DISABLE TRIGGER ALL", "triggers of constraint t_id_fkey"},
	{"ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "row-level security"},
	{"SET LOCAL ROLE $owner; CREATE TABLE hidden (id int REFERENCES t); " +
		"ALTER TABLE hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "security on table work.hidden"},
	{"ALTER INDEX t_pkey DEPENDS ON EXTENSION dblink", "extension dblink"},
	{"CREATE PUBLICATION one FOR TABLE t", "publication one"},
	{"CREATE PUBLICATION every FOR ALL TABLES", "publication every"},
	{"GRANT USAGE ON SCHEMA work TO pg_monitor; GRANT SELECT ON t TO pg_monitor WITH GRANT OPTION; " +
		"SET LOCAL ROLE pg_monitor; GRANT SELECT ON t TO PUBLIC", "role pg_monitor, which is not the owner"},
	{"CREATE VIEW theirs AS TABLE t", "does not own view work.theirs"},
	{"CREATE TABLE theirs (id int REFERENCES t)", "does not own table work.theirs"},
	{"CREATE TABLE theirs AS SELECT 1 AS id; ALTER TABLE theirs ADD UNIQUE (id); " +
		"ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES theirs (id)", "may not reference table work.theirs"},
	{"ALTER TABLE t OWNER TO current_user; GRANT ALL ON t TO PUBLIC", "does not own table work.t"},
	{"REVOKE CREATE ON SCHEMA work FROM PUBLIC", "may not create in schema work"},
}

func TestReplaceRefusesWhatItCannotCarryOver(t *testing.T) {
	t.Parallel()
	s := newWorkDatabase(t)
	owner := newRole(s, "LOGIN")
	s.exec("GRANT pg_execute_server_program TO " + owner)
	// A load that began would fail on this instead.
	path := writeFile(t, "bad.csv", "id\n2\nx\n")
	for i, c := range replaceObstacles {
		t.Run(c.words, func(t *testing.T) {
			s := s.in(t)
			s.exec("DROP PUBLICATION IF EXISTS one, every; " + emptySchema + `GRANT ALL ON SCHEMA work TO PUBLIC;
				SET LOCAL ROLE ` + owner + `;
				CREATE TABLE t (id int PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY); INSERT INTO t VALUES (1);
				CREATE VIEW v AS TABLE t; RESET ROLE; ` + strings.ReplaceAll(c.setup, "$owner", owner))
			var err error
			if i%6 == 0 {
				err = loadByClient(s, path, nil, args{"mode": "replace", "dsn": "user=" + owner}).err
			} else {
				err = s.try("SET LOCAL ROLE " + owner + "; SELECT pgchute.copy('t', '" + path + "', mode => 'replace')")
			}
			code := "0A000"
			if strings.Contains(c.words, "does not own") || strings.Contains(c.words, "may not") {
				code = "42501"
			}
			wantError(t, err, code, "mode replace refuses table work.t", c.words, "sync")
			s.want("SELECT id FROM t", "1")
		})
	}
}

func TestRebuildKeepsAKeyThatItCouldNotValidate(t *testing.T) {
	t.Parallel()
	s := newWorkDatabase(t)
	owner := newRole(s, "LOGIN")
	s.exec(emptySchema + "GRANT ALL ON SCHEMA work TO PUBLIC; SET LOCAL ROLE " + owner + `;
		CREATE TABLE parent (id int PRIMARY KEY);
		CREATE TABLE t (id int REFERENCES parent) PARTITION BY LIST (id); CREATE TABLE hidden PARTITION OF t DEFAULT;
		ALTER TABLE hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`)
	r := loadByClient(s, writeFile(t, "orphan.csv", "id\n1\n"), nil, args{"rebuild": "true", "dsn": "user=" + owner})
	wantError(t, r.err, "23503", "t_id_fkey")
	s.want("TABLE t")
}

// An event trigger can change the twin in ways that nothing foresees.
func TestSwapFailsUnlessTheDefinitionIsTheSame(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, keyedTable, `CREATE TABLE created (name text);
		CREATE FUNCTION secure() RETURNS event_trigger LANGUAGE plpgsql AS $$
		DECLARE name text := (SELECT min(object_identity) FROM pg_event_trigger_ddl_commands() WHERE object_type = 'table');
		BEGIN
			INSERT INTO created VALUES (name);
			EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', name);
		END $$;
		CREATE EVENT TRIGGER secure ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION secure()`)
	path := writeFile(t, "new.csv", "id\n3\n4\n")
	for _, load := range bothLoaders {
		r := load(s, path, map[string]any{"chunk_size": 2}, args{"mode": "replace", "workers": "2"})
		wantError(t, r.err, "0A000", "table public.t would not come out", "It would differ in row-level security.")
		s.want("TABLE t", strings.Fields(oldRows)...)
		s.want(noTwins)
	}
}

func TestViewOfAWholeJoinKeepsItsColumns(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, `CREATE TABLE t (id int); CREATE TABLE u AS SELECT 1 AS id, 2 AS "a) b";
		CREATE VIEW whole AS SELECT to_jsonb(x) FROM (t JOIN u USING (id)) x;
		CREATE VIEW by_column AS SELECT x.id FROM (t JOIN u USING (id)) x`)
	path := writeFile(t, "one.csv", "id\n1\n")
	s.mustLoadWith(path, "mode => 'replace'")
	s.exec("ALTER TABLE u ADD secret text DEFAULT 's'")
	for _, load := range bothLoaders {
		wantError(t, load(s, path, map[string]any{}, args{"mode": "replace"}).err, "0A000", "whole would not", "whole row")
	}
	s.want("TABLE whole", `{"id": 1, "a) b": 2}`)
	s.exec("DROP VIEW whole")
	s.mustLoadWith(path, "mode => 'replace'")
}

func TestRefusalNamesNoTruncateOfAParent(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, keyedTable, "CREATE TABLE child (id int REFERENCES t); CREATE MATERIALIZED VIEW kept AS TABLE t")
	err := s.loadWith(writeFile(t, "one.csv", "id\n1\n"), "mode => 'replace'")
	wantError(t, err, "0A000", "Mode sync leaves the table in place.")
}

func TestReplaceFindsAParentThatIsHidden(t *testing.T) {
	t.Parallel()
	s := newWorkDatabase(t)
	owner := newRole(s, "LOGIN")
	s.exec(emptySchema + "GRANT ALL ON SCHEMA work TO PUBLIC; SET LOCAL ROLE " + owner + `;
		CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1); CREATE TABLE t (id int REFERENCES parent);
		ALTER TABLE parent ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`)
	a := args{"mode": "replace", "dsn": "user=" + owner}
	if r := loadByClient(s, writeFile(t, "one.csv", "id\n1\n"), nil, a); r.err != nil {
		t.Fatal(r.err)
	}
	wantError(t, loadByClient(s, writeFile(t, "orphan.csv", "id\n2\n"), nil, a).err, "23503", "t_id_fkey")
	s.want("TABLE t", "1")
}

// A definition cannot name the schema of these operators.
func TestReplaceFindsOperatorsOffTheSearchPath(t *testing.T) {
	t.Parallel()
	s := newDatabase(t, `CREATE SCHEMA apart; CREATE EXTENSION citext SCHEMA apart;
		SET LOCAL search_path = public, apart;
		CREATE TABLE t (id int, v citext); CREATE INDEX ON t (id) WHERE v IS DISTINCT FROM 'a';
		CREATE VIEW others AS SELECT nullif(v, 'a') FROM t`)
	before, path := s.schemaDump(), writeFile(t, "new.csv", "id,v\n1,A\n2,B\n")
	for _, load := range bothLoaders {
		for _, a := range []args{{"mode": "replace", "workers": "2"}, {"mode": "truncate", "rebuild": "true"}} {
			if r := load(s, path, map[string]any{"chunk_size": 4}, a); r.err != nil {
				t.Fatalf("%v: %v", a, r.err)
			}
		}
	}
	s.want("TABLE others ORDER BY 1", "B", "<null>")
	s.wantSchema(before)
}

func TestReplaceTakesAnyName(t *testing.T) {
	t.Parallel()
	name := `"S.'s %I"."t ""x"" USING %s ` + strings.Repeat("é", 22) + `"`
	s := newDatabase(t, `CREATE SCHEMA "S.'s %I"; CREATE TABLE `+name+` ("a %s" serial PRIMARY KEY, b int REFERENCES `+name+`);
		CREATE INDEX "i %s" ON `+name+` (b) WHERE b = ANY ('{1,NULL}');
		CREATE VIEW v AS SELECT '{NULL}'::text[] FROM `+name+`;
		CREATE STATISTICS "s %s" ON "a %s", b FROM `+name)
	before, path := s.schemaDump(), writeFile(t, "new.csv", "b\n1\n")
	s.exec("SET quote_all_identifiers = on; SET standard_conforming_strings = off; SET DateStyle = German")
	s.exec("SET array_nulls = off")
	s.exec("CALL pgchute.load($1, $2, mode => 'replace')", name, path)
	if _, errs, status := runPgchute(t, s.database, "", "load", "--table", name, "--rebuild", path); status != 0 {
		t.Fatal(errs)
	}
	s.want("TABLE "+name, "1|1", "2|1")
	s.wantSchema(before)
}
