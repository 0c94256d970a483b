package tests

// Keyed loads run one after another, while writers keep inserting, updating and deleting their keys.
//
// No order of events is assumed. Instead each row carries its own history, and a deleted one moves to table gone:
//
//	v        the value that a load last gave it; writers never change it
//	writes   how often writers have inserted or updated it; loads never change it
//	by_load  whether a load inserted it
//
// So whatever a load or a writer has done must be found exactly once in the two tables.

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var busyLoads = flag.Int("keyed.loads", 3, "the number of loads beside writers, for each loader and kind of table")

const (
	busyKeys    = 24
	busyWriters = 3
)

const busyTables = `
	CREATE TABLE t (
		k int PRIMARY KEY, v text CHECK (v <> 'bad'), writes int DEFAULT 0, by_load boolean DEFAULT true) %s;
	CREATE TABLE gone (LIKE t, recent boolean DEFAULT true);
	CREATE VIEW ever AS SELECT *, true AS recent FROM t UNION ALL TABLE gone;`

// The trigger is slow, which leaves writers time to act between the statements of a merge.
const busyTrigger = `
	CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.001); RETURN new; END';
	CREATE TRIGGER f BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f();`

const busyPartitions = `PARTITION BY HASH (k);
	CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)`

// Each of these touches one key, so that no writer can be part of a deadlock. All but the last count as writes.
var busyStatements = []string{
	"INSERT INTO t VALUES (%d, NULL, 1, false) ON CONFLICT DO NOTHING",
	"INSERT INTO t VALUES (%d, NULL, 1, false) ON CONFLICT (k) DO UPDATE SET writes = t.writes + 1",
	"UPDATE t SET writes = writes + 1 WHERE k = %d",
	"WITH deleted AS (DELETE FROM t WHERE k = %d RETURNING *) INSERT INTO gone TABLE deleted",
}

// keepWriting runs random statements until stop is set, and counts its writes. It holds each row's lock a moment.
func (s *session) keepWriting(random *rand.Rand, stop *atomic.Bool, writes *atomic.Int64) {
	deleting := len(busyStatements) - 1
	for !stop.Load() {
		// Two in five delete, so that about half of the keys are missing at any time.
		choice := min(random.IntN(len(busyStatements)+1), deleting)
		sql := fmt.Sprintf(busyStatements[choice], random.IntN(busyKeys)) + "; SELECT pg_sleep(0.002)"
		results, err := s.conn.PgConn().Exec(context.Background(), sql).ReadAll()
		if err != nil {
			s.t.Errorf("%s: %v", sql, err)
			return
		}
		if choice != deleting {
			writes.Add(results[0].CommandTag.RowsAffected())
		}
	}
}

// loadBesideWriters loads every key with a value of its own, and returns how many rows it has inserted.
func (s *session) loadBesideWriters(random *rand.Rand, load loader, mode string, number int) (inserted int) {
	value := fmt.Sprint("load ", number)
	a := args{"mode": mode, "workers": strconv.Itoa(1 + random.IntN(2))}
	var csv strings.Builder
	csv.WriteString("k,v\n")
	for _, key := range random.Perm(busyKeys) {
		fmt.Fprintf(&csv, "%d,%s\n", key, value)
	}
	bad := random.IntN(2)
	if bad > 0 {
		a["max_errors"] = "1"
		csv.WriteString("-1,bad\n")
	}

	s.exec("UPDATE gone SET recent = false WHERE recent")
	got := load(s, writeFile(s.t, "busy.csv", csv.String()), map[string]any{"chunk_size": 120}, a)
	if got.err != nil || got.Loaded+got.Skipped != busyKeys || got.Rejected != bad {
		s.t.Fatalf("%s with %v: %+v", value, a, got)
	}
	if mode == "upsert" && got.Skipped > 0 || mode == "insert_new" && got.Updated > 0 {
		s.t.Fatalf("%s with %v: %+v", value, a, got)
	}
	s.want("SELECT count(*), count(DISTINCT k) FROM ever WHERE v = '"+value+"'", fmt.Sprintf("%d|%[1]d", got.Loaded))
	// A key may be skipped only if it had a row at some time during the load.
	s.want("SELECT count(DISTINCT k) FROM ever WHERE recent", strconv.Itoa(busyKeys))
	return got.Loaded - got.Updated
}

func (s *session) raceWriters(random *rand.Rand, load loader, mode string) {
	var writers sync.WaitGroup
	var stop atomic.Bool
	var writes atomic.Int64
	stopWriters := func() {
		stop.Store(true)
		writers.Wait()
	}
	defer stopWriters()
	for range busyWriters {
		writer, own := s.another(), rand.New(rand.NewPCG(random.Uint64(), 0))
		writers.Go(func() { writer.keepWriting(own, &stop, &writes) })
	}
	inserted := 0
	for number := range *busyLoads {
		enough := writes.Load() + busyKeys/2
		s.awaitThat("the writers have gone on", func() bool { return writes.Load() >= enough })
		inserted += s.loadBesideWriters(random, load, mode, number)
	}
	stopWriters()
	s.want("SELECT sum(writes), count(*) FILTER (WHERE by_load) FROM ever", fmt.Sprint(writes.Load(), "|", inserted))
	if mode == "insert_new" {
		s.want("SELECT k, v FROM ever WHERE NOT by_load AND v IS NOT NULL")
	}
}

func TestKeyedModesBesideWriters(t *testing.T) {
	for name, load := range bothLoaders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorkDatabase(t)
			random := rand.New(rand.NewPCG(*keyedSeed, 0))
			for _, mode := range []string{"upsert", "insert_new"} {
				for _, table := range []struct{ name, partitions, trigger string }{
					{name: "plain"},
					{name: "trigger", trigger: busyTrigger},
					{name: "partitions", partitions: busyPartitions},
				} {
					t.Run(mode+" "+table.name, func(t *testing.T) {
						s.in(t).exec(emptySchema + fmt.Sprintf(busyTables, table.partitions) + table.trigger)
						s.in(t).raceWriters(random, load, mode)
					})
				}
			}
		})
	}
}
