package preprocess

import (
	"errors"
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
)

// Chunk sizes, unless option chunk_size fixes one. A program start costs some
// milliseconds, so chunks are large. The first are small so that workers start
// at once, and the last so that they end together.
const (
	smallestChunk = 3 << 20
	firstChunk    = 8 << 20
	largestChunk  = 64 << 20
	// expansion is the assumed ratio of content to size for a compressed file.
	expansion = 4
)

// A tolerant load rolls a failed chunk back, which leaves dead rows. So its
// first round is a small probe of the input, and no chunk is large.
const (
	probeShare      = 16
	smallestProbe   = 32 << 10
	largestProbe    = 1 << 20
	largestTolerant = 16 << 20
)

// Cursor is how far Split has come. The zero value is the start. It can be sent to another process as JSON.
type Cursor struct {
	File   int   `json:"file"`
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`
	// Chunks come in rounds of equal size, one for each worker. Turns are left in this round.
	Size  int64 `json:"size"`
	Turns int   `json:"turns"`
}

// Done reports whether no chunk follows at.
func (p *Plan) Done(at Cursor) bool { return p.ahead(at).From.File >= len(p.c.Files) }

// Split returns the chunk that starts at the cursor, which it moves on. It
// reads little more than that chunk, so it can run just ahead of the given
// number of workers. It fails if p is Done.
func (p *Plan) Split(at *Cursor, workers int) (Chunk, error) {
	if p.Done(*at) {
		return Chunk{}, fault.New(fault.BadOption, "the plan has no more chunks")
	}
	free := p.ahead(*at)
	at.File, at.Offset, at.Line = free.From.File, free.From.Offset, free.From.Line
	if at.Turns == 0 {
		at.Size, at.Turns = p.chunkSize(*at, workers), max(workers, 1)
	}
	at.Turns--
	size, file := at.Size, at.File
	if at.Offset == 0 && file < free.To.File && (p.oneStatement() || !p.splittable(file) || p.weight(file) <= size) {
		chunk, columns := p.wholeFile(file), p.Columns(Chunk{File: file})
		for size -= p.weight(file); chunk.Through+1 < free.To.File; chunk.Through++ {
			next := chunk.Through + 1
			if size -= p.weight(next); size < 0 && !p.oneStatement() || !slices.Equal(p.Columns(Chunk{File: next}), columns) {
				break
			}
		}
		at.File = chunk.Through + 1
		return chunk, nil
	}
	_, end := free.within(file, p.c.Files[file].Source.Size)
	chunk, err := p.cutBefore(at, size, end)
	return chunk, inFile(p.c.Files[file].Source.Path, err)
}

func (p *Plan) chunkSize(at Cursor, workers int) int64 {
	if p.c.Options.ChunkSize > 0 {
		return int64(p.c.Options.ChunkSize)
	}
	first, largest := at.Size == 0, int64(largestChunk)
	left, share := p.workLeft(at), int64(max(workers, 1))
	if p.c.Options.Tolerant {
		if largest = largestTolerant; first {
			return min(max(left/probeShare/share, smallestProbe), largestProbe)
		}
	}
	if workers <= 1 {
		return largest
	}
	size := left/share + 1
	if size > 2*smallestChunk {
		size = max(size*4/5, smallestChunk) // keep some back, for whichever worker is ahead
	}
	if first {
		return min(size, firstChunk)
	}
	return min(max(size, smallestChunk/2), largest)
}

// workLeft estimates the bytes of content from the cursor on that are not excluded.
func (p *Plan) workLeft(at Cursor) int64 {
	rest := stretch{place{File: at.File, Offset: at.Offset}, place{File: len(p.c.Files)}}
	left := p.workIn(rest)
	for _, s := range p.c.Excluded {
		if s.From.compare(rest.From) >= 0 {
			left -= p.workIn(s)
		}
	}
	return left
}

func (p *Plan) workIn(s stretch) int64 {
	bytes := s.To.Offset - s.From.Offset
	for file := s.From.File; file < s.To.File; file++ {
		bytes += p.weight(file)
	}
	return bytes
}

// weight estimates the work in a file, in bytes.
func (p *Plan) weight(file int) int64 {
	f := p.c.Files[file].Source
	if f.Compression != "" {
		return expansion * f.Size
	}
	return f.Size
}

// Work estimates the bytes of content that are not excluded.
func (p *Plan) Work() int64 { return p.workLeft(Cursor{}) }

// splittable reports whether records can be found in the file's bytes as they are on disk.
func (p *Plan) splittable(file int) bool {
	f, layout := p.c.Files[file].Source, p.layoutOf(file)
	if layout.JSON != nil {
		return f.Splittable() && !layout.JSON.Array && layout.JSON.Root == ""
	}
	ascii := !slices.ContainsFunc([]byte(layout.Dialect.Delimiter+layout.Dialect.Comment), func(c byte) bool { return c > 127 })
	return f.Splittable() && (ascii || f.Encoding == "UTF8")
}

// cut returns the records from the cursor through the first that reaches size bytes, and moves the cursor past them.
func (p *Plan) cut(at *Cursor, size int64) (Chunk, error) {
	return p.cutBefore(at, size, p.c.Files[at.File].Source.Size)
}

// cutBefore is cut, but stops at end, which is the file's size or where an earlier cut fell.
func (p *Plan) cutBefore(at *Cursor, size, end int64) (Chunk, error) {
	f, layout, o := p.c.Files[at.File].Source, p.layoutOf(at.File), p.c.Options
	if end < f.Size {
		o.SkipFooter = 0
	}
	start, line, preamble := at.Offset, at.Line, 0
	if start == 0 {
		preamble, _ = p.preamble(at.File)
		start, line = int64(f.BOM), int64(preamble)+1
	}
	raw, err := f.OpenRaw(start, end)
	if err != nil {
		return Chunk{}, err
	}
	defer raw.Close()
	body, skipped, err := detect.Body(raw, preamble, &o)
	if err != nil {
		return Chunk{}, err
	}
	span, err := measure(body, layout, size)
	if err != nil {
		if e := fault.From(err); e.Code == fault.LimitExceeded {
			return Chunk{}, e.AtLine(line)
		}
		return Chunk{}, err
	}
	chunk := p.wholeFile(at.File)
	chunk.Start, chunk.End = start+skipped, start+skipped+span.Bytes
	chunk.Line, chunk.LastLine, chunk.Records = line, line+max(span.Lines-1, 0), max(span.Records, 0)
	chunk.First, chunk.Last = at.Offset == 0, span.Last && end == f.Size || chunk.End == f.Size
	if at.Offset, at.Line = chunk.End, line+span.Lines; chunk.Last {
		at.File, at.Offset, at.Line = at.File+1, 0, 0
	}
	return chunk, nil
}

func measure(body io.Reader, layout *detect.Layout, size int64) (batch.Span, error) {
	if layout.JSON != nil {
		return cutJSON(body, size)
	}
	return delimited.Cut(body, *layout.Dialect, size)
}

// cutJSON measures body up to the first place to cut after size bytes. Its records stay uncounted.
func cutJSON(body io.Reader, size int64) (batch.Span, error) {
	span := batch.Span{Records: batch.Uncounted}
	buf := make([]byte, min(size+4096, batch.Size))
	for afterCR := false; !span.Last; {
		n, err := batch.ReadFull(body, buf)
		if span.Last = errors.Is(err, io.EOF); err != nil && !span.Last {
			return span, err
		}
		data, found := buf[:n], false
		if from := max(size-span.Bytes-1, 0); from < int64(n) {
			if at := jsonread.Boundary(data[from:]); at >= 0 {
				data, found = data[:int(from)+at], true
			}
		}
		span.Bytes += int64(len(data))
		span.Lines += batch.CountLines(data, afterCR)
		if found {
			span.Last = false
			break
		}
		afterCR = n > 0 && data[n-1] == '\r'
	}
	return span, nil
}
