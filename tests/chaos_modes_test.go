package tests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// chaosMode is a way to load, and what it must lead to.
type chaosMode struct {
	name string
	args args
	// keyed says that the input may repeat keys, both its own and the table's.
	keyed bool
	// replaces says that old rows go. Such a load takes no skip_loaded.
	replaces bool
	// refusesResume says that a load that has failed is run again instead, unless its merge has committed.
	refusesResume bool
	// needsKeys says that a record which cannot be split into its fields would fail the load.
	needsKeys bool
	// serial says that the SQL helpers use no workers.
	serial bool
	// commitsInParts says that a fault can leave part of the rows in the table, if the load has workers.
	commitsInParts bool
	// rebuilds says that indexes and keys are built after the rows, and swaps that this is done on a twin.
	rebuilds, swaps bool
	expect          func(old, good []chaosRecord) chaosResult
}

// A mode that is listed twice gets twice the rounds.
var chaosModes = []chaosMode{
	{name: "append", args: args{}, commitsInParts: true, expect: appended},
	{name: "append", args: args{}, commitsInParts: true, expect: appended},
	{
		name: "truncate", args: args{"mode": "truncate"},
		replaces: true, refusesResume: true, serial: true, expect: replaced,
	},
	chaosReplace,
	chaosReplace,
	{
		name: "truncate with rebuild", args: args{"mode": "truncate", "rebuild": "true"},
		replaces: true, refusesResume: true, serial: true, rebuilds: true, expect: replaced,
	},
	{
		name: "append with rebuild", args: args{"rebuild": "true"},
		serial: true, commitsInParts: true, rebuilds: true, expect: appended,
	},
	{name: "upsert", args: args{"mode": "upsert"}, keyed: true, expect: merged(true)},
	{name: "insert_new", args: args{"mode": "insert_new"}, keyed: true, expect: merged(false)},
	{
		name: "sync", args: args{"mode": "sync"},
		keyed: true, replaces: true, refusesResume: true, needsKeys: true, expect: synced,
	},
	{name: "append with expressions", args: chaosShaped(nil), commitsInParts: true, expect: appended},
	{
		name: "sync with expressions", args: chaosShaped(args{"mode": "sync"}),
		keyed: true, replaces: true, refusesResume: true, needsKeys: true, expect: synced,
	},
}

// chaosShaped adds expressions that leave every row as it is.
func chaosShaped(a args) args { return shaped(a, "id <> 0", "note", "lower(note)") }

var chaosReplace = chaosMode{
	name: "replace", args: args{"mode": "replace"},
	replaces: true, refusesResume: true, rebuilds: true, swaps: true, expect: replaced,
}

// chaosResult is the table and the counts after a load that has succeeded.
type chaosResult struct {
	rows                              []chaosRecord
	loaded, updated, skipped, deleted int
}

func appended(old, good []chaosRecord) chaosResult {
	return chaosResult{rows: slices.Concat(old, good), loaded: len(good)}
}

func replaced(_, good []chaosRecord) chaosResult { return appended(nil, good) }

func merged(updates bool) func(old, good []chaosRecord) chaosResult {
	return func(old, good []chaosRecord) (result chaosResult) {
		table, seen := map[int]chaosRecord{}, map[int]bool{}
		for _, row := range old {
			table[row.id] = row
		}
		for _, row := range good {
			_, present := table[row.id]
			switch {
			case seen[row.id] || present && !updates:
				result.skipped++
			case present:
				result.loaded++
				result.updated++
			default:
				result.loaded++
			}
			seen[row.id] = true
			if updates || !present {
				table[row.id] = row
			}
		}
		result.rows = slices.Collect(maps.Values(table))
		return result
	}
}

// synced relies on the input, which has no row as it is stored, and no bad row with a stored key.
func synced(old, good []chaosRecord) chaosResult {
	result := merged(true)(old, good)
	kept := merged(true)(nil, good).rows
	result.deleted = len(result.rows) - len(kept)
	result.rows = kept
	return result
}

// chaosRecord is a line of the input, or a row of the table.
type chaosRecord struct {
	id   int
	text string
	// code is the SQLSTATE of a bad record.
	code string
	file string
	line int
}

