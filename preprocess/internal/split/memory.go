package split

import (
	"errors"
	"io"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/read"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// buffered is the input of a chunk that was cut in memory.
type buffered struct {
	data blocks // UTF-8
	// If there was no place to cut, the chunk is the rest of the file's records, which this opens.
	openRest func() (io.ReadCloser, error)
	nesting  string // where it starts
	weight   int64  // the stored bytes that it stands for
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
	// Cutting a JSON array scans it a second time, which gains a single worker nothing.
	// A tolerant load leaves it whole too, and so holds the rejects of only one chunk.
	cutArrays := workers > 1 && !p.Options.Tolerant || p.Options.ChunkSize > 0
	for file := range p.Files {
		f := p.File(file)
		if f.Format().Traits().Nested && !cutArrays || f.AsTable() != nil {
			continue
		}
		if !f.Splittable() && (!f.Source.Stored() || f.Work() > large) {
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
	chunk, span, err := cut(s.plan, f, b.rewind(size, f.Options.RecordLimit()), b.line, b.nesting, size)
	chunk.First = b.offset == 0
	switch {
	case errors.Is(err, batch.ErrNoBoundary):
		chunk.Last = true
		chunk.buffered = &buffered{openRest: s.restOf(f.Index), nesting: b.nesting, weight: f.Source.Size - b.weighed}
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

// restOf returns a function that opens the records of a file from the buffer's last cut on, any number of times.
func (s *Splitter) restOf(file int) func() (io.ReadCloser, error) {
	f := s.plan.File(file)
	if !f.Source.Stored() && s.workers == 1 {
		// No copy of this pipe was kept, so the chunk takes over what has been read of it.
		rest := s.buffer.rest()
		s.buffer = nil
		return f.Source.Record(rest)
	}
	offset := s.buffer.offset
	return func() (io.ReadCloser, error) {
		return openAt(f, offset)
	}
}

// openAt returns the records of f from an offset in them, which it reaches by decoding all that come before.
func openAt(f plan.File, offset int64) (*read.Body, error) {
	body, err := f.Open(false)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, body, offset); err != nil {
		body.Close()
		return nil, err
	}
	return body, nil
}

// Close releases the file being cut in memory. Chunks stay valid.
func (s *Splitter) Close() {
	if s.buffer != nil {
		_ = s.buffer.body.Close() // nothing was written
		s.buffer = nil
	}
}
