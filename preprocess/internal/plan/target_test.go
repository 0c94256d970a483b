package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseSchema(t *testing.T) {
	for schema, want := range map[string]string{
		`ID bigint PRIMARY KEY, "a ""b"", c" numeric(4, 2) NOT NULL`: `id int8; a "b", c numeric`,
		"at timestamp(3) with time zone DEFAULT now(), n serial":     "at timestamptz default; n int4 default",

		"a text DEFAULT (ARRAY[1, 2])[1], b text DEFAULT ARRAY[',', ')']":           "a text default; b text default",
		"a int GENERATED ALWAYS AS IDENTITY, b int GENERATED ALWAYS AS (a + 1)":     "a int4 default; b int4 generated",
		"a int, PRIMARY KEY (a), CHECK(a > 0), CONSTRAINT c UNIQUE (a), checks int": "a int4; checks int4",
		"a":  "the schema has \"a\" where a column's name and type should be",
		" ,": "the schema has no columns",
	} {
		var got []string
		target, err := ParseSchema(schema)
		if err != nil {
			target, got = &Target{}, []string{err.Error()}
		}
		for _, c := range target.Columns {
			got = append(got, fmt.Sprint(c.Name, " ", c.Type.Name, map[bool]string{true: " default"}[c.HasDefault],
				map[bool]string{true: " generated"}[c.Generated]))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", schema, got, want)
		}
	}
}
