package detect_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

const (
	idName   = "id int, name text"
	twoTexts = "city text, land text"
	oneText  = "word text"
)

// reading is a file, how it is read, and what must come of that.
type reading struct {
	name    string // its extension is the file's; .csv if it has none
	content string
	schema  string
	options string
	// want is COPY text with " | " for a tab and " / " between rows.
	want string
	// says must be in a notice, or if want is refused, in the error or its hint.
	says string
}

const refused = "refused"

func check(t *testing.T, readings []reading) {
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			extension := filepath.Ext(r.name)
			if extension == "" {
				extension = ".csv"
			}
			got, said := emit(t, folder(t, extension, r.content), r.schema, r.options)
			if got != r.want || !strings.Contains(said, r.says) || r.says == "" && said != "" {
				t.Errorf(" got %q, saying %q\nwant %q, saying %q", got, said, r.want, r.says)
			}
		})
	}
}

func emit(t *testing.T, source, schema, options string) (rows, said string) {
	t.Helper()
	var target *preprocess.Target
	if schema != "" {
		var err error
		if target, err = preprocess.ParseSchema(schema); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	stream := preprocess.Stream{Out: &out, Notify: func(notice string) { said += notice }}
	if err := stream.Write([]string{source}, parse(t, options), target); err != nil {
		return refused, explain(err)
	}
	return strings.NewReplacer("\t", " | ", "\n", " / ").Replace(strings.TrimSuffix(out.String(), "\n")), said
}

// explain leaves out the file, as its path holds the test's name.
func explain(err error) string {
	e := *fault.From(err)
	e.File = ""
	return e.Error() + " " + e.Hint
}

func parse(t *testing.T, options string) preprocess.Options {
	t.Helper()
	var given map[string]any
	if err := json.Unmarshal([]byte("{"+options+"}"), &given); err != nil {
		t.Fatal(err)
	}
	parsed, err := preprocess.ParseOptions(given)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// folder returns a directory with a file for each of contents, in order.
func folder(t *testing.T, extension string, contents ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, string(rune('a'+i))+extension), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDelimiter(t *testing.T) {
	check(t, []reading{
		{"semicolon", "id;name\n1;a, b\n", idName, ``, "1 | a, b", ""},
		{"pipe.txt", "id|name\n1|a;b\n", "", ``, "1 | a;b", ""},
		{"tab against comma.txt", "1\ta, b\n2\tc, d\n", "", ``, "1 | a, b / 2 | c, d", ""},
		{"sep line", "sep=;\r\nid;name\r\n1;a\r\n", "", ``, "1 | a", ""},
		{"sep line saved again", "\"sep=;\"\nid;name\n1;a\n", idName, ``, "1 | a", ""},
		{"decimal comma", "1;2,5\n2;3,5\n", "id int, v numeric", `"decimal": ","`, "1 | 2.5 / 2 | 3.5", ""},
		{"settled by types", "1;a,b\n2;c,d\n", idName, ``, "1 | a,b / 2 | c,d", ""},
		{"tie", "a;b,c\nd;e,f\n", twoTexts, ``, refused, "option delimiter"},
		{"misnamed.tsv", "id,name\n1,a\n", idName, ``, "1 | a", ""},
		{"misnamed with no target.tsv", "id,qty\n1,2\n", "", ``, refused, "option delimiter"},
		{"one column.tsv", "name\na, b\nc, d\n", "", `"header": true`, "a, b / c, d", ""},
		{"one of several columns.tsv", "name\na,b\nc,d\n", idName, ``, `\N | a,b / \N | c,d`, ""},
		{"flanked.txt", "id~|~name\n1~|~a\n", idName, ``, refused, `"~|~"`},
		{"flanked and given.txt", "id~|~name\n1~|~a|b\n", idName, `"delimiter": "~|~"`, "1 | a|b", ""},
		{"spaces.txt", "id name\n1 a\n", idName, ``, refused, "option delimiter"},
		{"one column", "word\na;b\nc;d\n", oneText, ``, "a;b / c;d", ""},
		{"one column or a title", "word\na;b\nc;d\n", "", `"header": true`, refused, "option delimiter"},
		{"trailing", "1|a|\n2||\n", idName, ``, `1 | a / 2 | \N`, ""},
		{"extra in one row", "id,name\n1,a\n2,b,\n3,c\n", idName, ``, refused, "line 3"},
	})
}

func TestQuotesAndBackslashes(t *testing.T) {
	check(t, []reading{
		{"single", "'id','name'\n'1','a,b'\n", idName, ``, "1 | a,b", ""},
		{"single or data", "id,name\n1,'a'\n2,'b'\n", idName, ``, refused, "option quote"},
		{"after a space", "city, land\n\"a\", \"b\"\n", twoTexts, ``, refused, "option trim"},
		{"after a space and trimmed", "city, land\n\"a\", \"b,c\"\n", twoTexts, `"trim": true`, "a | b,c", ""},
		{"after a space and kept", "city, land\na, \"b\"\n", twoTexts, `"quote": "\""`, `a |  "b"`, ""},
		{"as data.tsv", "id\tname\n1\t\"a\" b\n2\tc\n", idName, ``, `1 | "a" b / 2 | c`, ""},
		{"joining lines.tsv", "id\tname\n1\t\"a\n2\tb\"\n", idName, ``, refused, "option quote"},
		{"copy text.txt", "1\t\\N\n2\ta\\tb\n", idName, ``, `1 | \N / 2 | a\tb`, ""},
		{"paths.txt", "1\tD:\\data\\new\n", idName, ``, `1 | D:\\data\\new`, ""},
		{"paths or escapes.txt", "1\tD:\\temp\\new\n", idName, ``, refused, "option format"},
		{"null marker", "id,name\n1,\\N\n", idName, ``, `1 | \\N`, "option null_if"},
		{"mysql with tabs.txt", "1\ta\\\nb\n2\t\\N\n", idName, `"format": "mysql"`, `1 | a\nb / 2 | \N`, ""},
	})
}

func TestHeaderWithTarget(t *testing.T) {
	check(t, []reading{
		{"other spelling and order", " NAME ,\"I.D.\"\na,1\n", idName, ``, "1 | a", ""},
		{"none", "1,a\n2,b\n", idName, ``, "1 | a / 2 | b", ""},
		{"alone", "id;name\n", idName, ``, "", ""},
		{"empty file", "", idName, ``, "", ""},
		{"titles", "Stock,\n,\nid,name\n1,a\n,\n", idName, ``, "1 | a", "title"},
		{"full titles", "Made,today\ncity,land\na,b\n", twoTexts, ``, refused, "option skip_lines to 1"},
		{"full titles and told", "Made,today\ncity,land\na,b\n", twoTexts, `"header": true`, refused, "option skip_lines to 1"},
		{"full titles skipped", "Made,today\ncity,land\na,b\n", twoTexts, `"skip_lines": 1`, "a | b", ""},
		{"title of one column", "Words\nword\na\n", oneText, ``, refused, "option skip_lines"},
		{"value like the name", "a\nb\nc\nd\ne\nword\n", oneText, ``, "a / b / c / d / e / word", ""},
		{"comments", "# a, b, c\nid,name\n#\n1,a\n", idName, `"comment": "#"`, "1 | a", ""},
		{"row with a name in it", "1,name\n2,b\n", idName, `"extra_fields": "ignore"`, refused, "option header"},
		{"few names", "city,x,y\na,b,c\n", twoTexts + ", z text", ``, refused, "option header"},
		{"no names over numbers", "x,y\na,1\nb,2\n", twoTexts, ``, refused, "option header"},
		{"no names and told", "x,y\na,1\n", twoTexts, `"header": true`, "a | 1", ""},
		{"years", "land,2019,2020\nDE,1,2\n", "c text, a int, b int", ``, refused, "option header"},
		{"years as data", "DE,2019,2020\nFR,1990,2005\n", "c text, a int, b int", ``, "DE | 2019 | 2020 / FR | 1990 | 2005", ""},
		{"missing value first", "a,NA\nb,1\nc,2\n", twoTexts, ``, "a | NA / b | 1 / c | 2", ""},
		{"repeated", "city,land\na,b\ncity,land\n", twoTexts, ``, "a | b", "line 3: skipped"},
	})
}

func TestHeaderWithoutTarget(t *testing.T) {
	check(t, []reading{
		{"over numbers", "name,qty\na,NA\nb,NA\nc,3\n", "", ``, "a | NA / b | NA / c | 3", ""},
		{"all text", "city,land\na,b\n", "", ``, "a | b", "option header"},
		{"all text that recurs", "a,b\nc,b\n", "", ``, refused, "option header"},
		{"no rows", "city,land\n", "", ``, "", "option header"},
		{"t above times", "id,t\n1,10:00:00\n", "", ``, "1 | 10:00:00", ""},
		{"counting above decimals", "team,0,1,2\na,.5,.5,.5\nb,.1,.2,.3\n", "", ``,
			"team | 0 | 1 | 2 / a | .5 | .5 | .5 / b | .1 | .2 | .3", "option header"},
		{"year above text", "district,2018\na,low\nb,high\n", "", ``, "district | 2018 / a | low / b | high", "option header"},
		{"missing value first", "1,NA\n2,5\n3,6\n", "", ``, "1 | NA / 2 | 5 / 3 | 6", ""},
		{"word that recurs", "a,gone\nb,1\nc,2\nd,gone\n", "", ``, refused, "option header"},
		{"years", "land,2019,2020\nDE,1,2\n", "", ``, refused, "option header"},
		{"dates over numbers", "land,2021-01-01\nDE,1\n", "", ``, "DE | 1", ""},
		{"narrow title", "Stock,2021\n\nid,name,qty\n1,a,2\n", "", ``, "1 | a | 2", "line 3"},
		{"padded titles", "Stock,,,\nOn:,2021-01-01,,\n,,,\nid,a,b,c\n1,x,2,3\n", "", ``, "1 | x | 2 | 3", "line 4"},
		{"title of two columns", "Stock,\nid,name\n1,a\n2,b\n", "", ``, "1 | a / 2 | b", "title"},
		{"two lines", "Key,Item,\nid,name,qty\n1,a,2\n2,b,3\n", "", ``, refused, "option skip_lines to 1"},
		{"sparse and told", "a,,\n1,x,2\n", "", `"header": true`, "1 | x | 2", ""},
		{"index", ",qty\nx,gone\ny,1\nz,2\n", "", ``, "x | gone / y | 1 / z | 2", "option skip_after_header"},
		{"repeated and blank names", "id,id,,x,\n1,2,3,4,\n", "", ``, "1 | 2 | 3 | 4", ""},
	})
}

func TestClientOutput(t *testing.T) {
	const sqlcmd = "id,name\r\n--,----\r\n1,a\r\n\r\n(1 rows affected)\r\n"
	long := "word\n----\n" + strings.Repeat("abcdefghi\n", 20000) + "\n(20000 rows affected)\n"
	check(t, []reading{
		{"sqlcmd", sqlcmd, idName, ``, refused, "option skip_footer"},
		{"sqlcmd without footer", sqlcmd, idName, `"skip_footer": 1`, "1 | a", "dashes"},
		{"sqlcmd with no target", sqlcmd, "", `"skip_footer": 2`, "1 | a", "dashes"},
		{"sqlcmd padded", "id   ,name \n-----,-----\n    1,a    \n", idName, `"trim": true`, "1 | a", "dashes"},
		{"short rows", sqlcmd, idName, `"short_rows": "null"`, refused, "option skip_footer to 2"},
		{"one column", long, oneText, ``, refused, "option skip_footer to 2"},
		{"one column without footer", "word\n----\na\n\n(1 row affected)\n", oneText, `"skip_footer": 2`, "a", "dashes"},
		{"sqlplus", "\n\"WORD\"\n\"a\"\n\n1 row selected.\n\n", oneText, ``, refused, "option skip_footer to 2"},
		{"dashes as data", "city,land\n-,-\n", twoTexts, ``, "- | -", ""},
	})
}

func TestMatching(t *testing.T) {
	check(t, []reading{
		{"index", ",id,name\n0,1,a\n", idName, ``, refused, "option extra_fields"},
		{"index dropped", ",id,name\n0,1,a\n", idName, `"extra_fields": "ignore"`, "1 | a", ""},
		{"row names", "id,name\n7,1,a\n8,2,b\n", idName, ``, refused, "option fields"},
		{"row names dropped", "id,name\n7,1,a\n", idName, `"header": true, "fields": "row,id,name", "extra_fields": "ignore"`, "1 | a", ""},
		{"empty columns", "id,name,,\n1,a,,\n", idName, ``, "1 | a", ""},
		{"two for one", "id,Name,NAME\n1,a,b\n", idName, ``, refused, "two fields"},
		{"rename", "key,label\n1,a\n", idName, `"rename": {"Key": "id", "label": "NAME"}`, "1 | a", ""},
		{"rename with a slip", "id,label\n1,a\n", idName, `"rename": {"lbl": "name"}, "extra_fields": "ignore"`, `1 | \N`, "option rename"},
		{"fields", "a,1\n", idName, `"fields": ["name", "id"]`, "1 | a", ""},
		{"fields over a header", "a,b\nx,1\ny,2\n", twoTexts, `"fields": "city,land"`, refused, "option header"},
		{"columns", "a,1\n", idName, `"columns": ["name", "id"]`, "a | 1", ""},
		{"line column", "name\n\"a\nb\"\nc\n", idName, `"line_column": "id"`, `2 | a\nb / 4 | c`, ""},
		{"line column taken", "ID,x\n1,2\n", "", `"line_column": "id"`, refused, "option line_column"},
		{"partial tail", "id,name\n1,a\n2,", idName, `"partial_tail": "ignore"`, "1 | a", ""},
		{"blank key.json", `{"": 1}`, "", ``, "1", ""},
	})
}

func TestLaterFilesLineUpWithTheFirst(t *testing.T) {
	source := folder(t, ".csv", "", "ID,ID,Name\n1,2,a\n", "name;id;id\nb;3;4\n")
	if got, said := emit(t, source, "", ""); got != "1 | 2 | a / 3 | 4 | b" {
		t.Errorf("got %q, saying %q", got, said)
	}
}

func TestFaultsUnderTheRightDelimiterDoNotMakeOneColumn(t *testing.T) {
	check(t, []reading{
		{"undoubled quote", "id;note\n1;a\n2;b\n3;\"x\"y\"\n", "", `"header": true`, refused, "closing quote"},
		{"ragged", "a;b\n1;2;3\n1;2;3;4\n1;2;3;4;5\n", "", `"header": true`, refused, "extra data"},
		{"one column", "note\na;b\nc\nd\n", "", `"header": true`, "a;b / c / d", ""},
	})
}

func TestBooleanLetterAboveNumbersIsAName(t *testing.T) {
	check(t, []reading{{"temperature", "T;Cp\n5.0;0.4\n10.0;2.9\n", "", "", "5.0 | 0.4 / 10.0 | 2.9", ""}})
}

func TestLinesThatAreNoRecords(t *testing.T) {
	rows := strings.Repeat("1,a\n", 150)
	check(t, []reading{
		{"rows above a wider header", rows + "id,name,city\n2,b,c\n", idName + ", city text", ``, refused, "look like rows"},
		{"joined with no target", "id,name\n1,a\n2,b\nid,name,city\n3,c,d\n", "", ``, refused, "line 4"},
		{"joined with short rows", "id,name,city\n1,a,b\nname,id\nc,2\n", idName + ", city text", `"short_rows": "null"`, refused, "second header"},
		{"wider with a new first name", "city,land\na,b\nid,city,land\n1,c,d\n", twoTexts, `"extra_fields": "ignore"`, refused, "second header"},
		{"joined with no line end", "id,name\n1,a\n2,bid,name\n3,c\n", idName, ``, refused, "ends with the header"},
		{"escaped quote before a delimiter", "id,name\n1,\"a\\\",b\"\n", idName, ``, refused, "option escape"},
		{"ditto marks in two columns", "id,a,b\n1,x,y\n2,\",z\n3,q,\"\n", "id int, a text, b text", ``, refused, "option quote"},
		{"short last row", "name,id\na,1\nb\n", idName, ``, refused, "option short_rows"},
		{"usual names", "First Name,Town Code\nAl,Lyon\nBob,Rome\n", twoTexts, ``, "First Name | Town Code / Al | Lyon / Bob | Rome", "option header"},
		{"total.json", `{"id":3,"name":"Total"}`, idName, ``, "3 | Total", "option skip_footer to 1"},
		{"name in one column", "word\na\nword\n", oneText, ``, "a / word", "same as the header"},
		{"sum with no label", "name,id\na,1\nb,2\n,3\n", idName, ``, `1 | a / 2 | b / 3 | \N`, "option skip_footer to 1"},
		{"total above a footer", "name,id\nTotal,3\n\nend\n", idName, `"skip_footer": 1`, "3 | Total", "option skip_footer to 3"},
		{"words above a wider header", strings.Repeat("a,b\n", 150) + "name,city,land\nc,d,e\n",
			twoTexts + ", name text", ``, "d | e | c", "rows of another file"},
		{"joined with another delimiter", "city;land\na;b\ncity,land\nc,d\n", twoTexts, ``, refused, "look like rows"},
		{"another delimiter later", "city;land\n" + strings.Repeat("a;b\n", 300) + "city,land\nc,d\n", twoTexts,
			``, refused, "second header"},
		{"joined with a title", "Report\ncity,land\na,b\nReport\ncity,land\nc,d\ne,f\n", twoTexts, ``, refused,
			"comes again"},
		{"joined with dashes", "city,land\n----,----\na,b\ncity,land\n----,----\n", twoTexts, ``,
			"a | b / ---- | ----", "come again"},
		{"joined with other marks", "a_b,c\nx,y\nA B,C\nz,w\n", "a_b text, c text", ``, "x | y / z | w", "repeat the header"},
		{"sum with a label", "name,id\na,1\nb,2\nc,3\nd,4\nAll,10\n", idName, ``,
			"1 | a / 2 | b / 3 | c / 4 | d / 10 | All", "skip_footer to 1"},
		{"sum by chance", "name,id\na,1\nb,2\nc,3\n", idName, ``, "1 | a / 2 | b / 3 | c", ""},
		{"a name like a total", "name,id\nTotal Recall,1\nb,2\n", idName, ``, "1 | Total Recall / 2 | b", ""},
		{"rows with only words", "a,b,c\nx y z,,\nd,e,f\nx y z,,\n", "a text, b text, c text", ``,
			`x y z | \N | \N / d | e | f / x y z | \N | \N`, ""},
		{"title.json", "Export\nof today\n{\"id\":1}\n", idName, ``, refused, "option skip_lines to 2"},
		{"footer.json", "{\"id\":1}\n1 record\n", idName, ``, refused, "option skip_footer to 1"},
		{"web log.log", "#Version: 1.0\n1 a\n2 b\n", idName, ``, refused, `comment to "#". If blanks`},
		{"spaces with no target.txt", "1 2.5\n2 3.5\n", "", ``, "1 2.5 / 2 3.5", "whitespace"},
	})
}

func TestJSONThatIsAWholeTable(t *testing.T) {
	large := `{"data":{"rows":[` + strings.Repeat(`{"id":1},`, 20000) + `{}]}}`
	check(t, []reading{
		{"large wrapper.json", large, idName, `"extra_fields": "ignore"`, refused, `"data.rows", set option root`},
		{"by column.json", `{"id":{"0":1},"name":{"0":"a"}}`, idName, ``, refused, "records"},
		{"by row.json", `{"0":{"id":1},"1":{"id":2}}`, idName, `"extra_fields": "ignore"`, refused, "records"},
		{"lists.json", `{"id":[1,2],"name":["a","b"]}`, idName, ``, refused, "records"},
		{"arrays.json", `{"a":[1,2],"b":[3,4]}`, "a int[], b int[]", ``, "{1,2} | {3,4}", ""},
		{"split.json", `{"columns":["id"],"index":[0,1],"data":[[1],[2]]}`, idName, `"extra_fields": "ignore"`,
			refused, "records"},
		{"by key.json", `{"a":{"id":1},"b":{"id":2}}`, idName, `"extra_fields": "ignore"`, refused, "records"},
		{"named wrapper.json", `{"name":"x","data":[{"id":1,"name":"a"}]}`, idName, `"extra_fields": "ignore"`,
			`\N | x`, "option root"},
		{"with details.json", `{"id":1,"name":"x","data":[{"id":2}]}`, idName, `"extra_fields": "ignore"`, "1 | x", ""},
		{"wrapped id.json", `{"name":{"$oid":"a"}}`, "name text", ``, `{"$oid":"a"}`, "option rename"},
	})
}

func TestOnlyNearNamesAreSuggested(t *testing.T) {
	const schema = "id int, customer text, total int"
	check(t, []reading{
		{"near", "id,total,custmer\n1,2,a\n", schema, ``, refused, `(the nearest is "customer")`},
		{"far", "id,total,note\n1,2,a\n", schema, ``, refused, "Send it to a column with"},
	})
	for name, want := range map[string]string{"where": "", "filter": "", "delimeter": "delimiter", "null": "null_if", "haeder": "header"} {
		_, err := preprocess.ParseOptions(map[string]any{name: "x"})
		if _, got, _ := strings.Cut(strings.TrimSuffix(err.Error(), "?"), "did you mean "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAFoldersMarkersAreNoData(t *testing.T) {
	dir := folder(t, ".csv", "1,a\n")
	for name, content := range map[string]string{"_committed_123": `{"added":[]}`, "_SUCCESS": "{}", "_late.csv": "2,b\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, said := emit(t, dir, idName, ""); got != "2 | b / 1 | a" {
		t.Errorf("got %q, saying %q", got, said)
	}
}

func TestSpellingsWithOneMeaning(t *testing.T) {
	check(t, []reading{
		{"whole", "n\n3.0\n-0.00\n=\"007\"\n1.000\n3.5\n1.0e1\n", "n int", ``, "3 / -0 / 007 / 1.000 / 3.5 / 1.0e1", ""},
		{"whole with a comma", "n;m\n3,0;1.000,00\n", "n int, m int", `"thousands": "."`, "3 | 1000", ""},
		{"lists.tsv", "a\n[[1.0, 2], [3, null]]\n[[1], [2, 3]]\n[0:1]={1,2}\n[x]\n", "a int[]", ``,
			"{{1,2},{3,NULL}} / [[1], [2, 3]] / [0:1]={1,2} / [x]", ""},
		{"escapes.tsv", `["\ud83d\ude00\/", 'caf\xe9', "NULL"]`, "a text[]", ``, `{"😀/","café","NULL"}`, ""},
		{"documents.tsv", `[{"a":1},[2]]`, "a jsonb[]", ``, `{"{\\"a\\":1}","[2]"}`, ""},
		{"odd hex", "b\n0xABC\n", "b bytea", ``, "0xABC", "hex digits"},
		{"money", "m;n\n(1.234,50);$0,99\n", "m money, n money", `"thousands": "."`, "-1234.50 | 0.99$", ""},
		{"money unasked", "m;n\n$1,234.50;1,234\n", "m money, n money", ``, "$1,234.50 | 1,234", ""},
		{"amounts.tsv", `["12,50", 1.5]`, "m money[]", `"decimal": ","`, `{"12.50",1.5}`, ""},
		{"amounts unasked.tsv", `{"12,50"}`, "m money[]", `"delimiter": ";", "format": "csv"`, refused,
			"option decimal"},
		{"six digits", "day\n680314\n", "day date", ``, "2068-03-14", "year_pivot"},
		{"thousands too", "n;m\n1.200;0,99\n", "n numeric, m numeric", `"decimal": ","`, refused,
			`1200, also set option thousands to "."`},
		{"formulas", "n,day\n=\"1.50\",\"=\"\"25.12.2021\"\"\"\n", "n numeric, day date", ``, "1.50 | 2021-12-25", ""},
		{"digits as a count", "at\n20240305101500\n", "at date", `"epoch": "ms"`, "2611-05-23", "leave out option epoch"},
		{"no such month", "at\n20241331000000\n", "at timestamp", ``, refused, "not a date"},
	})
}
