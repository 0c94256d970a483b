package source

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Encoder returns a function that appends text, as read from a file in the
// given encoding, in that encoding again. What was invalid stays invalid.
func Encoder(encoding string) func(dst, text []byte) []byte {
	c := findCharset(encoding)
	if c.verbatim {
		return func(dst, text []byte) []byte { return append(dst, text...) }
	}
	put := c.appendUnits
	if c.unit == 0 {
		put = c.codeAppender()
	}
	return func(dst, text []byte) []byte {
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			if text = text[size:]; r == utf8.RuneError && size == 1 {
				r = undefined
			}
			dst = put(dst, r)
		}
		return dst
	}
}

// appendUnits writes UTF-16 or UTF-32.
func (c *charset) appendUnits(dst []byte, r rune) []byte {
	var order binary.AppendByteOrder = binary.LittleEndian
	if strings.HasSuffix(c.name, "BE") {
		order = binary.BigEndian
	}
	if r == undefined {
		r = 0xDC00 // a lone surrogate
	}
	switch {
	case c.unit == 4:
		return order.AppendUint32(dst, uint32(r))
	case r > 0xFFFF:
		high, low := utf16.EncodeRune(r)
		return order.AppendUint16(order.AppendUint16(dst, uint16(high)), uint16(low))
	}
	return order.AppendUint16(dst, uint16(r))
}

// codeAppender inverts our own decoder, since the library's encoder does not know where PostgreSQL differs.
func (c *charset) codeAppender() func([]byte, rune) []byte {
	codes := map[rune][]byte{undefined: {badByte}}
	if c.single != nil {
		for b := 0x80; b <= 0xFF; b++ {
			codes[c.singleRune(byte(b))] = []byte{byte(b)}
		}
	} else {
		d := newMultiDecoder(c.multi)
		c.eachCode(func(code []byte) {
			if r := d.convert(code); codes[r] == nil {
				codes[r] = slices.Clone(code)
			}
		})
	}
	return func(dst []byte, r rune) []byte {
		if r >= 0 && r < utf8.RuneSelf {
			return append(dst, byte(r))
		}
		if codes[r] == nil && c.multi == &gb18030 { // beyond U+FFFF
			code, _ := c.multi.table.NewEncoder().Bytes([]byte(string(r)))
			return append(dst, code...)
		}
		return append(dst, codes[r]...)
	}
}

// eachCode visits the well-formed sequences of a multi-byte encoding, up to those for U+FFFF.
func (c *charset) eachCode(visit func(code []byte)) {
	try := func(code ...byte) {
		if c.multi.width(code) == len(code) {
			visit(code)
		}
	}
	for lead := 0x80; lead <= 0xFF; lead++ {
		try(byte(lead))
		for trail := range 0x100 {
			try(byte(lead), byte(trail))
			try(eucShift3, byte(lead), byte(trail))
			for last := byte('0'); lead <= 0x84 && last <= '9'; last++ {
				for second := byte('0'); second <= '9'; second++ {
					try(byte(lead), second, byte(trail), last)
				}
			}
		}
	}
}
