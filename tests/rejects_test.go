package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// loadWith calls pgchute.load on t in small chunks, with further arguments written as in SQL.
func (s *session) loadWith(path, arguments string) error {
	return s.try("CALL pgchute.load('t', $1, $2, "+arguments+")", path, smallChunks)
}

func (s *session) mustLoadWith(path, arguments string) {
	s.t.Helper()
	s.exec("CALL pgchute.load('t', $1, $2, "+arguments+")", path, smallChunks)
}

func TestRejectsKeepTheirPlaceAndRawRecord(t *testing.T) {
	s := newDatabase(t, itemsTable)
	path := itemsWith(t, map[int]string{20: "x,\"two\nlines\"", 505: "505,caf\xe9", 999: "999"})
	s.mustLoadWith(path, "workers => 2, max_errors => 3")
	s.wantNotice("3 rejected")
	s.want("SELECT load_id, file = '"+path+"', 'line ' || line, sqlstate, raw, length(raw_bytes) FROM pgchute.rejects ORDER BY line",
		"1|t|"+itemLine(20)+"|22P02|x,\"two\nlines\"|13", "1|t|"+itemLine(505)+`|22021|505,caf\351|8`, "1|t|"+itemLine(999)+"|22P04|999|3")
	s.want("SELECT workers, rows_read, rows_loaded, rows_rejected FROM pgchute.last_load()", "2|1000|997|3")
}

func TestRejectsSurviveAFailedLoad(t *testing.T) {
	path := itemsWith(t, map[int]string{5: "a,", 505: "b,", 995: "c,"})
	for _, call := range []string{"%s", "DO $p$ BEGIN %s; END $p$", "BEGIN; %s"} {
		for _, limit := range []string{"max_errors => 2", "max_error_percent => 0.2", "max_errors => 2, mode => 'upsert'"} {
			s := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, note text)")
			err := s.try(fmt.Sprintf(call, fmt.Sprintf("CALL pgchute.load('t', '%s', '%s', workers => 2, %s)", path, smallChunks, limit)))
			wantError(t, err, "22P02", "rows are bad", "pgchute.rejects where load_id = 1")
			s.exec("ROLLBACK")
			s.want("SELECT raw FROM pgchute.rejects ORDER BY line", "a,", "b,", "c,")
			s.want("SELECT rows_loaded, rows_rejected FROM pgchute.loads", "0|3")
			s.wantFailedCleanly()
		}
	}
}

func TestDeferredConstraintsGiveRejects(t *testing.T) {
	for _, workers := range []string{"1", "2"} {
		s := newDatabase(t, `CREATE TABLE parent AS SELECT generate_series(1, 999) AS id; ALTER TABLE parent ADD PRIMARY KEY (id);
			CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED REFERENCES parent DEFERRABLE INITIALLY DEFERRED, note text)`)
		path := itemsWith(t, map[int]string{901: "3,again"})
		wantError(t, s.loadWith(path, "workers => "+workers), "")
		s.wantFailedCleanly()
		s.mustLoadWith(path, "max_errors => 2, workers => "+workers)
		s.want("SELECT 'line ' || line, sqlstate FROM pgchute.rejects ORDER BY line", itemLine(901)+"|23505", itemLine(1000)+"|23503")
	}
}

func TestRejectsInADatabaseThatCannotHoldThem(t *testing.T) {
	s := createDatabase(t, "TEMPLATE template0 ENCODING LATIN1", "CREATE EXTENSION pgchute CASCADE", "CREATE TABLE t (d date, note text)")
	path := writeFile(t, "x.csv", "d,note\n2020-01-01,é\nepoch,€\n2020-01-01,€\nepoch,è\né,x\n")
	for _, load := range []loader{loadBySQL, loadByClient} {
		s.exec("TRUNCATE t")
		if r := load(s, path, map[string]any{"chunk_size": 20}, anyErrors); !slices.Equal(r.rejects, []string{"3 22P05 note", "4 22P05 note", "6 22007 d"}) {
			t.Fatalf("got %+v", r)
		}
		s.want("SELECT note FROM t ORDER BY d", "è", "é")
	}
}

