package copyout

import (
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

func TestConstraintsForeseeViolations(t *testing.T) {
	for _, c := range []struct {
		sqlType, expression, a, b string
		suspect                   bool
	}{
		{"int", "(a > 0)", "0", "", true},
		{"int", "(a > 0)", "1", "", false},
		{"int", "(a > 0)", "x", "", false},
		{"int", "(a >= '-1'::integer)", "-2", "", true},
		{"numeric", "((a >= (0)::numeric) AND (a <= 9.5))", "9.51", "", true},
		{"numeric", "((a >= (0)::numeric) AND (a <= 9.5))", "9.50", "", false},
		{"float8", `((a IS NOT NULL) AND ("b c" <> (0)::double precision))`, "1", "0.0", true},
		{"int", "((a > 0) OR (a = '-1'::integer))", "-1", "", false},
		{"int", "(NOT (a > 0))", "0", "", false},
		{"int", "(abs(a) > 0)", "-1", "", false},
		{"int", "(a > (1 - 5))", "0", "", false},
		{"int", "(a > missing)", "0", "", false},
		{"date", `(a <= "b c")`, "2020-01-02", "2020-01-01", true},
		{"date", `(a <= "b c")`, "2020-01-01", "2020-01-01", false},
		{"timestamp", `(a < "b c")`, "2020-01-01 01:00", "2020-01-01 02:00", false},
		{"text", "(a <> ''::text)", "", "", true},
		{"text", "(a > 'b'::text)", "a", "", false},
		{"char(3)", "(a = 'x'::bpchar)", "x  ", "", false},
		{"varchar", "((a)::text = ANY ((ARRAY['it''s'::character varying, 'OR'::character varying])::text[]))", "OR", "", false},
		{"varchar", "((a)::text = ANY ((ARRAY['it''s'::character varying, 'OR'::character varying])::text[]))", "it", "", true},
		{"text", "(a = ANY ('{x,y}'::text[]))", "x", "", false},
	} {
		sqlType := pgtype.ParseType(c.sqlType)
		columns := []batch.Column{{Name: "a", Field: 0, Type: sqlType}, {Name: "b c", Field: 1, Type: sqlType}}
		b := &batch.Batch{Rows: []batch.Row{{Count: 2}}}
		for _, value := range []string{c.a, c.b} {
			b.Fields = append(b.Fields, b.Adopt(append(b.Data, value...), batch.Bare))
		}
		_, suspect := Precheck{}.WithConstraints(columns, []string{c.expression}).First(b)
		if (suspect != nil) != c.suspect {
			t.Errorf("%s on %q and %q: suspect is %v", c.expression, c.a, c.b, suspect)
		}
	}
}
