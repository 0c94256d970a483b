// Package expression finds the names by which an SQL expression may mean a field of the input.
//
// It only divides the text into tokens. Parsing is left to the server.
package expression

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Alias is the name of the input's row, as in input.price.
const Alias = "input"

// token matches the token at the start of a text, or only the opening of a block comment or a dollar quote.
// It is compiled on demand, since the sidecar starts for every chunk.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:` + strings.Join([]string{
		`\s+`, `--[^\r\n]*`, `/\*`, `::`, `=>`,
		`[eE]'(?:[^'\\]|\\.|'')*'`, `'(?:[^']|'')*'`, `"(?:[^"]|"")*"`,
		`\$(?:[\pL_][\pL\d_]*)?\$`,
		`\d[\w.]*`, `(?:\w|[^[:ascii:]])(?:[\w$]|[^[:ascii:]])*`, `.`,
	}, "|") + `)`)
})

// reserved are the key words that PostgreSQL never takes for a column, unless they are quoted.
var reserved = strings.Fields(`all and any array as asc asymmetric both case cast collate cross current_catalog
	current_date current_role current_schema current_time current_timestamp current_user default desc distinct else end
	except false fetch for from full group having ilike in inner intersect is isnull join lateral leading left like
	limit localtime localtimestamp natural not notnull null offset on only or order outer overlaps placing right select
	session_user similar some symmetric table then to trailing true union user using when where window with`)

// Names returns the identifiers in sql that stand where a column could, as the server spells them.
// Its error completes a sentence about sql, if that is not one expression.
func Names(sql string) (names []string, err error) {
	tokens, err := split(sql)
	if err == nil {
		err = checkSingle(tokens)
	}
	if err != nil {
		return nil, err
	}
	padded := slices.Concat([]string{"", ""}, tokens, []string{""})
	for i := 2; i < len(padded)-1; i++ {
		before, after := padded[i-1], padded[i+1]
		name := identifier(padded[i])
		if before == "." && isWord(padded[i]) {
			name = padded[i] // no word is reserved here
		}
		switch {
		case padded[i] == "user" && before != "." && before != "as":
			// A field of this name is far more likely to be meant, and nothing else would show the mistake.
			return nil, errors.New(`has the key word user: write "user" for a field, or current_user for the role`)
		case name == Alias && after == "." && i+2 < len(padded) && padded[i+2] == "*":
			return nil, errors.New("must name each field, and cannot take them all as input.*")
		case name == "" || slices.Contains(names, name):
		case before == "." && identifier(padded[i-2]) != Alias: // a column of another table
		case before == "::" || before == "as" || before == "collate": // a type, an alias or a collation
		case after == "(" || after == "." || after == "=>": // a function, a table or an argument
		case strings.HasPrefix(after, "'") && before != "time": // the type of a literal
		case before == "(" && padded[i-2] == "extract":
		default:
			names = append(names, name)
		}
	}
	return names, nil
}

// identifier returns the name that a token stands for, or "".
func identifier(token string) string {
	if name, quoted := strings.CutPrefix(token, `"`); quoted {
		return strings.ReplaceAll(strings.TrimSuffix(name, `"`), `""`, `"`)
	}
	if !isWord(token) || slices.Contains(reserved, token) {
		return ""
	}
	return token
}

func isWord(token string) bool {
	if token == "" || strings.HasSuffix(token, "'") {
		return false
	}
	first := token[0]
	return first == '_' || first >= 0x80 || 'a' <= first && first <= 'z' || 'A' <= first && first <= 'Z'
}

// split returns the tokens of sql but its blanks and comments. Words are in lower case, and strings are emptied.
func split(sql string) (tokens []string, err error) {
	for sql != "" {
		text := token().FindString(sql)
		sql = sql[len(text):]
		closed := true
		switch {
		case strings.TrimSpace(text) == "" || strings.HasPrefix(text, "--"):
		case text == "/*":
			sql, closed = skipComment(sql)
		case text == "'" || text == `"`:
			closed = false
		case len(text) > 1 && text[0] == '$':
			_, sql, closed = strings.Cut(sql, text)
			tokens = append(tokens, "''")
		case strings.HasSuffix(text, "'"):
			tokens = append(tokens, "''")
		case isWord(text):
			tokens = append(tokens, strings.Map(lowerASCII, text))
		default:
			tokens = append(tokens, text)
		}
		if !closed {
			return nil, errors.New("has a " + text + " that is never closed")
		}
	}
	return tokens, nil
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// skipComment returns what follows the block comment that sql is in. Such comments nest.
func skipComment(sql string) (rest string, closed bool) {
	for depth := 1; depth > 0; {
		switch {
		case sql == "":
			return "", false
		case strings.HasPrefix(sql, "/*"):
			depth++
			sql = sql[2:]
		case strings.HasPrefix(sql, "*/"):
			depth--
			sql = sql[2:]
		default:
			sql = sql[1:]
		}
	}
	return sql, true
}

// checkSingle refuses tokens that would be anything but one expression once they are put in parentheses.
func checkSingle(tokens []string) error {
	if len(tokens) == 0 {
		return errors.New("is empty")
	}
	unpaired := errors.New("has parentheses or brackets that do not pair up")
	depth := 0
	for _, token := range tokens {
		switch {
		case token == "(" || token == "[":
			depth++
		case token == ")" || token == "]":
			depth--
		case token == ";":
			return errors.New("must be one expression, with no semicolon")
		case token == "," && depth == 0:
			return errors.New("must be one expression, and not a list")
		}
		if depth < 0 {
			return unpaired
		}
	}
	if depth > 0 {
		return unpaired
	}
	return nil
}
