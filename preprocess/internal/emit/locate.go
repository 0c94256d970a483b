package emit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Locate reads c again to turn COPY's row number into a place in a file. See preprocess.Plan.Locate.
func Locate(p *plan.Plan, c split.Chunk, row int64, column string) *fault.Error {
	if !split.InPlan(p, c) {
		return &fault.Error{}
	}
	var found *fault.Error
	first, last := c.Line, c.LastLine
	search := func(f plan.File, b *batch.Batch) error {
		if row < 1 || row > int64(len(b.Rows)) {
			first = cmp.Or(first, b.LineAt(b.Rows[0].Start))
			last = b.LineAt(b.Rows[len(b.Rows)-1].End)
			row -= int64(len(b.Rows))
			return nil
		}
		var named *batch.Column
		columns := f.Columns()
		if i := slices.IndexFunc(columns, func(c batch.Column) bool { return c.Name == column }); i >= 0 {
			named = &columns[i]
		}
		found = locateValue(f, b, int(row-1), named)
		found.Column = column
		return read.ErrStop
	}
	// With no row to look for, a single whole file is still read, to learn its lines.
	if row > 0 || row == 0 && c.LastLine == 0 && c.Through == c.File {
		pass := chunkPass{plan: p, chunk: c}
		err := pass.run(pass.loadRules, search)
		if errors.Is(err, read.ErrStop) {
			return found
		}
	}
	where := &fault.Error{File: p.File(c.File).Source.Path}
	switch {
	case c.Through > c.File:
		where.Detail = fmt.Sprintf(`The row is in this file or one of the next %d, up to "%s".`,
			c.Through-c.File, p.File(c.Through).Source.Path)
	case last > 0:
		where.Detail = fmt.Sprintf("The row is among lines %d to %d.", first, last)
	}
	return where
}

// locateValue returns the place of a row, and of its value in column if that is not nil.
func locateValue(f plan.File, b *batch.Batch, row int, column *batch.Column) *fault.Error {
	e := &fault.Error{File: f.Source.Path, Line: f.Lines.Original(b.LineAt(b.Rows[row].Start))}
	defer f.HintIfNoRecord(b, b.Rows[row].Start, e)
	if column == nil {
		return e
	}
	e.Column = column.Name
	field := b.FieldsOf(row)[column.Field]
	if field.Kind == batch.Null {
		e.Value = "NULL"
		return e
	}
	e.Value = fault.Show(b.Value(field))
	if _, inFolder := f.Partition[column.Name]; inFolder {
		e.Hint = "The value comes from the name of a folder."
		return e
	}
	if column.Constant {
		e.Hint = "The value comes from option constants."
		return e
	}
	e.Hint = normalize.Advise(column.Type, b.Value(field))
	if e.Hint == "" && e.Line == int64(f.Layout.Preamble)+1 && !f.Layout.NamesFields() {
		e.Hint = "If this line is a header, set option header to true. " +
			"Its fields are then taken by position, unless option rename sends them to columns."
	}
	return e
}
