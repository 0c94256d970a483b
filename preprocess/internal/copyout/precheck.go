package copyout

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
)

// Demands are what a column asks of its values, beyond what its type says.
type Demands struct {
	NotNull bool `json:"not_null,omitempty"`
	// Labels are all those of an enum, or nil if they are not known.
	Labels []string `json:"labels,omitempty"`
}

// Precheck finds rows that encode, but that the server will probably refuse.
// The server still validates every row, so a mistake either way costs only time.
type Precheck []columnCheck

type columnCheck struct {
	field int
	// safe is the length up to which a value needs no look.
	safe    int
	notNull bool
	fits    func(value []byte) bool
	// passes, if set, takes the place of fits for a test that needs another column too.
	passes rowTest
	column *batch.Column
}

// typmodOffset is what the server adds to a length or a precision to make a type modifier.
const typmodOffset = 4

// NewPrecheck plans the checks of columns, whose demands are given by name.
func NewPrecheck(columns []batch.Column, demands map[string]Demands) (checks Precheck) {
	for i, c := range columns {
		d := columnCheck{field: c.Field, safe: math.MaxInt, notNull: demands[c.Name].NotNull, column: &columns[i]}
		switch t, modifier := c.Type, int(c.Type.Typmod)-typmodOffset; {
		case t.Enum && demands[c.Name].Labels != nil:
			d.safe, d.fits = -1, isOneOf(demands[c.Name].Labels)
		case t.Name == "json" || t.Name == "jsonb":
			d.safe, d.fits = -1, looksLikeJSON
		case modifier <= 0:
		case t.Name == "varchar" || t.Name == "bpchar":
			d.safe = modifier
			d.fits = func(value []byte) bool { return utf8.RuneCount(bytes.TrimRight(value, " ")) <= modifier }
		case t.Name == "numeric":
			// The scale has 11 bits and a sign.
			whole := max(modifier>>16-((modifier&0x7ff)^1024-1024), 0)
			d.safe = whole
			d.fits = func(value []byte) bool { return wholeDigits(value) <= whole }
		}
		if c.Field != NoField && (d.notNull || d.fits != nil) {
			checks = append(checks, d)
		}
	}
	return checks
}

// First returns the index of the first suspect row of b and the column at fault, or len(b.Rows) and nil.
func (checks Precheck) First(b *batch.Batch) (row int, column *batch.Column) {
	if len(checks) == 0 {
		return len(b.Rows), nil
	}
	for i, row := range b.Rows {
		fields := b.Fields[row.First:]
		for j := range checks {
			d := &checks[j]
			if f := &fields[d.field]; f.Kind == batch.Null {
				if d.notNull {
					return i, d.column
				}
			} else if d.passes != nil {
				if !d.passes(b, row) {
					return i, d.column
				}
			} else if f.Kind == batch.Encoded {
				if d.fits != nil && !d.fits(b.Value(b.Text(row, d.field))) {
					return i, d.column
				}
			} else if int(f.Len) > d.safe && !d.fits(b.Value(*f)) {
				return i, d.column
			}
		}
	}
	return len(b.Rows), nil
}

// Doubts reports whether the server will probably refuse value, which is not NULL, in any of the columns.
func (checks Precheck) Doubts(value []byte) bool {
	return slices.ContainsFunc(checks, func(c columnCheck) bool { return len(value) > c.safe && !c.fits(value) })
}

func isOneOf(labels []string) func([]byte) bool {
	const few = 8 // up to here, comparing beats hashing
	if len(labels) <= few {
		return func(value []byte) bool {
			return slices.ContainsFunc(labels, func(label string) bool { return label == string(value) })
		}
	}
	set := make(map[string]bool, len(labels))
	for _, label := range labels {
		set[label] = true
	}
	return func(value []byte) bool { return set[string(value)] }
}

// wholeDigits counts the significant digits before a number's point. With an exponent it gives 0.
func wholeDigits(value []byte) (n int) {
	whole := true
	for _, c := range value {
		switch {
		case c == '.':
			whole = false
		case c == 'e' || c == 'E':
			return 0
		case whole && c <= '9' && (c > '0' || c == '0' && n > 0):
			n++
		}
	}
	return n
}

// looksLikeJSON judges an object, an array or a string by its ends,
// as parsing it would cost more than all the rest of its row.
func looksLikeJSON(value []byte) bool {
	if value = bytes.TrimSpace(value); len(value) < 2 {
		return json.Valid(value)
	}
	switch last := value[len(value)-1]; value[0] {
	case '{':
		return last == '}' && (value[1] == '"' || value[1] == '}' || value[1] <= ' ')
	case '[':
		return last == ']'
	case '"':
		return last == '"'
	}
	return json.Valid(value)
}
