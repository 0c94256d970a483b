package split

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/plan"
)

// Feeder is a Splitter for other processes that also divides files which are not Splittable.
// It decodes such a file once, and writes each piece to a file of its own.
type Feeder struct {
	plan    *plan.Plan
	workers int
	// commitsChunks says that a chunk may commit before the rest of its file has been read.
	commitsChunks bool

	// ranges are still to be cut into pieces. Each lies within one file. others cuts the rest of the input.
	ranges []plan.Range
	others *Splitter
	input  *decoded // of the first range, once it is open
}

// NewFeeder returns nil if no file of p gains by being cut into pieces. A Feeder must be closed.
func NewFeeder(p *plan.Plan, workers int, commitsChunks bool) *Feeder {
	ranges := rangesToFeed(p, workers)
	if len(ranges) == 0 {
		return nil
	}
	others := p.Clone()
	excludeRanges(others, slices.Concat(p.Excluded, ranges))
	return &Feeder{
		plan: p, workers: workers, commitsChunks: commitsChunks,
		ranges: ranges, others: Resume(others, &Cursor{}, workers),
	}
}

// rangesToFeed lists the parts of files that one worker would still be loading when the others have finished.
// It lists none if decoding them one after the other would take longer than that.
func rangesToFeed(p *plan.Plan, workers int) (ranges []plan.Range) {
	if workers < 2 || p.OneStatement() {
		return nil
	}
	fairShare := WorkLeft(p, Cursor{}) / int64(workers)
	large := max(fairShare+fairShare/4, smallestFed(p))
	var largest, decoding float64
	for at := (Cursor{}); !Done(p, at); {
		r := inFirstFile(nextFree(p, at))
		at.moveTo(r.To)
		f, work := p.File(r.From.File), workIn(p, r)
		if !f.Splittable() && f.AsTable() == nil && work > large {
			ranges = append(ranges, r)
			largest = max(largest, float64(work))
			decoding += float64(work) * decodingShare(f)
		}
	}
	if decoding >= largest {
		return nil
	}
	return ranges
}

// decodingShare is about how long it takes to decode and cut a file, as a share of one worker's time to load it.
func decodingShare(f plan.File) float64 {
	if f.Source.Compression == "bzip2" || f.Source.Compression == "xz" {
		return 0.9
	}
	return 0.4
}

// Done reports whether no chunk follows.
func (f *Feeder) Done() bool { return len(f.ranges) == 0 && Done(f.others.plan, *f.others.at) }

// Next returns the next chunk in the order of the input, or io.EOF. If the chunk needs a file, it is written at path.
// A failure to write that is no *fault.Error.
func (f *Feeder) Next(path string) (Chunk, error) {
	if len(f.ranges) == 0 || compare(nextFree(f.others.plan, *f.others.at).From, f.ranges[0].From) < 0 {
		return f.others.Next()
	}
	out, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return Chunk{}, err
	}
	r := &f.ranges[0]
	file := f.plan.File(r.From.File)
	copied := &pieceFile{File: out}
	chunk, inputErr := f.cutPiece(file, *r, copied)
	if err := errors.Join(copied.err, out.Close()); err != nil {
		return Chunk{}, err
	}
	// The worker that loads the rest meets the same fault, after the rows before it, and reports it as any load would.
	if inputErr != nil {
		chunk = wholePiece(f.plan, file, *r)
		err = os.Remove(path)
	}
	r.From = chunk.Piece.To
	if compare(r.From, r.To) == 0 {
		f.ranges = f.ranges[1:]
		f.Close()
	}
	return chunk, err
}

// cutPiece copies the records at the front of r to out. Its error is that of the input, unless out has one.
func (f *Feeder) cutPiece(file plan.File, r plan.Range, out *pieceFile) (chunk Chunk, err error) {
	if f.input == nil {
		if f.input, err = f.open(file, r); err != nil {
			return chunk, err
		}
	}
	chunk = wholePiece(f.plan, file, r)
	size := pieceSize(f.plan, file, r, f.workers)
	out.limit = mostRead(size, file.Options.RecordLimit())
	measured, span, err := cut(f.plan, file, io.TeeReader(f.input, out), chunk.Line, r.From.Nesting, size)
	if err != nil {
		return chunk, err
	}
	f.input.putBack(out.cutOff(span.Bytes))

	chunk.LastLine, chunk.Records = measured.LastLine, measured.Records
	chunk.Piece.Path = out.Name()
	end := plan.Boundary{
		File: file.Index, Offset: r.From.Offset + span.Bytes, Line: chunk.Line + span.Lines, Nesting: span.Nesting,
	}
	if !span.Last && compare(end, r.To) < 0 {
		from, to := offsets(r, file)
		end.Stored = min(max(f.input.meter.Consumed(), from), to)
		chunk.Piece.To = end
		chunk.Last = false
	}
	return chunk, nil
}

func (f *Feeder) open(file plan.File, r plan.Range) (*decoded, error) {
	// Damage may show only in the checksum at an archive's end, too late to take back the rows that have committed.
	// If part of the file is in the table, an earlier call has checked it.
	untouched := r.From.Offset == 0 && r.To.File > file.Index
	if f.commitsChunks && untouched && file.Source.Compression != "" {
		if err := readThrough(file); err != nil {
			return nil, err
		}
	}
	return openDecoded(file, r)
}

func readThrough(f plan.File) error {
	content, err := f.Source.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

// Close releases the file being cut. Chunks stay valid.
func (f *Feeder) Close() {
	if f.input != nil {
		_ = f.input.body.Close() // nothing was written
		f.input = nil
	}
}
