package normalize

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// In these tests a field is written as its value, after a prefix for any kind but Bare.
const (
	null   = "<null>"
	quoted = "<quoted>"
	typed  = "<typed>"
)

// makeBatch returns a batch with one line for each row, from line 1.
func makeBatch(rows ...[]string) *batch.Batch {
	b := &batch.Batch{Line: 1}
	for _, fields := range rows {
		row := batch.Row{Start: uint32(len(b.Data)), First: uint32(len(b.Fields)), Count: uint32(len(fields))}
		for _, value := range fields {
			kind := batch.Bare
			for prefix, k := range map[string]batch.Kind{null: batch.Null, quoted: batch.Quoted, typed: batch.Typed} {
				if strings.HasPrefix(value, prefix) && kind == batch.Bare {
					value, kind = value[len(prefix):], k
				}
			}
			f := b.Adopt(append(b.Data, value...), kind)
			b.Fields, b.Data = append(b.Fields, f), append(b.Data, '|')
		}
		row.End = uint32(len(b.Data))
		b.Rows, b.Data = append(b.Rows, row), append(b.Data, '\n')
	}
	return b
}

// typeNamed returns a built-in type. As in pg_type, _date is an array of date.
func typeNamed(name string) pgtype.Type {
	t := pgtype.Type{Name: name}
	if elem, ok := strings.CutPrefix(name, "_"); ok {
		t.Elem = &pgtype.Type{Name: elem}
	}
	return t
}

// makeColumns returns columns named a, b, c and so on.
func makeColumns(types ...string) (columns []batch.Column) {
	for i, name := range types {
		columns = append(columns, batch.Column{Name: string(rune('a' + i)), Field: i, Type: typeNamed(name)})
	}
	return columns
}

// apply normalizes one value, and checks what must hold for any.
func apply(t *testing.T, rules Rules, typeName, value string) (string, *fault.Error) {
	t.Helper()
	b := makeBatch([]string{value})
	raw, before := slices.Clone(b.Data), b.Fields[0]
	New(rules, makeColumns(typeName)).Apply(b)
	if !bytes.HasPrefix(b.Data, raw) {
		t.Fatalf("%q: the raw input was changed", value)
	}
	if err := b.Fault; err != nil {
		if len(b.Rows) != 0 || err.Line != 1 || err.Column != "a" ||
			!rules.Trim && !rules.ReplaceBad && err.Value != fault.Show(b.Value(before)) {
			t.Fatalf("%q: %d rows are left after %v", value, len(b.Rows), err)
		}
		return "", err
	}
	if b.Fields[0].Kind == batch.Null {
		return null, nil
	}
	return string(b.Value(b.Fields[0])), nil
}

// same as a wanted value says that the value must be left alone.
const same = "<same>"

// expect checks pairs of a value and its result. A result of "!words" is a fault that holds the words.
func expect(t *testing.T, rules Rules, typeName string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		value, want := pair[0], pair[1]
		if want == same {
			want = strings.TrimPrefix(strings.TrimPrefix(value, quoted), typed)
		}
		got, err := apply(t, rules, typeName, value)
		words, wantFault := strings.CutPrefix(want, "!")
		switch {
		case err != nil && (!wantFault || !strings.Contains(err.Code+" "+err.Message+" "+err.Hint, words)):
			t.Errorf("%s %q: got %v (%s), want %q", typeName, value, err, err.Hint, want)
		case err == nil && got != want:
			t.Errorf("%s %q: got %q, want %q", typeName, value, got, want)
		}
	}
}

