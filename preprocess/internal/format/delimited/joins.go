package delimited

import (
	"bytes"
	"math/bits"
	"sort"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// Two stray quotes, such as ditto marks, join the lines between them into one record that reads without an error.

// enoughLongRecords is how many true records of several lines show that a file uses its quotes for that.
const enoughLongRecords = 50

// watchesJoins reports whether records of several lines still get a closer look.
func (r *Reader) watchesJoins() bool {
	return r.shape != nil && r.shape.QuoteGuessed && r.longRecords < enoughLongRecords
}

// noteInnerLines adds the line ends in r.blocks that end no record. The blocks start at an offset in r.raw.
func (r *Reader) noteInnerLines(offset int) {
	for i := range r.blocks {
		for inner := r.blocks[i].Lines &^ r.blocks[i].Ends; inner != 0; inner &= inner - 1 {
			r.innerLines = append(r.innerLines, uint32(offset+i*64+bits.TrailingZeros64(inner)))
		}
	}
}

// doubtJoins points out a record of several lines, each of which would make a record.
func (r *Reader) doubtJoins(b *batch.Batch) {
	var done uint32
	for _, at := range r.innerLines {
		i := sort.Search(len(b.Rows), func(i int) bool { return b.Rows[i].End > at })
		if at < done || i == len(b.Rows) || b.Rows[i].Start > at || !r.watchesJoins() {
			continue
		}
		row := b.Rows[i]
		done = row.End
		if !r.linesAreRecords(r.raw[row.Start:row.End]) {
			r.longRecords++
			continue
		}
		b.Doubt(row.Start, "a quote joins several lines into one record, though each has the fields of a record; "+
			`if quotes are plain data in this file, set option quote to ""`)
		r.longRecords = enoughLongRecords
	}
}

func (r *Reader) linesAreRecords(record []byte) bool {
	want := max(len(r.shape.Names), len(r.shape.Header))
	for line := range bytes.FieldsFuncSeq(record, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if bytes.Count(line, []byte(r.dialect.Delimiter))+1 != want {
			return false
		}
	}
	return want > 1
}
