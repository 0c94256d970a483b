package pgtype

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

func encodeBytea(dst, src []byte) ([]byte, bool) {
	start := len(dst)
	dst = openField(slices.Grow(dst, 8+len(src)))
	var ok bool
	if len(src) >= 2 && src[0] == '\\' && src[1] == 'x' {
		dst, ok = appendHex(dst, src[2:])
	} else {
		dst, ok = appendEscapedBytes(dst, src)
	}
	if !ok {
		return dst[:start], false
	}
	return closeField(dst, start)
}

// appendHex decodes pairs of hexadecimal digits with nothing between them.
func appendHex(dst, src []byte) ([]byte, bool) {
	var bad uint64
	for ; len(src) >= 8; src = src[8:] {
		w := binary.LittleEndian.Uint64(src)
		bad |= nonHex(w)
		dst = binary.LittleEndian.AppendUint32(dst, hexValue(w))
	}
	w := uint64('0' * eachByte)
	for _, c := range slices.Backward(src) {
		w = w<<8 | uint64(c)
	}
	dst = binary.LittleEndian.AppendUint32(dst, hexValue(w))[:len(dst)+len(src)/2]
	return dst, bad|nonHex(w) == 0 && len(src)%2 == 0
}

// appendEscapedBytes decodes the escape format. It declines characters outside
// ASCII, which the server would store in the database's encoding.
func appendEscapedBytes(dst, src []byte) ([]byte, bool) {
	for len(src) > 0 {
		switch c := src[0]; {
		case c >= utf8.RuneSelf:
			return dst, false
		case c != '\\':
			dst, src = append(dst, c), src[1:]
		case len(src) >= 2 && src[1] == '\\':
			dst, src = append(dst, c), src[2:]
		case len(src) >= 4 && src[1]-'0' < 4 && src[2]-'0' < 8 && src[3]-'0' < 8:
			dst, src = append(dst, src[1]&3<<6|src[2]&7<<3|src[3]&7), src[4:]
		default:
			return dst, false
		}
	}
	return dst, true
}
