package scan

import (
	"encoding/binary"
	"math/bits"
)

const (
	lowSeven = 0x7f * eachByte
	highBit  = 0x80 * eachByte
	evenBits = 0x5555555555555555
)

// classes marks the bytes of one block that may have a meaning.
type classes struct{ delimiter, quote, escape, cr, lf uint64 }

// scanBlocksGo is the plain twin of scanBlocksAVX2 and scanBlocksNEON. data holds len(dst) blocks.
func scanBlocksGo(s *state, dst []Block, data []byte) {
	for i := range dst {
		dst[i] = s.resolve(s.classify((*[BlockSize]byte)(data[i*BlockSize:])))
	}
}

func (s *state) classify(block *[BlockSize]byte) (c classes) {
	var unusual uint64
	for i := 0; i < BlockSize; i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		unusual |= (word - eachByte) | word
		c.delimiter |= zeroBytes(word^s.delimiter) << i
		c.quote |= zeroBytes(word^s.quote) << i
		c.escape |= zeroBytes(word^s.escape) << i
		c.cr |= zeroBytes(word^'\r'*eachByte) << i
		c.lf |= zeroBytes(word^'\n'*eachByte) << i
	}
	s.unusual |= unusual & highBit
	return c
}

// zeroBytes returns eight bits, one for each byte of word that is zero.
func zeroBytes(word uint64) uint64 {
	zeros := ^((word&lowSeven + lowSeven) | word | lowSeven)
	return zeros * 0x0002040810204081 >> 56
}

// resolve decides which of the marked bytes really have their meaning.
//
//	bytes     a,"b,""c",3" x,d
//	quotes    ..1..11.1.......   the inch mark is dropped as a stray
//	inside    ..111.11........   from an opening quote to just before the closing one
//	seps      .1.......1....1.
func (s *state) resolve(c classes) Block {
	escapes := c.escape & s.hasEscape
	escaped := s.escapedBy(escapes)
	breaks := (c.cr | c.lf) &^ escaped
	candidates := c.delimiter&^escaped | breaks
	quotes := c.quote & s.hasQuote &^ escaped

	var inside, seps, closing, afterClosing, late uint64
	for {
		inside = prefixXor(quotes) ^ s.inQuote
		seps, closing = candidates&^inside, quotes&^inside
		afterClosing = closing<<1 | s.afterClose
		late = quotes & inside &^ (seps<<1 | s.afterSep)
		stray := late &^ afterClosing &^ s.quoteAnywhere
		if stray == 0 {
			break
		}
		// All is right up to the first stray. Its field is unquoted, so every
		// quote from there to the next candidate is data.
		from := stray | -stray
		ahead := candidates & from
		quotes &^= (ahead ^ (ahead - 1)) & from
	}

	// ^seps has a run of ones for each field. Adding any bits to a run carries into its separator.
	dirty, inDirty := bits.Add64(^seps, escapes|late|afterClosing&^seps, s.inDirty)
	endCR := c.cr & seps
	marked := seps &^ (c.lf & (endCR<<1 | s.afterEndCR))
	lines := c.cr | c.lf&^(c.cr<<1|s.afterCR)

	s.inQuote, s.inDirty = uint64(int64(inside)>>63), inDirty
	s.afterSep, s.afterClose = seps>>63, closing>>63
	s.afterCR, s.afterEndCR = c.cr>>63, endCR>>63
	return Block{Seps: marked, Ends: marked & breaks, Dirty: marked & dirty, Lines: lines}
}

// escapedBy marks every second byte after the start of a run of escapes.
// Adding a run's first bit to it flips the parity of the runs that start on an odd bit.
func (s *state) escapedBy(escapes uint64) uint64 {
	escapes &^= s.escaped
	follows := escapes<<1 | s.escaped
	var sum uint64
	sum, s.escaped = bits.Add64(escapes&^evenBits&^follows, escapes, 0)
	return (evenBits ^ sum<<1) & follows
}

// prefixXor sets each bit to the parity of the bits up to and including it.
func prefixXor(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}
