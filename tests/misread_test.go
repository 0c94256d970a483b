package tests

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/tests/internal/cluster"
)

// These tests move the trait of a file in cases/ to the top, past the sample and to the very end, in each format.

const manyRows = 300 // more than detection reads

var places = map[string]int{"top": 0, "late": manyRows - 40, "end": manyRows}

// writeTable returns the path of a file with fields id and v, which has odd in one record and usual in the others.
func writeTable(t *testing.T, format, usual, odd string, at int) string {
	var content strings.Builder
	w := csv.NewWriter(&content)
	if format == "tsv" {
		w.Comma = '\t'
	}
	if format != "json" {
		_ = w.Write([]string{"id", "v"})
	}
	for id := range manyRows + 1 {
		value := usual
		if id == at {
			value = odd
		}
		if format == "json" {
			_ = json.NewEncoder(&content).Encode(map[string]any{"id": id, "v": value})
		} else {
			_ = w.Write([]string{strconv.Itoa(id), value})
		}
	}
	w.Flush()
	return writeFile(t, "table."+format, content.String())
}

// forEachPlace runs test for each place in each format. The ways to load take turns.
func forEachPlace(t *testing.T, db *session, name string, formats []string, test func(*session, loadFunc, string, int)) {
	turn := len(name)
	for _, format := range formats {
		for _, place := range slices.Sorted(maps.Keys(places)) {
			turn++
			ways[turn%len(ways)].run(t, db, name+"/"+format+"/"+place, func(db *session, load loadFunc) {
				test(db, load, format, places[place])
			})
		}
	}
}

var hintedOption = regexp.MustCompile(`option (\w+)(?: \(--[\w-]+\))? to ("[^"]*"|[\w\\]+)`)

// firstAdvice returns the options to which the first sentence that sets any gives a value.
func firstAdvice(said string) map[string]any {
	options := map[string]any{}
	for _, sentence := range regexp.MustCompile(`\.(\s|$)|, or |\n`).Split(said, -1) {
		for _, m := range hintedOption.FindAllStringSubmatch(sentence, -1) {
			options[m[1]] = strings.Trim(m[2], `"`)
		}
		if len(options) > 0 {
			break
		}
	}
	return options
}

func TestOddValueAnywhere(t *testing.T) {
	db := newDatabase(t, "SET TimeZone = 'UTC'")
	for _, c := range []struct {
		name, sqlType, usual, odd string
		options                   map[string]any
		// says is in the error or in one notice, whose advice is then followed, or else mend is given.
		says string
		mend map[string]any
		want string
	}{
		{name: "whole", sqlType: "int", usual: "10", odd: "-30.00", want: "-30"},
		{name: "whole or thousand", sqlType: "int", usual: "1", odd: "1.000", says: "1000", want: "1000"},
		{name: "list", sqlType: "text[]", usual: "{a}", odd: `['it\'s', None, "a\"b"]`, want: `{it's,NULL,"a\"b"}`},
		{name: "list of dates", sqlType: "date[]", usual: "{}", odd: `['25.12.2021']`, want: "{2021-12-25}"},
		{name: "hex", sqlType: "bytea", usual: `\x00`, odd: "0xCAFE", want: `\xcafe`},
		{name: "hex in an array", sqlType: "bytea[]", usual: `{"\\x00"}`, odd: `{0xCAFE, "0x00",NULL,0}`,
			want: `{"\\xcafe","\\x00",NULL,"\\x30"}`},
		{name: "hex in a list", sqlType: "bytea[]", usual: "{}", odd: `["0xCAFE", "a"]`, want: `{"\\xcafe","\\x61"}`},
		{name: "odd hex in an array", sqlType: "bytea[]", usual: "{}", odd: "{0xA}", says: "0x", want: `{"\\x307841"}`},
		{name: "thousands", sqlType: "numeric", usual: "950", odd: "1.200", says: "thousands",
			mend: map[string]any{"thousands": "."}, want: "1200"},
		{name: "fourteen digits", sqlType: "timestamptz", usual: "2024-01-01 00:00:00Z", odd: "20240305101500+0100",
			want: "2024-03-05 09:15:00+00"},
		{name: "seventeen digits", sqlType: "timestamp", usual: "", odd: "20240305101500123", says: "date_format",
			options: map[string]any{"empty_is_null": true}, want: "2024-03-05 10:15:00.123"},
		{name: "narrow space", sqlType: "time", usual: "10:00:00", odd: "1:05\u202fPM", want: "13:05:00"},
		{name: "money", sqlType: "money", usual: "$3", odd: "1.212,50", says: "decimal", want: "$1,212.50"},
		{name: "spaced money", sqlType: "money", usual: "3", odd: "1 212,50", says: "decimal", want: "$1,212.50"},
		{name: "amounts", sqlType: "money[]", usual: "{3}", odd: `["12,50"]`, says: "decimal", want: "{$12.50}"},
		{name: "padded whole", sqlType: "int", usual: "1", odd: " 3.0 ", says: "trim",
			mend: map[string]any{"trim": true}, want: "3"},
		{name: "percent", sqlType: "numeric", usual: "1", odd: "12.5%", says: "currency", want: "12.5"},
		{name: "boolean word", sqlType: "bool", usual: "f", odd: "oui", says: "true_values",
			mend: map[string]any{"true_values": "oui"}, want: "t"},
		{name: "abbreviation", sqlType: "timestamptz", usual: "2024-01-01 00:00:00Z", odd: "2024-03-05 10:00 IST",
			says: "time_zone", mend: map[string]any{"time_zone": "Asia/Kolkata"}, want: "2024-03-05 04:30:00+00"},
		{name: "short year", sqlType: "date", usual: "2024-01-01", odd: "14-MAR-68", says: "year_pivot",
			mend: map[string]any{"year_pivot": 1930}, want: "1968-03-14"},
		{name: "offset", sqlType: "timestamp", usual: "2024-01-01 00:00:00", odd: "2024-03-05T10:00:00+09:00",
			says: "timestamptz", want: "2024-03-05 10:00:00"},
		{name: "formula", sqlType: "text", usual: "a", odd: `="007"`, says: "formula", want: `="007"`},
	} {
		forEachPlace(t, db, c.name, []string{"csv", "tsv", "json"}, func(db *session, load loadFunc, format string, at int) {
			db.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v " + c.sqlType + ")")
			path := writeTable(db.t, format, c.usual, c.odd, at)
			said, failed := load(path, c.options)
			if !strings.Contains(said, c.says) || failed && c.says == "" {
				db.t.Fatalf("want %q, but it says: %s", c.says, said)
			}
			if failed || c.mend != nil {
				mended := firstAdvice(said)
				if c.mend != nil {
					mended = maps.Clone(c.mend)
				}
				maps.Copy(mended, c.options)
				db.exec("TRUNCATE t")
				if again, failed := load(path, mended); failed || strings.Contains(again, c.says) {
					db.t.Fatalf("following %q gives: %s", said, again)
				}
			}
			db.want(fmt.Sprint("SELECT v, (SELECT count(*) FROM t) FROM t WHERE id = ", at), fmt.Sprint(c.want, "|", manyRows+1))
		})
	}
}

