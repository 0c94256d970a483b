package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fileCase is the case.json beside an input in cases/.
type fileCase struct {
	Table   string
	Setup   string
	Options map[string]any
	// A case has one of these: the rows of table t in any order; words of the error, after which the table is empty;
	// or, for an ambiguous file, words of such an error or else of a notice.
	Rows        [][]*string
	Error, Says []string
}

func TestCases(t *testing.T) {
	inputs, err := filepath.Glob("cases/*/input.*")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	db := newDatabase(t, "SET TimeZone = 'UTC'")
	for _, input := range inputs {
		var c fileCase
		if err := json.Unmarshal([]byte(readFile(t, filepath.Join(filepath.Dir(input), "case.json"))), &c); err != nil {
			t.Fatal(err)
		}
		name, path := filepath.Base(filepath.Dir(input)), writeFile(t, filepath.Base(input), readFile(t, input))
		forEachWay(t, db, name, func(db *session, load loadFunc) { c.check(db, path, load) })
	}
}

// loadFunc loads table t, and returns all that the user is told, without the file's name.
type loadFunc func(path string, options map[string]any) (said string, failed bool)

// way is one loader, with one chunk or with several.
type way struct {
	name    string
	load    func(s *session, path string, options map[string]any, workers int) (string, bool)
	workers int
}

var ways = []way{
	{"defaults", saidBySQL, 0}, {"parallel", saidBySQL, 2}, {"client", saidByClient, 0}, {"client-parallel", saidByClient, 2},
}

func forEachWay(t *testing.T, db *session, name string, test func(db *session, load loadFunc)) {
	for _, w := range ways {
		w.run(t, db, name, test)
	}
}

func (w way) run(t *testing.T, db *session, name string, test func(db *session, load loadFunc)) {
	t.Run(name+"/"+w.name, func(t *testing.T) {
		test(db.in(t), func(path string, given map[string]any) (string, bool) {
			options := map[string]any{}
			if w.workers > 0 {
				options["chunk_size"] = max(8, len(readFile(t, path))/5)
			}
			maps.Copy(options, given)
			said, failed := w.load(db.in(t), path, options, w.workers)
			return strings.ReplaceAll(said, path, ""), failed
		})
	})
}

func saidBySQL(s *session, path string, options map[string]any, workers int) (said string, failed bool) {
	given, _ := json.Marshal(options)
	if err := s.load("t", path, string(given), workers); err != nil {
		e := wantError(s.t, err, "")
		return strings.Join([]string{e.Message, e.Detail, e.Hint}, "\n"), true
	}
	return strings.Join(*s.notices, "\n"), false
}

func saidByClient(s *session, path string, options map[string]any, workers int) (said string, failed bool) {
	words := []string{"pgchute", "load", "--table", "t", path}
	if workers > 0 {
		words = append(words, fmt.Sprint("--workers=", workers))
	}
	for name, value := range options {
		words = appendFlags(words, "--"+strings.ReplaceAll(name, "_", "-")+"=", value)
	}
	_, said, status := s.runHere("", words...)
	return said, status != 0
}

// appendFlags spells an option's value as the command line takes it. Each word starts with front.
func appendFlags(words []string, front string, value any) []string {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			words = appendFlags(words, front, item)
		}
	case map[string]any:
		for key, item := range value {
			if _, isObject := item.(map[string]any); isObject {
				words = appendFlags(words, front+key+".", item)
			} else {
				words = appendFlags(words, front+key+"=", item)
			}
		}
	default:
		words = append(words, fmt.Sprint(front, value))
	}
	return words
}

func (c *fileCase) check(db *session, path string, load loadFunc) {
	t := db.t
	db.exec("DROP TABLE IF EXISTS t")
	if c.Setup != "" {
		db.rows(c.Setup)
	}
	db.exec("CREATE TABLE t (" + c.Table + ")")
	said, failed := load(path, c.Options)
	if c.Says == nil && failed != (c.Error != nil) {
		t.Fatalf("failed is %v, saying: %s", failed, said)
	}
	for _, word := range slices.Concat(c.Error, c.Says) {
		if !strings.Contains(said, word) {
			t.Errorf("%q is not in: %s", word, said)
		}
	}
	if failed {
		db.want("TABLE t")
	}
	if failed || c.Says != nil {
		return
	}
	var want []string
	for _, row := range c.Rows {
		values := make([]string, len(row))
		for i, value := range row {
			if values[i] = "<null>"; value != nil {
				values[i] = *value
			}
		}
		want = append(want, strings.Join(values, "|"))
	}
	if got := slices.Sorted(slices.Values(db.rows("TABLE t"))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
