package source

import (
	"encoding/binary"
	"unicode/utf8"
)

// singleTable holds for each byte from 0x80 its UTF-8, and in the last place the length of that.
type singleTable [128][4]byte

func (c *charset) singleRune(b byte) rune {
	if r, ok := patched(c.patches, uint32(b)); ok {
		return r
	}
	if r := c.single.DecodeByte(b); r != utf8.RuneError {
		return r
	}
	return undefined
}

func (c *charset) singleTable() *singleTable {
	t := new(singleTable)
	for i := range t {
		t[i][3] = byte(putRune(t[i][:3], c.singleRune(byte(0x80+i))))
	}
	return t
}

func (t *singleTable) decode(dst, src []byte) (written, read int) {
	for read < len(src) {
		n := copyASCII(dst[written:], src[read:])
		written, read = written+n, read+n
		for ; read < len(src) && src[read] >= utf8.RuneSelf; read++ {
			entry := binary.LittleEndian.Uint32(t[src[read]&0x7F][:])
			binary.LittleEndian.PutUint32(dst[written:], entry)
			written += int(entry >> 24)
		}
	}
	return written, read
}
