package detect

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// Spelled returns the Layout of a CSV file with some rows of a table, as batch.Record spells them, and its header.
func (l *Layout) Spelled(table format.Table) (_ *Layout, header string) {
	var line []byte
	for _, name := range table.FieldNames() {
		line = append(batch.QuoteEnd(append(line, name...), len(line)), ',')
	}
	line[len(line)-1] = '\n'
	lines := int(batch.CountLines(line, false))
	dialect := (&detector{options: new(options.Options)}).given(delimited.CSV)
	shape := &delimited.Shape{Names: table.FieldNames()}
	return &Layout{Preamble: lines, Header: true, Dialect: &dialect, Shape: shape, Columns: l.Columns}, string(line)
}

// keepDeclaredTypes lets the fields of such a file be read by the rules for the types that the table had.
func (d *detector) keepDeclaredTypes() {
	for i, c := range d.layout.Columns {
		if at := slices.IndexFunc(d.earlier.Columns, func(e batch.Column) bool { return e.Field == c.Field }); at >= 0 {
			d.layout.Columns[i].Declared = d.earlier.Columns[at].Declared
		}
	}
}
