package detect

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/copyout"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// A header whose names the table does not have is taken for a row, and fails the load. A tolerant load would
// reject that row instead, and go on to fill the columns by position. This file makes such a load fail too.

const hintFirstLine = "If this line is a header, set option header to true. " +
	"Its fields are then taken by position, unless option rename sends them to columns. " +
	"If it is a bad row, set option header to false."

// doubtRejectedHeader refuses a leading record that the load would reject, if it may be a header.
// It is for a file in which no header was found.
func (d *detector) doubtRejectedHeader(records []record) error {
	o := d.options
	// Any other load fails on that record by itself, but one that skips files must know before it begins.
	mustKnow := o.Tolerant || o.Effect.SkipsFiles
	if !mustKnow || o.Header != nil || o.Fields != nil || d.target == nil || d.layout.Dialect.Strict {
		return nil
	}
	width := len(d.layout.Shape.Names)
	for i, r := range records[:min(len(records), mostTitles)] {
		rows := records[i+1:]
		if d.misfits(r, width) {
			if d.looksLikeHeader(r, rows) {
				return d.askHeader(r, "it differs from the lines below, but names none of the table's columns")
			}
			continue
		}
		// A lone field has no wrong column to go to.
		if column := d.columnWithName(r, rows); column != nil && len(r.fields) > 1 {
			return d.refuseName(r, column)
		}
		if !d.mayBeTitle(r, rows) {
			break
		}
	}
	return nil
}

// refuseName gives the place and the SQLSTATE that the server would for a name in a column of numbers or dates.
func (d *detector) refuseName(r record, column *batch.Column) error {
	e := fault.New(fault.BadValue, "invalid input for the column, on a line that may be a header")
	if strings.HasPrefix(column.Type.Name, "date") || strings.HasPrefix(column.Type.Name, "time") {
		e.Code = fault.BadDatetime
	}
	e.Column = column.Name
	e.Value = fault.Show([]byte(r.fields[column.Field]))
	return e.AtLine(int64(d.layout.Preamble + r.line + 1)).WithHint(hintFirstLine)
}

// mayBeTitle reports whether r has only text, in fewer fields than the next record fills.
func (d *detector) mayBeTitle(r record, rows []record) bool {
	_, data := d.vote([]record{r})
	return data == 0 && len(rows) > 0 && r.filled() < rows[0].filled()
}

// looksLikeHeader reports whether r has several fields, of which some look like names and none like data.
func (d *detector) looksLikeHeader(r record, rows []record) bool {
	heads, data := d.vote(append([]record{r}, rows...))
	return r.filled() > 1 && heads > 0 && data == 0
}

// columnWithName returns the first column for which r has a name instead of a value.
// It returns nil if there is none, or if r is more like a row with a bad value.
func (d *detector) columnWithName(r record, rows []record) *batch.Column {
	var named []*batch.Column
	for i, c := range d.layout.Columns {
		if c.Field < len(r.fields) && d.isNameAbove(c, r, rows) {
			named = append(named, &d.layout.Columns[i])
		}
	}
	if len(named) == 0 {
		return nil
	}
	records := append([]record{r}, rows...)
	if _, data := d.vote(records); data >= len(named) && !countsYears(records) {
		return nil
	}
	return named[0]
}

// isNameAbove reports whether the field of r for a column is a name that the column would refuse.
func (d *detector) isNameAbove(c batch.Column, r record, rows []record) bool {
	field := r.fields[c.Field]
	if !mayBeName(field) || d.classOf(field) == infer.Empty {
		return false
	}
	var below []string
	for _, row := range rows {
		if c.Field < len(row.fields) && !slices.Equal(row.fields, r.fields) {
			below = append(below, row.fields[c.Field])
		}
	}
	// With no row below, no value can go astray. A word that recurs stands for a missing value.
	if len(below) == 0 || slices.Contains(below, field) {
		return false
	}
	precheck := copyout.NewPrecheck([]batch.Column{c}, d.target.Demands)
	if !infer.Fits(c.Type, []byte(field)) || precheck.Doubts([]byte(field)) {
		return true
	}
	// Only the server can judge the other types, and a word is a value of many. But every geometric one has a comma.
	isGeometric := c.Type.Category == "G" || c.Type.Name == "point"
	return isGeometric && !strings.Contains(field, ",")
}

// mayBeName rules out a damaged number or date, in which a digit comes before any letter.
func mayBeName(field string) bool {
	digit := strings.IndexFunc(field, unicode.IsDigit)
	return digit < 0 || strings.ContainsFunc(field[:digit], unicode.IsLetter)
}
