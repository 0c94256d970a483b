package pgtype

import (
	"bytes"
	"encoding/binary"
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
		if useVectorKernel {
			written, read := putPlainElements(out, src)
			out, src = out[written:], src[read:]
		}
		element, rest, _ := bytes.Cut(src, []byte{','})
		v, ok := parseFloat4(element)
		if !ok {
			return false
		}
		binary.BigEndian.PutUint32(out, v)
		out, src = out[4:], rest
	}
	return true
}
