package pgtype

import "unsafe"

// isBlank reports white space. It leaves out \v and \f, which are too rare to
// follow through every version's parsers.
func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func trimLeft(src []byte) []byte {
	for len(src) > 0 && isBlank(src[0]) {
		src = src[1:]
	}
	return src
}

func trimRight(src []byte) []byte {
	for len(src) > 0 && isBlank(src[len(src)-1]) {
		src = src[:len(src)-1]
	}
	return src
}

func trim(src []byte) []byte { return trimRight(trimLeft(src)) }

// isWord reports whether src is word, which is lower-case letters, in any case.
func isWord(src []byte, word string) bool {
	if len(src) != len(word) {
		return false
	}
	for i, c := range src {
		if c|0x20 != word[i] {
			return false
		}
	}
	return true
}

// cutByte removes a leading c.
func cutByte(src []byte, c byte) (rest []byte, found bool) {
	if len(src) > 0 && src[0] == c {
		return src[1:], true
	}
	return src, false
}

// cutSign removes a leading plus or minus.
func cutSign(src []byte) (rest []byte, negative bool) {
	if len(src) > 0 && (src[0] == '-' || src[0] == '+') {
		return src[1:], src[0] == '-'
	}
	return src, false
}

// cutDigits removes the leading digits and counts them. Their value wraps
// around, so callers must bound the count.
func cutDigits(src []byte) (rest []byte, value int64, count int) {
	for count < len(src) && isDigit(src[count]) {
		value = value*10 + int64(src[count]-'0')
		count++
	}
	return src[count:], value, count
}

// twoDigits returns the value of src[0] and src[1], or 255 unless both are digits.
func twoDigits(src []byte) int64 {
	if len(src) < 2 || !isDigit(src[0]) || !isDigit(src[1]) {
		return 255
	}
	return int64(src[0]-'0')*10 + int64(src[1]-'0')
}

// borrow lends src, without copying it, to a parser that takes a string.
// Nothing that the parser keeps of it may outlive the encoder's call.
func borrow(src []byte) string { return unsafe.String(unsafe.SliceData(src), len(src)) }
