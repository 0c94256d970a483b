package emit

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
)

// Deferred is a record that is not written: one that pgchute rejects, or a row for the server to try by itself.
type Deferred struct {
	Ordinal int64
	File    int
	Line    int64
	// Raw is the record as it was read, without its line end.
	Raw []byte
	// Error is set if pgchute rejects the record. Then Values is nil.
	Error *fault.Error
	// Values has what COPY text would hold for each of the chunk's columns, without escapes. Only NULL is nil.
	Values [][]byte
	// Column names the value that the server may refuse, if any, and Hint may say what to do about it.
	Column, Hint string
}

// A deferred row costs far more than one sent as text. So binary COPY stops
// once it has deferred manyDeferred rows, and more than one in deferredShare.
const (
	manyDeferred  = 1000
	deferredShare = 5
)

// largeRecord is the size past which a record is deferred, and not written together with its raw bytes.
// As text, such a row would take the server more than ten times its size in memory.
const largeRecord = 4 << 20

// deferrer is what an emitter needs to defer rows.
type deferrer struct {
	// precheck finds the rows that break a constraint of their column.
	precheck copyout.Precheck
	// zoneWriter, if not nil, spells out the zone of option time_zone, which binary COPY leaves to its encoders.
	zoneWriter *normalize.Normalizer
	suspects   int64 // the rows that binary COPY has deferred

	// These are reused for each record.
	record Deferred
	values [][]byte
	row    batch.Batch // the copy that zoneWriter works on
}

// prepareBinary readies d for a file that goes out as binary COPY.
func (d *deferrer) prepareBinary(p *plan.Plan, columns []batch.Column) {
	target := cmp.Or(p.Target, &plan.Target{})
	d.precheck = copyout.NewPrecheck(columns, target.Demands)
	// A keyed load stages every row before the table sees any.
	if !p.Options.Keyed {
		d.precheck = d.precheck.WithConstraints(columns, target.Checks)
	}
	if zone := p.Options.TimeZone; zone != "" {
		filled := slices.DeleteFunc(slices.Clone(columns), func(c batch.Column) bool { return c.Field == copyout.NoField })
		d.zoneWriter = normalize.New(normalize.Rules{Strict: true, TimeZone: zone}, filled)
	}
}

// valuesOf returns the text of the first row of b, which is valid until the next call.
func (d *deferrer) valuesOf(b *batch.Batch, columns []batch.Column) [][]byte {
	fields := b.FieldsOf(0)
	if d.zoneWriter != nil {
		b = d.copyRow(b, columns)
		fields = b.Fields
		d.zoneWriter.Apply(b)
	}
	d.values = slices.Grow(d.values[:0], 1) // never nil, which would mean a reject
	for _, c := range columns {
		var value []byte
		if hasValue(fields, c) {
			value = slices.Clip(b.Value(fields[c.Field]))
		}
		d.values = append(d.values, value)
	}
	return d.values
}

func hasValue(fields []batch.Field, c batch.Column) bool {
	return c.Field != copyout.NoField && fields[c.Field].Kind != batch.Null
}

// copyRow returns a batch with only the first row of b.
func (d *deferrer) copyRow(b *batch.Batch, columns []batch.Column) *batch.Batch {
	fields := b.FieldsOf(0)
	row := &d.row
	*row = batch.Batch{
		Data:   slices.Grow(row.Data[:0], 1), // never nil, so that an empty value is not taken for NULL
		Fields: append(row.Fields[:0], fields...),
		Rows:   append(row.Rows[:0], batch.Row{Count: uint32(len(fields))}),
		Clean:  true,
	}
	for _, c := range columns {
		if hasValue(fields, c) {
			f := fields[c.Field]
			row.Fields[c.Field] = row.Adopt(append(row.Data, b.Value(f)...), f.Kind)
		}
	}
	return row
}

