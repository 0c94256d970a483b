package pgtype

import (
	"math"
	"strconv"
)

// The NaNs have the bits that the server gives to the text "NaN"; math.NaN has others.
var (
	float4NonFinite = [...]uint32{notANumber: 0x7fc << 20, plusInfinity: 0x7f8 << 20, minusInfinity: 0xff8 << 20}
	float8NonFinite = [...]uint64{notANumber: 0x7ff8 << 48, plusInfinity: 0x7ff << 52, minusInfinity: 0xfff << 52}
)

func encodeFloat4(dst, src []byte) ([]byte, bool) {
	if v, ok := parseFloat4(src); ok {
		return appendField4(dst, v), true
	}
	if kind := parseNonFinite(trim(src)); kind != finite {
		return appendField4(dst, float4NonFinite[kind]), true
	}
	return dst, false
}

// parseFloat4 returns the bits of a finite float4.
func parseFloat4(src []byte) (uint32, bool) {
	src = trim(src)
	if digits, exponent, minus, ok := scanFloat(src); ok {
		if v, ok := nearestFloat(digits, exponent, 23, 127); ok {
			return uint32(v | minus<<31), true
		}
	}
	v, ok := parseAnyFloat(src, 32)
	return math.Float32bits(float32(v)), ok
}

func encodeFloat8(dst, src []byte) ([]byte, bool) {
	if digits, exponent, minus, ok := scanFloat(src); ok {
		// Clinger's case: both operands are exact, so the division rounds once.
		// It holds up to 2^53, but full-precision columns straddle that bound
		// and would make the branch unpredictable.
		if digits < 1e14 && uint(-exponent) < uint(len(pow10)) {
			v := float64(int64(digits)) / float64(int64(pow10[-exponent]))
			return appendField8(dst, math.Float64bits(v)|minus<<63), true
		}
		if v, ok := nearestFloat(digits, exponent, 52, 1023); ok {
			return appendField8(dst, v|minus<<63), true
		}
	}
	src = trim(src)
	if v, ok := parseAnyFloat(src, 64); ok {
		return appendField8(dst, math.Float64bits(v)), true
	}
	if kind := parseNonFinite(src); kind != finite {
		return appendField8(dst, float8NonFinite[kind]), true
	}
	return dst, false
}

// scanFloat reads the usual spellings, with up to 19 significant digits, as
// digits * 10^exponent. minus is 1 for a negative number.
//
// It first supposes a short whole part and a fraction that runs to the end.
// The fraction's words are then at known places, and none waits for another.
func scanFloat(src []byte) (digits uint64, exponent int, minus uint64, ok bool) {
	if len(src) == 0 || len(src) > 31 || cap(src) < 40 {
		return 0, 0, 0, false
	}
	window := src[:40]
	if window[0] == '-' {
		minus = 1
	}
	whole := digitWord(window[minus:])
	count := leadingDigits(whole)
	point := int(minus) + count
	n := len(src) - point - 1
	if count == 0 || n < 1 || count+n > 19 || window[point] != '.' {
		return scanFloatRuns(src, minus)
	}
	first := firstBytes(digitWord(window[point+1:]), (n-1)&7+1)
	fraction, bad := digitValue(first), nonDigits(first)
	if n > 16 {
		w := digitWord(window[(len(src)-16)&31:])
		fraction, bad = fraction*1e8+digitValue(w), bad|nonDigits(w)
	}
	if n > 8 {
		w := digitWord(window[(len(src)-8)&31:])
		fraction, bad = fraction*1e8+digitValue(w), bad|nonDigits(w)
	}
	if bad != 0 {
		return scanFloatRuns(src, minus)
	}
	return digitValue(firstBytes(whole, count))*pow10[n] + fraction, -n, minus, true
}

// scanFloatRuns is scanFloat for any layout, once that has checked the bounds and the sign.
func scanFloatRuns(src []byte, minus uint64) (digits uint64, exponent int, _ uint64, ok bool) {
	window := src[:40]
	i, point := int(minus), -1
	for i < len(src) {
		w := digitWord(window[i&31:])
		n := min(leadingDigits(w), len(src)-i)
		if n > 0 {
			digits = digits*pow10[n&15] + digitValue(firstBytes(w, n))
			i += n
		}
		if n < 8 {
			if i == len(src) || point >= 0 || window[i&31] != '.' {
				break
			}
			i++
			point = i
		}
	}
	count := i - int(minus)
	if point >= 0 {
		count--
		exponent = point - i
	}
	if count == 0 || count > 19 && count-leadingZeros(src[minus:i]) > 19 {
		return 0, 0, 0, false
	}
	if i == len(src) {
		return digits, exponent, minus, true
	}
	written, ok := parseExponent(src[i:])
	return digits, exponent + written, minus, ok
}

// leadingZeros counts the zeros before the first other digit, across the point.
func leadingZeros(src []byte) (count int) {
	for _, c := range src {
		if c == '0' {
			count++
		} else if c != '.' {
			break
		}
	}
	return count
}

// parseAnyFloat reads a finite number of size bits. Like the server, it
// refuses one that overflows or that underflows to zero.
func parseAnyFloat(src []byte, size int) (float64, bool) {
	// strconv keeps 800 digits, and can misplace the point in a longer number.
	const maxLength = 800
	var d decimal
	if len(src) > maxLength || !d.parse(src) {
		return 0, false
	}
	v, err := strconv.ParseFloat(borrow(src), size)
	if v == 0 {
		return v, leadingZeros(d.whole)+leadingZeros(d.fraction) == len(d.whole)+len(d.fraction)
	}
	return v, err == nil
}
