package copyout

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

func TestPrecheck(t *testing.T) {
	const null = "<null>"
	enum, typed := pgtype.Type{Name: "public.mood", Enum: true}, pgtype.ParseType
	for _, c := range []struct {
		of              pgtype.Type
		demands         Demands
		passed, suspect []string
	}{
		{typed("text"), Demands{NotNull: true}, []string{"", "a"}, []string{null}},
		{typed("varchar(3)"), Demands{}, []string{null, "abc", "ééé", "abc   "}, []string{"abcd", " abc"}},
		{typed("char(2)"), Demands{}, []string{"ab  "}, []string{"abc"}},
		{typed("varchar"), Demands{}, []string{"any length"}, nil},
		{typed("numeric(5,2)"), Demands{}, []string{"-999.99", "000100.5", "12345e-3", "NaN"},
			[]string{"1000", "-1000.0"}},
		{typed("numeric(2,2)"), Demands{}, []string{"0.99"}, []string{"1"}},
		{enum, Demands{Labels: []string{"sad", "ok"}}, []string{"ok", null}, []string{"OK", ""}},
		{enum, Demands{Labels: strings.Split("abcdefghij", "")}, []string{"j"}, []string{"k"}},
		{enum, Demands{}, []string{"unknown"}, nil},
		{typed("jsonb"), Demands{}, []string{"{}", ` {"a": 1} `, "[1]", `""`, "1", "null"},
			[]string{"", `"`, `{"a": 1`, "{a: 1}", "[1", "text"}},
	} {
		checks := NewPrecheck([]batch.Column{{Name: "absent", Field: NoField}, {Name: "c", Type: c.of}},
			map[string]Demands{"c": c.demands, "absent": {NotNull: true}})
		var b batch.Batch
		for i, value := range append(c.passed, c.suspect...) {
			kind := batch.Bare
			if value == null {
				kind = batch.Null
			}
			b.Fields = append(b.Fields, b.Adopt(append(b.Data, value...), kind))
			b.Rows = []batch.Row{{First: uint32(i), Count: 1}}
			if row, column := checks.First(&b); (i < len(c.passed)) != (row == 1) || (row == 1) != (column == nil) {
				t.Errorf("%s %q: got row %d, column %v", c.of.Name, value, row, column)
			}
		}
	}
}
