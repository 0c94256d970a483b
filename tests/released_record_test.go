package tests

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var recordGolden = flag.Bool("golden.record", false, "have each release that has no golden files write them")

// recordMissingGoldenFiles never replaces the files of a release.
func recordMissingGoldenFiles(t *testing.T) {
	built, err := builtReleases()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range built {
		if _, err := os.Stat(goldenPath(r.Release, "")); err == nil {
			continue
		}
		files := r.goldenFiles(t)
		if err := os.Mkdir(goldenPath(r.Release, ""), 0o755); err != nil {
			t.Fatal(err)
		}
		for name, content := range files {
			if err := os.WriteFile(goldenPath(r.Release, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// goldenFiles has the release store the samples, and returns the content of each golden file.
func (r builtRelease) goldenFiles(t *testing.T) map[string]string {
	s := r.startServer(t)
	asExtension(s)
	inputs := copySampleInputs(t)
	files := map[string]string{}
	for _, load := range sampleLoads {
		load.interrupt(s, inputs)
		files[load.table+".plan.json"] = s.storedPlan(load)
		files[load.table+".rows.jsonl"] = s.storedRows(load)
	}
	for _, load := range attachableLoads() {
		load.attach(s, inputs)
		files["attached.jsonl"] += s.storedScan("attached_"+load.table, load)
	}
	s.adoptOrders(inputs)
	files["attached.jsonl"] += s.storedScan("adopted", sampleNamed("orders"))

	placeholders := strings.NewReplacer(inputs, "@inputs@", s.server.Binary, "@program@")
	for name, content := range files {
		files[name] = placeholders.Replace(content)
	}
	return files
}

func (s *session) storedPlan(l sampleLoad) string {
	s.t.Helper()
	const query = "SELECT convert_from(decode(plan, 'base64'), 'UTF8') FROM pgchute._plans WHERE load_id = "
	var plan bytes.Buffer
	if err := json.Indent(&plan, []byte(s.rows(query + s.loadInto(l.table))[0]), "", " "); err != nil {
		s.t.Fatal(err)
	}
	return fileIdentity.ReplaceAllString(plan.String(), `${1}"@mtime@"${3}"@inode@"${4}"@device@"`) + "\n"
}

// storedRowsQuery takes a stored table, its column for the load, the load's id and the members to replace.
const storedRowsQuery = `
	SELECT jsonb_build_object('table', '%[1]s', 'row', to_jsonb(r) || '{"role": "@role@"}' || '%[4]s')
	FROM pgchute.%[1]s r WHERE %[2]s = %[3]s ORDER BY r`

func (s *session) storedRows(l sampleLoad) string {
	s.t.Helper()
	// With another incarnation, the load knows its table by name, as after a restore.
	const elsewhere = `{"incarnation": "elsewhere", "target_id": "1", "pid": 1,
		"started_at": "2000-01-01T00:00:00+00:00", "finished_at": "2000-01-01T00:00:01+00:00"}`
	var lines []string
	for _, stored := range []struct{ table, column, replaced string }{
		{"_history", "id", elsewhere},
		{"_plans", "load_id", `{"plan": "@plan@"}`},
		{"_ledger", "load_id", "{}"},
		{"_rejects", "load_id", "{}"},
	} {
		query := fmt.Sprintf(storedRowsQuery, stored.table, stored.column, s.loadInto(l.table), stored.replaced)
		lines = append(lines, s.rows(query)...)
	}
	lines = append(lines, s.rows("SELECT jsonb_build_object('ids', jsonb_agg(id ORDER BY id)) FROM "+l.table)...)
	return strings.Join(lines, "\n") + "\n"
}

// storedScanQuery takes an attached table, and the sample whose rows it has.
const storedScanQuery = `
	SELECT jsonb_build_object('name', '%[1]s', 'sample', '%[2]s', 'heading', bool_or(option_name = 'header'),
		'commands', jsonb_agg(option_value ORDER BY ftrelid) FILTER (WHERE option_name = 'program'))
	FROM pg_foreign_table, pg_options_to_table(ftoptions)
	WHERE ftrelid = '%[1]s'::regclass OR ftrelid IN (SELECT relid FROM pg_partition_tree('%[1]s'))`

func (s *session) storedScan(name string, l sampleLoad) string {
	s.t.Helper()
	return s.rows(fmt.Sprintf(storedScanQuery, name, l.table))[0] + "\n"
}
