package source

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// marks has UTF32LE first, because its mark starts with that of UTF16LE.
var marks = []struct{ encoding, bytes string }{
	{"UTF32LE", "\xff\xfe\x00\x00"},
	{"UTF32BE", "\x00\x00\xfe\xff"},
	{"UTF16LE", "\xff\xfe"},
	{"UTF16BE", "\xfe\xff"},
	{"UTF8", "\xef\xbb\xbf"},
	{"GB18030", "\x84\x31\x95\x33"},
}

// markOf returns the encoding and size of the byte order mark that starts head.
func markOf(head []byte) (encoding string, size int) {
	for _, m := range marks {
		if bytes.HasPrefix(head, []byte(m.bytes)) {
			return m.encoding, len(m.bytes)
		}
	}
	return "", 0
}

// chooseEncoding settles the encoding and the size of the BOM. c.Encoding is canonical or empty.
func chooseEncoding(head []byte, c Config) (encoding string, bom int, err error) {
	marked, size := markOf(head)
	needsOrder := c.Encoding == "UTF16" || c.Encoding == "UTF32"
	switch {
	case c.Raw && !needsOrder:
		return cmp.Or(c.Encoding, "UTF8"), 0, nil
	case marked == "" && needsOrder:
		encoding, err = byteOrder(head, c.Encoding)
		return encoding, 0, err
	case marked == "":
		return cmp.Or(c.Encoding, unmarkedUTF16(head), "UTF8"), 0, nil
	case marked == "UTF8" && c.Encoding == "SQL_ASCII":
		return c.Encoding, size, nil
	case !strings.HasPrefix(marked, c.Encoding):
		const conflict = "encoding is given as %s, but the file starts with the byte order mark of %s"
		return "", 0, fault.New(fault.BadOption, conflict, c.Encoding, marked).
			WithHint("Leave out option encoding, or set it to %s.", marked)
	case c.Raw:
		return marked, 0, nil
	}
	return marked, size, nil
}

// byteOrder completes UTF16 or UTF32 for content without a mark.
func byteOrder(head []byte, family string) (string, error) {
	little, big := asciiUnits(head, binary.LittleEndian), asciiUnits(head, binary.BigEndian)
	if family == "UTF32" {
		little, big = 0, 0
		for rest := head; len(rest) >= 4; rest = rest[4:] {
			if utf8.ValidRune(rune(binary.LittleEndian.Uint32(rest))) {
				little++
			}
			if utf8.ValidRune(rune(binary.BigEndian.Uint32(rest))) {
				big++
			}
		}
	}
	switch {
	case little > 4*big || len(head) == 0:
		return family + "LE", nil
	case big > 4*little:
		return family + "BE", nil
	}
	return "", fault.New(fault.BadOption, "cannot tell the byte order of %s without a byte order mark", family).
		WithHint("Set option encoding to %sLE or %[1]sBE.", family)
}

// unmarkedUTF16 names the UTF-16 in which head is mostly ASCII. That takes a
// NUL in every third byte or more, and always on the same side, which no
// loadable text in another encoding has.
func unmarkedUTF16(head []byte) string {
	const fewest = 3
	switch enough := max(fewest, len(head)/3); {
	case asciiUnits(head, binary.LittleEndian) >= enough:
		return "UTF16LE"
	case asciiUnits(head, binary.BigEndian) >= enough:
		return "UTF16BE"
	}
	return ""
}

// asciiUnits counts the 16-bit units that are ASCII text.
func asciiUnits(data []byte, order binary.ByteOrder) (n int) {
	for ; len(data) >= 2; data = data[2:] {
		if r := order.Uint16(data); ' ' <= r && r <= '~' || r == '\t' || r == '\n' || r == '\r' {
			n++
		}
	}
	return n
}
