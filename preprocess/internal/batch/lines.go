package batch

import "bytes"

// CountLines counts the line ends in data. LF, CRLF and CR are one each, and
// afterCR says that the byte before data was a CR.
func CountLines(data []byte, afterCR bool) int64 {
	n := bytes.Count(data, []byte{'\n'})
	if afterCR && len(data) > 0 && data[0] == '\n' {
		n--
	}
	for {
		i := bytes.IndexByte(data, '\r')
		if i < 0 {
			return int64(n)
		}
		if data = data[i+1:]; len(data) == 0 || data[0] != '\n' {
			n++
		}
	}
}
