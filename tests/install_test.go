package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// installInto runs pgchute install, and checks its status and that its output holds the words.
func installInto(s *session, status int, words string, args ...string) {
	s.t.Helper()
	out, errs, got := runPgchute(s.t, s.database, "", append([]string{"install"}, args...)...)
	if got != status || !strings.Contains(out+errs, words) {
		s.t.Fatalf("install %q: status %d, want %d and %q in: %s%s", args, got, status, words, out, errs)
	}
}

// wantParallelLoad loads a new table t through two workers, and drops it.
func (s *session) wantParallelLoad() {
	s.t.Helper()
	path := itemsFile(s.t)
	s.exec(itemsTable)
	s.mustLoad("t", path, smallChunks, 2)
	s.want("SELECT workers FROM pgchute.last_load()", "2")
	s.wantAsCopy("t", path)
	s.exec("DROP TABLE t")
}

func TestInstallTwiceKeepsHistory(t *testing.T) {
	s := createDatabase(t, "")
	installInto(s, 0, "installed pgchute")
	s.wantParallelLoad()

	odd := filepath.Join(server.FilesDir, `it's a "pg chute" \ $HOME @version@`)
	if err := os.Symlink(server.Binary, odd); err != nil {
		t.Fatal(err)
	}
	defer os.Remove(odd)
	installInto(s, 0, odd, "--program", odd)
	s.wantParallelLoad()
	s.want("SELECT id, state FROM pgchute.loads ORDER BY id", "1|done", "2|done")
}

func TestInstallOverTheExtension(t *testing.T) {
	s := newDatabase(t)
	installInto(s, 0, "refreshed the extension")
	s.wantParallelLoad()
	s.exec("DROP EXTENSION pgchute")
	s.want("SELECT proname FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = 'pgchute'")
}

func TestInstallFindsDblinkInAnotherSchema(t *testing.T) {
	s := createDatabase(t, "", `CREATE SCHEMA "My Tools"`, `CREATE EXTENSION dblink SCHEMA "My Tools"`)
	installInto(s, 0, "installed pgchute")
	s.wantParallelLoad()
}

func TestRefusedInstallChangesNothing(t *testing.T) {
	role := fmt.Sprintf("installer_%d", serial.Add(1))
	s := createDatabase(t, "", "CREATE ROLE "+role+" LOGIN")
	for _, c := range []struct {
		words string
		args  []string
	}{
		{"/nowhere/pgchute", []string{"--program", "/nowhere/pgchute"}},
		{"plain.txt", []string{"--program", writeFile(t, "plain.txt", "not a program")}},
		{"/bin/true", []string{"--program", "/bin/true"}},
		{"absolute path", []string{"--program", "pgchute"}},
		{"only a superuser", []string{"--dsn", "options='-c role=" + role + "'"}},
		{"--dsn dbname=shop", []string{"shop"}},
	} {
		installInto(s, 1, c.words, c.args...)
		s.want("SELECT to_regnamespace('pgchute'), count(*) FROM pg_extension WHERE extname = 'dblink'", "<null>|0")
	}
	s.exec("CREATE SCHEMA pgchute AUTHORIZATION " + role)
	installInto(s, 1, "belongs to a role that is no superuser")
}

func TestInstallOfTheSameHelpersDisturbsNoLoad(t *testing.T) {
	s := createDatabase(t, "", itemsTable)
	installInto(s, 0, "installed pgchute")
	s.exec("BEGIN; SELECT pgchute.copy('t', " + cluster.Literal(itemsFile(t)) + ")")
	installInto(s, 0, "installed pgchute", "--dsn", "lock_timeout=1min")
	s.exec("COMMIT")

	// Those of another build of this version are replaced.
	s.exec("CREATE OR REPLACE FUNCTION pgchute._source_hash() RETURNS text LANGUAGE sql AS $$SELECT 'other'$$")
	installInto(s, 0, "installed pgchute")
	s.want("SELECT pgchute._source_hash() = 'other'", "f")
}

func TestInstallUsesNoTypeOfTheDatabasesOwner(t *testing.T) {
	s := createDatabase(t, "", "CREATE DOMAIN public.bool AS boolean CHECK (false)")
	s.exec("ALTER DATABASE " + s.database + " SET search_path = public, pg_catalog")
	installInto(s, 0, "installed pgchute")
}

func TestEmitOfAnotherVersionWritesNothing(t *testing.T) {
	out, errs, status := runPgchute(t, "postgres", "", "sidecar", "0.0.1", "UTF8", "pgsql_tmp_pgchute.1.x", "emit", "{}")
	if status != 1 || out != "" || !strings.Contains(errs, "version 0.0.1") {
		t.Fatalf("status %d, output %q, errors %q", status, out, errs)
	}
}
