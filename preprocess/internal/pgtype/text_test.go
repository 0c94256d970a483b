package pgtype

import (
	"strings"
	"testing"
)

func TestTextIsSentAsItIs(t *testing.T) {
	long := strings.Repeat(` a\"b0123456789`, 5)
	for _, typ := range []Type{ParseType("text"), ParseType("varchar(3)"), ParseType("char"), ParseType("json"), {Name: "public.mood", Enum: true}} {
		for n := range len(long) {
			if got, ok := encode(t, For(typ, nil), long[:n]); !ok || string(got) != long[:n] {
				t.Errorf("%s %q: got %q, %t", typ.Name, long[:n], got, ok)
			}
		}
	}
}

func TestJSONBHasAVersion(t *testing.T) {
	checkFields(t, encodeJSONB, map[string]string{"[]": "01 5b5d", "": "01"})
}
