package preprocess

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Stream writes files as the data of a single COPY that names no columns, or those of option columns.
type Stream struct {
	// Out takes the data.
	Out io.Writer
	// Binary selects binary COPY. With no second lane, a value that the encoders decline is an error.
	Binary bool
	// Part, from 1, selects a share of the rows if Parts is above 1. The parts together hold every row once.
	Part, Parts int
	// Notify, if set, gets what the user should be told.
	Notify func(notice string)

	started bool
	columns []batch.Column
}

// Write emits all of sources. target may be nil. After an error, call Abort.
func (s *Stream) Write(sources []string, o Options, target *Target) error {
	if err := s.begin(o, target); err != nil {
		return err
	}
	p, err := NewPlan(sources, o, target, Selection{})
	if err != nil {
		return err
	}
	defer p.Close()
	s.notify(p.Notices())
	if err := s.check(p); err != nil {
		return err
	}
	e := emitter{plan: p, out: s.Out, columns: p.outputOf}
	if runners := p.runners(); runners > 1 && s.Parts <= 1 {
		err = e.relay(runners, !s.Binary)
	} else {
		for file := 0; file < len(p.c.Files) && err == nil; file++ {
			err = s.writeFile(&e, file)
		}
	}
	if errors.Is(err, errStop) {
		e.declined.Code, e.declined.Message = fault.BadValue, "the value is invalid, or spelled in a way that only the server can read, so it cannot go out as binary"
		err = e.declined.WithHint("Use --output text, or pgchute.load, which sends such rows as text. A timestamp with no zone needs option time_zone. %s", e.declined.Hint)
	}
	if err == nil && s.Binary {
		e.buf = append(e.buf, copyout.BinaryTrailer...)
	}
	s.notify(e.outcome.Notices)
	return errors.Join(err, e.flush())
}

// begin writes the binary header before anything can fail, as without it the server would report only that.
func (s *Stream) begin(o Options, target *Target) error {
	if target != nil {
		s.columns = target.output(o)
	}
	if err := s.start(); err != nil || target != nil {
		return err
	}
	if s.Binary {
		return fault.New(fault.BadOption, "binary output needs the columns' types: give --table or --schema")
	}
	if v := o.set; v.DateOrder+v.TimeZone+v.Epoch+v.Decimal+v.Thousands != "" || v.Currency != nil {
		return fault.New(fault.BadOption, "the options for dates and numbers need the columns' types: give --table or --schema")
	}
	return nil
}

func (s *Stream) start() (err error) {
	if s.Binary && !s.started {
		_, err = io.WriteString(s.Out, copyout.BinaryHeader)
	}
	s.started = true
	return err
}

// check refuses what a single COPY cannot do.
func (s *Stream) check(p *Plan) error {
	for file, f := range p.c.Files {
		columns := p.outputOf(file)
		for i, c := range columns {
			if c.Field == copyout.NoField && p.c.Output[i].HasDefault {
				return inFile(f.Source.Path, fault.New(fault.UndefinedColumn, "the file lacks column %q, whose default a COPY of all columns would replace with NULL", c.Name).
					WithHint("List the file's columns in the COPY statement and, in the same order, in option columns."))
			}
		}
		if c := copyout.Unencodable(columns); c != nil && s.Binary {
			return fault.New(fault.NotSupported, "column %q has type %s, which cannot go out as binary", c.Name, c.Type.Name).WithHint("Use --output text.")
		}
	}
	if !s.Binary {
		return nil
	}
	// The session that ran the target query is not the one that runs the COPY.
	if p.c.Options.TimeZone == "" {
		p.c.Zone = nil
	}
	return p.useLocalZone()
}

func (s *Stream) writeFile(e *emitter, file int) error {
	p := e.plan
	chunk := p.wholeFile(file)
	e.thin = nil
	if s.Parts > 1 && p.splittable(file) {
		var err error
		if chunk, err = p.part(file, s.Part, s.Parts); err != nil {
			return inFile(p.c.Files[file].Source.Path, err)
		}
	} else if s.Parts > 1 {
		e.thin = dealer(s.Part, s.Parts)
	}
	chunk.Text = !s.Binary
	return e.emit(chunk)
}

func (s *Stream) notify(notices []string) {
	for _, notice := range notices {
		if s.Notify != nil {
			s.Notify(notice)
		}
	}
}

// Abort ends the data with rows that make any COPY fail, and that get the
// server to repeat the cause to its client where the columns allow.
func (s *Stream) Abort(cause error) error {
	if err := s.start(); err != nil {
		return err
	}
	e := fault.From(cause)
	message := validText("pgchute: " + e.Error())
	if e.Hint != "" {
		message += ". " + e.Hint
	}
	// Only 100 bytes of this are shown, so the cause comes before the place.
	brief := "pgchute: " + e.Message
	if e.Line > 0 {
		brief = fmt.Sprintf("pgchute: line %d: %s", e.Line, e.Message)
	}
	if e.File != "" {
		brief += " (" + filepath.Base(e.File) + ")"
	}
	rows := copyout.AppendTextAbort(nil, s.columns, message, validText(brief))
	if s.Binary {
		rows = copyout.AppendBinaryAbort(nil, s.columns, message)
	}
	_, err := s.Out.Write(rows)
	return err
}

// outputOf returns every column of the output, with no field for those that the file lacks.
func (p *Plan) outputOf(file int) []batch.Column {
	supplied := p.columnsOf(file)
	// Without a target, names may repeat; each field serves once.
	fields := make(map[string][]int, len(supplied))
	for _, s := range supplied {
		fields[s.Name] = append(fields[s.Name], s.Field)
	}
	columns := make([]batch.Column, len(p.c.Output))
	for i, c := range p.c.Output {
		columns[i] = batch.Column{Name: c.Name, Field: copyout.NoField, Type: c.Type}
		if left := fields[c.Name]; len(left) > 0 {
			columns[i].Field, fields[c.Name] = left[0], left[1:]
		}
	}
	return columns
}
