package infer

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// Class is the coarse kind of one value.
type Class uint8

// The classes.
const (
	Empty Class = iota
	Number
	Temporal
	Boolean
	UUID
	Text
)

// Shape returns the class of value under any read options: decimal commas,
// currency signs and dates in either order all count.
func Shape(value []byte) Class {
	value = bytes.TrimSpace(value)
	switch {
	case len(value) == 0:
		return Empty
	case isBoolean(value):
		return Boolean
	case isUUID(value):
		return UUID
	case typeOfPlain(value, false) != noType:
		return Number // before dates, since 20210304 is both
	}
	if _, ok := normalize.ReadMoment(value, ""); ok {
		return Temporal
	}
	if looksNumeric(value) {
		return Number
	}
	return Text
}

// looksNumeric accepts digits with any marks among them, and signs, brackets and symbols around them.
func looksNumeric(value []byte) bool {
	if i := bytes.IndexByte(value, '$'); i == 1 || i == 2 { // R$ and US$
		if !slices.ContainsFunc(value[:i], func(b byte) bool { return b < 'A' || b > 'Z' }) {
			value = value[i:]
		}
	}
	value = bytes.TrimFunc(value, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) || strings.ContainsRune("+-−()%", r)
	})
	exponent := bytes.TrimLeft(value, "0123456789.,'’ \u00a0\u202f")
	_, rest := splitNumber(exponent)
	return slices.ContainsFunc(value[:len(value)-len(exponent)], isDigit) &&
		len(rest) == 0 && (len(exponent) == 0 || exponent[0]|0x20 == 'e')
}

// Fits reports whether value could be data for a column of type t, under some
// read options. It is false only when value surely is not, like a word among numbers.
func Fits(t pgtype.Type, value []byte) bool {
	value = bytes.TrimSpace(value)
	if len(value) == 0 || normalize.LooksMissing(value) {
		return true
	}
	if t.Elem != nil {
		return value[0] == '{' || value[0] == '['
	}
	switch t.Name {
	case "int2", "int4", "int8", "numeric", "float4", "float8", "money", "oid":
		return fitsNumber(value)
	case "date", "time", "timetz", "timestamp", "timestamptz":
		return fitsTemporal(value)
	case "bool":
		return isAnyWord(value, "t", "tr", "tru", "true", "f", "fa", "fal", "fals", "false",
			"y", "ye", "yes", "n", "no", "on", "of", "off", "1", "0")
	case "uuid":
		return len(value) >= 32 && len(bytes.Trim(value, "0123456789abcdefABCDEF-{}")) == 0
	case "json", "jsonb":
		return strings.IndexByte(`{["`, value[0]) >= 0 || isAnyWord(value, "true", "false") || looksNumeric(value)
	}
	return true
}

// Judges reports whether Fits knows the values of t. For any other type it always says yes.
func Judges(t pgtype.Type) bool { return !Fits(t, []byte("name")) }

func fitsNumber(value []byte) bool {
	_, unsigned := cutSign(value)
	if looksNumeric(value) || isAnyWord(unsigned, "inf", "infinity", "nan") {
		return true
	}
	if bytes.ContainsAny(value, ";|\t") {
		return false // two fields, read with the wrong delimiter
	}
	// 0x1F, 1_000 and 5 kr start with a digit. USD 5 has its currency first.
	if len(unsigned) > 0 && isDigit(unsigned[0]) {
		return unsigned[0] == '0' || countLetters(value) <= 3
	}
	code, amount, _ := bytes.Cut(value, []byte(" "))
	return len(code) <= 3 && looksNumeric(amount)
}

func fitsTemporal(value []byte) bool {
	_, unsigned := cutSign(value)
	if isAnyWord(unsigned, "infinity", "epoch", "now", "today", "tomorrow", "yesterday", "allballs") {
		return true
	}
	digits := 0
	for _, b := range value {
		if isDigit(b) {
			digits++
		}
	}
	// A name such as sales_2021 starts with a letter and has few digits.
	return digits > 5 || digits > 0 && countLetters(value[:1]) == 0 || Shape(value) == Temporal
}

func countLetters(value []byte) (n int) {
	for _, r := range string(value) {
		if unicode.IsLetter(r) {
			n++
		}
	}
	return n
}
