package pgtype

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	// maxDimensions is pgvector's limit.
	maxDimensions = 16000
	// vectorHeader is the size of a field's length, its number of dimensions, and two bytes that must be zero.
	vectorHeader = 8
)

// vector encodes pgvector's type of that name, from a spelling such as "[1,2.5]", which is also a JSON array's.
type vector struct {
	dimensions int // that the column demands, if above 0
}

// encode declines what the type refuses, so that the error shows the value: NaN, infinity and a wrong length.
func (v vector) encode(dst, src []byte) ([]byte, bool) {
	src, found := cutByte(trim(src), '[')
	if !found || len(src) == 0 || src[len(src)-1] != ']' {
		return dst, false
	}
	dimensions := bytes.Count(src, []byte{','}) + 1
	if dimensions > maxDimensions || v.dimensions > 0 && dimensions != v.dimensions {
		return dst, false
	}
	start, size := len(dst), vectorHeader+4*dimensions
	dst = slices.Grow(dst, size)[:start+size]
	binary.BigEndian.PutUint32(dst[start+4:], uint32(dimensions)<<16)
	if !putElements(dst[start+vectorHeader:], src[:len(src)-1]) {
		return dst[:start], false
	}
	return closeField(dst, start)
}

// putElements fills out with a float4 for each of the numbers between the commas of src.
func putElements(out, src []byte) bool {
	for len(out) > 0 {
		out, src = putShortElements(out, src)
		element, rest, _ := bytes.Cut(src, []byte{','})
		// Cut has kept the capacity, which lets the parser read whole words.
		v, ok := parseFloat4(element)
		if !ok {
			return false
		}
		binary.BigEndian.PutUint32(out, v)
		out, src = out[4:], rest
	}
	return true
}

// putShortElements is the hot loop. It takes elements such as "-0.0123456," with one digit before the point, up to 15
// after it, and perhaps a space in front. It returns what is left of out and src, which is at least one element.
//
// Signs and lengths vary from one element to the next, so no branch depends on them. Instead the fraction is padded
// with zeros to 16 digits:
//
//	src    -  0  .  0  1  2  3  4  5  6  7  8  ,  0  .  9  8  7  6
//	first           0  1  2  3  4  5  6  7                            all digits, so second counts
//	second                                  8  0  0  0  0  0  0  0    cleared from the comma on
func putShortElements(out, src []byte) (restOut, restSrc []byte) {
	const reach = 24 // a space, a minus, a digit, the point and two words, rounded up
	for len(src) >= reach && len(out) > 4 {
		window := (*[reach]byte)(src)
		var space, minus uint
		if window[0] == ' ' {
			space = 1
		}
		if window[space] == '-' {
			minus = 1
		}
		at := (space + minus) & 3
		whole := uint64(window[at] - '0')
		first, second := digitWord(window[at+2:]), digitWord(window[at+10:])

		firstEnd, secondEnd := nonDigits(first), nonDigits(second)
		if firstEnd != 0 {
			secondEnd = 0x80
		}
		comma := at + 2 + uint(bits.TrailingZeros64(firstEnd)>>3+bits.TrailingZeros64(secondEnd)>>3)
		if whole > 9 || window[at+1] != '.' || secondEnd == 0 || window[comma] != ',' {
			break
		}
		digits := whole*1e16 + digitValue(first&bytesBefore(firstEnd))*1e8 + digitValue(second&bytesBefore(secondEnd))

		// Three roundings leave this within three units of its last place. So it rounds to the same float4 as
		// the exact value, unless the 29 bits that are dropped are that near to a half.
		near := float64(int64(digits)) * 1e-16
		if (math.Float64bits(near)-(1<<28-4))&(1<<29-1) <= 8 {
			break
		}
		binary.BigEndian.PutUint32(out, math.Float32bits(float32(near))|uint32(minus)<<31)
		out, src = out[4:], src[comma+1:]
	}
	return out, src
}

// bytesBefore returns a mask of the bytes before the first that nonDigits has marked, or of all if it has marked none.
func bytesBefore(marks uint64) uint64 { return (marks&-marks)>>7 - 1 }
