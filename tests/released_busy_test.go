package tests

import (
	"strings"
	"testing"
)

func TestUpgradeLetsAReaderOfTheViewsFinish(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		databases := admin.databaseForEachWay()
		admin.swapInCurrent()
		for i, way := range upgradeWays {
			s := databases[i]
			s.exec("BEGIN; TABLE pgchute.rejects")
			upgrade := s.server.Command(way.command[0], way.command[1:]...)
			upgrade.Env = append(s.server.Env(s.database), "PGAPPNAME=upgrade")
			var output strings.Builder
			upgrade.Stderr = &output
			if err := upgrade.Start(); err != nil {
				t.Fatal(err)
			}
			admin.await(`SELECT count(*) = 1 FROM pg_stat_activity
				WHERE application_name = 'upgrade' AND wait_event_type IN ('Lock', 'Timeout')`)
			s.exec("TABLE pgchute.loads; TABLE pgchute.files; COMMIT")
			if err := upgrade.Wait(); err != nil {
				t.Fatalf("%s: %v\n%s", way.name, err, output.String())
			}
			s.wantAsFreshInstall(way.install)
		}
	})
}

func TestLoadThatMeetsANewBinaryNamesTheCommand(t *testing.T) {
	forEachUpgradable(t, func(t *testing.T, r builtRelease) {
		admin := r.startServer(t)
		s := admin.databaseForEachWay()[0]
		s.exec(gatedTable)
		keeper, result := s.loadUpToGate(itemsFile(t), smallChunks, 1)
		admin.swapInCurrent()
		keeper.openGate()
		wantError(t, <-result, "55000", "pgchute install")
		s.want("TABLE t")
	})
}
