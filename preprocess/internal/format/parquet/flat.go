package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// null stands in flat.defined for an entry that is no value.
const null = -1

// flat reads a field that is one scalar. A batch never takes rows from two of its pages.
//
// Once a page is read, its levels are replaced by the position of each entry's value.
type flat struct {
	pages
	field int
	// first is the entry of the batch's first row, and taken the batch's rows.
	first, taken int

	spell  speller
	encode encoder // nil if the values go on as text
	// isText says that a value's bytes are its text, and isReversed that encode only reverses them.
	isText, isReversed bool
	small              smallDictionary
}

func (f *flat) bind(t pgtype.Type, encodes bool) {
	f.spell, f.isText = f.leaf.spellerFor(t), f.leaf.isText(t)
	if encodes {
		f.encode, f.isReversed = f.leaf.encoderFor(t), f.leaf.isReversed(t)
	}
}

// advance moves past the last batch, and returns how many rows the next may have, up to most.
func (f *flat) advance(most int) (rows int, err error) {
	f.first, f.taken = f.first+f.taken, 0
	if f.first >= f.entries {
		if err := f.next(); err != nil {
			return 0, err
		}
		f.first = 0
		f.placeValues()
		f.convertDictionary()
	}
	rows = min(most, f.entries-f.first)
	if f.values.width > 0 {
		return min(rows, batch.Size/f.values.width+1), nil
	}
	if f.values.picks != nil && f.small.usable && rows*f.small.longest <= batch.Size {
		return rows, nil
	}
	size := 0
	for row := range rows {
		if at := f.valueOf(row); at != null {
			size += len(f.values.at(at))
		}
		// A large value has a batch to itself.
		if size > batch.Size {
			return max(row, 1), nil
		}
	}
	return rows, nil
}

func (f *flat) placeValues() {
	var at int32
	for i, level := range f.defined {
		if f.defined[i] = null; level == f.leaf.present {
			f.defined[i] = at
			at++
		}
	}
}

// valueOf returns the position among the page's values of that in a row of the batch, or null.
func (f *flat) valueOf(row int) int {
	if len(f.defined) == 0 {
		return f.first + row
	}
	return int(f.defined[f.first+row])
}

// appendText implements column.
func (f *flat) appendText(dst []byte, row int) (_ []byte, isNull bool) {
	at := f.valueOf(row)
	if at == null {
		return dst, true
	}
	return f.spell(dst, f.values.at(at)), false
}

// encodes implements column.
func (f *flat) encodes() bool { return f.encode != nil }

// fill sets the field in every row of b.
func (f *flat) fill(b *batch.Batch) {
	f.taken = len(b.Rows)
	switch {
	case f.values.picks != nil && f.small.usable && len(f.small.data) <= bytesPerPick*f.taken:
		f.fillPicked(b)
	case f.isReversed && len(f.defined) == 0 && f.values.picks == nil:
		f.fillReversed(b)
	case f.isText:
		f.fillText(b)
	default:
		f.fillEach(b)
	}
}

func (f *flat) fillReversed(b *batch.Batch) {
	size, width := f.values.width, int(b.Rows[0].Count)
	src := f.values.data[f.first*size : (f.first+f.taken)*size]
	from := len(b.Data)
	b.Data = slices.Grow(b.Data, len(src))[:from+len(src)]
	dst := b.Data[from:]
	for ; size == 8 && len(src) >= 8 && len(dst) >= 8; src, dst = src[8:], dst[8:] {
		binary.BigEndian.PutUint64(dst, binary.LittleEndian.Uint64(src))
	}
	for ; len(src) >= 4 && len(dst) >= 4; src, dst = src[4:], dst[4:] {
		binary.BigEndian.PutUint32(dst, binary.LittleEndian.Uint32(src))
	}
	fields := b.Fields
	for at := f.field; at < len(fields); at += width {
		fields[at] = batch.Field{Off: uint32(from), Len: uint32(size), Kind: batch.Encoded}
		from += size
	}
}

func (f *flat) fillText(b *batch.Batch) {
	data, fields, width := b.Data, b.Fields[f.field:], int(b.Rows[0].Count)
	kind := f.textKind()
	for row := range f.taken {
		at := f.valueOf(row)
		if at == null {
			fields[row*width] = batch.Field{Kind: batch.Null}
			continue
		}
		value := f.values.at(at)
		fields[row*width] = batch.Field{Off: uint32(len(data)), Len: uint32(len(value)), Kind: kind}
		// The blank keeps the halves of a character in two values from passing for one.
		data = append(append(data, value...), ' ')
	}
	b.Clean = b.Clean && batch.IsClean(data[len(b.Data):])
	b.Data = data
}

// textKind returns the kind of a value that is not encoded.
func (f *flat) textKind() batch.Kind {
	if f.isText && f.leaf.kind != kindJSON {
		return batch.Quoted
	}
	return batch.Typed
}

func (f *flat) fillEach(b *batch.Batch) {
	data, fields, width := b.Data, b.Fields[f.field:], int(b.Rows[0].Count)
	for row := range f.taken {
		at := f.valueOf(row)
		if at == null {
			fields[row*width] = batch.Field{Kind: batch.Null}
			continue
		}
		data, fields[row*width] = f.convert(data, f.values.at(at))
	}
	b.Data = data
}

// convert appends a value, encoded if it can be, and returns its field.
func (f *flat) convert(data, value []byte) ([]byte, batch.Field) {
	from, kind, ok := len(data), batch.Encoded, false
	if f.encode != nil {
		data, ok = f.encode(data, value)
	}
	if !ok {
		data, kind = f.spell(data[:from], value), f.textKind()
	}
	return data, batch.Field{Off: uint32(from), Len: uint32(len(data) - from), Kind: kind}
}
