//go:build !purego

package copyout

import (
	"bytes"
	"math"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// In a shuffle, this index gives a zero.
const none = 0x80

// tables holds the constants of the quick kernel. The diagrams in the assembly show them at work.
type tables struct {
	zeros, nines, points, tens, hundreds, myriads [32]byte
	// The 16 bytes from offset n move the first n bytes to the end; those of keep from 16-n keep the first n.
	align, keep [32]byte
	// The 32 bytes from offset n keep the last n.
	tail [64]byte
	// significant limits 32 digits to the 19 that always fit a word.
	significant [32]byte

	dateForm, dateLimits, dateDigits    [16]byte
	clockForm, clockLimits, clockDigits [16]byte
	dateWeights, clockWeights           [8]uint16
	groups                              [16]byte
	// aroundPoint[p] gathers eight digits on each side of byte p.
	aroundPoint [9][16]byte

	// These are by the number of decimals: its power of ten, and what PowerOfTen gives for the inverse.
	divisors  [32]float64
	inverses  [32]uint64
	exponents [32]int64

	// These are by the month's number, in a year that starts in March.
	monthStarts, monthLengths [13]uint32
}

var (
	quickTables = newTables()
	_           = quickTables // only the assembly reads it
)

func repeat(pattern ...byte) [32]byte { return [32]byte(bytes.Repeat(pattern, 32/len(pattern))) }

func newTables() *tables {
	t := &tables{
		zeros: repeat('0'), nines: repeat(9), points: repeat('.'),
		tens: repeat(10, 1), hundreds: repeat(100, 0, 1, 0), myriads: repeat(10000&0xff, 10000>>8, 1, 0),

		dateForm:     [16]byte([]byte("0000-00-00......")),
		dateLimits:   [16]byte{9, 9, 9, 9, 0, 9, 9, 0, 9, 9, 255, 255, 255, 255, 255, 255},
		dateDigits:   [16]byte{0, 1, 2, 3, 5, 6, 8, 9},
		dateWeights:  [8]uint16{100, 1, 256, 1},
		clockForm:    [16]byte([]byte("00:00:00.000000.")),
		clockLimits:  [16]byte{2, 9, 0, 5, 9, 0, 5, 9, 0, 9, 9, 9, 9, 9, 9},
		clockDigits:  [16]byte{0, 1, 3, 4, 6, 7, none, none, 9, 10, 11, 12, 13, 14, none, none},
		clockWeights: [8]uint16{3600, 60, 1, 0, 10000, 100, 1, 0},
		groups:       [16]byte{12, 13, 8, 9, 4, 5, 0, 1},
	}
	for i := range 16 {
		t.align[i], t.align[16+i] = none, byte(i)
		t.keep[i] = 0xff
		for p := range t.aroundPoint {
			t.aroundPoint[p][i] = none
			if at := p - 8 + i + i/8; at >= 0 && at < 16 {
				t.aroundPoint[p][i] = byte(at)
			}
		}
	}
	for i := range 32 {
		inverse, exponent := pgtype.PowerOfTen(-i)
		t.inverses[i], t.exponents[i] = inverse, int64(exponent)
		t.divisors[i] = math.Pow10(i)
		t.tail[32+i] = 0xff
	}
	copy(t.significant[32-19:], t.nines[:])
	var start uint32
	for i, length := range []uint32{31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31, 28} {
		month := (i+2)%12 + 1
		t.monthStarts[month], t.monthLengths[month] = start, length
		start += length
	}
	return t
}
