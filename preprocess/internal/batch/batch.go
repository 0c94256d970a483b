// Package batch holds what every reader fills and every writer takes.
//
//	io.Reader --Feed--> Data --reader--> Rows, Fields --normalize--> writer
//
// Fields point into one reused buffer, so nothing is allocated per value.
package batch

import (
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Kind says how a field was written.
type Kind uint8

// The kinds of field.
const (
	Bare   Kind = iota // unquoted text
	Quoted             // quoted text or a JSON string
	Typed              // a JSON number, boolean or nested value, whose spelling no locale affects
	Null
	Encoded // a value as binary COPY has it, without its length: see Table
)

// Field is one value, free of quotes and escapes, as a span of Batch.Data.
type Field struct {
	Off, Len uint32
	Kind     Kind
}

// Row is one record.
type Row struct {
	Start, End   uint32 // the raw record in Batch.Data, without its line end
	First, Count uint32 // its fields in Batch.Fields
}

// Reject is a bad record that was left out of Rows.
type Reject struct {
	Start, End uint32       // as in Row
	Err        *fault.Error // with the line on which the record starts
}

// Column ties a column of the output to a field of each row.
type Column struct {
	Name  string      `json:"name"`
	Field int         `json:"field"`
	Type  pgtype.Type `json:"type"`
	// Constant says that the field is the same in every row.
	Constant bool `json:"-"`
	// Declared is the SQL type that the file gives its field, if it has types.
	Declared string `json:"declared,omitempty"`
	// Encoded says that most of the field's values are of that Kind.
	Encoded bool `json:"-"`
}

// Reader fills batches from one stream.
type Reader interface {
	// Read replaces the content of b, which must be the same Batch on every
	// call. It returns io.EOF after the last record. A batch may have no rows.
	// A bad record goes to b.SetAside, or to b.Fail, after which Read is not called again.
	Read(b *Batch) error
}

// Batch is a run of whole records. It is valid until the next Read.
type Batch struct {
	// Data is the raw input, which is never changed, followed by the values
	// that had to be rewritten.
	Data   []byte
	Rows   []Row
	Fields []Field
	// Line is the physical line of Data[0].
	Line int64
	// Clean is set when every field is known to be UTF-8 without NUL.
	Clean bool
	// Signless is set when the raw input is known to hold neither a backslash nor an equals sign.
	Signless bool
	// Skipped counts the records that were left out of Rows, such as blank lines.
	Skipped int64
	// Fault is what is wrong with the record after the last of Rows.
	Fault *fault.Error
	// Tolerant, which the caller sets once, sends a bad record to Rejects if
	// those after it can still be read with certainty. Other faults stay in Fault.
	Tolerant bool
	// Rejects are in the order of the input once the batch is normalized.
	Rejects []Reject
	// Doubts are for the user to hear of.
	Doubts []Doubt
	// Raw is the length of the raw input in Data. Last says that no input follows it.
	Raw  int
	Last bool
	// Table is set if the file has no text.
	Table Table

	record       []byte // the last that Record has spelled
	counted      uint32 // LineAt has counted countedLines line ends before this offset
	countedLines int64
	unswept      bool // Rows has some that were refused
}

// Value returns the bytes of f. Their capacity reaches to the end of Data.
func (b *Batch) Value(f Field) []byte { return b.Data[f.Off : f.Off+f.Len] }

// FieldsOf returns the fields of row i, which the caller may change.
func (b *Batch) FieldsOf(i int) []Field {
	row := b.Rows[i]
	return b.Fields[row.First : row.First+row.Count]
}

// Adopt takes data, which is b.Data with a new value appended, and returns that value's field.
func (b *Batch) Adopt(data []byte, kind Kind) Field {
	f := Field{Off: uint32(len(b.Data)), Len: uint32(len(data) - len(b.Data)), Kind: kind}
	b.Data = data
	return f
}

// LineAt returns the physical line of an offset in the raw input. A call reads
// no more than lies between its offset and that of the call before.
func (b *Batch) LineAt(offset uint32) int64 {
	if b.Table != nil {
		return b.Line + int64(offset)
	}
	if offset < b.counted/2 {
		b.counted, b.countedLines = 0, 0
	}
	from, to := min(b.counted, offset), max(b.counted, offset)
	lines := CountLines(b.Data[from:to], from > 0 && b.Data[from-1] == '\r')
	if offset < b.counted {
		lines = -lines
	}
	b.counted, b.countedLines = offset, b.countedLines+lines
	return b.Line + b.countedLines
}

// Fail drops row i and those after it, and records why. Row i must exist
// unless err has its line. The rows before it still go to the server, so that
// the first bad row in the file is the one reported.
func (b *Batch) Fail(i int, err *fault.Error) {
	if err.Line == 0 {
		err.Line = b.LineAt(b.Rows[i].Start)
	}
	b.Rows, b.Fault = b.Rows[:i], err
}

func (b *Batch) reset(data []byte, line int64) {
	*b = Batch{Data: data, Rows: b.Rows[:0], Fields: b.Fields[:0], Line: line, Tolerant: b.Tolerant, Rejects: b.Rejects[:0]}
}
