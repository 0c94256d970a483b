package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// decode returns the field written as r.raw[start:end], whatever it holds. It may fail b.
func (r *Reader) decode(b *batch.Batch, start, end uint32) batch.Field {
	d, src := &r.dialect, r.raw[start:end]
	if d.Format == Text && len(src) >= len(endMarker) && string(src[len(src)-len(endMarker):]) == endMarker && r.endsLine(end) {
		if start == r.rowStart && len(src) == len(endMarker) {
			return batch.Field{Off: start, Len: end - start} // sift deals with it
		}
		// Before PostgreSQL 18, a marker at the end of other text is just dropped.
		if d.OldMarker && int(end) < len(r.raw) && endsWithMarker(src) {
			src = src[:len(src)-len(endMarker)]
		}
	}
	if int(end) == len(r.raw) && d.Strict && d.Format == Text && endsWithEscape(src) {
		src = src[:len(src)-1] // COPY drops it before it looks for NULL
	}
	if string(src) == d.Null {
		return batch.Field{Kind: batch.Null}
	}
	// No value grows by being decoded. The extra word is for copying a word at a time.
	data := slices.Grow(b.Data, len(src)+8)
	if n, kind, ok := r.pairs.decode(data[len(data):cap(data)], src, d.Quote); ok {
		return b.Adopt(data[:len(data)+n], kind)
	}
	n, kind, err := r.unquote(b, data[len(data):cap(data)], src)
	if err == nil {
		return b.Adopt(data[:len(data)+n], kind)
	}
	if err.Fatal || !r.flawed() {
		err.Column, err.Value = r.shape.nameOf(r.fieldsBefore(start)), fault.Show(src)
		r.spoil(b, start, err)
	}
	return batch.Field{}
}

// endsWithEscape reports whether src ends with a backslash that is not itself escaped.
func endsWithEscape(src []byte) bool { return (len(src)-len(bytes.TrimRight(src, `\`)))%2 == 1 }

func endsWithMarker(src []byte) bool {
	before, found := bytes.CutSuffix(src, []byte{'.'})
	return found && endsWithEscape(before)
}

func (r *Reader) endsLine(i uint32) bool {
	return int(i) == len(r.raw) || r.raw[i] == '\n' || r.raw[i] == '\r'
}

// fieldsBefore counts the fields of the unfinished record that end before offset.
func (r *Reader) fieldsBefore(offset uint32) (n int) {
	for _, block := range r.dialect.scanner().Scan(nil, r.raw[r.rowStart:offset]) {
		n += bits.OnesCount64(block.Seps)
	}
	return n
}

// unquote writes src to dst without its quotes and escapes, by the scanner's rules.
func (r *Reader) unquote(b *batch.Batch, dst, src []byte) (n int, kind batch.Kind, err *fault.Error) {
	d := &r.dialect
	if d.Padded && d.Quote != 0 {
		if trimmed := bytes.TrimLeft(src, " "); len(trimmed) > 0 && trimmed[0] == d.Quote {
			src = trimmed
		}
	}
	quote, escape, backslashed := d.Quote, d.Escape, d.backslashed()
	inQuote := false
	for i := 0; ; {
		plain := copyPlain(dst[n:], src[i:], quote, escape)
		if i, n = i+plain, n+plain; i == len(src) {
			return n, kind, nil
		}
		c := src[i]
		i++
		switch {
		case c == 0:
		case c == escape && backslashed:
			if i < len(src) && src[i] == escape {
				i++
				break
			}
			if i == len(src) && d.Strict {
				continue
			}
			var used int
			if c, used, err = r.unescape(src[i:]); err != nil {
				return 0, kind, err
			}
			i += used
			b.Clean = b.Clean && c-1 < 127
		case c == escape:
			if inQuote && i < len(src) && (src[i] == escape || src[i] == quote) {
				c = src[i]
				i++
			}
		case !inQuote:
			if i == 1 || d.Strict {
				inQuote, kind = true, batch.Quoted
				continue
			}
		case i < len(src) && src[i] == quote && (escape == 0 || !d.Strict):
			i++
		case d.Strict:
			inQuote = false
			continue
		case i == len(src) || d.Padded && len(bytes.TrimLeft(src[i:], " ")) == 0:
			return n, kind, nil
		default:
			return 0, kind, unlessOneLine(b, src[:i], textAfterQuote(src[:i], src[i:]))
		}
		dst[n] = c
		n++
	}
}

const escapeHint = "If a backslash escapes quotes in this file, set option escape to a backslash, or option format to mysql."

// hasEscapedQuote reports whether a backslash stands before the quote with which field opens.
func hasEscapedQuote(field []byte) bool {
	return len(field) > 0 && bytes.Contains(field, []byte{'\\', field[0]})
}

func textAfterQuote(before, after []byte) *fault.Error {
	err := fault.New(fault.BadFormat, "a quoted field goes on after its closing quote")
	switch {
	case hasEscapedQuote(before):
		return err.WithHint(escapeHint)
	case len(bytes.TrimLeft(after, " ")) == 0:
		return err.WithHint("To allow spaces around quoted fields, set option trim.")
	}
	return err.WithHint(`A quote inside a quoted field must be doubled. If quotes are plain data in this file, set option quote to "".`)
}

// copyPlain copies src up to the first a or b, and returns how much that was.
// dst must have room for len(src)+8 bytes.
func copyPlain(dst, src []byte, a, b byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i:])
		binary.LittleEndian.PutUint64(dst[i:], word)
		x, y := word^uint64(a)*ones, word^uint64(b)*ones
		if found := ((x-ones)&^x | (y-ones)&^y) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for ; i < len(src) && src[i] != a && src[i] != b; i++ {
		dst[i] = src[i]
	}
	return i
}
