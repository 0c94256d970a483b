// Package format is what the rest of pgchute knows of the way in which a file is written.
//
//	Kind --Detect--> Format: its traits, its record boundaries, its reader
//
// Each format is a folder below this one, and package detect lists them in formats.go.
package format

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// Format is the way in which one file is written. Each is either a Stream or a Table.
type Format interface {
	Traits() Traits
	// Width returns the number of fields in each row that the reader gives.
	Width() int
	// Settings returns the read options that select this format, as pairs of a name and a value.
	Settings() [][2]string
}

// Stream is a format whose records follow each other as text.
type Stream interface {
	Format
	// Cut measures the records at the front of body, through the first that
	// reaches size bytes. nesting is that of the Span before body, if there is one.
	Cut(body io.Reader, nesting string, size int64) (batch.Span, error)
	// NewReader reads body, which starts with a record.
	NewReader(body io.Reader, at Position) batch.Reader
	// Frame returns what a new file needs around its records.
	Frame(lineEnd string) Frame
}

// Traits are the facts that callers ask for, instead of asking which format they have.
type Traits struct {
	// Keyed says that each record names its own fields, so that there is no header.
	Keyed bool
	// Nested says that records lie within a larger value, so that a boundary needs its Nesting.
	Nested bool
	// ASCII says that Cut looks only for ASCII characters.
	ASCII bool
	// ReadsHeader says that the reader must be given the header, to pass over it as COPY does.
	ReadsHeader bool
	// NullMarker is the unquoted text that means NULL.
	NullMarker string
	// LineEnd, if set, must end every record.
	LineEnd string
	// Expansion is about how many times larger the content is than the file, if the format compresses it.
	Expansion int64
}

// Position says where in its file a reader's input lies.
type Position struct {
	// Line is the physical line on which the input starts.
	Line int64
	// AtHeader says that the first record is the header. See Traits.ReadsHeader.
	AtHeader bool
	// Partial says that the input stops before the file does.
	Partial bool
	// Nesting is that of the Span before the input, if there is one.
	Nesting string
}

// Frame is the text before the first record, between two records, and after the last.
type Frame struct{ Open, Between, Close string }
