package preprocess

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/emit"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Stream writes files as the data of a single COPY that names no columns, or those of option columns.
type Stream struct {
	// Out takes the data.
	Out io.Writer
	// Binary selects binary COPY. With no second lane, a value that the encoders decline is an error.
	Binary bool
	// Part, from 1, selects a share of the rows if Parts is above 1. The parts together hold every row once.
	Part, Parts int
	// Notify, if set, gets what the user should be told.
	Notify func(notice string)

	stream emit.Stream
}

// Write emits all of sources. target may be nil. After an error, call Abort.
func (s *Stream) Write(sources []string, o Options, target *Target) error {
	return s.internal().Write(sources, o.set, target.internal())
}

// Abort ends the data with rows that make any COPY fail, and that get the
// server to repeat the cause to its client where the columns allow.
func (s *Stream) Abort(cause error) error { return s.internal().Abort(cause) }

func (s *Stream) internal() *emit.Stream {
	s.stream.Out = s.Out
	s.stream.Binary = s.Binary
	s.stream.Part = split.Part{Number: s.Part, Count: s.Parts}
	s.stream.Notify = s.Notify
	return &s.stream
}

// Scan writes files as the COPY text behind a foreign table. Unlike a Stream,
// it gives every column of the target, and plans a file only on reaching it.
// Call List first.
type Scan struct {
	// Source is a path, a directory or a glob.
	Source  string
	Options Options
	Target  *Target
	// MatchHeader demands that each file's header has the columns' exact names, in order.
	MatchHeader bool
	// Part, from 1, selects a share of the rows if Parts is above 1.
	Part, Parts int
	// Spread is the result of Balance. All parts must have the same.
	Spread uint32

	files []emit.Listed
}

// List finds the files, and reads none.
func (s *Scan) List() error {
	files, err := emit.List(s.Source)
	s.files = append(s.files, files...)
	return err
}

// Heading returns the columns' names as a line of COPY text.
func (s *Scan) Heading() []byte { return s.internal().Heading() }

// Write emits the part's rows. After an error, append Refusal.
func (s *Scan) Write(w io.Writer) error { return s.internal().Write(w) }

// Refusal returns rows that fail the query, and that get the server to repeat the cause to its client.
func (s *Scan) Refusal(cause error) []byte { return s.internal().Refusal(cause) }

// Balance returns the Spread that gives the parts the most even shares of the
// listed files, if those that cannot be split each go to one part. With too few
// files it returns 0, at which every part reads them and keeps its turn of the rows.
func (s *Scan) Balance() (spread uint32) { return s.internal().Balance() }

// Estimate is the size of a Scan's files, scaled up from the first of them. Its fields are:
//
//	Rows, Work  the number of rows, and the bytes of content
//	Divisible   parts need not all decode the same bytes
//	Notices     what the user should be told
type Estimate = emit.Estimate

// Estimate fails if a file in its sample cannot be planned. It leaves bad records for a query to report.
func (s *Scan) Estimate() (e Estimate, err error) { return s.internal().Estimate() }

func (s *Scan) internal() *emit.Scan {
	return &emit.Scan{
		Files: s.files, Options: s.Options.set, Target: s.Target.internal(), MatchHeader: s.MatchHeader,
		Part: split.Part{Number: s.Part, Count: s.Parts}, Seed: s.Spread,
	}
}
