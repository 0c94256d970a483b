package parquet

import "github.com/pgchute/pgchute/preprocess/internal/batch"

const (
	// smallDictionarySize bounds a dictionary that is converted whole.
	smallDictionarySize = 32 << 10
	// bytesPerPick is about how many bytes can be copied in the time that it takes to convert a value.
	bytesPerPick = 64
)

// smallDictionary is a dictionary whose values have been converted once. Each batch gets a copy, which its rows share.
type smallDictionary struct {
	of     *values
	usable bool

	data    []byte
	fields  []batch.Field
	longest int
}

// convertDictionary brings f.small up to date with the page. One with bad text is left for each row to report.
func (f *flat) convertDictionary() {
	s, dictionary := &f.small, f.dictionary
	if s.of == dictionary {
		return
	}
	*s = smallDictionary{of: dictionary, data: s.data[:0], fields: s.fields[:0]}
	if dictionary == nil || len(dictionary.data) > smallDictionarySize {
		return
	}
	for i := range dictionary.count() {
		var field batch.Field
		if s.data, field = f.convert(s.data, dictionary.at(i)); f.isText && !batch.IsClean(s.data[field.Off:]) {
			return
		}
		s.fields = append(s.fields, field)
		s.longest = max(s.longest, int(field.Len))
	}
	s.usable = true
}

func (f *flat) fillPicked(b *batch.Batch) {
	fields, width, from := b.Fields[f.field:], int(b.Rows[0].Count), uint32(len(b.Data))
	b.Data = append(b.Data, f.small.data...)
	converted, picks := f.small.fields, f.values.picks
	for row := range f.taken {
		field := batch.Field{Kind: batch.Null}
		if at := f.valueOf(row); at != null {
			field = converted[picks[at]]
			field.Off += from
		}
		fields[row*width] = field
	}
}
