package options

import (
	"encoding/json"
	"strings"
	"testing"
)

func parseJSON(t *testing.T, text string) (Options, error) {
	t.Helper()
	var given map[string]any
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		t.Fatal(err)
	}
	return Parse(given)
}

func TestSpellings(t *testing.T) {
	for given, want := range map[string]string{
		`{"delimiter": "tab", "format": "CSV"}`:      `{"format":"csv","delimiter":"\t"}`,
		`{"header": "off", "quote": ""}`:             `{"quote":"","header":false}`,
		`{"header": null, "skip_lines": "2"}`:        `{"skip_lines":2}`,
		`{"fields": "a, b", "null_if": "a,b"}`:       `{"fields":["a","b"],"null_if":["a,b"]}`,
		`{"rename": ["a=b=c"]}`:                      `{"rename":{"a=b":"c"}}`,
		`{"chunk_size": "2 MB", "max_record": 1000}`: `{"chunk_size":2097152,"max_record":1000}`,
		`{"encoding": "windows-1252"}`:               `{"encoding":"WIN1252"}`,
		`{"columns": [], "fields": []}`:              `{}`,
	} {
		o, err := parseJSON(t, given)
		if got, _ := json.Marshal(o); err != nil || string(got) != want || o.Columns != nil && len(o.Columns) == 0 {
			t.Errorf("%s: got %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for given, want := range map[string]string{
		`{"delimeter": ";"}`:                 "did you mean delimiter",
		`{"tolerant": true}`:                 "unknown option",
		`{"format": "xml"}`:                  "one of csv, tsv",
		`{"header": "maybe"}`:                "true or false",
		`{"skip_lines": -1}`:                 "0 or more",
		`{"max_record": "2GB"}`:              "at most 1000MB",
		`{"quote": "ab"}`:                    "option quote",
		`{"delimiter": "\n"}`:                "option delimiter",
		`{"decimal": ",", "thousands": ","}`: "must differ",
		`{"thousands": ".", "decimal": "1"}`: "option decimal",
		`{"time_zone": "CET"}`:               "option time_zone",
		`{"copy_compatible": true}`:          "needs option format",
		`{"format": "csv", "root": "a"}`:     "JSON only",
	} {
		if _, err := parseJSON(t, given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", given, err, want)
		}
	}
}
