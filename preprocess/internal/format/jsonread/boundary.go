package jsonread

import "bytes"

// Boundary returns the first place in data to cut JSON lines or concatenated
// values, or -1. That is at a { which starts a line and has a } before it, blanks
// aside. A string cannot hold a line end, and within a value a comma would come
// between the two, so data may start anywhere in the input. Nor does it matter
// to such a line whether those above it are broken: see nextInLines.
func Boundary(data []byte) int {
	for i := 0; ; {
		skip := bytes.IndexByte(data[i:], '}')
		if skip < 0 {
			return -1
		}
		if i = skipBlanks(data, i+skip+1); peek(data, i) == '{' && isLineEnd(data[i-1]) {
			return i
		}
	}
}
