package preprocess

import (
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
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
}

// Outcome says how an Emit ended: with an Error, with a Rest that needs the text lane, or done.
type Outcome struct {
	// Rows counts the rows written, and Aside the records given to Manner.Aside.
	Rows  int64 `json:"rows"`
	Aside int64 `json:"aside,omitempty"`
	// Skipped counts the blank lines and comments of the whole chunk, once it is done.
	Skipped int64 `json:"skipped"`
	// Sums has an entry for each of the chunk's files, once it is done. A stream that was not spooled has none.
	Sums []Sum `json:"sums,omitempty"`
	// Rest starts at a value that the binary lane declined. It must be emitted next.
	Rest    *Chunk   `json:"rest,omitempty"`
	Error   *Error   `json:"error,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// Sum is a chunk's share of a file's checksum. The checksum is the XOR of all
// shares. It covers every stored byte, and does not depend on how the file was cut.
type Sum struct {
	File  int   `json:"file"`
	Value int64 `json:"value"`
}

// Emit writes c to w as the data of one COPY into the columns that Columns
// lists. It writes whole rows only, and if the Outcome has an Error the caller must fail the COPY.
func (p *Plan) Emit(w io.Writer, c Chunk, m Manner) Outcome {
	e := emitter{plan: p, out: w, columns: p.columnsOf, manner: m, metered: true}
	if !c.Text {
		e.buf = append(e.buf, copyout.BinaryHeader...)
	}
	err := e.emit(c)
	if e.refusal != nil {
		err = e.refusal
	} else if errors.Is(err, errStop) {
		rest := c
		rest.Text, rest.Loaded, e.outcome.Rest, err = true, e.dealt(), &rest, nil
	}
	if !c.Text {
		e.buf = append(e.buf, copyout.BinaryTrailer...)
	}
	if err = errors.Join(err, e.flush()); err != nil {
		e.outcome.Error, e.outcome.Sums = fault.From(err), nil
	}
	return e.outcome
}

// emitter writes the rows of chunks, without what frames a binary stream.
type emitter struct {
	plan    *Plan
	out     io.Writer
	columns func(file int) []batch.Column
	manner  Manner
	metered bool // as in pass
	// thin, if set, may drop rows before they are written.
	thin func(b *batch.Batch)

	chunk  Chunk
	file   int
	writer copyout.Writer
	sieve  sieve

	buf      []byte
	outcome  Outcome
	declined *Error // where a strict binary lane stopped
	refusal  error  // what Manner.Aside returned
}

// emit returns errStop if the binary lane cannot go on, or if Manner.Aside refused.
func (e *emitter) emit(c Chunk) error {
	e.chunk, e.file = c, -1
	s := pass{plan: e.plan, chunk: c, last: true, metered: e.metered}
	s.batch.Tolerant = e.manner.Aside != nil
	s.rules = func(file int) normalize.Rules { return e.plan.rulesFor(file, c.Text) }
	s.visit = func(file int, b *batch.Batch) error {
		err := e.take(file, b)
		e.report(&s)
		if err != nil || len(e.buf) < batch.Size/2 {
			return err
		}
		return e.flush()
	}
	err := s.run()
	if err == nil {
		e.outcome.Skipped += s.skipped
		e.outcome.Sums, e.outcome.Notices = s.sums, append(e.outcome.Notices, s.notices...)
		e.report(&s)
	}
	return err
}

// dealt counts the chunk's records that have been written or set aside, in either lane.
func (e *emitter) dealt() int64 { return e.chunk.Loaded + e.outcome.Rows + e.outcome.Aside }

func (e *emitter) report(s *pass) {
	if e.manner.Progress != nil {
		e.manner.Progress(e.dealt(), s.consumed())
	}
}

// take deals with the records of one batch.
func (e *emitter) take(file int, b *batch.Batch) error {
	if file != e.file {
		e.begin(file)
	}
	if e.thin != nil {
		e.thin(b)
	}
	if e.manner.Aside != nil {
		return e.sift(b)
	}
	if rows, column := e.write(b); rows < len(b.Rows) {
		declined := column
		e.declined = e.plan.blame(file, b, rows, &declined)
		return errStop
	}
	return nil
}

func (e *emitter) begin(file int) {
	columns := e.columns(file)
	if e.file, e.writer = file, copyout.NewText(columns); !e.chunk.Text {
		e.writer = copyout.NewBinary(columns, e.plan.c.Zone)
	}
	if e.sieve.columns = columns; e.manner.Aside != nil && !e.chunk.Text {
		e.sieve.prepare(e.plan)
	}
}

// write appends the rows of b up to the first that the lane declines, and returns their number.
func (e *emitter) write(b *batch.Batch) (rows int, declined batch.Column) {
	if e.manner.Origin {
		return e.writeWithOrigin(b)
	}
	e.buf, rows, declined = e.writer.Append(e.buf, b)
	e.outcome.Rows += int64(rows)
	return rows, declined
}

// swapper is a writer that keeps each full buffer, to avoid a copy, and gives an empty one back.
type swapper interface {
	Swap(full []byte) (empty []byte, err error)
}

func (e *emitter) flush() error {
	if len(e.buf) == 0 {
		return nil
	}
	if s, ok := e.out.(swapper); ok {
		var err error
		e.buf, err = s.Swap(e.buf)
		return err
	}
	_, err := e.out.Write(e.buf)
	e.buf = e.buf[:0]
	return err
}
