package source

import (
	"bytes"
	"unicode/utf8"
)

// Encoder returns a function that appends text, as read from a file in the
// given encoding, in that encoding again. What was invalid stays invalid.
func Encoder(encoding string) func(dst, text []byte) []byte {
	c := findCharset(encoding)
	if c.verbatim {
		return func(dst, text []byte) []byte { return append(dst, text...) }
	}
	library, d := c.table.NewEncoder(), c.newDecoder()
	return func(dst, text []byte) []byte {
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			code := c.codeOf(r)
			if r == utf8.RuneError && size == 1 {
				code = d.invalidCode(text[0])
			} else if code == nil {
				// x/text has every other character that we decode.
				n, _, _ := library.Transform(d.scratch[:], text[:size], true)
				code = d.scratch[:n]
			}
			dst, text = append(dst, code...), text[size:]
		}
		return dst
	}
}

// invalidCode returns a sequence that is invalid whatever follows it. If b alone is one, it returns that.
func (d *decoder) invalidCode(b byte) []byte {
	if d.unit > 1 {
		return bytes.Repeat([]byte{0xDC}, d.unit) // in either byte order, a lone surrogate or beyond Unicode
	}
	// Try b, and then each byte from 0xFF down.
	for code, other := []byte{b}, byte(0xFF); other >= utf8.RuneSelf; code[0], other = other, other-1 {
		if r, _ := d.next(code); r == undefined && d.width(code) == 1 {
			return code
		}
	}
	return []byte{badByte}
}

// CanEncode reports whether a database in the given encoding, named as the
// server names it, can hold r. Where we have no table it says yes, which
// leaves the server to judge.
func CanEncode(encoding string, r rune) bool {
	if r < utf8.RuneSelf {
		return true
	}
	c := findCharset(encoding)
	if c == nil || c.table == nil || c.hidesASCII {
		return true
	}
	// EUC_JP stores a broken bar as the code that reads back as U+FFE4.
	return c.codeOf(r) != nil || r == '¦' && encoding == "EUC_JP"
}

// codeOf returns the first code of up to three bytes that decodes to r, or nil. It leaves out UTF-16 and UTF-32.
// The list comes from our decoder, since x/text's encoders do not know where PostgreSQL differs.
func (c *charset) codeOf(r rune) []byte {
	if c.unit > 1 || r > 0xFFFF {
		return nil
	}
	c.once.Do(c.listCodes)
	return c.codes[r]
}

func (c *charset) listCodes() {
	c.codes = make([][]byte, 0x10000)
	d := c.newDecoder()
	add := func(code []byte) {
		r, width := d.next(code)
		if width == len(code) && r != undefined && r <= 0xFFFF && c.codes[r] == nil {
			c.codes[r] = bytes.Clone(code)
		}
	}
	code := []byte{eucShift3, 0, 0}
	for lead := range 0x100 {
		code[1] = byte(lead)
		if d.width(code[1:2]) == 1 {
			add(code[1:2])
			continue
		}
		for trail := range 0x100 {
			code[2] = byte(trail)
			add(code[1:])
			add(code)
		}
	}
}
