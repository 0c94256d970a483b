package tests

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/sql"
	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// forEachUpgradable leaves out a release whose version the current code still has, as there is no upgrade from it.
func forEachUpgradable(t *testing.T, test func(t *testing.T, r builtRelease)) {
	forEachRelease(t, func(t *testing.T, r builtRelease) {
		if r.Version == sql.Version {
			t.Skip("sql.Version has not been raised since this release")
		}
		test(t, r)
	})
}

const alterExtension = "ALTER EXTENSION pgchute UPDATE"

// upgradeWays each have the command line that upgrades one database.
var upgradeWays = []struct {
	name    string
	install installKind
	command []string
}{
	{"extension by ALTER EXTENSION", asExtension, []string{"psql", "-Xc", alterExtension}},
	{"extension by install", asExtension, []string{"pgchute", "install"}},
	{"plain install", asPlainInstall, []string{"pgchute", "install"}},
}

// databaseForEachWay returns sessions in new databases, installed as each of upgradeWays needs.
func (s *session) databaseForEachWay() (databases []*session) {
	s.t.Helper()
	for i, way := range upgradeWays {
		database := s.sibling("shop_" + strconv.Itoa(i))
		way.install(database)
		databases = append(databases, database)
	}
	return databases
}

func TestUpgradeKeepsWhatAReleaseStored(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		for _, way := range upgradeWays {
			t.Run(way.name, func(t *testing.T) {
				t.Parallel()
				s := r.startServer(t).sibling("shop")
				way.install(s)
				state := s.storeState()
				state.grantAllRoutines(s)

				s.swapInCurrent()
				state.wantUnchanged(s)
				s.mustRun("", way.command...)

				// The session has run the old helpers, as one in a pool would have.
				state.wantUnchanged(s)
				s.wantAsFreshInstall(way.install)
				state.wantKnownByOID(s)
				state.wantUsable(s)
				state.wantPrivilegesDumped(s)
				state.wantAllRoutinesGranted(s)
				s.wantReleasedCalls(r)
				s.wantNothingLeft()
			})
		}
	})
}

// restore returns a session in a new database that holds a dump.
func (s *session) restore(dump string) *session {
	s.t.Helper()
	restored := s.sibling(s.database + "_restored")
	restored.mustRun(dump, "psql", "-Xq", "-v", "ON_ERROR_STOP=1")
	return restored
}

// wantPrivilegesDumped guards against an update script that takes the user's grants for the extension's own,
// which pg_dump leaves out.
func (state *storedState) wantPrivilegesDumped(s *session) {
	s.t.Helper()
	restored := s.restore(s.mustRun("", "pg_dump"))
	wantSameLines(s.t, "privileges after a dump", restored.privilegesOn("true"), s.privilegesOn("true"))
	wantSameLines(s.t, "records after a dump", restored.records(), s.records())
}

func TestDumpOfAReleaseRestores(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		for name, install := range installKinds {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				old := r.startServer(t).sibling("shop")
				install(old)
				state := old.storeState()
				// A dump only names an extension, but it holds the old routines of a plain install.
				hasOldRoutines := name == "plain install"
				if hasOldRoutines {
					state.grantAllRoutines(old)
				}
				dump := old.mustRun("", "pg_dump")

				old.swapInCurrent()
				s := old.restore(dump)
				state.wantUnchanged(s)
				if hasOldRoutines {
					s.mustRun("", "pgchute", "install")
					state.wantUnchanged(s)
				}
				s.wantAsFreshInstall(install)
				state.wantUsable(s)
				if hasOldRoutines {
					state.wantAllRoutinesGranted(s)
				}
				s.wantReleasedCalls(r)
				s.wantNothingLeft()
			})
		}
	})
}

