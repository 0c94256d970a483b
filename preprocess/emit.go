package preprocess

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/excerpt"
)

// Manner says how to Emit. The zero value writes the chunk's columns, and stops at the first bad record.
type Manner struct {
	// Origin adds four columns to each row: ordinal bigint, file integer, line bigint and raw bytea.
	Origin bool
	// Raw fills the last of those, which is otherwise NULL, with the record as it was read, in UTF-8.
	Raw bool
	// Base is the ordinal of the chunk's first record. Ordinals count rows and
	// rejects in the order of the input, and are the same in every pass and lane.
	Base int64
	// Aside, if set, makes the emit tolerant. It gets, in the order of the input,
	// each record that is not written. Its argument is valid only during the
	// call. Its error stops the emit, and becomes that of the Outcome.
	Aside func(*Aside) error
	// AllAside, with Aside, writes no row.
	AllAside bool
	// Progress, if set, is called after each batch with the rows and rejects
	// dealt with in all lanes of the chunk, and the stored bytes consumed.
	Progress func(rows, bytes int64)
	// ProvedOrder is that of an earlier Outcome for the chunk's file, if there is one.
	ProvedOrder *string
}

// Aside is a record that a tolerant Emit does not write: one that pgchute
// rejects, or a row for the server to try by itself. Its fields are:
//
//	Ordinal, File, Line  where it is
//	Raw                  the record as it was read, without its line end
//	Error                set if pgchute rejects it; then Values is nil
//	Values               the text of each of the chunk's columns, without escapes; only NULL is nil
//	Column, Hint         the value that the server may refuse, if any, and perhaps what to do about it
type Aside = emit.Deferred

// Outcome says how an Emit ended: with an Error, with a Rest, or done. Its fields are:
//
//	Rows, Aside  the number of rows written, and of records given to Manner.Aside
//	Error        why it failed
//	Rest         the chunk to emit next, from a value that the binary lane declined
//	Skipped      once done, the number of blank lines and comments in the whole chunk
//	Sums         once done, a Sum for each of the chunk's files, unless it is a pipe that was not spooled
//	Counts       once done, for each File the records Read, and how many of them were Blank or comments
//	Notices      what the user should be told
//	ProvedOrder  set if a chunk that is part of a file had to read all of it, to tell days from months
type Outcome = emit.Outcome

// Sum is a chunk's share of the checksum of a File. The checksum is the XOR of the Value of
// all shares. It covers every stored byte, and does not depend on how the file was cut.
type Sum = emit.Sum

// Emit writes c to w as the data of one COPY into the columns that Columns
// lists. It writes whole rows only, and if the Outcome has an Error the caller must fail the COPY.
func (p *Plan) Emit(w io.Writer, c Chunk, m Manner) Outcome {
	return emit.Chunk(w, &p.plan, c, emit.Options{
		Origin: m.Origin, Raw: m.Raw, Base: m.Base, Defer: m.Aside, DeferAll: m.AllAside, Progress: m.Progress,
		ProvedOrder: m.ProvedOrder,
	})
}

// Locate turns COPY's row number, counted from 1, into a place in a file by
// reading c again. The result has no code or message, but may have a hint for
// the value in column. With row 0, or if the row cannot be found, Detail gives
// the chunk's lines. With a negative row nothing is read.
func (p *Plan) Locate(c Chunk, row int64, column string) *Error {
	return emit.Locate(&p.plan, c, row, column)
}

// Span is the First and Last value in one interval of a column, which begins at Start.
type Span = emit.Span

// Spans reads c, and returns in order the intervals of a width in which an integer, date or timestamp column has
// values. Times count in microseconds since 1970. It passes over bad records, and values that only the server can read.
// order and provedOrder are the ProvedOrder of Manner and of Outcome.
func (p *Plan) Spans(c Chunk, column string, width int64, order *string) (_ []Span, provedOrder *string) {
	return emit.Spans(&p.plan, c, column, width, order)
}

// Form tells which files can share an Excerpt. Forms are comparable.
type Form struct {
	layout    int
	encoding  string
	partition string
}

// FormOf returns the form of a file: its dialect, fields and encoding, and the values of its folders.
func (p *Plan) FormOf(file int) Form {
	entry := p.plan.Files[file]
	return Form{entry.Layout, entry.Source.Encoding, excerpt.SpellPartition(entry.Partition)}
}

// Excerpt spells a new file that holds some records of a Plan's files, and
// that the same read options read in the same way. It has their encoding,
// titles and header, or the JSON around their records, and a stand-in for any footer.
type Excerpt struct{ file excerpt.Excerpt }

// NewExcerpt takes its form from a file, whose front it reads. For a pipe, call it before the Plan is cut.
func (p *Plan) NewExcerpt(file int) (*Excerpt, error) {
	x, err := excerpt.New(p.plan.File(file))
	if err != nil {
		return nil, err
	}
	return &Excerpt{*x}, nil
}

// Append adds a record, given as in Aside.Raw, with all that must come before it. It also returns the record's line.
func (x *Excerpt) Append(dst, raw []byte) (_ []byte, line int64) { return x.file.Append(dst, raw) }

// End adds what follows the last record.
func (x *Excerpt) End(dst []byte) []byte { return x.file.End(dst) }

// Needs returns, as pairs of a name and a value, the further options that the
// excerpt written at path needs, since its name or its few records would mislead detection.
func (x *Excerpt) Needs(path string) (pairs [][2]string) { return x.file.Needs(path) }
