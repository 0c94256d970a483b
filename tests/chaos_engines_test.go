package tests

import (
	"slices"
	"testing"
)

// chaosEngine is what the random-fault test needs to play on Citus or TimescaleDB. Its methods accept nil.
type chaosEngine struct {
	start func(t *testing.T, settings map[string]string, setup ...string) *session
	// convert is SQL that makes table t the engine's.
	convert string
	onNodes bool
}

func (e *chaosEngine) hasNodes() bool { return e != nil && e.onNodes }

func (r chaosRound) hasNodes() bool { return r.engine.hasNodes() }

// dropsChunks says that the load truncates a hypertable.
func (r chaosRound) dropsChunks() bool {
	return r.engine != nil && !r.hasNodes() && r.mode.args["mode"] == "truncate"
}

// checksHere says that the table's constraints run in the load's own sessions, where a gate can stop them.
func (r chaosRound) checksHere() bool { return !r.hasNodes() }

// nodeFaults has its fault several times, for more rounds.
var nodeFaults = slices.Repeat(
	[]chaosFault{{name: "node killed", fits: anyRound, strike: killNode, endsDumps: true}}, 4)

// killNode crashes one of the nodes, and starts it again.
func killNode(r *chaosRun) bool {
	wantNil(r.t, pickFrom(r.random, r.server.Nodes).Restart(true))
	return true
}

// settleNodes does at once what Citus would within a minute: it ends the transactions that are prepared on nodes.
func (r *chaosRun) settleNodes() {
	if !r.hasNodes() {
		return
	}
	const busy = `
		SELECT FROM run_command_on_workers($$
			SELECT (SELECT count(*) FROM pg_prepared_xacts) + count(*) FROM pg_stat_activity
			WHERE backend_type = 'client backend' AND backend_xid IS NOT NULL $$)
		WHERE result <> '0'`
	// A session keeps its connections to a node that has gone.
	r.session = r.another()
	r.awaitThat("the nodes have ended their transactions", func() bool {
		r.exec("SELECT recover_prepared_transactions()")
		return r.rows(busy) == nil
	})
}
