package detect

import (
	"io"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

const noHeader = -1

// planRecords finds the header, and matches fields with columns.
func (d *detector) planRecords() error {
	dialect := d.layout.Dialect
	var records []record
	err := d.look(func(body io.Reader) (err error) {
		records, err = readRecords(body, *dialect, d.layout.Preamble+1)
		return err
	})
	// Further down, a bad record is left to the load, which can name its column.
	if err != nil && (len(records) == 0 || d.target == nil && len(records) == 1 || fault.From(err).Code != fault.BadFormat) {
		return err
	}
	if dialect.Strict && len(records) > 0 {
		dialect.LineEnd = records[0].lineEnd
	}
	d.layout.Empty = len(records) == 0
	at, err := d.locateHeader(records)
	if err != nil {
		return err
	}
	var header *record
	if at != noHeader {
		header, records = &records[at], records[at+1:]
		if at > 0 {
			d.notice("skipped the title above the header, which is on line %d", d.layout.Preamble+header.line+1)
		}
	}
	if err := d.match(header, records); err != nil {
		if header != nil {
			fault.From(err).AtLine(int64(d.layout.Preamble + header.line + 1))
		}
		return err
	}
	if header != nil {
		d.layout.Header, d.layout.Preamble = true, d.layout.Preamble+header.nextLine
	}
	if dialect.Null == "" && d.options.NullIf == nil && !dialect.Strict &&
		slices.ContainsFunc(records, func(r record) bool { return slices.Contains(r.fields, `\N`) }) {
		d.notice(`\N is read as text; if it means NULL, set option null_if, or option format to text or mysql`)
	}
	return nil
}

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
		if at, matches := d.findHeader(records); matches > 0 {
			return at, nil
		}
	}
	first := countTitles(records)
	switch {
	case told:
		return first, nil
	case o.Fields != nil:
		if slices.EqualFunc(records[0].fields, o.Fields, func(a, b string) bool { return names.Fold(a) == names.Fold(b) }) {
			return 0, nil
		}
		return noHeader, nil
	case d.target != nil:
		return noHeader, d.doubtData(records)
	}
	heads, data := vote(records[first:])
	switch {
	case len(heads) > 0 && data == 0:
		return first, nil
	case len(heads) == 0 && data > 0:
		return noHeader, nil
	}
	return noHeader, d.askHeader(records[first], "its values are of the same kind as those below it")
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
		n := d.target.countNames(r)
		// A wide file with extra_fields set may name the whole table in a few of its fields.
		enough := 2*n >= filled || d.options.DropsExtraFields() && 2*n > len(d.target.fill)
		if enough && n > matches {
			at, matches = i, n
		}
	}
	return at, matches
}

func (t *Target) countNames(r record) (n int) {
	for _, field := range r.fields {
		if column, _ := t.find(field); column >= 0 {
			n++
		}
	}
	return n
}

// countTitles counts the leading records that are too bare to be a header, where no names can show it.
func countTitles(records []record) int {
	width, _ := commonWidth(records)
	most := 0
	for _, r := range records {
		most = max(most, r.filled())
	}
	for i, r := range records {
		narrow := len(r.fields) < width && r.filled() <= max(1, width/2)
		if lone := r.filled() == 1 && !isBlank(r.fields[0]) && most > 2; !narrow && !lone {
			return i
		}
	}
	return 0
}

// vote compares the first record with those below. heads lists the fields
// where it has text above other values, and data counts those where it is no text.
func vote(records []record) (heads []int, data int) {
	for i, field := range records[0].fields {
		var text, other int
		for _, r := range records[1:] {
			if i < len(r.fields) {
				class := infer.Shape([]byte(r.fields[i]))
				text += score(class == infer.Text)
				other += score(class != infer.Text && class != infer.Empty)
			}
		}
		switch class := infer.Shape([]byte(field)); {
		case class == infer.Text && other > text:
			heads = append(heads, i)
		case class != infer.Text && class != infer.Empty && (class != infer.Boolean || other > text):
			data++
		}
	}
	return heads, data
}

// doubtData refuses a first line that may be a header and that the table would store without complaint.
func (d *detector) doubtData(records []record) error {
	first := records[0]
	if len(first.fields) == len(d.target.fill) && !d.target.typesFit(records[:1]) {
		return nil
	}
	heads, data := vote(records)
	if data == 0 && d.target.countNames(first) > 0 {
		return d.askHeader(first, "it names some of the table's columns, but fewer than half of its fields do")
	}
	if data == 0 && len(heads) > 0 && len(records) > 2 {
		return d.askHeader(first, "it differs from the lines below, but names none of the table's columns")
	}
	return nil
}

func (d *detector) askHeader(r record, why string) error {
	return fault.New(fault.BadFormat, "cannot tell whether this line is a header: %s", why).
		AtLine(int64(d.layout.Preamble + r.line + 1)).
		WithHint("Set option header to true or false.")
}
