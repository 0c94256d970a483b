package detect_test

import (
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
)

// Each description must also take the files that it was made from.
func TestDescribeThenRead(t *testing.T) {
	long := strings.Repeat("x", 70)
	for _, c := range []struct {
		name, extension, options string
		files                    []string
		columns, rows            string
	}{
		{"spelling", ".csv", ``, []string{"Order ID,unitPrice\n1,2.50\n"}, `"order_id" integer, "unit_price" numeric`, "1 | 2.50"},
		{"repeated", ".csv", ``, []string{"ID,ID,ID,v\n1,2,3,4\n"}, `"id" integer, "id_" integer, "id__" integer, "v" integer`, "1 | 2 | 3 | 4"},
		{"alike", ".csv", ``, []string{"Name,name\n1,2\n"}, `"name_" integer, "name" integer`, "1 | 2"},
		{"blank and symbols", ".csv", ``, []string{",#,%,v\n1,2,3,4\n"}, `"column_1" integer, "column_2" integer, "column_3" integer, "v" integer`, "1 | 2 | 3 | 4"},
		{"symbol as data", ".csv", ``, []string{"-,1\n-,2\n"}, `"column_1" text, "column_2" integer`, "- | 1 / - | 2"},
		{"overlong", ".csv", ``, []string{long + "a," + long + "b\n1,2\n"}, `"` + long[:63] + `" integer, "` + long[:61] + `_2" integer`, "1 | 2"},
		{"system name", ".csv", ``, []string{"xmin,xmax\n1,2\n"}, `"xmin_" integer, "xmax_" integer`, "1 | 2"},
		{"renamed", ".csv", `"rename": {"name": "Full Name"}`, []string{"a,a,Name\n1,2,x\n"}, `"a" integer, "a_" integer, "full_name" text`, "1 | 2 | x"},
		{"columns", ".csv", `"columns": "b"`, []string{"a,b\n1,2\n"}, `"a" integer, "b" integer`, "2"},
		{"line", ".csv", `"line_column": "At Line"`, []string{"a\n007\n"}, `"a" text, "at_line" bigint`, "007 | 2"},
		{"header alone", ".csv", `"header": true`, []string{"a,b\n"}, `"a" text, "b" text`, ""},
		{"european", ".csv", `"decimal": ","`, []string{"Tag;Preis\n25.12.2021;2,5\n"}, `"tag" date, "preis" numeric`, "2021-12-25 | 2.5"},
		{"other headers", ".csv", ``, []string{"id,a\n1,x\n", "b,c,ID\ny,z,2.5\n"}, `"id" numeric, "a" text, "b" text, "c" text`, `1 | x | \N | \N / 2.5 | \N | y | z`},
		{"later file without header", ".csv", ``, []string{"id,a\n1,x\n", "2,y\n"}, `"id" integer, "a" text`, "1 | x / 2 | y"},
		{"keys alike", ".json", ``, []string{`{"userId":1,"user_id":2,"$":3,"okKey":4}`}, `"userId" integer, "user_id" integer, "$" integer, "ok_key" integer`, "1 | 2 | 3 | 4"},
		{"other keys", ".json", ``, []string{`{"aB":"x"}`, `{"a_b":[1],"c":true}`}, `"a_b" jsonb, "c" boolean`, `"x" | \N / [1] | true`},
		{"unwrapped", ".json", `"rename": {"id.$oid": "id"}`, []string{`{"id":{"$oid":"a"},"n":1}`}, `"id" text, "n" integer`, "a | 1"},
		{"long key", ".json", ``, []string{`{"` + long[:31] + " " + long[:32] + `":1}`}, `"` + long[:63] + `" integer`, "1"},
		{"repeated after a space", ".csv", ``, []string{"id, id\n1,2\n"}, `"id" integer, "id_" integer`, "1 | 2"},
		{"one letter", ".csv", ``, []string{"n,sex,ok\n1,F,F\n2,F,T\n"}, `"n" integer, "sex" text, "ok" boolean`, "1 | F | F / 2 | F | T"},
		{"point beside a comma", ".csv", ``, []string{"a;b\n1.200;19,47\n"}, `"a" text, "b" text`, "1.200 | 19,47"},
		{"hive", ".txt", ``, []string{"1\x01a,b\n2\x01c,d\n"}, `"column_1" integer, "column_2" text`, "1 | a,b / 2 | c,d"},
		{"paths", ".json", `"root": "d", "rename": {"a.b": "ab"}`, []string{`{"d":[{"a":{"b":1}}]}`}, `"a" jsonb, "ab" integer`, `{"b":1} | 1`},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := folder(t, c.extension, c.files...)
			description, err := preprocess.Describe([]string{source}, parse(t, c.options))
			if err != nil {
				t.Fatal(explain(err))
			}
			var columns []string
			for _, column := range description.Columns {
				columns = append(columns, `"`+column.Name+`" `+column.Type)
			}
			schema := strings.Join(columns, ", ")
			if rows, said := emit(t, source, schema, c.options); schema != c.columns || rows != c.rows {
				t.Errorf(" got %s with %q, saying %q\nwant %s with %q", schema, rows, said, c.columns, c.rows)
			}
		})
	}
}

func TestDescribeRefusesAKeyThatNoColumnCouldMatch(t *testing.T) {
	source := []string{folder(t, ".json", `{"": 1}`)}
	if _, err := preprocess.Describe(source, parse(t, ``)); err == nil || !strings.Contains(explain(err), "option rename") {
		t.Errorf("got %v", err)
	}
	if d, err := preprocess.Describe(source, parse(t, `"rename": {"": "a"}`)); err != nil || d.Columns[0].Name != "a" {
		t.Errorf("renamed: got %v, %v", d, err)
	}
}

func TestDescribeNamesTheOptionForABetterType(t *testing.T) {
	for values, want := range map[string]string{
		"1|NA":            "option null_if",
		`""|2021-03-04`:   "option empty_is_null",
		"1,5|2,25":        "option decimal",
		"03/04/2021":      "option date_order",
		"1|NA|some words": "",
		"NA|NA":           "",
		"007|1":           "",
		"1/14/18":         "option year_pivot",
		"25-DEC-21":       "option year_pivot",
		"12.5%|8":         "option currency",
	} {
		content := "id;v\n1;" + strings.ReplaceAll(values, "|", "\n1;") + "\n"
		d, err := preprocess.Describe([]string{folder(t, ".csv", content)}, parse(t, ``))
		if err != nil {
			t.Fatal(explain(err))
		}
		if said := strings.Join(d.Notices, " "); d.Columns[1].Type != "text" || !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("%s: got %s, saying %q; want text, saying %q", values, d.Columns[1].Type, said, want)
		}
	}
}
