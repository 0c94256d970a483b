package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

var (
	keyedSeed   = flag.Uint64("keyed.seed", 0, "the seed of the first round against ON CONFLICT")
	keyedRounds = flag.Uint64("keyed.rounds", 33, "the number of rounds against ON CONFLICT, for each loader")
)

// keyKind is a way to declare key column k.
type keyKind struct {
	setup, column, indexed, nulls string
	// shown spells equal keys alike, since of several new ones the merge keeps the last and ON CONFLICT the first.
	shown string
	// values are separated by blanks. The first reservedKeys equal no other, and NULL stands for itself.
	values string
}

// The keys that random rows never have, by their place in a kind's values.
const (
	contestedKey  = iota // a concurrent writer inserts it
	holderKey            // its stored row holds a value of the further index
	firstRivalKey        // these two want one value of the further index
	secondRivalKey
	reservedKeys
)

// furtherIndexes are unique beside the key, and constrain only the values of v that start with u.
// In a partitioned table, $g is "g,".
var furtherIndexes = []string{
	"($g v) WHERE v LIKE 'u%'",
	"($g lower(substring(v FROM '^[uU].*')))",
	"($g lower(v)) WHERE v ILIKE 'u%'",
}

// decoyIndexes name the columns of the key, $key, and refuse no row that its index takes. None may serve as the key.
var decoyIndexes = []string{
	"($key) WHERE v <> 'never'",
	"($key) WHERE k IS NOT NULL",
	"($key, lower(v))",
	"($key, nullif(g, g)) WHERE g > 0",
}

const letters = "z y x w abc ABC Abc b B c d e NULL"

var keyKinds = []keyKind{
	{"", "int", "k", "", "k", "0 -1 -2 -3 1 2 3 4 5 6 7 NULL"},
	{"", "int", "k", "NULLS NOT DISTINCT", "k", "0 -1 -2 -3 1 2 3 NULL NULL"},
	{"", "numeric", "k", "", "k::float8", "0 -1 -2 -3 1 1.0 1.00 2 2.5 2.50 NULL"},
	{"", "varchar(5)", "k text_pattern_ops DESC", "", "k", letters},
	{caseBlind, "text COLLATE blind", `k COLLATE "C"`, "", "k", letters},
	{caseBlind, "text", "k COLLATE blind", "", "lower(k)", letters},
	{"CREATE EXTENSION citext; ", "citext", "k", "NULLS NOT DISTINCT", "lower(k)", letters},
	{"CREATE EXTENSION citext; ", "citext", "k text_ops", "", "k", letters},
	{
		"CREATE TYPE e AS ENUM ('z', 'y', 'x', 'w', 'a', 'b', 'c'); CREATE DOMAIN d1 AS e; CREATE DOMAIN d2 AS d1; ",
		"d2", "k", "", "k", "z y x w a b c NULL",
	},
	{
		"CREATE TYPE pair AS (a int, b int); ",
		"pair", "k", "", "k", "(0,0) (0,1) (0,2) (0,3) (1,) (,1) (,) (1,1) NULL",
	},
	{
		"CREATE TYPE box1 AS (n numeric); ",
		"box1", "k record_image_ops", "", "k", "(0) (-1) (-2) (-3) (1) (1.0) (2) (2.0) NULL",
	},
}

// keyedRound is one generated load into table t, which table oracle gets row by row.
type keyedRound struct {
	*rand.Rand
	kind keyKind
	// further is one of furtherIndexes or empty, and decoy one of decoyIndexes.
	further, decoy string
	// grouped puts column g in the key.
	grouped, partitioned, triggers, updates, deletes, tolerant, asJSON bool
}

// keyedRow has the values of g, k and v.
type keyedRow [3]string

const keyedTrigger = `
	CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		IF tg_op = 'UPDATE' AND old.w = 'frozen' OR tg_op = 'INSERT' AND new.g = 9 THEN
			RETURN NULL;
		ELSIF new.v = 'raise' THEN
			RAISE 'refused';
		END IF;
		new.v := lower(new.v);
		RETURN new;
	END $$;`

func (r keyedRound) key(column string) string {
	if r.grouped {
		return "g," + column
	}
	return column
}

