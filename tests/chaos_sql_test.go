package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// chaosSQL is a round's load by the SQL helpers.
type chaosSQL struct {
	*chaosRun
	caller *session
	// calls has the caller's, and then any rival's.
	calls []*chaosCall
}

// chaosCall is a CALL in a session of its own.
type chaosCall struct {
	*session
	label string
	err   error
}

func newChaosSQL(r *chaosRun) *chaosSQL {
	l := &chaosSQL{chaosRun: r, caller: r.another()}
	l.calls = []*chaosCall{{session: l.caller, label: "caller"}}
	if r.rival {
		l.calls = append(l.calls, &chaosCall{session: r.another(), label: "rival"})
	}
	return l
}

func (l *chaosSQL) statement(label string) string {
	a := l.arguments()
	a["label"] = label
	return "CALL pgchute.load" + sqlCall(l.source, map[string]any{"chunk_size": chaosChunkSize}, a)
}

func (l *chaosSQL) start() (wait func()) {
	for _, rival := range l.calls[1:] {
		delay := l.randomDelay()
		l.beside.Go(func() {
			time.Sleep(delay)
			rival.err = rival.try(l.statement(rival.label))
		})
	}
	call := l.calls[0]
	return func() { call.err = call.try(l.statement(call.label)) }
}

func (l *chaosSQL) verify() (outcome string) {
	for _, call := range slices.Backward(l.calls) {
		outcome = l.verifyCall(call)
	}
	l.verifyTable()
	l.complete()
	l.wantNewRows("every load is complete")
	l.wantCounts(l.total())
	l.verifyNextLoad()
	return outcome
}

// verifyCall ends a call's session, and compares its result with its state in the history.
func (l *chaosSQL) verifyCall(call *chaosCall) (outcome string) {
	lost := call.conn.IsClosed()
	call.conn.Close(context.Background())
	l.await("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = " + call.pid())
	l.await(noWorkers)
	const stateOf = "SELECT coalesce(max(state), 'unrecorded') FROM pgchute.loads WHERE label = "
	state := l.rows(stateOf + cluster.Literal(call.label))[0]
	if call.err == nil {
		if state != "done" {
			l.t.Fatalf("the %s's load has succeeded, but is %s", call.label, state)
		}
		return state
	}
	l.t.Logf("the %s's load is %s after: %s", call.label, state, cluster.Explain(call.err))
	e, _ := errors.AsType[*pgconn.PgError](call.err)
	// A cancel can still hit the few statements that follow the commit of workers.
	cancelledLate := e != nil && e.Code == "57014" && l.hasWorkers()
	switch {
	case l.fault.harmless:
		l.t.Fatal("nothing should have stopped it")
	case state == "done" && (lost || cancelledLate):
		return "done unawares"
	case state == "interrupted" && l.hasWorkers(), state == "failed", state == "unrecorded":
	default:
		l.t.Fatal("that cannot be its state")
	}
	return state
}

// verifyTable compares the table with the history.
func (l *chaosSQL) verifyTable() {
	const interrupted = "SELECT rows_loaded - rows_updated FROM pgchute.loads WHERE state = 'interrupted'"
	added := l.rows(interrupted)
	switch {
	case l.rows("SELECT FROM pgchute.loads WHERE state = 'done'") != nil:
		l.wantNewRows("a load is done")
	case added == nil:
		l.wantOldRows("every load has failed")
	default:
		l.wantEachRowOnceAtMost("a load is interrupted")
		if !l.mode.replaces {
			l.want(fmt.Sprintf("SELECT count(*) - %d FROM t", len(l.input.old)), added...)
		}
		if l.twoPhase && l.mode.commitsInParts && !l.nonAtomic && l.random.IntN(2) == 0 {
			l.exec("SELECT pgchute.prune()")
			l.wantNewRows("a load had decided on its two-phase commit")
		}
	}
}

// complete does what a user would: it resumes each load, or else loads again.
func (l *chaosSQL) complete() {
	const merged = "SELECT FROM pgchute.loads WHERE state = 'interrupted' AND chunks > 0"
	if !l.mode.refusesResume || l.mode.keyed && l.rows(merged) != nil {
		for _, id := range l.rows("SELECT id FROM pgchute.loads ORDER BY state <> 'interrupted', id") {
			l.exec(fmt.Sprintf("CALL pgchute.resume(%s, workers => %d)", id, pickFrom(l.random, []int{1, 1, 2})))
		}
		l.want("SELECT state FROM pgchute.loads WHERE state <> 'done'")
	}
	if l.rows("SELECT FROM pgchute.loads WHERE state = 'done'") == nil {
		l.exec(l.statement("again"))
	}
}

// total adds up the loads that are done.
func (l *chaosSQL) total() (total chaosReport) {
	sums := l.rows(`SELECT to_json(sums) FROM (
		SELECT sum(rows_read) AS rows_read, sum(rows_loaded) AS rows_loaded, sum(rows_updated) AS rows_updated,
			sum(rows_skipped) AS rows_skipped, sum(rows_deleted) AS rows_deleted, sum(rows_rejected) AS rows_rejected
		FROM pgchute.loads WHERE state = 'done') AS sums`)
	wantNil(l.t, json.Unmarshal([]byte(sums[0]), &total))
	total.rejects = l.rows(`
		SELECT concat_ws(' ', split_part(file, '/', -1), line, sqlstate, rtrim(raw, E'\n'))
		FROM pgchute.rejects JOIN pgchute.loads ON id = load_id WHERE state = 'done' ORDER BY file, line`)
	return total
}

// verifyNextLoad checks that each file is remembered once with its checksum, and that a load clears up all leftovers.
func (l *chaosSQL) verifyNextLoad() {
	files := strconv.Itoa(l.input.files)
	l.want("SELECT count(*) FROM pgchute.files", files)
	l.exec("CALL pgchute.load('t', $1, skip_loaded => true)", l.source)
	l.want("SELECT files_skipped, rows_read FROM pgchute.last_load()", files+"|0")
	l.wantNothingLeft()
	for _, call := range l.calls {
		l.awaitThat("no sidecar is left", func() bool { return call.sidecars() == nil })
	}
	if left, _ := filepath.Glob(filepath.Join(l.server.DataDir, "base/pgsql_tmp/*")); left != nil {
		l.t.Fatalf("left behind: %v", left)
	}
}
