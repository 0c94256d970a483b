package tests

import (
	"encoding/json"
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
	// Either the rows of table t in any order, or words of the error's message.
	Rows  [][]*string
	Error []string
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
		t.Run(name+"/defaults", func(t *testing.T) { c.check(db.in(t), path, c.Options, 0) })
		t.Run(name+"/parallel", func(t *testing.T) {
			options := map[string]any{"chunk_size": 8}
			maps.Copy(options, c.Options)
			c.check(db.in(t), path, options, 2)
		})
	}
}

func (c *fileCase) check(db *session, path string, options map[string]any, workers int) {
	t := db.t
	db.exec("DROP TABLE IF EXISTS t")
	if c.Setup != "" {
		db.rows(c.Setup)
	}
	db.exec("CREATE TABLE t (" + c.Table + ")")
	given, _ := json.Marshal(options)
	if c.Error != nil {
		message := wantError(t, db.load("t", path, string(given), workers), "").Message
		for _, word := range c.Error {
			// The file's name must not be what supplies the word.
			if !strings.Contains(strings.ReplaceAll(message, path, ""), word) {
				t.Errorf("%q is not in: %s", word, message)
			}
		}
		db.want("TABLE t")
		return
	}
	db.mustLoad("t", path, string(given), workers)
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
