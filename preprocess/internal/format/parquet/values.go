package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// plainDictionary is the older name for both the page of a dictionary and those that refer to it.
const plainDictionary = meta.PlainDictionary //nolint:staticcheck // files still have it

// span is where a value of varying length lies.
type span struct{ from, to uint32 }

// values are those of a page that are not NULL.
type values struct {
	data []byte
	// Values have width bytes each, or if that is 0 a span.
	width int
	spans []span
	// If picks is set, those are the values of a dictionary, and it has the position there of each of the page's.
	picks []int32
}

func (v *values) at(i int) []byte {
	if v.picks != nil {
		i = int(v.picks[i])
	}
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.spans[i].from:v.spans[i].to]
}

func (v *values) count() int {
	if v.picks != nil {
		return len(v.picks)
	}
	if v.width > 0 {
		return len(v.data) / v.width
	}
	return len(v.spans)
}

// add copies the values of src from one position up to another.
func (v *values) add(src *values, from, to int) {
	if v.width = src.width; v.width > 0 && src.picks == nil {
		v.data = append(v.data, src.data[from*v.width:to*v.width]...)
		return
	}
	for i := from; i < to; i++ {
		start := len(v.data)
		v.data = append(v.data, src.at(i)...)
		if v.width == 0 {
			v.spans = append(v.spans, span{uint32(start), uint32(len(v.data))})
		}
	}
}

// valueDecoder decodes the pages of one column. What it returns is valid until its next call, and may point into src.
// Its methods panic with a *fault.Error: see explain.
type valueDecoder struct {
	*scalar
	limit int // of the decoded bytes

	// These are reused.
	data    []byte
	spans   []span
	numbers []int32
	wide    []int64
}

// room returns size bytes for decoded values.
func (d *valueDecoder) room(size int) []byte {
	if size > d.limit {
		panic(tooLarge("the decoded size of a Parquet page", int64(size), int64(d.limit)).WithHint(hintRewrite))
	}
	d.data = resized(d.data, size)
	return d.data
}

// decode returns count values. dictionary is nil if the column chunk has none.
func (d *valueDecoder) decode(encoding meta.Encoding, src []byte, count int, dictionary *values) values {
	v := values{width: d.width}
	isInteger := d.physical == meta.Int32 || d.physical == meta.Int64
	isBytes := d.physical == meta.ByteArray || d.physical == meta.FixedLenByteArray
	switch {
	case count == 0:
	case encoding == meta.Plain:
		v = d.plain(src, count)
	case encoding == plainDictionary || encoding == meta.RLEDictionary:
		v = d.lookUp(src, count, dictionary)
	case encoding == meta.RLE && d.physical == meta.Boolean:
		v.data = d.booleanRuns(src, count)
	case encoding == meta.DeltaBinaryPacked && isInteger:
		v.data = d.deltas(src, count)
	case encoding == meta.DeltaLengthByteArray && d.width == 0:
		v = d.afterLengths(src, count)
	case encoding == meta.DeltaByteArray && isBytes:
		v = d.afterPrefixes(src, count)
	case encoding == meta.ByteStreamSplit && d.width > 0:
		v.data = d.joinStreams(src)
	case encoding == meta.ALP && (d.physical == meta.Float || d.physical == meta.Double):
		v.data = d.alp(src, count)
	default:
		panic(fault.New(fault.NotSupported, "the Parquet file has %s in encoding %s, which pgchute does not read",
			d.physical, encoding))
	}
	if v.count() != count {
		panic(damaged("a page has %d values instead of %d", v.count(), count))
	}
	return v
}

func (d *valueDecoder) plain(src []byte, count int) values {
	switch {
	case d.physical == meta.Boolean:
		src, _ = cut(src, uint64(count+7)/8)
		data := d.room(count)
		for i := range data {
			data[i] = src[i/8] >> (i % 8) & 1
		}
		return values{data: data, width: 1}
	case d.width > 0:
		src, _ = cut(src, uint64(count)*uint64(d.width))
		return values{data: src, width: d.width}
	}
	cut(src, 4*uint64(count))
	d.spans = resized(d.spans, count)
	rest := src
	for i := range d.spans {
		var value []byte
		value, rest = cutSized(rest)
		to := len(src) - len(rest)
		d.spans[i] = span{uint32(to - len(value)), uint32(to)}
	}
	return values{data: src, spans: d.spans}
}

