package preprocess

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Locate turns COPY's row number, counted from 1, into a place in a file by
// reading c again. The result has no code or message, but may have a hint for
// the value in column. With row 0, or if the row cannot be found, Detail gives
// the chunk's lines. With a negative row nothing is read.
func (p *Plan) Locate(c Chunk, row int64, column string) *Error {
	if !p.holds(c) {
		return &Error{}
	}
	var found *Error
	first, last := c.Line, c.LastLine
	s := pass{plan: p, chunk: c}
	s.rules = func(file int) normalize.Rules { return p.rulesFor(file, c.Text) }
	s.visit = func(file int, b *batch.Batch) error {
		if row < 1 || row > int64(len(b.Rows)) {
			first, last = cmp.Or(first, b.LineAt(b.Rows[0].Start)), b.LineAt(b.Rows[len(b.Rows)-1].End)
			row -= int64(len(b.Rows))
			return nil
		}
		var named *batch.Column
		columns := p.columnsOf(file)
		if i := slices.IndexFunc(columns, func(c batch.Column) bool { return c.Name == column }); i >= 0 {
			named = &columns[i]
		}
		found = p.blame(file, b, int(row-1), named)
		found.Column = column
		return errStop
	}
	if (row > 0 || row == 0 && c.LastLine == 0 && c.Through == c.File) && errors.Is(s.run(), errStop) {
		return found
	}
	where := &Error{File: p.c.Files[c.File].Source.Path}
	switch {
	case c.Through > c.File:
		where.Detail = fmt.Sprintf(`The row is in this file or one of the next %d, up to "%s".`, c.Through-c.File, p.c.Files[c.Through].Source.Path)
	case last > 0:
		where.Detail = fmt.Sprintf("The row is among lines %d to %d.", first, last)
	}
	return where
}

// blame returns the place of a row, and of its value in column if that is not nil.
func (p *Plan) blame(file int, b *batch.Batch, row int, column *batch.Column) *Error {
	e := &Error{File: p.c.Files[file].Source.Path, Line: b.LineAt(b.Rows[row].Start)}
	if column == nil {
		return e
	}
	field := b.FieldsOf(row)[column.Field]
	if e.Column, e.Value = column.Name, "NULL"; field.Kind == batch.Null {
		return e
	}
	e.Value, e.Hint = fault.Show(b.Value(field)), normalize.Advise(column.Type, b.Value(field))
	if layout := p.layoutOf(file); e.Hint == "" && layout.JSON == nil && !layout.Header && e.Line == int64(layout.Preamble)+1 {
		e.Hint = "If this line is a header, set option header to true."
	}
	return e
}

// Storable returns text with what a database in the given encoding cannot hold spelled like <U+20AC>.
func Storable(text, encoding string) string {
	if text = validText(text); encoding == "UTF8" || encoding == "SQL_ASCII" {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if r < 128 || source.CanEncode(encoding, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
