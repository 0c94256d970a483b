package delimited

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/fixed"
)

// This file finds out why a record has too many or too few fields. The options that accept
// such a record would store wrong values if the cause is a quote, or a line that is no record.

// weighShort looks for a reason why a record lacks fields, other than that they are NULL.
func (r *Reader) weighShort(b *batch.Batch, row *batch.Row) *fault.Error {
	const quotedLine = "the whole line is in quotes, and so is one field"
	first, s := b.Fields[row.First], r.shape
	value := b.Value(first)
	isQuotedLine := row.Count == 1 && first.Kind == batch.Quoted &&
		bytes.Count(value, []byte(r.dialect.Delimiter)) >= len(s.Names)-1
	switch {
	case isQuotedLine && !s.PadShort:
		return QuotedLines(fault.New(fault.BadFormat, "missing data: %s: %s", quotedLine, fault.Show(value)))
	case isQuotedLine:
		b.Doubt(row.Start, quotedLine)
	case s.PadShort && r.dialect.Comment == "" && r.raw[row.Start] == '#':
		b.Doubt(row.Start, `a short line that starts with # is read as a row; if it is none, set option comment to "#"`)
	}
	return nil
}

// QuotedLines gives err the hint for records that were quoted whole. No option mends those.
func QuotedLines(err *fault.Error) *fault.Error {
	return err.WithHint("A spreadsheet writes this if it had each line in one cell. " +
		"Load the original file, or split the cells into columns and export them again.")
}

// hintForWidth is for a row that has the wrong number of fields.
func (r *Reader) hintForWidth(b *batch.Batch, row batch.Row) string {
	const quoteHint = `If quotes are plain data in this file, set option quote to "".`
	d, s, record := &r.dialect, r.shape, r.raw[row.Start:row.End]
	fields := b.Fields[row.First : row.First+row.Count]
	quoted := slices.ContainsFunc(fields, func(f batch.Field) bool { return f.Kind == batch.Quoted })
	switch {
	case r.widths != nil && r.widths.Count() != len(s.Names) && len(fields) == r.widths.Count():
		return "Give option widths a number for each column, or name the fields with option fields."
	case r.widths != nil:
		return fixed.ShortHint
	case quoted && d.Escape == 0 && bytes.Contains(record, []byte{'\\', d.Quote}):
		return escapeHint
	case quoted && s.QuoteGuessed && r.linesAreRecords(record) && bytes.ContainsAny(record, "\r\n"):
		return quoteHint
	case len(s.Header) > 1 && bytes.HasSuffix(record, []byte(strings.Join(s.Header, d.Delimiter))):
		return "The line ends with the header. " + joinedHint
	case len(fields) == len(s.Names)+1 && fields[len(s.Names)].Len == 0:
		return "A value that holds the delimiter must be quoted. If every record ends with one, set option trailing_delimiter."
	case len(fields) > len(s.Names):
		return "A value that holds the delimiter must be quoted. " +
			"If the last fields are not needed, set option extra_fields to ignore."
	}
	hint := "If the last fields are the missing ones, set option short_rows to null to fill them with NULL."
	if quoted && s.QuoteGuessed && r.linesAreRecords(record) {
		hint = quoteHint + " " + hint
	}
	next := bytes.TrimLeft(r.raw[row.End:], "\r\n")
	if end := bytes.IndexAny(next, "\r\n"); end >= 0 {
		next = next[:end]
	}
	if r.isHeaderLine(next) {
		return "The header comes again below this line. " + joinedHint
	}
	if bytes.Count(next, []byte(d.Delimiter))+1 < len(s.Names) {
		hint += " For closing lines that are not data, set option skip_footer."
	}
	return hint
}
