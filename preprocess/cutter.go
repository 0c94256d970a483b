package preprocess

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// The content of a chunk that is held in memory, unless option chunk_size says otherwise.
const (
	pieceSize         = 4 << 20
	tolerantPieceSize = 1 << 20
)

// piece is the input of a chunk that is no range of stored bytes.
type piece struct {
	data []byte // UTF-8
	// If there was no place to cut, data is nil, and the chunk is the rest of the file's records from this offset.
	from   int64
	weight int64
}

// Cutter makes the chunks of a Plan for the goroutines of one process. Unlike
// Split, it also divides pipes and compressed or UTF-16 files. Their chunks
// hold their content in memory, have no Sums, and cannot be sent as JSON.
type Cutter struct {
	plan    *Plan // excludes the flowing files
	workers int
	at      Cursor
	flowing []int // the files still to be cut in memory
	flow    *flow // of the first of those, once it is open
}

// NewCutter starts at the first file. For a single worker it keeps no copy of
// the pipes that it divides, so that no later Cutter can read those again.
func (p *Plan) NewCutter(workers int) *Cutter {
	c := &Cutter{plan: p.Clone(), workers: workers}
	// Files that are many enough to keep all workers busy are better decompressed side by side.
	large := p.pieceSize()
	if !p.c.Options.Tolerant && p.c.Options.ChunkSize == 0 {
		large = max(large, p.Work()/int64(2*workers))
	}
	var whole []Chunk
	for file, f := range p.c.Files {
		json := p.layoutOf(file).JSON
		if !p.oneStatement() && !p.splittable(file) && (json == nil || !json.Array && json.Root == "") && (!f.Source.Stored() || p.weight(file) > large) {
			c.flowing, whole = append(c.flowing, file), append(whole, p.wholeFile(file))
		}
	}
	c.plan.Exclude(whole)
	return c
}

func (p *Plan) pieceSize() int64 {
	if p.c.Options.Tolerant {
		return cmp.Or(int64(p.c.Options.ChunkSize), tolerantPieceSize)
	}
	return cmp.Or(int64(p.c.Options.ChunkSize), pieceSize)
}

// Next returns the next chunk in the order of the input, or io.EOF.
func (c *Cutter) Next() (chunk Chunk, err error) {
	p := c.plan
	if len(c.flowing) == 0 || c.flowing[0] > p.ahead(c.at).From.File {
		if p.Done(c.at) {
			return Chunk{}, io.EOF
		}
		return p.Split(&c.at, c.workers)
	}
	file := c.flowing[0]
	if c.flow == nil {
		c.flow, err = p.openFlow(file, c.workers == 1)
	}
	if err == nil {
		chunk, err = p.cutFlow(file, c.flow)
	}
	if chunk.Last {
		c.Close()
		c.flowing = c.flowing[1:]
	}
	return chunk, inFile(p.c.Files[file].Source.Path, err)
}

// Close releases the file being cut. Chunks stay valid.
func (c *Cutter) Close() {
	if c.flow != nil {
		_ = c.flow.input.Close() // nothing was written
		c.flow = nil
	}
}

// flow reads a file's records, and holds what it has read since the last cut.
type flow struct {
	input io.Closer
	body  io.Reader
	meter *source.Meter

	offset, line int64 // of held
	weighed      int64 // stored bytes that earlier chunks stand for
	held         []byte
	shown, limit int // how much of held Read has returned, and how much may be held
	err          error
}

var errNoCut = errors.New("no place to cut")

func (p *Plan) openFlow(file int, last bool) (f *flow, err error) {
	f, src := &flow{}, p.c.Files[file].Source
	src, f.meter = src.Metered(0, src.Size)
	if f.input, f.body, f.line, err = p.openBody(file, src, last); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *flow) Read(p []byte) (int, error) {
	if f.shown == len(f.held) && f.err == nil {
		if len(f.held) > f.limit {
			return 0, errNoCut
		}
		var n int
		f.held = slices.Grow(f.held, len(p))
		n, f.err = f.body.Read(f.held[f.shown : f.shown+len(p)])
		f.held = f.held[:f.shown+n]
	}
	n := copy(p, f.held[f.shown:])
	if f.shown += n; n == 0 {
		return 0, f.err
	}
	return n, nil
}

func (p *Plan) cutFlow(file int, f *flow) (Chunk, error) {
	size, chunk := p.pieceSize(), p.wholeFile(file)
	room := int(min(size, largestChunk) + 2*min(size+4096, batch.Size))
	f.held = append(make([]byte, 0, max(room, len(f.held))), f.held...)
	f.shown, f.limit = 0, int(size)+p.c.Options.RecordLimit()+4*batch.Size
	chunk.Line, chunk.First = f.line, f.offset == 0
	span, err := measure(f, p.layoutOf(file), size)
	if errors.Is(err, errNoCut) {
		chunk.Last, chunk.piece = true, &piece{from: f.offset, weight: p.c.Files[file].Source.Size - f.weighed}
		return chunk, nil
	} else if err != nil {
		if e := fault.From(err); e.Code == fault.LimitExceeded {
			return Chunk{}, e.AtLine(f.line)
		}
		return Chunk{}, err
	}
	chunk.LastLine, chunk.Records, chunk.Last = f.line+max(span.Lines-1, 0), max(span.Records, 0), span.Last
	reached := max(f.meter.Consumed(), f.weighed)
	if span.Last {
		reached = p.c.Files[file].Source.Size
	}
	chunk.piece = &piece{data: f.held[:span.Bytes], weight: reached - f.weighed}
	f.held, f.offset, f.line, f.weighed = f.held[span.Bytes:], f.offset+span.Bytes, f.line+span.Lines, reached
	return chunk, nil
}
