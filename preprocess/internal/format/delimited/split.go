package delimited

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/scan"
)

// split turns r.marks into fields and rows. Without useVectors it is the twin of cleanFields.
func (r *Reader) split(b *batch.Batch) {
	raw, marks, quote := r.raw, r.marks, r.dialect.Quote
	overhang := uint32(len(r.dialect.Delimiter) - 1)
	first := len(b.Fields)
	b.Fields = slices.Grow(b.Fields, len(marks))[:first+len(marks)]
	fields, start := b.Fields[first:], r.fieldStart
	for i := 0; i < len(marks); i++ {
		if overhang == 0 && !marks[i].Dirty() {
			if useVectors {
				i, start = r.cleanFields(b, first, i, start)
			} else if !marks[i].EndsRecord() {
				i, start = plainFields(fields, marks, i, raw, start, quote)
			}
			if i == len(marks) {
				break
			}
		}
		mark, field := marks[i], &fields[i]
		end := mark.Offset()
		next := end + 1
		if !mark.EndsRecord() {
			end -= overhang
		}
		field.Off, field.Len, field.Kind = start, end-start, batch.Bare
		switch {
		case mark.Dirty():
			if *field = r.decode(b, start, end); b.Fault != nil {
				return
			}
		case start == end:
			field.Kind = r.empty
		case raw[start] == quote && quote != 0:
			field.Off, field.Len, field.Kind = start+1, end-start-2, batch.Quoted
		}
		if mark.EndsRecord() {
			if raw[end] == '\r' && int(next) < len(raw) && raw[next] == '\n' {
				next++
			}
			after := uint32(first + i + 1)
			b.Rows = append(b.Rows, batch.Row{Start: r.rowStart, End: end, First: r.firstField, Count: after - r.firstField})
			r.rowStart, r.firstField = next, after
		}
		start = next
	}
	r.fieldStart = start
}

// plainFields is the hot loop in Go. From mark i on, it takes the fields that are bare, not empty and not
// last in their record, and returns where it stopped. Inlining it would push its variables out of registers.
//
//go:noinline
func plainFields(fields []batch.Field, marks []scan.Mark, i int, raw []byte, start uint32, quote byte) (int, uint32) {
	fields = fields[:len(marks)]
	for ; uint(i) < uint(len(marks)); i++ {
		mark := marks[i]
		end := mark.Offset()
		if mark.EndsRecord() || mark.Dirty() || end == start || raw[start] == quote {
			break
		}
		fields[i] = batch.Field{Off: start, Len: end - start}
		start = end + 1
	}
	return i, start
}
