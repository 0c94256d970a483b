package delimited

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"testing"
)

// model reads a byte at a time, by the rules that hold outside copy_compatible.
type model struct {
	Dialect
	rest string
}

var errMalformed = errors.New("malformed")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readByModel(input string, d Dialect) (got reading) {
	for m := (model{d, input}); m.rest != ""; m.takeLineEnd() {
		line := 1 + strings.Count(lineEnds.Replace(input[:len(input)-len(m.rest)]), "\n")
		if d.Comment != "" && m.take(d.Comment) {
			m.rest = m.rest[strings.IndexAny(m.rest+"\n", "\r\n"):]
			continue
		}
		var values []string
		for more := true; more; more = m.take(d.Delimiter) {
			value, ok := m.field()
			if !ok {
				got.err = errMalformed
				return got
			}
			values = append(values, value)
		}
		got.rows = append(got.rows, showRow(int64(line), values...))
	}
	return got
}

func (m *model) take(prefix string) (found bool) {
	m.rest, found = strings.CutPrefix(m.rest, prefix)
	return found
}

func (m *model) takeLineEnd() {
	m.take("\r")
	m.take("\n")
}

func (m *model) atSeparator() bool {
	return m.rest == "" || m.rest[0] == '\r' || m.rest[0] == '\n' || strings.HasPrefix(m.rest, m.Delimiter)
}

func (m *model) field() (value string, ok bool) {
	start := m.rest
	if m.Padded && strings.HasPrefix(strings.TrimLeft(m.rest, " "), `"`) {
		m.rest = strings.TrimLeft(m.rest, " ")
	}
	quoted := m.Quote != 0 && m.take(`"`)
	for quoted || !m.atSeparator() {
		switch {
		case m.rest == "" || m.Format == MySQL && m.rest == `\`:
			return "", false
		case quoted && (m.take(`""`) || m.Escape != 0 && m.take(`\"`)):
			value += `"`
		case quoted && m.Escape != 0 && m.take(`\\`):
			value += `\`
		case quoted && m.take(`"`):
			if m.Padded {
				m.rest = strings.TrimLeft(m.rest, " ")
			}
			return value, m.atSeparator()
		case m.Format == MySQL && m.take(`\`):
			value += strings.NewReplacer("0", "\x00", "b", "\b", "n", "\n", "r", "\r", "t", "\t", "Z", "\x1a").Replace(m.rest[:1])
			m.rest = m.rest[1:]
		default:
			value, m.rest = value+m.rest[:1], m.rest[1:]
		}
	}
	if start[:len(start)-len(m.rest)] == m.Null {
		return null, true
	}
	return value, true
}

func FuzzReaderAgainstModel(f *testing.F) {
	for _, c := range dialectCases {
		f.Add(c.input)
		f.Add(strings.Repeat("x", 60) + c.input + c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		input = input[:min(len(input), 500)] // the model is quadratic
		for _, d := range []Dialect{plainCSV, unquoted, escaped, doubleBar, commented, padded, nullWord, mysql} {
			got, want := read(input, 1, d, nil), readByModel(input, d)
			if !slices.Equal(got.rows, want.rows) || (got.err == nil) != (want.err == nil) {
				t.Fatalf("%q as %+v:\n got %q, %v\nwant %q, %v", input, d, got.rows, got.err, want.rows, want.err)
			}
			// Tolerance changes nothing before the first bad record, and never hides it.
			got = readTolerantly(input, 1, d, nil)
			clean := got.err == nil && len(got.rejects) == 0
			if len(got.rows) < len(want.rows) || !slices.Equal(got.rows[:len(want.rows)], want.rows) || clean != (want.err == nil) {
				t.Fatalf("%q as %+v, tolerantly:\n got %q, %q, %v\nwant %q, %v", input, d, got.rows, got.rejects, got.err, want.rows, want.err)
			}
		}
	})
}

// FuzzReaderAgainstEncodingCSV has the standard library write the records.
func FuzzReaderAgainstEncodingCSV(f *testing.F) {
	f.Add("a", "b,\"c\"", " \n", true)
	f.Add(`\.`, "\r\n", strings.Repeat(`"`, 70), false)
	f.Fuzz(func(t *testing.T, a, b, c string, semicolon bool) {
		var file strings.Builder
		w, d := csv.NewWriter(&file), plainCSV
		if semicolon {
			w.Comma, d.Delimiter = ';', ";"
		}
		var want []string
		for _, record := range [][]string{{a, b, c}, {c, a}, {b, b, b, a}} {
			line := 1 + strings.Count(lineEnds.Replace(file.String()), "\n")
			if err := w.WriteAll([][]string{record}); err != nil {
				t.Fatal(err)
			}
			for i := range record {
				if record[i] == "" {
					record[i] = null
				}
			}
			want = append(want, showRow(int64(line), record...))
		}
		read(file.String(), 1, d, nil).check(t, strings.Join(want, " "), "")
	})
}
