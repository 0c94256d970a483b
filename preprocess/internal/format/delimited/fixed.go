package delimited

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// splitAtWidths is split for Dialect.Widths.
func (r *Reader) splitAtWidths(b *batch.Batch) {
	for _, mark := range r.marks {
		if !mark.EndsRecord() {
			continue
		}
		r.endAtWidths(b, mark.Offset())
		if b.Fault != nil {
			return
		}
	}
}

// endAtWidths takes the line that ends at end.
func (r *Reader) endAtWidths(b *batch.Batch, end uint32) {
	text := r.raw[r.rowStart:end]
	if len(bytes.Trim(text, " \t\x1a")) == 0 || r.isComment(text) {
		b.Fields = append(b.Fields, batch.Field{Off: r.rowStart, Kind: batch.Null})
	} else {
		r.addFixedFields(b, text, LineEndAt(r.raw, int(end)))
	}
	if b.Fault != nil {
		return
	}
	r.endRecord(b, end)
}

func (r *Reader) addFixedFields(b *batch.Batch, text []byte, lineEnd string) {
	r.widths.Split(&r.fixedLine, text, r.scanner.PlainASCII())
	for _, value := range r.fixedLine.Values {
		field := batch.Field{Off: r.rowStart + uint32(value.Start), Len: uint32(value.End - value.Start)}
		if field.Len == 0 {
			field.Kind = batch.Null
		}
		b.Fields = append(b.Fields, field)
	}
	for i := len(r.fixedLine.Values); r.dialect.Trimmed && i < r.widths.Count(); i++ {
		b.Fields = append(b.Fields, batch.Field{Off: r.rowStart, Kind: batch.Null})
	}
	if err := r.checkLength(b, text, lineEnd); err != nil {
		r.spoil(b, r.rowStart, err)
	}
}

// checkLength judges the line that was just split. One that lacks whole fields is left to sift.
func (r *Reader) checkLength(b *batch.Batch, text []byte, lineEnd string) *fault.Error {
	if r.shape == nil {
		return nil
	}
	if err := r.widths.CheckShifted(text, r.fixedLine.Rest, r.dialect.CommonLength); err != nil {
		return err
	}
	if len(bytes.TrimLeft(r.fixedLine.Rest, " \t\x1a")) > 0 {
		isOnlyLine := r.rowStart == 0 && b.Line == 1 && len(text)+len(lineEnd) == len(r.raw)
		if isOnlyLine {
			if err := r.widths.CheckLineEnds(text); err != nil {
				return err
			}
		}
		if !r.shape.DropExtra {
			return r.widths.TooLong(text)
		}
	}
	if r.fixedLine.Missing == 0 {
		return nil
	}
	if err := r.widths.CheckShort(text, r.dialect.Trimmed); err != nil {
		return err
	}
	if lineEnd == "" && !r.dialect.Trimmed && r.followsFullLine(b) {
		return r.widths.CutOff(text)
	}
	if r.dialect.Full && len(r.fixedLine.Values) == r.widths.Count() {
		return r.widths.ShortAmongFull(text)
	}
	return nil
}

func (r *Reader) followsFullLine(b *batch.Batch) bool {
	if len(b.Rows) == 0 {
		return b.Line > 1 // the line above is in another batch, and most are full
	}
	above := b.Rows[len(b.Rows)-1]
	return int(above.End-above.Start) >= r.widths.Total
}
