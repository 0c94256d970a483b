package format

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Kind is a format whose fields the file or the options declare, so that none has to be guessed.
type Kind struct {
	// Name is its value of option format.
	Name string
	// Without that option, a file is of this kind if it starts with one of Magics, or else has one of Extensions.
	Magics, Extensions []string
	// New returns a pointer to an empty value. Its JSON is stored with plans and rejects.
	New func() Declared
}

// Declared is the Format of one file of a Kind. Files whose values are deeply equal share one.
type Declared interface {
	Format
	// Detect fills in the empty value.
	Detect(p Probe) (Fields, error)
	// Bind is told the columns that fields were matched with. It may renumber the fields, to leave out the others.
	Bind(columns []batch.Column) error
}

// Probe is what Detect may look at.
type Probe struct {
	File    *source.File
	Options *options.Options
	// Look calls use with the file's text after option skip_lines.
	Look func(use func(io.Reader) error) error
	// Earlier is set if File holds only the front and some bad records of a file that had this format.
	Earlier Declared
}

// Fields is what Detect has found.
type Fields struct {
	// Count is the number of fields in a record.
	Count int
	// Names is nil if the file has none. Without option fields, they are then matched by position.
	Names []string
	// HeaderLines counts the lines from the start of Look's text to the first record.
	HeaderLines int
	// Empty says that the file has neither names nor records.
	Empty bool
}
