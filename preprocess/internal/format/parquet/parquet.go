// Package parquet reads Parquet files.
//
//	footer --> schema, row groups --> column chunk --decompress, decode--> page --+--> binary COPY values --> Batch
//	                                                                              +--> text --------------/
//
// A value is stored as COPY would store its text. Where the file's type and the column's agree, no text is made.
//
// parquet-go decodes the metadata and the packed encodings. Its root package is not used: it would slow the
// start of every chunk, and it has no place for our limits on what a page may claim.
package parquet

import (
	"math/bits"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

const name = "parquet"

// Kind is Parquet. A page header or the footer follows the magic, and both start with the same byte.
var Kind = format.Kind{
	Name:       name,
	Magics:     []string{magic + "\x15", encryptedMagic + "\x15"},
	Extensions: []string{".parquet", ".parq", ".pq"},
	New:        func() format.Declared { return new(File) },
}

// File is the format.Table of a Parquet file.
type File struct {
	// Positions are those in the schema of the fields that are read, and Names their names.
	Positions []int    `json:"positions"`
	Names     []string `json:"names"`
	MaxRecord int      `json:"max_record"`
	Expansion int64    `json:"expansion"`

	detected *footer // until Bind
}

// Traits implements format.Format.
func (f *File) Traits() format.Traits { return format.Traits{Expansion: f.Expansion} }

// Width implements format.Format.
func (f *File) Width() int { return len(f.Positions) }

// Settings implements format.Format.
func (*File) Settings() [][2]string { return [][2]string{{"format", name}} }

// Detect implements format.Declared.
func (f *File) Detect(p format.Probe) (fields format.Fields, err error) {
	if option := optionForText(p.Options); option != "" {
		return fields, fault.New(fault.BadOption, "the file is Parquet, which has no use for option %s", option)
	}
	f.MaxRecord = p.Options.RecordLimit()
	f.detected, err = footerOf(p.File)
	if err != nil {
		return fields, err
	}
	for _, field := range f.detected.fields {
		fields.Names = append(fields.Names, field.name)
	}
	fields.Count = len(fields.Names)
	return fields, nil
}

// optionForText names an option that is given, and that would have to be ignored.
func optionForText(o *options.Options) string {
	for _, option := range []struct {
		name  string
		given bool
	}{
		{"fields", o.Fields != nil}, {"delimiter", o.Delimiter != ""}, {"quote", o.Quote != nil},
		{"escape", o.Escape != nil}, {"comment", o.Comment != ""}, {"skip_lines", o.SkipLines > 0},
		{"skip_after_header", o.SkipAfterHeader > 0}, {"skip_footer", o.SkipFooter > 0},
		{"root", o.Root != ""}, {"json_column", o.JSONColumn != ""}, {"flatten", o.Flatten},
		{"encoding", o.Encoding != "" && o.Encoding != "UTF8"},
	} {
		if option.given {
			return option.name
		}
	}
	return ""
}

// Bind implements format.Declared.
func (f *File) Bind(columns []batch.Column) error {
	var fields []*node
	for i := range columns {
		c := &columns[i]
		field := f.detected.fields[c.Field]
		if err := field.checkFits(c); err != nil {
			return err
		}
		fields = append(fields, field)
		f.Positions = append(f.Positions, c.Field)
		f.Names = append(f.Names, field.name)
		c.Field, c.Declared = i, field.sqlType()
	}
	// A power of two, so that files which are alike still share a layout.
	f.Expansion = 1 << bits.Len64(uint64(f.detected.contentOf(fields)/f.detected.size*2/3))
	f.detected = nil
	return nil
}

// FieldNames implements format.Table.
func (f *File) FieldNames() []string { return f.Names }

// Groups implements format.Table.
func (*File) Groups(file *source.File) (groups []format.Group, err error) {
	footer, err := footerOf(file)
	if err != nil {
		return nil, err
	}
	groups = []format.Group{{}}
	for _, g := range footer.groups {
		last := &groups[len(groups)-1]
		// Row groups that are empty, or not in the order of the file, stay with the one before.
		start := startOf(&g.Columns[0].MetaData)
		if g.NumRows > 0 && last.Rows > 0 && last.Start < start && start < footer.size {
			groups = append(groups, format.Group{Start: start, Rows: g.NumRows})
		} else {
			last.Rows += g.NumRows
		}
	}
	return groups, nil
}
