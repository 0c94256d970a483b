package copyout

import (
	"encoding/binary"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// What stands before and after the rows of a binary stream.
const (
	BinaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	BinaryTrailer = "\xff\xff"
)

const nullLength = 0xffffffff

type binaryColumn struct {
	field  int
	encode pgtype.Encoder
}

type binaryWriter struct {
	columns []batch.Column
	plan    []binaryColumn
	steps   []step
	width   int // fields of a row that columns use
}

// Unencodable returns the first column that has no binary encoder, or nil.
func Unencodable(columns []batch.Column) *batch.Column {
	for i, c := range columns {
		if c.Field != NoField && pgtype.For(c.Type, nil) == nil {
			return &columns[i]
		}
	}
	return nil
}

// NewBinary requires that Unencodable(columns) is nil. With a nil zone, timestamptz values must name theirs.
func NewBinary(columns []batch.Column, zone *pgtype.Zone) Writer {
	w := &binaryWriter{columns: columns}
	for _, c := range columns {
		w.plan = append(w.plan, binaryColumn{c.Field, pgtype.For(c.Type, zone)})
		w.steps, w.width = append(w.steps, newStep(c.Field, c.Type)), max(w.width, c.Field+1)
	}
	return w
}

func (w *binaryWriter) Append(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	b.Data = slices.Grow(b.Data, quickText)
	for i, row := range b.Rows {
		out, taken := w.appendRow(dst, b.Data[:cap(b.Data)], b.Fields[row.First:][:w.width])
		if taken < len(w.plan) {
			return out[:len(dst)], i, w.columns[taken]
		}
		dst = out
	}
	return dst, len(b.Rows), batch.Column{}
}

// appendRow returns how many columns it encoded. data reaches quickText bytes past the last field.
func (w *binaryWriter) appendRow(dst, data []byte, fields []batch.Field) ([]byte, int) {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(w.plan)))
	for j := 0; j < len(w.plan); j++ {
		if useQuick && w.steps[j].kind != stepNone {
			dst = slices.Grow(dst, quickRoom*len(w.steps))
			taken, written := quickColumns(&dst[len(dst):cap(dst)][0], &data[0], &fields[0], w.steps[j:])
			if dst, j = dst[:len(dst)+written], j+taken; j == len(w.plan) {
				break
			}
		}
		c := &w.plan[j]
		if c.field == NoField || fields[c.field].Kind == batch.Null {
			dst = binary.BigEndian.AppendUint32(dst, nullLength)
			continue
		}
		var ok bool
		f := &fields[c.field]
		if dst, ok = c.encode(dst, data[f.Off:f.Off+f.Len]); !ok {
			return dst, j
		}
	}
	return dst, len(w.plan)
}
