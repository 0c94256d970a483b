package jsonread

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

type readCase struct {
	name    string
	columns string
	config  Config
	input   string
	rows    []string
	skipped int64
	fault   []string // parts of the fault's text
}

type list = []string
type renames = map[string]string

var (
	array   = Config{Array: true}
	extra   = Config{IgnoreExtra: true}
	replace = Config{ReplaceBad: true}
	tail    = Config{DropTail: true}
	whole   = Config{Whole: "doc"}
)

var framingCases = []readCase{
	{name: "empty", columns: "a"},
	{name: "only blanks", columns: "a", input: " \r\n\t\n"},
	{name: "lines", columns: "a", input: "{\"a\":1}\n{\"a\":2}", rows: list{"1", "2"}},
	{name: "mixed line ends", columns: "a", input: "{\"a\":1}\r\n\r\n{\"a\":2}\r{}\n\nx", rows: list{"1", "2", "~"}, fault: list{"line 6:"}},
	{name: "concatenated", columns: "a", input: `{"a":1}{"a":2} {"a":3}`, rows: list{"1", "2", "3"}},
	{name: "pretty", columns: "a, b", input: "{\n  \"a\" : 1 ,\n  \"b\" : 2\n}\n{\n  \"a\" :  3 ,\n  \"b\" : 4\n}\n", rows: list{"1|2", "3|4"}},
	{name: "sequence", columns: "a", input: "\x1e{\"a\":1}\n\x1e{\"a\":2}\n", rows: list{"1", "2"}},
	{name: "comma between lines", columns: "a", input: "{},\n{}", rows: list{"~"}, fault: list{"line 1:", "only within an array"}},
	{name: "array", columns: "a", config: array, input: "[\n{\"a\":\"a },{ b\"} ,\n{\"a\":\"]\"}\n]\n", rows: list{"<a },{ b>", "<]>"}},
	{name: "several arrays", columns: "a", config: array, input: `[{"a":1}][] [{"a":2}]`, rows: list{"1", "2"}},
	{name: "array then object", columns: "a", config: array, input: "[{}]\n{}", rows: list{"~"}, fault: list{"line 2:", "expected an array"}},
	{name: "array with trailing comma", columns: "a", config: array, input: `[{},]`, rows: list{"~"}, fault: list{`expected a value, found "]"`}},
	{name: "array without comma", columns: "a", config: array, input: `[{} {}]`, rows: list{"~"}, fault: list{`expected "," or "]"`}},
	{name: "array left open", columns: "a", config: array, input: `[{},{}`, rows: list{"~", "~"}, fault: list{"22P04", "closed", "option partial_tail"}},
	{name: "array of scalars", columns: "doc jsonb", config: Config{Array: true, Whole: "doc"}, input: `[12,"x",null,[3],45]`, rows: list{"12", `"x"`, "null", "[3]", "45"}},
	{name: "top-level scalars", columns: "doc jsonb", config: whole, input: "12 true\n\"x\"[1]-3.5", rows: list{"12", "true", `"x"`, "[1]", "-3.5"}},
	{name: "leading zeros are not records", columns: "doc jsonb", config: whole, input: "007\n", fault: list{"white space"}},
	{name: "scalar record", columns: "a", input: "{}\n5\n", rows: list{"~"}, fault: list{"line 2:", "a number", "option json_column"}},
	{name: "array record", columns: "a", input: "[{}]", fault: list{"an array", "option json_column"}},

	{name: "root", columns: "a", config: Config{Root: "d.rows"}, rows: list{"1", "2", "3"},
		input: `{"n":-1.5e3,"rows":[0],"d":{"s":"\u00e9\"]","rows":[{"a":1},{"a":2}],"z":[true,{"rows":null}]},"e":{}} {"d":{"r\u006fws":[{"a":3}]}}`},
	{name: "root with a dotted key", columns: "a", config: Config{Root: "d.rows"}, input: `{"d.r":[{}],"d.rows":[{"a":1}]}`, rows: list{"1"}},
	{name: "root with an index", columns: "a", config: Config{Root: "2", Array: true}, input: `[{"page":1},123,[{"a":1}],[{"a":2}]]`, rows: list{"1"}},
	{name: "root missing", columns: "a", config: Config{Root: "d"}, input: "{\"d\":[]}\n{\"e\":[]}", fault: list{"line 2:", `"d" is not in`, "option root"}},
	{name: "root in a scalar", columns: "a", config: Config{Root: "d"}, input: `"d"`, fault: list{`"d" is not in`}},
	{name: "root through an array", columns: "a", config: Config{Root: "d"}, input: `[{"d":[]}]`,
		fault: list{"one element of an array"}},
	{name: "root null", columns: "a", config: Config{Root: "d"}, input: `{"d":null}`, fault: list{"leads to null"}},
	{name: "root twice", columns: "a", config: Config{Root: "d"}, input: `{"d":[],"d":[]}`, fault: list{"twice"}},
	{name: "bad sibling", columns: "a", config: Config{Root: "d"}, input: "{\"d\":[{}],\n\"e\":[01]}", rows: list{"~"}, fault: list{"line 2:", `found "1"`}},
	{name: "bad escape in sibling", columns: "a", config: Config{Root: "d"}, input: `{"e":"\u12,4","d":[]}`, fault: list{"hexadecimal"}},
	{name: "root suggested", columns: "a", input: `{"errors":[{}],"data":{"items":[{"a":1}]}}`, fault: list{"42703", `"data.items", set option root`}},

	{name: "truncated", columns: "a", input: "{}\n{\"a\":\n\"x", rows: list{"~"}, fault: list{"22P04 line 2:", "option partial_tail"}},
	{name: "unclosed line", columns: "a", input: "{\"a\":1\n{\"a\":2}\n", fault: list{"line 2:", "starts on line 1"}},
	{name: "tail dropped", columns: "a", config: tail, input: "{}\n{\"b\":1,\"a\":\"\\u00", rows: list{"~"}, skipped: 1},
	{name: "tail with a line end dropped", columns: "a", config: tail, input: "{}\n{\"a\":\"x\r\n", rows: list{"~"}, skipped: 1},
	{name: "whole tail kept", columns: "a", config: tail, input: `{"a":1}`, rows: list{"1"}},
	{name: "wrong tail is an error", columns: "a", config: tail, input: `{"a":x`, fault: list{`found "x"`}},
	{name: "cut line before the tail", columns: "a", config: tail, input: "{\"a\":\"x\n{}\n", fault: list{"line 1:", `found "\n"`}},
	{name: "array tail dropped", columns: "doc", config: Config{Array: true, DropTail: true, Whole: "doc"}, input: `[1,2`, rows: list{"1"}, skipped: 1},
	{name: "array tail between records", columns: "a", config: Config{Array: true, DropTail: true}, input: `[{},`, rows: list{"~"}},

	{name: "record at the limit", columns: "a", config: Config{MaxRecord: 8}, input: "{\"a\":12}\n{\"a\":123}\n", rows: list{"12"}, fault: list{"54000 line 2:", "option max_record", "option root"}},
	{name: "siblings have no limit", columns: "a", config: Config{MaxRecord: 2, Root: "rows"}, input: `{"other":"long enough","rows":[{}]}`, rows: list{"~"}},
}

