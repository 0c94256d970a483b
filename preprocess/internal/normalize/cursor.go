package normalize

// cursor is the unread part of a value. Its methods consume what they match.
// To backtrack, keep a copy.
type cursor []byte

// peek returns the byte i places ahead, or 0 past the end.
func (c cursor) peek(i int) byte {
	if i < len(c) {
		return c[i]
	}
	return 0
}

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) accept(b byte) bool {
	if len(*c) == 0 || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

// acceptText matches s, unless s is empty.
func (c *cursor) acceptText(s string) bool {
	if s == "" || !hasPrefix(*c, s) {
		return false
	}
	*c = (*c)[len(s):]
	return true
}

// acceptWord matches a lower-case word in any case, unless a letter follows it.
func (c *cursor) acceptWord(word string) bool {
	if len(*c) < len(word) || !equalFold((*c)[:len(word)], word) || isLetter(c.peek(len(word))) {
		return false
	}
	*c = (*c)[len(word):]
	return true
}

func (c *cursor) span(in func(byte) bool) []byte {
	n := 0
	for n < len(*c) && in((*c)[n]) {
		n++
	}
	return c.take(n)
}

func (c *cursor) digits() []byte  { return c.span(isDigit) }
func (c *cursor) letters() []byte { return c.span(isLetter) }

// blanks skips white space and reports whether there was any. No-break spaces
// count, since Java and browsers write one before AM and PM.
func (c *cursor) blanks() bool {
	if b := c.peek(0); b > ' ' && b < 0x80 || b == 0 {
		return false
	}
	before := len(*c)
	for len(c.span(isSpace)) > 0 || c.acceptText(noBreakSpace) || c.acceptText(narrowNoBreakSpace) {
	}
	return len(*c) < before
}

func isDigit(b byte) bool   { return b-'0' < 10 }
func isLetter(b byte) bool  { return (b|0x20)-'a' < 26 }
func isCapital(b byte) bool { return b-'A' < 26 }
func isSign(b byte) bool    { return b == '+' || b == '-' }

// isSpace is the server's isspace.
func isSpace(b byte) bool { return b == ' ' || b-'\t' < 5 }

func hasPrefix(v []byte, s string) bool { return len(v) >= len(s) && string(v[:len(s)]) == s }
func hasSuffix(v []byte, s string) bool { return len(v) >= len(s) && string(v[len(v)-len(s):]) == s }

// equalFold compares v, in any ASCII case, with a lower-case string.
func equalFold(v []byte, lower string) bool {
	if len(v) != len(lower) {
		return false
	}
	for i, b := range v {
		if isLetter(b) {
			b |= 0x20
		}
		if b != lower[i] {
			return false
		}
	}
	return true
}

func isAnyWord(v []byte, words ...string) bool {
	for _, word := range words {
		if equalFold(v, word) {
			return true
		}
	}
	return false
}

// atoi returns the value of a few digits.
func atoi(digits []byte) int {
	n := 0
	for _, d := range digits {
		n = n*10 + int(d-'0')
	}
	return n
}

// appendTwo appends n, which is below 100, as two digits.
func appendTwo(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
