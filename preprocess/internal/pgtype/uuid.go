package pgtype

import (
	"encoding/binary"
	"slices"
)

// encodeUUID takes the usual four hyphens or none, in braces or not. The
// server allows no blanks around a uuid.
func encodeUUID(dst, src []byte) ([]byte, bool) {
	if len(src) > 2 && src[0] == '{' && src[len(src)-1] == '}' {
		src = src[1 : len(src)-1]
	}
	le := binary.LittleEndian
	var a, b, c, d uint64
	switch {
	case len(src) == 36 && src[8] == '-' && src[13] == '-' && src[18] == '-' && src[23] == '-':
		a, d = le.Uint64(src), le.Uint64(src[28:])
		b = uint64(le.Uint32(src[9:])) | uint64(le.Uint32(src[14:]))<<32
		c = uint64(le.Uint32(src[19:])) | uint64(le.Uint32(src[24:]))<<32
	case len(src) == 32:
		a, b, c, d = le.Uint64(src), le.Uint64(src[8:]), le.Uint64(src[16:]), le.Uint64(src[24:])
	default:
		return dst, false
	}
	if nonHex(a)|nonHex(b)|nonHex(c)|nonHex(d) != 0 {
		return dst, false
	}
	start := len(dst)
	dst = slices.Grow(dst, 20)[:start+20]
	out := (*[20]byte)(dst[start:])
	binary.BigEndian.PutUint32(out[:], 16)
	le.PutUint32(out[4:], hexValue(a))
	le.PutUint32(out[8:], hexValue(b))
	le.PutUint32(out[12:], hexValue(c))
	le.PutUint32(out[16:], hexValue(d))
	return dst, true
}
