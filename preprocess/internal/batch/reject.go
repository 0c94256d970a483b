package batch

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// refused takes the place of Row.Count between Refuse and Sweep.
const refused = math.MaxUint32

// Tolerates reports whether a record with this fault can be set aside.
// That takes a data exception, or a JSON key that has no column.
func (b *Batch) Tolerates(err *fault.Error) bool {
	return b.Tolerant && !err.Fatal && (strings.HasPrefix(err.Code, "22") || err.Code == fault.UndefinedColumn)
}

// SetAside adds a record that is not in Rows to Rejects, at its first line, if b tolerates err.
func (b *Batch) SetAside(start, end uint32, err *fault.Error) bool {
	if !b.Tolerates(err) {
		return false
	}
	b.Rejects = append(b.Rejects, Reject{Start: start, End: end, Err: err.AtLine(b.LineAt(start))})
	return true
}

// Refuse sets row i aside, or else fails b there and returns false. The row
// keeps its place until Sweep, so that a loop over Rows can go on.
func (b *Batch) Refuse(i int, err *fault.Error) bool {
	row := &b.Rows[i]
	if b.SetAside(row.Start, row.End, err) {
		row.Count, b.unswept = refused, true
		return true
	}
	b.Rejects = slices.DeleteFunc(b.Rejects, func(r Reject) bool { return r.Start > row.Start })
	b.Fail(i, err)
	return false
}

// Sweep removes the rows that Refuse set aside, and puts Rejects in order.
func (b *Batch) Sweep() {
	if b.unswept {
		b.Rows, b.unswept = slices.DeleteFunc(b.Rows, func(r Row) bool { return r.Count == refused }), false
		slices.SortFunc(b.Rejects, func(x, y Reject) int { return cmp.Compare(x.Start, y.Start) })
	}
}
