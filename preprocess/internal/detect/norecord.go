package detect

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/names"
)

// This file tells the lines at the top that are no records from those that are.

// mostOddLines bounds the lines of units or titles that a hint offers to skip.
const mostOddLines = 10

// earliestHeader returns the first record that shares most of its names with the one at, and has rows of its own.
// Then several files were joined, and the later header is for the reader to judge.
func earliestHeader(records []record, at int) int {
	if at < 2 {
		return at
	}
	index := names.NewIndex(records[at].fields)
	for i, r := range records[:at-1] {
		shared := 0
		for _, field := range r.fields {
			found, _ := index.Find(strings.TrimSpace(field))
			shared += score(found >= 0 && hasLetter(field))
		}
		if shared > 1 && 2*shared > r.filled() && len(records[i+1].fields) == len(r.fields) {
			return i
		}
	}
	return at
}

// doubtTitles tells the user of the titles above the header, and refuses those that are more like the rows below it.
func (d *detector) doubtTitles(titles []record, header record, rows []record) error {
	if len(titles) == 0 {
		return nil
	}
	line := d.layout.Preamble + header.line + 1
	alike := 0
	for _, title := range titles {
		alike += score(len(rows) > 0 && d.startsLike(title, rows[0]))
	}
	// The same header with another delimiter has rows of its own.
	folded := func(r record) string { return names.Fold(strings.Join(r.fields, "")) }
	hasHeader := header.filled() > 1 &&
		slices.ContainsFunc(titles[:len(titles)-1], func(r record) bool { return folded(r) == folded(header) })
	if alike > 1 && 2*alike > len(titles) || hasHeader {
		return fault.New(fault.BadFormat, "this line looks like the header, but the lines above it look like rows").
			AtLine(int64(line)).
			WithHint("If several files were joined, load each on its own. "+
				"If the lines above are no data, set option skip_lines to %d.", line-1)
	}
	width, even := commonWidth(titles)
	switch {
	case len(titles) == 1:
		d.notice("skipped the title above the header, which is on line %d", line)
	case len(titles) > mostOddLines && width > 1 && even == len(titles) && titles[0].filled() > 1:
		// They may as well be the names and values of settings.
		d.notice("skipped %d lines above the header, which is on line %d, though each has %d fields; "+
			"if they are the rows of another file, load each file on its own", len(titles), line, width)
	default:
		d.notice("skipped %d lines as titles above the header, which is on line %d", len(titles), line)
	}
	return nil
}

// startsLike reports whether r starts with a number, a date or the like, and has values of the same kinds as row.
func (d *detector) startsLike(r, row record) bool {
	for i, field := range r.fields[:min(len(r.fields), len(row.fields))] {
		class, other := d.classOf(field), d.classOf(row.fields[i])
		if i == 0 && (class == infer.Text || class == infer.Empty || class != other) ||
			class != other && class != infer.Empty && other != infer.Empty {
			return false
		}
	}
	return true
}

// findOddLines sets the layout's OddLines. records are those from the given line of the sample on,
// above which so many lines below the header are skipped already.
// If no column would refuse those lines, a notice must do what the hint of an error would.
func (d *detector) findOddLines(records []record, from, skipped int) {
	odd := 0
	for odd < min(len(records)-1, mostOddLines) && d.isNoRecord(records[odd], records[odd+1:]) {
		odd++
	}
	if odd == 0 || odd == mostOddLines || d.isRefused(records[odd]) {
		return
	}
	first := records[0]
	isWhole := len(first.fields) == len(d.layout.Shape.Names)
	if from == 0 && odd == 1 && isWhole {
		return // it may be a header, which has hints of its own
	}
	d.layout.OddLines = records[odd-1].nextLine - from
	if from > 0 {
		d.layout.BelowHeader = skipped
	}
	if from > 0 && !d.isRefused(first) && len(records) > odd+1 {
		d.notice("line %d has only words where the lines below have numbers or dates, and is read as a row; "+
			"if it holds units or labels, set option skip_after_header to %d",
			d.layout.Preamble+first.line+1, skipped+d.layout.OddLines)
	}
}

// isNoRecord reports whether r has no number, date or the like, where the records below have.
func (d *detector) isNoRecord(r record, below []record) bool {
	if slices.ContainsFunc(r.fields, func(field string) bool { return d.classOf(field) == infer.Number }) {
		return false
	}
	// The reader knows the header when it comes again, and a record that is in quotes as a whole.
	shape := d.layout.Shape
	lone := len(r.fields) == 1 && len(shape.Names) > 1
	if shape.Header != nil && (hasSameNames(r.fields, shape.Header) ||
		lone && strings.Count(r.fields[0], d.layout.Dialect.Delimiter) >= len(shape.Names)-1) {
		return false
	}
	heads, data := d.vote(append([]record{r}, below...))
	return data == 0 && (heads > 0 || lone || d.hasBadValue(r))
}

// hasSameNames reports whether two lines have the same names, in any order.
func hasSameNames(a, b []string) bool {
	folded := func(fields []string) (list []string) {
		for _, field := range fields {
			list = append(list, names.Fold(field))
		}
		slices.Sort(list)
		return list
	}
	return slices.Equal(folded(a), folded(b))
}

// isRefused reports whether the load will surely fail on r.
func (d *detector) isRefused(r record) bool {
	return d.misfits(r, len(d.layout.Shape.Names)) || d.hasBadValue(r)
}

func (d *detector) hasBadValue(r record) bool {
	for _, c := range d.layout.Columns {
		if c.Field < len(r.fields) && d.classOf(r.fields[c.Field]) == infer.Text && c.Type.Name != "bool" &&
			!infer.Fits(c.Type, []byte(r.fields[c.Field])) {
			return true
		}
	}
	return false
}

// findOddJSONLines sets OddLines for the lines of plain words above the first JSON value.
func (d *detector) findOddJSONLines() {
	odd := 0
	for line := range bytes.Lines(d.sample) {
		if line = bytes.TrimLeft(line, " \t\x1e"); len(line) > 0 && (line[0] == '{' || line[0] == '[') {
			d.layout.OddLines = odd
			return
		}
		if odd++; odd > mostOddLines || bytes.ContainsAny(line, "{}") {
			return
		}
	}
}

func hasLetter(field string) bool { return strings.ContainsFunc(field, unicode.IsLetter) }
func hasDigit(field string) bool  { return strings.ContainsFunc(field, unicode.IsDigit) }

// CommentHint returns a hint for a line that looks like a comment, or "".
func CommentHint(line []byte) string {
	for _, mark := range []string{"#", "//", "-- "} {
		// #N/A and #12 are values.
		after, found := bytes.CutPrefix(line, []byte(mark))
		word := after[:len(after)-len(bytes.TrimLeftFunc(after, unicode.IsUpper))]
		isValue := len(after) > 0 && unicode.IsDigit(rune(after[0])) ||
			len(word) > 0 && len(after) > len(word) && strings.IndexByte("/!?", after[len(word)]) >= 0
		if found && !isValue {
			mark = strings.TrimSpace(mark)
			return fmt.Sprintf("If the lines that start with %s are not records, set option comment to %q.", mark, mark)
		}
	}
	return ""
}