func TestNulls(t *testing.T) {
	na := []string{"NA", "-999"}
	expect(t, Rules{}, "text", "NA", same, " a ", same, quoted, same, null, null)
	expect(t, Rules{NullIf: na}, "text", "NA", null, quoted+"NA", same, "na", same, " NA", same)
	expect(t, Rules{NullIf: na}, "", "NA", null, quoted+"NA", same)
	expect(t, Rules{NullIf: na}, "int4", quoted+"NA", null)
	expect(t, Rules{NullIf: na, JSON: true}, "text", quoted+"NA", null, typed+"-999", null)
	expect(t, Rules{NullIf: na, Trim: true}, "text", " NA\t", null, "\u00a0a b\u202f ", "a b", "  ", null, quoted+" ", "", "", "")
	expect(t, Rules{EmptyIsNull: true}, "text", quoted, null, quoted+" ", same)
	expect(t, Rules{EmptyIsNull: true, Trim: true}, "text", quoted+" ", null)

	force := Rules{Strict: true, NullMarker: "nil", NullIf: na, ForceNull: []string{"a"}}
	expect(t, force, "text", quoted+"nil", null, quoted+"NA", null, quoted, same)
	force.ForceNotNull = force.ForceNull
	expect(t, force, "text", quoted+"nil", null, null, "nil")
	expect(t, Rules{ForceNotNull: []string{"a"}, Trim: true}, "text", null, "", " ", "")
	expect(t, Rules{ForceNotNull: []string{"b"}}, "text", null, null)
}

func TestText(t *testing.T) {
	expect(t, Rules{}, "text", "é\ufffd", same, "a\x00b", "!NUL", "a\x92b", "!invalid UTF-8 at byte 0x92", "\xed\xa0\x80", "!option bad_bytes")
	expect(t, Rules{Strict: true}, "", "\xc3", "!"+fault.BadCharacter)
	expect(t, Rules{}, "text", "\x92", "!byte 0x92", "\x92", "!option encoding")
	expect(t, Rules{Encoding: "WIN1252"}, "text", "é\x81", "!WIN1252, at byte 0x81")
	expect(t, Rules{Encoding: "SJIS"}, "text", "\xff", "!not valid in encoding SJIS")
	expect(t, Rules{ReplaceBad: true}, "text", "a\x00é\xffb", "a\ufffdé\ufffdb")

	latin1 := Rules{Storable: func(r rune) bool { return r < 256 }, Database: "LATIN1", Currency: []string{"€"}}
	expect(t, latin1, "text", "é", same, "5 €", "!"+fault.Untranslatable, "€", "!LATIN1")
	expect(t, latin1, "numeric", "5 €", "5")
}

func TestUnusedFieldsAreNotChecked(t *testing.T) {
	b := makeBatch([]string{"a", "\xff"})
	if New(Rules{}, makeColumns("text")).Apply(b); b.Fault != nil {
		t.Error(b.Fault)
	}
}

func TestEarliestBadRowWins(t *testing.T) {
	rules := Rules{Decimal: ",", Storable: func(rune) bool { return false }}
	bad := [][]string{{"\xff", "1", null}, {"é", "1", null}, {"x", "1.5", null}, {"x", "1", "03/04/2021"}}
	for i, first := range bad {
		for j, second := range bad {
			b := makeBatch([]string{"x", "1,5", "25/12/2021"}, first, second)
			b.Fault = fault.New(fault.BadFormat, "from the reader").AtLine(4)
			New(rules, makeColumns("text", "numeric", "date")).Apply(b)
			if len(b.Rows) != 1 || b.Fault.Line != 2 || string(b.Value(b.Fields[1])) != "1.5" {
				t.Errorf("faults %d and %d: %d rows, %v", i, j, len(b.Rows), b.Fault)
			}
		}
	}
}

func TestNoAllocationPerValue(t *testing.T) {
	b := makeBatch([]string{" 1.234,50 € ", "1.234", "25/12/2021 10:00 PM", "-1.5", `{"4 Mar 2021"}`, "a\xff", "Thu Mar 4 10:00:00 2021"})
	n := New(Rules{Trim: true, Decimal: ",", Thousands: ".", Currency: []string{"€"}, Epoch: "s", TimeZone: "UTC", ReplaceBad: true},
		makeColumns("numeric", "int4", "timestamptz", "timestamp", "_date", "text", "timestamptz"))
	size, fields := len(b.Data), slices.Clone(b.Fields)
	allocations := testing.AllocsPerRun(10, func() {
		b.Data = b.Data[:size]
		copy(b.Fields, fields)
		n.Apply(b)
	})
	if allocations != 0 || b.Fault != nil {
		t.Errorf("%v allocations, fault %v", allocations, b.Fault)
	}
}

