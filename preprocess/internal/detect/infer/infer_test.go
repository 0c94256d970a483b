package infer

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// columnOf adds values that are separated by "|". In JSON, those without quotes are Typed.
func columnOf(rules normalize.Rules, values string) *Column {
	c := NewColumn(rules)
	c.Add(nil, batch.Null)
	for value := range strings.SplitSeq(values, "|") {
		switch {
		case strings.HasPrefix(value, `"`):
			c.Add([]byte(strings.Trim(value, `"`)), batch.Quoted)
		case rules.JSON:
			c.Add([]byte(value), batch.Typed)
		default:
			c.Add([]byte(value), batch.Bare)
		}
	}
	return c
}

func expect(t *testing.T, rules normalize.Rules, want string, columns ...string) {
	t.Helper()
	for _, values := range columns {
		if got := columnOf(rules, values).Type(); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

const someUUID = "A0EEBC99-9c0b-4ef8-bb6d-6bb9bd380a11"

func TestTypes(t *testing.T) {
	var none normalize.Rules
	expect(t, none, "boolean", "true|FALSE|t|F")
	expect(t, none, "integer", "0|1", `"12"`, "2147483647|-2147483648", "20210304")
	expect(t, none, "bigint", "1|2147483648", "-2147483649", "9223372036854775807|-9223372036854775808")
	expect(t, none, "numeric", "9223372036854775808", "1|0.50", ".5", "1.2E3", "1e-3", "1e+131071", "1e-16383")
	expect(t, none, "date", "2021-03-04|2020-02-29", "0001-01-01", "2021/3/4", "4 Mar 2021", "03/04/2021|25/12/2021", "4.4.2021")
	expect(t, none, "timestamp", "2021-03-04|2021-03-04T10:00", "2021-03-04 10:00:00.1234560", "Mar  4 2021 10:00AM")
	expect(t, none, "timestamptz", "2021-03-04 10:00:00Z|2021-03-04 10:00:00 +01:00|2021-03-04 10:00 UTC")
	expect(t, none, "time", "10:00|23:59:59.5|1:02:03|9:30 PM")
	expect(t, none, "uuid", someUUID)
	expect(t, none, "text", "007", "00.5", "+1", "-0", "-0.0", " 1", "1 ", "5.", "12E3", "1e+131072", "1e-16384", "1,5", "1|NA", "1|NaN",
		`1|""`, "yes|no", "1|true", "1|2021-03-04", "2021-02-30", "0000-00-00", " 2021-03-04", "2021.3.4", "1 2 2021",
		"03/04/2021", "25/12/2021|12/25/2021", "12/25/21", "04-MAR-21", "2021-03-04Z", "2021-03-04 10:00 EST",
		"2021-03-04 10:00:00.1234567", "2021-03-04 23:59:60", "2021-03-04 10:00|2021-03-04 10:00Z", "2021-03-04 10:00+16",
		"24:00", "1:30", "10:00:00,5", "10.30.15", "10:00|2021-03-04", strings.ReplaceAll(someUUID, "-", ""), `{"a":1}`)
	if got := NewColumn(none).Type(); got != "text" {
		t.Errorf("no values: got %s", got)
	}
}

func TestTypesUnderOptions(t *testing.T) {
	euro := normalize.Rules{Decimal: ",", Thousands: ".", Currency: []string{"€", "$"}, DateOrder: "dmy", Epoch: "s"}
	expect(t, euro, "integer", "1.234|(5)", "1609459200")
	expect(t, euro, "numeric", "1.234,5 €|3")
	expect(t, euro, "date", "03.04.2021", "03/04/21", "04-MAR-21")
	expect(t, euro, "text", "1.5", "€5|$5", "007,5", "+1,5", " 1,5", "12/25/2021", "1.2.30")
}

func TestJSONTypes(t *testing.T) {
	json := normalize.Rules{JSON: true, Decimal: ","}
	expect(t, json, "integer", "1|-2")
	expect(t, json, "numeric", "1|1.5", "12E3")
	expect(t, json, "boolean", "true|false")
	expect(t, json, "date", `"2021-03-04"`)
	expect(t, json, "uuid", `"`+someUUID+`"`)
	expect(t, json, "jsonb", "{}", "[1]|2", `1|"1"`, `"a"|"b"|true`, `["\\u0000\ud83d\ude00","1e999999"]`)
	expect(t, json, "text", `"1"`, `"true"`, `"20210304"`, "1e999999", "[1e999999]", `["\u0000"]`, `["\ud83d"]`)
}

func TestOrderIsPooled(t *testing.T) {
	for _, c := range []struct {
		values, proved string
		ambiguous      bool
		given, want    string
	}{
		{"03/04/2021", "", true, "mdy", "date"},
		{"03/04/2021", "", true, normalize.Mixed, "text"},
		{"25/12/2021", "dmy", false, "mdy", "text"},
		{"25/12/2021|03/04/2021", "dmy", true, "", "date"},
		{"25/12/2021|word", "", false, "dmy", "text"},
		{"2021-03-04", "", false, normalize.Mixed, "date"},
	} {
		column := columnOf(normalize.Rules{}, c.values)
		proved, ambiguous := column.Order()
		if got := column.TypeGiven(c.given); proved != c.proved || ambiguous != c.ambiguous || got != c.want {
			t.Errorf("%+v: got %q, %v, %s", c, proved, ambiguous, got)
		}
	}
}

func TestSample(t *testing.T) {
	for values, want := range map[string]string{
		"a|b": "a", `""|b`: "b", "a\x00\xff": "a\ufffd\ufffd", strings.Repeat("é", 200): strings.Repeat("é", sampleRunes) + "...",
	} {
		if got := columnOf(normalize.Rules{}, values).Sample(); got != want {
			t.Errorf("%q: got %q", values, got)
		}
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", maxName)
	for raw, want := range map[string]string{
		"Order ID|unitPrice|HTTPStatus|userIDs|Größe (cm)|नाम|2021|a.b": "order_id|unit_price|http_status|user_ids|größe_cm|नाम|2021|a_b",
		"|%|column_1":                "column_1_|column_2|column_1",
		"A b|a_b|a_b|xmin":           "a_b_|a_b|a_b__|xmin_",
		long + "a|" + long + "b":     long + "|" + long[:61] + "_2",
		long[:31] + " " + long[:32]:  long[:31] + "_" + long[:31],
		strings.Repeat("é", maxName): strings.Repeat("é", 31),
	} {
		if got := strings.Join(Names(strings.Split(raw, "|")), "|"); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

func lettersAndDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

func TestGeneratedNamesAreDistinctAndStillMatch(t *testing.T) {
	parts := []string{"a", "B", "É", "名", "_", " ", "2", "\u0301", "ctid", "column", "\xff", strings.Repeat("Long", 7)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		raw := make([]string, 10)
		for i := range raw {
			for range random.IntN(6) {
				raw[i] += parts[random.IntN(len(parts))]
			}
		}
		names := Names(raw)
		for i, name := range names {
			key := lettersAndDigits(raw[i])
			if name == "" || name == "ctid" || len(name) > maxName || !utf8.ValidString(name) || slices.Index(names, name) != i ||
				key != "" && len(key) < 40 && lettersAndDigits(name) != key {
				t.Fatalf("%q became %q in %q", raw[i], name, names)
			}
		}
	}
}

func TestShape(t *testing.T) {
	for want, values := range map[Class][]string{
		Empty:    {"", " "},
		Number:   {"007", "-1,5", "1,5e-3", "$1,234.50", "R$ 5", "(5 €)", "12%", "20210304"},
		Temporal: {"2021-03-04", "03/04/21", "4.3.2021 10:00", "10:00", "0000-00-00"},
		Boolean:  {"TRUE"},
		UUID:     {someUUID},
		Text:     {"id", "q1", "2021_sales", "e1", "$", "-", "March", "1st"},
	} {
		for _, value := range values {
			if got := Shape([]byte(value)); got != want {
				t.Errorf("%q: got class %d, want %d", value, got, want)
			}
		}
	}
}

func TestFits(t *testing.T) {
	for name, c := range map[string]struct{ yes, no string }{
		"numeric": {"|NA|1.234,5|$5|USD 5|5 kr|-Infinity|0x1F", "amount|col1|2021_sales"},
		"date":    {"03/04/21|Mar 4 21|today|1609459200|Thu Mar 4 10:00:00 2021", "date|date1|sales_2021"},
		"bool":    {"Y|off|0", "active|2"},
		"uuid":    {someUUID, "id"},
		"jsonb":   {`{}|"a"|1`, "doc"},
		"text":    {"anything", ""},
	} {
		for want, values := range map[bool]string{true: c.yes, false: c.no} {
			for value := range strings.SplitSeq(values, "|") {
				if (want || value != "") && Fits(pgtype.Type{Name: name}, []byte(value)) != want {
					t.Errorf("%s %q: want %v", name, value, want)
				}
			}
		}
	}
}

// FuzzInferredTypeLoads checks that normalize takes every value for the type that was inferred.
func FuzzInferredTypeLoads(f *testing.F) {
	for i, seed := range []string{"03/04/2021|25/12/2021 10:00", "1.234,5|(3 €)", "04-MAR-21 10.00.00 AM", "1e-3|2", "10:00", `["\ud83d"]`} {
		f.Add(seed, uint8(i))
	}
	all := []normalize.Rules{{}, {Decimal: ",", Thousands: ".", Currency: []string{"€"}}, {DateOrder: "mdy", Epoch: "s"}}
	f.Fuzz(func(t *testing.T, values string, pick uint8) {
		rules := all[int(pick)%len(all)]
		column, b := NewColumn(rules), &batch.Batch{Line: 1}
		for i, value := range strings.Split(values, "|") {
			column.Add([]byte(value), batch.Bare)
			b.Fields = append(b.Fields, b.Adopt(append(b.Data, value...), batch.Bare))
			b.Rows = append(b.Rows, batch.Row{First: uint32(i), Count: 1})
			Shape([]byte(value))
			fitsJSONB([]byte(value))
			Names([]string{value, value})
		}
		name := column.Type()
		if name == "text" {
			return
		}
		if short, ok := map[string]string{"integer": "int4", "bigint": "int8", "boolean": "bool"}[name]; ok {
			name = short
		}
		columns := []batch.Column{{Name: "c", Type: pgtype.Type{Name: name}}}
		order, _ := normalize.OrderEvidence(b, columns)
		rules.ProveOrder = func() (string, error) { return order, nil }
		if normalize.New(rules, columns).Apply(b); b.Fault != nil {
			t.Fatalf("%q as %s: %v", values, name, b.Fault)
		}
		for _, field := range b.Fields {
			if !Fits(columns[0].Type, b.Value(field)) {
				t.Fatalf("%q does not fit %s", b.Value(field), name)
			}
		}
	})
}
