package read

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// This file adds the fields that no file has. They follow a row's own, in this order:
//
//	the file's fields | path and line, if option file_column or line_column is given | constants, by column name

// Added returns the columns that options fill, with their fields.
func (in Input) Added() (columns []batch.Column) {
	o := in.Options
	first := in.Layout.Width()
	for i, name := range []string{o.FileColumn, o.LineColumn} {
		if name != "" {
			columns = append(columns, batch.Column{Name: name, Field: first + i, Type: in.typeOf(name)})
		}
	}
	if len(columns) > 0 {
		first += 2
	}
	for i, name := range o.Constants.Names() {
		columns = append(columns, batch.Column{Name: name, Field: first + i, Type: in.typeOf(name), Constant: true})
	}
	return columns
}

// Constant returns the value that a column of option constants has in this file. nil is NULL.
func (in Input) Constant(column string) *string {
	if value, found := in.Partition[column]; found {
		return value
	}
	return in.Options.Constants[column]
}

func (in Input) typeOf(column string) pgtype.Type {
	for _, c := range in.Table {
		if c.Name == column {
			return c.Type
		}
	}
	return pgtype.Type{}
}

// adder gives each row of a file the fields for Input.Added.
type adder struct {
	located   bool // there are fields for the path and the line
	path      string
	lines     LineMap
	constants []*string
	fields    []batch.Field // those to add, as they lie in the current batch
}

// newAdder returns nil if there is nothing to add. zone is for the constants that name none, as in normalize.Rules.
func newAdder(in Input, zone string) *adder {
	o := in.Options
	located := o.FileColumn != "" || o.LineColumn != ""
	if !located && len(o.Constants) == 0 {
		return nil
	}
	a := &adder{located: located, lines: in.Lines, path: strings.ToValidUTF8(in.Source.Path, "\uFFFD")}
	for _, name := range o.Constants.Names() {
		value := in.Constant(name)
		if value != nil {
			spelled, _ := normalize.Constant(in.typeOf(name), *value, zone) // planning has checked it
			value = &spelled
		}
		a.constants = append(a.constants, value)
	}
	return a
}

// apply extends the rows of b. They all share one copy of each value but the line.
func (a *adder) apply(b *batch.Batch) {
	if len(b.Rows) == 0 {
		return
	}
	a.fields = a.fields[:0]
	if a.located {
		a.fields = append(a.fields, b.Adopt(append(b.Data, a.path...), batch.Quoted), batch.Field{})
	}
	for _, value := range a.constants {
		field := batch.Field{Kind: batch.Null}
		if value != nil {
			field = b.Adopt(append(b.Data, *value...), batch.Quoted)
		}
		a.fields = append(a.fields, field)
	}
	all := slices.Grow(b.Fields, len(b.Rows)*(int(b.Rows[0].Count)+len(a.fields)))
	for i := range b.Rows {
		row := &b.Rows[i]
		if a.located {
			line := a.lines.Original(b.LineAt(row.Start))
			a.fields[1] = b.Adopt(strconv.AppendInt(b.Data, line, 10), batch.Typed)
		}
		first := uint32(len(all))
		all = append(all, all[row.First:row.First+row.Count]...)
		all = append(all, a.fields...)
		row.First = first
		row.Count += uint32(len(a.fields))
	}
	b.Fields = all
}
