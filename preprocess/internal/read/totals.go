package read

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/detect/infer"
)

// This file points out the rows at the edges of a file that load, but look like totals or remarks.

const (
	longestNumber = 40 // bytes
	longestLabel  = 100
	// closingRows is how many rows a footer may have, such as a total, an average and a count.
	closingRows = 4
)

// totalLabels are the words, in lower case, with which the label of a closing sum starts or ends.
var totalLabels = []string{
	"total", "totals", "subtotal", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt", "totaal",
	"zwischensumme", "totale", "totalt", "totaux", "somme", "suma", "summa", "razem", "celkem",
	"итого", "всего", "合计", "合計", "总计",
}

// wordsOf returns the words of a label in lower case, without any remark in parentheses.
func wordsOf(label []byte) []string {
	if len(label) > longestLabel {
		return nil
	}
	text, _, _ := strings.Cut(strings.ToLower(string(label)), " (")
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

func isTotalLabel(field []byte) bool {
	words := wordsOf(field)
	if len(words) == 0 || len(words) > 4 {
		return false
	}
	if label := strings.Join(words, " "); label == "closing balance" || label == "ending balance" {
		return true
	}
	return slices.Contains(totalLabels, words[0]) || slices.Contains(totalLabels, words[len(words)-1])
}

// saysOnlyTotal is stricter than isTotalLabel, for the places in which a total is less usual than a name like it.
func saysOnlyTotal(field []byte) bool {
	return slices.Contains(totalLabels, strings.TrimPrefix(strings.Join(wordsOf(field), " "), "grand "))
}

func isNumber(b *batch.Batch, f batch.Field) bool {
	return f.Len <= longestNumber && infer.Shape(b.Value(f)) == infer.Number
}

// labelOf returns the first value with a letter in a row that also has a number, or else nil.
func labelOf(b *batch.Batch, row int) []byte {
	fields := b.FieldsOf(row)
	at := slices.IndexFunc(fields, func(f batch.Field) bool { return bytes.ContainsFunc(b.Value(f), unicode.IsLetter) })
	if at < 0 || !slices.ContainsFunc(fields, func(f batch.Field) bool { return isNumber(b, f) }) {
		return nil
	}
	return b.Value(fields[at])
}

// doubtOpeningTotal points out a total that stands above its rows.
func (in Input) doubtOpeningTotal(b *batch.Batch) {
	if !saysOnlyTotal(labelOf(b, 0)) || saysOnlyTotal(labelOf(b, 1)) {
		return
	}
	l, message := in.Layout, "the first record looks like a total, and is read as a row"
	lines := int(b.LineAt(b.Rows[0].End) - b.Line + 1)
	switch {
	case in.Format().Traits().Nested:
	case l.Header:
		message += fmt.Sprintf("; to leave it out, set option skip_after_header to %d", l.BelowHeader+lines)
	default:
		message += fmt.Sprintf("; to leave it out, set option skip_lines to %d", l.Preamble+lines)
	}
	b.Doubt(b.Rows[0].Start, message)
}

// doubtClosingRows points out the first of the last rows that look like a footer.
func (in Input) doubtClosingRows(b *batch.Batch) {
	last := len(b.Rows) - 1
	remarks := last + 1
	for remarks > max(0, last+1-closingRows) && isRemark(b, remarks-1) {
		remarks--
	}
	// Remarks are ordinary rows in a file that has more like them.
	if remarks == 0 || isRemark(b, remarks-1) || remarks > 1 && isRemark(b, remarks-2) {
		remarks = last + 1
	}
	at, message := remarks, "this record has only words in its first field, like a closing remark, and is read as a row"
	for row := remarks - 1; row >= max(0, last+1-closingRows); row-- {
		label := labelOf(b, row)
		if row == last && (isTotalLabel(label) || in.holdsSums(b)) {
			at, message = row, "the last record looks like a total, and is read as a row"
		} else if saysOnlyTotal(label) && row > 0 && hasOnlyStatistics(b, row+1, at) {
			at, message = row, "this record looks like a total, and it and those below it are read as rows"
		}
	}
	if at > last {
		return
	}
	start := b.Rows[at].Start
	if !in.Format().Traits().Nested {
		message += fmt.Sprintf("; to leave it out, set option skip_footer to %d", in.footerLines(b.Data[start:b.Raw]))
	}
	b.Doubt(start, message)
}

// statistics are the first words of the labels that may follow a total.
var statistics = []string{"average", "avg", "mean", "median", "count", "min", "max", "minimum", "maximum"}

// hasOnlyStatistics reports whether the rows from one up to another are all labelled as an average or the like.
func hasOnlyStatistics(b *batch.Batch, from, to int) bool {
	for row := from; row < to; row++ {
		if words := wordsOf(labelOf(b, row)); len(words) == 0 || !slices.Contains(statistics, words[0]) {
			return false
		}
	}
	return true
}

// isRemark reports whether a row of three or more fields has three or more words in the first, and nothing else.
func isRemark(b *batch.Batch, row int) bool {
	fields := b.FieldsOf(row)
	return len(fields) > 2 && !slices.ContainsFunc(fields[1:], func(f batch.Field) bool { return f.Len > 0 }) &&
		len(wordsOf(b.Value(fields[0]))) > 0 && len(bytes.Fields(b.Value(fields[0]))) > 2
}

// holdsSums reports whether b is a whole file, whose last row has the sums of the others.
func (in Input) holdsSums(b *batch.Batch) bool {
	if b.Line != int64(in.Preamble())+1 {
		return false
	}
	fields := b.FieldsOf(len(b.Rows) - 1)
	first := slices.IndexFunc(fields, func(f batch.Field) bool { return f.Len > 0 })
	if first > 0 && holdsSum(b, first) {
		return true
	}
	// Beside a label, a sum of a few small numbers may be chance.
	const manyRows = 5
	number := slices.IndexFunc(fields, func(f batch.Field) bool { return isNumber(b, f) })
	return number > 0 && len(b.Rows) >= manyRows && holdsSum(b, number)
}

// holdsSum reports whether the last row has in a field the sum of two or more rows above it.
func holdsSum(b *batch.Batch, field int) bool {
	var sum, value big.Rat
	for i := range b.Rows {
		text := b.Value(b.FieldsOf(i)[field])
		sum.Add(&sum, &value)
		if len(text) == 0 {
			value.SetInt64(0)
		} else if len(text) > longestNumber || bytes.ContainsFunc(text, unicode.IsLetter) {
			return false
		} else if _, ok := value.SetString(string(text)); !ok {
			return false
		}
	}
	return len(b.Rows) > 2 && sum.Sign() != 0 && sum.Cmp(&value) == 0
}
