package plan

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/read"
)

// expansion is the assumed ratio of content to size for a compressed file.
const expansion = 4

// File is a view of one file of a Plan.
type File struct {
	read.Input
	// Index is the file's position in the Plan.
	Index int
	plan  *Plan
}

// File returns the file at a position.
func (p *Plan) File(index int) File {
	entry := p.entry(index)
	in := read.Input{Source: entry.Source, Layout: p.Layouts[entry.Layout], Options: &p.Options, Table: p.Output}
	in.Lines = entry.Lines
	in.Partition = entry.Partition
	return File{Input: in, Index: index, plan: p}
}

func (p *Plan) entry(index int) *Entry { return &p.Files[index-p.FirstFile] }

// Work estimates the bytes of content.
func (f File) Work() int64 { return f.WorkIn(f.Source.Size) }

// WorkIn estimates the content of so many of the file's stored bytes.
func (f File) WorkIn(stored int64) int64 {
	if f.Layout.Declared != nil {
		stored *= max(f.Format().Traits().Expansion, 1)
	}
	if f.Source.Compression != "" {
		return expansion * stored
	}
	return stored
}

// Splittable reports whether records can be found in the file's bytes as they are on disk.
func (f File) Splittable() bool {
	if f.AsTable() != nil {
		return f.Source.Seekable()
	}
	traits := f.Format().Traits()
	return f.Source.Splittable() && !traits.Nested && (traits.ASCII || f.Source.Encoding == "UTF8")
}

// Columns returns the columns that the file supplies, and then those that options fill.
func (f File) Columns() []batch.Column { return slices.Concat(f.Layout.Columns, f.Added()) }

// ColumnNames returns the names of Columns.
func (f File) ColumnNames() []string { return namesOf(f.Columns()) }

// CopyColumns returns the columns of a COPY of the file. In a keyed load they include, with
// no field, those that only other files supply.
func (f File) CopyColumns() []batch.Column {
	if f.plan.common == nil {
		return f.Columns()
	}
	return f.Fill(Unfilled(f.plan.common))
}

// CopyColumnNames returns the names of CopyColumns.
func (f File) CopyColumnNames() []string { return namesOf(f.CopyColumns()) }

func namesOf(columns []batch.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// OutputColumns returns every column of the Plan's output, with no field for those that the file lacks.
func (f File) OutputColumns() []batch.Column { return f.Fill(Unfilled(f.plan.Output)) }

// Fill gives each of columns the field that the file has for it, if any, and returns columns.
func (f File) Fill(columns []batch.Column) []batch.Column {
	// Without a target, names may repeat. Each field then serves once.
	fields := make(map[string][]int, len(columns))
	for _, c := range f.Columns() {
		fields[c.Name] = append(fields[c.Name], c.Field)
	}
	for i, c := range columns {
		if unused := fields[c.Name]; len(unused) > 0 {
			columns[i].Field = unused[0]
			_, columns[i].Constant = f.Options.Constants[c.Name]
			fields[c.Name] = unused[1:]
		}
	}
	return columns
}

// Unfilled returns a table's columns as the writers take them, with no fields yet.
func Unfilled(table []detect.Column) (columns []batch.Column) {
	for _, c := range table {
		columns = append(columns, batch.Column{Name: c.Name, Field: copyout.NoField, Type: c.Type})
	}
	return columns
}
