package batch

import (
	"bytes"
	"slices"
)

// Table is the reader of a file that stores typed values, and no text of its records.
//
// Its batches have no raw input. The Start and End of a row are its position in the batch, and its line is its number
// in the file. Where a record is needed, as for a reject, it is spelled as CSV.
type Table interface {
	// Encodes reports whether a field may be of kind Encoded.
	Encodes(field int) bool
	// AppendText appends the text of a field as the file has it, for the row with that Start in the current batch.
	AppendText(dst []byte, start, field int) (_ []byte, isNull bool)
	// Width returns the number of fields that it gives each row.
	Width() int
}

// StartTable gives b so many rows, from the given line on. The caller must set all their fields.
func (b *Batch) StartTable(t Table, line int64, rows int) {
	width := t.Width()
	b.reset(slices.Grow(b.Data[:0], Size), line)
	b.Table, b.Signless = t, true
	b.Fields = slices.Grow(b.Fields, rows*width)[:rows*width]
	for i := range uint32(rows) {
		b.Rows = append(b.Rows, Row{Start: i, End: i, First: i * uint32(width), Count: uint32(width)})
	}
}

// Text returns a row's field, which is spelled out if it is Encoded.
func (b *Batch) Text(row Row, field int) Field {
	f := b.Fields[int(row.First)+field]
	if f.Kind != Encoded {
		return f
	}
	data, _ := b.Table.AppendText(b.Data, int(row.Start), field)
	return b.Adopt(data, Typed)
}

// SpellOut replaces the Encoded fields of a row by their text.
func (b *Batch) SpellOut(row Row) {
	for field := 0; b.Table != nil && field < int(row.Count); field++ {
		b.Fields[int(row.First)+field] = b.Text(row, field)
	}
}

// Record returns the raw record of a Row or a Reject. It is valid until the next call.
func (b *Batch) Record(start, end uint32) []byte {
	if b.Table == nil {
		return b.Data[start:end:end]
	}
	record := b.record[:0]
	for field := range b.Table.Width() {
		text, isNull := b.Table.AppendText(record, int(start), field)
		if !isNull {
			text = QuoteEnd(text, len(record))
		}
		record = append(text, ',')
	}
	b.record = record
	return slices.Clip(record[:len(record)-1])
}

// QuoteEnd makes a CSV field of what text has from an offset on.
func QuoteEnd(text []byte, from int) []byte {
	value := text[from:]
	if len(bytes.TrimSpace(value)) > 0 && !bytes.ContainsAny(value, ",\"\r\n") && string(value) != `\.` {
		return text
	}
	value = bytes.ReplaceAll(value, []byte(`"`), []byte(`""`)) // a copy
	return append(append(append(text[:from], '"'), value...), '"')
}
