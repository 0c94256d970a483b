package jsonread

import "iter"

// span is a value in scanner.data that has been checked.
type span struct {
	start, end int
	marked     bool // as scanner.marked, for this value alone
}

// rescan returns the span of a value that has been checked before.
func (s *scanner) rescan(start int) span {
	s.marked = false
	var end int
	if s.data[start] == '"' {
		end = s.restOfString(start + 1)
	} else {
		end = s.value(start, 0)
	}
	return span{start, end, s.marked}
}

// nextItem moves from the opening bracket of a checked array or object, or
// from the end of one of its values, to the next item or the closing bracket.
func (s *scanner) nextItem(i int) (next int, ok bool) {
	i = skipBlanks(s.data, i)
	if c := s.data[i]; c != '}' && c != ']' {
		i = skipBlanks(s.data, i+1)
	}
	return i, s.data[i] != '}' && s.data[i] != ']'
}

// members yields the keys, as written between their quotes, and the values of a checked object.
func (s *scanner) members(start int) iter.Seq2[[]byte, span] {
	return func(yield func([]byte, span) bool) {
		for i, ok := s.nextItem(start); ok; {
			end, at := s.key(i)
			v := s.rescan(at)
			if !yield(s.data[i+1:end-1], v) {
				return
			}
			i, ok = s.nextItem(v.end)
		}
	}
}

// kindOf names the kind of value that starts with c.
func kindOf(c byte) string {
	switch c {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}
