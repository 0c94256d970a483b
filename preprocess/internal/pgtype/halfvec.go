package pgtype

import "encoding/binary"

// encodeHalf encodes pgvector's halfvec. Its input function rounds each element twice, to a float4 and then to 16 bits,
// which can give another result than rounding once. So this narrows the field of a vector, in place.
func (v vector) encodeHalf(dst, src []byte) ([]byte, bool) {
	start := len(dst)
	dst, ok := v.encode(dst, src)
	if !ok {
		return dst, false
	}
	elements := dst[start+vectorHeader:]
	count := len(elements) / 4
	for i := range count {
		half, ok := nearestHalf(binary.BigEndian.Uint32(elements[4*i:]))
		if !ok {
			return dst[:start], false
		}
		binary.BigEndian.PutUint16(elements[2*i:], half)
	}
	return closeField(dst[:start+vectorHeader+2*count], start)
}

// nearestHalf rounds the bits of a finite float4 to those of a float of 16 bits, with ties to even.
// It fails on overflow. Underflow gives zero, as in pgvector.
func nearestHalf(float4 uint32) (half uint16, ok bool) {
	const (
		smallestNormal = 127 - 14 // the exponent of 2^-14 in a float4
		infinity       = 0x7c00
	)
	exponent := float4 >> 23 & 0xff
	significand := float4&(1<<23-1) | 1<<23
	dropped := uint32(23 - 10)
	if exponent < smallestNormal {
		dropped = min(dropped+smallestNormal-exponent, 25) // at 25, all rounds to zero
		exponent = smallestNormal
	}
	odd := significand >> dropped & 1
	rounded := (significand + 1<<(dropped-1) - 1 + odd) >> dropped
	// The leading bit adds one to the exponent, or two if rounding carries.
	magnitude := (exponent-smallestNormal)<<10 + rounded
	return uint16(float4>>31<<15 | magnitude), magnitude < infinity
}
