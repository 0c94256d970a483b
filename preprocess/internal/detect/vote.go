package detect

import (
	"slices"
	"strconv"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// This file tells titles, headers and data apart by their values, where no column names can.

// mostTitles bounds the records that are searched for a header by anything but its names.
const mostTitles = 50

// decisiveVotes is how many values of one kind settle what a column holds.
const decisiveVotes = 20

// vote compares the first record with those below. It counts the fields that
// look like a name above other values, and those that look like data.
func (d *detector) vote(records []record) (heads, data int) {
	for i, field := range records[0].fields {
		class := d.classOf(field)
		if class == infer.Empty || class == infer.Number {
			data += score(class == infer.Number)
			continue
		}
		var below [infer.Text + 1]int
		recurs := false
		for _, r := range records[1:] {
			if i < len(r.fields) && !slices.Equal(r.fields, records[0].fields) {
				if slices.Max(below[infer.Empty+1:]) < decisiveVotes {
					below[d.classOf(r.fields[i])]++
				}
				recurs = recurs || r.fields[i] == field
			}
		}
		typed := below[infer.Number]+below[infer.Temporal]+below[infer.Boolean]+below[infer.UUID] > below[infer.Text]
		switch {
		case class == infer.Boolean && !typed:
		case class == infer.Text:
			// A word that recurs among numbers is the file's way to say that one is missing.
			heads += score(typed && !recurs)
		case below[class] == 0 && (below[infer.Number] > 0 || class == infer.Boolean): // a date, or a t for time
			heads++
		default:
			data++
		}
	}
	return heads + score(countsYears(records)), data
}

// classOf is infer.Shape, save that a missing value is no evidence.
func (d *detector) classOf(field string) infer.Class {
	if normalize.LooksMissing([]byte(field)) || slices.Contains(d.options.NullIf, field) {
		return infer.Empty
	}
	return infer.Shape([]byte(field))
}

// countsYears reports whether the first record has successive years, as over a time series, where the second has none.
func countsYears(records []record) bool {
	yearAt := func(r record, i int) int {
		if i < len(r.fields) {
			if n, _ := strconv.Atoi(r.fields[i]); n >= 1800 && n <= 2100 {
				return n
			}
		}
		return 0
	}
	for i := 1; len(records) > 1 && i < len(records[0].fields); i++ {
		step := yearAt(records[0], i) - yearAt(records[0], i-1)
		if (step == 1 || step == -1) && yearAt(records[1], i) == 0 && yearAt(records[1], i-1) == 0 {
			return true
		}
	}
	return false
}

// countTitles counts the leading records that are too bare to be a header, if one may follow them.
func (d *detector) countTitles(records []record) (titles int) {
	above := 0
	for i, r := range records[:min(len(records), mostTitles)] {
		filled := r.filled()
		if filled <= above {
			continue
		}
		above = filled
		all := func(holds func(title record) bool) bool {
			return !slices.ContainsFunc(records[:i], func(title record) bool { return !holds(title) })
		}
		narrow := func(title record) bool { return len(title.fields) < len(r.fields) }
		sparse := func(title record) bool { return 2*title.filled() <= filled && !title.isIndexed() }
		lone := func(title record) bool { return title.filled() == 1 && !isBlank(title.fields[0]) && filled > 2 }
		var found bool
		switch heads, data := d.vote(records[i:]); {
		case heads > 0 && data == 0:
			found = all(func(title record) bool { return narrow(title) || sparse(title) })
		case heads > 0:
			found = all(narrow)
		case data == 0:
			found = all(func(title record) bool { return narrow(title) && sparse(title) || lone(title) })
		}
		if found {
			titles = i
		}
	}
	return titles
}

// isIndexed reports whether only the first field is blank, as in a header over the index of a data frame.
func (r record) isIndexed() bool { return isBlank(r.fields[0]) && r.filled() == len(r.fields)-1 }
