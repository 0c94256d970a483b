package emit

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// origin is the value of the columns that Options.Origin adds.
type origin struct {
	ordinal, line int64
	file          int
	raw           []byte // nil for NULL
}

const originColumns = 4

// writeWithOrigin is write for Options.Origin. It has the writer write a row at a time, and extends each.
func (e *emitter) writeWithOrigin(b *batch.Batch) (rows int, declined batch.Column) {
	all := b.Rows
	defer func() { b.Rows = all }()
	for i, row := range all {
		start := len(e.buf)
		b.Rows = all[i : i+1]
		e.buf, rows, declined = e.writer.Append(e.buf, b)
		if rows == 0 {
			return i, declined
		}
		line := e.file.Lines.Original(b.LineAt(row.Start))
		o := origin{ordinal: e.options.Base + e.handled(), line: line, file: e.file.Index}
		if e.options.Raw {
			o.raw = b.Record(row.Start, row.End)
		}
		if e.chunk.Text {
			e.buf = o.extendText(e.buf, len(e.columns))
		} else {
			e.buf = o.extendBinary(e.buf, start)
		}
		e.outcome.Rows++
	}
	return len(all), declined
}

// extendBinary adds o to the last row of dst, which is at start.
func (o *origin) extendBinary(dst []byte, start int) []byte {
	be := binary.BigEndian
	be.PutUint16(dst[start:], be.Uint16(dst[start:])+originColumns)
	dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(o.ordinal))
	dst = be.AppendUint32(be.AppendUint32(dst, 4), uint32(o.file))
	dst = be.AppendUint64(be.AppendUint32(dst, 8), uint64(o.line))
	if o.raw == nil {
		return be.AppendUint32(dst, math.MaxUint32)
	}
	return append(be.AppendUint32(dst, uint32(len(o.raw))), o.raw...)
}

// extendText adds o to the last row of dst, which has the given number of columns.
func (o *origin) extendText(dst []byte, columns int) []byte {
	dst = dst[:len(dst)-1] // the line end
	if columns > 0 {
		dst = append(dst, '\t')
	}
	for _, n := range [...]int64{o.ordinal, int64(o.file), o.line} {
		dst = append(strconv.AppendInt(dst, n, 10), '\t')
	}
	if o.raw == nil {
		return append(dst, "\\N\n"...)
	}
	return append(hex.AppendEncode(append(dst, `\\x`...), o.raw), '\n')
}
