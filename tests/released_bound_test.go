package tests

import (
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// The server binds a BEGIN ATOMIC function to the signature that it calls, which an upgrade would otherwise drop.
func TestUpgradeKeepsFunctionsBoundToAnOldSignature(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		databases := admin.databaseForEachWay()
		for _, s := range databases {
			s.exec(itemsTable)
			s.exec(`CREATE FUNCTION refresh(path text) RETURNS bigint
				BEGIN ATOMIC SELECT pgchute.copy('t', path, mode => 'truncate'); END`)
		}
		admin.swapInCurrent()
		for i, way := range upgradeWays {
			t.Run(way.name, func(t *testing.T) {
				s, path := databases[i].in(t), itemsFile(t)
				s.mustRun("", way.command...)
				s.mustRun("", "pgchute", "install")
				s.want("SELECT refresh("+cluster.Literal(path)+")", "1000")
				copied := s.database + "_copy"
				s.mustRun("", "sh", "-ec", "createdb "+copied+"; pg_dump | psql -X -v ON_ERROR_STOP=1 "+copied)
				restored := connectTo(t, s.server, copied)
				restored.want("SELECT refresh("+cluster.Literal(path)+")", "1000")
				restored.wantAsCopy("t", path)
			})
		}
	})
}
