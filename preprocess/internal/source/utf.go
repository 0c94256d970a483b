package source

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
)

func unit16(src []byte, bigEndian bool) rune {
	if bigEndian {
		return rune(binary.BigEndian.Uint16(src))
	}
	return rune(binary.LittleEndian.Uint16(src))
}

func unit32(src []byte, bigEndian bool) rune {
	if bigEndian {
		return rune(binary.BigEndian.Uint32(src))
	}
	return rune(binary.LittleEndian.Uint32(src))
}

func decodeUTF16(dst, src []byte, bigEndian bool) (written, read int) {
	notASCII, shift := uint64(0xFF80FF80FF80FF80), 0
	if bigEndian {
		notASCII, shift = bits.ReverseBytes64(notASCII), 8
	}
	for read+2 <= len(src) {
		if read+8 <= len(src) {
			if word := binary.LittleEndian.Uint64(src[read:]); word&notASCII == 0 {
				word >>= shift    // 0d0c0b0a
				word |= word >> 8 // 0ddccbba
				binary.LittleEndian.PutUint32(dst[written:], uint32(word&0xFFFF|word>>16&0xFFFF0000))
				written, read = written+4, read+8
				continue
			}
		}
		r := unit16(src[read:], bigEndian)
		if r&0xFC00 == 0xD800 {
			if read+4 > len(src) {
				break
			}
			if low := unit16(src[read+2:], bigEndian); low&0xFC00 == 0xDC00 {
				r, read = utf16.DecodeRune(r, low), read+2
			}
		}
		written, read = written+putRune(dst[written:], r), read+2
	}
	return written, read
}

func decodeUTF32(dst, src []byte, bigEndian bool) (written, read int) {
	for ; read+4 <= len(src); read += 4 {
		written += putRune(dst[written:], unit32(src[read:], bigEndian))
	}
	return written, read
}
