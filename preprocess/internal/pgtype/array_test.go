package pgtype

import "testing"

func TestArray(t *testing.T) {
	const two = "00000001 00000000 00000019 00000002 00000001 "
	checkFields(t, For(ParseType("text[]"), nil), map[string]string{
		" { } ":             "00000000 00000000 00000019",
		"{ a b , c}":        two + "00000003 612062 00000001 63",
		`{"" , "NULL"}`:     two + "00000000 00000004 4e554c4c",
		`{"\"\\\a" ,"{,}"}`: two + "00000003 225c61 00000003 7b2c7d",
	})
	checkDeclined(t, For(ParseType("text[]"), nil), "", "{", "a", "{,}", "{a,}", "{a}b", "{a}}", `{"a}`, `{"a\"}`, `{"a"b}`, `{a"b"}`,
		`{a\,b}`, "{{a}}", "[0:0]={a}", "{\va}")
	checkDeclined(t, For(ParseType("int4[]"), nil), "{1,x}", `{"\x"}`)
}

func TestArrayTakesNULLOnlyIfTheSettingIsKnown(t *testing.T) {
	texts := ParseType("text[]")
	checkDeclined(t, For(texts, nil), "{NULL}", "{a, null }")
	texts.ArrayNulls = true
	checkFields(t, For(texts, nil), map[string]string{
		"{a, null }": "00000001 00000001 00000019 00000002 00000001 00000001 61 ffffffff",
	})
}

func TestArrayNamesItsElementsAsDeclared(t *testing.T) {
	domain := Type{Name: "int2", OID: 0x12345, Typmod: -1}
	checkFields(t, For(Type{Elem: &domain}, nil), map[string]string{"{7}": "00000001 00000000 00012345 00000001 00000001 00000002 0007"})
}
