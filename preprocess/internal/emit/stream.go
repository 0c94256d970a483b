package emit

import (
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Stream writes files as the data of a single COPY. See preprocess.Stream.
type Stream struct {
	Out    io.Writer
	Binary bool
	Part   split.Part
	Notify func(notice string)

	started bool
	columns []batch.Column // those that the server expects, if they are known
}

// Write emits all of sources. target may be nil. After an error, call Abort.
func (s *Stream) Write(sources []string, o options.Options, target *plan.Target) error {
	if target != nil {
		s.expectColumns(target, o)
	}
	// The binary header goes out before anything can fail, as without it the server would report only that.
	if err := s.start(); err != nil {
		return err
	}
	if target == nil && s.Binary {
		return fault.New(fault.BadOption, "binary output needs the columns' types: give --table or --schema")
	}
	if target == nil && o.NeedsTypes() {
		return fault.New(fault.BadOption,
			"the options for dates, numbers and booleans need the columns' types: give --table or --schema")
	}
	p, err := plan.New(plan.Request{Sources: sources, Options: o, Target: target})
	if err != nil {
		return err
	}
	defer p.Close()
	s.notify(p.Notices)
	if err := s.prepare(p); err != nil {
		return err
	}
	e := emitter{plan: p, out: s.Out, columnsOf: plan.File.OutputColumns}
	err = s.writeFiles(&e)
	if errors.Is(err, read.ErrStop) {
		e.declined.Code = fault.BadValue
		e.declined.Message = "the value is invalid, or spelled in a way that only the server can read, " +
			"so it cannot go out as binary"
		err = e.declined.WithHint("Use --output text, or pgchute.load, which sends such rows as text. "+
			"A timestamp with no zone needs option time_zone. %s", e.declined.Hint)
	}
	if err == nil && s.Binary {
		e.buf = append(e.buf, copyout.BinaryTrailer...)
	}
	s.notify(e.outcome.Notices)
	return errors.Join(err, e.flush())
}

// expectColumns notes the columns for Abort. If the options do not fit the table, planning will say so.
func (s *Stream) expectColumns(target *plan.Target, o options.Options) {
	s.columns = nil
	if table, err := detect.NewTarget(target.Columns, &o); err == nil {
		s.columns = plan.Unfilled(table.Output())
	}
}

func (s *Stream) start() (err error) {
	if s.Binary && !s.started {
		_, err = io.WriteString(s.Out, copyout.BinaryHeader)
	}
	s.started = true
	return err
}

// prepare refuses what a single COPY cannot do, and settles the time zone.
func (s *Stream) prepare(p *plan.Plan) error {
	for file := range p.Files {
		f := p.File(file)
		columns := f.OutputColumns()
		for i, c := range columns {
			if c.Field == copyout.NoField && p.Output[i].HasDefault {
				e := fault.New(fault.UndefinedColumn,
					"the file lacks column %q, whose default a COPY of all columns would replace with NULL", c.Name)
				e.Hint = "List the file's columns in the COPY statement and, in the same order, in option columns."
				return fault.InFile(f.Source.Path, e)
			}
		}
		if c := copyout.Unencodable(columns); c != nil && s.Binary {
			return fault.New(fault.NotSupported, "column %q has type %s, which cannot go out as binary",
				c.Name, c.Type.Name).WithHint("Use --output text.")
		}
	}
	if !s.Binary {
		return nil
	}
	// The session that ran the target query is not the one that runs the COPY, so its zone does not count.
	if p.Options.TimeZone == "" {
		p.Zone = nil
	}
	return p.UseLocalZone()
}

func (s *Stream) writeFiles(e *emitter) error {
	if workers := parallelism(e.plan); workers > 1 && s.Part.Count <= 1 {
		return e.emitInParallel(workers, !s.Binary)
	}
	for file := range e.plan.Files {
		err := s.Part.Block(e.plan, file, func(c split.Chunk, filter func(*batch.Batch)) error {
			c.Text = !s.Binary
			e.filter = filter
			return e.emit(c)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) notify(notices []string) {
	for _, notice := range notices {
		if s.Notify != nil {
			s.Notify(notice)
		}
	}
}
