package copyout

import (
	"bytes"
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Labeler appends its place to each value that the server is certain to refuse.
// The server repeats such a value in its error, but only if the query uses the column.
type Labeler struct {
	columns []batch.Column
	// finder is the fastest way to pass over good rows. Its output is dropped.
	finder  Writer
	scratch []byte
	label   func(line int64) string
}

// NewLabeler watches those of columns whose types pgtype.Refuses knows.
func NewLabeler(columns []batch.Column, label func(line int64) string) *Labeler {
	l := &Labeler{label: label}
	for _, c := range columns {
		if c.Field != NoField && pgtype.Refuses(c.Type, []byte("?")) {
			l.columns = append(l.columns, c)
		}
	}
	l.finder = NewBinary(l.columns, pgtype.ZoneOf(time.UTC))
	return l
}

// Apply labels the values of b.
func (l *Labeler) Apply(b *batch.Batch) {
	all := b.Rows
	for len(b.Rows) > 0 && len(l.columns) > 0 {
		var good int
		if l.scratch, good, _ = l.finder.Append(l.scratch[:0], b); good == len(b.Rows) {
			break
		}
		l.labelRow(b, good)
		b.Rows = b.Rows[good+1:]
	}
	b.Rows = all
}

func (l *Labeler) labelRow(b *batch.Batch, row int) {
	fields := b.FieldsOf(row)
	for _, c := range l.columns {
		if f := &fields[c.Field]; f.Kind != batch.Null && pgtype.Refuses(c.Type, b.Value(*f)) {
			labeled := append(bytes.Clone(b.Value(*f)), l.label(b.LineAt(b.Rows[row].Start))...)
			*f = b.Adopt(append(b.Data, labeled...), batch.Quoted)
		}
	}
}
