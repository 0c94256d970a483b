package normalize

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// maxDimensions is PostgreSQL's limit for an array.
const maxDimensions = 6

// list turns a list as JSON or Python writes it into an array literal.
type list struct {
	rest cursor
	out  []byte
	elem *pgtype.Type
	// The server is not left to judge the shape: some versions reshape uneven literals without an error.
	dimensions int
	lengths    [maxDimensions]int
}

// appendList appends nothing unless all of value is such a list, and an array can have its shape.
func appendList(dst, value []byte, elem *pgtype.Type) []byte {
	l := list{rest: cursor(value), out: dst, elem: elem}
	l.rest.blanks()
	if elem.Name == "json" || elem.Name == "jsonb" {
		return appendDocuments(dst, l.rest)
	}
	if !l.takeList(0) {
		return dst
	}
	if l.rest.blanks(); len(l.rest) > 0 {
		return dst // as in [0:1]={a,b}
	}
	return l.out
}

// appendDocuments makes each item of a JSON list an element, whatever it holds.
func appendDocuments(dst, value []byte) []byte {
	var items []json.RawMessage
	if !hasPrefix(value, "[") || json.Unmarshal(value, &items) != nil {
		return dst
	}
	dst = append(dst, '{')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if string(item) == "null" {
			dst = append(dst, "NULL"...)
		} else {
			dst = appendElement(dst, string(item))
		}
	}
	return append(dst, '}')
}

func (l *list) takeList(depth int) bool {
	if depth == maxDimensions || !l.rest.accept('[') {
		return false
	}
	l.out = append(l.out, '{')
	length := 0
	for l.rest.blanks(); !l.rest.accept(']'); l.rest.blanks() {
		if length++; length > 1 {
			if !l.rest.accept(',') {
				return false
			}
			l.out = append(l.out, ',')
			l.rest.blanks()
		}
		if !l.takeItem(depth + 1) {
			return false
		}
	}
	even := l.lengths[depth] == 0 || l.lengths[depth] == length
	l.lengths[depth] = length
	l.out = append(l.out, '}')
	return even && (length > 0 || depth == 0)
}

func (l *list) takeItem(depth int) bool {
	first := l.rest.peek(0)
	if first == '[' {
		return l.takeList(depth)
	}
	if l.dimensions != 0 && l.dimensions != depth {
		return false
	}
	l.dimensions = depth
	if first == '"' || first == '\'' {
		text, ok := l.takeString()
		l.out = appendElement(l.out, text)
		return ok && !strings.Contains(text, "\x00")
	}
	word := l.rest.span(func(b byte) bool { return isLetter(b) || isDigit(b) || isSign(b) || b == '.' })
	_, isNumber := parseDecimal(word)
	switch {
	case string(word) == "null" || string(word) == "None":
		word = []byte("NULL")
	case isNumber && integerBits(*l.elem) > 0:
		if whole := wholeNumber(word, true); whole != nil {
			word = whole
		}
	case isNumber || isAnyWord(word, "true", "false"):
	case !isNumberType(*l.elem) || !isAnyWord(bytes.TrimPrefix(word, []byte("-")), "nan", "inf", "infinity"):
		return false
	}
	l.out = append(l.out, word...)
	return true
}

// takeString reads a string in either kind of quotes, with the escapes of JSON or of Python.
func (l *list) takeString() (string, bool) {
	quote, end := l.rest[0], 1
	for ; end < len(l.rest) && l.rest[end] != quote; end++ {
		if l.rest[end] == '\\' {
			end++
		}
	}
	if end >= len(l.rest) {
		return "", false
	}
	written := l.rest.take(end + 1)
	inner := written[1:end]
	if bytes.IndexByte(inner, '\\') < 0 {
		return string(inner), true
	}
	// Only JSON has surrogate pairs and \/. Its decoder turns half a pair into U+FFFD.
	var text string
	if json.Unmarshal(written, &text) == nil && !strings.Contains(text, "\uFFFD") {
		return text, true
	}
	var runes []rune
	for rest := string(inner); rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return "", false
		}
		runes, rest = append(runes, r), tail
	}
	return string(runes), true
}

func appendElement(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		if b == '"' || b == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}
