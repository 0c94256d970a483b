package preprocess

import (
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// Outcome says how an Emit ended: with an Error, with a Rest that needs the text lane, or done.
type Outcome struct {
	// Rows counts the rows written.
	Rows int64 `json:"rows"`
	// Skipped counts the blank lines and comments of the whole chunk, once it is done.
	Skipped int64 `json:"skipped"`
	// Rest starts at a value that a binary encoder declined. It must be emitted next.
	Rest    *Chunk   `json:"rest,omitempty"`
	Error   *Error   `json:"error,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// Emit writes c to w as the data of one COPY into the columns that Columns
// lists. It writes whole rows only, and if the Outcome has an Error the caller must fail the COPY.
func (p *Plan) Emit(w io.Writer, c Chunk) Outcome {
	e := emitter{plan: p, out: w, columns: p.columnsOf}
	if !c.Text {
		e.buf = append(e.buf, copyout.BinaryHeader...)
	}
	err := e.emit(c)
	if errors.Is(err, errStop) {
		rest := c
		rest.Text, rest.Loaded, e.outcome.Rest, err = true, c.Loaded+e.outcome.Rows, &rest, nil
	}
	if !c.Text {
		e.buf = append(e.buf, copyout.BinaryTrailer...)
	}
	if err = errors.Join(err, e.flush()); err != nil {
		e.outcome.Error = fault.From(err)
	}
	return e.outcome
}

// emitter writes the rows of chunks, without what frames a binary stream.
type emitter struct {
	plan    *Plan
	out     io.Writer
	columns func(file int) []batch.Column
	// thin, if set, may drop rows before they are written.
	thin func(b *batch.Batch)

	buf      []byte
	outcome  Outcome
	declined *Error // where the binary lane stopped
}

// emit returns errStop if an encoder declined a value.
func (e *emitter) emit(c Chunk) error {
	var writer copyout.Writer
	current := -1
	s := pass{plan: e.plan, chunk: c, last: true}
	s.rules = func(file int) normalize.Rules { return e.plan.rulesFor(file, c.Text) }
	s.visit = func(file int, b *batch.Batch) error {
		if file != current {
			if current, writer = file, copyout.NewText(e.columns(file)); !c.Text {
				writer = copyout.NewBinary(e.columns(file), e.plan.c.Zone)
			}
		}
		if e.thin != nil {
			e.thin(b)
		}
		var rows int
		var column batch.Column
		e.buf, rows, column = writer.Append(e.buf, b)
		if e.outcome.Rows += int64(rows); rows < len(b.Rows) {
			e.declined = e.plan.blame(file, b, rows, &column)
			return errStop
		}
		if len(e.buf) < batch.Size/2 {
			return nil
		}
		return e.flush()
	}
	err := s.run()
	if err == nil {
		e.outcome.Skipped += s.skipped
		e.outcome.Notices = append(e.outcome.Notices, s.notices...)
	}
	return err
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
