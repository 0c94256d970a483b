package detect

import (
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// refuseOneField fails if the table has several columns to fill, but no record has a delimiter.
func (d *detector) refuseOneField(rows []record) error {
	if o := d.options; d.target == nil || len(d.target.fill) < 2 || len(rows) < 2 || o.ShortRows == "null" ||
		o.CopyCompatible || slices.ContainsFunc(rows, func(r record) bool { return len(r.fields) > 1 }) {
		return nil
	}
	err := fault.New(fault.BadFormat, "missing data: the table has %d columns to fill, but ", len(d.target.fill)).
		AtLine(int64(d.layout.Preamble + rows[0].line + 1))
	if areQuotedLines(rows) {
		err.Message += "each line is in quotes, and so is one field"
		return delimited.QuotedLines(err)
	}
	err.Message += fault.Show([]byte(rows[0].fields[0])) + " and the lines below it have no delimiter"
	comment := ""
	for len(rows) > 1 && d.options.Comment == "" && CommentHint([]byte(rows[0].fields[0])) != "" {
		comment, rows = CommentHint([]byte(rows[0].fields[0]))+" ", rows[1:]
	}
	hint := "Set option delimiter."
	if alignedWidth(rows) > 1 {
		hint = "If blanks separate the fields, set option delimiter to whitespace."
	}
	return err.WithHint("%s%s If the file has just one column, name that in option columns.", comment, hint)
}

// doubtOneColumn points out a file with no table that reads as one column, though its lines seem to have fields.
func (d *detector) doubtOneColumn(records []record) {
	if d.target != nil || d.options.Delimiter != "" || len(records) < 2 ||
		slices.ContainsFunc(records, func(r record) bool { return len(r.fields) > 1 }) {
		return
	}
	isNumber := func(word string) bool { return infer.Shape([]byte(word)) == infer.Number }
	last := records[len(records)-1].fields[0]
	switch {
	case areQuotedLines(records):
		d.notice("each line is in quotes, and so is read as one field; a spreadsheet writes this if it had each line in one cell")
	case alignedWidth(records) > 1 && slices.ContainsFunc(strings.Fields(last), isNumber) &&
		infer.Shape([]byte(last)) != infer.Temporal:
		d.notice("each line is read as one field; if blanks separate the fields, set option delimiter to whitespace")
	}
}

// areQuotedLines reports whether each record is one quoted field, and all of them hold the same delimiter.
func areQuotedLines(records []record) bool {
	return slices.ContainsFunc(delimiters, func(delimiter string) bool {
		return !slices.ContainsFunc(records, func(r record) bool {
			return r.quoted == 0 || !strings.Contains(r.fields[0], delimiter)
		})
	})
}

// alignedWidth returns the number of words in each record, or 0 if that varies.
func alignedWidth(records []record) int {
	width := len(strings.Fields(records[0].fields[0]))
	if slices.ContainsFunc(records, func(r record) bool { return len(strings.Fields(r.fields[0])) != width }) {
		return 0
	}
	return width
}

// findCommaDecimals sets the layout's CommaDecimals.
func (d *detector) findCommaDecimals(records []record) {
	d.layout.CommaDecimals = d.options.Decimal+d.options.Thousands == "" &&
		slices.ContainsFunc(records, func(r record) bool {
			return slices.ContainsFunc(r.fields, func(field string) bool {
				return strings.Contains(field, ",") && normalize.HasDecimalComma([]byte(field))
			})
		})
}
