package tests

import "testing"

func TestUpgradeGrantsNothingMoreAndLeavesRolesDroppable(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		databases := admin.databaseForEachWay()
		granted, later := newRole(admin, ""), newRole(admin, "")
		upgrader := newRole(admin, "SUPERUSER LOGIN")
		for _, s := range databases {
			s.exec("GRANT EXECUTE ON ALL ROUTINES IN SCHEMA pgchute TO " + granted)
			s.exec("ALTER DEFAULT PRIVILEGES FOR ROLE " + upgrader + " GRANT EXECUTE ON ROUTINES TO " + later)
			// As after pg_restore --no-comments.
			s.exec("DELETE FROM pg_description WHERE classoid = 'pg_proc'::regclass AND objoid >= 16384")
		}
		admin.swapInCurrent()
		for i, way := range upgradeWays {
			s := databases[i]
			s.mustRun("", append([]string{"env", "PGUSER=" + upgrader}, way.command...)...)
			s.want(`SELECT proname FROM pg_proc, aclexplode(proacl)
				WHERE pronamespace = 'pgchute'::regnamespace AND grantee = '` + later + "'::regrole")
			s.exec("DROP OWNED BY " + granted + ", " + later)
			s.wantAsFreshInstall(way.install)
		}
		admin.exec("DROP ROLE " + granted + ", " + later + ", " + upgrader)
	})
}