var keyCases = []readCase{
	{name: "missing and late", columns: "id, label, qty", input: `{"id":1}{"label":"b","id":2}{"id":3,"label":null}{"qty":9,"id":4}`, rows: list{"1|~|~", "2|<b>|~", "3|~|~", "4|~|9"}},
	{name: "loose and escaped", columns: "user_id, é", input: `{"UserID":1,"\u00e9":2}`, rows: list{"1|2"}},
	{name: "keys that share a long start", columns: "a_long_column_name_1, a_long_column_name_2", input: `{"a_long_column_name_1":1} {"a_long_column_name_2":2}`, rows: list{"1|~", "~|2"}},
	{name: "unknown", columns: "a", input: "{\"a\":1,\n\"b\":2}", fault: list{"42703 line 2:", `key "b"`, "option extra_fields", "option rename", "option json_column"}},
	{name: "unknown dropped", columns: "a", config: extra, input: `{"b":"\u0000","a":1,"b":[]}`, rows: list{"1"}},
	{name: "ignored column", columns: "id", config: Config{Ignore: list{"ID", "total"}}, input: `{"Total":1,"ID":2,"id":3}`, rows: list{"3"}},
	{name: "duplicate", columns: "a", config: extra, input: `{"a":null,"a":2}`, fault: list{`duplicate key "a"`}},
	{name: "two loose keys", columns: "id", config: extra, input: `{"ID":1,"Id":2}`, fault: list{`"ID" and "Id"`}},
	{name: "loose beside exact", columns: "id", input: `{"ID":1,"id":2}`, fault: list{`key "ID" matches no column`}},
	{name: "exact wins in any order", columns: "id", config: extra, input: `{"ID":"\u0000","Id":2,"id":3}{"id":4,"ID":5}`, rows: list{"3", "4"}},
	{name: "rename swaps", columns: "a, b", config: Config{Rename: renames{"a": "b", "b": "a"}}, input: `{"a":1,"b":2}`, rows: list{"2|1"}},
	{name: "rename paths", columns: "x, y, u jsonb", config: Config{Rename: renames{"u.id": "x", "v.1.k.l": "y"}},
		input: `{"u":{"z":0,"id":1},"v":[{"k":{"l":0}},{"k.l":"a\tb"}]}{"u.id":2,"v":null}{"v":{"1":{"k":3}}}`,
		rows:  list{"1|<a\tb>|{\"z\":0,\"id\":1}", "2|~|~", "~|~|~"}},
	{name: "path and dotted key", columns: "x", config: Config{Rename: renames{"u.id": "x"}}, input: `{"u":{"id":1},"u.id":2}`, fault: list{`duplicate key "u.id"`}},
	{name: "path and plain key", columns: "id", config: Config{Rename: renames{"u.id": "id"}}, input: `{"id":1,"u":{"id":2}}`, fault: list{`"id" and "u.id"`}},
	{name: "rename to an ignored column", columns: "a", config: Config{Ignore: list{"g"}, Rename: renames{"a": "g"}}, input: `{"a":1}`, rows: list{"~"}},
	{name: "rename to nothing", columns: "a", config: Config{Rename: renames{"a": "g"}}, fault: list{"42703", "option rename"}},
	{name: "whole", columns: "id, doc jsonb", config: whole, input: `{"doc":1, "id":2, "x":3} 4`, rows: list{`2|{"doc":1, "id":2, "x":3}`, "~|4"}},
	{name: "whole is no column", columns: "a", config: whole, fault: list{"42703", "option json_column"}},
	{name: "whole is renamed to", columns: "doc", config: Config{Whole: "doc", Rename: renames{"a": "doc"}}, fault: list{"22023"}},
}

