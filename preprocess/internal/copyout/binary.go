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
	quick   *run // nil where there is no kernel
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
	w := &binaryWriter{columns: columns, quick: newRun(columns, zone)}
	for _, c := range columns {
		encode := pgtype.For(c.Type, zone)
		if c.Constant {
			encode = encodeOnce(encode)
		}
		w.plan = append(w.plan, binaryColumn{c.Field, encode})
	}
	return w
}

func (w *binaryWriter) Append(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	if w.quick != nil {
		return w.appendQuickly(dst, b)
	}
	return w.appendPlainly(dst, b)
}

// appendPlainly is Append with the encoders alone.
func (w *binaryWriter) appendPlainly(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	for i := range b.Rows {
		out := binary.BigEndian.AppendUint16(dst, uint16(len(w.plan)))
		for j := range w.plan {
			var ok bool
			out, ok = w.plan[j].append(out, b, i)
			if !ok {
				return out[:len(dst)], i, w.columns[j]
			}
		}
		dst = out
	}
	return dst, len(b.Rows), batch.Column{}
}

// append encodes the column's value in one row of b.
func (c *binaryColumn) append(dst []byte, b *batch.Batch, row int) ([]byte, bool) {
	if c.field != NoField {
		if f := b.Fields[int(b.Rows[row].First)+c.field]; f.Kind == batch.Encoded {
			return append(binary.BigEndian.AppendUint32(dst, f.Len), b.Value(f)...), true
		} else if f.Kind != batch.Null {
			return c.encode(dst, b.Value(f))
		}
	}
	return binary.BigEndian.AppendUint32(dst, nullLength), true
}
