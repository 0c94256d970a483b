package tests

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
)

// optionsTable returns the cells of the first table under a heading of the reference page, without its header.
func optionsTable(t *testing.T, heading string) (rows [][]string) {
	t.Helper()
	_, section, _ := strings.Cut(readFile(t, "../docs/options.md"), "\n## "+heading+"\n")
	_, table, found := strings.Cut(section, "---|\n")
	if !found {
		t.Fatalf("no table under %q", heading)
	}
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	return rows
}

func codeSpans(cell string) (spans []string) {
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
		spans = append(spans, match[1])
	}
	return spans
}

func TestOptionsPageListsEveryOption(t *testing.T) {
	var got, want []string
	for _, row := range optionsTable(t, "Options") {
		got = append(got, fmt.Sprint(codeSpans(row[0]), codeSpans(row[1]), row[1] == "boolean"))
	}
	for _, spec := range preprocess.OptionSpecs() {
		want = append(want, fmt.Sprint([]string{spec.Name}, spec.Values, spec.Switch))
	}
	if !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func TestOptionsPageListsRealEncodings(t *testing.T) {
	for _, row := range optionsTable(t, "Encodings") {
		for _, name := range codeSpans(row[0]) {
			if _, err := preprocess.ParseOptions(map[string]any{"encoding": name}); (err != nil) != (row[1] == "Refused") {
				t.Errorf("%s is listed as %q, but gives %v", name, row[1], err)
			}
		}
	}
}

// Each limit is passed, and the refusal must give the page's figure.
func TestOptionsPageHasTheRealLimits(t *testing.T) {
	emit := func(name, content string) error {
		stream := preprocess.Stream{Out: io.Discard}
		return stream.Write([]string{writeFile(t, name, content)}, preprocess.Options{}, nil)
	}
	passes := map[string]func(n int) (words string, err error){
		"Record, by default": func(n int) (string, error) {
			return strconv.Itoa(n<<20) + " bytes", emit("a.csv", "1,\""+strings.Repeat("x", n<<20+1))
		},
		"Record, with the largest `max_record`": func(n int) (string, error) {
			_, err := preprocess.ParseOptions(map[string]any{"max_record": strconv.Itoa(n<<20 + 1)})
			return fmt.Sprintf("at most %dMB", n), err
		},
		"Fields in a record": func(n int) (string, error) {
			return fmt.Sprintf("than %d fields", n), emit("a.csv", strings.Repeat("1,", 2*n))
		},
		"Levels of JSON nesting": func(n int) (string, error) {
			return fmt.Sprintf("than %d levels", n), emit("a.json", strings.Repeat(`{"a":`, n+1))
		},
		"Different JSON keys, with no target": func(n int) (string, error) {
			var records strings.Builder
			for i := range n + 1 {
				fmt.Fprintf(&records, "{\"%d\":1}\n", i)
			}
			return fmt.Sprintf("than %d different keys", n), emit("a.json", records.String())
		},
		"Bytes of all constants": func(n int) (string, error) {
			_, err := preprocess.ParseOptions(map[string]any{"constants": "a=" + strings.Repeat("x", n+1)})
			return fmt.Sprintf("than %d bytes", n), err
		},
		"Bytes of a JSON value that `../` leads to": func(n int) (string, error) {
			path := writeFile(t, "a.json", `{"rows": [{}], "a": "`+strings.Repeat("x", n)+`"}`)
			options, _ := preprocess.ParseOptions(map[string]any{"root": "rows", "rename": "../a=a"})
			stream := preprocess.Stream{Out: io.Discard}
			return fmt.Sprintf("than %d bytes", n), stream.Write([]string{path}, options, nil)
		},
		"Decompression window": func(n int) (string, error) {
			const frameWithWindowOf1GiB = "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x"
			return fmt.Sprintf("than %d MiB", n), emit("a.zst", frameWithWindowOf1GiB)
		},
	}
	rows := optionsTable(t, "Limits")
	if len(rows) != len(passes) {
		t.Fatalf("the page has %d limits, and the test %d", len(rows), len(passes))
	}
	for _, row := range rows {
		n, err := strconv.Atoi(strings.TrimRight(strings.ReplaceAll(row[1], ",", ""), " MiB"))
		if err != nil || passes[row[0]] == nil {
			t.Fatalf("cannot check %q", row)
		}
		var refusal *preprocess.Error
		if words, err := passes[row[0]](n); !errors.As(err, &refusal) || !strings.Contains(refusal.Message, words) {
			t.Errorf("%s: got %v, want %q", row[0], err, words)
		}
	}
}
