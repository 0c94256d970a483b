package detect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/format/delimited"
	"github.com/pgchute/pgchute/preprocess/internal/options"
)

// chooseDialect sets d.layout.Dialect. format is "" if it is still open.
func (d *detector) chooseDialect(format string, oldServer bool) (err error) {
	o := d.options
	dialect := d.given(cmp.Or(format, delimited.CSV))
	if o.CopyCompatible {
		dialect.Strict, dialect.OldMarker = true, oldServer
		if len(o.NullIf) == 1 {
			dialect.Null = o.NullIf[0]
		}
		return d.settle(dialect)
	}
	if format == delimited.Fixed {
		return d.settleFixed(dialect)
	}
	named, err := d.takeSepLine()
	if err != nil {
		return err
	}
	if named != "" && o.Delimiter == "" {
		dialect.Delimiter = named
	} else if o.Delimiter == "" && (format != delimited.TSV || d.mayBeMisnamed()) && format != delimited.Text {
		if dialect.Delimiter, err = d.chooseDelimiter(dialect, format == ""); err != nil {
			return err
		}
	}
	if format == "" {
		if dialect, err = d.weighBackslashes(dialect); err != nil {
			return err
		}
	}
	if o.Quote == nil && dialect.Quote != 0 {
		if dialect.Quote, err = d.chooseQuote(dialect); err != nil {
			return err
		}
	}
	return d.settle(dialect)
}

// given returns a format's usual dialect, as changed by the options.
func (d *detector) given(format string) delimited.Dialect {
	o := d.options
	dialect := delimited.Dialect{
		Format: format, Delimiter: ",", Quote: '"', Comment: o.Comment,
		Padded: o.Trim && !o.CopyCompatible, DropTail: o.DropsTail(), MaxRecord: o.RecordLimit(),
	}
	switch format {
	case delimited.TSV:
		dialect.Delimiter = "\t"
	case delimited.Text:
		dialect.Delimiter, dialect.Quote, dialect.Escape = "\t", 0, '\\'
	case delimited.MySQL:
		dialect.Escape = '\\'
	case delimited.Fixed:
		dialect.Delimiter = "\x1f" // the scanner needs one, and this is rare
		dialect.Quote = 0
		dialect.Widths = o.Widths
		dialect.Trimmed = o.ShortRows == "null"
	}
	dialect.Delimiter = cmp.Or(o.Delimiter, dialect.Delimiter)
	if o.Delimiter == options.Whitespace {
		dialect.Delimiter, dialect.Blanks = " ", true
	}
	if o.Quote != nil {
		dialect.Quote = (*o.Quote + "\x00")[0]
	}
	if o.Escape != nil {
		dialect.Escape = (*o.Escape + "\x00")[0]
	}
	if dialect.Escape == dialect.Quote {
		dialect.Escape = 0
	}
	if dialect.Escape != 0 && (format == delimited.Text || format == delimited.MySQL) {
		dialect.Null = string(dialect.Escape) + "N"
	}
	return dialect
}

// settle adopts dialect, unless one character has two meanings in it.
func (d *detector) settle(dialect delimited.Dialect) error {
	for _, c := range []byte{dialect.Quote, dialect.Escape} {
		if c != 0 && strings.IndexByte(dialect.Delimiter+dialect.Comment, c) >= 0 {
			return fault.New(fault.BadOption, "%q quotes or escapes, and so cannot be part of option delimiter or option comment", c)
		}
	}
	if dialect.Comment != "" && strings.Contains(dialect.Comment, dialect.Delimiter) {
		return fault.New(fault.BadOption, "option comment cannot hold the delimiter")
	}
	dialect.Padded = dialect.Padded && !strings.HasPrefix(dialect.Delimiter, " ")
	d.layout.Dialect = &dialect
	return nil
}

