package read

import (
	"encoding/binary"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// This file points out totals between the rows of a file. It sees every row, so it looks at few bytes of each.

// closerLooks is how many rows of a batch may turn out to be no totals. More show that such labels are data.
const closerLooks = 16

// doubtSubtotals points out the first row of b that looks like a total, unless the checks of the edges have done so.
func (in Input) doubtSubtotals(b *batch.Batch) {
	for row, looks := 0, 0; looks < closerLooks; row, looks = row+1, looks+1 {
		if row += skipUnlabelled(b, b.Rows[row:]); row == len(b.Rows) {
			return
		}
		if !isSubtotal(b, row) {
			continue
		}
		line := b.LineAt(b.Rows[row].Start)
		if !slices.ContainsFunc(b.Doubts, func(d batch.Doubt) bool { return d.Line == line }) {
			b.Doubt(b.Rows[row].Start,
				"this record looks like a subtotal, and is read as a row; a filter can leave out such records")
			return
		}
	}
}

// skipUnlabelled counts the rows at the front whose first filled field neither starts nor ends like a total's label.
func skipUnlabelled(b *batch.Batch, rows []batch.Row) int {
	const lowerCase = 0x20202020
	data, fields := b.Data, b.Fields
	for i := range rows {
		f := &fields[rows[i].First]
		if f.Len == 0 && rows[i].Count > 1 {
			f = &fields[rows[i].First+1]
		}
		if f.Len < 5 || data[f.Off] < 'A' {
			continue
		}
		value := data[f.Off:][:f.Len]
		switch binary.BigEndian.Uint32(value) | lowerCase {
		case 't'<<24 | 'o'<<16 | 't'<<8 | 'a', 's'<<24 | 'u'<<16 | 'm'<<8 | 'm', 'g'<<24 | 'e'<<16 | 's'<<8 | 'a',
			's'<<24 | 'u'<<16 | 'b'<<8 | 't', 'z'<<24 | 'w'<<16 | 'i'<<8 | 's':
			return i
		}
		switch binary.BigEndian.Uint32(value[len(value)-4:]) | lowerCase {
		case 'o'<<24 | 't'<<16 | 'a'<<8 | 'l', 't'<<24 | 'a'<<16 | 'l'<<8 | ':':
			return i
		}
	}
	return len(rows)
}

// isSubtotal takes a label that only says total at its word. One such as "North Total" could be a name, so the row
// must then leave a field empty that its neighbour fills, or the label must repeat the neighbour's.
func isSubtotal(b *batch.Batch, row int) bool {
	label := labelOf(b, row)
	if !isTotalLabel(label) || row == 0 {
		return saysOnlyTotal(label)
	}
	above := b.FieldsOf(row - 1)
	for i, f := range b.FieldsOf(row) {
		if f.Len == 0 && i < len(above) && above[i].Len > 0 {
			return true
		}
	}
	rest := slices.DeleteFunc(wordsOf(label), func(word string) bool { return slices.Contains(totalLabels, word) })
	return saysOnlyTotal(label) || slices.Equal(rest, wordsOf(labelOf(b, row-1))) || slices.Equal(rest, []string{"sub"})
}
