package read

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// The lines at the top and the bottom of a file may be no records: titles, units, comments, totals and counts.
// An option for a bad value or a short record would then load such a line as a row, so its hint must give way.

// footerBytes is the most that a footer has.
const footerBytes = 2 << 10

// weighEdges mends the hints of the bad records in b, and doubts the rows that look like totals.
func (in Input) weighEdges(b *batch.Batch) {
	// The edges of an excerpt are not those of its file, and a table has only rows.
	if in.Options.CopyCompatible || in.Lines != nil || b.Table != nil {
		return
	}
	for _, r := range b.Rejects {
		in.HintIfNoRecord(b, r.Start, r.Err)
	}
	if b.Fault != nil {
		in.HintIfNoRecord(b, startOfLine(b, b.Fault.Line), b.Fault)
		return
	}
	if len(b.Rows) > 1 && b.Line == int64(in.Layout.Preamble)+1 {
		in.doubtOpeningTotal(b)
	}
	if len(b.Rows) > 0 && b.Last {
		in.doubtClosingRows(b)
	}
	if in.Options.Shaping == nil || in.Options.Shaping.Filter == nil {
		in.doubtSubtotals(b)
	}
}

func startOfLine(b *batch.Batch, line int64) uint32 {
	rest := b.Data[:b.Raw]
	for at := b.Line; at < line && len(rest) > 0; at++ {
		_, rest = cutLine(rest)
	}
	return uint32(b.Raw - len(rest))
}

func cutLine(data []byte) (line, rest []byte) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0:
		return data, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return data[:end], data[end+2:]
	}
	return data[:end], data[end+1:]
}

// HintIfNoRecord replaces the hint of e, which is about the record at an offset in b, if that may be no record at all.
func (in Input) HintIfNoRecord(b *batch.Batch, start uint32, e *fault.Error) {
	l, o := in.Layout, in.Options
	if o.CopyCompatible || in.Lines != nil || int(start) >= b.Raw || e.Fatal || l.Dialect == nil && l.JSON == nil {
		return
	}
	rest := b.Data[start:b.Raw]
	line, _ := cutLine(rest)
	hint, lastOdd := detect.CommentHint(line), l.Preamble+l.OddLines
	switch {
	case hint != "" && l.Dialect != nil && o.Comment == "":
		e.Hint = hint
	case e.Line <= int64(lastOdd) && l.Header:
		e.WithHint("If the data starts on line %d, below units or labels, set option skip_after_header to %d.",
			lastOdd+1, l.OddLines+l.BelowHeader)
	case e.Line <= int64(lastOdd):
		e.WithHint("If the data starts on line %d, set option skip_lines to %d.", lastOdd+1, lastOdd)
	case b.Last && e.Line > int64(l.Preamble)+1 && len(rest) <= footerBytes && in.isFooter(rest):
		e.WithHint("If the data ends above this line, set option skip_footer to %d.", in.footerLines(rest))
	}
}

// footerLines returns the value of option skip_footer that leaves out rest, which is the end of the body.
func (in Input) footerLines(rest []byte) int64 {
	if in.Options.SkipFooter > 0 {
		return batch.CountLines(rest, false) + int64(in.Options.SkipFooter)
	}
	return batch.CountLines(bytes.TrimRight(rest, "\r\n"), false) + 1
}

// isFooter reports whether no line of rest looks like a record.
func (in Input) isFooter(rest []byte) bool {
	for len(rest) > 0 {
		var line []byte
		if line, rest = cutLine(rest); len(bytes.TrimSpace(line)) > 0 && in.looksLikeRecord(line) {
			return false
		}
	}
	return true
}

// looksLikeRecord is true of a damaged record too. A line that is none starts with words where they do not belong.
func (in Input) looksLikeRecord(line []byte) bool {
	d := in.Layout.Dialect
	if d == nil {
		return bytes.ContainsAny(line, `{}[]"`)
	}
	fields := bytes.Split(bytes.ReplaceAll(line, []byte{'"'}, nil), []byte(d.Delimiter))
	if d.Blanks {
		fields = bytes.Fields(line)
	}
	if widths := d.Widths.Splitter(); widths != nil {
		fields = widths.Fields(line)
	}
	first := slices.IndexFunc(fields, func(field []byte) bool { return len(bytes.TrimSpace(field)) > 0 })
	if first < 0 || infer.Shape(fields[first]) != infer.Text {
		return first >= 0
	}
	// A lone word may be a short record, if its column takes words.
	isWord := !bytes.ContainsFunc(bytes.TrimSpace(fields[0]), func(r rune) bool { return !unicode.IsLetter(r) })
	if isTotalLabel(fields[first]) || len(fields) == 1 && len(in.Layout.Shape.Names) > 1 && !isWord {
		return false
	}
	// Words in a column of text say nothing, unless they stand alone or all else is amiss too.
	var fits, misfits int
	for _, c := range in.Layout.Columns {
		switch {
		case c.Field >= len(fields) || !infer.Judges(c.Type) || len(bytes.TrimSpace(fields[c.Field])) == 0:
		case c.Type.Name == "bool": // any word may be the file's own for true or false
		case infer.Fits(c.Type, fields[c.Field]):
			fits++
		case c.Field == first:
			return false
		default:
			misfits++
		}
	}
	return fits > 0 || misfits < 2
}
