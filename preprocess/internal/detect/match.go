package detect

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// match sets the layout's Columns and Shape. header may be nil; rows are the records below it.
func (d *detector) match(header *record, rows []record) (err error) {
	o := d.options
	fields := o.Fields
	if header != nil {
		if err := d.checkText(header.fields); err != nil {
			return err
		}
		if fields == nil {
			fields = header.fields
		}
	}
	var width int
	var vacant []int
	var ignored []string
	switch {
	case d.target == nil:
		width = d.keepOrder(fields, rows)
	case o.Fields != nil || !o.CopyCompatible && d.target.countNames(fields) > 0:
		width, vacant, ignored, err = d.matchNames(fields)
	default:
		width, err = d.matchPositions(rows)
	}
	if err != nil {
		return err
	}
	if !d.layout.Empty {
		d.reportFields(fields, ignored)
	}
	shape := &delimited.Shape{DropExtra: o.DropsExtraFields(), PadShort: o.ShortRows == "null", QuotedBlanks: o.EmptyIsNull}
	shape.Names = make([]string, d.recordWidth(width, len(fields), rows))
	for _, c := range d.layout.Columns {
		shape.Names[c.Field] = c.Name
	}
	for i := width; i < len(shape.Names); i++ {
		vacant = append(vacant, i)
	}
	if !shape.DropExtra {
		shape.Vacant = vacant
	}
	dialect := d.layout.Dialect
	shape.QuoteGuessed = o.Quote == nil && dialect.Quote != 0 && !dialect.Strict && dialect.Format != delimited.MySQL &&
		!dialect.Blanks
	if header != nil && !dialect.Strict && slices.ContainsFunc(header.fields, hasLetter) {
		shape.Header = header.fields
		shape.AllText = !slices.ContainsFunc(d.layout.Columns, func(c batch.Column) bool { return infer.Judges(c.Type) })
	}
	d.layout.Shape = shape
	return nil
}

func (d *detector) checkText(header []string) error {
	for _, name := range header {
		if !utf8.ValidString(name) && !d.options.ReplacesBadBytes() {
			return fault.New(fault.BadCharacter, "the header is not valid %s: %s", d.encodingName(), fault.Show([]byte(name))).
				WithHint("Name the file's encoding with option encoding.")
		}
	}
	return nil
}

func (d *detector) encodingName() string {
	if d.file.Encoding == "UTF8" {
		return "UTF-8"
	}
	return d.file.Encoding
}

// recordWidth returns the fields that every record must have, given that the first width matter.
// Empty ones after those are accepted only if all records have them alike,
// since in a single record one is the sign of a delimiter in an unquoted value.
func (d *detector) recordWidth(width, inHeader int, rows []record) int {
	o := d.options
	common, agree := commonWidth(rows)
	switch {
	case o.DropsExtraFields():
		return width
	case o.TrailingDelimiter:
		return max(width+1, inHeader)
	case o.CopyCompatible || d.layout.Dialect.Format == delimited.Text || len(rows) == 0:
		return width
	case common == width || common > width && common == inHeader:
		return common
	case common > width && agree == len(rows) && agree > 1 && usedWidth(rows) <= width:
		return common
	}
	return max(width, inHeader)
}

// usedWidth returns the position of the last field that is filled in any record.
func usedWidth(records []record) (width int) {
	for _, r := range records {
		for i := width; i < len(r.fields); i++ {
			if !isBlank(r.fields[i]) {
				width = i + 1
			}
		}
	}
	return width
}

