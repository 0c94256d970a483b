package normalize

import (
	"bytes"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// Boolean returns what value means if it is among TrueValues or FalseValues. As with the server's
// own words, case and the blanks around it do not count.
func (r *Rules) Boolean(value []byte) (truth, found bool) {
	value = trim(value)
	matches := func(word string) bool { return bytes.EqualFold(value, []byte(word)) }
	if slices.ContainsFunc(r.TrueValues, matches) {
		return true, true
	}
	return false, slices.ContainsFunc(r.FalseValues, matches)
}

// blankIsWord reports whether an unquoted empty field, which would be NULL, is among the words for booleans.
func (r *Rules) blankIsWord() bool {
	_, found := r.Boolean(nil)
	return found && !r.JSON && r.NullMarker == ""
}

func (n *Normalizer) appendBoolean(dst, value []byte, kind batch.Kind) []byte {
	truth, found := n.rules.Boolean(value)
	switch {
	case !found || kind == batch.Typed && isLetter(value[0]): // JSON's own true and false
		return dst
	case truth:
		return append(dst, 't')
	}
	return append(dst, 'f')
}
