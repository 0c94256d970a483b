package normalize

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

const minusSign = "\u2212"

// NumberFormat is how a file writes numbers.
type NumberFormat struct {
	decimal    string
	thousands  []string // the mark, and those that stand in for it
	symbols    []string // longest first, so that US$ is tried before $
	accounting bool     // (5) and 5- are negative
}

// NewNumberFormat returns the format that rules give, or nil if that is the server's own.
func NewNumberFormat(rules Rules) *NumberFormat {
	f := &NumberFormat{decimal: rules.Decimal, accounting: rules.Thousands != "" || len(rules.Currency) > 0}
	if f.decimal == "" {
		f.decimal = "."
		if rules.Thousands == "." {
			f.decimal = ","
		}
	}
	if f.decimal == "." && !f.accounting {
		return nil
	}
	switch rules.Thousands {
	case "":
	case " ", noBreakSpace, narrowNoBreakSpace:
		f.thousands = []string{" ", noBreakSpace, narrowNoBreakSpace}
	case "'", "’":
		f.thousands = []string{"'", "’"}
	default:
		f.thousands = []string{rules.Thousands}
	}
	f.symbols = slices.DeleteFunc(slices.Clone(rules.Currency), func(s string) bool { return s == "" })
	slices.SortStableFunc(f.symbols, func(a, b string) int { return len(b) - len(a) })
	return f
}

// Append appends value as the server spells numbers, with its sign and every
// digit, and returns the currency symbol that it had. If value is no number in
// this format, ok is false and dst keeps its length.
func (f *NumberFormat) Append(dst, value []byte) (out []byte, symbol string, ok bool) {
	body, sign, symbol := f.peel(value)
	out = dst
	if sign != 0 {
		out = append(out, sign)
	}
	c, start := cursor(body), len(out)
	if out, ok = f.appendWhole(out, &c); !ok {
		return dst, "", false
	}
	digits := len(out) - start
	if c.acceptText(f.decimal) {
		fraction := c.digits()
		out = append(append(out, '.'), fraction...)
		digits += len(fraction)
	}
	if digits == 0 || len(c) > 0 && !isExponent(c) {
		return dst, "", false
	}
	return append(out, c...), symbol, true
}

// peel strips at most one sign and one currency symbol, nested in either order.
func (f *NumberFormat) peel(v []byte) (body []byte, sign byte, symbol string) {
	for {
		v = trim(v)
		before := len(v)
		if symbol == "" {
			v, symbol = f.cutSymbol(v)
		}
		if sign == 0 && len(v) == before {
			v, sign = f.cutSign(v)
		}
		if len(v) == before {
			return v, sign, symbol
		}
	}
}

func (f *NumberFormat) cutSymbol(v []byte) ([]byte, string) {
	for _, s := range f.symbols {
		if hasPrefix(v, s) {
			return v[len(s):], s
		}
		if hasSuffix(v, s) {
			return v[:len(v)-len(s)], s
		}
	}
	return v, ""
}

func (f *NumberFormat) cutSign(v []byte) ([]byte, byte) {
	switch last := len(v) - 1; {
	case last < 1:
	case isSign(v[0]):
		return v[1:], v[0]
	case hasPrefix(v, minusSign):
		return v[len(minusSign):], '-'
	case f.accounting && v[0] == '(' && v[last] == ')':
		return v[1:last], '-'
	case f.accounting && v[last] == '-':
		return v[:last], '-'
	}
	return v, 0
}

// appendWhole appends the digits before the decimal mark. Groups must be those
// of 1,234,567 or of the Indian 12,34,567: anything else, 0,123 included,
// suggests that the mark is not a thousands mark at all.
func (f *NumberFormat) appendWhole(dst []byte, c *cursor) ([]byte, bool) {
	first := c.digits()
	dst = append(dst, first...)
	inner, last := 0, 0 // sizes of the groups after the first
	for f.acceptThousands(c) {
		group := c.digits()
		if len(group) != 2 && len(group) != 3 || inner != 0 && last != inner {
			return dst, false
		}
		inner, last = last, len(group)
		dst = append(dst, group...)
	}
	if last == 0 {
		return dst, true
	}
	if inner == 0 {
		inner = 3
	}
	return dst, last == 3 && len(first) > 0 && len(first) <= inner && first[0] != '0'
}

func (f *NumberFormat) acceptThousands(c *cursor) bool {
	for _, mark := range f.thousands {
		if c.acceptText(mark) {
			return true
		}
	}
	return false
}

func isExponent(c cursor) bool {
	if !c.accept('e') && !c.accept('E') {
		return false
	}
	if isSign(c.peek(0)) {
		c.take(1)
	}
	return len(c.digits()) > 0 && len(c) == 0
}

func (n *Normalizer) appendNumber(dst, value []byte, t pgtype.Type) ([]byte, *fault.Error) {
	out, _, ok := n.numbers.Append(dst, value)
	if !ok {
		if !slices.ContainsFunc(value, isDigit) {
			return dst, nil // NaN, Infinity or a word: no mark can be misread
		}
		return dst, n.adviseThousands(n.numbers.mismatch(), value)
	}
	plain := out[len(dst):]
	if integerBits(t) > 0 && !n.rules.Strict && bytes.IndexByte(plain, '.') > 0 {
		if whole := wholeNumber(plain, true); whole != nil {
			plain, out = whole, out[:len(dst)+len(whole)]
		}
	}
	if bytes.Equal(plain, value) {
		return dst, nil
	}
	// The server would refuse these too, but would show the rewritten value.
	if bits := integerBits(t); bits > 0 {
		if bytes.ContainsAny(plain, ".eE") {
			return dst, fault.New(fault.BadValue, "invalid input syntax for an integer column").
				WithHint("The value has a fraction or an exponent. Check option decimal and option thousands, or make the column numeric.")
		}
		if _, err := strconv.ParseInt(string(plain), 10, bits); err != nil {
			return dst, fault.New(outOfRange, "value is out of range for a %d-bit integer", bits)
		}
	}
	return out, nil
}

// outOfRange is the SQLSTATE numeric_value_out_of_range.
const outOfRange = "22003"

func (f *NumberFormat) mismatch() *fault.Error {
	thousands := "no thousands mark"
	if len(f.thousands) > 0 {
		thousands = "thousands mark " + strconv.Quote(f.thousands[0])
	}
	return fault.New(fault.BadValue, "invalid input syntax for a number with decimal mark %q and %s", f.decimal, thousands).
		WithHint("Check option decimal, option thousands and option currency against the file.")
}