// value is a case of one value for one column.
func value(typeName string, c Config, text, want string) readCase {
	return readCase{name: typeName + " " + text, columns: "v " + typeName, config: c, input: `{"v":` + text + "}\n", rows: list{want}}
}

func refused(typeName, text string, fault ...string) readCase {
	c := value(typeName, Config{}, text, "")
	c.rows, c.fault = nil, append(fault, "line 1")
	return c
}

var valueCases = []readCase{
	value("numeric", Config{}, "0.12345678901234567890123", "0.12345678901234567890123"),
	value("numeric", Config{}, "-1.10E+400", "-1.10E+400"),
	value("bool", Config{}, "false", "false"),
	value("text", Config{}, `"\"\\\/\b\f\n\r\t\u00E9\ud83d\ude00 é"`, "<\"\\/\b\f\n\r\té😀 é>"),
	value("text", Config{}, `"\\u0000"`, `<\u0000>`),
	value("text", Config{}, "\"\xff\"", "<\xff>"),
	value("text", Config{}, `{"a": "\u0000"}`, `{"a": "\u0000"}`),
	value("public.vector", Config{}, "[1, 2.50]", "[1, 2.50]"),
	value("jsonb", Config{}, `"a\n"`, `"a\n"`),
	value("jsonb", Config{}, "null", "~"),
	value("jsonb", Config{}, `{"n": 1.10,"s":"\\u0000\ud83d\ude00"}`, `{"n": 1.10,"s":"\\u0000\ud83d\ude00"}`),
	value("json", Config{}, `["\u0000"]`, `["\u0000"]`),
	value("text", replace, `"a\u0000\ud800\u0041\udc00\ud800"`, "<a\ufffd\ufffdA\ufffd\ufffd>"),
	value("jsonb", replace, `{"\u0000":"\ud800\ud800\udc00"}`, `{"\ufffd":"\ufffd\ud800\udc00"}`),
	value("jsonb[]", replace, `["\u0000"]`, `{"\"\\ufffd\""}`),
	refused("text", `"a\u0000"`, "22P05", `column "v"`, `escape \u0000`, "option bad_bytes"),
	refused("jsonb", `{"s":"\\\u0000"}`, `escape \u0000`),
	refused("text[]", `["\u0000"]`, `escape \u0000`),
	refused("text", `"\ud800\u0041"`, `escape \ud800`),
	refused("json", `"\uDC00"`, `escape \uDC00`),

	value("int4", Config{}, "5.0", "5"),
	value("int8", Config{}, "-9.223372036854775808e18", "-9223372036854775808"),
	value("int4", Config{}, "1200e-2", "12"),
	value("int4", Config{}, "0.0050e3", "5"),
	value("int4", Config{}, "-0.0e99999999999999999999", "0"),
	value("int4", Config{}, "5.5", "5.5"),
	value("int4", Config{}, "1e99999999999999999999", "1e99999999999999999999"),
	value("int4", Config{}, `"5.0"`, "<5.0>"),

	value("text[]", Config{}, `["a,b", "q\"t","b\\s","NULL",null,"","\n",1,{"k":[]}]`, `{"a,b","q\"t","b\\s","NULL",NULL,"","`+"\n"+`",1,"{\"k\":[]}"}`),
	value("int4[]", Config{}, "[ ]", "{}"),
	value("int4[]", Config{}, "[[1,2.0] , [null,4e1]]", "{{1,2},{NULL,40}}"),
	value("int4[]", Config{}, "[[[[[[1]]]]]]", "{{{{{{1}}}}}}"),
	value("int4[]", Config{}, `"{1,2}"`, "<{1,2}>"),
	value("box[]", Config{}, `["(1,1),(0,0)",null]`, `{"(1,1),(0,0)";NULL}`),
	value("jsonb[]", Config{}, `["s",1,[1, 2],null]`, `{"\"s\"","1","[1, 2]",NULL}`),
	refused("int4[]", "{}", "22P02", "an object"),
	refused("int4[]", "[[]]", "empty list"),
	refused("int4[]", "[[1],[2,3]]", "different lengths"),
	refused("int4[]", "[[1],[[2]]]", "mixes"),
	refused("int4[]", "[null,[1]]", "mixes"),
	refused("int4[]", "[[[[[[[1]]]]]]]", "6 dimensions"),
	refused("date", "[2020,1,2]", "an array"),
	refused("bytea", "[1,2]", "an array"),
	refused("int4multirange", "{}", "an object"),
	refused("int4multirange[]", "[{}]", "an object"),

	refused("", "-01.5", "invalid JSON"),
	refused("", "1.", "a digit"),
	refused("", "1e+", "a digit"),
	refused("", "+1", "a value"),
	refused("", "-Infinity", "no NaN"),
	refused("", "nul", "expected null"),
	refused("", "[null\x00junk]", `found "\x00"`),
	refused("", `"\u12,4"`, "hexadecimal"),
	refused("", `"\x41"`, "backslash"),
	refused("", "\"a\tb\"", "control character"),
	refused("", "\u00a01", "byte 0xC2"),
	refused("", `1,`, "a key"),
	refused("", `{"a" 1}`, `":"`),
	refused("", `[1}`, `"," or "]"`),
}

