package split

import (
	"errors"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// buffered is the input of a chunk that was cut in memory.
type buffered struct {
	data []byte // UTF-8
	// If there was no place to cut, data is nil, and the chunk is the rest of the file's records from this offset.
	from   int64
	weight int64 // the stored bytes that it stands for
}

// filesToBuffer lists the files that are worth dividing, but can only be read from their start.
func filesToBuffer(p *plan.Plan, workers int) (files []int) {
	if p.OneStatement() {
		return nil
	}
	// Files that are many enough to keep all workers busy are better decompressed side by side.
	large := bufferedSize(p)
	if !p.Options.Tolerant && p.Options.ChunkSize == 0 {
		large = max(large, WorkLeft(p, Cursor{})/int64(2*workers))
	}
	for file := range p.Files {
		f := p.File(file)
		if !f.Splittable() && f.Format().Traits().Divisible && (!f.Source.Stored() || f.Work() > large) {
			files = append(files, file)
		}
	}
	return files
}

// cutInMemory returns the next chunk of f, which is the first of s.inMemory.
func (s *Splitter) cutInMemory(f plan.File) (Chunk, error) {
	if s.buffer == nil {
		var meter *source.Meter
		f.Source, meter = f.Source.Metered(0, f.Source.Size)
		body, err := f.Open(s.workers == 1)
		if err != nil {
			return Chunk{}, err
		}
		s.buffer = &buffer{body: body, meter: meter, line: body.Line}
	}
	b := s.buffer
	size := bufferedSize(s.plan)
	b.rewind(size, f.Options.RecordLimit())
	chunk, span, err := s.cut(f, b, b.line, size)
	chunk.First = b.offset == 0
	switch {
	case errors.Is(err, errNoBoundary):
		chunk.Last = true
		chunk.buffered = &buffered{from: b.offset, weight: f.Source.Size - b.weighed}
	case err != nil:
		return Chunk{}, err
	default:
		chunk.Last = span.Last
		chunk.buffered = b.take(span, f.Source.Size)
	}
	if chunk.Last {
		s.Close()
		s.inMemory = s.inMemory[1:]
	}
	return chunk, nil
}

// Close releases the file being cut in memory. Chunks stay valid.
func (s *Splitter) Close() {
	if s.buffer != nil {
		_ = s.buffer.body.Close() // nothing was written
		s.buffer = nil
	}
}

// buffer reads a file's records, and holds what it has read since the last cut.
type buffer struct {
	body  *read.Body
	meter *source.Meter
	err   error // what body returned last

	held         []byte
	offset, line int64 // where held starts
	returned     int   // how much of held Read has returned
	limit        int   // how much may be held
	weighed      int64 // the stored bytes that earlier chunks stand for
}

var errNoBoundary = errors.New("no place to cut")

// rewind readies b for a chunk of about size bytes. It moves what is held to new memory, which that chunk will keep.
func (b *buffer) rewind(size int64, recordLimit int) {
	readAhead := 2 * min(size+4096, batch.Size)
	capacity := max(int(min(size, largestChunk)+readAhead), len(b.held))
	b.held = append(make([]byte, 0, capacity), b.held...)
	b.returned = 0
	b.limit = int(size) + recordLimit + 4*batch.Size
}

// Read returns what is held, and then holds and returns more.
func (b *buffer) Read(p []byte) (int, error) {
	if b.returned == len(b.held) && b.err == nil {
		if len(b.held) > b.limit {
			return 0, errNoBoundary
		}
		var n int
		b.held = slices.Grow(b.held, len(p))
		n, b.err = b.body.Read(b.held[b.returned : b.returned+len(p)])
		b.held = b.held[:b.returned+n]
	}
	n := copy(p, b.held[b.returned:])
	b.returned += n
	if n == 0 {
		return 0, b.err
	}
	return n, nil
}

// take removes span from the front of what is held, and returns it.
func (b *buffer) take(span batch.Span, fileSize int64) *buffered {
	reached := max(b.meter.Consumed(), b.weighed)
	if span.Last {
		reached = fileSize
	}
	taken := &buffered{data: b.held[:span.Bytes], weight: reached - b.weighed}
	b.held = b.held[span.Bytes:]
	b.offset += span.Bytes
	b.line += span.Lines
	b.weighed = reached
	return taken
}