func TestUpgradeOfAllDatabases(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		without := r.startServer(t)
		// The database that will fail lies between the others, by name as by age.
		extension := without.sibling("a_extension")
		refusing := without.sibling("b_refusing")
		plain := without.sibling("c_plain")
		asExtension(extension)
		asPlainInstall(refusing)
		asPlainInstall(plain)
		extensionState := extension.storeState()
		plainState := plain.storeState()
		refusing.exec("ALTER SCHEMA pgchute OWNER TO " + plainState.loader)
		before := refusing.rows(definitionsQuery)

		without.swapInCurrent()
		_, stderr, status := without.runHere("", "pgchute", "install", "--all-databases")
		if status != 1 || !strings.Contains(stderr, refusing.database) {
			t.Fatalf("got status %d, want 1 and the name %s in: %s", status, refusing.database, stderr)
		}
		wantSameLines(t, "after a refusal", refusing.rows(definitionsQuery), before)
		for s, state := range map[*session]*storedState{extension: extensionState, plain: plainState} {
			state.wantUnchanged(s)
			state.wantUsable(s)
			s.wantReleasedCalls(r)
		}
		extension.wantAsFreshInstall(asExtension)
		plain.wantAsFreshInstall(asPlainInstall)

		refusing.exec("ALTER SCHEMA pgchute OWNER TO current_user")
		without.mustRun("", "pgchute", "install", "--all-databases")
		refusing.wantAsFreshInstall(asPlainInstall)
		for _, s := range []*session{without, connectTo(t, without.server, "template1")} {
			s.want("SELECT to_regnamespace('pgchute'), count(*) FROM pg_extension WHERE extname = 'dblink'", "<null>|0")
		}
	})
}

func TestOldHelpersNameTheCommandThatUpgrades(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		s := r.startServer(t)
		asExtension(s)
		inputs := copySampleInputs(t)
		for _, load := range sampleLoads {
			load.interrupt(s, inputs)
		}
		s.exec(itemsTable)
		s.swapInCurrent()

		path := cluster.Literal(itemsFile(t))
		calls := []string{"CALL pgchute.load('t', " + path + ")", "SELECT pgchute.copy('t', " + path + ")"}
		for _, load := range sampleLoads {
			calls = append(calls, "CALL pgchute.resume("+s.loadInto(load.table)+")")
		}
		for _, call := range calls {
			hint := wantError(t, s.try(call), "55000").Hint
			if !strings.Contains(hint, "pgchute install") || strings.Contains(hint, "ALTER EXTENSION") {
				t.Errorf("%s: the hint should name pgchute install alone: %s", call, hint)
			}
		}
		s.want("TABLE t")
		s.wantNothingLeft()

		s.mustRun("", "pgchute", "install")
		for _, load := range sampleLoads {
			load.wantResumed(s, inputs)
		}
	})
}

func TestUpgradeWithoutItsScriptChangesNothing(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		s := r.startServer(t)
		asExtension(s)
		before := s.rows(definitionsQuery)
		wantRefused := func(binary string) {
			t.Helper()
			_, stderr, status := s.runHere("", binary, "install")
			if status != 1 || !strings.Contains(stderr, "update script") {
				t.Errorf("got status %d: %s", status, stderr)
			}
			wantSameLines(t, "after a refusal", s.rows(definitionsQuery), before)
		}
		// First only the binary is new, and then all but the script.
		wantRefused(server.Binary)
		s.swapInCurrent()
		script := "pgchute--" + r.Version + "--" + sql.Version + ".sql"
		if err := os.Remove(filepath.Join(s.server.ExtensionDir, script)); err != nil {
			t.Fatal(err)
		}
		wantRefused("pgchute")
	})
}

func TestUpgradeWaitsForRunningLoads(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		databases := admin.databaseForEachWay()
		for _, s := range databases {
			// The running load needs the old binary to its end, so that has a path of its own.
			s.mustRun("", r.binary, "install")
		}
		admin.swapInCurrent()
		for i, way := range upgradeWays {
			t.Run(way.name, func(t *testing.T) {
				s := databases[i].in(t)
				s.exec(gatedTable)
				path := itemsFile(t)
				keeper, loaded := s.loadUpToGate(path, smallChunks, 2)
				upgrade := s.server.Command(way.command[0], way.command[1:]...)
				upgrade.Env = append(s.server.Env(s.database), "PGAPPNAME=upgrade")
				var output strings.Builder
				upgrade.Stderr = &output
				if err := upgrade.Start(); err != nil {
					t.Fatal(err)
				}
				keeper.await(`SELECT count(*) = 1 FROM pg_stat_activity
					WHERE application_name = 'upgrade' AND wait_event_type IN ('Lock', 'Timeout')`)
				keeper.openGate()
				if err := errors.Join(<-loaded, upgrade.Wait()); err != nil {
					t.Fatalf("%s\n%s", cluster.Explain(err), output.String())
				}
				s.want("SELECT state, workers FROM pgchute.loads", "done|2")
				s.wantAsCopy("t", path)
				// No user has granted anything here, so even the internal objects' privileges must match.
				fresh := s.wantAsFreshInstall(way.install)
				wantSameLines(t, "privileges", s.privilegesOn("true"), fresh.privilegesOn("true"))
			})
		}
	})
}
