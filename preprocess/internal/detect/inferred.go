package detect

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// This file keeps a header matched with the table that was inferred from it.

// inferredNames returns the columns that create_table makes of fields.
func inferredNames(fields []string, rename map[string]string) []string {
	if len(rename) > 0 {
		from := slices.Sorted(maps.Keys(rename))
		index := names.NewIndex(from)
		fields = slices.Clone(fields)
		for i, field := range fields {
			if at, _ := index.Find(field); at >= 0 && !isBlank(field) {
				fields[i] = rename[from[at]]
			}
		}
	}
	return infer.Names(fields)
}

// asInferred gives blank, repeated and overlong fields the names that
// create_table would, where the table has such columns.
func (t *Target) asInferred(fields []string) []string {
	fields, seen := slices.Clone(fields), map[string]bool{}
	for i, name := range inferredNames(fields, t.renames) {
		own, _ := t.find(fields[i])
		// A blank before a name does not keep it from finding the column of its twin.
		repeated := seen[fields[i]] || fields[i] != strings.TrimSpace(fields[i]) && strings.HasSuffix(name, "_")
		seen[fields[i]] = true
		if _, exact := t.index.Find(name); exact && (own < 0 || repeated) {
			fields[i] = name
		}
	}
	return fields
}

// countNames counts the fields that name a column. A field such as "-" would
// pass for column_1 in any row, and so counts only beside a real name.
func (t *Target) countNames(fields []string) int {
	var words, symbols int
	for i, name := range t.asInferred(fields) {
		if column, _ := t.find(name); column < 0 || isBlank(fields[i]) {
			continue
		}
		if name != fields[i] && names.Fold(fields[i]) == "" {
			symbols++
		} else {
			words++
		}
	}
	return words + symbols*score(words > 0)
}
