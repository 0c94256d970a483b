package format

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Table is a format that stores typed values in groups of rows, and says where those are. Rows count as its lines.
type Table interface {
	Format
	// FieldNames returns the file's names for the fields that the reader gives.
	FieldNames() []string
	// Groups returns at least one. The first starts at 0, and the others in order within the file.
	Groups(file *source.File) ([]Group, error)
	Open(file *source.File, rows Rows) (TableReader, error)
}

// Group is the least that can be read by itself.
type Group struct {
	// Start is about where it lies in the file.
	Start int64
	Rows  int64
}

// Rows says what to read of a Table.
type Rows struct {
	// First and Last count from 1, and bound whole groups. Last is 0 for all the rest.
	First, Last int64
	Columns     []batch.Column
	// Encodes reports whether a column may get fields of kind batch.Encoded.
	Encodes func(batch.Column) bool
}

// TableReader is the reader of a Table.
type TableReader interface {
	batch.Reader
	batch.Table
	io.Closer
}
