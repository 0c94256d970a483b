package delimited

import (
	"bytes"
	"fmt"
	"sort"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// flaw is a field that could not be decoded, in a tolerant batch. Its record
// ends where the scanner says, as it does for Cut, and is left to sift.
type flaw struct {
	start uint32 // of the record
	err   *fault.Error
}

// flawed reports whether the unfinished record has a flaw.
func (r *Reader) flawed() bool {
	return len(r.flaws) > 0 && r.flaws[len(r.flaws)-1].start == r.rowStart
}

// spoil gives the unfinished record a flaw, or fails b at the given offset.
func (r *Reader) spoil(b *batch.Batch, offset uint32, err *fault.Error) {
	if !b.Tolerates(err) {
		r.failAt(b, offset, err)
	} else if !r.flawed() {
		r.flaws = append(r.flaws, flaw{r.rowStart, err})
	}
}

// beforeFlaws returns the rows before the first that has a flaw.
func (r *Reader) beforeFlaws(rows []batch.Row) []batch.Row {
	if len(r.flaws) == 0 {
		return rows
	}
	return rows[:sort.Search(len(rows), func(i int) bool { return rows[i].Start >= r.flaws[0].start })]
}

// takeUnterminated deals with a last record that ends within quotes.
func (r *Reader) takeUnterminated(b *batch.Batch) {
	field := r.raw[r.fieldStart:]
	err := fault.New(fault.BadFormat, "unterminated quoted field: the quote that opens %s is never closed", fault.Show(field)).
		WithHint(`The file may be cut short. If quotes are plain data in it, set option quote to "".`)
	if r.dialect.Escape == 0 && hasEscapedQuote(field) {
		err.WithHint(escapeHint)
	}
	field = bytes.TrimRight(field, "\r\n")
	if r.spoil(b, r.fieldStart, unlessOneLine(b, field, err)); b.Fault == nil {
		b.Rows = append(b.Rows, batch.Row{Start: r.rowStart, End: r.fieldStart + uint32(len(field)), First: r.firstField})
	}
}

// unlessOneLine makes err fatal if the quotes that it is about hold a line end. The opening
// one may be a stray, and then nothing shows which of the lines from there on are records.
func unlessOneLine(b *batch.Batch, quoted []byte, err *fault.Error) *fault.Error {
	if b.Tolerant && bytes.ContainsAny(quoted, "\r\n") {
		err.AsFatal().Hint += " The record cannot be set aside, since the lines after its first may be records too."
	}
	return err
}

// setAside rejects a record if b allows that. A bad header is never tolerated.
func (r *Reader) setAside(b *batch.Batch, row batch.Row, err *fault.Error) bool {
	if r.header || !b.SetAside(row.Start, row.End, err) {
		return false
	}
	if last := b.LineAt(row.End); last > err.Line && err.Code == fault.BadFormat {
		err.Detail = fmt.Sprintf("The record runs through line %d. A stray quote or escape may have joined several into one.", last)
	}
	return true
}
