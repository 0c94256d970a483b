package delimited

import (
	"bytes"
	"io"
	"math/bits"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/fixed"
	"github.com/pgchute/pgchute/scan"
)

// strideBytes is how much is scanned at a time, so that its marks stay in the first-level cache.
const strideBytes = 4096

// Reader is a batch.Reader for one Dialect.
type Reader struct {
	dialect Dialect
	shape   *Shape
	feed    *batch.Feed
	scanner *scan.Scanner
	pairs   pairs
	blocks  []scan.Block
	marks   []scan.Mark
	empty   batch.Kind // of a field with no bytes

	raw     []byte // the input of the current batch
	rawText bool   // its whole records are UTF-8 without NUL
	// Where the unfinished record and field begin in raw, and that record's first field.
	rowStart, fieldStart, firstField uint32
	flaws                            []flaw // in order, one for a record at most

	widths    *fixed.Splitter // nil unless the format is Fixed
	fixedLine fixed.Line

	headers *headers
	// innerLines are the offsets of the quoted line ends in raw. longRecords counts the true records that had some.
	innerLines  []uint32
	longRecords int

	header     bool  // the next record is one
	markerLine int64 // of the end marker, once it is met
	dropped    bool  // input followed that marker
	done       bool
}

// NewReader reads src, which starts with a record on the given line. With a
// nil shape, it returns records as they are: ragged, blank or after an end marker.
func NewReader(src io.Reader, line int64, d Dialect, shape *Shape) *Reader {
	r := &Reader{dialect: d, shape: shape, feed: batch.NewFeed(src, line, d.MaxRecord), scanner: d.scanner(), pairs: newPairs(&d)}
	r.headers = newHeaders(&d, shape)
	r.widths = d.Widths.Splitter()
	if d.Null == "" {
		r.empty = batch.Null
	}
	return r
}

// ExpectHeader has r pass over the first record as COPY does: it may have any
// fields, but must be valid text and can be an end marker. It counts as skipped.
func (r *Reader) ExpectHeader() { r.header = true }

// DroppedAfter returns the line of an end marker that made COPY's rules leave input unread, or 0.
func (r *Reader) DroppedAfter() int64 {
	if r.dropped {
		return r.markerLine
	}
	return 0
}

// LineEnd returns what ends row i of b, the latest batch.
func (r *Reader) LineEnd(b *batch.Batch, i int) string { return LineEndAt(r.raw, int(b.Rows[i].End)) }

// Read implements batch.Reader.
func (r *Reader) Read(b *batch.Batch) error {
	if r.done {
		return io.EOF
	}
	if err := r.feed.Fill(b); err != nil {
		return err
	}
	r.raw = b.Data
	if !r.feed.AtEnd() {
		// A final CR may be half of a CRLF, so it waits for the next batch.
		r.raw = bytes.TrimSuffix(r.raw, []byte{'\r'})
	}
	r.splitAll(b)
	r.rawText = r.scanner.PlainASCII() || batch.IsClean(r.raw[:r.rowStart])
	b.Clean = b.Clean && r.rawText
	b.Signless = r.scanner.Signless()
	r.markNulls(b)
	r.sift(b)
	r.doubtJoins(b)
	return nil
}