// writeOrDefer writes the rows of b that should load, and defers all its other records, in the order of the input.
// The writers take all of b.Rows, so the functions below narrow that to the rows that they mean.
func (e *emitter) writeOrDefer(b *batch.Batch) error {
	all := b.Rows
	defer func() { b.Rows = all }()
	takeRows := e.writeGoodRows
	if e.options.DeferAll {
		takeRows = e.deferAllRows
	} else if e.options.Raw && len(b.Data) > largeRecord {
		takeRows = e.writeSmallRows
	}
	rows := all
	for _, reject := range b.Rejects {
		before := sort.Search(len(rows), func(i int) bool { return rows[i].Start >= reject.Start })
		if err := takeRows(b, rows[:before]); err != nil {
			return err
		}
		rows = rows[before:]
		reject.Err.File = e.file.Source.Path
		if err := e.deferRecord(b, reject.Start, reject.End, Deferred{Error: reject.Err}); err != nil {
			return err
		}
	}
	return takeRows(b, rows)
}

// writeSmallRows defers the large records, and leaves the others to writeGoodRows.
func (e *emitter) writeSmallRows(b *batch.Batch, rows []batch.Row) error {
	isLarge := func(row batch.Row) bool { return len(b.Record(row.Start, row.End)) > largeRecord }
	for {
		large := slices.IndexFunc(rows, isLarge)
		if large < 0 {
			return e.writeGoodRows(b, rows)
		}
		if err := e.writeGoodRows(b, rows[:large]); err != nil {
			return err
		}
		if err := e.deferAllRows(b, rows[large:large+1]); err != nil {
			return err
		}
		rows = rows[large+1:]
	}
}

// writeGoodRows defers the rows that fail the precheck or that the writer declines, and writes the others.
func (e *emitter) writeGoodRows(b *batch.Batch, rows []batch.Row) error {
	for len(rows) > 0 {
		b.Rows = rows
		passed, suspect := e.deferrer.precheck.First(b)
		for run := rows[:passed]; len(run) > 0; {
			b.Rows = run
			written, declined := e.write(b)
			if written == len(run) {
				break
			}
			if err := e.deferSuspect(b, run[written:], declined); err != nil {
				return err
			}
			run = run[written+1:]
		}
		if suspect == nil {
			break
		}
		if err := e.deferSuspect(b, rows[passed:], *suspect); err != nil {
			return err
		}
		rows = rows[passed+1:]
	}
	return nil
}

// deferSuspect defers the first of rows for its value in column, or else ends the binary COPY before it.
func (e *emitter) deferSuspect(b *batch.Batch, rows []batch.Row, column batch.Column) error {
	if e.deferrer.suspects >= manyDeferred && e.deferrer.suspects*deferredShare > e.handled() {
		return read.ErrStop
	}
	e.deferrer.suspects++
	b.Rows = rows[:1]
	e.normalizer.Respell(b)
	return e.deferRow(b, &column)
}

// deferAllRows writes none of rows, but tries each to learn which of its columns is suspect.
func (e *emitter) deferAllRows(b *batch.Batch, rows []batch.Row) error {
	for i := range rows {
		b.Rows = rows[i : i+1]
		e.normalizer.Respell(b)
		_, suspect := e.deferrer.precheck.First(b)
		if suspect == nil && !e.chunk.Text {
			buf, written, declined := e.writer.Append(e.buf, b)
			e.buf = buf[:len(e.buf)] // drop the row, but keep the capacity
			if written == 0 {
				suspect = new(declined)
			}
		}
		if err := e.deferRow(b, suspect); err != nil {
			return err
		}
	}
	return nil
}

// deferRow defers the first row of b. suspect may be nil.
func (e *emitter) deferRow(b *batch.Batch, suspect *batch.Column) error {
	b.SpellOut(b.Rows[0])
	record := Deferred{Values: e.deferrer.valuesOf(b, e.columns)}
	if suspect != nil {
		record.Column = suspect.Name
		record.Hint = locateValue(e.file, b, 0, suspect).Hint
	}
	return e.deferRecord(b, b.Rows[0].Start, b.Rows[0].End, record)
}

func (e *emitter) deferRecord(b *batch.Batch, start, end uint32, record Deferred) error {
	record.Ordinal = e.options.Base + e.handled()
	record.File = e.file.Index
	record.Line = e.file.Lines.Original(b.LineAt(start))
	record.Raw = b.Record(start, end)
	e.deferrer.record = record
	e.outcome.Aside++
	e.deferErr = e.options.Defer(&e.deferrer.record)
	if located, ok := errors.AsType[*fault.Error](e.deferErr); ok && located.Line > 0 {
		e.deferErr = fault.InFile(e.file.Source.Path, located)
	}
	if e.deferErr != nil {
		return read.ErrStop
	}
	return nil
}
