package normalize

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// The server reads money by lc_monetary, and passes over a thousands mark wherever it stands.
// So 12,50 would become 1250 with no error.

// moneyMark returns the decimal mark in Rules.Money, or "" if the server's money has no fraction.
func moneyMark(example string) string {
	_, rest, found := strings.Cut(example, "1")
	mark, _, _ := strings.Cut(rest, "5")
	if !found {
		return ""
	}
	if len(mark) != 1 {
		return "." // as the server does for a mark of several bytes
	}
	return mark
}

// appendMoney rewrites an amount with the server's decimal mark. format is nil if no option describes numbers.
func appendMoney(dst, value []byte, format *NumberFormat, mark string) ([]byte, *fault.Error) {
	if format == nil {
		return dst, checkMoneyMarks(value, mark)
	}
	own := *format
	own.accounting = true
	// A symbol that option currency does not list is for the server to judge.
	plain, _, ok := own.Append(dst, value)
	symbol := ""
	if !ok {
		symbol = findSymbol(value)
		own.symbols = []string{symbol}
		plain, _, ok = own.Append(dst, value)
	}
	switch {
	case !ok && !slices.ContainsFunc(value, isDigit):
		return dst, nil
	case !ok && own.decimal == mark:
		return dst, checkMoneyMarks(value, mark) // the server's own spelling
	case !ok && endsInCents(value, mark):
		return dst, nil // likewise, though the options describe another
	case !ok:
		return dst, format.mismatch()
	}
	if point := bytes.IndexByte(plain[len(dst):], '.'); point >= 0 {
		switch point += len(dst); {
		case mark != "":
			plain[point] = mark[0]
		case allZero(plain[point+1:]):
			plain = plain[:point]
		default:
			return dst, fault.New(fault.BadValue, "the amount has a fraction, but money has none under this lc_monetary").
				WithHint("Make the column numeric.")
		}
	}
	return append(plain, symbol...), nil
}

// endsInCents reports whether the last mark in value is the server's, and cannot be one for thousands.
func endsInCents(value []byte, mark string) bool {
	last := bytes.LastIndexAny(value, ".,")
	after := cursor(value[last+1:])
	return last >= 0 && string(value[last]) == mark && len(after.digits()) == 2
}

// checkMoneyMarks refuses an amount whose decimal mark the server would take for a thousands mark.
func checkMoneyMarks(value []byte, mark string) *fault.Error {
	last := bytes.LastIndexAny(value, ".,")
	if last < 0 || mark == "" || value[last] == mark[0] {
		return nil
	}
	after := cursor(value[last+1:])
	if digits := len(after.digits()); digits == 0 || digits == 3 && bytes.IndexByte(value[:last], mark[0]) < 0 {
		return nil
	}
	err := fault.New(fault.BadValue, "the server would pass over the %q in this amount, as its decimal mark for money is %q",
		string(value[last]), mark)
	if value[last] == '.' {
		return err.WithHint(`If the point is the decimal mark, set option thousands to ",".`)
	}
	for _, thousands := range []string{"", ".", " ", "'"} {
		rules := Rules{Decimal: ",", Thousands: thousands}
		if _, refusal := appendMoney(nil, value, NewNumberFormat(rules), "."); refusal == nil {
			return err.WithHint("If the comma is the decimal mark, set %s.", describeFormat(rules, value))
		}
	}
	return err
}

// holdsMoney reports whether t is money or an array of it.
func holdsMoney(t pgtype.Type) bool {
	return t.Name == "money" || t.Elem != nil && t.Elem.Name == "money"
}

// appendAmounts is appendMoney for the elements of an array that have a comma, which only quotes allow.
// The others may be the bare numbers of a JSON list, which no option describes.
func (n *Normalizer) appendAmounts(dst, value []byte) ([]byte, *fault.Error) {
	return n.appendEach(dst, value, inArray, func(dst, amount []byte) ([]byte, *fault.Error) {
		if bytes.IndexByte(amount, ',') < 0 {
			return dst, nil
		}
		return appendMoney(dst, amount, n.numbers, n.moneyMark)
	})
}
