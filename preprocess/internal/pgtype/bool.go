package pgtype

import "encoding/binary"

// boolLetters holds 1 for the one-character spellings of false and 2 for those of true.
var boolLetters = [256]byte{
	'0': 1, 'f': 1, 'F': 1, 'n': 1, 'N': 1,
	'1': 2, 't': 2, 'T': 2, 'y': 2, 'Y': 2,
}

// boolWords holds the last four letters of false and of true.
var boolWords = [2]uint32{'a' | 'l'<<8 | 's'<<16 | 'e'<<24, 't' | 'r'<<8 | 'u'<<16 | 'e'<<24}

func encodeBool(dst, src []byte) ([]byte, bool) {
	// The length tells true from false without a branch, which would be unpredictable.
	if v := 5 - len(src); uint(v) <= 1 {
		if binary.LittleEndian.Uint32(src[len(src)-4:])|0x20*0x01010101 == boolWords[v] && src[0]|0x20 == "ft"[v] {
			return append(dst, 0, 0, 0, 1, byte(v)), true
		}
	}
	if len(src) != 1 {
		src = trim(src)
	}
	var code byte
	switch {
	case len(src) == 1:
		code = boolLetters[src[0]]
	case isWord(src, "true"), isWord(src, "yes"), isWord(src, "on"):
		code = 2
	case isWord(src, "false"), isWord(src, "no"), isWord(src, "off"):
		code = 1
	}
	if code == 0 {
		return dst, false
	}
	return append(dst, 0, 0, 0, 1, code-1), true
}
