package jsonread

import "bytes"

// Boundary returns the first place in data to cut JSON lines or concatenated
// values, or -1. That is just past a line end with } before it and { after it,
// blanks aside. A string cannot hold a line end, and within a value a comma
// would come between the two, so data may start anywhere in the input.
func Boundary(data []byte) int {
	for i := 0; ; {
		skip := bytes.IndexByte(data[i:], '}')
		if skip < 0 {
			return -1
		}
		gap := i + skip + 1
		if i = skipBlanks(data, gap); peek(data, i) != '{' {
			continue
		}
		// The last line end of the gap cannot be half of a CRLF.
		if end := bytes.LastIndexAny(data[gap:i], "\r\n"); end >= 0 {
			return gap + end + 1
		}
	}
}
