package normalize

import (
	"bytes"
	"fmt"
	"slices"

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
	decimals []batch.Column
}

// yearsAhead is how far into the future a two-digit year may lie without a notice.
const yearsAhead = 5

func (w *watch) add(c batch.Column, rules *Rules, wanted bool) {
	switch t := c.Type; {
	case !wanted:
	case t.Name == "" || isStringType(t):
		w.texts = append(w.texts, c)
	case isNumberType(t) && integerBits(t) == 0 && rules.Decimal+rules.Thousands == "":
		w.decimals = append(w.decimals, c)
	}
}

func (n *Normalizer) lookForDoubts(b *batch.Batch) {
	if len(n.watch.texts) > 0 && n.mayHaveOddText(b) {
		for _, c := range n.watch.texts {
			n.lookAtText(b, c)
		}
	}
	if len(n.watch.texts) > 0 || n.rules.CommaDecimals {
		n.watch.decimals = slices.DeleteFunc(n.watch.decimals, func(c batch.Column) bool { return n.lookAtPoints(b, c) })
	}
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

// lookAtPoints doubts 1.200 in a file that has decimal commas. It reports whether the column needs no further look.
func (n *Normalizer) lookAtPoints(b *batch.Batch, c batch.Column) (settled bool) {
	var grouped *batch.Row
	for i := range b.Rows {
		f := b.Fields[int(b.Rows[i].First)+c.Field]
		switch value := b.Value(f); {
		case f.Kind == batch.Typed:
			return true
		case !slices.Contains(value, '.'):
		case !MayBeGrouped(value):
			return true
		case grouped == nil:
			grouped = &b.Rows[i]
		}
	}
	if grouped == nil || !n.rules.CommaDecimals && !n.hasDecimalComma(b) {
		return false
	}
	n.raise(b, grouped.Start, c.Name, groupedNumber)
	return true
}

func (n *Normalizer) hasDecimalComma(b *batch.Batch) bool {
	for _, c := range n.watch.texts {
		for _, row := range b.Rows {
			if HasDecimalComma(b.Value(b.Fields[int(row.First)+c.Field])) {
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
