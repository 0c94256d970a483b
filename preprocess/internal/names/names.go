// Package names matches the names in a file with the names of columns.
package names

import (
	"strings"
	"unicode"

	"github.com/xrash/smetrics"
)

// Fold reduces a name to its letters and digits, in lower case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Index finds columns by name.
type Index struct {
	exact, folded map[string]int
}

// NewIndex indexes columns by their position.
func NewIndex(columns []string) *Index {
	x := &Index{exact: make(map[string]int, len(columns)), folded: make(map[string]int, len(columns))}
	for i, name := range columns {
		x.exact[name] = i
		key := Fold(name)
		if _, taken := x.folded[key]; taken || key == "" {
			x.folded[key] = -1
		} else {
			x.folded[key] = i
		}
	}
	return x
}

// Find returns the column called name, or else the only one that differs from
// it just in case, spacing and punctuation. It returns -1 if there is neither.
func (x *Index) Find(name string) (column int, exact bool) {
	if i, ok := x.exact[name]; ok {
		return i, true
	}
	if i, ok := x.folded[Fold(name)]; ok {
		return i, false
	}
	return -1, false
}

// Nearest returns the candidate that name is most likely a slip for, or "" if none is near.
func Nearest(name string, candidates []string) string {
	best, score := "", -1.0
	for _, c := range candidates {
		if s := smetrics.JaroWinkler(Fold(name), Fold(c), 0.7, 4); s > score && isNear(Fold(name), Fold(c)) {
			best, score = c, s
		}
	}
	return best
}

// isNear reports whether one name is part of the other, or a few slips of the pen away from it.
func isNear(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) >= 3 && strings.Contains(b, a) || len(a) == 2 && (strings.HasPrefix(b, a) || strings.HasSuffix(b, a)) {
		return true
	}
	// A changed letter costs as much as two swapped ones.
	return len(b) <= 2*len(a) && smetrics.WagnerFischer(a, b, 1, 1, 2) <= max(len(b)/3, min(2, len(b)/2))
}
