package delimited

import "github.com/pgchute/pgchute/preprocess/internal/batch"

// blanks are what separates fields under Dialect.Blanks.
const blanks = " \t"

// splitAtBlanks is split for Dialect.Blanks.
func (r *Reader) splitAtBlanks(b *batch.Batch) {
	for _, mark := range r.marks {
		end := mark.Offset()
		if mark.EndsRecord() {
			r.endAtBlanks(b, end, mark.Dirty())
		} else {
			r.addField(b, r.afterBlanks(end), end, mark.Dirty())
			r.fieldStart = end + 1
		}
		if b.Fault != nil {
			return
		}
	}
}

// endAtBlanks finishes the record whose last field ends at end. Blanks before the line end are no field.
func (r *Reader) endAtBlanks(b *batch.Batch, end uint32, dirty bool) {
	if start := r.afterBlanks(end); start < end || len(b.Fields) == int(r.firstField) {
		if r.addField(b, start, end, dirty); b.Fault != nil {
			return
		}
	}
	r.endRecord(b, end)
}

// afterBlanks returns where the unfinished field, which ends at end, starts without its blanks.
func (r *Reader) afterBlanks(end uint32) uint32 {
	start := r.fieldStart
	for start < end && (r.raw[start] == ' ' || r.raw[start] == '\t') {
		start++
	}
	return start
}

func (r *Reader) addField(b *batch.Batch, start, end uint32, dirty bool) {
	field := batch.Field{Off: start, Len: end - start}
	switch quote := r.dialect.Quote; {
	case start == end:
		field.Kind = r.empty
	case dirty:
		field = r.decode(b, start, end)
	case r.raw[start] == quote && quote != 0:
		field = batch.Field{Off: start + 1, Len: end - start - 2, Kind: batch.Quoted}
	}
	b.Fields = append(b.Fields, field)
}