func goodRecord(id int, note string) chaosRecord {
	return chaosRecord{id: id, text: fmt.Sprintf("%d,%s %[1]d,2020-01-01", id, note)}
}

// chaosInput is what the table holds at first, and what the files hold.
type chaosInput struct {
	old, records []chaosRecord
	files        int
	// gateID is the id of a good row that the table lacks, at which a load can be held up.
	gateID int
}

const (
	chaosHeader    = "id,note,day\n"
	chaosIDs       = 1000
	chaosChunkSize = 7000
)

// newChaosInput tells ids apart by their last digit: 0 may be in the table, 1 may repeat, and 2 may be the gate.
func newChaosInput(random *rand.Rand, r chaosRound) (in chaosInput) {
	idEndingIn := func(digit int) int { return 10*random.IntN(chaosIDs/10) + digit }
	in.gateID = idEndingIn(2)
	for id := 10; id <= 2*chaosIDs; id += 10 {
		if id > chaosIDs || r.mode.keyed || r.mode.replaces {
			in.old = append(in.old, goodRecord(id, "old"))
		}
	}
	for id := 1; id <= chaosIDs; id++ {
		in.records = append(in.records, goodRecord(id, "new"))
	}
	// No encoder takes this date, so the rest of its chunk goes as text.
	asText := &in.records[random.IntN(chaosIDs)]
	asText.text = strings.Replace(asText.text, "2020-01-01", "January 1 2020", 1)

	var extra []chaosRecord
	if r.mode.keyed {
		extra = append(extra, goodRecord(idEndingIn(1), "again"), goodRecord(10+idEndingIn(0), "again"))
	}
	if r.tolerant {
		bad := []chaosRecord{
			{text: "5002,bad,never", code: "22007"},
			{text: "5003,,2020-01-01", code: "23502"},
			{text: "-1,bad,2020-01-01", code: "23514"},
		}
		if !r.mode.needsKeys {
			bad = append(bad, chaosRecord{text: "5001,short", code: "22P04"})
		}
		if r.mode.rebuilds {
			bad = append(bad, chaosRecord{text: "5004,orphan,2021-01-01", code: "23503"})
		}
		for range 1 + random.IntN(4) {
			extra = append(extra, pickFrom(random, bad))
		}
	}
	for _, record := range extra {
		in.records = slices.Insert(in.records, 1+random.IntN(len(in.records)), record)
	}
	if r.tolerant && r.indexed && !r.mode.keyed && !r.nonAtomic && random.IntN(2) == 0 {
		// If two workers get this key, the load starts over in one session.
		twice := goodRecord(idEndingIn(1), "again")
		twice.code = "23505"
		in.records = append(in.records, twice)
	}

	in.files = pickFrom(random, []int{1, 1, 2, 9})
	perFile := (len(in.records) + in.files - 1) / in.files
	for i := range in.records {
		in.records[i].file = fmt.Sprintf("%d.csv", i/perFile)
		in.records[i].line = 2 + i%perFile
	}
	return in
}

func (in chaosInput) good() []chaosRecord {
	return slices.DeleteFunc(slices.Clone(in.records), func(r chaosRecord) bool { return r.code != "" })
}

func (in chaosInput) bad() []chaosRecord {
	return slices.DeleteFunc(slices.Clone(in.records), func(r chaosRecord) bool { return r.code == "" })
}

// rejects are spelled "file line SQLSTATE record", in the order of the input.
func (in chaosInput) rejects() (lines []string) {
	for _, r := range in.bad() {
		lines = append(lines, fmt.Sprint(r.file, " ", r.line, " ", r.code, " ", r.text))
	}
	return lines
}

// write returns a glob of the files.
func (in chaosInput) write(t *testing.T) string {
	t.Helper()
	lines := map[string][]string{}
	for _, record := range in.records {
		lines[record.file] = append(lines[record.file], record.text+"\n")
	}
	folder, put := dropFolder(t, "chaos")
	for name := range lines {
		put(name, chaosHeader+strings.Join(lines[name], ""))
	}
	return filepath.Join(folder, "*.csv")
}

