package normalize

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// This file finds the values that load, but perhaps not as they were meant. It changes none of them.

// doubt is a reason for a notice about a column.
type doubt uint8

const (
	noDoubt doubt = iota
	nullMarker
	formula
	wrappedValue
	oddHex
	groupedNumber
	groupedBesideWhole
	escapeSequence
	droppedZone
	ambiguousZone
	farYear
	countedDigits
)

var doubtMessages = [...]string{
	nullMarker: `\N is read as text in column %q; if it means NULL, set option null_if to \N, ` +
		"or option format to text or mysql if backslashes are escapes throughout",
	formula: `column %q has a spreadsheet formula such as ="00123", which is stored with its = and its quotes`,
	wrappedValue: `column %q has an object such as {"$oid": ...}, which is stored as JSON text; ` +
		"for the value within, give its dotted path in option rename",
	oddHex: "column %q has a value that starts with 0x but is no pairs of hex digits, so its characters are stored",
	groupedNumber: "column %q has a number such as 1.200, which is read as 1.2, while another column has a decimal " +
		`comma; if it means 1200, set option thousands to "." and option decimal to ","`,
	groupedBesideWhole: "column %q has whole numbers and the likes of 1.200, which is read as 1.2; if it means 1200, " +
		`set option thousands to "." and option decimal to ","; if not, set option decimal to "."`,
	escapeSequence: `column %q has a backslash as in \t or \n, which is read as text; ` +
		"if those are escapes, set option format to text; if not, set it to tsv",
	droppedZone: "column %q has no time zone, so the zone in its values is dropped; " +
		"to keep the instants, make the column timestamptz",
	ambiguousZone: "column %q has a zone abbreviation with several meanings, which the server reads by " +
		"timezone_abbreviations; for another meaning, set option time_zone to the zone that uses it",
	farYear: "column %q has a two-digit year that is read as far in the future; " +
		"if it lies in the past, set option year_pivot to the earliest year that the file can mean",
	countedDigits: "column %q has fourteen digits that spell a date and a time, but are read as a count; " +
		"if they are none, leave out option epoch",
}

type columnDoubt struct {
	column string
	doubt  doubt
}

// raise notes a doubt about the record at start, once for each column.
func (n *Normalizer) raise(b *batch.Batch, start uint32, column string, d doubt) {
	if key := (columnDoubt{column, d}); !n.doubted[key] {
		if n.doubted == nil {
			n.doubted = map[columnDoubt]bool{}
		}
		n.doubted[key] = true
		b.Doubt(start, fmt.Sprintf(doubtMessages[d], column))
	}
}

// watch lists the columns that may still give cause for doubt.
type watch struct {
	texts []batch.Column
	// decimals are the columns that have not yet shown that their point is a decimal mark.
	decimals []*points
}

// points is what a column of numbers has shown so far.
type points struct {
	batch.Column
	groupedLine int64 // of the first value such as 1.200, or 0
	grouped     int
	padded      bool // one of those ends in 0
	whole       bool // some value other than 0 has no point
	ungrouped   bool // one of those has thousands, with no separator
	rows        int
}

const (
	// manyGrouped is how many fractions would hardly all have three digits by chance.
	manyGrouped = 20
	// enoughValues is how many values show the manner in which a column is written.
	enoughValues = 2000
)

// yearsAhead is how far into the future a two-digit year may lie without a notice.
const yearsAhead = 5

func (w *watch) add(c batch.Column, rules *Rules, wanted bool) {
	switch t := c.Type; {
	case !wanted:
	case t.Name == "" || isStringType(t):
		w.texts = append(w.texts, c)
	case isNumberType(t) && integerBits(t) == 0 && rules.Decimal+rules.Thousands == "":
		w.decimals = append(w.decimals, &points{Column: c})
	}
}

func (n *Normalizer) lookForDoubts(b *batch.Batch) {
	if len(n.watch.texts) > 0 && n.mayHaveOddText(b) {
		for _, c := range n.watch.texts {
			n.lookAtText(b, c)
		}
	}
	if n.rules.EscapesGuessed && !b.Signless && bytes.IndexByte(b.Data[:b.Raw], '\\') >= 0 {
		n.lookForEscapes(b)
	}
	n.watch.decimals = slices.DeleteFunc(n.watch.decimals, func(c *points) bool { return n.lookAtPoints(b, c) })
}

// oddStart holds the first bytes of the values that lookAtText is after.
var oddStart = [256]bool{'\\': true, '=': true, '{': true}

// mayHaveOddText searches the raw input, if that is quicker than a look at each text value.
func (n *Normalizer) mayHaveOddText(b *batch.Batch) bool {
	const bytesPerLook = 24 // searching so many costs as much as looking at one value
	raw := b.Data[:b.Raw]
	switch {
	case b.Signless:
		return false
	case len(raw) > bytesPerLook*len(b.Rows)*len(n.watch.texts) || n.rules.JSON:
		return true
	case n.rules.NullMarker == "" && bytes.IndexByte(raw, '\\') >= 0:
		return true
	}
	return bytes.IndexByte(raw, '=') >= 0
}

