// Package preprocess turns files into canonical chunks: runs of whole records,
// written as binary COPY or as COPY text, in UTF-8.
//
//	files, Options, Target --NewPlan--> Plan --Split--> Chunk --Emit--> COPY data, Outcome
//
// A [Plan] holds every decision and can be sent to other processes as JSON, so
// that they emit chunks without detecting anything again. [Stream] does all the
// steps for a single COPY, [Scan] does them for a foreign table, and [Describe] infers a table.
//
// A chunk goes out as binary COPY (the binary lane) up to the first value that
// only the server can read. The rest of it then goes out as COPY text (the text lane).
package preprocess

import (
	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Error is the type of the errors that this package returns. It has a SQLSTATE in Code, a Message,
// perhaps a Detail and a Hint, and as much of File, Line, Column and Value as is known.
type Error = fault.Error

// AsError returns the Error inside err, or else err as an I/O error.
func AsError(err error) *Error { return fault.From(err) }

// Storable returns text with what a database in the given encoding cannot hold spelled like <U+20AC>.
func Storable(text, encoding string) string { return emit.Storable(text, encoding) }