func (r keyedRound) create(table string) string {
	sql := "CREATE TABLE @ (g int, k " + r.kind.column + ", v text CHECK (v <> 'bad'), w text)"
	if r.partitioned {
		sql += ` PARTITION BY LIST (g);
			CREATE TABLE @_1 PARTITION OF @ FOR VALUES IN (1); CREATE TABLE @_rest PARTITION OF @ DEFAULT`
	} else {
		// Neither of these may be taken for the key's index.
		sql += "; CREATE UNIQUE INDEX ON @ (k) WHERE v = 'never'; CREATE UNIQUE INDEX ON @ (nullif(g, g))"
	}
	sql += "; CREATE UNIQUE INDEX ON @ " + strings.Replace(r.decoy, "$key", r.key(r.kind.indexed), 1)
	if r.further != "" && r.partitioned {
		sql += "; CREATE UNIQUE INDEX ON @ " + strings.Replace(r.further, "$g", "g,", 1)
	} else if r.further != "" {
		sql += "; CREATE UNIQUE INDEX ON @ " + strings.Replace(r.further, "$g", "", 1)
	}
	sql += fmt.Sprintf("; CREATE UNIQUE INDEX @_key ON @ (%s) %s;", r.key(r.kind.indexed), r.kind.nulls)
	if r.triggers {
		sql += "CREATE TRIGGER f BEFORE INSERT OR UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION f();"
	}
	return strings.ReplaceAll(sql, "@", table)
}

func (r keyedRound) pick(words []string) string { return words[r.IntN(len(words))] }

func (r keyedRound) reserved(key int, v string) keyedRow {
	return keyedRow{"1", strings.Fields(r.kind.values)[key], v}
}

// rows returns random rows, none of which has a reserved key.
func (r keyedRound) rows(count int, mayBeBad bool) (rows []keyedRow) {
	groups := []string{"1", "2"}
	if r.grouped {
		groups = append(groups, "9", "NULL")
	}
	for range count {
		key := r.pick(strings.Fields(r.kind.values)[reservedKeys:])
		row := keyedRow{r.pick(groups), key, "V" + strconv.Itoa(r.IntN(100))}
		if mayBeBad && r.IntN(4) == 0 {
			row[2] = r.pick([]string{"bad", "raise", "u0"})
		}
		// Where the further index has g, this value would be free in other groups, for whichever row came first.
		if row[2] == "u0" {
			row[0] = "1"
		}
		rows = append(rows, row)
	}
	return rows
}

// insert returns statements that store rows one by one, and pass over the bad ones. New rows get w.
func (r keyedRound) insert(table string, rows []keyedRow, w string, updates bool) string {
	action := "NOTHING"
	if updates {
		action = "UPDATE SET g = excluded.g, v = excluded.v"
	}
	var sql strings.Builder
	for _, row := range rows {
		values := fmt.Sprintf("%s, %s, '%s', %s", row[0], cluster.Literal(row[1]), row[2], w)
		fmt.Fprintf(&sql, `BEGIN INSERT INTO %s VALUES (%s) ON CONFLICT (%s) DO %s;
			EXCEPTION WHEN check_violation OR unique_violation OR raise_exception THEN NULL; END;`,
			table, strings.ReplaceAll(values, "'NULL'", "NULL"), r.key("k"), action)
	}
	return "DO $$ BEGIN " + sql.String() + " END $$;"
}

// deleteAbsent returns statements that delete the oracle's rows whose key would conflict with none of the input.
func (r keyedRound) deleteAbsent(input []keyedRow) string {
	sql := fmt.Sprintf("CREATE TABLE keys (LIKE oracle); CREATE UNIQUE INDEX ON keys (%s) %s;",
		r.key(r.kind.indexed), r.kind.nulls)
	return sql + r.insert("keys", input, "NULL", false) + `
		DO $$ DECLARE stored CURSOR FOR SELECT g, k FROM oracle FOR UPDATE; BEGIN
			FOR row IN stored LOOP
				INSERT INTO keys VALUES (row.g, row.k) ON CONFLICT DO NOTHING;
				IF FOUND THEN
					DELETE FROM oracle WHERE CURRENT OF stored;
				END IF;
			END LOOP;
		END $$;`
}

// file writes rows, with no value for column w.
func (r keyedRound) file(t *testing.T, rows []keyedRow) string {
	t.Helper()
	name, content := "rows.csv", "g,k,v\n"
	if r.asJSON {
		name, content = "rows.ndjson", ""
	}
	for _, row := range rows {
		if r.asJSON {
			record, _ := json.Marshal(map[string]string{"g": row[0], "k": row[1], "v": row[2]})
			content += strings.ReplaceAll(string(record), `"NULL"`, "null") + "\n"
		} else {
			content += strings.ReplaceAll(`"`+strings.Join(row[:], `","`)+`"`, `"NULL"`, "") + "\n"
		}
	}
	return writeFile(t, name, content)
}

// commitOnceAwaited commits as soon as another session waits for this one.
const commitOnceAwaited = `
	DO $$ BEGIN
		FOR i IN 1 .. 6000 LOOP
			EXIT WHEN EXISTS (
				SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)));
			PERFORM pg_sleep(0.005);
		END LOOP;
	END $$;
	COMMIT`

