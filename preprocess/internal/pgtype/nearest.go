package pgtype

import "math/bits"

// The powers of ten by which 19 digits can give a normal float8.
const (
	minPower = -326
	maxPower = 308
)

// powers holds the leading 64 bits of each power of ten, from minPower up.
var powers [maxPower - minPower + 1]uint64

// init steps away from 1 in 128-bit arithmetic, always rounding down. An entry
// is thus never too large, and is too small by barely more than its last bit.
func init() {
	high, low := uint64(1)<<63, uint64(0)
	for power := 0; power <= maxPower; power++ {
		powers[power-minPower] = high
		carry, bottom := bits.Mul64(low, 5)
		top, middle := bits.Mul64(high, 5)
		middle, carry = bits.Add64(middle, carry, 0)
		top += carry
		n := bits.Len64(top)
		high, low = top<<(64-n)|middle>>n, middle<<(64-n)|bottom>>n
	}
	high, low = 1<<63, 0
	for power := -1; power >= minPower; power-- {
		low, _ = bits.Div64(high%5, low, 5)
		high /= 5
		n := bits.LeadingZeros64(high)
		high, low = high<<n|low>>(64-n), low<<n
		powers[power-minPower] = high
	}
}

// PowerOfTen returns the leading 64 bits of 10^power, rounded down, and the binary exponent of the first.
func PowerOfTen(power int) (leading uint64, exponent int) {
	return powers[power-minPower], power * 217706 >> 16 // 217706 / 2^16 is log2(10)
}

// nearestFloat returns the bits of the float nearest to digits * 10^exponent,
// in the format with that many fraction bits and that exponent bias. It fails
// outside the normal range, and for about one float8 in 400, which lies too
// near the middle between two floats.
//
// This is the first step of Eisel and Lemire's method ("Number Parsing at a
// Gigabyte per Second"): one multiplication by a truncated power.
func nearestFloat(digits uint64, exponent, fractionBits, bias int) (uint64, bool) {
	if digits == 0 {
		return 0, true
	}
	if exponent < minPower || exponent > maxPower {
		return 0, false
	}
	shift := bits.LeadingZeros64(digits)
	power, scale := PowerOfTen(exponent)
	product, _ := bits.Mul64(digits<<(shift&63), power)
	top := int(product >> 63)

	// The exact product is at least this one and less than three above it.
	dropped := uint(62+top-fractionBits) & 63
	half := uint64(1) << dropped >> 1
	if half-product&(2*half-1) <= 2 {
		return 0, false
	}
	biased := scale + 63 + top - shift + bias
	if biased < 1 || biased >= 2*bias {
		return 0, false
	}
	// The leading bit adds one to the exponent, or two if rounding carries.
	rounded := (product>>((dropped-1)&63) + 1) >> 1
	return uint64(biased-1)<<(fractionBits&63) + rounded, true
}
