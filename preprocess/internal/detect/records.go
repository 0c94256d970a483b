package detect

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// planRecords finds the header, and matches fields with columns.
func (d *detector) planRecords() error {
	dialect := d.layout.Dialect
	var records []record
	var bad []unreadable
	err := d.look(func(body io.Reader) (err error) {
		records, bad, err = d.readRecords(body, *dialect, d.layout.Preamble+1)
		return err
	})
	// Further down, a bad record is left to the load, which can name its column.
	if err != nil && (len(records) == 0 || d.target == nil && len(records) == 1 || fault.From(err).Code != fault.BadFormat) {
		return err
	}
	if dialect.Strict && len(records) > 0 {
		dialect.LineEnd = d.lineEnd(records)
	}
	d.layout.Empty = len(records)+len(bad) == 0
	at, err := d.locateHeader(records)
	if hidden := d.doubtUnreadable(bad, records, at); hidden != nil {
		return hidden
	} else if err != nil {
		return err
	}
	if at == noHeader {
		d.layout.Titles = d.layout.Preamble
		err = d.match(nil, d.soundRecords(records))
		if err == nil {
			err = d.doubtRejectedHeader(records)
		}
	} else {
		if at = earliestHeader(records, at); at == len(records)-1 && len(bad) == 0 {
			err = d.doubtLoneHeader(records[at])
		}
		if err == nil {
			err = d.doubtTitles(records[:at], records[at], records[at+1:])
		}
		if err == nil {
			err = d.takeHeader(records[at], records[at+1:])
		}
	}
	if err != nil || dialect.Strict {
		return err
	}
	if dialect.Null == "" && d.options.NullIf == nil && showsNullMarker(records) {
		d.layout.NullMarkerTold = true
		d.notice(`\N is read as text; if it means NULL, set option null_if, or option format to text or mysql`)
	}
	if at == noHeader {
		d.doubtFirstRow(records)
		d.findOddLines(records, 0, 0)
	}
	d.doubtOneColumn(records[max(at, 0):])
	d.findCommaDecimals(records)
	return d.doubtFooter()
}

// doubtLoneHeader refuses a header with no rows that would empty a table which it does not fit.
// The one line of an error page looks like that.
func (d *detector) doubtLoneHeader(header record) error {
	t, o := d.target, d.options
	if t == nil || !o.Effect.Drops {
		return nil
	}
	width := usedWidth([]record{header})
	var why string
	switch {
	case o.Fields != nil && (width < len(o.Fields) || width > len(o.Fields) && !o.DropsExtraFields()):
		why = fmt.Sprintf("has %d fields, where option fields names %d", width, len(o.Fields))
	// With option fields the header's own names do not matter, if its width can tell.
	case (o.Fields == nil || width == 1) && t.countNames(header.fields) == 0:
		why = "names none of the table's columns"
	case o.Fields == nil && o.CopyCompatible && width != len(t.fill):
		why = fmt.Sprintf("has %d fields for %d columns", width, len(t.fill))
	default:
		return nil
	}
	return fault.New(fault.BadFormat, "the file has no rows, and its header, which starts with %s, %s",
		fault.Show([]byte(header.fields[0])), why).
		AtLine(int64(d.layout.Preamble + header.line + 1)).
		WithHint("The table keeps its old rows. If it should be emptied, use TRUNCATE.")
}

// takeHeader matches the fields of header with columns, and moves the preamble past it.
func (d *detector) takeHeader(header record, rows []record) error {
	lineOf := func(r record) int { return d.layout.Preamble + r.line + 1 }
	next, lenient := header.nextLine, !d.layout.Dialect.Strict
	if d.layout.BelowHeader = d.options.SkipAfterHeader; d.layout.BelowHeader > 0 {
		next += d.layout.BelowHeader
		rows = d.recordsFrom(next)
	}
	if d.underlined = lenient && len(rows) > 0 && underlines(rows[0], header); d.underlined {
		d.notice("skipped the dashes under the header, on line %d", lineOf(rows[0]))
		next, rows = rows[0].nextLine, rows[1:]
	}
	rows = d.soundRecords(rows)
	err := d.match(&header, rows)
	if err == nil && lenient {
		err = d.doubtRowNames(header, rows)
	}
	if err != nil {
		return fault.From(err).AtLine(int64(lineOf(header)))
	}
	if lenient {
		d.findOddLines(rows, next, next-header.nextLine)
	}
	padded := len(header.fields) > 1 && !slices.ContainsFunc(header.fields[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
	if padded && lenient && !d.options.Trim && d.options.Quote == nil {
		d.notice("a space follows each delimiter, and is kept in text values; to remove it, set option trim")
	}
	d.layout.Shape.Framed = lenient && (lineOf(header) > 1 || next > header.nextLine)
	d.layout.Header, d.layout.Titles, d.layout.Preamble = true, lineOf(header)-1, d.layout.Preamble+next
	return nil
}

// doubtRowNames refuses a header that lacks one name, as R writes it. The
// reader's own advice, to drop the last field, would shift every value.
func (d *detector) doubtRowNames(header record, rows []record) error {
	o, width := d.options, len(header.fields)+1
	if common, agree := commonWidth(rows); common != width || agree < max(2, len(rows)) || usedWidth(rows) < width ||
		o.Fields != nil || o.DropsExtraFields() || len(d.layout.Shape.Names) >= width {
		return nil
	}
	return fault.New(fault.BadFormat, "extra data: the header has %d fields, but the records below it have %d", width-1, width).
		WithHint("If the first is a row name, name them all with option fields, and set option header to true. " +
			"If the last is not needed, set option extra_fields to ignore.")
}
