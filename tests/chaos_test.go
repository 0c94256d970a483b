package tests

// The random-fault test. A seed gives a round:
//
//	a mode and its input      chaos_modes_test.go, which also says what the table must hold afterwards
//	a moment and a fault      chaos_faults_test.go
//	a loader                  chaos_sql_test.go and chaos_client_test.go, each with the promises that it must keep
//
// Each round is a subtest, named after its seed. Timing still varies, so replay one several times:
//
//	make chaos SEED=123 ROUNDS=1 REPEAT=20

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	chaosRounds  = flag.Int("chaos.rounds", 48, "rounds of TestRandomFaults")
	chaosSeed    = flag.Int("chaos.seed", 0, "seed of its first round")
	chaosRepeat  = flag.Int("chaos.repeat", 1, "how often it plays each round")
	chaosOnly    = flag.String("chaos.modes", "", "a regular expression for the names of the modes that it plays")
	chaosDumpers = flag.String("chaos.dumpers", "admin,owner,backup", "the roles that run its dumps")
)

const chaosRoles = `
	CREATE ROLE admin LOGIN SUPERUSER;
	CREATE ROLE owner LOGIN;
	CREATE ROLE backup LOGIN IN ROLE pg_read_all_data;
	ALTER DATABASE postgres OWNER TO owner`

// chaosRound is one load of table t, and what happens to it. The seed fixes all of this.
type chaosRound struct {
	mode chaosMode
	// engine is nil for a plain table.
	engine *chaosEngine
	// rival adds a second load of the same files. Both have skip_loaded.
	byClient, twoPhase, parallel, nonAtomic, tolerant, indexed, rival bool
	input                                                             chaosInput
	fault                                                             chaosFault
	moment                                                            chaosMoment
	// dumper is the role that runs pg_dump beside the load, if any does.
	dumper string
}

