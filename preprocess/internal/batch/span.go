package batch

import (
	"errors"
	"io"
)

// ErrNoBoundary says that the rest of an input cannot be divided.
var ErrNoBoundary = errors.New("no place to cut")

// Uncounted stands for a number of records that is not known.
const Uncounted = -1

// Span measures a run of whole records.
type Span struct {
	Bytes, Lines int64
	Records      int64 // rows, rejects and skipped records together, or Uncounted
	Last         bool  // nothing follows
	// Nesting is what a reader of the records that follow must be told of their place in the file, if anything.
	Nesting string
}

// ReadFull fills p, or returns the reader's own error. Unlike io.ReadFull, it
// keeps a clean io.EOF apart from a truncated source.
func ReadFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	if n == len(p) && err == io.EOF {
		return n, nil
	}
	return n, err
}
