package delimited

import (
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// unescape returns the byte that rest, the input after an escape, stands for, and how much of rest that took.
func (r *Reader) unescape(rest []byte) (c byte, used int, err *fault.Error) {
	if len(rest) == 0 {
		return 0, 0, fault.New(fault.BadFormat, "the file ends with an escape character").
			WithHint("The file may be cut short. If backslashes are plain data in it, set option format to tsv or csv.")
	}
	c = rest[0]
	letters, meanings := "bfnrtv", "\b\f\n\r\t\v"
	if r.dialect.Format == MySQL {
		letters, meanings = "0bnrtZ", "\x00\b\n\r\t\x1a"
	}
	if i := strings.IndexByte(letters, c); i >= 0 {
		return meanings[i], 1, nil
	}
	switch {
	case r.dialect.Format == MySQL:
	case c == '.':
		return 0, 0, markerNotAlone()
	case c >= '0' && c <= '7':
		c, used = leadingNumber(rest, 8, 3)
		return c, used, nil
	case c == 'x':
		if value, digits := leadingNumber(rest[1:], 16, 2); digits > 0 {
			return value, 1 + digits, nil
		}
	}
	return c, 1, nil
}

func markerNotAlone() *fault.Error {
	return fault.New(fault.BadFormat, `the end-of-data marker \. is not alone on its line`).
		WithHint("If backslashes are plain data in this file, set option format to tsv.")
}

// leadingNumber reads up to most digits. Like COPY, it keeps the low byte.
func leadingNumber(src []byte, base, most int) (value byte, digits int) {
	for _, c := range src[:min(len(src), most)] {
		if c >= 'A' && c <= 'F' {
			c += 'a' - 'A'
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], c)
		if digit < 0 {
			break
		}
		value, digits = value*byte(base)+byte(digit), digits+1
	}
	return value, digits
}
