package scan

import "strings"

// state is all that a kernel knows. The assembly takes its offsets from go_asm.h.
type state struct {
	// The bytes to look for, repeated eight times.
	delimiter, quote, escape uint64
	// All ones where the dialect has the feature.
	hasQuote, hasEscape, quoteAnywhere uint64

	inQuote uint64 // all ones inside quotes
	// Each of these is 1 if it holds for the first byte of the next block.
	escaped, afterSep, afterClose, afterCR, afterEndCR, inDirty uint64

	unusual uint64 // not zero once a NUL or a byte above 127 was seen
	signs   uint64 // not zero once a backslash or an equals sign was seen, if findsSigns
	tail    [BlockSize]byte
}

const eachByte = 0x0101010101010101

func newState(d Dialect) state {
	return state{
		delimiter:     uint64(d.Delimiter[0]) * eachByte,
		quote:         uint64(d.Quote) * eachByte,
		escape:        uint64(d.Escape) * eachByte,
		hasQuote:      allIf(d.Quote != 0),
		hasEscape:     allIf(d.Escape != 0),
		quoteAnywhere: allIf(d.QuoteAnywhere),
		afterSep:      1,
	}
}

func allIf(on bool) uint64 {
	if on {
		return ^uint64(0)
	}
	return 0
}

// padTail fills s.tail with data and then a byte that means nothing in d, so that no kernel needs a tail loop.
func (s *state) padTail(data []byte, d Dialect) {
	pad := byte('a')
	for pad == d.Quote || pad == d.Escape || strings.IndexByte(d.Delimiter, pad) >= 0 {
		pad++
	}
	for i := copy(s.tail[:], data); i < BlockSize; i++ {
		s.tail[i] = pad
	}
}