// keepOrder makes a column of each field, for want of a target.
func (d *detector) keepOrder(fields []string, rows []record) (width int) {
	o := d.options
	switch {
	case fields != nil:
		// Unnamed fields at the end count only if they hold something.
		width = max(usedWidth([]record{{fields: fields}}), min(usedWidth(rows), len(fields)))
	case len(rows) > 0:
		width = len(rows[0].fields) - score(o.TrailingDelimiter)
		for _, r := range rows {
			if o.ShortRows == "null" {
				width = max(width, len(r.fields)-score(o.TrailingDelimiter))
			}
		}
	}
	width = max(width, 1)
	raw := make([]string, width)
	copy(raw, fields)
	for i, name := range inferredNames(raw, o.Rename) {
		d.layout.Columns = append(d.layout.Columns, batch.Column{Name: name, Field: i})
	}
	return width
}

// matchPositions fills the target's columns in their order.
func (d *detector) matchPositions(rows []record) (width int, err error) {
	t, columns := d.target, d.target.fill
	if err := d.refuseOneField(rows); err != nil {
		return 0, err
	}
	if err := d.checkPlaces(rows); err != nil {
		return 0, err
	}
	// A file as wide as the whole table carries its generated columns too.
	common, _ := commonWidth(rows)
	if common == t.width() && len(t.order) == len(t.fill) && d.options.Columns == nil && !d.options.CopyCompatible {
		columns = make([]int, common)
		for i := range columns {
			columns[i] = i
		}
	}
	fieldOf := map[int]int{}
	for field, column := range columns {
		fieldOf[column] = field
	}
	d.layout.Columns = t.supplied(fieldOf)
	return len(columns), nil
}

// matchNames fills the columns that fields name. vacant lists the unnamed fields before width,
// and unknown the names that no column has.
func (d *detector) matchNames(fields []string) (width int, vacant []int, unknown []string, err error) {
	t := d.target
	inferred := inferredNames(fields, t.renames)
	fields = t.asInferred(fields)
	fieldOf, rankOf := map[int]int{}, map[int]int{}
	width = usedWidth([]record{{fields: fields}})
	for i, name := range fields[:width] {
		column, rank := t.find(name)
		if err := d.checkConstantField(name, column); err != nil {
			return 0, nil, nil, err
		}
		if err := d.checkComputedField(name, column); err != nil {
			return 0, nil, nil, err
		}
		rival, taken := fieldOf[column]
		switch {
		case isBlank(name):
			vacant = append(vacant, i)
		case column < 0:
			unknown = append(unknown, name)
			d.unknown = append(d.unknown, inferred[i])
		case !taken:
			fieldOf[column], rankOf[column] = i, rank
		case rank == rankOf[column] || !d.options.DropsExtraFields():
			return 0, nil, nil, fault.New(fault.BadFormat, "the header has two fields for column %q: %q and %q",
				t.columns[column].Name, fields[rival], name).
				WithHint("Name the fields yourself with option fields, and set option header to true.")
		case rank > rankOf[column]:
			fieldOf[column], rankOf[column] = i, rank
		}
	}
	if len(unknown) > 0 && !d.options.DropsExtraFields() {
		name := unknown[0]
		// A column that has a field already is no place for another.
		var free []string
		for _, c := range t.fill {
			if _, taken := fieldOf[c]; !taken {
				free = append(free, t.columns[c].Name)
			}
		}
		nearest := names.Nearest(name, free)
		if nearest != "" {
			nearest = fmt.Sprintf(" (the nearest is %q)", nearest)
		}
		return 0, nil, nil, fault.New(fault.UndefinedColumn,
			"the header has a field %q, for which the table has no column", name).
			WithHint("Send it to a column%s with option rename, or drop it by setting option extra_fields to ignore.", nearest)
	}
	d.layout.Columns = t.supplied(fieldOf)
	for _, c := range t.fill {
		if _, ok := fieldOf[c]; !ok && (d.options.Columns != nil || d.layout.Columns == nil) {
			return 0, nil, nil, fault.New(fault.UndefinedColumn,
				"the header has no field for column %q", t.columns[c].Name).
				WithHint("Send a field to it with option rename, or list only the file's columns in option columns.")
		}
	}
	return width, vacant, unknown, nil
}
