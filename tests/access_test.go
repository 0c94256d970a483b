package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func newRole(s *session, attributes string) string {
	name := fmt.Sprintf("role_%d", serial.Add(1))
	s.exec("CREATE ROLE " + name + " " + attributes)
	return name
}

func TestEveryObjectHasAComment(t *testing.T) {
	s := newDatabase(t)
	const members = `FROM pg_depend d JOIN pg_extension e ON e.oid = refobjid AND extname = 'pgchute'
		WHERE deptype = 'e' AND classid <> 'pg_type'::regclass`
	s.want("SELECT count(*) > 20 "+members, "t")
	s.want("SELECT pg_describe_object(classid, objid, 0) " + members + " AND obj_description(objid, classid::regclass::name) IS NULL")
}

func TestPublicCanRunNoProgram(t *testing.T) {
	s := newDatabase(t, itemsTable+"; GRANT ALL ON t TO PUBLIC")
	s.want(`SELECT proname FROM pg_proc WHERE pronamespace = 'pgchute'::regnamespace
		AND (prosecdef OR has_function_privilege('public', oid, 'EXECUTE')) ORDER BY 1`, "_legible", "_lock_class", "last_load", "schema_version")
	path := itemsFile(t)
	s.mustLoad("t", path, "{}", 0)
	s.exec("SET ROLE " + newRole(s, ""))
	wantError(t, s.load("t", path, "{}", 0), "42501")
	s.want("SELECT count(*) FROM pgchute.loads", "0")
}

func TestNoOperatorOnTheCallersPathRuns(t *testing.T) {
	s, path := newDatabase(t), itemsFile(t)
	for _, operator := range []string{"->:jsonb:jsonb", "->>:jsonb:jsonb", "?:jsonb:jsonb", "||:text:text[]", "||:jsonb:jsonb", "=:int:int", "<>:text:text"} {
		part := strings.Split(operator, ":")
		s.exec(fmt.Sprintf(`CREATE OR REPLACE FUNCTION trap(%[2]s, %[3]s) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';
			CREATE OPERATOR %[1]s (FUNCTION = trap, LEFTARG = %[2]s, RIGHTARG = %[3]s)`, part[0], part[1], part[2]))
	}
	s.exec("SET search_path = public, pg_catalog")
	s.exec("SELECT pgchute.create_table('t', $1)", path)
	s.exec("SELECT pgchute.copy('t', $1)", path)
	s.exec(callLoad(path))
	s.want("SELECT workers, (SELECT count(*) FROM t) FROM pgchute.last_load()", "2|2000")
}

func TestRoleWithProgramRightsKeepsItsOwnLimits(t *testing.T) {
	s, path := newDatabase(t, "CREATE TABLE t (id int, note text, who name DEFAULT current_user)"), itemsFile(t)
	role := newRole(s, "IN ROLE pg_execute_server_program")
	s.exec("SET ROLE " + role)
	wantError(t, s.try(callLoad(path)), "42501")
	s.exec("RESET ROLE; GRANT INSERT (id, note) ON t TO " + role + "; SET ROLE " + role)
	s.exec(callLoad(path))
	s.wantNotice("user mapping")
	s.want("SELECT role, state FROM pgchute.loads ORDER BY id", role+"|failed", role+"|done")
	s.exec("RESET ROLE; ALTER TABLE t ENABLE ROW LEVEL SECURITY; SET ROLE " + role)
	wantError(t, s.try(callLoad(path)), "0A000", "row-level security")
	s.exec("RESET ROLE")
	s.want("SELECT who, count(*) FROM t GROUP BY 1", role+"|1000")
}

// startOwnServer is for tests of authentication and of server-wide settings.
func startOwnServer(t *testing.T, config cluster.Config) (psql func(user, script string) string, path string) {
	own, err := cluster.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	if path, err = own.WriteFile("items.csv", []byte(itemsCSV(nil))); err != nil {
		t.Fatal(err)
	}
	psql = func(user, script string) string {
		t.Helper()
		cmd := own.Command("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-v", "socket="+own.SocketDir, "-d", own.DSN("postgres")+" "+user)
		var notices strings.Builder
		cmd.Stdin, cmd.Stderr = strings.NewReader(script), &notices
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, &notices)
		}
		return strings.TrimSpace(string(out))
	}
	psql("", "CREATE EXTENSION pgchute CASCADE; CREATE TABLE t (id int, note text, who text DEFAULT session_user || '/' || current_user);")
	return psql, path
}

const whoLoaded = "; SELECT workers, (SELECT string_agg(DISTINCT who, ',') FROM t) FROM pgchute.last_load();"

func TestStockPeerAuthentication(t *testing.T) {
	psql, path := startOwnServer(t, cluster.Config{PeerAuth: true})
	// Peer authentication would refuse either of these roles.
	got := psql("", "CREATE ROLE admin SUPERUSER; CREATE ROLE boss SUPERUSER; SET SESSION AUTHORIZATION admin; SET ROLE boss;\n"+callLoad(path)+whoLoaded)
	if got != "2|admin/boss" {
		t.Fatalf("got %q", got)
	}
}

func TestOtherRolesConnectThroughTheUserMapping(t *testing.T) {
	psql, path := startOwnServer(t, cluster.Config{HBA: "local all loader scram-sha-256\nlocal all all trust\n"})
	psql("", fmt.Sprintf(`CREATE ROLE loader LOGIN PASSWORD 'secret' IN ROLE pg_execute_server_program; GRANT ALL ON t TO loader;
		CREATE SERVER pgchute FOREIGN DATA WRAPPER dblink_fdw OPTIONS (host :'socket', port '%d', dbname 'postgres');
		GRANT USAGE ON FOREIGN SERVER pgchute TO loader;
		CREATE USER MAPPING FOR loader SERVER pgchute OPTIONS (user 'loader', password 'secret');`, cluster.Port))
	if got := psql("user=loader password=secret", callLoad(path)+whoLoaded); got != "2|loader/loader" {
		t.Fatalf("got %q", got)
	}
	psql("", "ALTER TABLE t ADD PRIMARY KEY (id)")
	upsert := strings.Replace(callLoad(path), "=> 2", "=> 2, mode => 'upsert', max_errors => 1", 1)
	if got := psql("user=loader password=secret", upsert+whoLoaded); got != "2|loader/loader" {
		t.Fatalf("got %q", got)
	}
}

func TestFewFreeConnections(t *testing.T) {
	psql, path := startOwnServer(t, cluster.Config{Settings: map[string]string{"max_connections": "8", "superuser_reserved_connections": "3"}})
	load := strings.Replace(callLoad(path), "=> 2", "=> 8", 1) + "; SELECT workers BETWEEN %s, rows_loaded FROM pgchute.last_load();\n"
	got := psql("", fmt.Sprintf(load, "2 AND 3")+fmt.Sprintf(`SELECT FROM generate_series(1, 3) i,
		dblink_connect('busy' || i, format('host=%%s port=%d dbname=postgres', :'socket'));`, cluster.Port)+fmt.Sprintf(load, "1 AND 1"))
	if strings.Join(strings.Fields(got), " ") != "t|1000 t|1000" {
		t.Fatalf("got %q", got)
	}
}
