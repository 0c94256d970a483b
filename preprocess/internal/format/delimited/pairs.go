package delimited

import (
	"encoding/binary"
	"math/bits"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// vectorBytes is how much collapseDoubled takes at a time.
const vectorBytes = 32

// pairs is the quick way through the usual dirty field, in which one lead byte
// only ever starts two-byte sequences: doubled quotes, or simple escapes.
type pairs struct {
	lead    byte
	meaning [256]byte // by the byte after lead; 0 leaves the field to unquote
}

func newPairs(d *Dialect) (p pairs) {
	switch {
	case d.backslashed() && d.Escape != 0:
		p.lead, p.meaning['n'], p.meaning['r'], p.meaning['t'] = d.Escape, '\n', '\r', '\t'
	case d.Escape == 0:
		p.lead = d.Quote
	}
	p.meaning[p.lead] = p.lead
	return p
}

// decode gives the same result as Reader.unquote, or false. dst needs room for len(src)+8 bytes.
func (p *pairs) decode(dst, src []byte, quote byte) (n int, kind batch.Kind, ok bool) {
	switch last := len(src) - 1; {
	case p.lead == 0 || last < 1:
		return 0, kind, false
	case p.lead == quote && src[0] == quote && src[last] == quote:
		src, kind = src[1:last], batch.Quoted
	case p.lead == quote || quote != 0 && (src[0] == quote || src[0] == ' '):
		return 0, kind, false
	}
	n, ok = p.collapse(dst, src)
	return n, kind, ok
}

// collapse may read src up to its capacity.
func (p *pairs) collapse(dst, src []byte) (n int, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if cap(src) < len(src)+8 {
		return 0, false
	}
	leads := uint64(p.lead) * ones
	for i, again := 0, 0; ; {
		if i >= again && len(src)-i >= vectorBytes {
			read, written := collapseDoubled(dst[n:], src[i:], p.lead)
			// Where it met another escape, more are likely to follow.
			i, n, again = i+read, n+written, i+read+4*vectorBytes
		}
		word := binary.LittleEndian.Uint64(src[i : i+8])
		binary.LittleEndian.PutUint64(dst[n:n+8], word)
		word ^= leads
		plain := bits.TrailingZeros64((word-ones)&^word&highs) >> 3
		if i+plain >= len(src) {
			return n + len(src) - i, true
		}
		if i, n = i+plain, n+plain; plain == 8 {
			continue
		}
		if i+1 == len(src) || p.meaning[src[i+1]] == 0 {
			return 0, false
		}
		dst[n] = p.meaning[src[i+1]]
		i, n = i+2, n+1
	}
}
