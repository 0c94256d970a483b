package delimited

import (
	"bytes"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// Shape says what the records of a file must look like.
type Shape struct {
	// Names has an entry for each field of a record: its column, or "" if it has none.
	Names []string `json:"names"`
	// Vacant lists fields with no column, which therefore must be empty.
	Vacant []int `json:"vacant,omitempty"`
	// DropExtra and PadShort accept records with more or fewer fields.
	DropExtra bool `json:"drop_extra,omitempty"`
	PadShort  bool `json:"pad_short,omitempty"`
	// QuotedBlanks makes a record of quoted empty fields as blank as one of unquoted ones.
	QuotedBlanks bool `json:"quoted_blanks,omitempty"`
	// Header has the names in the file's own header, if one that comes again is to be recognized.
	Header []string `json:"header,omitempty"`
	// Framed says that lines above or below that header were skipped, which may come again with it.
	Framed bool `json:"framed,omitempty"`
	// AllText says that no column would refuse the names of such a header.
	AllText bool `json:"all_text,omitempty"`
	// QuoteGuessed says that no option names the quote, which may then be plain data.
	QuoteGuessed bool `json:"quote_guessed,omitempty"`
}

func (s *Shape) nameOf(field int) string {
	if s == nil || field >= len(s.Names) {
		return ""
	}
	return s.Names[field]
}

// sift drops the records that are not rows, and gives the rest their shape.
func (r *Reader) sift(b *batch.Batch) {
	kept := 0
	if r.usual() {
		kept = r.countUsual(b, r.beforeFlaws(b.Rows))
	}
	if kept > 0 && r.shape.AllText && len(r.shape.Names) > 1 {
		kept = r.countBeforeSecondName(b, b.Rows[:kept])
	}
	flaws := r.flaws
	for _, row := range b.Rows[kept:] {
		var flawed *fault.Error
		if len(flaws) > 0 && flaws[0].start == row.Start {
			flawed, flaws = flaws[0].err, flaws[1:]
		}
		keep, err := r.admit(b, &row, flawed)
		if err != nil && r.setAside(b, row, err) {
			continue
		}
		if err != nil {
			b.Fail(kept, err.AtLine(b.LineAt(row.Start)))
			return
		}
		if r.done {
			b.Fault = nil
			break
		}
		if keep {
			b.Rows[kept] = row
			kept++
		} else {
			b.Skipped++
		}
	}
	b.Rows = b.Rows[:kept]
	if r.markerLine > 0 && r.dialect.Strict && b.Fault != nil {
		b.Fault, r.dropped, r.done = nil, true, true
	}
}

// countUsual counts the rows at the front that need no closer look.
func (r *Reader) countUsual(b *batch.Batch, rows []batch.Row) int {
	// An empty record is all delimiters, and perhaps quotes, and so is no longer than this.
	width := uint32(len(r.shape.Names))
	short := (width - 1) * uint32(len(r.dialect.Delimiter))
	if r.shape.QuotedBlanks {
		short += 2 * width
	}
	var offset uint32
	if len(rows) > 0 && short > 0 && b.Fields[rows[0].First].Kind == batch.Quoted {
		offset = 1
	}
	raw, starts := r.raw[offset:], &r.headers.starts[offset]
	for i := range rows {
		row := &rows[i]
		if row.Count != width || row.End-row.Start <= short {
			return i
		}
		if starts[raw[row.Start]] && r.startsOddly(b, row) {
			return i
		}
	}
	return len(rows)
}

// countBeforeSecondName counts the rows at the front whose second field is no name in the header.
// Another header may start with a new name.
func (r *Reader) countBeforeSecondName(b *batch.Batch, rows []batch.Row) int {
	data, fields, lengths := b.Data, b.Fields[1:], &r.headers.lengths
	for i := range rows {
		f := &fields[rows[i].First]
		if f.Len > 0 && lengths[data[f.Off]]>>(f.Len%64)&1 != 0 && r.headers.has(b.Value(*f)) {
			return i
		}
	}
	return len(rows)
}

// startsOddly reports whether row may be the end marker, a comment or a header.
func (r *Reader) startsOddly(b *batch.Batch, row *batch.Row) bool {
	record := r.raw[row.Start:row.End]
	return record[0] == endMarker[0] || bytes.HasPrefix(record, []byte(commentStart)) ||
		r.headers.mayStart(b.Value(b.Fields[row.First]))
}

// usual reports whether a record with the right number of fields and some data needs no closer look.
func (r *Reader) usual() bool {
	return r.shape != nil && len(r.shape.Vacant) == 0 && r.dialect.Comment == "" && r.dialect.LineEnd == "" && r.markerLine == 0 &&
		!r.header && (r.rawText || !r.dialect.Strict) && len(r.raw) <= r.dialect.MaxRecord
}

func (r *Reader) isComment(record []byte) bool {
	if r.dialect.Blanks {
		record = bytes.TrimLeft(record, blanks)
	}
	return r.dialect.Comment != "" && bytes.HasPrefix(record, []byte(r.dialect.Comment))
}

// admit decides whether a record is a row. It may change the row's fields.
// flawed is why one of them could not be decoded, or nil.
func (r *Reader) admit(b *batch.Batch, row *batch.Row, flawed *fault.Error) (bool, *fault.Error) {
	d, record := &r.dialect, r.raw[row.Start:row.End]
	// The Feed sees only records that outgrow a batch. Checking all makes the limit independent of where cuts fall.
	if len(record) > d.MaxRecord && r.shape != nil {
		return false, batch.TooLarge(d.MaxRecord)
	}
	if r.isComment(record) {
		return false, nil
	}
	if r.shape == nil {
		return true, flawed
	}
	if r.markerLine > 0 {
		return false, r.afterMarker(record)
	}
	if flawed != nil {
		return false, flawed
	}
	lineEnd := LineEndAt(r.raw, int(row.End))
	if d.LineEnd != "" && lineEnd != "" && lineEnd != d.LineEnd && !r.header {
		return false, r.otherLineEnd(b, record, lineEnd)
	}
	if string(record) == endMarker && d.hasEndMarker() {
		if lineEnd != "" || !d.Strict {
			r.markerLine = b.LineAt(row.Start)
			return false, nil
		}
		if d.Format == Text {
			return false, fault.New(fault.BadFormat, `the end-of-data marker \. has no line end`).
				WithHint("Without option copy_compatible this is accepted.")
		}
	}
	if d.Strict && !r.rawText && !batch.IsClean(record) && (r.header || decodesToText(b, row)) {
		return false, fault.New(fault.BadCharacter, "invalid UTF-8, or a NUL, in %s", fault.Show(record)).
			WithHint("If the file is in another encoding, set option encoding.")
	}
	if r.header {
		if r.header = false; d.OldMarker && d.Format == Text && endsWithMarker(record) {
			r.markerLine = b.LineAt(row.End)
		}
		return false, nil
	}
	// Not yet knowing the line end, old COPY takes the CR for one and the LF for another.
	if d.OldMarker && d.Format == Text && lineEnd == "\r\n" && endsWithMarker(record) && b.LineAt(row.Start) == 1 {
		return false, markerNotAlone()
	}
	if !d.Strict && len(r.shape.Names) > 1 && r.isBlank(record, b.Fields[row.First:row.First+row.Count]) {
		return false, nil
	}
	if repeats, err := r.weighHeader(b, row); repeats || err != nil {
		return false, err
	}
	if row.Count < uint32(len(r.shape.Names)) && !d.Strict {
		if err := r.weighShort(b, row); err != nil {
			return false, err
		}
	}
	if row.Count == uint32(len(r.shape.Names)) && !d.Strict && d.Comment == "" && d.Format != Text &&
		bytes.HasPrefix(record, []byte(commentStart)) {
		b.Doubt(row.Start, `a line that starts with # is read as a row; if it is none, set option comment to "#"`)
	}
	err := r.shape.fit(b, row, record)
	if err != nil && err.Hint == "" {
		err.Hint = r.hintForWidth(b, *row)
	}
	return true, err
}

func (r *Reader) otherLineEnd(b *batch.Batch, record []byte, lineEnd string) *fault.Error {
	rule := "the first line ends"
	if b.Tolerant {
		rule = "most lines end" // as the first may be a bad one
	}
	err := fault.New(fault.BadFormat, "line ends with %q, but %s with %q", lineEnd, rule, r.dialect.LineEnd).
		WithHint("COPY wants one kind of line end, and any other quoted or escaped. Without option copy_compatible they may mix.")
	err.Fatal = string(record) == endMarker && r.dialect.hasEndMarker() // what follows may not be data
	return err
}

// decodesToText reports whether every field is valid text. Removing quotes and
// escapes can join bytes that COPY refuses, and then no later check would see them.
func decodesToText(b *batch.Batch, row *batch.Row) bool {
	isUnclean := func(f batch.Field) bool { return !batch.IsClean(b.Value(f)) }
	return !slices.ContainsFunc(b.Fields[row.First:row.First+row.Count], isUnclean)
}

func (r *Reader) afterMarker(record []byte) *fault.Error {
	if r.dialect.Strict {
		r.dropped, r.done = len(record) > 0, len(record) > 0
		return nil
	}
	if len(bytes.TrimSpace(record)) == 0 {
		return nil
	}
	return fault.New(fault.BadFormat, `data follows the end-of-data marker \. on line %d`, r.markerLine).
		WithHint("Remove the marker to load the rest, or set option copy_compatible to stop at it as COPY does.").AsFatal()
}

// isBlank reports whether a record holds nothing. In COPY text, delimiters alone are a row of empty strings.
func (r *Reader) isBlank(record []byte, fields []batch.Field) bool {
	if len(fields) == 1 {
		return len(bytes.Trim(record, " \t\x1a")) == 0
	}
	return r.empty == batch.Null && !slices.ContainsFunc(fields, func(f batch.Field) bool {
		return f.Len > 0 || f.Kind == batch.Quoted && !r.shape.QuotedBlanks
	})
}

// fit leaves row with a field for each of s.Names. An error about their number has no hint yet.
func (s *Shape) fit(b *batch.Batch, row *batch.Row, record []byte) *fault.Error {
	width := uint32(len(s.Names))
	switch {
	case row.Count > width && !s.DropExtra:
		return fault.New(fault.BadFormat, "extra data after the last column: %d fields where %d are expected, in %s", row.Count, width, fault.Show(record))
	case row.Count < width && !s.PadShort:
		err := fault.New(fault.BadFormat, "missing data: %d fields where %d are expected, in %s", row.Count, width, fault.Show(record))
		err.Column = s.Names[row.Count]
		return err
	case row.Count < width:
		first := uint32(len(b.Fields))
		b.Fields = append(b.Fields, b.Fields[row.First:row.First+row.Count]...)
		for range width - row.Count {
			b.Fields = append(b.Fields, batch.Field{Kind: batch.Null})
		}
		row.First = first
	}
	row.Count = width
	for _, i := range s.Vacant {
		if f := b.Fields[int(row.First)+i]; f.Kind != batch.Null && len(bytes.TrimLeft(b.Value(f), " ")) > 0 {
			return fault.New(fault.BadFormat, "extra data: field %d has no column, but holds %s", i+1, fault.Show(b.Value(f))).
				WithHint("Name every field with option fields, or drop this one by setting option extra_fields to ignore.")
		}
	}
	return nil
}
