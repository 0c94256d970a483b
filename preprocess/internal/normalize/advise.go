package normalize

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Advise returns a hint for a value that the server refused for a column of
// type t, or "" if no option would help.
func Advise(t pgtype.Type, value []byte) string {
	const trimHint = "The value has blanks around it, which option trim removes."
	bare := trim(value)
	padded := len(bare) != len(value)
	switch {
	case len(bare) == 0 && padded:
		return "To load blank values as NULL, give option trim and option empty_is_null."
	case isStringType(t) && !padded:
		return ""
	case isStringType(t):
		return trimHint
	case len(value) == 0:
		return "To load empty strings as NULL, give option empty_is_null."
	case LooksMissing(bare):
		return fmt.Sprintf("If %s stands for a missing value, list it in option null_if.", fault.Show(bare))
	}
	hint := ""
	if t.Name == "bool" && !padded {
		hint = adviseBoolean(bare)
	} else if padded && integerBits(t) > 0 && wholeNumber(bare, false) != nil {
		return trimHint
	} else if hasPrefix(bare, `{"$`) {
		return "To load the value within this object, give its dotted path in option rename."
	} else if isNumberType(t) || t.Name == "money" {
		hint = adviseNumber(t, bare)
	} else if temporal := temporalOf(t); temporal.base != notTemporal && temporal.nesting == scalar {
		hint = adviseDate(bare)
	}
	if hint == "" && padded {
		return trimHint
	}
	return hint
}

