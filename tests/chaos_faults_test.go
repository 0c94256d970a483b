package tests

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// chaosMoment is when a fault comes.
type chaosMoment struct {
	name string
	// gate is SQL that makes the load wait for advisory lock 7 at that moment. $id stands for the input's gateID.
	gate string
	fits func(chaosRound) bool
}

// tooLate is the moment of a fault that has found nothing to strike.
const tooLate = "too late"

// The commits of a load take a millisecond of its time, so chance alone would seldom hit them.
var (
	atRandomTime = chaosMoment{name: "at a random time"}
	chaosGates   = []chaosMoment{
		{"before it is running", historyGate("running"), chaosRound.hasControlSession},
		{"at a row", "ALTER TABLE t ADD CHECK (id <> $id OR pause())", chaosRound.checksHere},
		{"before it is committing", historyGate("committing"), chaosRound.decidesToCommit},
		{"in a COMMIT or PREPARE", "ALTER TABLE t ADD CHECK (id <> $id OR pause_at_commit())", chaosRound.checksHere},
		{"before it is done", historyGate("done"), chaosRound.usesSQL},
		{"in an index build", "CREATE INDEX ON t (pause_at(id, $id))", chaosRound.rebuilds},
		{"after a key is added", ddlGate("ddl_command_end", "key_gate"), chaosRound.rebuilds},
		{"in the swap", ddlGate("sql_drop", "swap_gate"), chaosRound.swaps},
	}
)

// A deferred trigger runs in COMMIT. One that SET CONSTRAINTS fires earlier defers itself again.
const chaosGateRoutines = `
	CREATE FUNCTION pause() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
		PERFORM pg_advisory_xact_lock_shared(7);
		RETURN true;
	END $$;
	CREATE FUNCTION pause_at_commit() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
		SET CONSTRAINTS public.at_commit DEFERRED;
		INSERT INTO public.commits DEFAULT VALUES;
		RETURN true;
	END $$;
	CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$
	DECLARE
		stack text;
	BEGIN
		GET DIAGNOSTICS stack = PG_CONTEXT;
		stack := stack || current_query();
		IF tg_name = 'at_commit' AND stack ~ 'ALL IMMEDIATE' AND stack !~ 'COMMIT( AND CHAIN|;)' THEN
			PERFORM public.pause_at_commit();
		ELSE
			PERFORM public.pause();
		END IF;
		RETURN NULL;
	END $$;
	CREATE FUNCTION pause_at(id int, gate int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
		RETURN id <> gate OR public.pause();
	END $$;
	CREATE FUNCTION key_gate() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
		PERFORM public.pause() FROM pg_constraint
		WHERE contype = 'f' AND oid > (SELECT oid FROM pg_event_trigger WHERE evtname = 'gate');
	END $$;
	CREATE FUNCTION swap_gate() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
		PERFORM public.pause() FROM pg_event_trigger_dropped_objects() WHERE object_name ^@ '_pgchute_old_';
	END $$;
	CREATE TABLE commits ();
	ALTER TABLE commits OWNER TO owner;
	CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON commits DEFERRABLE FOR EACH ROW EXECUTE FUNCTION gate()`

func historyGate(state string) string {
	return "CREATE TRIGGER gate AFTER INSERT ON pgchute._history FOR EACH ROW WHEN (new.state = '" + state + "') " +
		"EXECUTE FUNCTION gate()"
}

func ddlGate(event, function string) string {
	return fmt.Sprintf("CREATE EVENT TRIGGER gate ON %s EXECUTE FUNCTION %s()", event, function)
}

func anyRound(chaosRound) bool               { return true }
func (r chaosRound) usesClient() bool        { return r.byClient }
func (r chaosRound) usesSQL() bool           { return !r.byClient }
func (r chaosRound) hasWorkers() bool        { return (r.parallel || r.nonAtomic) && !r.mode.serial }
func (r chaosRound) hasControlSession() bool { return r.usesSQL() && r.hasWorkers() }
func (r chaosRound) decidesToCommit() bool {
	return r.hasControlSession() && !r.nonAtomic && !r.swaps()
}
func (r chaosRound) rebuilds() bool       { return r.mode.rebuilds }
func (r chaosRound) swaps() bool          { return r.mode.swaps }
func (r chaosRound) hasConnections() bool { return r.byClient || r.hasWorkers() }