func TestAdvise(t *testing.T) {
	for _, c := range [][3]string{
		{"numeric", "1,5", `means 1.5, set option decimal to ","`},
		{"numeric", "1,234.50", `means 1234.50, set option thousands to ","`},
		{"numeric", "1.234,50", `option decimal to "," and option thousands to "."`},
		{"numeric", "1,234", `means 1.234, set option decimal to ",". If the value means 1234, set option thousands`},
		{"int4", "1.234", `means 1234, set option thousands to "."`},
		{"int4", "$5", `option currency to "$"`},
		{"float8", "1 234,5 EUR", `option currency to "EUR"`},
		{"int4", "NA", "option null_if"},
		{"bool", `\N`, "option null_if"},
		{"date", "0000-00-00", "option null_if"},
		{"int4", "", "option empty_is_null"},
		{"timestamp", "1609459200", "option epoch to s"},
		{"timestamptz", "1609459200000", "option epoch to ms"},
		{"date", "25/12/2021", "option date_order"},
		{"uuid", " x", "option trim"},
		{"int4", "five", ""}, {"int4", "99999999999", ""}, {"numeric", "1.234", ""}, {"varchar", "NA", ""}, {"date", "2021-02-30", ""},
	} {
		if got := Advise(typeNamed(c[0]), []byte(c[1])); !strings.Contains(got, c[2]) || c[2] == "" && got != "" {
			t.Errorf("%s %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func FuzzApply(f *testing.F) {
	for i, seed := range []string{"03/04/2021 10:00 PM", "Mar  4 2021 10:00:00:123AM", "(1.234,50 €)", "-1.5e3",
		`{"25/12/2021",NULL}`, "2021-03-04T10:00:00,5 GMT+0100 (CET)", "a\xff\x00"} {
		f.Add(seed, uint8(i))
	}
	rules := []Rules{
		{}, {DateOrder: "dmy"}, {Strict: true, DateOrder: "mdy", TimeZone: "UTC"},
		{Epoch: "ms", TimeZone: "Asia/Tokyo", Trim: true, ReplaceBad: true},
		{Decimal: ",", Thousands: ".", Currency: []string{"€"}},
	}
	f.Fuzz(func(t *testing.T, value string, pick uint8) {
		r := rules[int(pick)%len(rules)]
		for _, name := range []string{"date", "timestamptz", "_timestamptz", "tsrange", "numeric", "int4"} {
			Advise(typeNamed(name), []byte(value))
			once, err := apply(t, r, name, quoted+value)
			if err != nil || once == value {
				continue
			}
			switch {
			case name == "numeric" && r.Decimal != "":
				if digits := func(s string) string { return strings.Map(keepDigit, s) }; digits(once) != digits(value) {
					t.Errorf("%q became %q", value, once)
				}
			case name == "date" && !r.Strict && r.Epoch == "":
				if twice, err := apply(t, Rules{}, name, once); err != nil || strings.TrimSpace(twice) != strings.TrimSpace(once) {
					t.Errorf("%q became %q and then %q, %v", value, once, twice, err)
				}
			}
		}
	})
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func BenchmarkApply(b *testing.B) {
	for _, c := range []struct {
		name         string
		rules        Rules
		number, when string
	}{
		{"iso", Rules{}, "1234.5", "2021-03-04 10:00:00.123456+01"},
		{"time_zone", Rules{TimeZone: "Europe/Paris"}, "1234.5", "2021-03-04 10:00:00"},
		{"european", Rules{DateOrder: "dmy", Decimal: ","}, "1234,5", "04.03.2021 10:00:00"},
	} {
		b.Run(c.name, func(b *testing.B) {
			const rows = 1500
			in := makeBatch(slices.Repeat([][]string{{"123456", "some text", c.number, "2021-03-04", c.when}}, rows)...)
			in.Clean = true
			n := New(c.rules, makeColumns("int8", "text", "numeric", "date", "timestamptz"))
			size, fields := len(in.Data), slices.Clone(in.Fields)
			for b.Loop() {
				if len(in.Data) > size {
					in.Data = in.Data[:size]
					copy(in.Fields, fields)
				}
				n.Apply(in)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
