package detect_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
)

// checkTolerant is check for a load that sets bad records aside, in chunks
// large and small. In want, the lines of the rejects follow the rows, each after a !.
func checkTolerant(t *testing.T, readings []reading) {
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			extension := filepath.Ext(r.name)
			if extension == "" {
				extension = ".csv"
			}
			for _, size := range []string{`"chunk_size": 1`, `"chunk_size": 1000000`} {
				got, err := emitTolerantly(t, folder(t, extension, r.content), r.schema, strings.TrimSuffix(size+","+r.options, ","))
				said := ""
				if err != nil {
					got, said = refused, explain(err)
				}
				if got != r.want || !strings.Contains(said, r.says) {
					t.Errorf("%s:\n got %q, saying %q\nwant %q, saying %q", size, got, said, r.want, r.says)
				}
			}
		})
	}
}

func emitTolerantly(t *testing.T, source, schema, options string) (string, error) {
	t.Helper()
	var target *preprocess.Target
	if schema != "" {
		var err error
		if target, err = preprocess.ParseSchema(schema); err != nil {
			t.Fatal(err)
		}
	}
	plan, err := preprocess.NewPlan([]string{source}, parse(t, options).Tolerant(), target, preprocess.Selection{})
	if err != nil {
		return "", err
	}
	defer plan.Close()
	var out, rejects strings.Builder
	manner := preprocess.Manner{Aside: func(a *preprocess.Aside) error {
		fmt.Fprintf(&rejects, " !%d", a.Line)
		return nil
	}}
	for at := (preprocess.Cursor{}); !plan.Done(at); {
		chunk, err := plan.Split(&at, 1)
		if err != nil {
			return "", err
		}
		chunk.Text = true
		if outcome := plan.Emit(&out, chunk, manner); outcome.Error != nil {
			return "", outcome.Error
		}
	}
	return strings.NewReplacer("\t", " | ", "\n", " / ").Replace(strings.TrimSuffix(out.String(), "\n")) + rejects.String(), nil
}

func TestDialectDespiteBadRecords(t *testing.T) {
	checkTolerant(t, []reading{
		{"a flaw below the header", "id;name\n1;\"a\"x\n2;b\n3;c\n", "", ``, "2 | b / 3 | c !2", ""},
		{"a flaw does not break a tie", "a,b;c\nd,\"e\"x;f\ng,h;i\n", twoTexts, ``, refused, "delimiter"},
		{"nor does a ragged record", "a,b;c\nd,e,x;f\ng,h;i\n", twoTexts, ``, refused, "delimiter"},
		{"a header still does", "id;price\n1;1,5\n2;2,5\n3\n4;3,5\n5;4,5\n", "", ``, "1 | 1,5 / 2 | 2,5 / 4 | 3,5 / 5 | 4,5 !4", ""},
		{"a long delimiter", "1~|~a\n2\n3~|~c\n", idName, ``, refused, "~|~"},
		{"quotes are data.tsv", "1\t\"a\" b\n2\n3\t\"c\"\n", idName, ``, `1 | "a" b / 3 | "c" !2`, ""},
		{"quotes are quotes.tsv", "a\t\"b\"x\n\"c\"\t\"d\"\n\"e\"\t\"f\"\n", twoTexts, ``, `c | d / e | f !1`, ""},
		{"single quotes", "1,'a'\n2\n3,'c'\n", idName, ``, refused, "single quotes"},
		{"spaces before quotes", "1, \"a\"\n2,x,y\n3, \"c\"\n", idName, ``, refused, "option trim"},
		{"damaged COPY text.txt", "1\t\\N\n2\\\n3\ta\\\\b\n", idName, ``, refused, "backslashes"},
		{"trailing delimiters", "id,name\n1,a,\n2\n3,c,\n", idName, ``, "1 | a / 3 | c !3", ""},
		{"COPY's line end", "1,a\r\n2,b\n3,c\n", idName, `"copy_compatible": true, "format": "csv"`, "2 | b / 3 | c !1", ""},
		{"bad bytes in another encoding", "1,\x82\n2,\x82\xa0\n", idName, `"encoding": "SJIS"`, "2 | あ !1", ""},
	})
}

func TestHeaderDespiteBadRecords(t *testing.T) {
	checkTolerant(t, []reading{
		{"a flawed header", "\"land\"x,city\na,b\nc,d\n", twoTexts, ``, refused, "may be the header"},
		{"a flawed header, as told", "\"x\"x,y\na,b\nc,d\n", twoTexts, `"header": true`, refused, "may be the header"},
		{"a flawed first line with no table", "\"x\"x,y\n1,b\n2,d\n", "", ``, refused, "may be the header"},
		{"a flawed first row", "1,\"a\"x\n2,b\n", idName, ``, "2 | b !1", ""},
		{"a short first row", "oops\n1,a\n2,b\n", idName, ``, "1 | a / 2 | b !1", ""},
		{"a long first row with no table", "1,a,x\n2,b\n3,c\n", "", ``, "2 | b / 3 | c !1", ""},
		{"strange names below a bad line", "oops\nx,y\na,1\nb,2\nc,3\n", twoTexts, ``, refused, "option header"},
		{"only bad rows", "1,\"a\"x\n2,\"b\"x\n", idName, ``, " !1 !2", ""},
	})
}

func TestJSONDespiteBadRecords(t *testing.T) {
	const good = "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n"
	checkTolerant(t, []reading{
		{"keys.json", "{\"x\":1,\n" + good, "", ``, "1 / 2 / 3 !1", ""},
		{"an array for a first line.json", "[1]\n" + good, "id int", ``, "1 / 2 / 3 !1", ""},
		{"rubbish for a first line.txt", "oops\n" + good, idName, ``, `1 | \N / 2 | \N / 3 | \N !1`, ""},
		{"only bad lines.json", "{\"id\":\n{\"id\n", "id int", ``, " !1 !2", ""},
		{"an unknown key in an array.json", `[{"x":1},{"id":2}]`, "id int", ``, "2 !1", ""},
		{"bad syntax in an array.json", "[\n{\"id\":1},\n{\"id\":},\n{\"id\":3}\n]", "id int", ``, refused, "each line"},
		{"pretty.json", "{\n \"id\": 1\n}\n{\n \"id\":\n}\n", "id int", ``, refused, "each line"},
	})
}

func TestDateOrderDespiteBadRecords(t *testing.T) {
	const schema = "a date, b date"
	checkTolerant(t, []reading{
		{"proof below a bad record", "1/2/2020,\nx\n13/2/2020,\n", schema, ``, `2020-02-01 | \N / 2020-02-13 | \N !2`, ""},
		{"a reject is no proof", "1/2/2020,\n13/2/2020,31/31/2020\n", schema, ``, refused, "ambiguous"},
		{"nor disproof", "1/2/2020,\n2/13/2020,31/31/2020\n13/2/2020,\n", schema, ``, `2020-02-01 | \N / 2020-02-13 | \N !2`, ""},
		{"both orders", "2/13/2020,\n13/2/2020,\n", schema, ``, refused, "both day-first"},
		{"one order is given", "2/13/2020,\n13/2/2020,\n", schema, `"date_order": "dmy"`, `2020-02-13 | \N !1`, ""},
	})
}