func (d *valueDecoder) lookUp(src []byte, count int, dictionary *values) values {
	if dictionary == nil {
		panic(damaged("a page refers to a dictionary that its column lacks"))
	}
	bitWidth, src := cut(src, 1)
	d.numbers = resized(d.numbers, count)
	unpackRuns(d.numbers, src, int(bitWidth[0]))
	entries := uint32(dictionary.count())
	for _, entry := range d.numbers {
		if uint32(entry) >= entries {
			panic(damaged("a page refers to entry %d of a dictionary of %d", uint32(entry), entries))
		}
	}
	picked := *dictionary
	picked.picks = d.numbers
	return picked
}

func (d *valueDecoder) booleanRuns(src []byte, count int) []byte {
	src, _ = cutSized(src)
	d.numbers = resized(d.numbers, count)
	unpackRuns(d.numbers, src, 1)
	data := d.room(count)
	for i, n := range d.numbers {
		data[i] = byte(n & 1)
	}
	return data
}

func (d *valueDecoder) deltas(src []byte, count int) []byte {
	src, _ = cutDeltas(src, count)
	data := d.room(count * d.width)[:0]
	// Some writers take the differences of 32-bit values in 64 bits. The low bits are the same either way.
	d.wide = must(new(delta.BinaryPackedEncoding).DecodeInt64(d.wide, src))
	for _, n := range d.wide {
		if d.width == 4 {
			data = binary.LittleEndian.AppendUint32(data, uint32(n))
		} else {
			data = binary.LittleEndian.AppendUint64(data, uint64(n))
		}
	}
	return data
}

// afterLengths decodes the lengths of all values, and then their bytes.
func (d *valueDecoder) afterLengths(src []byte, count int) values {
	d.numbers, src = cutLengths(d.numbers, src, count)
	d.spans = resized(d.spans, count)
	rest := src
	for i, length := range d.numbers {
		from := len(src) - len(rest)
		_, rest = cut(rest, uint64(length))
		d.spans[i] = span{uint32(from), uint32(len(src) - len(rest))}
	}
	return values{data: src, spans: d.spans}
}

// afterPrefixes decodes how much each value shares with the one before, and then the rest of each.
func (d *valueDecoder) afterPrefixes(src []byte, count int) values {
	shared, src := cutLengths(nil, src, count)
	suffixes := d.afterLengths(src, count)
	var size, length int
	for i, prefix := range shared {
		if prefix < 0 || int(prefix) > length {
			panic(damaged("a value shares %d bytes with one of %d", prefix, length))
		}
		if length = int(prefix) + len(suffixes.at(i)); d.width > 0 && length != d.width {
			panic(damaged("a value has %d bytes instead of %d", length, d.width))
		}
		size += length
	}
	data := d.room(size)[:0]
	var previous []byte
	for i, prefix := range shared {
		from := len(data)
		data = append(append(data, previous[:prefix]...), suffixes.at(i)...)
		previous = data[from:]
		d.spans[i] = span{uint32(from), uint32(len(data))}
	}
	return values{data: data, width: d.width, spans: d.spans}
}

func (d *valueDecoder) joinStreams(src []byte) []byte {
	return must(new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(d.room(len(src)), src, d.width))
}

func (d *valueDecoder) alp(src []byte, count int) []byte {
	const countAt = 3 // in the page's header
	if header, _ := cut(src, countAt+4); int64(binary.LittleEndian.Uint32(header[countAt:])) != int64(count) {
		panic(damaged("a page has another number of values than %d", count))
	}
	data := d.room(count * d.width)[:0]
	if d.width == 4 {
		for _, f := range must(new(alp.Encoding).DecodeFloat(nil, src)) {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(f))
		}
		return data
	}
	for _, f := range must(new(alp.Encoding).DecodeDouble(nil, src)) {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(f))
	}
	return data
}
