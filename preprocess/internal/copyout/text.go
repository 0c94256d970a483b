package copyout

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

type textWriter struct{ fields []int }

// NewText returns the writer that declines nothing.
func NewText(columns []batch.Column) Writer {
	var w textWriter
	for _, c := range columns {
		w.fields = append(w.fields, c.Field)
	}
	return w
}

func (w textWriter) Append(dst []byte, b *batch.Batch) ([]byte, int, batch.Column) {
	for _, row := range b.Rows {
		fields := b.Fields[row.First:]
		// One look at the raw record clears all the values that lie in its plain front.
		plainEnd := row.Start + uint32(plainPrefix(b.Data[row.Start:row.End]))
		for j := 0; j < len(w.fields); j++ {
			dst, j = w.appendShort(dst, j, fields, b.Data, row.Start, plainEnd)
			if j == len(w.fields) {
				break
			}
			if at := w.fields[j]; at == NoField || fields[at].Kind == batch.Null {
				dst = append(dst, "\\N\t"...)
			} else {
				dst = append(AppendEscaped(dst, b.Value(fields[at])), '\t')
			}
		}
		dst = append(dst[:len(dst)-min(len(w.fields), 1)], '\n')
	}
	return dst, len(b.Rows), batch.Column{}
}

// appendShort is the hot loop. From column j on, it takes the short values within
// data[from:to], which needs no escape, each with a tab. It returns where it stopped.
func (w textWriter) appendShort(dst []byte, j int, fields []batch.Field, data []byte, from, to uint32) ([]byte, int) {
	const short = 32
	n, out := len(dst), dst[:cap(dst)]
	for ; j < len(w.fields); j++ {
		at := w.fields[j]
		if uint(at) >= uint(len(fields)) {
			break
		}
		f := fields[at]
		if f.Kind == batch.Null || f.Len >= short || f.Off < from || f.Off+f.Len > to ||
			int(f.Off)+short > len(data) || n+short > len(out) {
			break
		}
		room := (*[short]byte)(out[n:])
		word := *(*[short]byte)(data[f.Off:])
		*room = word
		room[f.Len] = '\t'
		n += int(f.Len) + 1
	}
	return out[:n], j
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
