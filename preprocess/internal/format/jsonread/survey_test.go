package jsonread

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

func TestKeys(t *testing.T) {
	input := `{"d":[{"b":1,"a":null},{"\u0062":"x","c":[{"z":1}]},{"c":{},"e":true},{"cut":1`
	got, err := Keys(strings.NewReader(input), Config{Root: "d", DropTail: true})
	want := []Key{{Name: "b", Number: true, String: true}, {Name: "a"}, {Name: "c", Array: true, Object: true}, {Name: "e", Bool: true}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestKeysRefuses(t *testing.T) {
	var many strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&many, "{\"k%d\":1}\n", i)
	}
	for _, c := range []struct {
		input, hint string
		line        int64
	}{
		{"{}\n[]", "option json_column", 2},
		{"{}\n\n{", "option partial_tail", 3},
		{many.String(), "option json_column", maxKeys + 1},
	} {
		_, err := Keys(strings.NewReader(c.input), Config{})
		if err == nil || fault.From(err).Line != c.line || !strings.Contains(fault.From(err).Hint, c.hint) {
			t.Errorf("%.20q: got %v", c.input, err)
		}
	}
}

func TestUsedColumns(t *testing.T) {
	config := Config{Columns: columns("a, b, c, doc"), Rename: renames{"u.v": "c"}, Whole: "doc", DropTail: true}
	for _, c := range []struct {
		name, input string
		wanted      []int
		used        []bool // nil for an error
	}{
		{"nothing wanted", "?", nil, []bool{false, false, false, true}},
		{"stops when all are seen", `{"A":null} {"u":{"v":1}} ?`, []int{2, 0}, []bool{true, false, true, true}},
		{"never used", `{"u":{"b":1}} 5 {"b":1`, []int{1, 2}, []bool{false, false, false, true}},
		{"bad input", `{} ?`, []int{1}, nil},
	} {
		used, err := UsedColumns(strings.NewReader(c.input), config, c.wanted)
		if !slices.Equal(used, c.used) || (err != nil) != (c.used == nil) {
			t.Errorf("%s: got %v, %v", c.name, used, err)
		}
	}
}
