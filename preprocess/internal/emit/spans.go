package emit

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
	"github.com/pgchute/pgchute/preprocess/internal/plan"
	"github.com/pgchute/pgchute/preprocess/internal/split"
)

// Span is the least and the greatest value in one interval of a column, which begins at Start.
type Span struct {
	Start int64 `json:"start"`
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// scale turns the binary values of a type into the numbers of a Span.
type scale struct {
	unit, zero int64
	// limit bounds the intervals that lie wholly within the range of the type.
	limit int64
}

const (
	microsecondsInDay = 24 * 60 * 60 * 1e6
	// postgresEpoch is the start of the year 2000, from which the server counts.
	postgresEpoch = 10957 * microsecondsInDay
	// timeLimit is about 6,000 years.
	timeLimit = 2e17
)

var scales = map[string]scale{
	"int2":        {unit: 1, limit: math.MaxInt16},
	"int4":        {unit: 1, limit: math.MaxInt32},
	"int8":        {unit: 1, limit: math.MaxInt64 / 2},
	"date":        {unit: microsecondsInDay, zero: postgresEpoch, limit: timeLimit},
	"timestamp":   {unit: 1, zero: postgresEpoch, limit: timeLimit},
	"timestamptz": {unit: 1, zero: postgresEpoch, limit: timeLimit},
}

// number reads a field of binary COPY. It declines one whose interval may reach past the limit.
func (s scale) number(field []byte, width int64) (n int64, ok bool) {
	switch value := field[4:]; len(value) {
	case 2:
		n = int64(int16(binary.BigEndian.Uint16(value)))
	case 4:
		n = int64(int32(binary.BigEndian.Uint32(value)))
	default:
		n = int64(binary.BigEndian.Uint64(value))
	}
	most := (s.limit - s.zero - width) / s.unit
	return n*s.unit + s.zero, -most < n && n < most
}

// Spans finds the intervals in which a chunk has values of a column. See preprocess.Plan.Spans.
func Spans(p *plan.Plan, c split.Chunk, column string, width int64, order *string) (_ []Span, provedOrder *string) {
	found := map[int64]*Span{}
	var field []byte
	visit := func(f plan.File, b *batch.Batch) error { //nolint:unparam // chunkPass.run takes this type
		columns := f.CopyColumns()
		at := slices.IndexFunc(columns, func(c batch.Column) bool { return c.Name == column })
		if at < 0 {
			return nil
		}
		s, isKnown := scales[columns[at].Type.Name]
		if !isKnown || columns[at].Type.Elem != nil {
			return nil
		}
		encode := pgtype.For(columns[at].Type, p.Zone)
		for row := range b.Rows {
			value := b.FieldsOf(row)[columns[at].Field]
			if value.Kind == batch.Null {
				continue
			}
			var ok bool
			if field, ok = encode(field[:0], b.Value(value)); !ok {
				continue
			}
			if n, ok := s.number(field, width); ok {
				widen(found, n, width)
			}
		}
		return nil
	}
	pass := chunkPass{plan: p, chunk: c}
	pass.Tolerant = true
	// The load itself reports a fault in the input.
	provedOrder, _ = sharingOrder(p, c, order, func() error { return pass.run(pass.loadRules, visit) })
	var spans []Span
	for _, start := range slices.Sorted(maps.Keys(found)) {
		spans = append(spans, *found[start])
	}
	return spans, provedOrder
}

// widen makes the span of n's interval include it.
func widen(spans map[int64]*Span, n, width int64) {
	start := n - (n%width+width)%width
	span := spans[start]
	if span == nil {
		spans[start] = &Span{Start: start, First: n, Last: n}
		return
	}
	span.First = min(span.First, n)
	span.Last = max(span.Last, n)
}