func (n *Normalizer) lookAtText(b *batch.Batch, c batch.Column) {
	for rows := skipUsualText(b, b.Rows, c.Field); len(rows) > 0; rows = skipUsualText(b, rows[1:], c.Field) {
		f := b.Fields[int(rows[0].First)+c.Field]
		value := b.Value(f)
		_, isFormula := formulaText(value)
		switch {
		case f.Kind == batch.Bare && string(value) == `\N` && n.rules.NullMarker == "" && !n.rules.NullMarkerTold:
			n.raise(b, rows[0].Start, c.Name, nullMarker)
		case f.Kind != batch.Null && isFormula:
			n.raise(b, rows[0].Start, c.Name, formula)
		case f.Kind == batch.Typed && hasPrefix(bytes.TrimLeft(value[1:], " \t\r\n"), `"$`):
			n.raise(b, rows[0].Start, c.Name, wrappedValue)
		}
	}
}

// skipUsualText returns rows from the first whose field has an oddStart.
func skipUsualText(b *batch.Batch, rows []batch.Row, field int) []batch.Row {
	if len(rows) == 0 {
		return nil
	}
	data, fields := b.Data, b.Fields[field:]
	for i := range rows {
		if f := &fields[rows[i].First]; int(f.Off) < len(data) && oddStart[data[f.Off]] && f.Len > 1 {
			return rows[i:]
		}
	}
	return nil
}

// lookForEscapes doubts text with \t or \n, unless a backslash in b stands where COPY TO would write none.
func (n *Normalizer) lookForEscapes(b *batch.Batch) {
	rest := b.Data[:b.Raw]
	for at := bytes.IndexByte(rest, '\\'); at >= 0 && at+1 < len(rest); at = bytes.IndexByte(rest, '\\') {
		if strings.IndexByte(`N\.bfnrtv`, rest[at+1]) < 0 {
			n.rules.EscapesGuessed = false
			return
		}
		rest = rest[at+2:]
	}
	for _, c := range n.watch.texts {
		for _, row := range b.Rows {
			f := b.Fields[int(row.First)+c.Field]
			if value := b.Value(f); f.Kind == batch.Bare && slices.Contains(value, '\\') && string(value) != `\N` {
				n.raise(b, row.Start, c.Name, escapeSequence)
				n.rules.EscapesGuessed = false
				return
			}
		}
	}
}

// lookAtPoints doubts 1.200 in a file that has decimal commas, or beside 950: whatever writes 1.2 as 1.200 also
// writes 950.000. It reports whether the column needs no further look.
func (n *Normalizer) lookAtPoints(b *batch.Batch, c *points) (settled bool) {
	if c.grouped < enoughValues && c.add(b) {
		return true
	}
	switch {
	case c.grouped > 0 && (n.rules.CommaDecimals || n.hasDecimalComma(b)):
		b.Doubts = append(b.Doubts, c.doubt(groupedNumber))
	case c.whole && !c.ungrouped && (c.padded || c.grouped >= manyGrouped):
		b.Doubts = append(b.Doubts, c.doubt(groupedBesideWhole))
	default:
		// With no text, no decimal comma is still to come.
		return len(n.watch.texts) == 0 && !n.rules.CommaDecimals && c.rows >= enoughValues
	}
	return true
}

// add takes in the column's values in b, and reports whether one of them proves that the point is a decimal mark.
func (c *points) add(b *batch.Batch) (proved bool) {
	c.rows += len(b.Rows)
	for _, row := range b.Rows {
		f := b.Fields[int(row.First)+c.Field]
		switch value := b.Value(f); {
		case f.Kind == batch.Typed:
			return true
		case len(value) == 0:
		case !slices.Contains(value, '.'):
			c.whole = c.whole || value[0]-'1' < 9
			c.ungrouped = c.ungrouped || len(value) > 3 && isDigit(value[0])
		case !MayBeGrouped(value):
			return true
		default:
			if c.grouped++; c.grouped == 1 {
				c.groupedLine = b.LineAt(row.Start)
			}
			c.padded = c.padded || value[len(value)-1] == '0'
		}
	}
	return false
}

func (c *points) doubt(d doubt) batch.Doubt {
	return batch.Doubt{Line: c.groupedLine, Message: fmt.Sprintf(doubtMessages[d], c.Name)}
}

func (n *Normalizer) hasDecimalComma(b *batch.Batch) bool {
	for _, c := range n.watch.texts {
		for _, row := range b.Rows {
			value := b.Value(b.Fields[int(row.First)+c.Field])
			if len(value) > 0 && !isLetter(value[0]) && HasDecimalComma(value) {
				return true
			}
		}
	}
	return false
}

// HasDecimalComma reports whether value is a number such as 0,99 or 1.234,50, whose comma cannot separate thousands.
func HasDecimalComma(value []byte) bool {
	if len(value) < 3 || bytes.IndexByte(value, ',') < 0 {
		return false
	}
	comma := NumberFormat{decimal: ",", thousands: []string{".", " "}, symbols: []string{"€", "%"}}
	point := NumberFormat{decimal: ".", thousands: []string{","}, symbols: comma.symbols}
	_, _, isComma := comma.Append(nil, value)
	_, _, isPoint := point.Append(nil, value)
	return isComma && !isPoint
}
