// Package preprocess turns files into canonical chunks: runs of whole records,
// written as binary COPY or as COPY text, in UTF-8.
//
//	files, Options, Target --NewPlan--> Plan --Split--> Chunk --Emit--> COPY data, Outcome
//
// A Plan holds every decision and can be sent to other processes as JSON, so
// that they emit chunks without detecting anything again. Stream does all the
// steps for a single COPY, and Describe infers a table.
package preprocess

import "github.com/pgchute/pgchute/preprocess/internal/fault"

// Error is the type of the errors that this package returns. It has a SQLSTATE,
// a hint, and as much of file, line, column and value as is known.
type Error = fault.Error

// AsError returns the Error inside err, or else err as an I/O error.
func AsError(err error) *Error { return fault.From(err) }

// inFile names the file in an error that has none yet. A nil error stays nil.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	e := fault.From(err)
	if e.File == "" {
		e.File = path
	}
	return e
}
