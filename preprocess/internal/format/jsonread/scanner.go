package jsonread

import (
	"encoding/binary"
	"math/bits"
)

const (
	// maxDepth is how deep arrays and objects may nest within a record, and around the records.
	maxDepth = 10000
	// failed takes the place of an offset when the text is not JSON, or ends too soon.
	failed = -1
)

// What the scanner expected where it failed, in the words of the error message.
const (
	aValue       = "a value"
	aKey         = "a key in double quotes"
	aColon       = `":"`
	aDigit       = "a digit"
	aBlank       = "white space after the value"
	anEscape     = `one of " \ / b f n r t u after the backslash`
	aHexDigit    = `four hexadecimal digits after \u`
	moreString   = "the closing quote, or an escape for the control character"
	moreObject   = `"," or "}"`
	moreArray    = `"," or "]"`
	lessNesting  = "less nesting"
	closerOffset = '}' - '{' // also from '[' to ']'
)

// scanner checks JSON text. Its methods take the offset at which something
// starts, and return the offset just past it or failed.
type scanner struct {
	data []byte
	// marked is set, and never cleared, by a string with an escape and by a
	// number with a fraction or an exponent.
	marked bool

	at       int    // where the last failure was; len(data) if the text ran out
	expected string // what should have been there
	resume   int    // after a failure in a string, the start of the character at fault

	closers [maxDepth]byte
}

func (s *scanner) fail(at int, expected string) int {
	s.at, s.expected = at, expected
	return failed
}

// peek returns the byte at i, or past the end a NUL, which no rule accepts.
func peek(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func isBlank(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }
func isDigit(c byte) bool { return c-'0' <= 9 }

func skipBlanks(data []byte, i int) int {
	for uint(i) < uint(len(data)) && isBlank(data[i]) {
		i++
	}
	return i
}

func skipDigits(data []byte, i int) int {
	for uint(i) < uint(len(data)) && isDigit(data[i]) {
		i++
	}
	return i
}

// value scans any value that lies within outer arrays and objects of its record.
func (s *scanner) value(i, outer int) int {
	data, depth := s.data, outer
	for {
		switch c := peek(data, i); c {
		case '"':
			i = s.restOfString(i + 1)
		case '{', '[':
			if depth == maxDepth {
				return s.fail(i, lessNesting)
			}
			if i = skipBlanks(data, i+1); peek(data, i) == c+closerOffset {
				i++
				break
			}
			s.closers[depth] = c + closerOffset
			depth++
			if c == '{' {
				if _, i = s.key(i); i == failed {
					return failed
				}
			}
			continue
		default:
			i = s.bare(i)
		}
		if i == failed {
			return failed
		}
		for ; ; depth-- {
			if depth == outer {
				return i
			}
			if i = skipBlanks(data, i); peek(data, i) != s.closers[depth-1] {
				break
			}
			i++
		}
		closer := s.closers[depth-1]
		if peek(data, i) != ',' {
			return s.fail(i, commaOr(closer))
		}
		if i = skipBlanks(data, i+1); closer == '}' {
			if _, i = s.key(i); i == failed {
				return failed
			}
		}
	}
}

func commaOr(closer byte) string {
	if closer == '}' {
		return moreObject
	}
	return moreArray
}

// key scans a key and its colon. It returns the end of the key and the start of the value.
func (s *scanner) key(i int) (end, value int) {
	if peek(s.data, i) != '"' {
		return failed, s.fail(i, aKey)
	}
	if end = s.restOfString(i + 1); end == failed {
		return failed, failed
	}
	if i = skipBlanks(s.data, end); peek(s.data, i) != ':' {
		return failed, s.fail(i, aColon)
	}
	return end, skipBlanks(s.data, i+1)
}

// bare scans a number, true, false or null. A number may end with the data, so
// the caller must look at what follows.
func (s *scanner) bare(i int) int {
	data := s.data
	switch c := peek(data, i); {
	case isDigit(c):
	case c == '-':
		i++
	case c == 't':
		return s.word(i, "true")
	case c == 'f':
		return s.word(i, "false")
	case c == 'n':
		return s.word(i, "null")
	default:
		return s.fail(i, aValue)
	}
	switch c := peek(data, i); {
	case c == '0':
		i++
	case isDigit(c):
		i = skipDigits(data, i+1)
	default:
		return s.fail(i, aDigit)
	}
	if peek(data, i) == '.' {
		if !isDigit(peek(data, i+1)) {
			return s.fail(i+1, aDigit)
		}
		i, s.marked = skipDigits(data, i+2), true
	}
	if peek(data, i)|0x20 == 'e' {
		i++
		if c := peek(data, i); c == '+' || c == '-' {
			i++
		}
		if !isDigit(peek(data, i)) {
			return s.fail(i, aDigit)
		}
		i, s.marked = skipDigits(data, i+1), true
	}
	return i
}

func (s *scanner) word(i int, word string) int {
	for n := 1; n < len(word); n++ {
		if peek(s.data, i+n) != word[n] {
			return s.fail(i+n, word)
		}
	}
	return i + len(word)
}

// Each byte of a word holds one of these.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// restOfString scans from any character of a string to past its closing quote.
func (s *scanner) restOfString(i int) int {
	data := s.data
	for {
		for i+8 <= len(data) {
			// Flipping bit 1 turns the quote into 0x20 and leaves control characters
			// below it, so one subtraction finds both. A borrow can only mark
			// bytes after the first true one.
			w := binary.LittleEndian.Uint64(data[i : i+8 : i+8])
			stops := (((w ^ 2*ones) - 0x21*ones) | ((w ^ '\\'*ones) - ones)) &^ w & highs
			if stops != 0 {
				i += bits.TrailingZeros64(stops) >> 3
				break
			}
			i += 8
		}
		switch c := peek(data, i); {
		case c == '"':
			return i + 1
		case c == '\\':
			s.marked = true
			if unescaped[peek(data, i+1)] != 0 {
				i += 2
			} else if i = s.unicodeEscape(i); i == failed {
				return failed
			}
		case c < ' ':
			s.resume = i
			return s.fail(i, moreString)
		default:
			i++
		}
	}
}

func (s *scanner) unicodeEscape(i int) int {
	s.resume = i
	if peek(s.data, i+1) != 'u' {
		return s.fail(i+1, anEscape)
	}
	for n := i + 2; n < i+unicodeEscapeLen; n++ {
		if c := peek(s.data, n); !isDigit(c) && (c|0x20)-'a' > 5 {
			return s.fail(n, aHexDigit)
		}
	}
	return i + unicodeEscapeLen
}
