package scan

import (
	"math/bits"
	"slices"
)

// Mark is the end of one field.
type Mark uint32

// Offset is the position of the separator.
func (m Mark) Offset() uint32 { return uint32(m >> 2) }

// EndsRecord reports whether the separator is a line end.
func (m Mark) EndsRecord() bool { return m&2 != 0 }

// Dirty reports whether the field must be decoded byte by byte: see Block.Dirty.
func (m Mark) Dirty() bool { return m&1 != 0 }

// markSlack is how far past its last Mark the assembly may write.
const markSlack = 12

// AppendMarks appends a Mark for each separator in blocks, the first of which
// starts at offset base. Offsets must stay below 1<<30.
func AppendMarks(dst []Mark, blocks []Block, base uint32) []Mark {
	for len(blocks) > 0 {
		n := min(len(blocks), stride)
		dst = slices.Grow(dst, n*BlockSize+markSlack)
		dst = dst[:len(dst)+flatten(dst[len(dst):cap(dst)], blocks[:n], base)]
		blocks, base = blocks[n:], base+uint32(n*BlockSize)
	}
	return dst
}

// flattenGo is the plain twin of flattenAVX2 and flattenNEON. It returns the number of Marks stored.
func flattenGo(dst []Mark, blocks []Block, base uint32) int {
	n := 0
	for _, b := range blocks {
		for seps := b.Seps; seps != 0; seps &= seps - 1 {
			bit := bits.TrailingZeros64(seps)
			dst[n] = Mark(base+uint32(bit))<<2 | Mark(b.Ends>>bit&1)<<1 | Mark(b.Dirty>>bit&1)
			n++
		}
		base += BlockSize
	}
	return n
}
