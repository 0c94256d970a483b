package copyout

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

type textWriter struct{ columns []batch.Column }

// NewText returns the writer that declines nothing.
func NewText(columns []batch.Column) Writer { return textWriter{columns} }

func (w textWriter) Append(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	for _, row := range b.Rows {
		fields := b.Fields[row.First:]
		for j := range w.columns {
			if j > 0 {
				dst = append(dst, '\t')
			}
			if at := w.columns[j].Field; at == NoField || fields[at].Kind == batch.Null {
				dst = append(dst, '\\', 'N')
			} else {
				dst = AppendEscaped(dst, b.Value(fields[at]))
			}
		}
		dst = append(dst, '\n')
	}
	return dst, len(b.Rows), batch.Column{}
}

// letters gives what follows the backslash, for the bytes that need one.
var letters = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// AppendEscaped appends value as a field of COPY text. As every backslash is
// doubled, the server can never meet an end marker.
func AppendEscaped(dst, value []byte) []byte {
	for len(value) > 0 {
		n := plainPrefix(value)
		dst, value = append(slices.Grow(dst, len(value)), value[:n]...), value[n:]
		if len(value) > 0 {
			if letter := letters[value[0]]; letter != 0 {
				dst = append(dst, '\\', letter)
			} else {
				dst = append(dst, value[0])
			}
			value = value[1:]
		}
	}
	return dst
}

// plainPrefix returns a number of leading bytes that need no escape. It stops
// at a backslash or a byte up to CR, and may read value up to its capacity.
func plainPrefix(value []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i < len(value) && i+8 <= cap(value); i += 8 {
		word := binary.LittleEndian.Uint64(value[i : i+8])
		x := word ^ '\\'*ones
		if found := ((x-ones)&^x | (word-('\r'+1)*ones)&^word) & highs; found != 0 {
			return min(i+bits.TrailingZeros64(found)/8, len(value))
		}
	}
	for i < len(value) && letters[value[i]] == 0 {
		i++
	}
	return min(i, len(value))
}
