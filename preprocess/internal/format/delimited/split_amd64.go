//go:build !purego

package delimited

import (
	"slices"
	"unsafe"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/scan"
)

// splitting is the input and state of splitClean.
type splitting struct {
	raw    []byte
	marks  []scan.Mark
	fields []batch.Field // one for each mark
	rows   []batch.Row   // the kernel extends it

	quote, empty uint32 // quote is above 255 if there is none
	// first is the index in the batch of fields[0]. The others are as in Reader.
	first, start, rowStart, firstField uint32
}

// cleanFields does what split does from mark i on, up to a dirty field, and returns where it stopped.
// The delimiter must be one byte, and b.Fields[first:] must have a field for each mark.
func (r *Reader) cleanFields(b *batch.Batch, first, i int, start uint32) (int, uint32) {
	var s splitting
	s.raw, s.marks, s.fields, s.rows = r.raw, r.marks[i:], b.Fields[first+i:first+len(r.marks)], slices.Grow(b.Rows, len(r.marks)-i)
	s.first, s.start, s.rowStart, s.firstField = uint32(first+i), start, r.rowStart, r.firstField
	if s.quote, s.empty = uint32(r.dialect.Quote), uint32(r.empty); s.quote == 0 {
		s.quote = 256
	}
	taken := splitClean(&s)
	b.Rows, r.rowStart, r.firstField = s.rows, s.rowStart, s.firstField
	return i + taken, s.start
}

// splitClean requires marks that lie in raw, in order and from start on, and room for as many rows.
//
//go:noescape
func splitClean(s *splitting) (taken int)

// The layout of a batch, for the assembly.
const (
	fieldSize  = unsafe.Sizeof(batch.Field{})
	fieldOff   = unsafe.Offsetof(batch.Field{}.Off)
	fieldLen   = unsafe.Offsetof(batch.Field{}.Len)
	fieldKind  = unsafe.Offsetof(batch.Field{}.Kind)
	rowSize    = unsafe.Sizeof(batch.Row{})
	rowStart   = unsafe.Offsetof(batch.Row{}.Start)
	rowEnd     = unsafe.Offsetof(batch.Row{}.End)
	rowFirst   = unsafe.Offsetof(batch.Row{}.First)
	rowCount   = unsafe.Offsetof(batch.Row{}.Count)
	kindBare   = uint8(batch.Bare)
	kindQuoted = uint8(batch.Quoted)
)

// The assembly divides by this size with a shift.
var _ = [1]int{}[rowSize^16]
