package read

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// The lines at the top and the bottom of a file may be no records: titles, units, comments, totals and counts.
// An option for a bad value or a short record would then load such a line as a row, so its hint must give way.

// A footer, and a number in it, have at most so many bytes.
const (
	footerBytes   = 2 << 10
	longestNumber = 40
)

// weighEdges mends the hints of the bad records in b, and doubts a closing total.
func (in Input) weighEdges(b *batch.Batch) {
	// The edges of an excerpt are not those of its file.
	if in.Options.CopyCompatible || in.Lines != nil {
		return
	}
	for _, r := range b.Rejects {
		in.HintIfNoRecord(b, r.Start, r.Err)
	}
	if b.Fault != nil {
		in.HintIfNoRecord(b, startOfLine(b, b.Fault.Line), b.Fault)
	} else if b.Last && len(b.Rows) > 0 {
		in.doubtTotal(b)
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
	case b.Last && len(rest) <= footerBytes && in.isFooter(rest):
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

// totalLabels are the words, in lower case, with which the label of a closing sum starts or ends.
var totalLabels = []string{
	"total", "totals", "subtotal", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt", "totaal",
	"totale", "totalt", "totaux", "somme", "suma", "summa", "razem", "celkem", "итого", "всего", "合计", "合計", "总计",
}

func isTotalLabel(field []byte) bool {
	if len(field) > 100 {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(string(field)), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || len(words) > 4 {
		return false
	}
	if label := strings.Join(words, " "); label == "closing balance" || label == "ending balance" {
		return true
	}
	return slices.Contains(totalLabels, words[0]) || slices.Contains(totalLabels, words[len(words)-1])
}

// doubtTotal points out a last row that is labelled as a total, or that has no label and holds the sums.
func (in Input) doubtTotal(b *batch.Batch) {
	last := len(b.Rows) - 1
	fields := b.FieldsOf(last)
	first := slices.IndexFunc(fields, func(f batch.Field) bool { return f.Len > 0 })
	isNumber := func(f batch.Field) bool { return f.Len <= longestNumber && infer.Shape(b.Value(f)) == infer.Number }
	if !slices.ContainsFunc(fields, isNumber) {
		return
	}
	label := slices.IndexFunc(fields, func(f batch.Field) bool { return bytes.ContainsFunc(b.Value(f), unicode.IsLetter) })
	isWholeFile := b.Line == int64(in.Preamble())+1
	if (label < 0 || !isTotalLabel(b.Value(fields[label]))) && (first == 0 || !isWholeFile || !holdsSum(b, first)) {
		return
	}
	start, message := b.Rows[last].Start, "the last record looks like a total, and is read as a row"
	if !in.Format().Traits().Nested {
		message += fmt.Sprintf("; to leave it out, set option skip_footer to %d", in.footerLines(b.Data[start:b.Raw]))
	}
	b.Doubt(start, message)
}

// holdsSum reports whether the last row has in a field the sum of two or more rows above it.
func holdsSum(b *batch.Batch, field int) bool {
	var sum, value big.Rat
	for i := range b.Rows {
		text := b.Value(b.FieldsOf(i)[field])
		sum.Add(&sum, &value)
		if len(text) == 0 {
			value.SetInt64(0)
		} else if len(text) > longestNumber || bytes.ContainsFunc(text, unicode.IsLetter) {
			return false
		} else if _, ok := value.SetString(string(text)); !ok {
			return false
		}
	}
	return len(b.Rows) > 2 && sum.Sign() != 0 && sum.Cmp(&value) == 0
}
