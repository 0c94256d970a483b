//go:build !purego

package copyout

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

var useQuick = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// quickColumns encodes leading steps of one row. It requires useQuick, at least one
// step, quickRoom bytes at dst for each, their fields to exist, and quickText
// readable bytes from the start of each of those in data.
//
//go:noescape
func quickColumns(dst, data *byte, fields *batch.Field, steps []step) (taken, written int)

// The layout of a field, for the assembly.
const (
	fieldSize = unsafe.Sizeof(batch.Field{})
	fieldOff  = unsafe.Offsetof(batch.Field{}.Off)
	fieldLen  = unsafe.Offsetof(batch.Field{}.Len)
	fieldKind = unsafe.Offsetof(batch.Field{}.Kind)
	kindNull  = uint8(batch.Null)
)

// The assembly multiplies by 12 with one LEA and a scale.
var _ = [1]int{}[fieldSize-12]

// In a shuffle, this index gives a zero.
const none = 0x80

type tables struct {
	zeros, nines, points, tens, hundreds, myriads [16]byte
	dateForm, dateLimits, dateDigits, groups      [16]byte
	// The 16 bytes from offset n move the first n bytes to the end; those of keep from 16-n keep the first n.
	align, keep [32]byte
	// aroundPoint[p] gathers eight digits on each side of byte p.
	aroundPoint [9][16]byte
	// months describes a year that starts in March. late is 1 for the months in the next calendar year.
	months [13]month
}

type month struct {
	start        uint16
	length, late uint8
}

var (
	quickTables = newTables()
	_           = quickTables // only the assembly reads it
)

func newTables() *tables {
	t := &tables{
		dateForm:   [16]byte([]byte("0000-00-00......")),
		dateLimits: [16]byte{9, 9, 9, 9, 0, 9, 9, 0, 9, 9, 255, 255, 255, 255, 255, 255},
		dateDigits: [16]byte{0, 1, 2, 3, 5, 6, 8, 9},
		groups:     [16]byte{12, 13, 8, 9, 4, 5, 0, 1},
	}
	for i := range 16 {
		t.zeros[i], t.nines[i], t.points[i] = '0', 9, '.'
		t.tens[i] = [2]byte{10, 1}[i%2]
		t.hundreds[i] = [4]byte{100, 0, 1, 0}[i%4]
		t.myriads[i] = [4]byte{10000 & 0xff, 10000 >> 8, 1, 0}[i%4]
		t.align[i], t.align[16+i], t.keep[i] = none, byte(i), 0xff
		for p := range t.aroundPoint {
			t.aroundPoint[p][i] = none
			if at := p - 8 + i + i/8; at >= 0 && at < 16 {
				t.aroundPoint[p][i] = byte(at)
			}
		}
	}
	var start uint16
	for i, length := range []uint8{31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31, 28} {
		t.months[(i+2)%12+1] = month{start, length, uint8(i / 10)}
		start += uint16(length)
	}
	return t
}
