package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/delta"
)

// This file decodes packed integers. A few bytes of them can claim billions, so each function is told their number.

// slack is the capacity past its input that bitpack may read.
const slack = 64

// resized does not keep the content. It leaves some room, as the next page may be a little larger.
func resized[T any](s []T, length int) []T {
	if length > cap(s) {
		return make([]T, length, length+length/8)
	}
	return s[:length]
}

// cut splits off the first size bytes, which a damaged page may lack.
func cut(src []byte, size uint64) (front, rest []byte) {
	if size > uint64(len(src)) {
		panic(damaged("a page ends before its values do"))
	}
	return src[:size], src[size:]
}

// cutSized splits off the bytes that follow their length.
func cutSized(src []byte) (front, rest []byte) {
	length, src := cut(src, 4)
	return cut(src, uint64(binary.LittleEndian.Uint32(length)))
}

func cutVarint(src []byte) (v uint64, rest []byte) {
	v, size := binary.Uvarint(src)
	_, rest = cut(src, uint64(size-1)) // a size that reports an error is beyond any page
	return v, rest[1:]
}

// unpackRuns fills dst from the RLE encoding, in which each run repeats one value or packs groups of eight.
func unpackRuns(dst []int32, src []byte, bitWidth int) {
	if bitWidth > 32 {
		panic(damaged("a page has integers of %d bits", bitWidth))
	}
	if bitWidth == 0 {
		clear(dst)
		return
	}
	for len(dst) > 0 {
		var header uint64
		var run []byte
		header, src = cutVarint(src)
		count := int(min(header>>1, uint64(len(dst))))
		if header&1 == 1 {
			count = min(8*count, len(dst))
			run, src = cut(src, uint64(count*bitWidth+7)/8)
			bitpack.Unpack(dst[:count], run[:len(run)+slack], uint(bitWidth))
		} else {
			run, src = cut(src, uint64(bitWidth+7)/8)
			var value [4]byte
			copy(value[:], run)
			fill(dst[:count], int32(binary.LittleEndian.Uint32(value[:])))
		}
		dst = dst[count:]
	}
}

func fill(dst []int32, value int32) {
	for i := range dst {
		dst[i] = value
	}
}

// isOneRun reports whether the RLE encoding of count levels repeats one, as it does for a page without NULLs.
func isOneRun(src []byte, count int, level int32) bool {
	header, size := binary.Uvarint(src)
	return size > 0 && size < len(src) && header&1 == 0 && header>>1 >= uint64(count) && int32(src[size]) == level
}

// unpackHighFirst fills dst from the BIT_PACKED encoding, which the first writers used for levels.
func unpackHighFirst(dst []int32, src []byte, bitWidth int) (rest []byte) {
	src, rest = cut(src, uint64(len(dst)*bitWidth+7)/8)
	clear(dst)
	for bit := range len(dst) * bitWidth {
		dst[bit/bitWidth] = dst[bit/bitWidth]<<1 | int32(src[bit/8]>>(7-bit%8)&1)
	}
	return rest
}

// cutDeltas splits off count integers in the DELTA_BINARY_PACKED encoding.
func cutDeltas(src []byte, count int) (front, rest []byte) {
	blockSize, rest := cutVarint(src)
	parts, rest := cutVarint(rest)
	claimed, rest := cutVarint(rest)
	_, rest = cutVarint(rest) // the first value
	if claimed != uint64(count) || parts == 0 || blockSize < parts || blockSize > maxPageValues {
		panic(damaged("a page of %d values has %d in blocks of %d", count, claimed, blockSize))
	}
	perPart := blockSize / parts
	for left := count - 1; left > 0; {
		var bitWidths []byte
		_, rest = cutVarint(rest) // the least difference
		bitWidths, rest = cut(rest, parts)
		for i := 0; i < len(bitWidths) && left > 0; i++ {
			// Some writers leave out the padding of the last part.
			used := (min(perPart, uint64(left))*uint64(bitWidths[i]) + 7) / 8
			_, rest = cut(rest, max(used, min(perPart*uint64(bitWidths[i])/8, uint64(len(rest)))))
			left -= int(perPart)
		}
	}
	return src[:len(src)-len(rest)], rest
}

// cutLengths decodes count integers of 32 bits in the DELTA_BINARY_PACKED encoding, into the room of dst.
func cutLengths(dst []int32, src []byte, count int) (lengths []int32, rest []byte) {
	src, rest = cutDeltas(src, count)
	return must(new(delta.BinaryPackedEncoding).DecodeInt32(dst, src))[:count], rest
}

// must passes on what a decoder of the library returns.
func must[T any](values T, err error) T {
	if err != nil {
		panic(damaged("a page cannot be decoded (%v)", err))
	}
	return values
}
