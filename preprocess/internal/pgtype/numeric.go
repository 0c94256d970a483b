package pgtype

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A numeric is four 16-bit words (count of digits, weight of the first, sign,
// display scale) and then its digits in base 10,000. The server rounds it to
// the column's scale just as it does text.
const (
	numericMinus    = 0x4000
	numericMaxScale = 0x3fff
)

var numericNonFinite = [...]uint16{notANumber: 0xc000, plusInfinity: 0xd000, minusInfinity: 0xf000}

// encodeNumeric holds up to eight digits on each side of the point in one
// word, and leaves the rest to encodeLongNumeric.
func encodeNumeric(dst, src []byte) ([]byte, bool) {
	if cap(src) < 32 || cap(dst)-len(dst) < 20 {
		return encodeLongNumeric(dst, src)
	}
	window := src[:32]
	minus := 0
	if window[0] == '-' {
		minus = 1
	}
	w := digitWord(window[minus:])
	count := min(leadingDigits(w), len(src)-minus)
	if count <= 0 {
		return encodeLongNumeric(dst, src)
	}
	digits := joinQuads(digitQuads(firstBytes(w, count))) << 32
	scale := 0
	if point := minus + count; point < len(src) {
		scale = len(src) - point - 1
		w = digitWord(window[point+1:]) & (^uint64(0) >> (uint(64-8*scale) & 63))
		if window[point] != '.' || uint(scale-1) >= 8 || nonDigits(w) != 0 {
			return encodeLongNumeric(dst, src)
		}
		digits |= joinQuads(digitQuads(w))
	}

	header, size := uint64(scale), 0
	if digits != 0 {
		skipped := bits.LeadingZeros64(digits) >> 4
		size = 4 - skipped - bits.TrailingZeros64(digits)>>4
		digits <<= uint(16*skipped) & 63
		header |= uint64(size)<<48 | uint64(uint16(1-skipped))<<32 | uint64(minus*numericMinus)<<16
	}
	out := dst[len(dst) : len(dst)+20]
	binary.BigEndian.PutUint32(out, uint32(8+2*size))
	binary.BigEndian.PutUint64(out[4:], header)
	binary.BigEndian.PutUint64(out[12:], digits)
	return dst[:len(dst)+12+2*size], true
}

// joinQuads packs the result of digitQuads into 32 bits, the first number highest.
func joinQuads(quads uint64) uint64 { return uint64(uint32(quads<<16 | quads>>32)) }

func encodeLongNumeric(dst, src []byte) ([]byte, bool) {
	src = trim(src)
	var d decimal
	if !d.parse(src) {
		kind := parseNonFinite(src)
		if kind == finite {
			return dst, false
		}
		return appendField8(dst, uint64(numericNonFinite[kind])<<16), true
	}
	scale := max(len(d.fraction)-d.exponent, 0)
	// The limit on length also keeps the count and the weight within their words.
	if scale > numericMaxScale || len(src) > numericMaxScale {
		return dst, false
	}

	// Lay the digits out in dst, padded so that the point falls between groups
	// of four, then pack each eight into the four bytes of two groups, in place.
	const zeros = "0000000"
	start, point := len(dst), len(d.whole)+d.exponent
	padding := -point & 3
	count := (padding + len(d.whole) + len(d.fraction) + 3) / 4
	dst = slices.Grow(dst, 12+4*count+len(zeros))[:start+12]
	dst = append(dst, zeros...)[:start+12+padding]
	dst = append(append(append(dst, d.whole...), d.fraction...), zeros...)
	body := dst[start+12:]
	for i := 0; i < count; i += 2 {
		binary.BigEndian.PutUint32(body[2*i:], uint32(joinQuads(digitQuads(digitWord(body[4*i:])))))
	}

	groups, weight := body[:2*count], (point+padding)/4-1
	for len(groups) > 0 && groups[0]|groups[1] == 0 {
		groups, weight = groups[2:], weight-1
	}
	if len(groups) == 0 {
		return appendField8(dst[:start], uint64(scale)), true
	}
	for groups[len(groups)-2]|groups[len(groups)-1] == 0 {
		groups = groups[:len(groups)-2]
	}
	header := uint64(len(groups)/2)<<48 | uint64(uint16(weight))<<32 | uint64(scale)
	if d.negative {
		header |= numericMinus << 16
	}
	binary.BigEndian.PutUint64(dst[start+4:], header)
	return closeField(append(dst[:start+12], groups...), start)
}
