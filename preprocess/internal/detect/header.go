package detect

import (
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

const noHeader = -1

// locateHeader returns the header's index in records, or noHeader.
func (d *detector) locateHeader(records []record) (int, error) {
	o, dialect := d.options, d.layout.Dialect
	told := o.Header != nil && *o.Header
	switch {
	case len(records) == 0 || o.Header != nil && !told:
		return noHeader, nil
	case dialect.Strict && told:
		return 0, nil
	case !told && (dialect.Strict || dialect.Format == delimited.Text):
		return noHeader, nil
	}
	if d.target != nil {
		if at, matches := d.findHeader(records); matches > 0 && told {
			return at, nil
		} else if matches > 0 {
			return at, d.doubtHeader(records[at:])
		}
		if err := d.doubtPreamble(records); err != nil {
			return noHeader, err
		}
	}
	switch {
	case told:
		return d.countTitles(records), nil
	case o.Fields != nil:
		if slices.EqualFunc(records[0].fields, o.Fields, func(a, b string) bool { return names.Fold(a) == names.Fold(b) }) {
			return 0, nil
		}
		if heads, data := d.vote(records); heads > 0 && data == 0 && len(records) > 2 {
			return noHeader, d.askHeader(records[0], "it differs from the lines below, but does not match option fields")
		}
		return noHeader, nil
	case d.target != nil:
		return noHeader, d.doubtData(d.fromFirstRow(records))
	}
	first := d.countTitles(records)
	switch heads, data := d.vote(records[first:]); {
	case heads > 0 && data == 0:
		return first, d.doubtSecondHeader(records[first:])
	case heads > 0:
		return noHeader, d.askHeader(records[first], "some of its fields look like names, and others like data")
	case data > 0:
		return noHeader, nil
	case len(records) > first+1 && underlines(records[first+1], records[first]):
		return first, nil
	case mayBeNames(records[first:]):
		d.notice("took line %d for the header, though it is text like the lines below; if it is a row, set option header to false",
			d.layout.Preamble+records[first].line+1)
		return first, nil
	}
	return noHeader, d.askHeader(records[first], "it is all text, and no column of numbers or dates lies below it")
}

// findHeader returns the record that names most target columns, of those that
// name enough and have only titles above them. matches is 0 if there is none.
func (d *detector) findHeader(records []record) (at, matches int) {
	above := 0
	for i, r := range records {
		filled := r.filled()
		if filled <= above {
			continue
		}
		above = filled
		n := d.target.countNames(r.fields)
		// A wide file with extra_fields set may name the whole table in a few of its fields.
		enough := 2*n >= filled || d.options.DropsExtraFields() && 2*n > len(d.target.fill)
		if enough && n > matches {
			at, matches = i, n
		}
	}
	return at, matches
}

// doubtHeader refuses a first record that names some columns, if it would also make a good row.
func (d *detector) doubtHeader(records []record) error {
	t, first := d.target, records[0]
	if heads, data := d.vote(records); heads == 0 && data > 0 && t.countNames(first.fields) < first.filled() &&
		len(first.fields) == len(t.fill) && t.typesFit(records[:1]) {
		return d.askHeader(first, "it names some of the table's columns, but its other fields look like data")
	}
	return nil
}

// doubtPreamble refuses a line of column names that findHeader passed over, as the lines above it are too full for titles.
func (d *detector) doubtPreamble(records []record) error {
	for i, r := range records[:min(len(records), mostTitles)] {
		if d.target.countNames(r.fields[:min(len(r.fields), 8)]) == 0 {
			continue // which spares a wide file most of the look-ups
		}
		// Further down, a lone name is more likely a value.
		if n := d.target.countNames(r.fields); 2*n > r.filled() && (n > 1 || i < 4 && len(d.target.fill) == 1) {
			line := d.layout.Preamble + r.line
			return fault.New(fault.BadFormat, "this line looks like the header, but the lines above it do not look like titles").
				AtLine(int64(line+1)).
				WithHint("To leave them out, set option skip_lines to %d, or option comment to what starts them. If all are data, set option header to false.", line)
		}
	}
	return nil
}

// doubtData refuses a first line that names too few columns, but may still be a header.
func (d *detector) doubtData(records []record) error {
	t, first := d.target, records[0]
	if err := d.refuseOneField(records); err != nil {
		return err
	}
	heads, data := d.vote(records)
	if t.countNames(first.fields) > 0 && (data == 0 || heads > 0) {
		return d.askHeader(first, "it names some of the table's columns, but fewer than half of its fields do")
	}
	// If the table would refuse the line, the load's error can name the column.
	refused := len(first.fields) == len(t.fill) && !t.typesFit(records[:1])
	if !refused && (heads > 0 && data == 0 && len(records) > 2 || countsYears(records)) {
		return d.askHeader(first, "it differs from the lines below, but names none of the table's columns")
	}
	return nil
}

// doubtSecondHeader refuses a header with gaps above a full line that also looks like one.
func (d *detector) doubtSecondHeader(records []record) error {
	if len(records) < 3 || records[0].isIndexed() || records[1].filled() <= records[0].filled() {
		return nil
	}
	if heads, data := d.vote(records[1:]); heads == 0 || data > 0 {
		return nil
	}
	line := d.layout.Preamble + records[1].line
	return fault.New(fault.BadFormat, "cannot tell whether the header is this line or the one above it").AtLine(int64(line+1)).
		WithHint("For this line, set option skip_lines to %d. For the one above, set option header to true.", line)
}

func (d *detector) askHeader(r record, why string) error {
	hint := "Set option header to true or false."
	if comment := CommentHint([]byte(r.fields[0])); comment != "" && d.options.Comment == "" && r.quoted == 0 {
		if len(r.fields) == 1 {
			hint = comment
		} else {
			hint += " " + comment
		}
	}
	return fault.New(fault.BadFormat, "cannot tell whether this line is a header: %s", why).
		AtLine(int64(d.layout.Preamble+r.line+1)).WithHint("%s", hint)
}
