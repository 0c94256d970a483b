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
	data, plan := b.Data, w.plan
	for i, row := range b.Rows {
		before, fields := len(dst), b.Fields[row.First:]
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(plan)))
		for j, c := range plan {
			if c.field == NoField || fields[c.field].Kind == batch.Null {
				dst = binary.BigEndian.AppendUint32(dst, nullLength)
				continue
			}
			var ok bool
			f := &fields[c.field]
			if dst, ok = c.encode(dst, data[f.Off:f.Off+f.Len]); !ok {
				return dst[:before], i, w.columns[j]
			}
		}
	}
	return dst, len(b.Rows), batch.Column{}
}
