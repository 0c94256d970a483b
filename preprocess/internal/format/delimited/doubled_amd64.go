//go:build !purego

package delimited

import "golang.org/x/sys/cpu"

var useVectors = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// mostAtOnce bounds a call, since assembly cannot be preempted.
const mostAtOnce = 1 << 16

// keptBytes has, for each mask of 8 bytes, the shuffle that gathers the bytes in it.
var keptBytes = func() (table [256]uint64) {
	for mask := 1; mask < len(table); mask++ {
		// The bytes of the mask without its lowest bit, each one place on.
		if table[mask] = table[mask>>1] + 0x0101010101010101; mask&1 != 0 {
			table[mask] <<= 8
		}
	}
	return table
}()

// collapseDoubled copies blocks of vectorBytes with each doubled lead made single, up to a block in
// which a lead starts any other pair. A lead at a block's end is left to the next. dst must be as long as src.
func collapseDoubled(dst, src []byte, lead byte) (read, written int) {
	if !useVectors {
		return 0, 0
	}
	src = src[:min(len(src), mostAtOnce)]
	return collapseAVX2(dst[:len(src)], src, lead, &keptBytes)
}

// collapseAVX2 requires useVectors, and that dst is as long as src. It may change any of dst.
//
//go:noescape
func collapseAVX2(dst, src []byte, lead byte, table *[256]uint64) (read, written int)
