package detect

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/jsonread"
	"github.com/pgchute/pgchute/preprocess/internal/options"
	"github.com/pgchute/pgchute/preprocess/internal/source"
)

// Excerpt returns the Layout of f, which has the front and some records of a file that had the earlier Layout.
// It matches fields with columns anew, but infers nothing from the records, since they may all be bad.
func Excerpt(f *source.File, o options.Options, target *Target, earlier *Layout) (*Layout, error) {
	d := &detector{file: f, options: &o, target: target, earlier: earlier}
	if earlier.Declared != nil {
		kind, _ := kindNamed(earlier.Declared.Kind) // decoding has checked it
		d.layout.Preamble = earlier.Titles
		if err := d.planDeclared(kind); err != nil || earlier.Header || o.Fields != nil {
			return &d.layout, err
		}
		return &d.layout, d.checkSamePositions()
	}
	if earlier.JSON != nil {
		return &d.layout, d.planJSONExcerpt()
	}
	if err := d.keepEarlierDialect(); err != nil {
		return nil, err
	}
	header, err := d.earlierHeader()
	if err != nil {
		return nil, err
	}
	// These stand for the file's good records, of which only the width matters.
	good := record{fields: make([]string, earlier.Width())}
	err = d.match(header, []record{good, good})
	if err == nil && o.Fields == nil && (header == nil || o.CopyCompatible || target.countNames(header.fields) == 0) {
		err = d.checkSamePositions()
	}
	d.keepDeclaredTypes()
	d.layout.Preamble = earlier.Preamble
	d.layout.Header = earlier.Header
	d.layout.Titles = earlier.Titles
	d.layout.BelowHeader = earlier.BelowHeader
	d.layout.CommaDecimals = earlier.CommaDecimals && o.Decimal == "" && o.Thousands == ""
	return &d.layout, err
}

// checkSamePositions refuses fields that are matched by position, if a column would now take another than it did.
func (d *detector) checkSamePositions() error {
	for _, now := range d.layout.Columns {
		for _, earlier := range d.earlier.Columns {
			if now.Name == earlier.Name && now.Field != earlier.Field {
				return fault.New(fault.BadOption, "column %q was filled from field %d, and would now take field %d",
					now.Name, earlier.Field+1, now.Field+1).
					WithHint("Name the file's fields in their order with option fields.")
			}
		}
	}
	return nil
}

func (d *detector) planJSONExcerpt() error {
	for path := range d.options.Rename {
		if d.options.Root != "" && strings.HasPrefix(path, "../") {
			return fault.New(fault.NotSupported, "option rename reads %q, which is not kept with a rejected record", path).
				WithHint("Give option rename without it, and fill its column with option constants.")
		}
	}
	d.layout.Preamble = d.earlier.Preamble
	return d.planJSON()
}

// keepEarlierColumns counts as used the columns that the whole file supplied.
func (d *detector) keepEarlierColumns(config *jsonread.Config, used []bool) {
	for i, column := range config.Columns {
		isSame := func(c batch.Column) bool { return c.Name == column.Name }
		used[i] = used[i] || slices.ContainsFunc(d.earlier.Columns, isSame)
	}
}

// keepEarlierDialect settles on the earlier dialect, as changed by the options.
func (d *detector) keepEarlierDialect() error {
	given, earlier := d.options, d.earlier.Dialect
	pinned := *given
	if earlier.Blanks {
		pinned.Delimiter = cmp.Or(given.Delimiter, options.Whitespace)
	}
	pinned.Delimiter = cmp.Or(pinned.Delimiter, earlier.Delimiter)
	pinned.Quote = cmp.Or(given.Quote, new(string([]byte{earlier.Quote})))
	pinned.Escape = cmp.Or(given.Escape, new(string([]byte{earlier.Escape})))
	dialect := (&detector{options: &pinned}).given(earlier.Format)
	dialect.Widths = cmp.Or(dialect.Widths, earlier.Widths)
	dialect.Trimmed = dialect.Trimmed || earlier.Trimmed
	dialect.Full = earlier.Full && !dialect.Trimmed && dialect.Widths == earlier.Widths
	dialect.CommonLength = earlier.CommonLength
	dialect.Strict = earlier.Strict
	dialect.OldMarker = earlier.OldMarker
	dialect.LineEnd = earlier.LineEnd
	if dialect.Strict && len(given.NullIf) == 1 {
		dialect.Null = given.NullIf[0]
	}
	return d.settle(dialect)
}

// earlierHeader returns nil if the file had none.
func (d *detector) earlierHeader() (header *record, err error) {
	if !d.earlier.Header {
		return nil, nil
	}
	d.layout.Preamble = d.earlier.Titles
	err = d.look(func(body io.Reader) error {
		records, _, err := d.readRecords(body, *d.layout.Dialect, d.layout.Preamble+1)
		if len(records) == 0 || records[0].line > 0 {
			return cmp.Or[error](err, fault.New(fault.BadFormat, "the header cannot be read with these options"))
		}
		header = &records[0]
		return nil
	})
	return header, err
}
