// Package emit writes the records of chunks as the data of a COPY.
//
//	Chunk --read--> Batch --+--> binary or text writer --> COPY data
//	                        +--> Options.Defer: rejected records, and rows that the server may refuse
//
// Chunk serves a load, which runs one COPY for each chunk. Stream writes whole
// files for a single COPY, and Scan for a foreign table. All three use one emitter.
package emit

import (
	"cmp"
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Options say how to write a chunk. They are preprocess.Manner, which describes them.
type Options struct {
	Origin, Raw bool
	Base        int64
	Defer       func(*Deferred) error
	DeferAll    bool
	Progress    func(rows, bytes int64)
	ProvedOrder *string
}

// Outcome says how the writing of a chunk ended: with an Error, with a Rest that must go as text, or done.
type Outcome struct {
	// Rows counts the rows written, and Aside the records that were deferred.
	Rows  int64 `json:"rows"`
	Aside int64 `json:"aside,omitempty"`
	// Skipped counts the blank lines and comments of the whole chunk, once it is done.
	Skipped int64 `json:"skipped"`
	// Sums has an entry for each of the chunk's files, once it is done. A stream that was not spooled has none.
	Sums []Sum `json:"sums,omitempty"`
	// Counts has an entry for each of the chunk's files, once it is done.
	Counts []Count `json:"-"`
	// Rest starts at a value that the binary encoders declined. It must be emitted next.
	Rest    *split.Chunk `json:"rest,omitempty"`
	Error   *fault.Error `json:"error,omitempty"`
	Notices []string     `json:"notices,omitempty"`
	// ProvedOrder spares the file's other chunks from reading all of it again, where they run in other processes.
	ProvedOrder *string `json:"proved_order,omitempty"`
}

// Chunk writes c to w as the data of one COPY into the columns that its files supply.
func Chunk(w io.Writer, p *plan.Plan, c split.Chunk, o Options) Outcome {
	e := emitter{plan: p, out: w, columnsOf: plan.File.CopyColumns, options: o, metered: true}
	if !c.Text {
		e.held = new(heldRows)
		e.buf = append(e.buf, copyout.BinaryHeader...)
	}
	proved, err := sharingOrder(p, c, o.ProvedOrder, func() error { return e.emit(c) })
	e.outcome.ProvedOrder = proved
	if e.deferErr != nil {
		err = e.deferErr
	} else if errors.Is(err, read.ErrStop) {
		rest := c
		rest.Text = true
		rest.Loaded = e.handled()
		e.outcome.Rest = &rest
		err = nil
	}
	if !c.Text {
		e.buf = append(e.buf, copyout.BinaryTrailer...)
	}
	if err := errors.Join(err, e.flush()); err != nil {
		e.outcome.Error = fault.From(err)
		e.outcome.Sums = nil
	}
	return e.outcome
}

// emitter writes the rows of chunks, without the header and trailer of binary COPY.
type emitter struct {
	plan      *plan.Plan
	out       io.Writer
	columnsOf func(plan.File) []batch.Column
	options   Options
	metered   bool // as in chunkPass
	// filter, if set, may drop or change rows before they are written.
	filter func(*batch.Batch)
	// held, if set, ends a binary COPY whose rows are too large for the server's memory.
	held *heldRows

	// These are for the file being written.
	chunk    split.Chunk
	file     plan.File
	columns  []batch.Column
	writer   copyout.Writer
	deferrer deferrer
	// normalizer is the one that the rows have been through.
	normalizer *normalize.Normalizer

	buf      []byte
	outcome  Outcome
	declined *fault.Error // the value at which binary COPY stopped, if no row may be deferred
	deferErr error        // what Options.Defer returned
}

// sharingOrder runs a pass over c with what the file's other chunks have proved about its dates.
// It returns what the pass has had to prove itself, which those will need.
func sharingOrder(p *plan.Plan, c split.Chunk, known *string, pass func() error) (proved *string, err error) {
	if c.Line == 0 || !split.InPlan(p, c) {
		return nil, pass()
	}
	entry := &p.Files[c.File-p.FirstFile]
	entry.ProvedOrder = cmp.Or(entry.ProvedOrder, known)
	if entry.ProvedOrder != nil {
		return nil, pass()
	}
	err = pass()
	return entry.ProvedOrder, err
}

// emit returns read.ErrStop if binary COPY cannot go on, or if Options.Defer failed.
func (e *emitter) emit(c split.Chunk) error {
	e.chunk = c
	e.writer = nil
	pass := chunkPass{plan: e.plan, chunk: c, metered: e.metered}
	pass.Tolerant = e.options.Defer != nil
	pass.Encode = !c.Text
	pass.Final = !e.plan.KeepPipes
	err := pass.run(pass.loadRules, func(f plan.File, b *batch.Batch) error {
		e.normalizer = pass.Normalizer
		err := e.take(f, b)
		e.report(&pass)
		if err != nil || len(e.buf) < batch.Size/2 {
			return err
		}
		return e.flush()
	})
	if err != nil {
		return err
	}
	e.outcome.Skipped += pass.Skipped
	e.outcome.Sums = pass.sums
	e.outcome.Counts = pass.counts
	e.outcome.Notices = append(e.outcome.Notices, pass.Notices...)
	e.report(&pass)
	return nil
}

// handled counts the chunk's records that have been written or deferred, as binary or as text.
func (e *emitter) handled() int64 { return e.chunk.Loaded + e.outcome.Rows + e.outcome.Aside }

func (e *emitter) report(pass *chunkPass) {
	if e.options.Progress != nil {
		e.options.Progress(e.handled(), pass.consumed())
	}
}

// take writes or defers the records of one batch.
func (e *emitter) take(f plan.File, b *batch.Batch) error {
	if e.writer == nil || f.Index != e.file.Index {
		e.startFile(f, b.Table)
	}
	if e.filter != nil {
		e.filter(b)
	}
	if e.held != nil {
		if e.held.tooLarge() {
			return read.ErrStop
		}
		defer e.countHeld(b, e.outcome.Rows)
	}
	if e.options.Defer != nil {
		return e.writeOrDefer(b)
	}
	rows, column := e.write(b)
	if rows < len(b.Rows) {
		e.declined = locateValue(f, b, rows, new(column))
		return read.ErrStop
	}
	return nil
}

func (e *emitter) startFile(f plan.File, table batch.Table) {
	e.file = f
	e.columns = e.columnsOf(f)
	if e.chunk.Text {
		e.writer = copyout.NewText(e.columns)
		return
	}
	for i, c := range e.columns {
		e.columns[i].Encoded = table != nil && table.Encodes(c.Field)
	}
	e.writer = copyout.NewBinary(e.columns, e.plan.Zone)
	if e.options.Defer != nil {
		e.deferrer.prepareBinary(e.plan, e.columns)
	}
}

// write appends the rows of b up to the first that the writer declines, and returns their number.
// A value that can be spelled another way gets a second try.
func (e *emitter) write(b *batch.Batch) (rows int, declined batch.Column) {
	all := b.Rows
	defer func() { b.Rows = all }()
	for {
		written, declined := e.writeAsSpelled(b)
		rows += written
		b.Rows = all[rows:]
		if len(b.Rows) == 0 || !e.normalizer.RespellDeclined(b, declined.Field) {
			return rows, declined
		}
	}
}

func (e *emitter) writeAsSpelled(b *batch.Batch) (rows int, declined batch.Column) {
	if e.options.Origin {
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

func (e *emitter) flush() (err error) {
	if len(e.buf) == 0 {
		return nil
	}
	if s, ok := e.out.(swapper); ok {
		e.buf, err = s.Swap(e.buf)
		return err
	}
	_, err = e.out.Write(e.buf)
	e.buf = e.buf[:0]
	return err
}
