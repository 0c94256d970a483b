// Package split divides the files of a Plan into chunks, at exact record boundaries.
//
//	                     +-- small or indivisible files --> a run of whole files
//	Plan --> Splitter ---+-- a plain file ----------------> a range of its stored bytes
//	                     +-- a Parquet file --------------> some of its row groups
//	                     +-- a pipe or compressed file, --> decoded records, held in memory
//	                         or a JSON array                or in a file of their own
//
// There is one Splitter. Its users differ in the chunk sizes that they ask for, and in which chunks they keep:
//
//	Resume       rounds of one chunk a worker    all, one at a time, for the SQL helpers
//	New          the same                        all, for the goroutines of one process
//	NewFeeder    the same                        all, for the SQL helpers, with large files in pieces
//	Part.Block   an equal share of each file     the part's one, for emit --part
//	Part.Stripes small, then growing             every Nth, for an attached table
package split

import (
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Cursor is how far a Splitter has come. The zero value is the start. It travels between processes as JSON.
type Cursor struct {
	File   int   `json:"file"`
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`
	// Chunks come in rounds of equal size, one for each worker. Turns are left in this round.
	Size  int64 `json:"size"`
	Turns int   `json:"turns"`
}

func (at *Cursor) moveTo(b plan.Boundary) { at.File, at.Offset, at.Line = b.File, b.Offset, b.Line }

// Splitter makes chunks in the order of the input. It reads little more than
// the chunk that it returns, so it can run just ahead of the workers.
type Splitter struct {
	plan *plan.Plan
	at   *Cursor
	// A round has one chunk for each of the workers. roundSize returns the size of those in the next round.
	workers   int
	roundSize func(at Cursor) int64
	// rangesOnly makes even a small file a byte range, and not one of a run of whole files.
	rangesOnly bool

	// inMemory lists the files still to be cut in memory. The plan excludes them, so the cursor passes them by.
	inMemory []int
	buffer   *buffer // of the first of those, once it is open

	groups groupsAhead // of the table that was cut last
}

// Resume returns a Splitter that starts at a cursor and moves it on. Its chunks can be sent to other processes.
func Resume(p *plan.Plan, at *Cursor, workers int) *Splitter {
	workers = max(workers, 1)
	size := func(at Cursor) int64 { return balancedSize(p, at, workers) }
	return &Splitter{plan: p, at: at, workers: workers, roundSize: size}
}

// New returns a Splitter that starts at the first file, and also divides the files that are not
// Splittable. For a single worker it keeps no copy of the pipes that it divides. It must be closed.
func New(p *plan.Plan, workers int) *Splitter {
	s := Resume(p.Clone(), &Cursor{}, workers)
	s.inMemory = filesToBuffer(p, s.workers)
	var whole []Chunk
	for _, file := range s.inMemory {
		whole = append(whole, Chunk{File: file, Through: file})
	}
	Exclude(s.plan, whole)
	return s
}

// Next returns the next chunk, or io.EOF.
func (s *Splitter) Next() (Chunk, error) {
	p, at := s.plan, s.at
	free := nextFree(p, *at)
	if len(s.inMemory) > 0 && s.inMemory[0] <= free.From.File {
		f := p.File(s.inMemory[0])
		chunk, err := s.cutInMemory(f)
		return chunk, fault.InFile(f.Source.Path, err)
	}
	if free.From.File >= len(p.Files) {
		return Chunk{}, io.EOF
	}
	at.moveTo(free.From)
	if at.Turns == 0 {
		at.Size = s.roundSize(*at)
		at.Turns = s.workers
	}
	at.Turns--
	f := p.File(at.File)
	allFree := at.Offset == 0 && at.File < free.To.File
	if allFree && !s.rangesOnly && (p.OneStatement() || !f.Splittable() || f.Work() <= at.Size) {
		return s.takeWholeFiles(f, free.To.File), nil
	}
	if !f.Splittable() {
		// An earlier call has loaded pieces of this file. With no Feeder, each gap between them is one chunk.
		gap := inFirstFile(free)
		at.moveTo(gap.To)
		return wholePiece(p, f, gap), nil
	}
	_, end := offsets(free, f)
	cutFile := s.cutStored
	if f.AsTable() != nil {
		cutFile = s.cutGroups
	}
	chunk, err := cutFile(f, end)
	return chunk, fault.InFile(f.Source.Path, err)
}

// takeWholeFiles returns first, with as many of the files before end as fit in the chunk and have the same columns.
func (s *Splitter) takeWholeFiles(first plan.File, end int) Chunk {
	chunk := WholeFile(s.plan, first.Index)
	columns := first.CopyColumnNames()
	work := first.Work()
	for file := first.Index + 1; file < end; file++ {
		next := s.plan.File(file)
		work += next.Work()
		full := work > s.at.Size && !s.plan.OneStatement()
		if full || !slices.Equal(next.CopyColumnNames(), columns) {
			break
		}
		chunk.Through = file
		chunk.Text = chunk.Text || WholeFile(s.plan, file).Text
	}
	s.at.File = chunk.Through + 1
	return chunk
}

// cutStored returns the byte range at the cursor. It stops at end, which is the file's size or an earlier cut.
func (s *Splitter) cutStored(f plan.File, end int64) (Chunk, error) {
	first := s.at.Offset == 0
	from := plan.Boundary{Offset: s.at.Offset, Line: s.at.Line}
	preamble := 0
	if first {
		preamble = f.Preamble()
		from = plan.Boundary{Offset: int64(f.Source.BOM), Line: int64(preamble) + 1}
	}
	o := *f.Options
	if end < f.Source.Size {
		o.SkipFooter = 0 // the footer lies beyond end
	}
	raw, err := f.Source.OpenRaw(from.Offset, end)
	if err != nil {
		return Chunk{}, err
	}
	defer raw.Close()
	body, preambleBytes, err := detect.Body(raw, preamble, &o)
	if err != nil {
		return Chunk{}, err
	}
	chunk, span, err := cut(s.plan, f, body, from.Line, "", s.at.Size)
	if err != nil {
		return Chunk{}, err
	}
	chunk.Start = from.Offset + preambleBytes
	chunk.End = chunk.Start + span.Bytes
	chunk.First = first
	chunk.Last = span.Last && end == f.Source.Size || chunk.End == f.Source.Size
	if chunk.Last {
		s.at.moveTo(plan.Boundary{File: f.Index + 1})
	} else {
		s.at.moveTo(plan.Boundary{File: f.Index, Offset: chunk.End, Line: chunk.Line + span.Lines})
	}
	return chunk, nil
}

// cut measures the records of body, which starts on line, through the first that reaches size bytes.
// The chunk has their lines and their number. The caller adds where their bytes are.
func cut(p *plan.Plan, f plan.File, body io.Reader, line int64, nesting string, size int64) (Chunk, batch.Span, error) {
	chunk := WholeFile(p, f.Index)
	chunk.Line = line
	span, err := f.Format().(format.Stream).Cut(body, nesting, size)
	if err != nil {
		if e := fault.From(err); e.Code == fault.LimitExceeded {
			err = e.AtLine(line)
		}
		return chunk, span, err
	}
	chunk.LastLine = line + max(span.Lines-1, 0)
	if f.Format().Traits().Nested {
		chunk.LastLine = line + span.Lines // records may share the line on which the next chunk starts
	}
	chunk.Records = max(span.Records, 0)
	return chunk, span, nil
}
