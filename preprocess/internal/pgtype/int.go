package pgtype

import "math"

func encodeInt2(dst, src []byte) ([]byte, bool) {
	v, ok := parseInt(src)
	if !ok || v != int64(int16(v)) {
		return dst, false
	}
	return append(dst, 0, 0, 0, 2, byte(v>>8), byte(v)), true
}

func encodeInt4(dst, src []byte) ([]byte, bool) {
	v, ok := parseInt(src)
	if !ok || v != int64(int32(v)) {
		return dst, false
	}
	return appendField4(dst, uint32(v)), true
}

func encodeInt8(dst, src []byte) ([]byte, bool) {
	v, ok := parseInt(src)
	if !ok {
		return dst, false
	}
	return appendField8(dst, uint64(v)), true
}

// parseInt reads a decimal integer. Underscores and other bases need PostgreSQL 16.
func parseInt(src []byte) (int64, bool) {
	if cap(src) < 32 {
		return parseIntBytewise(src)
	}
	window := src[:32]
	minus := 0 // a number, since signs are too random to branch on
	if window[0] == '-' {
		minus = 1
	}
	var v, bad uint64
	switch n := len(src) - minus; {
	case uint(n-1) < 8:
		w := firstBytes(digitWord(window[minus:]), n)
		v, bad = digitValue(w), nonDigits(w)
	case uint(n-9) < 8:
		high, low := firstBytes(digitWord(window[minus:]), n-8), digitWord(src[len(src)-8:])
		v, bad = digitValue(high)*1e8+digitValue(low), nonDigits(high)|nonDigits(low)
	case uint(n-17) < 3:
		high := firstBytes(digitWord(window[minus:]), n-16)
		middle, low := digitWord(src[len(src)-16:]), digitWord(src[len(src)-8:])
		v = digitValue(high)*1e16 + digitValue(middle)*1e8 + digitValue(low)
		bad = nonDigits(high) | nonDigits(middle) | nonDigits(low) | v>>63
	default:
		bad = 1
	}
	if bad != 0 {
		return parseIntBytewise(src)
	}
	return (int64(v) ^ -int64(minus)) + int64(minus), true
}

func parseIntBytewise(src []byte) (int64, bool) {
	src, negative := cutSign(trim(src))
	for len(src) > 1 && src[0] == '0' {
		src = src[1:]
	}
	rest, v, count := cutDigits(src)
	if len(rest) > 0 || count == 0 || count > 19 {
		return 0, false
	}
	if negative {
		return -v, uint64(v) <= -math.MinInt64
	}
	return v, v >= 0
}
