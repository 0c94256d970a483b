package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// args are the named arguments of a load, with values spelled as on the command line.
type args map[string]string

// flags spells a for the command line. Only compute differs, which a has as JSON.
func (a args) flags() (words []string) {
	for name, value := range a {
		var compute map[string]string
		if name != "compute" || json.Unmarshal([]byte(value), &compute) != nil {
			words = append(words, fmt.Sprintf("--%s=%s", strings.ReplaceAll(name, "_", "-"), value))
		}
		for column, expression := range compute {
			words = append(words, "--compute="+column+"="+expression)
		}
	}
	return words
}

// report is what any loader says of a load.
type report struct {
	Loaded       int `json:"rows_loaded"`
	Updated      int `json:"rows_updated"`
	Skipped      int `json:"rows_skipped"`
	Rejected     int `json:"rows_rejected"`
	Deleted      int `json:"rows_deleted"`
	Read         int `json:"rows_read"`
	Workers      int `json:"workers"`
	FilesSkipped int `json:"files_skipped"`
	// ByFile comes only from the client.
	ByFile []map[string]any `json:"by_file"`
	// rejects are spelled "line SQLSTATE column", in the order of the input.
	rejects []string
	err     error
}

// loader loads table t.
type loader func(s *session, source string, options map[string]any, a args) report

func sqlCall(source string, options map[string]any, a args) string {
	text, _ := json.Marshal(options)
	call := fmt.Sprintf("('t', %s, %s", cluster.Literal(source), cluster.Literal(string(text)))
	for _, name := range slices.Sorted(maps.Keys(a)) {
		value := a[name]
		if name == "key" {
			value = "{" + value + "}"
		}
		call += fmt.Sprintf(", %s => %s", name, cluster.Literal(value))
	}
	return call + ")"
}

func loadBySQL(s *session, source string, options map[string]any, a args) report {
	return s.lastReport(s.try("CALL pgchute.load" + sqlCall(source, options, a)))
}

func loadByCopy(s *session, source string, options map[string]any, a args) report {
	a = maps.Clone(a)
	delete(a, "workers")
	return s.lastReport(s.try("SELECT pgchute.copy" + sqlCall(source, options, a)))
}

func (s *session) lastReport(err error) (r report) {
	s.t.Helper()
	if r.err = err; err == nil {
		if err := json.Unmarshal([]byte(s.rows("SELECT to_json(l) FROM pgchute.last_load() l")[0]), &r); err != nil {
			s.t.Fatal(err)
		}
	}
	r.rejects = s.rows(`SELECT concat_ws(' ', line, sqlstate, column_name) FROM pgchute.rejects WHERE load_id = (SELECT id FROM pgchute.last_load()) ORDER BY file, line`)
	s.wantNothingLeft()
	return r
}

var logLine = regexp.MustCompile(`(?m)^.*?:\d+: file ".*?", line (\d+)(?:, column "(.*?)")?.* \(SQLSTATE (\w+)\)`)

func loadByClient(s *session, source string, options map[string]any, a args) (r report) {
	s.t.Helper()
	rejects := writeFile(s.t, "rejects", "")
	words := []string{"pgchute", "load", "--json", "--table", "t", "--rejects", rejects, source}
	for name, value := range options {
		words = append(words, fmt.Sprintf("--%s=%v", strings.ReplaceAll(name, "_", "-"), value))
	}
	words = append(words, a.flags()...)
	out, errs, status := s.runHere("", words...)
	var code struct{ Error struct{ Code string } }
	if json.Unmarshal([]byte(out), &r) != nil || json.Unmarshal([]byte(out), &code) != nil {
		s.t.Fatalf("status %d, output %q, errors %q", status, out, errs)
	}
	want := min(r.Rejected+r.FilesSkipped, 1) * 2
	if code.Error.Code != "" {
		want, r.err = 1, &pgconn.PgError{Code: code.Error.Code, Message: errs}
	}
	if status != want {
		s.t.Fatalf("status %d, want %d: %s%s", status, want, out, errs)
	}
	log, _ := os.ReadFile(rejects + ".log")
	for _, m := range logLine.FindAllStringSubmatch(string(log), -1) {
		r.rejects = append(r.rejects, strings.TrimSpace(m[1]+" "+m[3]+" "+m[2]))
	}
	s.await(noWorkers)
	return r
}
