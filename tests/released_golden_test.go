package tests

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/tests/internal/cluster"
	"github.com/pgchute/pgchute/tests/internal/release"
)

// Each release has written these files to testdata/released/VERSION. They must never need a change.
//
//	TABLE.plan.json   the plan of a sampleLoad that was interrupted
//	TABLE.rows.jsonl  its rows of the stored tables, the ledger among them, and the ids that had committed
//	attached.jsonl    the commands of attached tables
//
// Words between @ signs stand for what depends on the machine.
func goldenPath(r release.Release, name string) string {
	return filepath.Join("testdata", "released", r.Version, name)
}

// goldenRow is a row of a stored table or, with no table, the ids that a load had committed.
type goldenRow struct {
	Table string          `json:"table,omitempty"`
	Row   json.RawMessage `json:"row,omitempty"`
	IDs   json.RawMessage `json:"ids,omitempty"`
}

// goldenScan is an attached table that has the expected rows of a sampleLoad.
type goldenScan struct {
	Name     string   `json:"name"`
	Sample   string   `json:"sample"`
	Heading  bool     `json:"heading"`
	Commands []string `json:"commands"`
}

// readGolden returns a golden file with the paths of this run.
func readGolden(t *testing.T, r release.Release, name, inputs string) string {
	t.Helper()
	text, err := os.ReadFile(goldenPath(r, name))
	if err != nil {
		t.Fatalf("%v; for a new release, run: go test ./tests -run TestGolden -golden.record", err)
	}
	return strings.NewReplacer("@inputs@", inputs, "@program@", server.Binary).Replace(string(text))
}

func decodeLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

// fileIdentity matches, in a plan, a file's path and the facts by which resume knows that it is unchanged.
var fileIdentity = regexp.MustCompile(
	`("path": "([^"]+)",\s*"size": \d+,\s*"mtime": )[^,]+(,\s*"inode": )[^,]+(,\s*"device": )[^,]+`)

// readGoldenPlan returns a plan that fits the files in inputs.
func readGoldenPlan(t *testing.T, r release.Release, l sampleLoad, inputs string) string {
	t.Helper()
	return fileIdentity.ReplaceAllStringFunc(readGolden(t, r, l.table+".plan.json", inputs), func(file string) string {
		info, err := os.Stat(fileIdentity.FindStringSubmatch(file)[2])
		if err != nil {
			t.Fatal(err)
		}
		stat := info.Sys().(*syscall.Stat_t)
		identity := fmt.Sprintf("${1}%d${3}%d${4}%d", info.ModTime().UnixNano(), stat.Ino, stat.Dev)
		return fileIdentity.ReplaceAllString(file, identity)
	})
}

// forEachGolden needs neither git nor the released binary, unless it is to record.
func forEachGolden(t *testing.T, test func(t *testing.T, r release.Release, inputs string)) {
	if *recordGolden {
		recordMissingGoldenFiles(t)
	}
	t.Parallel()
	for _, r := range release.All {
		t.Run(r.Version, func(t *testing.T) { test(t, r, copySampleInputs(t)) })
	}
}

func TestGoldenLoadsResume(t *testing.T) {
	forEachGolden(t, func(t *testing.T, r release.Release, inputs string) {
		s := newDatabase(t)
		for _, load := range sampleLoads {
			load.createTable(s)
			plan := readGoldenPlan(t, r, load, inputs)
			for _, row := range decodeLines[goldenRow](t, readGolden(t, r, load.table+".rows.jsonl", inputs)) {
				if row.Table == "" {
					s.insertCommitted(load, inputs, string(row.IDs))
				} else {
					s.insertStored(row, plan)
				}
			}
		}
		// The load of skip_loaded that follows each resume needs an id and a revision that are free.
		s.exec("SELECT setval('pgchute._load_id', max(id)) FROM pgchute._history")
		s.exec("SELECT setval('pgchute._revision', max(revision)) FROM pgchute._history")
		for _, load := range sampleLoads {
			load.wantResumed(s, inputs)
		}
	})
}

// insertCommitted puts in the table those expected rows whose ids are in a JSON array.
func (s *session) insertCommitted(l sampleLoad, inputs, ids string) {
	s.t.Helper()
	s.exec(fmt.Sprintf("COPY %s FROM %s (FORMAT csv, HEADER) WHERE to_jsonb(id) <@ %s",
		l.table, cluster.Literal(l.expected(inputs)), cluster.Literal(ids)))
}

// insertStored names only the columns that the release had, as its dump would.
func (s *session) insertStored(golden goldenRow, plan string) {
	s.t.Helper()
	row := strings.NewReplacer(
		"@role@", server.User,
		"@plan@", base64.StdEncoding.EncodeToString([]byte(plan)),
	).Replace(string(golden.Row))
	columns := s.rows("SELECT string_agg(quote_ident(k), ', ') FROM jsonb_object_keys(" + cluster.Literal(row) + ") k")
	const insert = "INSERT INTO pgchute.%[1]s (%[2]s) SELECT %[2]s FROM jsonb_populate_record(NULL::pgchute.%[1]s, $1)"
	s.exec(fmt.Sprintf(insert, golden.Table, columns[0]), row)
}

// A key that is no longer read need not change these few rows, but could change a user's.
func TestGoldenPlansAndChunksLoseNoKey(t *testing.T) {
	forEachGolden(t, func(t *testing.T, r release.Release, inputs string) {
		for _, load := range sampleLoads {
			wantRoundTrip(t, readGoldenPlan(t, r, load, inputs), &preprocess.Plan{})
			for _, row := range decodeLines[goldenRow](t, readGolden(t, r, load.table+".rows.jsonl", inputs)) {
				if row.Table == "_ledger" {
					entry := decodeLines[map[string]json.RawMessage](t, string(row.Row))[0]
					wantRoundTrip(t, string(entry["chunk"]), &preprocess.Chunk{})
				}
			}
		}
	})
}

func wantRoundTrip(t *testing.T, stored string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(stored), into); err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(into)
	if err != nil {
		t.Fatal(err)
	}
	if lost := lostFromJSON(t, stored, string(written)); lost != nil {
		t.Errorf("%T has lost:\n%s", into, strings.Join(lost, "\n"))
	}
}

func TestGoldenAttachedCommandsGiveTheirRows(t *testing.T) {
	forEachGolden(t, func(t *testing.T, r release.Release, inputs string) {
		s := createDatabase(t, "")
		for _, scan := range decodeLines[goldenScan](t, readGolden(t, r, "attached.jsonl", inputs)) {
			load := sampleNamed(scan.Sample)
			s.exec(fmt.Sprintf("CREATE TABLE %s (%s); SET TimeZone = '%s'", scan.Name, load.columns, load.timeZone))
			for _, command := range scan.Commands {
				output := bytes.NewBufferString(s.mustRun("", "sh", "-c", command))
				if scan.Heading {
					heading, _ := output.ReadString('\n')
					s.want(`SELECT string_agg(attname, E'\t' ORDER BY attnum) || E'\n' FROM pg_attribute
						WHERE attnum > 0 AND attrelid = '`+scan.Name+"'::regclass", heading)
				}
				if err := s.copyIn(scan.Name, "text", output); err != nil {
					t.Fatalf("%s: %s", command, cluster.Explain(err))
				}
			}
			s.wantAsCopy(scan.Name, load.expected(inputs))
		}
	})
}