// splitAll takes the whole records of r.raw, or about a batch of them after a large one.
func (r *Reader) splitAll(b *batch.Batch) {
	r.scanner.Reset()
	r.flaws, r.innerLines = r.flaws[:0], r.innerLines[:0]
	r.rowStart, r.fieldStart, r.firstField, b.Clean = 0, 0, 0, true
	var scanned, lines int
	for scanned < len(r.raw) && b.Fault == nil && !r.full(b) {
		if scanned == strideBytes {
			reserve(b, min(len(r.raw), batch.Size)/strideBytes)
		}
		stride := r.raw[scanned:min(scanned+strideBytes, len(r.raw))]
		r.blocks = r.scanner.Scan(r.blocks[:0], stride)
		r.marks = scan.AppendMarks(r.marks[:0], r.blocks, uint32(scanned))
		ends, rows := countLineEnds(r.blocks), len(b.Rows)
		switch {
		case r.dialect.Blanks:
			r.splitAtBlanks(b)
		case r.widths != nil:
			r.splitAtWidths(b)
		default:
			r.split(b)
		}
		if ends > len(b.Rows)-rows && r.watchesJoins() {
			r.noteInnerLines(scanned)
		}
		scanned += len(stride)
		lines += ends
		if len(b.Fields)-int(r.firstField) > MaxFields {
			r.failAt(b, r.rowStart, fault.New(fault.LimitExceeded, "record has more than %d fields", MaxFields).
				WithHint("Check option delimiter, and that the file has line ends."))
		}
	}
	if scanned == len(r.raw) && r.feed.AtEnd() && int(r.rowStart) < len(r.raw) && b.Fault == nil {
		r.takeTail(b)
	}
	unused := r.raw[min(int(r.rowStart), scanned):scanned]
	r.feed.Consume(int(r.rowStart), int64(lines)-batch.CountLines(unused, false))
}

func countLineEnds(blocks []scan.Block) (n int) {
	for i := range blocks {
		n += bits.OnesCount64(blocks[i].Lines)
	}
	return n
}

// reserve makes room in b for so many strides like its first. Growing step by step would touch several times the memory.
func reserve(b *batch.Batch, strides int) {
	b.Fields = slices.Grow(b.Fields, len(b.Fields)*strides)
	b.Rows = slices.Grow(b.Rows, len(b.Rows)*strides)
}

// full reports whether b has a batch's worth, counting the fields that short rows will gain.
func (r *Reader) full(b *batch.Batch) bool {
	return r.rowStart >= 2*batch.Size || r.dialect.Trimmed && len(b.Fields) > 2*batch.Size ||
		r.shape != nil && r.shape.PadShort && len(b.Rows)*len(r.shape.Names) > 2*batch.Size
}

// endRecord makes a row of the unfinished record, which ends at end and has all its fields.
func (r *Reader) endRecord(b *batch.Batch, end uint32) {
	after := uint32(len(b.Fields))
	b.Rows = append(b.Rows, batch.Row{Start: r.rowStart, End: end, First: r.firstField, Count: after - r.firstField})
	r.firstField = after
	r.rowStart = end + uint32(len(LineEndAt(r.raw, int(end))))
	r.fieldStart = r.rowStart
}

// takeTail finishes a last record that has no line end.
func (r *Reader) takeTail(b *batch.Batch) {
	end := uint32(len(r.raw))
	switch {
	case r.dialect.DropTail:
		b.Skipped++
	case r.scanner.InQuote():
		if r.takeUnterminated(b); b.Fault != nil {
			return
		}
	case r.isComment(r.raw[r.rowStart:]):
		b.Skipped++
	case r.widths != nil:
		if r.endAtWidths(b, end); b.Fault != nil {
			return
		}
	case r.dialect.Blanks:
		if r.endAtBlanks(b, end, true); b.Fault != nil {
			return
		}
	default:
		field := r.decode(b, r.fieldStart, end)
		if b.Fault != nil {
			return
		}
		b.Fields = append(b.Fields, field)
		b.Rows = append(b.Rows, batch.Row{Start: r.rowStart, End: end, First: r.firstField, Count: uint32(len(b.Fields)) - r.firstField})
	}
	r.rowStart = end
}

// markNulls applies a NULL marker that the scanner does not notice.
func (r *Reader) markNulls(b *batch.Batch) {
	null := r.dialect.Null
	if null == "" || r.dialect.backslashed() && null[0] == r.dialect.Escape {
		return
	}
	for i := range b.Rows {
		fields := b.FieldsOf(i)
		for j, f := range fields {
			if f.Kind == batch.Bare && int(f.Off) < len(r.raw) && string(b.Value(f)) == null {
				fields[j].Kind = batch.Null
			}
		}
	}
}

// failAt reports the unfinished record, at the line of the given offset.
func (r *Reader) failAt(b *batch.Batch, offset uint32, err *fault.Error) {
	b.Fail(len(b.Rows), err.AtLine(b.LineAt(offset)))
}
