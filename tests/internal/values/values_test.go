package values

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCasesDependOnlyOnTheSeed(t *testing.T) {
	cases := Cases(1)
	if !reflect.DeepEqual(cases, Cases(1)) || reflect.DeepEqual(cases, Cases(2)) {
		t.Error("the seed does not decide the cases")
	}
}

func TestCasesKeepTheirContract(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range slices.Concat(Cases(1), ExtensionCases(1)) {
		if seen[c.Name] || len(c.Ordinary) < perCase || len(c.Odd) < perCase {
			t.Errorf("%s is repeated or short of values", c.Name)
		}
		seen[c.Name] = true
		for _, v := range slices.Concat(c.Ordinary, c.Odd) {
			if !utf8.ValidString(v) || strings.Contains(v, "\x00") {
				t.Errorf("%s: %q is not text", c.Name, v)
			}
		}
	}
}