// chaosFault has either strike or arm.
type chaosFault struct {
	name string
	fits func(chaosRound) bool
	// strike is called at the round's moment, and reports whether it found something to strike.
	strike func(*chaosRun) bool
	// arm is called before the load starts, for a fault that chooses its own moment.
	arm func(*chaosRun)
	// harmless says that the load must succeed, and endsDumps that a dump beside it need not.
	harmless, endsDumps bool
}

var chaosFaults = []chaosFault{
	{name: "pg_dump alone", fits: anyRound, strike: dumpNow, harmless: true},
	{name: "caller cancelled", fits: chaosRound.usesSQL, strike: signalCaller("pg_cancel_backend")},
	{name: "caller terminated", fits: chaosRound.usesSQL, strike: signalCaller("pg_terminate_backend")},
	{name: "statement_timeout", fits: chaosRound.usesSQL, arm: setTimeout},
	{name: "sidecar killed", fits: chaosRound.usesSQL, strike: killSidecar},
	{name: "worker cancelled", fits: chaosRound.hasConnections, strike: signalWorker("pg_cancel_backend")},
	{name: "worker terminated", fits: chaosRound.hasConnections, strike: signalWorker("pg_terminate_backend")},
	{name: "backend killed", fits: anyRound, strike: killBackend, endsDumps: true},
	{name: "server restarted", fits: anyRound, strike: restartServer, endsDumps: true},
	{name: "ALTER TABLE", fits: anyRound, strike: alterTable, endsDumps: true},
	{name: "client got SIGINT", fits: chaosRound.usesClient, strike: signalClient(syscall.SIGINT)},
	{name: "client got SIGTERM", fits: chaosRound.usesClient, strike: signalClient(syscall.SIGTERM)},
	{name: "client got SIGKILL", fits: chaosRound.usesClient, strike: signalClient(syscall.SIGKILL)},
	{name: "connection cut", fits: chaosRound.usesClient, arm: cutConnection},
}

// openGates does nothing if the gate is open already.
const openGates = "SELECT pg_advisory_unlock_all()"

func (r *chaosRun) createGate() {
	if r.moment.gate != "" {
		r.exec(strings.ReplaceAll(r.moment.gate, "$id", strconv.Itoa(r.input.gateID)))
		r.exec("SELECT pg_advisory_lock(7)")
	}
}

// dealFault waits for the round's moment and strikes. It returns the name of the moment, or tooLate.
func (r *chaosRun) dealFault() string {
	if r.fault.strike == nil {
		return "at the fault's own time"
	}
	if r.moment.gate == "" {
		select {
		case <-r.ended:
		case <-time.After(r.randomDelay()):
		}
	} else {
		r.awaitThat("the load is at the gate", func() bool {
			time.Sleep(15 * time.Millisecond)
			return r.hasEnded() || r.rows("SELECT "+atGate) != nil
		})
		// Some faults come just behind the gate.
		if r.random.IntN(3) == 0 {
			r.exec(openGates)
			time.Sleep(time.Duration(r.random.IntN(2000)) * time.Microsecond)
		}
	}
	landed := !r.hasEnded() && r.fault.strike(r)
	// A signal takes a moment to arrive.
	time.Sleep(time.Duration(r.random.IntN(10)) * time.Millisecond)
	r.exec(openGates)
	if !landed {
		return tooLate
	}
	return r.moment.name
}

func signalCaller(function string) func(*chaosRun) bool {
	return func(r *chaosRun) bool { return r.rows("SELECT " + function + "(" + r.sql.caller.pid() + ")")[0] == "t" }
}

// pickBackend returns the id of a backend that meets a condition, or an empty string. It favours one at a gate.
func (r *chaosRun) pickBackend(condition string) string {
	choice := r.random.IntN(60)
	pids := r.rows("SELECT pid FROM pg_stat_activity WHERE " + condition +
		" ORDER BY wait_event IS DISTINCT FROM 'advisory', backend_start")
	if pids == nil {
		return ""
	}
	if choice < 24 {
		return pids[0]
	}
	return pids[choice%len(pids)]
}

