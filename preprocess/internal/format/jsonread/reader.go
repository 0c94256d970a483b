package jsonread

import (
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// maxBatchFields ends a batch early, since the two bytes {} can stand for any number of fields.
const maxBatchFields = 1 << 17

// maxBatchRejects does the same for bad records, which may be as short.
const maxBatchRejects = 1 << 14

// Config says where the records are and how their keys fill columns.
type Config struct {
	// Columns gives each row its fields, in this order whatever their Field says. A missing key is Null.
	Columns []batch.Column
	// Ignore names columns that exist but are not filled. Keys that match them are dropped.
	Ignore []string
	// Constants names the columns that have a constant. Keys that match them are unknown.
	Constants []string `json:",omitempty"`
	// Computed names those that an expression fills without their keys, which are unknown too.
	Computed []string `json:",omitempty"`
	// Rename maps a key, or a dotted path of keys and array indexes, to a
	// column. Keys are compared exactly, and may themselves hold dots. See outer.go for ../ in a path.
	Rename map[string]string
	// Flatten makes keys of the members of nested objects: see flatten.go.
	Flatten bool `json:",omitempty"`
	// Whole names the column that takes each record's source text. With it a
	// record may be any value, and unknown keys are no error.
	Whole string
	// IgnoreExtra drops keys that match no column.
	IgnoreExtra bool
	// Root is the dotted path to the array of records within each top-level value.
	Root string
	// Array says that each top-level value is an array of records. Root overrides it.
	Array bool
	// ReplaceBad stores U+FFFD for \u0000 and for lone surrogates.
	ReplaceBad bool
	// DropTail skips an incomplete last record, and lets the brackets around
	// the records stay open. It is only for the last piece of a file.
	DropTail bool
	// MaxRecord is the longest record in bytes; 0 means batch.MaxRecord.
	MaxRecord int
	// Lines says that a record normally has a line to itself, so that a tolerant
	// batch can take up again after bad syntax. Array and Root override it.
	Lines bool
	// Tolerant has Keys and UsedColumns pass over the records that a tolerant batch would reject for syntax or kind.
	Tolerant bool

	// Required names those of Columns that every record must have a key for, if only with null.
	Required []string `json:",omitempty"`
	// NullParents has UsedColumns count a column as used if the path to it meets a null.
	NullParents bool `json:"-"`

	// These are for a part of an array of records. Nesting, unless the part starts its file, comes from CutArray.
	// Partial says that the part stops before a record, with its brackets open.
	Nesting string `json:"-"`
	Partial bool   `json:"-"`
}

type reader struct {
	stream      *stream
	binder      *binder
	converter   converter
	simd        simdPath
	columns     []column
	required    []int // positions in columns
	ignoreExtra bool
	constants   []string
	computed    []string
	outer       outerFields
	invalid     *fault.Error // what is wrong with the Config
}

// NewReader reads src, which is UTF-8 without a BOM and starts on the given
// line. A name in c that matches no column is an error from the first Read.
func NewReader(src io.Reader, line int64, c Config) batch.Reader { return newReader(src, line, c) }

func newReader(src io.Reader, line int64, c Config) *reader {
	m, err := newMapping(c)
	if err != nil {
		return &reader{invalid: err}
	}
	s := newStream(src, line, c)
	if err := s.framer.resume(c.Nesting); err != nil {
		return &reader{invalid: err}
	}
	r := &reader{
		stream:      s,
		binder:      newBinder(&s.scanner, m),
		converter:   converter{scanner: &s.scanner, replaceBad: c.ReplaceBad},
		simd:        simdPath{usable: !s.framer.wrapped && !s.lines.on && !c.Flatten && simdSupported()},
		ignoreExtra: c.IgnoreExtra || c.Whole != "",
		constants:   c.Constants,
		computed:    c.Computed,
	}
	for i, col := range c.Columns {
		r.columns = append(r.columns, planColumn(col))
		if slices.Contains(c.Required, col.Name) {
			r.required = append(r.required, i)
		}
	}
	return r
}

// Read implements batch.Reader.
func (r *reader) Read(b *batch.Batch) error {
	if r.invalid != nil {
		return r.invalid
	}
	s := r.stream
	if err := s.fill(b); err != nil {
		return err
	}
	from := s.pos
	r.converter.prose = 0
	r.outer.current, r.outer.bytes = 0, 0
	if r.simd.usable && r.simd.chosen {
		r.simd.parser.read(r, b)
	}
	for r.hasRoom(b) {
		record, ok := s.next(b, r.binder.scan)
		if !ok {
			break
		}
		r.addRow(b, record)
	}
	r.simd.choose(s.pos-from, r.converter.prose)
	// The scanner admits no raw NUL, and no escape is turned into one.
	b.Clean = utf8.Valid(s.data[from:s.pos]) && s.framer.outer == nil
	return nil
}

func (r *reader) hasRoom(b *batch.Batch) bool {
	return b.Fault == nil && len(b.Fields) < maxBatchFields && len(b.Rejects) < maxBatchRejects &&
		r.outer.bytes < maxBatchOuter
}

// addRow adds the record that the binder holds to b, or refuses it.
func (r *reader) addRow(b *batch.Batch, record span) {
	if at, err := r.mismatch(record); err != nil {
		r.stream.refuse(b, record, at, err)
		return
	}
	data, slots, first := r.stream.data, r.binder.slots, len(b.Fields)
	b.Fields = slices.Grow(b.Fields, len(slots))[:first+len(slots)]
	fields, columns := b.Fields[first:][:len(slots)], r.columns[:len(slots)]
	for i := range slots {
		v, col, f := &slots[i].span, &columns[i], &fields[i]
		// Most values are their own source; they take no call.
		switch c := data[v.start]; {
		case v.end == 0 && i != r.binder.mapping.whole:
			*f = batch.Field{Kind: batch.Null}
		case v.end != 0 && c == '"' && !v.marked && !col.class.isJSON():
			f.Off, f.Len, f.Kind = uint32(v.start+1), uint32(v.end-v.start-2), batch.Quoted
		case v.end != 0 && isDigit(c) && (!v.marked || col.class != integerClass):
			f.Off, f.Len, f.Kind = uint32(v.start), uint32(v.end-v.start), batch.Typed
		case !r.convert(b, f, col, *v, record):
			b.Fields = b.Fields[:first]
			return
		}
	}
	if r.stream.framer.outer != nil && !r.addOuter(b, fields, record) {
		b.Fields = b.Fields[:first]
		return
	}
	b.Rows = append(b.Rows, batch.Row{
		Start: uint32(record.start), End: uint32(record.end),
		First: uint32(first), Count: uint32(len(slots)),
	})
}

// convert sets f to v, or with no v to the whole record. If it cannot, it refuses the record.
func (r *reader) convert(b *batch.Batch, f *batch.Field, col *column, v, record span) bool {
	c := &r.converter
	if v.end != 0 {
		*f = c.field(b, col, v)
	} else {
		v = span{record.start, record.end, true}
		*f = c.document(b, col.class, v)
	}
	if uint64(len(b.Data)) > math.MaxUint32 {
		c.refuse(v.start, fault.New(fault.LimitExceeded, "record and its values take more than 4 GB"))
	}
	if c.err == nil {
		return true
	}
	r.stream.refuse(b, record, c.errAt, c.err.InColumn(col.name, c.data[v.start:v.end]))
	c.err = nil
	return false
}
