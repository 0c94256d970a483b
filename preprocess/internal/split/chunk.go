package split

import (
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
)

// Chunk is the input of one COPY: a byte range or a Piece of one file, or a run of whole files.
// Its JSON is stored. It has no exported methods, since package preprocess exports it as it is.
type Chunk struct {
	// Text says that the chunk is written as COPY text, and not as binary COPY.
	Text bool `json:"text"`
	// File and Through are the first and last file, by their position in the Plan.
	File    int `json:"file"`
	Through int `json:"through"`
	// Start and End bound a byte range of File.
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`
	// Line and LastLine are the physical lines of a byte range. Both are 0 for whole files.
	Line     int64 `json:"line,omitempty"`
	LastLine int64 `json:"last_line,omitempty"`
	// Records is the number of records in a byte range, if they were counted.
	Records int64 `json:"records,omitempty"`
	// First and Last mark the byte ranges that begin and end their file, and so stand for its preamble and footer too.
	First bool `json:"first,omitempty"`
	Last  bool `json:"last,omitempty"`
	// Loaded is the number of rows and rejects at the front that binary COPY has already dealt with.
	Loaded int64 `json:"loaded,omitempty"`
	// Piece takes the place of Start and End for a file that is not Splittable.
	Piece *Piece `json:"piece,omitempty"`

	buffered *buffered // takes the place of Start and End for a file that was cut in memory
}

// WholeFile returns the chunk that is all of one file.
func WholeFile(p *plan.Plan, file int) Chunk {
	text := p.OneStatement() || copyout.Unencodable(p.File(file).Columns()) != nil
	return Chunk{File: file, Through: file, Text: text}
}

// InPlan reports whether c names files that p has.
func InPlan(p *plan.Plan, c Chunk) bool {
	return c.File >= p.FirstFile && max(c.File, c.Through) < p.FirstFile+len(p.Files)
}

// Weight returns the stored bytes that c stands for. Those of all chunks add up to the size of p.
func Weight(p *plan.Plan, c Chunk) (bytes int64) {
	if c.buffered != nil {
		return c.buffered.weight
	}
	for file := c.File; file <= c.Through && InPlan(p, c); file++ {
		from, to := offsets(c.extent(), p.File(file))
		bytes += to - from
	}
	return bytes
}

// StoredRange returns the bytes of f that c stands for, with any preamble and footer.
// There are none to name if f is a pipe or was cut in memory.
func StoredRange(c Chunk, f plan.File) (from, to int64, ok bool) {
	from, to = offsets(c.extent(), f)
	return from, to, f.Source.Stored() && c.buffered == nil
}

// Open returns the records that c has in f. With final, a pipe that c takes whole is not kept for another reading.
func Open(c Chunk, f plan.File, final bool) (*read.Body, error) {
	if c.Line == 0 {
		return f.Open(final)
	}
	if f.AsTable() != nil {
		return &read.Body{File: f.Source, Line: c.Line, LastLine: c.LastLine, Partial: !c.Last}, nil
	}
	content, err := c.openRange(f)
	if err != nil {
		return nil, err
	}
	return &read.Body{Reader: content, Closer: content, Line: c.Line, Partial: !c.Last, Nesting: c.nesting()}, nil
}

func (c Chunk) openRange(f plan.File) (io.ReadCloser, error) {
	switch {
	case c.Piece != nil:
		return c.Piece.open(f)
	case c.buffered == nil:
		return f.Source.OpenRange(c.Start, c.End)
	case c.buffered.openRest != nil:
		return c.buffered.openRest()
	}
	return io.NopCloser(c.buffered.data.reader()), nil
}

func (c Chunk) nesting() string {
	switch {
	case c.Piece != nil:
		return c.Piece.From.Nesting
	case c.buffered != nil:
		return c.buffered.nesting
	}
	return ""
}