// LooksMissing reports whether value is a usual way to write that there is no value.
// It serves hints and header detection: no such value becomes NULL unasked.
func LooksMissing(value []byte) bool {
	return hasPrefix(value, "0000-00-00") || isAnyWord(value,
		"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", "<null>", "nil", "none", `\n`,
		"-", "--", "–", "—", ".", "..", "?", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!")
}

func adviseDate(value []byte) string {
	if _, ok := parseDecimal(value); ok {
		return adviseNumberAsDate(value)
	}
	if s := (stamp{}); s.parse(value) && s.layout == yearLast {
		return orderHint
	}
	return ""
}

func adviseNumberAsDate(value []byte) string {
	d, _ := parseDecimal(value)
	byPattern := ""
	if pattern := compactPattern(d.whole); pattern != "" {
		byPattern = fmt.Sprintf("If the digits spell a date, set option date_format to %s.", pattern)
	}
	name, unit := "seconds", "s"
	switch digits := len(d.whole) + d.exponent; {
	case digits == 5:
		return "This may be a spreadsheet's day number: export the column as dates. For seconds since 1970, set option epoch to s."
	case digits > 17:
		return "For time since 1970, option epoch takes s, ms or us. Load nanoseconds into a bigint column."
	case digits > 14:
		name, unit = "microseconds", "us"
	case digits > 11:
		name, unit = "milliseconds", "ms"
	}
	// A count that would end far in the future is none.
	if iso, err := appendEpoch(nil, &d, unit, date); err != nil || string(iso) >= "2200" {
		return byPattern
	}
	return strings.TrimSpace(fmt.Sprintf("%s If the number counts %s since 1970, set option epoch to %s.", byPattern, name, unit))
}

// compactPattern returns the value of option date_format under which digits are a time in recent centuries, or "".
func compactPattern(digits []byte) string {
	pattern := map[int]string{10: "YYYYMMDDHH24", 12: "YYYYMMDDHH24MI", 17: "YYYYMMDDHH24MISSMS"}[len(digits)]
	var s stamp
	if pattern == "" || !s.parse((append(bytes.Clone(digits), "0000"...))[:14]) {
		return ""
	}
	if !s.valid() || !s.clock.ordinary() || s.year < 1900 || s.year >= 2200 {
		return ""
	}
	return pattern
}

func adviseBoolean(value []byte) string {
	if utf8.RuneCount(value) > 20 {
		return ""
	}
	return "If the file has its own words for true and false, list them in option true_values and option false_values."
}

// adviseNumber names the sets of options under which value is a number. 1,234 has two.
func adviseNumber(t pgtype.Type, value []byte) string {
	if _, plain := parseDecimal(value); plain && integerBits(t) == 0 {
		return ""
	}
	if number, found := bytes.CutSuffix(value, []byte("%")); found {
		return advisePercent(trim(number))
	}
	var currency []string
	if symbol := findSymbol(value); symbol != "" {
		currency = []string{symbol}
	}
	var ways []string
	var readings [][]byte
	for _, marks := range [][2]string{{".", ""}, {",", ""}, {".", ","}, {",", "."}, {".", " "}, {",", " "}, {".", "'"}} {
		rules := Rules{Decimal: marks[0], Thousands: marks[1], Currency: currency}
		format := NewNumberFormat(rules)
		if format == nil {
			continue
		}
		plain, _, ok := format.Append(nil, value)
		if whole := wholeNumber(plain, true); integerBits(t) > 0 && whole != nil && marks[1] != "," {
			plain = whole
		}
		if !ok || bytes.Equal(plain, value) || integerBits(t) > 0 && bytes.ContainsAny(plain, ".eE") ||
			len(readings) > 0 && (bytes.Equal(plain, readings[0]) || len(readings) == 2) {
			continue
		}
		readings = append(readings, plain)
		ways = append(ways, fmt.Sprintf("If the value means %s, set %s.", plain, describeFormat(rules, value)))
	}
	if whole := wholeNumber(value, true); integerBits(t) > 0 && whole != nil && MayBeGrouped(value) {
		ways = append(ways, fmt.Sprintf(`If it means %s, set option decimal to ".".`, whole))
	}
	return strings.Join(ways, " ")
}

// advisePercent takes what stands before a percent sign.
func advisePercent(number []byte) string {
	options := `option currency to "%"`
	if _, plain := parseDecimal(number); !plain {
		number = bytes.Replace(number, []byte(","), []byte("."), 1)
		options += ` and option decimal to ","`
	}
	if _, plain := parseDecimal(number); !plain {
		return ""
	}
	return fmt.Sprintf("If the value means %s, set %s. For a hundredth of that, divide it afterwards or with compute.",
		number, options)
}

func describeFormat(rules Rules, value []byte) string {
	var options []string
	if rules.Decimal != "." && (rules.Thousands == "" || bytes.Contains(value, []byte(rules.Decimal))) {
		options = append(options, fmt.Sprintf("option decimal to %q", rules.Decimal))
	}
	if rules.Thousands != "" {
		options = append(options, fmt.Sprintf("option thousands to %q", rules.Thousands))
	}
	if len(rules.Currency) > 0 {
		options = append(options, fmt.Sprintf("option currency to %q", rules.Currency[0]))
	}
	return strings.Join(options, " and ")
}

// findSymbol returns what stands beside the digits of value, if it has a
// currency sign or is a code of three capitals.
func findSymbol(value []byte) string {
	symbol := bytes.TrimFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.Is(unicode.Sc, r) })
	isSign := bytes.ContainsFunc(symbol, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	isCode := len(symbol) == 3 && !bytes.ContainsFunc(symbol, func(r rune) bool { return r < 'A' || r > 'Z' })
	if isCode || isSign && utf8.RuneCount(symbol) <= 3 {
		return string(symbol)
	}
	return ""
}

// adviseThousands gives err a hint that names the thousands mark, if only that keeps value from being a number.
func (n *Normalizer) adviseThousands(err *fault.Error, value []byte) *fault.Error {
	if n.rules.Thousands != "" {
		return err
	}
	for _, mark := range []string{".", ",", " ", "'"} {
		if mark == n.numbers.decimal {
			continue
		}
		format := NewNumberFormat(Rules{Decimal: n.numbers.decimal, Thousands: mark, Currency: n.rules.Currency})
		if plain, _, ok := format.Append(nil, value); ok && bytes.Contains(value, []byte(mark)) {
			return err.WithHint("If the value means %s, also set option thousands to %q. If not, check option decimal.",
				plain, mark)
		}
	}
	return err
}
