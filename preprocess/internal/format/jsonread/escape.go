package jsonread

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Everything in this file takes text that the scanner has accepted. A bad
// escape is one that PostgreSQL's text cannot hold: \u0000 or a lone surrogate.

const unicodeEscapeLen = len(`\u0000`)

// unescaped maps the letter of each two-byte escape to its meaning.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func hex4(src []byte) (r rune) {
	for _, c := range src[:4] {
		r = r<<4 | rune(c&0xF+c>>6*9)
	}
	return r
}

// decodeUnicode reads the \u escape, or the surrogate pair, at the start of src.
func decodeUnicode(src []byte) (r rune, size int, ok bool) {
	r = hex4(src[2:])
	if !utf16.IsSurrogate(r) {
		return r, unicodeEscapeLen, r != 0
	}
	if next := src[unicodeEscapeLen:]; len(next) >= unicodeEscapeLen && next[0] == '\\' && next[1] == 'u' {
		if pair := utf16.DecodeRune(r, hex4(next[2:])); pair != utf8.RuneError {
			return pair, 2 * unicodeEscapeLen, true
		}
	}
	return r, unicodeEscapeLen, false
}

// appendUnescaped appends the string that src, without its quotes, stands for.
// Bad escapes become U+FFFD, and bad is the offset of the first, or -1.
func appendUnescaped(dst, src []byte) (_ []byte, bad int) {
	// No escape is shorter than its meaning, so there is room to copy whole words.
	n := len(dst)
	dst = slices.Grow(dst, len(src))[:n+len(src)]
	bad = -1
	for i := 0; i < len(src); {
		if i+8 <= len(src) {
			w := binary.LittleEndian.Uint64(src[i : i+8 : i+8])
			binary.LittleEndian.PutUint64(dst[n:n+8:n+8], w)
			backslashes := ((w ^ '\\'*ones) - ones) &^ w & highs
			if backslashes == 0 {
				i, n = i+8, n+8
				continue
			}
			plain := bits.TrailingZeros64(backslashes) >> 3
			i, n = i+plain, n+plain
		} else if src[i] != '\\' {
			dst[n] = src[i]
			i, n = i+1, n+1
			continue
		}
		if c := unescaped[src[i+1]]; c != 0 {
			dst[n] = c
			i, n = i+2, n+1
			continue
		}
		r, size, ok := decodeUnicode(src[i:])
		if !ok {
			r = utf8.RuneError
			if bad < 0 {
				bad = i
			}
		}
		i, n = i+size, n+utf8.EncodeRune(dst[n:], r)
	}
	return dst[:n], bad
}

// keyName returns the name that a key, without its quotes, stands for.
func keyName(key []byte) string {
	if bytes.IndexByte(key, '\\') >= 0 {
		key, _ = appendUnescaped(nil, key)
	}
	return string(key)
}

// findBadEscape returns the offset of the first bad escape in JSON text, or -1.
func findBadEscape(src []byte, allowNUL bool) int {
	for i := 0; i < len(src); {
		if src[i] != '\\' {
			skip := bytes.IndexByte(src[i:], '\\')
			if skip < 0 {
				break
			}
			i += skip
		}
		if src[i+1] != 'u' {
			i += 2
			continue
		}
		r, size, ok := decodeUnicode(src[i:])
		if !ok && (r != 0 || !allowNUL) {
			return i
		}
		i += size
	}
	return -1
}

// appendMended appends JSON text with \ufffd in place of each bad escape.
func appendMended(dst, src []byte) []byte {
	for {
		bad := findBadEscape(src, false)
		if bad < 0 {
			return append(dst, src...)
		}
		dst = append(append(dst, src[:bad]...), `\ufffd`...)
		src = src[bad+unicodeEscapeLen:]
	}
}