// Each file has manyRows good records. Following the first advice must give those and the added ones, and no notice.
func TestOddLineAnywhere(t *testing.T) {
	db := newDatabase(t)
	for _, c := range []struct {
		name, lines, says string
		only              string // the one place that makes sense
		added             int
	}{
		{name: "repeated header", lines: "item,qty,note", says: "repeat the header"},
		{name: "marked header", lines: "\ufeff\"Item\",\"Qty\",\"Note\"", says: "repeat the header"},
		{name: "other header", lines: "note,qty,item\nx,1,y", says: "second header", added: -1},
		{name: "wider header", lines: "item,qty,note,more\nx,1,y,z", says: "second header", added: -1},
		{name: "quoted line", lines: `"x,1,y"`, says: "in quotes", added: -1, only: "late"},
		{name: "null marker", lines: `x,1,\N`, says: "null_if", added: 1},
		{name: "ditto marks", lines: "x,1,\"\ny,2,\"", says: "quote", added: 2},
		{name: "escaped quote", lines: `x,1,"3\""`, says: "escape", added: 1},
		{name: "comment", lines: "# checked", says: "option comment"},
		{name: "units", lines: "label,[kg],text\n\n-,net,-", says: "skip_after_header", only: "top"},
		{name: "total", lines: "Grand total,300,", says: "skip_footer", only: "end"},
		{name: "wide comment", lines: "# checked,1,ok", says: "option comment"},
		{name: "opening total", lines: "Total,300,", says: "skip_after_header", only: "top"},
		{name: "total and average", lines: "Total (all),300,\nAverage,1,", says: "skip_footer", only: "end"},
		{name: "remark", lines: "Total,300,\n,,\nPrinted on 1 May,,", says: "skip_footer", only: "end"},
		{name: "count", lines: "\n300 records\nEnd of report\n", says: "skip_footer", only: "end"},
	} {
		forEachPlace(t, db, c.name, []string{"csv", "tsv"}, func(db *session, load loadFunc, format string, at int) {
			if c.only != "" && places[c.only] != at {
				return
			}
			db.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (item text, qty int, note text)")
			const row = "bolt,1,fine\n"
			content := "item,qty,note\n" + strings.Repeat(row, at) + c.lines + "\n" + strings.Repeat(row, manyRows-at)
			if format == "tsv" {
				content = strings.ReplaceAll(content, ",", "\t")
			}
			path := writeFile(db.t, "lines."+format, content)
			said, failed := load(path, nil)
			if !strings.Contains(said, c.says) || c.added < 0 && !failed {
				db.t.Fatalf("want %q, but it says: %s", c.says, said)
			}
			if c.added < 0 {
				db.want("TABLE t")
				return
			}
			mended := firstAdvice(said)
			switch c.says { // these hints spell their values in words
			case "escape":
				mended = map[string]any{"escape": `\`}
			case "null_if":
				mended = map[string]any{"null_if": `\N`}
			case "quote":
				mended = map[string]any{"quote": ""}
			}
			if len(mended) > 0 {
				db.exec("TRUNCATE t")
				if again, failed := load(path, mended); failed || strings.Contains(again, c.says) {
					db.t.Fatalf("following %q gives: %s", said, again)
				}
			}
			db.want("SELECT count(*) FILTER (WHERE item = 'bolt'), count(*) FROM t", fmt.Sprint(manyRows, "|", manyRows+c.added))
		})
	}
}

// Leaving out every row mends nothing.
func TestRowsAreNoFooter(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (ok bool, n int)")
	for content, want := range map[string]string{"ok,n\nt,1\nja,2\nnein,3\n": "true_values", "n,ok\nabc,t\n": "integer"} {
		path := writeFile(t, "few.csv", content)
		forEachWay(t, db, want, func(db *session, load loadFunc) {
			if said, failed := load(path, nil); !failed || !strings.Contains(said, want) || strings.Contains(said, "footer") {
				db.t.Errorf("it says: %s", said)
			}
		})
	}
}

// WIN1252 has no byte 0x81.
func TestEncodingErrorsShowTheFilesOwnByte(t *testing.T) {
	db, path := newDatabase(t, itemsTable), writeFile(t, "old.csv", "id,note\n1,a\x81\n")
	for _, options := range []map[string]any{nil, {"encoding": "WIN1252"}} {
		said, failed := saidBySQL(db, path, options, 0)
		if !failed || !strings.Contains(said, "byte 0x81") || options == nil && strings.Contains(said, "WIN1252") {
			t.Errorf("%v: it says %s", options, said)
		}
	}
}

func TestClientCreatesWithTheNoticesOfDescribe(t *testing.T) {
	s := newDatabase(t)
	s.startClient("--create", "-").feed("id,share\n1,12.5%\n2,8%\n").want(0, "option currency")
	s.exec("DROP TABLE t")
	s.startClient("--create", "-").feed(`{"n": 2, "data": [{"id": 1}, {"id": 2}]}`).want(0, "option root")
	s.exec("DROP TABLE t")
	s.startClient("--create", "-").feed("id, id\n1,2\n").want(0)
	s.want("SELECT id, id_ FROM t", "1|2")
}

func TestADoubtIsToldOnceForAllChunks(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id int, v text)")
	path := writeTable(t, "csv", `="1"`, "a", 0)
	forEachWay(t, db, "formula", func(db *session, load loadFunc) {
		if said, failed := load(path, nil); failed || strings.Count(said, "formula") != 1 {
			db.t.Errorf("it says: %s", said)
		}
	})
}

// A tolerant load sends rows to the server in further ways, and each must have the new spelling.
func TestOddValuesBesideBadRows(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (n int CHECK (n > 0), at time, name varchar(2), spot point)")
	path := writeFile(t, "odd.csv", "n,at,name\n1.0,1\u202fPM,\"a   \"\n-2.0,,b\n3.0,,long\nx,,c\n5.0,,d\n")
	for _, load := range []loader{loadBySQL, loadByClient} {
		db.exec("TRUNCATE t")
		if r := load(db, path, nil, args{"max_errors": "5"}); r.err != nil || r.Rejected != 3 {
			t.Fatalf("got %+v", r)
		}
		db.want("SELECT n, at FROM t ORDER BY n", "1|13:00:00", "5|<null>")
	}
}

func TestCopyCompatibleTakesNoNewSpelling(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (b bytea, m money, n int, a text[])")
	const options = `{"copy_compatible": true, "format": "csv", "header": true}`
	db.mustLoad("t", writeFile(t, "a.csv", "b,m,n,a\n0x00,\"12,50\",1,{}\n"), options, 0)
	db.want("TABLE t", `\x30783030|$1,250.00|1|{}`)
	for _, record := range []string{",,3.0,", ",,,[]", "b,m,n,a"} {
		wantError(t, db.load("t", writeFile(t, "b.csv", "b,m,n,a\n"+record+"\n"), options, 0), "22P02")
	}
}

func TestMoneyUnderADecimalComma(t *testing.T) {
	own, err := cluster.Start(cluster.Config{Language: "de_DE"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(own.Stop)
	db := connectTo(t, own, "postgres")
	db.exec("CREATE EXTENSION pgchute CASCADE; SET lc_monetary = 'de_DE.UTF-8'; CREATE TABLE t (id int, price money)")
	write := func(name, content string) string {
		path, err := own.WriteFile(name, []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	points, commas := write("a.csv", "id;price\n1;1,212.50\n"), write("b.csv", "id;price\n2;1.212,50\n")
	hint := wantError(t, db.load("t", points, "{}", 0), "22P02").Hint
	options, _ := json.Marshal(firstAdvice(hint))
	db.mustLoad("t", points, string(options), 2)
	db.mustLoad("t", commas, "{}", 0)
	db.mustLoad("t", commas, `{"thousands": "."}`, 0)
	db.exec(`SELECT pgchute.attach('a', $1, '{"thousands": "."}', template => 't')`, commas)
	db.want("SELECT price::numeric, count(*) FROM (TABLE t UNION ALL TABLE a) both_ways GROUP BY 1", "1212.50|4")
}

// The trait of each file lies past the first batch, and is far from whatever else bears on it.
func TestDoubtsFarDownAFile(t *testing.T) {
	db := newDatabase(t)
	far := func(row string) string { return strings.Repeat(row, 300_000/len(row)) }
	for _, c := range []struct{ name, columns, content, says string }{
		{"a.csv", "a numeric, b text", "a;b\n1.250;x\n" + far(";some words\n") + ";0,99\n", `line 2: column "a" has a number`},
		{"b.csv", "a numeric, b text", "a;b\n" + far("1.250;some words\n"), ""},
		{"c.csv", "a numeric, b text", "a,b\n5,x\n1.125,x\n", ""},
		{"d.tsv", "a int, b text", "a\tb\n" + far("1\tsome words\n") + "2\tx\\ty\n", "option format to text"},
		{"e.tsv", "a int, b text", "a\tb\n1\tC:\\temp\n2\tC:\\Users\n", ""},
		{"f.csv", "code text, name text", "code,name\n" + far("x,some words\n") + "code,title\nx,y\n", "two names"},
		{"g.csv", "code text, name text", "code,name\n" + far("x,some words\n") + "key,name\nx,y\n", "two names"},
		{"h.csv", "a text, b text, c text", "a,b,c\n" + far("x,some,words\n") + "z,c,b\nx,y,z\n", "second header"},
		{"i.csv", "a text, n int", "a,n\n" + far("North Coast,1\n") + "Subtotal,9\n" + far("South Coast,1\n"), "subtotal"},
		{"j.csv", "a text, n int", "a,n\nEast,1\nEast,2\nEast Total,3\nWest,1\nWest,1\n", "line 4: this record looks"},
		{"k.csv", "i int, a text, n int", "i,a,n\n1,x,1\n,Total for May,1\n2,y,1\n3,z,7\n", "subtotal"},
		{"l.csv", "a text, n int", "a,n\nShell,1\nTotal Wine,2\nSummer,3\nBP,1\n", ""},
		{"n.csv", "a text, n int", "a,n\nEast,1\nGrand Total:,1\nWest,1\nNorth,7\n", "subtotal"},
		{"m.ndjson", "a text, n int", `{"a": "x", "n": 1} {"a": "Sub-total", "n": 1} {"a": "y", "n": 5}`, "subtotal"},
	} {
		db.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (" + c.columns + ")")
		said, _ := saidBySQL(db, writeFile(t, c.name, c.content), nil, 0)
		if !strings.Contains(said, c.says) || c.says == "" && strings.Contains(said, c.name) {
			t.Errorf("%s: want %q, but it says: %s", c.name, c.says, said)
		}
	}
}

func TestHexInAJSONArray(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (v bytea[])")
	db.mustLoad("t", writeFile(t, "a.ndjson", `{"v": ["0xCAFE", null, "\\x00"]}`), "{}", 0)
	db.want("TABLE t", `{"\\xcafe",NULL,"\\x00"}`)
}

func TestAHeaderOrAQuotedRowIsNoLineOfUnits(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (a text, b text, c text)")
	for second, want := range map[string]string{
		"a,b,c": "repeat the header", "b,a,c": "second header", `"1,x,y"`: "each line in one cell",
	} {
		said, _ := saidBySQL(db, writeFile(t, "a.csv", "a,b,c\n"+second+"\n1,x,y\n2,x,y\n3,x,y\n"), nil, 0)
		if !strings.Contains(said, want) || strings.Contains(said, "skip_after_header") {
			t.Errorf("%s: it says %s", second, said)
		}
	}
}
