package tests

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// lostFromJSON lists the values of one JSON text that another lacks or has changed, each with its path.
func lostFromJSON(t *testing.T, old, current string) []string {
	t.Helper()
	lost := missingFrom(jsonLeaves(t, current), jsonLeaves(t, old))
	if len(lost) == 0 {
		return nil
	}
	slices.Sort(lost)
	return lost
}

func jsonLeaves(t *testing.T, text string) []string {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in: %s", err, text)
	}
	return appendLeaves(nil, "", value)
}

// appendLeaves passes over nulls, which say no more than a missing key.
func appendLeaves(leaves []string, path string, value any) []string {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			leaves = appendLeaves(leaves, path+"."+key, member)
		}
	case []any:
		for i, element := range value {
			leaves = appendLeaves(leaves, fmt.Sprintf("%s[%d]", path, i), element)
		}
	default:
		leaves = append(leaves, fmt.Sprintf("%s = %#v", path, value))
	}
	return leaves
}

func TestLostJSONKeysAreNoticed(t *testing.T) {
	got := lostFromJSON(t, `{"a": [{"b": 1, "c": "x"}], "d": true}`, `{"a": [{"B": 1, "c": "y"}], "d": true, "e": 2}`)
	wantSameLines(t, "lost", got, []string{`.a[0].b = "1"`, `.a[0].c = "x"`})
}
