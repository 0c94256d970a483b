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

func TestDelimiterSpellings(t *testing.T) {
	for given, want := range map[string]string{
		`\x01`: "\x01", `\001`: "\x01", `\x1F\t`: "\x1f\t", `\u00fe`: "þ", `\xc3\xbe`: "þ", "WhiteSpace": Whitespace,
		`\`: `\`, `\\`: `\\`, `\x`: `\x`, `\1`: `\1`, `|\t`: `|\t`,
	} {
		if o, err := Parse(map[string]any{"delimiter": given}); err != nil || o.Delimiter != want {
			t.Errorf("%s: got %q, %v; want %q", given, o.Delimiter, err, want)
		}
	}
}

func TestAColumnOverridesTheFile(t *testing.T) {
	o, err := parseJSON(t, `{"trim": true, "null_if": "NA", "date_format": "YYMMDD", "column_options":
		["a.trim=false", "a.null-if=x=y", "a.null_if=z", "a.epoch=s",
		"{\"b\": {\"date_format\": \"\", \"null_if\": []}}"]}`)
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range map[string]string{
		"a": `{"null_if":["x=y","z"],"epoch":"s"}`,
		"b": `{"trim":true}`,
		"c": `{"null_if":["NA"],"trim":true,"date_format":"YYMMDD"}`,
	} {
		own := *o.ForColumn(column)
		own.ColumnOptions = nil
		if got, _ := json.Marshal(own); string(got) != want {
			t.Errorf("%s: got %s, want %s", column, got, want)
		}
	}
}

func TestContradictions(t *testing.T) {
	for _, c := range [][2]string{
		{`{"delimiter": "\\xfe"}`, "not valid UTF-8"},
		{`{"delimiter": "\\x0a"}`, "no line end"},
		{`{"delimiter": "whitespace", "format": "csv", "copy_compatible": true}`, "one byte"},
		{`{"skip_after_header": 1, "header": false}`, "needs a header"},
		{`{"flatten": true, "format": "csv"}`, "JSON only"},
		{`{"year_pivot": 50}`, "such as 1930"},
		{`{"true_values": "Ja", "false_values": "ja"}`, "in common"},
		{`{"null_if": "-", "column_options": {"a": {"false_values": "-"}}}`, `for column "a": option null_if`},
		{`{"date_format": "YYMMDD", "date_order": "dmy"}`, "cannot go with"},
		{`{"date_format": "%Y-%m-%d"}`, "strftime"},
		{`{"date_format": "yyyy-MM-dd HH24:mm"}`, "minutes are MI"},
		{`{"date_format": "YYYY-MM-DD HH:MI"}`, "HH24"},
		{`{"date_format": "YYYY-MM-DDTHH24"}`, `from "H24" on`},
		{`{"date_format": "DD/MM"}`, "no year"},
		{`{"date_format": "FMDDMMYYYY"}`, "has FM"},
		{`{"column_options": {"a": {"nul_if": "x"}}}`, "did you mean null_if"},
		{`{"column_options": {"a": {"delimiter": ";"}}}`, "not for a single column"},
		{`{"column_options": {"a": {"trim": "maybe"}}}`, "true or false"},
		{`{"column_options": {"a": "trim"}}`, "an object such as"},
		{`{"constants": ["a=1", "a=2"]}`, "once"},
		{`{"constants": {"a": 1}, "file_column": "A"}`, "both fill"},
		{`{"types": {"a": "int, b int"}}`, "not the name of a type"},
		{`{"types": {"a": "int default 1"}}`, "not the name of a type"},
		{`{"types": {"a": "\"a\" \"b\""}}`, "not the name of a type"},
		{`{"types": {"a": ""}}`, "not the name of a type"},
	} {
		if _, err := parseJSON(t, c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}
