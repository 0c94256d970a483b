package jsonread

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// oracleColumns have no type, so every value passes.
var oracleColumns = columns("a, b, a_key_longer_than_two_words")

// oracleRow is the row that encoding/json makes of a record. It has no opinion
// on keys that repeat or match loosely, nor on invalid UTF-8.
func oracleRow(record string) (row string, ok bool) {
	d := json.NewDecoder(strings.NewReader(record))
	if open, _ := d.Token(); open != json.Delim('{') || !utf8.ValidString(record) {
		return "", false
	}
	m, _ := newMapping(Config{Columns: oracleColumns})
	fields := list{"", "", ""}
	for d.More() {
		name, _ := d.Token()
		var raw json.RawMessage
		_ = d.Decode(&raw)
		i, exact := m.index.Find(name.(string))
		if i < 0 {
			continue
		}
		if !exact || fields[i] != "" {
			return "", false
		}
		var text string
		if fields[i] = string(raw); raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
			fields[i] = "<" + text + ">"
		}
		fields[i] = strings.ReplaceAll(fields[i], "\x00", "\ufffd")
		if raw[0] == '{' || raw[0] == '[' {
			fields[i] = string(appendMended(nil, raw))
		}
	}
	for i, f := range fields {
		if f == "" || f == "null" {
			fields[i] = "~"
		}
	}
	return strings.Join(fields, "|"), true
}

func checkRows(t *testing.T, got result, records list) {
	t.Helper()
	for i, record := range records {
		want, ok := oracleRow(record)
		if !ok {
			return
		}
		if i >= len(got.rows) || got.rows[i] != want || got.raw[i] != record {
			t.Fatalf("record %d, %s: want %q, got %q, %s", i, record, want, got.rows[min(i, len(got.rows)):], got.problem())
		}
	}
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	for seed := range uint64(12) {
		g := newGenerator(seed, seed%2 == 0, true)
		records := g.records(400)
		c := Config{Columns: oracleColumns, IgnoreExtra: true, ReplaceBad: true}
		input := strings.Join(records, g.pick("", "\n", "\r\n\r\n"))
		switch seed % 3 {
		case 1:
			c.Array, input = true, "["+strings.Join(records, g.spaced(","))+"]"
		case 2:
			c.Root = "x.y"
			input = `{"w":` + g.object(4) + `,"x":{"y":[` + strings.Join(records, ",") + `],"z":` + g.object(4) + "}}"
		}
		got := read(t, input, c)
		if len(got.rows) != len(records) || got.problem() != "" {
			t.Fatalf("seed %d: %d rows, %s", seed, len(got.rows), got.problem())
		}
		checkRows(t, got, records)
	}
}

func TestIntegersAgreeWithBigRat(t *testing.T) {
	g := newGenerator(1, true, false)
	for range 2000 {
		number := g.number()
		want := number
		if r, _ := new(big.Rat).SetString(number); r.IsInt() && len(new(big.Int).Abs(r.Num()).String()) <= maxIntegerDigits {
			want = r.Num().String()
		}
		if got := string(appendInteger(nil, []byte(number))); got != want {
			t.Fatalf("%s gave %s, want %s", number, got, want)
		}
	}
}

// decodeAll returns the values that encoding/json finds, and whether that was all of input.
func decodeAll(input string) (values list, clean bool) {
	d := json.NewDecoder(strings.NewReader(input))
	for {
		var raw json.RawMessage
		if err := d.Decode(&raw); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		// Unlike us, it reads 007 as three values.
		if end := int(d.InputOffset()); !bytes.ContainsAny(raw[:1], `{["`) && end < len(input) && !isBlank(input[end]) {
			return values, false
		}
		values = append(values, string(raw))
	}
}

func addSeeds(f *testing.F, add func(input string)) {
	f.Helper()
	for _, c := range allCases {
		add(c.input)
	}
	for seed := range uint64(8) {
		add(strings.Join(newGenerator(seed, seed < 6, seed > 3).records(2), "\n") + "\n")
	}
}

func FuzzReader(f *testing.F) {
	addSeeds(f, func(input string) { f.Add(input, uint16(len(input)/2)) })
	f.Fuzz(func(t *testing.T, input string, at uint16) {
		if strings.Contains(input, "\x1e") || len(input) > maxDepth/2 {
			return
		}
		cut := int(at) % (len(input) + 1)
		records, clean := decodeAll(input)
		got := readCut(t, input, Config{Columns: columns("doc text"), Whole: "doc"}, cut)
		if !slices.Equal(got.rows, records) || clean != (got.problem() == "") {
			t.Fatalf("got %q, %s; want %q, clean %t", got.rows, got.problem(), records, clean)
		}
		checkRows(t, read(t, input, Config{Columns: oracleColumns, IgnoreExtra: true, ReplaceBad: true}), records)

		// The framer has its own grammar for what it skips.
		wrapped := `{"x":` + input + `,"the rows":[]}`
		if json.Valid([]byte(input)) || !json.Valid([]byte(wrapped)) {
			values, clean := decodeAll(wrapped)
			got := readCut(t, wrapped, Config{Root: "the rows"}, cut+len(`{"x":`))
			if len(values) <= 1 && clean != (got.problem() == "") {
				t.Fatalf("as a sibling: %q, want clean %t", got.problem(), clean)
			}
		}

		typed := Config{
			Columns: columns("v int4[], a int8, b text[], doc jsonb, p date"), Rename: renames{"v.0.a": "p"},
			Array: at&1 == 0, IgnoreExtra: at&2 == 0, DropTail: at&4 == 0, ReplaceBad: at&8 == 0, MaxRecord: int(at >> 8),
		}
		if got, want := readCut(t, input, typed, cut), read(t, input, typed); !reflect.DeepEqual(got, want) {
			t.Fatalf("cut at %d:\n got %+v\nwant %+v", cut, got, want)
		}
	})
}
