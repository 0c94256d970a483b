package detect

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
)

// This file judges a first line by its form, where neither column names nor types tell a header from a row.

// mayBeNames reports whether the first record has distinct, filled fields, none of which recurs in its column.
func mayBeNames(records []record) bool {
	first := records[0].fields
	for i, field := range first {
		isIndex := i == 0 && len(first) > 1 && isBlank(field)
		if !isIndex && !hasLetter(field) || slices.Contains(first[:i], field) {
			return false
		}
		for _, r := range records[1:] {
			if i < len(r.fields) && r.fields[i] == field && !isIndex && (len(first) == 1 || !slices.Equal(r.fields, first)) {
				return false
			}
		}
	}
	return true
}

// doubtFirstRow points out a first line that is read as a row, but is unlike all the others.
func (d *detector) doubtFirstRow(records []record) {
	if d.options.Header != nil || len(records) < 3 || d.layout.Dialect.Null != "" || d.isRefused(records[0]) {
		return
	}
	first, rows := records[0], records[1:]
	isNames := mayBeNames(records)
	differs := countsUp(first, rows) || isNames && hasUsualNames(first)
	for i, field := range first.fields {
		below := func(holds func(value string) bool) bool { return holdsBelow(rows, i, holds) }
		switch d.classOf(field) {
		case infer.Number:
			differs = differs || hasLetter(first.fields[0]) && below(hasLetter) && !below(hasDigit)
		case infer.Text:
			differs = differs || isNames && hasOtherForm(field, below, rows, i)
		}
	}
	if differs {
		d.notice("line %d differs from the lines below, and is read as a row; if it is a header, set option header to true",
			d.layout.Preamble+first.line+1)
	}
}

// usualNames are words in which the names in a header often end, and values seldom do.
var usualNames = strings.Fields("id no nr number code key name title label description type category status " +
	"date time city country address email phone value amount price quantity qty comment")

// hasUsualNames reports whether most fields of r end in one of usualNames.
func hasUsualNames(r record) bool {
	n := 0
	for _, field := range r.fields {
		words := strings.FieldsFunc(strings.ToLower(field), func(c rune) bool { return !unicode.IsLetter(c) })
		n += score(len(words) > 0 && len(words) <= 3 && slices.Contains(usualNames, words[len(words)-1]))
	}
	return 2*n > len(r.fields)
}

// holdsBelow reports whether two or more rows have a value in a field, and all those values have some trait.
func holdsBelow(rows []record, field int, holds func(value string) bool) bool {
	n := 0
	for _, r := range rows {
		if field < len(r.fields) && !isBlank(r.fields[field]) {
			if n++; !holds(r.fields[field]) {
				return false
			}
		}
	}
	return n > 1
}

// hasOtherForm reports whether name lacks a trait that all the values below it have.
func hasOtherForm(name string, below func(func(string) bool) bool, rows []record, field int) bool {
	hasLower := func(s string) bool { return strings.ContainsFunc(s, unicode.IsLower) }
	hasUpper := func(s string) bool { return strings.ContainsFunc(s, unicode.IsUpper) }
	isAddress := func(s string) bool { return strings.ContainsAny(s, "@/") }
	const many = 4 // so many values are not alike by chance
	for _, trait := range []func(string) bool{hasDigit, isAddress} {
		if !trait(name) && below(trait) {
			return true
		}
	}
	if len(rows) < many || field >= len(rows[0].fields) {
		return false
	}
	length := len(rows[0].fields[field])
	return len(name) != length && below(func(s string) bool { return len(s) == length }) ||
		below(func(s string) bool { return hasLower(s) != hasLower(name) }) ||
		below(func(s string) bool { return hasUpper(s) != hasUpper(name) })
}

// countsUp reports whether r ends with 0,1,2 or 1,2,3 above decimals, as over the columns of a matrix.
func countsUp(r record, rows []record) bool {
	from := slices.IndexFunc(r.fields, func(field string) bool { return field == "0" || field == "1" })
	if from < 0 || len(r.fields)-from < 2 {
		return false
	}
	for i := from; i < len(r.fields); i++ {
		isDecimal := func(value string) bool { return strings.ContainsAny(value, ".,") }
		if r.fields[i] != strconv.Itoa(i-from+score(r.fields[from] == "1")) || !holdsBelow(rows, i, isDecimal) {
			return false
		}
	}
	return true
}
