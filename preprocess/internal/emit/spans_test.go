package emit

import (
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

func TestSpansCountAsTimescaleDBDoes(t *testing.T) {
	const day = microsecondsInDay
	for _, c := range []struct {
		typeName, value string
		width, start    int64
		declined        bool
	}{
		{"int4", "0", 10, 0, false},
		{"int4", "-1", 10, -10, false},
		{"int8", "-10", 10, -10, false},
		{"int2", "32000", 1000, 0, true},
		{"int8", "9223372036854775807", 10, 0, true},
		{"date", "1970-01-09", 7 * day, 7 * day, false},
		{"timestamp", "1969-12-31 23:59:59", day, -day, false},
		{"timestamptz", "1970-01-02 00:30:00+01", day, 0, false},
		{"date", "9999-01-01", day, 0, true},
	} {
		field, _ := pgtype.For(pgtype.Type{Name: c.typeName, Typmod: -1}, nil)(nil, []byte(c.value))
		n, ok := scales[c.typeName].number(field, c.width)
		spans := map[int64]*Span{}
		widen(spans, n, c.width)
		if ok == c.declined || ok && spans[c.start] == nil {
			t.Errorf("%+v: got %d, %t", c, n, ok)
		}
	}
}
