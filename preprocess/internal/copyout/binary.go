package copyout

import (
	"encoding/binary"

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
	}
	return w
}

func (w *binaryWriter) Append(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	for i := range b.Rows {
		out, taken := appendRow(dst, w.plan, b, b.Fields[b.Rows[i].First:])
		if taken < len(w.plan) {
			return out[:len(dst)], i, w.columns[taken]
		}
		dst = out
	}
	return dst, len(b.Rows), batch.Column{}
}

// appendRow returns how many columns it encoded. It is the hot loop, kept apart
// so that little has to be reloaded after each call of an encoder.
func appendRow(dst []byte, plan []binaryColumn, b *batch.Batch, fields []batch.Field) ([]byte, int) {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(plan)))
	for j := range plan {
		c := &plan[j]
		if uint(c.field) >= uint(len(fields)) || fields[c.field].Kind == batch.Null { // NoField is out of range
			dst = binary.BigEndian.AppendUint32(dst, nullLength)
			continue
		}
		var ok bool
		f := &fields[c.field]
		if dst, ok = c.encode(dst, b.Data[f.Off:int(f.Off)+int(f.Len)]); !ok {
			return dst, j
		}
	}
	return dst, len(plan)
}