// signalWorker strikes any of the load's connections, and waits for one if there is none yet.
func signalWorker(function string) func(*chaosRun) bool {
	return func(r *chaosRun) bool {
		for ; !r.hasEnded(); time.Sleep(2 * time.Millisecond) {
			if pid := r.pickBackend("application_name = 'pgchute'"); pid != "" {
				return r.rows("SELECT " + function + "(" + pid + ")")[0] == "t"
			}
			r.exec(openGates)
		}
		return false
	}
}

func signalClient(signal syscall.Signal) func(*chaosRun) bool {
	return func(r *chaosRun) bool { return r.client.cmd.Process.Signal(signal) == nil }
}

func setTimeout(r *chaosRun) {
	r.sql.caller.exec(fmt.Sprint("SET statement_timeout = ", r.randomDelay().Milliseconds()+1))
}

// killSidecar strikes the next that runs. None does while the load waits at a gate.
func killSidecar(r *chaosRun) bool {
	r.exec(openGates)
	for ; !r.hasEnded(); time.Sleep(time.Millisecond) {
		for _, pid := range r.sql.caller.sidecars() {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				return true
			}
		}
	}
	return false
}

// killBackend crashes the round's server, which must come back by itself.
func killBackend(r *chaosRun) bool {
	own, err := os.FindProcess(int(r.conn.PgConn().PID()))
	wantNil(r.t, err)
	if pid, _ := strconv.Atoi(r.pickBackend("backend_type = 'client backend' AND pid <> pg_backend_pid()")); pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may just have ended
	}
	// So the server crashes in any case. Once it has reaped this backend, it lets nobody in until it has recovered.
	_ = own.Kill()
	r.awaitThat("the server has crashed", func() bool { return syscall.Kill(own.Pid, 0) != nil })
	r.session = r.reconnect()
	return true
}

func restartServer(r *chaosRun) bool {
	r.session = r.crash()
	return true
}

func alterTable(r *chaosRun) bool {
	other := r.another()
	r.beside.Go(func() {
		// It may be chosen as a deadlock's victim.
		_ = other.try("ALTER TABLE t ALTER note SET STORAGE MAIN")
	})
	return true
}

// cutConnection closes a connection of the client at a statement, which the server may or may not get.
func cutConnection(r *chaosRun) {
	statement := pickFrom(r.random, []string{"BEGIN ISOLATION", "FROM STDIN", "SET CONSTRAINTS", atCommit, atCommit})
	delivered := r.random.IntN(2) == 0
	relay := startRelay(r.t, r.server, statement)
	r.client.flags = append(r.client.flags, relay.dsn)
	r.beside.Go(func() {
		select {
		case <-r.ended:
		case conn := <-relay.frozen:
			if delivered {
				_, _ = conn.server.Write(conn.held) // the outcome tells
			}
			conn.server.Close()
			conn.client.Close()
		}
	})
}

// dumpNow keeps the gate shut for part of a dump, so that the load goes on at any step of that.
func dumpNow(r *chaosRun) bool {
	r.startDump(0)
	time.Sleep(r.randomDelay() / 2)
	return true
}

// missesAnObject matches how pg_dump fails if a table or index is dropped between its snapshot and its lock.
var missesAnObject = regexp.MustCompile(`cache lookup failed|relation "[^"]+" does not exist`)

// startDump runs pg_dump after a delay, and wants it to succeed, within the limit that docs/replace.md states.
func (r *chaosRun) startDump(delay time.Duration) {
	var errs strings.Builder
	cmd := r.server.Command("pg_dump", "--username", r.dumper)
	cmd.Stdout, cmd.Stderr = io.Discard, &errs
	t := r.t
	r.beside.Go(func() {
		time.Sleep(delay)
		err := cmd.Run()
		if err != nil && (r.mode.rebuilds || r.dropsChunks()) && missesAnObject.MatchString(errs.String()) {
			t.Logf("pg_dump has missed an object: %s", &errs)
		} else if err != nil {
			t.Errorf("pg_dump: %v: %s", err, &errs)
		}
	})
}