func pickFrom[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// pickFitting returns a random one of the choices that fit.
func pickFitting[T any](random *rand.Rand, choices []T, fits func(T) bool) T {
	for {
		if choice := pickFrom(random, choices); fits(choice) {
			return choice
		}
	}
}

func newChaosRound(random *rand.Rand, twoPhase bool, engine *chaosEngine) chaosRound {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	r := chaosRound{twoPhase: twoPhase, engine: engine}
	wanted := regexp.MustCompile(*chaosOnly)
	modes := slices.DeleteFunc(slices.Clone(chaosModes), func(m chaosMode) bool {
		return !wanted.MatchString(m.name) || m.rebuilds && engine != nil
	})
	r.mode = pickFrom(random, modes)
	r.byClient = oneIn(3)
	r.parallel = !oneIn(5)
	r.nonAtomic = r.mode.commitsInParts && !r.mode.serial && !r.byClient && oneIn(3)
	r.tolerant = oneIn(2)
	r.indexed = r.mode.keyed || oneIn(2)
	r.rival = !r.mode.replaces && !r.byClient && oneIn(3)
	r.input = newChaosInput(random, r)
	faults := chaosFaults
	if r.hasNodes() {
		faults = slices.Concat(faults, nodeFaults)
	}
	r.fault = pickFitting(random, faults, func(f chaosFault) bool { return f.fits(r) })
	r.moment = atRandomTime
	hasGate := slices.ContainsFunc(chaosGates, func(m chaosMoment) bool { return m.fits(r) })
	if r.fault.strike != nil && hasGate && !oneIn(3) {
		r.moment = pickFitting(random, chaosGates, func(m chaosMoment) bool { return m.fits(r) })
	}
	dumper := pickFrom(random, strings.Split(*chaosDumpers, ","))
	if oneIn(8) && !r.fault.endsDumps || r.fault.harmless {
		r.dumper = dumper
	}
	return r
}

// arguments are those of the load, for either loader.
func (r chaosRound) arguments() args {
	a := maps.Clone(r.mode.args)
	a["workers"] = "1"
	if r.parallel {
		a["workers"] = "2"
	}
	if r.nonAtomic {
		a["atomic"] = "false"
	}
	if r.tolerant {
		// With none to spare, a reject that is counted twice fails the load.
		a["max_errors"] = strconv.Itoa(len(r.input.bad()))
	}
	if r.rival {
		a["skip_loaded"] = "true"
	}
	return a
}

func (r chaosRound) loaderName() string {
	if r.byClient {
		return "client"
	}
	return "SQL"
}

// chaosLoader runs the load of one round.
type chaosLoader interface {
	// start returns a function that waits for the load to end.
	start() (wait func())
	// verify checks what the load has left and reported, completes it, and names its outcome.
	verify() (outcome string)
}

// chaosRun is a round being played. Its session watches, and deals the fault.
type chaosRun struct {
	chaosRound
	*session
	random *rand.Rand
	source string
	expect chaosResult
	// usual is about how long the load takes undisturbed.
	usual time.Duration
	// ended is closed when the load has ended.
	ended chan struct{}
	// beside holds whatever runs beside the load.
	beside sync.WaitGroup
	sql    *chaosSQL
	client *chaosClient
}

// chaosSchema describes all that a load could leave behind in the catalogs, or lose from them.
// What a crash leaves in the temporary schemas of other sessions is for the server to clear.
const chaosSchema = `
	SELECT concat_ws(' ', relname, relpersistence, pg_get_indexdef(oid)) FROM pg_class
	WHERE oid >= 16384 AND relnamespace NOT IN ('pgchute'::regnamespace, 'pg_toast'::regnamespace)
		AND relnamespace::regnamespace::text <> '_timescaledb_internal'
		AND (relpersistence <> 't' OR relnamespace = pg_my_temp_schema() AND relkind = 'r')
	UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
	UNION ALL SELECT gid FROM pg_prepared_xacts
	ORDER BY 1`

// chaosDefinition is what the table must have at any time: its indexes, and the constraints on it and to it.
const chaosDefinition = `
	SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 't'::regclass AND indisvalid
	UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE 't'::regclass IN (conrelid, confrelid)
	ORDER BY 1`

// play returns when the fault came, and the load's outcome.
func (r *chaosRun) play() (when, outcome string) {
	r.t.Logf("%v, %d files, indexed: %t, fault: %s %s, dumper: %q",
		r.arguments(), r.input.files, r.indexed, r.fault.name, r.moment.name, r.dumper)
	r.createTable()
	r.createGate()
	r.source = r.input.write(r.t)
	r.expect = r.mode.expect(r.input.old, r.input.good())
	schema, definition := r.rows(chaosSchema), r.rows(chaosDefinition)

	var loader chaosLoader
	if r.byClient {
		r.client = newChaosClient(r)
		loader = r.client
	} else {
		r.sql = newChaosSQL(r)
		loader = r.sql
	}
	when = r.disturb(loader)
	r.await(noWorkers)
	r.settleNodes()
	r.want(chaosDefinition, definition...)
	outcome = loader.verify()
	r.await(noWorkers)
	r.want(chaosSchema, schema...)
	return when, outcome
}

// disturb runs the load to its end, and deals the fault. It returns when that came.
func (r *chaosRun) disturb(loader chaosLoader) (when string) {
	if r.fault.arm != nil {
		r.fault.arm(r)
	}
	if r.dumper != "" && !r.fault.harmless {
		r.startDump(r.randomDelay())
	}
	started, wait := time.Now(), loader.start()
	var took time.Duration
	go func() {
		wait()
		took = time.Since(started)
		close(r.ended)
	}()
	when = r.dealFault()
	r.awaitThat("the load has ended", r.hasEnded)
	r.beside.Wait()

	// Only a load that nothing has held up tells its time. Any other stretches the guess, until a fault comes too late.
	if when == tooLate && r.moment.gate == "" {
		r.usual = took
	} else if r.moment.gate == "" {
		r.usual += r.usual / 20
	}
	return when
}

func (r *chaosRun) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// randomDelay returns a time within the load.
func (r *chaosRun) randomDelay() time.Duration {
	return time.Duration(r.random.Float64() * float64(r.usual))
}

// chaosServer plays rounds on a server of its own.
type chaosServer struct {
	t        *testing.T
	twoPhase bool
	engine   *chaosEngine
	watcher  *session
	usual    map[string]time.Duration
	tally    *chaosTally
}

func newChaosServer(t *testing.T, twoPhase bool, engine *chaosEngine, tally *chaosTally) *chaosServer {
	return &chaosServer{t: t, twoPhase: twoPhase, engine: engine, usual: map[string]time.Duration{}, tally: tally}
}

// connect gives the server a watcher, and first starts a server if there is none.
func (c *chaosServer) connect() {
	if c.watcher == nil {
		// These make restarts and the oracle's queries cheap.
		settings := map[string]string{"shared_buffers": "16MB", "max_connections": "30", "jit": "off"}
		if c.twoPhase {
			maps.Copy(settings, twoPhase)
		}
		start := newServer
		if c.engine != nil {
			start = c.engine.start
			settings["max_connections"] = "100"
		}
		c.watcher = start(c.t, settings, chaosRoles, chaosGateRoutines)
	}
	if c.watcher.try("SELECT") != nil || c.engine.hasNodes() {
		c.watcher.conn.Close(context.Background())
		c.watcher = c.watcher.another()
	}
}

func (c *chaosServer) play(seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	round := newChaosRound(random, c.twoPhase, c.engine)
	kind := fmt.Sprint(round.byClient, round.hasWorkers(), round.mode.keyed || round.tolerant)
	c.connect()
	passed := c.t.Run(fmt.Sprint(round.loaderName(), " seed ", seed), func(t *testing.T) {
		r := &chaosRun{chaosRound: round, session: c.watcher.in(t), random: random, ended: make(chan struct{})}
		r.usual = c.usual[kind]
		if r.usual == 0 {
			r.usual = 100 * time.Millisecond
		}
		logged := len(r.server.Log())
		defer func() {
			if t.Failed() {
				target := "chaos"
				if c.engine != nil {
					target = "engines RUN=RandomFaults"
				}
				t.Logf("replay with make %s SEED=%d ROUNDS=1 REPEAT=20 MODES='%s'", target, seed, *chaosOnly)
				t.Logf("server log:\n%s", r.server.Log()[logged:])
				r.server.Stop()
				r.beside.Wait()
			}
		}()
		when, outcome := r.play()
		c.usual[kind] = r.usual
		c.tally.add(round, when, outcome)
	})
	if !passed {
		c.watcher.conn.Close(context.Background())
		c.watcher = nil
	}
}

// chaosTally counts outcomes by each trait of their rounds.
type chaosTally struct {
	sync.Mutex
	counts map[string]map[string]int
}

func (c *chaosTally) add(r chaosRound, when, outcome string) {
	traits := []string{"moment: " + r.loaderName() + " " + when}
	if when != tooLate {
		traits = append(traits, "fault: "+r.fault.name, "mode: "+r.mode.name)
		for trait, holds := range map[string]bool{
			"bad rows": r.tolerant, "a rival": r.rival, "a dump": r.dumper != "",
			"atomic off": r.nonAtomic, "prepared transactions": r.twoPhase && !r.byClient,
		} {
			if holds {
				traits = append(traits, "with: "+trait)
			}
		}
	}
	c.Lock()
	defer c.Unlock()
	for _, trait := range traits {
		if c.counts[trait] == nil {
			c.counts[trait] = map[string]int{}
		}
		c.counts[trait][outcome]++
	}
}

func (c *chaosTally) String() string {
	var text strings.Builder
	for _, trait := range slices.Sorted(maps.Keys(c.counts)) {
		fmt.Fprintf(&text, "\n%-42s", trait)
		for _, outcome := range slices.Sorted(maps.Keys(c.counts[trait])) {
			fmt.Fprintf(&text, " %3d %s", c.counts[trait][outcome], outcome)
		}
	}
	return text.String()
}

// wantAllLanded checks that a long run has tried all that it claims to.
func (c *chaosTally) wantAllLanded(t *testing.T) {
	t.Helper()
	landed := c.String()
	for _, fault := range chaosFaults {
		if !strings.Contains(landed, fault.name) {
			t.Errorf("fault %q never met a load", fault.name)
		}
	}
	for _, gate := range chaosGates {
		if !strings.Contains(landed, gate.name) {
			t.Errorf("no fault came %s", gate.name)
		}
	}
}

func TestRandomFaults(t *testing.T) {
	tally := &chaosTally{counts: map[string]map[string]int{}}
	t.Cleanup(func() {
		t.Log("outcomes:", tally)
		if *chaosRounds >= 500 && *chaosOnly == "" {
			tally.wantAllLanded(t)
		}
	})
	for half, name := range []string{"one-phase", "two-phase"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newChaosServer(t, half == 1, nil, tally)
			for seed := *chaosSeed; seed < *chaosSeed+*chaosRounds; seed++ {
				for i := 0; i < *chaosRepeat && seed%2 == half; i++ {
					c.play(seed)
				}
			}
		})
	}
}
