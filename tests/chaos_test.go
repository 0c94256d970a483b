package tests

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var (
	chaosRounds = flag.Int("chaos.rounds", 16, "rounds of TestRandomFaults")
	chaosSeed   = flag.Int("chaos.seed", 0, "seed of its first round")
)

// A blow is dealt by session s to the load of caller, and returns a session that works afterwards.
type blow func(s, caller *session, random *rand.Rand) *session

func signalBy(function, whom string) blow {
	return func(s, caller *session, random *rand.Rand) *session {
		s.exec(fmt.Sprintf("SELECT %s(pid) FROM (SELECT pid FROM pg_stat_activity WHERE %s ORDER BY (pid + %d) %% 4 LIMIT 1) AS one",
			function, strings.ReplaceAll(whom, "$caller", caller.pid()), random.IntN(4)))
		return s
	}
}

var blows = []struct {
	name string
	deal blow
}{
	{"caller cancelled", signalBy("pg_cancel_backend", "pid = $caller")},
	{"caller terminated", signalBy("pg_terminate_backend", "pid = $caller")},
	{"worker cancelled", signalBy("pg_cancel_backend", "application_name = 'pgchute'")},
	{"worker terminated", signalBy("pg_terminate_backend", "application_name = 'pgchute'")},
	{"statement_timeout", nil},
	{"crash", func(s, _ *session, _ *rand.Rand) *session { return s.crash() }},
	{"sidecar killed", func(s, caller *session, _ *rand.Rand) *session {
		for tries := 0; tries < 20; tries++ {
			for _, pid := range caller.sidecars() {
				if process, err := os.FindProcess(pid); err == nil && process.Kill() == nil {
					return s
				}
			}
		}
		return s
	}},
	{"ALTER TABLE", func(s, _ *session, _ *rand.Rand) *session {
		// It may be chosen as a deadlock's victim.
		_ = s.try("ALTER TABLE t ALTER note SET STORAGE MAIN")
		return s
	}},
}

// The seed fixes each round's load and blow. Where the blow lands also depends on the machine, but the result must not.
func TestRandomFaults(t *testing.T) {
	for half, settings := range []map[string]string{nil, twoPhase} {
		t.Run(fmt.Sprint("prepared transactions: ", settings != nil), func(t *testing.T) {
			t.Parallel()
			s, took := newServer(t, settings), map[string]time.Duration{}
			for seed := *chaosSeed; seed < *chaosSeed+*chaosRounds; seed++ {
				if seed%2 == half {
					s = chaosRound(s, seed, took)
				}
			}
		})
	}
}

// chaosRound deals its blow at a random share of the time that the same kind of load took undisturbed.
func chaosRound(s *session, seed int, took map[string]time.Duration) *session {
	t, random := s.t, rand.New(rand.NewPCG(uint64(seed), 1))
	// The date sends one chunk through both lanes.
	csv, wantRejects := strings.ReplaceAll(plainItems(1, 3000), "\n", ",2020-01-01\n"), 0
	csv = strings.Replace(strings.Replace(csv, "note,2020-01-01", "note,day", 1), "2020-01-01\n1500,", "epoch\n1500,", 1)
	arguments := []string{"mode => 'append'", "mode => 'append'", "atomic => false", "mode => 'upsert'", "workers => 1"}[random.IntN(5)]
	if arguments != "workers => 1" {
		arguments += ", workers => 3"
	}
	if random.IntN(2) == 0 {
		csv = strings.Replace(csv, "\n200,", "\n200,short\n200,", 1) + "x,bad,\n-1,bad,\n"
		wantRejects, arguments = 3, arguments+", max_errors => 3"
	}
	call := fmt.Sprintf(`CALL pgchute.load('t', '%s', '{"chunk_size": 12000}', %s)`, writeFile(t, "chaos.csv", csv), arguments)
	const reset = "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY CHECK (id > 0), note text, day date); SELECT pgchute.prune('0', true)"
	if took[arguments] == 0 {
		s.exec(reset)
		fresh, start := s.another(), time.Now()
		fresh.exec(call)
		took[arguments] = time.Since(start)
		fresh.conn.Close(context.Background())
	}
	s.exec(reset)
	b, caller := blows[random.IntN(len(blows))], s.another()
	delay := time.Duration(random.Float64() * 1.1 * float64(took[arguments]))
	t.Logf("seed %d: %s, %s after %v", seed, arguments, b.name, delay)
	if b.deal == nil {
		caller.exec("SET statement_timeout = " + strconv.Itoa(int(delay.Milliseconds())+1))
	}
	result := make(chan error, 1)
	go func() { result <- caller.try(call) }()
	if time.Sleep(delay); b.deal != nil {
		s = b.deal(s, caller, random)
	}
	err := <-result
	s.await(noWorkers)
	caller.conn.Close(context.Background())
	s.await("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = " + caller.pid())

	state := strings.Join(s.rows("SELECT state FROM pgchute.loads"), " ")
	t.Logf("  %q: %v", state, err)
	if err == nil && state != "done" || state == "interrupted" && strings.Contains(arguments, "workers => 1") {
		t.Fatalf("the state is %q after %s", state, cluster.Explain(err))
	}
	if state != "done" && state != "interrupted" {
		s.want("SELECT count(*) FROM t", "0")
	}
	if state == "" {
		s.exec(call)
	} else {
		s.exec("CALL pgchute.resume(" + s.rows("SELECT id FROM pgchute.loads")[0] + ", workers => 2)")
	}
	s.want("SELECT count(*), max(id), min(day) FROM t", "3000|3000|1970-01-01")
	s.want("SELECT state, rows_loaded, rows_skipped, rows_rejected, (SELECT count(*) FROM pgchute.rejects), (SELECT count(*) FROM pgchute.files) FROM pgchute.loads",
		fmt.Sprintf("done|3000|0|%d|%[1]d|1", wantRejects))
	s.wantNothingLeft()
	// This load finds the file's checksum right, and sweeps the folder of a terminated caller.
	s.exec(strings.Replace(call, "}', ", "}', skip_loaded => true, ", 1))
	s.want("SELECT files_skipped FROM pgchute.last_load()", "1")
	if left, _ := filepath.Glob(filepath.Join(s.server.DataDir, "base/pgsql_tmp/*")); left != nil || caller.sidecars() != nil {
		t.Fatalf("left behind: %v", left)
	}
	return s
}