// takeSepLine returns the delimiter that Excel's sep= line names, and moves past that line.
func (d *detector) takeSepLine() (string, error) {
	line := d.sample[:bytes.IndexAny(append(slices.Clip(d.sample[:min(len(d.sample), 200)]), '\n'), "\r\n")]
	rest, found := strings.CutPrefix(strings.ToLower(strings.TrimPrefix(string(line), `"`)), "sep=")
	// Saving the file again quotes the line, or pads it with delimiters.
	if !found || rest == "" || !strings.Contains(",;\t|:~^ ", rest[:1]) || strings.Trim(rest, rest[:1]+`"`) != "" {
		return "", nil
	}
	d.layout.Preamble++
	return rest[:1], d.readSample()
}

// chooseQuote returns the quote that the sample bears out. dialect has the double quote.
func (d *detector) chooseQuote(dialect delimited.Dialect) (byte, error) {
	with := func(quote byte) trial {
		other := dialect
		other.Quote = quote
		return d.try(other)
	}
	double := d.try(dialect)
	if sound := d.sound(double); !dialect.Padded && (double.spacesBeforeQuotes() || sound.spacesBeforeQuotes()) {
		return 0, fault.New(fault.BadFormat, "cannot tell whether quotes that follow a delimiter and a space are part of the values").
			WithHint("Set option trim to remove the spaces and the quotes, or option quote to a double quote to keep both.")
	}
	// Some programs that write tabs quote nothing, and then a leading quote is data.
	if dialect.Delimiter == "\t" && (double.failed || double.quotedRecords() > 0) {
		double, none := d.withoutSharedFaults(double, with(0))
		switch {
		case !none.uniform() || none.width == 1 || double.quotedRecords() > 0 && double.records[0].quoted == len(double.records[0].fields):
		case !double.uniform() && !double.showsQuoting():
			d.doubtPlainQuotes(none.records)
			return 0, nil
		case double.uniform() && slices.ContainsFunc(double.records, func(r record) bool { return r.nextLine > r.line+1 }):
			return 0, fault.New(fault.BadFormat, "cannot tell whether quotes in this file join lines or are plain data").
				WithHint(`Set option quote to a double quote, or to "" for none.`)
		}
	}
	if double.quotedRecords() > 0 || !bytes.Contains(d.sample, []byte{'\''}) {
		return dialect.Quote, nil
	}
	single := d.sound(with('\''))
	switch {
	case single.failed || single.quotedRecords() == 0:
	case single.width > 1 && single.records[0].quoted == single.width:
		return '\'', nil
	case single.uniform() && single.quotedRecords() >= max(2, len(single.records)-1):
		return 0, fault.New(fault.BadFormat, "cannot tell whether the single quotes around values are part of them").
			WithHint("Set option quote to a single quote to remove them, or to a double quote to keep them.")
	}
	return dialect.Quote, nil
}

// doubtPlainQuotes points out quotes that are taken for data, though they enclose a value or a line.
func (d *detector) doubtPlainQuotes(records []record) {
	encloses := func(text string) bool { return len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' }
	for _, r := range records {
		line, text := d.layout.Preamble+r.line+1, strings.Join(r.fields, "\t")
		if slices.ContainsFunc(r.fields, func(field string) bool { return encloses(field) && strings.Contains(field[:len(field)-1], `\"`) }) {
			d.notice(`quotes are read as plain data, as on line %d; if a backslash escapes them, set option escape to a backslash`, line)
			return
		}
		if encloses(text) && strings.Count(text, `"`) == 2 {
			d.notice("line %d is in quotes, which are read as part of its first and last values", line)
			return
		}
	}
}

// showsQuoting reports whether some record needed its quotes, so that a failure to read them is the file's fault.
func (t *trial) showsQuoting() bool {
	return slices.ContainsFunc(t.records, func(r record) bool {
		return r.quoted > 1 || r.quoted == 1 && len(r.fields) == t.width && slices.ContainsFunc(r.fields, func(f string) bool { return strings.Contains(f, `"`) })
	})
}

// spacesBeforeQuotes reports whether a space follows every delimiter, and hides a quoted field.
func (t *trial) spacesBeforeQuotes() (found bool) {
	for _, r := range t.records {
		for _, field := range r.fields[1:] {
			if field != "" && field[0] != ' ' {
				return false
			}
			found = found || strings.HasPrefix(strings.TrimLeft(field, " "), `"`)
		}
	}
	return found
}
