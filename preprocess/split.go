package preprocess

import (
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Chunk is the input of one COPY: a byte range of one file, or a run of whole
// files. It can be sent to another process as JSON. Its fields are:
//
//	Text            it is written as COPY text, and not as binary COPY
//	File, Through   the first and last file, by their position in the Plan
//	Start, End      the byte range of File
//	Line, LastLine  the physical lines of the range; both are 0 for whole files
//	Records         the number of records in the range, if they were counted
//	First, Last     the range begins or ends its file, and stands for the preamble or footer too
//	Loaded          the rows and rejects at the front that the binary lane has dealt with
//	Piece           in place of Start and End, where the records lie in a file that a Feeder divides
type Chunk = split.Chunk

// Cursor is how far Split has come: to a File, and an Offset and Line in it, with Turns chunks
// of Size bytes left in the round. The zero value is the start. It can be sent to another process as JSON.
type Cursor = split.Cursor

// Split returns the chunk that starts at the cursor, which it moves on. It
// reads little more than that chunk, so it can run just ahead of the given
// number of workers. It fails if p is Done.
func (p *Plan) Split(at *Cursor, workers int) (Chunk, error) {
	chunk, err := split.Resume(&p.plan, at, workers).Next()
	if errors.Is(err, io.EOF) {
		err = fault.New(fault.BadOption, "the plan has no more chunks")
	}
	return chunk, err
}

// Done reports whether no chunk follows at.
func (p *Plan) Done(at Cursor) bool { return split.Done(&p.plan, at) }

// Exclude makes Split and Done pass over the input of chunks that Split made
// earlier, given in any order. It replaces the list of an earlier call.
func (p *Plan) Exclude(done []Chunk) { split.Exclude(&p.plan, done) }

// Work estimates the bytes of content that are not excluded.
func (p *Plan) Work() int64 { return split.WorkLeft(&p.plan, Cursor{}) }

// Weight returns the stored bytes that c stands for. Those of all chunks add up to Size.
func (p *Plan) Weight(c Chunk) (bytes int64) { return split.Weight(&p.plan, c) }

// Columns returns the column list for c's COPY. Columns that the file lacks are not in it, and so take their defaults.
// Under Options.Keyed, all chunks have one list.
func (p *Plan) Columns(c Chunk) []string {
	if !split.InPlan(&p.plan, c) {
		return nil
	}
	return p.plan.File(c.File).CopyColumnNames()
}

// Cutter makes the chunks of a Plan for the goroutines of one process. Unlike
// Split, it also divides pipes, compressed or UTF-16 files and JSON arrays. Their chunks
// hold their content in memory, have no Sums, and cannot be sent as JSON.
type Cutter struct{ splitter split.Splitter }

// NewCutter starts at the first file. For a single worker it keeps no copy of
// the pipes that it divides, so that no later Cutter can read those again.
func (p *Plan) NewCutter(workers int) *Cutter { return &Cutter{*split.New(&p.plan, workers)} }

// Next returns the next chunk in the order of the input, or io.EOF.
func (c *Cutter) Next() (chunk Chunk, err error) { return c.splitter.Next() }

// Close releases the file being cut. Chunks stay valid.
func (c *Cutter) Close() { c.splitter.Close() }
