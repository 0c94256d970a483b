//go:build extensions

// This test needs a server with pg_cron. `make test-extensions` installs that for Debian's server, and runs it.

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

func TestRecipeForPgCron(t *testing.T) {
	own, err := cluster.Start(cluster.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	r := openRecipe(connectTo(t, own, "postgres"), "Scheduling with pg_cron")
	restart := func() {
		if err := own.Restart(false); err != nil {
			t.Fatal(err)
		}
		r.session = connectTo(t, own, "shop")
	}

	r.exec("CREATE DATABASE shop")
	configuration := filepath.Join(own.DataDir, "postgresql.conf")
	settings := strings.ReplaceAll(r.take(), "/var/run/postgresql", own.SocketDir)
	if err := os.WriteFile(configuration, []byte(readFile(t, configuration)+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	restart()
	r.exec("CREATE EXTENSION pgchute CASCADE")
	r.exec(r.take())
	report := strings.Split(r.take(), ";")
	jobs, loads := report[0], report[1]

	// So as not to wait for the night, a job is made to run whenever the server starts.
	runs := 0
	run := func(job string) {
		r.exec("SELECT cron.alter_job(jobid, '@reboot', active => jobname = $1) FROM cron.job", job)
		restart()
		runs++
		r.await(fmt.Sprintf("SELECT count(end_time) = %d FROM cron.job_run_details", runs))
	}
	r.put("readings/1.csv", numberedRows("id,value", 1))
	run("load readings")
	r.put("readings/2.csv", numberedRows("id,value", 20001)+"40001,high\n")
	run("load readings")
	run("prune loads")

	r.want(jobs, "load readings|succeeded|CALL", "load readings|succeeded|CALL", "prune loads|succeeded|1 row")
	r.want(loads, "done|1|20000|0", "done|1|20000|1")
	r.want("SELECT workers > 1, serial_reason FROM pgchute.loads", "t|<null>", "t|<null>")
	r.want("SELECT count(*), sum(value) FROM readings", "40000|800020000")
}