// The oracle inserts one row at a time.
func TestTolerantLoadsEqualRowByRowInserts(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE parent AS SELECT generate_series(1, 50) AS id; ALTER TABLE parent ADD PRIMARY KEY (id);
		CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES parent, n numeric(4,1) NOT NULL CHECK (n >= 0), d date);
		CREATE TABLE oracle (LIKE t INCLUDING ALL, FOREIGN KEY (p) REFERENCES parent); CREATE TABLE raw (line serial, id text, p text, n text, d text);
		CREATE FUNCTION insert_each() RETURNS SETOF int LANGUAGE plpgsql AS $$ DECLARE r raw; BEGIN
			FOR r IN TABLE raw ORDER BY line LOOP
				BEGIN INSERT INTO oracle VALUES (r.id::int, r.p::int, r.n::numeric, r.d::date); EXCEPTION WHEN OTHERS THEN RETURN NEXT r.line + 1; END;
			END LOOP; END $$`)
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		rarity := []int{3, 40, 600}[seed%3]
		pick := func(usual string, others ...string) string {
			if random.IntN(rarity) == 0 {
				return others[random.IntN(len(others))]
			}
			return usual
		}
		csv := "id,p,n,d\n"
		for id := range 1500 {
			csv += strings.Join([]string{pick(strconv.Itoa(id), "x", strconv.Itoa(id/2)), pick("7", "51", ""), pick("1.25", "-1", "1000", "", "1e1"), pick("2020-01-01", "epoch", "2020-02-30")}, ",") + "\n"
		}
		path := writeFile(t, "random.csv", csv)
		s.exec("TRUNCATE t, oracle, raw RESTART IDENTITY; COPY raw (id, p, n, d) FROM '" + path + "' (FORMAT csv, HEADER)")
		bad := s.rows("SELECT insert_each()")
		r := []loader{loadBySQL, loadByClient}[seed%2](s, path, map[string]any{"chunk_size": 1000 + random.IntN(20000)}, args{"max_errors": "-1", "workers": strconv.Itoa(1 + random.IntN(3))})
		if r.err != nil || !slices.EqualFunc(r.rejects, bad, func(got, line string) bool { return strings.HasPrefix(got, line+" ") }) {
			t.Fatalf("seed %d: got %+v\nwant lines %v", seed, r, bad)
		}
		s.wantSame("t", "oracle")
	}
}

func TestManyRejectsFillSeveralPages(t *testing.T) {
	s, path := newDatabase(t, itemsTable), writeFile(t, "many.csv", "id,note\n"+strings.Repeat("1,a\nx,"+strings.Repeat("y", 5000)+"\n", 400))
	for _, load := range []loader{loadBySQL, loadByClient} {
		if r := load(s, path, map[string]any{"chunk_size": "8MB"}, anyErrors); r.err != nil || r.Loaded != 400 || len(r.rejects) != 400 {
			t.Fatalf("got %+v", r)
		}
	}
}

func TestViolationsLeaveASmallHeap(t *testing.T) {
	s := newDatabase(t, "CREATE TABLE t (id int CHECK (id % 100 <> 0), note text)")
	s.exec("CALL pgchute.load('t', $1, workers => 2, max_errors => -1)", writeFile(t, "x.csv", plainItems(1, 100_000)))
	s.exec("CREATE TABLE clean AS TABLE t")
	s.want("SELECT rows_rejected, pg_relation_size('t') < 1.2 * pg_relation_size('clean') FROM pgchute.last_load()", "1000|t")
}

func TestCheckFindsBadRowsAndChangesNothing(t *testing.T) {
	s := newDatabase(t, `CREATE TABLE t (n serial, g int GENERATED ALWAYS AS IDENTITY, id int NOT NULL UNIQUE CHECK (id <> 7), note text)`)
	long := "x," + strings.Repeat("0123456789abcdef", 50_000)
	path := itemsWith(t, map[int]string{3: long, 4: ",", 5: "5,a,b", 6: "1,duplicates are not looked for"})
	s.want("SELECT line, sqlstate, column_name, length(raw_bytes), message ~ 'trial' FROM pgchute.check('t', '"+path+"')",
		fmt.Sprintf("4|22P02|id|%d|f", len(long)), "6|22P04|<null>|5|f", "8|23514|id|10|f")
	s.want("SELECT column_name, message FROM pgchute.check('t', '"+writeFile(t, "x.csv", "id,note\n,a\n")+"')",
		`id|null value in column "id" of relation "t" violates not-null constraint`)
	s.want("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM pgchute.rejects), (SELECT count(*) FROM pgchute.loads), nextval('t_n_seq'), nextval('t_g_seq')", "0|0|0|1|1")
	wantError(t, s.try("SELECT * FROM pgchute.check('t', '/nowhere.csv')"), "58P01")
	s.wantNothingLeft()
}

func TestTruncateFreezesWhereItCan(t *testing.T) {
	s, path := newDatabase(t, itemsTable, "CREATE EXTENSION pg_visibility"), itemsFile(t)
	s.exec("CALL pgchute.load('t', $1, mode => 'truncate')", path)
	s.want("SELECT all_frozen > 0 FROM pg_visibility_map_summary('t')", "t")
	s.exec("BEGIN; DECLARE c CURSOR FOR SELECT 1")
	s.mustLoadWith(path, "mode => 'truncate'")
	s.exec("COMMIT")
	s.wantAsCopy("t", path)
	for _, refused := range []string{"skip_loaded => true", "atomic => false"} {
		wantError(t, s.loadWith(path, "mode => 'truncate', "+refused), "22023")
	}
}

func TestUpsertsWithOverlappingKeysBothSucceed(t *testing.T) {
	s := newDatabase(t, gatedTable+"; ALTER TABLE t ADD PRIMARY KEY (id)")
	keeper, other, results := s.another(), s.another(), make(chan error, 2)
	keeper.exec("SELECT pg_advisory_lock(7)")
	first, second := itemsFile(t), writeFile(t, "notes.csv", plainItems(500, 1500))
	go func() { results <- s.loadWith(first, "workers => 2, mode => 'upsert'") }()
	keeper.await("SELECT count(*) > 0 " + atGate)
	go func() { results <- other.loadWith(second, "workers => 2, mode => 'upsert'") }()
	keeper.await("SELECT count(*) = 2 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	keeper.openGate()
	for range 2 {
		if err := <-results; err != nil {
			t.Fatal(err)
		}
	}
	s.want("SELECT workers, rows_loaded, rows_updated FROM pgchute.loads ORDER BY id", "2|1000|0", "2|1001|501")
	s.wantNothingLeft()
}
