package preprocess

import (
	"slices"
	"sort"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// Aside is a record that a tolerant Emit does not write: one that pgchute
// rejects, or a row for the server to judge by itself.
type Aside struct {
	Ordinal int64
	File    int
	Line    int64
	// Raw is the record as it was read, without its line end.
	Raw []byte
	// Error is set if pgchute rejects the record. Then Values is nil.
	Error *Error
	// Values has what the text lane would send for each of the chunk's columns, without escapes. Only NULL is nil.
	Values [][]byte
	// Column names the value that was declined or doubted, if any, and Hint may say what to do about it.
	Column, Hint string
}

// A row costs far more aside than in the text lane. So the binary lane gives
// up once it has set aside more than manyAside rows, and more than one in asideShare.
const (
	manyAside  = 1000
	asideShare = 5
)

// sieve is what a tolerant emitter needs to set rows aside.
type sieve struct {
	columns []batch.Column
	doubts  copyout.Doubts
	// zoner, if not nil, writes out the zone of option time_zone, which the binary lane leaves to its encoders.
	zoner *normalize.Normalizer

	doubted int64
	record  Aside
	values  [][]byte
	row     batch.Batch // a copy of the row that zoner works on
}

// prepare readies s for a file in the binary lane.
func (s *sieve) prepare(p *Plan) {
	var demands map[string]copyout.Demands
	if p.c.Target != nil {
		demands = p.c.Target.Demands
	}
	s.doubts = copyout.NewDoubts(s.columns, demands)
	if zone := p.c.Options.TimeZone; zone != "" {
		s.zoner = normalize.New(normalize.Rules{Strict: true, TimeZone: zone}, s.columns)
	}
}

// valuesOf returns the text of the first row of b, which is valid until the next call.
func (s *sieve) valuesOf(b *batch.Batch) [][]byte {
	if s.zoner != nil {
		fields, row := b.FieldsOf(0), &s.row
		*row = batch.Batch{
			Data: slices.Grow(row.Data[:0], 1), Fields: append(row.Fields[:0], fields...), Clean: true,
			Rows: append(row.Rows[:0], batch.Row{Count: uint32(len(fields))}),
		}
		for _, c := range s.columns {
			if f := fields[c.Field]; f.Kind != batch.Null {
				row.Fields[c.Field] = row.Adopt(append(row.Data, b.Value(f)...), f.Kind)
			}
		}
		fields = row.Fields
		s.zoner.Apply(row)
		return s.collect(row, fields)
	}
	return s.collect(b, b.FieldsOf(0))
}

func (s *sieve) collect(b *batch.Batch, fields []batch.Field) [][]byte {
	s.values = slices.Grow(s.values[:0], 1)
	for _, c := range s.columns {
		var value []byte
		if f := fields[c.Field]; f.Kind != batch.Null {
			value = slices.Clip(b.Value(f))
		}
		s.values = append(s.values, value)
	}
	return s.values
}

// sift writes the rows of b that should load, and sets all its other records aside.
func (e *emitter) sift(b *batch.Batch) error {
	all := b.Rows
	defer func() { b.Rows = all }()
	rows := all
	for _, reject := range b.Rejects {
		before := sort.Search(len(rows), func(i int) bool { return rows[i].Start >= reject.Start })
		if err := e.siftRows(b, rows[:before]); err != nil {
			return err
		}
		rows, reject.Err.File = rows[before:], e.plan.c.Files[e.file].Source.Path
		if err := e.setAside(b, reject.Start, reject.End, Aside{Error: reject.Err}); err != nil {
			return err
		}
	}
	return e.siftRows(b, rows)
}

// siftRows is sift for rows with no reject between them. Like its helpers, it narrows b.Rows as it goes.
func (e *emitter) siftRows(b *batch.Batch, rows []batch.Row) error {
	if e.manner.AllAside {
		return e.setRowsAside(b, rows)
	}
	for len(rows) > 0 {
		b.Rows = rows
		trusted, doubted := e.sieve.doubts.First(b)
		for run := rows[:trusted]; len(run) > 0; {
			b.Rows = run
			written, column := e.write(b)
			if written == len(run) {
				break
			}
			if err := e.divert(b, run[written:], column); err != nil {
				return err
			}
			run = run[written+1:]
		}
		if doubted == nil {
			break
		}
		if err := e.divert(b, rows[trusted:], *doubted); err != nil {
			return err
		}
		rows = rows[trusted+1:]
	}
	return nil
}

// divert sets the first of rows aside for its value in column, or else ends the binary lane before it.
func (e *emitter) divert(b *batch.Batch, rows []batch.Row, column batch.Column) error {
	if e.sieve.doubted >= manyAside && e.sieve.doubted*asideShare > e.dealt() {
		return errStop
	}
	e.sieve.doubted++
	b.Rows = rows[:1]
	return e.setRowAside(b, &column)
}

// setRowsAside writes none of rows, but tries each to learn which column to doubt.
func (e *emitter) setRowsAside(b *batch.Batch, rows []batch.Row) error {
	for i := range rows {
		b.Rows = rows[i : i+1]
		_, doubted := e.sieve.doubts.First(b)
		if doubted == nil && !e.chunk.Text {
			buf, written, column := e.writer.Append(e.buf, b)
			if e.buf = buf[:len(e.buf)]; written == 0 {
				doubted = new(column)
			}
		}
		if err := e.setRowAside(b, doubted); err != nil {
			return err
		}
	}
	return nil
}

// setRowAside takes the first row of b. doubted may be nil.
func (e *emitter) setRowAside(b *batch.Batch, doubted *batch.Column) error {
	record := Aside{Values: e.sieve.valuesOf(b)}
	if doubted != nil {
		record.Column, record.Hint = doubted.Name, e.plan.blame(e.file, b, 0, doubted).Hint
	}
	return e.setAside(b, b.Rows[0].Start, b.Rows[0].End, record)
}

func (e *emitter) setAside(b *batch.Batch, start, end uint32, record Aside) error {
	record.Ordinal, record.File, record.Line, record.Raw = e.manner.Base+e.dealt(), e.file, b.LineAt(start), b.Data[start:end:end]
	e.sieve.record = record
	e.outcome.Aside++
	if e.refusal = e.manner.Aside(&e.sieve.record); e.refusal != nil {
		return errStop
	}
	return nil
}
