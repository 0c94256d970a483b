package pgtype

import (
	"encoding/binary"
	"math/bits"
)

// This file works on eight characters at once. A word holds the first of them
// in its lowest byte; in a digit word, '0' to '9' have become 0 to 9.

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

var pow10 = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// digitWord loads src[:8].
func digitWord(src []byte) uint64 { return binary.LittleEndian.Uint64(src) ^ '0'*eachByte }

// nonDigits sets the high bit of the first byte of a digit word that is no
// digit. The bytes after that one are unreliable.
func nonDigits(w uint64) uint64 { return (w + 0x76*eachByte | w) & highBits }

// leadingDigits counts the digits that a digit word starts with.
func leadingDigits(w uint64) int { return bits.TrailingZeros64(nonDigits(w)) >> 3 }

// countDigits counts the digits that src starts with.
func countDigits(src []byte) int {
	n := 0
	for ; n < len(src) && n+8 <= cap(src); n += 8 {
		if found := leadingDigits(digitWord(src[n : n+8])); found < 8 {
			return min(n+found, len(src))
		}
	}
	for n < len(src) && isDigit(src[n]) {
		n++
	}
	return min(n, len(src))
}

// firstBytes drops all but the first n bytes, 1 to 8, and pads them on the left with zeros.
func firstBytes(w uint64, n int) uint64 { return w << (uint(64-8*n) & 63) }

// digitPairs turns eight digits into four 16-bit numbers below 100.
func digitPairs(w uint64) uint64 { return (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff }

// digitQuads turns eight digits into two 32-bit numbers below 10,000.
func digitQuads(w uint64) uint64 { return (digitPairs(w) * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff }

// digitValue turns eight digits into their number.
func digitValue(w uint64) uint64 { return digitQuads(w) * (10000<<32 + 1) >> 32 }

// nonHex is zero when a word holds only hexadecimal characters. Adding
// 0x80-c to an ASCII byte sets its high bit when the byte is at least c.
func nonHex(w uint64) uint64 {
	lower := w | 0x20*eachByte
	digit := (w + (0x80-'0')*eachByte) &^ (w + (0x7f-'9')*eachByte)
	letter := (lower + (0x80-'a')*eachByte) &^ (lower + (0x7f-'f')*eachByte)
	return (w | ^(digit | letter)) & highBits
}

// hexValue turns eight hexadecimal characters into four bytes, the first lowest.
func hexValue(w uint64) uint32 {
	w = w&(0x0f*eachByte) + 9*(w>>6&eachByte)
	w = (w<<4 | w>>8) & 0x00ff00ff00ff00ff
	w = (w | w>>8) & 0x0000ffff0000ffff
	return uint32(w | w>>16)
}