var allCases = slices.Concat(framingCases, keyCases, valueCases)

func (c readCase) fullConfig() Config {
	c.config.Columns = columns(c.columns)
	return c.config
}

func TestRead(t *testing.T) {
	for _, c := range allCases {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, c.input, c.fullConfig())
			if !slices.Equal(got.rows, c.rows) || got.skipped != c.skipped {
				t.Errorf("got %q and %d skipped, want %q and %d", got.rows, got.skipped, c.rows, c.skipped)
			}
			if c.fault == nil && got.problem() != "" {
				t.Error(got.problem())
			}
			for _, part := range c.fault {
				if !strings.Contains(got.problem(), part) {
					t.Errorf("fault lacks %q: %s", part, got.problem())
				}
			}
		})
	}
}

func TestBufferEdges(t *testing.T) {
	for _, c := range allCases {
		want := read(t, c.input, c.fullConfig())
		for cut := range len(c.input) + 1 {
			if got := readCut(t, c.input, c.fullConfig(), cut); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, cut at %d:\n got %+v\nwant %+v", c.name, cut, got, want)
			}
		}
	}
}

func TestEveryTruncationFails(t *testing.T) {
	input := `{"n":12,"d":[{"a":"x\u00e9"},{"a":[true,1.5e3]}],"e":"z"}`
	for end := 1; end < len(input); end++ {
		for _, c := range []Config{{Columns: columns("a"), Root: "d"}, {Columns: columns("n, d, e")}} {
			if got := read(t, input[:end], c); !strings.Contains(got.problem(), "truncated") {
				t.Errorf("%s gave %+v", input[:end], got)
			}
			c.DropTail = true
			if got := read(t, input[:end], c); got.problem() != "" {
				t.Errorf("%s gave %+v", input[:end], got)
			}
		}
	}
}