// createTable also forgets earlier rounds.
func (r *chaosRun) createTable() {
	r.exec(`DROP EVENT TRIGGER IF EXISTS gate;
		DROP TABLE IF EXISTS t, parent, child CASCADE;
		DROP TRIGGER IF EXISTS gate ON pgchute._history;
		SELECT pgchute.prune('0', true);
		CREATE TABLE t (id int CHECK (id > 0), note text NOT NULL, day date);
		ALTER TABLE t OWNER TO owner`)
	if r.indexed {
		r.exec("ALTER TABLE t ADD PRIMARY KEY (id)")
	}
	old := strings.NewReader(strings.Join(spelled(r.input.old), "\n"))
	_, err := r.conn.PgConn().CopyFrom(r.t.Context(), old, "COPY t FROM STDIN (FORMAT csv)")
	wantNil(r.t, err)
	if r.engine != nil {
		r.exec(r.engine.convert)
	}
	if r.mode.rebuilds {
		r.exec(`CREATE INDEX ON t (note);
			CREATE VIEW v AS TABLE t;
			CREATE TABLE parent (day date PRIMARY KEY);
			INSERT INTO parent VALUES ('2020-01-01');
			ALTER TABLE t ADD FOREIGN KEY (day) REFERENCES parent;
			ALTER VIEW v OWNER TO owner;
			ALTER TABLE parent OWNER TO owner`)
	}
	if r.mode.swaps && r.indexed {
		r.exec("CREATE TABLE child (id int REFERENCES t); INSERT INTO child VALUES (10); ALTER TABLE child OWNER TO owner")
	}
}

// spelled returns records as stored gives them.
func spelled(records []chaosRecord) (rows []string) {
	for _, record := range records {
		rows = append(rows, strings.Replace(record.text, "January 1 2020", "2020-01-01", 1))
	}
	slices.Sort(rows)
	return rows
}

// stored returns the rows of the table, sorted.
func (r *chaosRun) stored() []string {
	return slices.Sorted(slices.Values(r.rows("SELECT format('%s,%s,%s', id, note, day) FROM t")))
}

// without takes each of some rows out of others once.
func without(rows, some []string) (rest []string) {
	count := map[string]int{}
	for _, row := range some {
		count[row]++
	}
	for _, row := range rows {
		if count[row]--; count[row] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}

// wantBetween checks that the table holds all of least, and nothing beyond most.
func (r *chaosRun) wantBetween(why string, least, most []chaosRecord) {
	r.t.Helper()
	stored := r.stored()
	missing, extra := without(spelled(least), stored), without(stored, spelled(most))
	if missing != nil || extra != nil {
		r.t.Fatalf("%s, but the table lacks %d rows such as %q, and has %d too many such as %q",
			why, len(missing), missing[:min(3, len(missing))], len(extra), extra[:min(3, len(extra))])
	}
}

func (r *chaosRun) wantOldRows(why string) {
	r.t.Helper()
	r.wantBetween(why, r.input.old, r.input.old)
}

func (r *chaosRun) wantNewRows(why string) {
	r.t.Helper()
	r.wantBetween(why, r.expect.rows, r.expect.rows)
}

// wantEachRowOnceAtMost checks a table whose load was cut off at its commit.
func (r *chaosRun) wantEachRowOnceAtMost(why string) {
	r.t.Helper()
	if r.mode.commitsInParts && r.hasWorkers() {
		r.wantBetween(why, r.input.old, r.expect.rows)
	} else if !slices.Equal(r.stored(), spelled(r.input.old)) {
		r.wantNewRows(why + " in its one transaction")
	}
}

// chaosReport is what a loader says of a load.
type chaosReport struct {
	report
	Deleted int `json:"rows_deleted"`
}

// wantCounts checks what a load that has succeeded reports.
func (r *chaosRun) wantCounts(got chaosReport) {
	r.t.Helper()
	counts := []int{got.Read, got.Loaded, got.Updated, got.Skipped, got.Deleted, got.Rejected}
	e := r.expect
	want := []int{len(r.input.records), e.loaded, e.updated, e.skipped, e.deleted, len(r.input.bad())}
	if !slices.Equal(counts, want) {
		r.t.Fatalf("rows read, loaded, updated, skipped, deleted and rejected are %v, want %v", counts, want)
	}
	if !slices.Equal(got.rejects, r.input.rejects()) {
		r.t.Fatalf("the rejects are %q, want %q", got.rejects, r.input.rejects())
	}
}
