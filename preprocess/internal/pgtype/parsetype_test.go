package pgtype

import (
	"reflect"
	"testing"
)

func TestParseType(t *testing.T) {
	for sql, want := range map[string]Type{
		" BIGINT ":                     {Name: "int8", OID: 20, Typmod: -1, Category: "N"},
		"serial":                       {Name: "int4", OID: 23, Typmod: -1, Category: "N"},
		`pg_catalog."int2"`:            {Name: "int2", OID: 21, Typmod: -1, Category: "N"},
		"double  precision":            {Name: "float8", OID: 701, Typmod: -1, Category: "N"},
		"float(24)":                    {Name: "float4", OID: 700, Typmod: -1, Category: "N"},
		"float(25)":                    {Name: "float8", OID: 701, Typmod: -1, Category: "N"},
		"decimal (12, 2)":              {Name: "numeric", OID: 1700, Typmod: 786438, Category: "N"},
		"character varying(25)":        {Name: "varchar", OID: 1043, Typmod: 29, Category: "S"},
		"char":                         {Name: "bpchar", OID: 1042, Typmod: 5, Category: "S"},
		"bpchar":                       {Name: "bpchar", OID: 1042, Typmod: -1, Category: "S"},
		"timestamp(3) with time zone":  {Name: "timestamptz", OID: 1184, Typmod: 3, Category: "D"},
		"time(0) without time zone":    {Name: "time", OID: 1083, Typmod: 0, Category: "D"},
		"interval":                     {Name: "interval", OID: 1186, Typmod: -1, Category: "T"},
		"interval(2)":                  {Name: "interval", OID: 1186, Typmod: 0x7fff0002, Category: "T"},
		"interval day to second":       {Name: "interval", OID: 1186, Typmod: 0x1c08ffff, Category: "T"},
		"interval minute to second(1)": {Name: "interval", OID: 1186, Typmod: 0x18000001, Category: "T"},
	} {
		if got := ParseType(sql); got != want {
			t.Errorf("%q: got %+v, want %+v", sql, got, want)
		}
	}
}

func TestParseUnknownType(t *testing.T) {
	for _, sql := range []string{
		"", "Mood", "public.text", `"char"`, `"integer"`, "vector(3)", "my_array", "int4(3)", "float(54)",
		"numeric(0)", "numeric(1,2,3)", "varchar(x)", "varchar(3", "interval week", "interval day(2)", "int]",
	} {
		if got := ParseType(sql); got != (Type{Name: sql, Typmod: -1}) || For(got, nil) != nil {
			t.Errorf("%q: got %+v", sql, got)
		}
	}
}

func TestParseArrayType(t *testing.T) {
	elem := ParseType("varchar(5)")
	want := Type{Name: "_varchar", OID: 1015, Typmod: 9, Category: "A", Elem: &elem}
	for _, sql := range []string{"varchar(5)[]", "varchar(5) [3][ ]", "varchar(5) ARRAY", "varchar(5)array[4]"} {
		if got := ParseType(sql); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", sql, got)
		}
	}
	if got := ParseType("mood[]"); got.Category != "A" || got.Elem.Name != "mood" || For(got, nil) != nil {
		t.Errorf("an array of an unknown type: got %+v", got)
	}
}