func (r keyedRound) run(s, writer *session, load loader) {
	s.exec(emptySchema + r.kind.setup + keyedTrigger + r.create("t") + r.create("oracle"))
	frozen, stored := r.rows(1, false), r.rows(r.IntN(8), false)
	stored = append(stored, r.reserved(holderKey, "u0"))
	for _, key := range []int{firstRivalKey, secondRivalKey} {
		if r.IntN(2) == 0 {
			stored = append(stored, r.reserved(key, "rival"))
		}
	}
	for _, table := range []string{"t", "oracle"} {
		s.exec(r.insert(table, frozen, "'frozen'", false) + r.insert(table, stored, "'stored'", false))
	}
	contested := r.reserved(contestedKey, "file")
	input := append(r.rows(5+r.IntN(30), r.tolerant), contested)
	rivals := []keyedRow{r.reserved(firstRivalKey, "u1"), r.reserved(secondRivalKey, "u2")}
	if r.tolerant {
		rivals[1][2] = r.pick([]string{"u1", "U1"})
	}
	for _, rival := range rivals {
		input = slices.Insert(input, r.IntN(len(input)), rival)
	}

	// The writer inserts a key of the input, so the load must wait for it, and then comes second.
	committed := make(chan error, 1)
	if r.deletes {
		// A bad row with no key would fail the load.
		input = slices.DeleteFunc(input, func(row keyedRow) bool {
			return row[2][0] != 'V' && (row[0] == "NULL" || row[1] == "NULL")
		})
		input = append(input, r.reserved(holderKey, "u0"))
		s.exec(r.deleteAbsent(input))
	}
	if r.IntN(3) > 0 && !r.deletes {
		written := append(r.rows(3, false), keyedRow{contested[0], contested[1], "writer"})
		s.exec(r.insert("oracle", written, "'writer'", true))
		writer.exec("BEGIN;" + r.insert("t", written, "'writer'", true))
		go func() { committed <- writer.try(commitOnceAwaited) }()
	} else {
		committed <- nil
	}
	s.exec(r.insert("oracle", input, "NULL", r.updates))

	a := args{"mode": "insert_new", "key": r.key("k"), "workers": r.pick([]string{"1", "2"})}
	if r.updates {
		a["mode"] = "upsert"
	}
	if r.deletes {
		a["mode"] = "sync"
	}
	if r.tolerant {
		a["max_errors"] = "-1"
	}
	path := r.file(s.t, input)
	got := load(s, path, map[string]any{"chunk_size": 400}, a)
	if err := <-committed; err != nil || got.err != nil {
		s.t.Fatalf("%+v: writer: %v, load: %v", r, err, got.err)
	}
	if got.Loaded+got.Skipped+got.Rejected != len(input) {
		s.t.Fatalf("%+v: %d rows gave %+v", r, len(input), got)
	}
	shown := "(SELECT g, " + r.kind.shown + ", v, w FROM %s)"
	s.wantSame(fmt.Sprintf(shown, "t"), fmt.Sprintf(shown, "oracle"))

	switch r.IntN(3) {
	case 0:
		// Without the key's own index, ON CONFLICT finds none among the others, and nor may the load.
		s.exec("DROP INDEX t_key")
		wantError(s.t, s.try(r.insert("t", input[:1], "NULL", r.updates)), "42P10")
		wantError(s.t, load(s, path, map[string]any{}, a).err, "42P10", "A partial index, or one on an expression")
	case 1:
		if r.further == "" || r.deletes {
			return
		}
		// With no errors allowed, a new key with a value that the further index holds fails the load.
		for _, table := range []string{"t", "oracle"} {
			s.exec("DELETE FROM " + table + " WHERE k::text = " + cluster.Literal(contested[1]))
		}
		delete(a, "max_errors")
		clash := append(r.rows(3, false), r.reserved(contestedKey, "u0"))
		wantError(s.t, load(s, r.file(s.t, clash), map[string]any{}, a).err, "23505")
	default:
		return
	}
	s.wantSame(fmt.Sprintf(shown, "t"), fmt.Sprintf(shown, "oracle"))
}

func TestKeyedModesEqualOnConflict(t *testing.T) {
	for name, load := range bothLoaders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorkDatabase(t)
			writer := s.another()
			for seed := *keyedSeed; seed < *keyedSeed+*keyedRounds; seed++ {
				r := keyedRound{Rand: rand.New(rand.NewPCG(seed, 0)), kind: keyKinds[seed%uint64(len(keyKinds))]}
				if s.majorVersion() < 15 {
					r.kind.nulls = ""
				}
				r.grouped = r.IntN(2) == 0
				r.partitioned = r.grouped && r.IntN(2) == 0
				r.triggers = r.IntN(2) == 0
				r.updates = r.IntN(3) > 0
				r.tolerant = r.IntN(2) == 0
				r.asJSON = r.IntN(2) == 0
				r.further = r.pick(append([]string{""}, furtherIndexes...))
				r.decoy = r.pick(decoyIndexes)
				r.deletes = r.updates && r.IntN(3) == 0
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { r.run(s.in(t), writer.in(t), load) })
			}
		})
	}
}
