package options

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Whitespace is the delimiter that stands for any run of spaces and tabs.
const Whitespace = "whitespace"

// spellDelimiter returns the delimiter that a word stands for, or escapes such as \t, \x01, \001 and \u00fe.
// Text that is not all escapes stands for itself.
func spellDelimiter(given string) (string, error) {
	switch strings.ToLower(given) {
	case "tab":
		return "\t", nil
	case Whitespace:
		return Whitespace, nil
	}
	var spelled []byte
	for rest := given; rest != ""; {
		if len(rest) < 2 || rest[0] != '\\' || !strings.Contains("txu0123", rest[1:2]) {
			return given, nil
		}
		r, isRune, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			return given, nil //nolint:nilerr // then it is no escape
		}
		if rest = tail; isRune {
			spelled = utf8.AppendRune(spelled, r)
		} else {
			spelled = append(spelled, byte(r))
		}
	}
	if !utf8.Valid(spelled) {
		return "", fault.New(fault.BadOption, "option delimiter must be text, and %s is not valid UTF-8", given).
			WithHint(`Write the character itself, or the likes of \u00fe, ` +
				`and name the file's encoding with option encoding.`)
	}
	return string(spelled), nil
}