func TestRowsKeepSourceAndLine(t *testing.T) {
	got := drain(t, NewReader(strings.NewReader(" {\"a\":\r\n1}\r\n\r\n{} \n"), 40, Config{Columns: columns("a")}))
	if !slices.Equal(got.raw, list{"{\"a\":\r\n1}", "{}"}) || !slices.Equal(got.lines, []int64{40, 43}) {
		t.Errorf("got %+v", got)
	}
}

func TestCleanOnlyForValidUTF8(t *testing.T) {
	for input, want := range map[string]bool{`{"a":"é"}`: true, "{\"a\":\"\xc3\"}": false} {
		var b batch.Batch
		if err := NewReader(strings.NewReader(input), 1, Config{Columns: columns("a")}).Read(&b); err != nil || b.Clean != want {
			t.Errorf("%q: clean is %t, error %v", input, b.Clean, err)
		}
	}
}

func TestReadErrorIsNotADroppedTail(t *testing.T) {
	src := io.MultiReader(strings.NewReader(`{"a":1}{"a"`), iotest.ErrReader(errors.New("disk on fire")))
	got := drain(t, NewReader(src, 1, Config{Columns: columns("a"), DropTail: true}))
	if !slices.Equal(got.rows, list{"1"}) || !strings.Contains(got.problem(), "disk on fire") {
		t.Errorf("got %+v", got)
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, want := range map[int]string{maxDepth: "", maxDepth + 1: "54000"} {
		input := `{"d":[],"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
		for _, root := range (list{"", "d"}) {
			if got := read(t, input, Config{Columns: columns("a, d"), Root: root}); got.fault.Code != want {
				t.Errorf("depth %d, root %q: %s", depth, root, got.problem())
			}
		}
	}
}

func TestLargeInputNeedsLittleMemory(t *testing.T) {
	const n = 1 << 20
	long := strings.Repeat(`ab\"`, n)
	var manyKeys strings.Builder
	for i := range n / 8 {
		fmt.Fprintf(&manyKeys, `{"k%d":1}`, i)
	}
	for name, c := range map[string]struct {
		config Config
		input  string
		rows   int
		fault  bool
	}{
		"one-line array": {Config{Array: true, Columns: columns("a")}, "[" + strings.Repeat(`{"a":1},`, n) + "{}]", n + 1, false},
		"huge siblings":  {Config{Root: "d"}, `{"x":{"` + long + `":"` + long + `"},"d":[{}],"y":[` + strings.Repeat("123,", n) + "0]}", 1, false},
		"many columns":   {Config{Columns: make([]batch.Column, 50)}, strings.Repeat("{}", n/2), n / 2, false},
		"distinct keys":  {extra, manyKeys.String(), n / 8, false},
		"unclosed quote": {Config{MaxRecord: batch.Size}, `{"a":"` + long, 0, true},
	} {
		r, rows := newReader(strings.NewReader(c.input), 1, c.config), 0
		var b batch.Batch
		for b.Fault == nil && r.Read(&b) == nil {
			rows += len(b.Rows)
			if cap(b.Data) > 4*batch.Size || len(b.Fields) > 2*maxBatchFields || len(r.binder.keys) > maxCachedKeys {
				t.Fatalf("%s: holding %d bytes, %d fields and %d keys", name, cap(b.Data), len(b.Fields), len(r.binder.keys))
			}
		}
		if rows != c.rows || (b.Fault != nil) != c.fault {
			t.Errorf("%s: %d rows, fault %v", name, rows, b.Fault)
		}
	}
}

func TestHugeRecordAmongSmallOnes(t *testing.T) {
	const small = 2 * maxBatchFields
	long := strings.Repeat("x", 20*batch.Size)
	got := read(t, "{}\n{\"a\":\""+long+"\\n\"}\n"+strings.Repeat("{\"a\":\"\\t\"}\n", small)+"?", Config{Columns: columns("a")})
	if len(got.rows) != small+2 || got.rows[1] != "<"+long+"\n>" || got.fault.Line != small+3 {
		t.Fatalf("%d rows, %s", len(got.rows), got.problem())
	}
	for i := 2; i < len(got.rows); i++ {
		if got.rows[i] != "<\t>" || got.lines[i] != int64(i+1) {
			t.Fatalf("row %d is %q on line %d", i, got.rows[i], got.lines[i])
		}
	}
}
