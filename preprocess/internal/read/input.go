// Package read takes the records of a file through its reader and the normalizer.
//
//	Input --Open--> Body --format's reader--> Batch --normalize--> add file, line and constants --> visitor
//
// Planning, describing and emitting all read this way, so they see the same rows.
package read

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Input is a file with all that is needed to read it.
type Input struct {
	Source  *source.File
	Layout  *detect.Layout
	Options *options.Options
	// Table has the types of the columns that options fill.
	Table []detect.Column
	// Partition has the file's own values for some columns of option constants.
	Partition options.Constants
	// Lines turns the lines of Source into those that users are told.
	Lines LineMap
}

// Body is a run of whole records in UTF-8, with no preamble or footer, or else some rows of a format.Table.
type Body struct {
	io.Reader
	io.Closer
	// File and LastLine take their place for a table. LastLine is 0 for all the rest.
	File     *source.File
	LastLine int64
	// Line is the physical line of the first record.
	Line int64
	// Partial says that the body stops before the file does.
	Partial bool
	// Nesting is that of the batch.Span before the body, if there is one.
	Nesting string
}

// Format returns the way in which the file is written.
func (in Input) Format() format.Format { return in.Layout.Format() }

// AsTable returns nil if the file is text.
func (in Input) AsTable() format.Table {
	if in.Layout.Declared == nil {
		return nil
	}
	table, _ := in.Format().(format.Table)
	return table
}

// CountRows returns the rows of a table, without reading them.
func (in Input) CountRows() (rows int64, err error) {
	groups, err := in.AsTable().Groups(in.Source)
	for _, g := range groups {
		rows += g.Rows
	}
	return rows, err
}

// Preamble returns the number of lines at the top that the file's reader never sees.
func (in Input) Preamble() int {
	if in.Format().Traits().ReadsHeader {
		return in.Options.SkipLines
	}
	return in.Layout.Preamble
}

// Open returns all of the file's records. With final, a pipe is not kept for another reading.
func (in Input) Open(final bool) (*Body, error) {
	if in.AsTable() != nil {
		return &Body{File: in.Source, Line: 1}, nil
	}
	open := in.Source.Open
	if final {
		open = in.Source.OpenLast
	}
	content, err := open()
	if err != nil {
		return nil, err
	}
	preamble := in.Preamble()
	records, _, err := detect.Body(content, preamble, in.Options)
	if err != nil {
		content.Close()
		return nil, err
	}
	return &Body{Reader: in.Layout.Guard(records), Closer: content, Line: int64(preamble) + 1}, nil
}
