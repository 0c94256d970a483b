package infer

import (
	"math/bits"
	"strconv"
	"unicode/utf16"
)

// jsonKind is a set of the kinds of JSON value.
type jsonKind uint8

const (
	jsonString jsonKind = 1 << iota
	jsonNumber
	jsonBoolean
	jsonNested
)

func (k jsonKind) needJSONB() bool { return k&jsonNested != 0 || bits.OnesCount8(uint8(k)) > 1 }

// addJSON takes note of a valid JSON value and returns its type.
func (c *Column) addJSON(value []byte) sqlType {
	c.notJSONB = c.notJSONB || !fitsJSONB(value)
	switch value[0] {
	case '{', '[':
		c.kinds |= jsonNested
		return jsonbType
	case 't', 'f':
		c.kinds |= jsonBoolean
		return booleanType
	}
	c.kinds |= jsonNumber
	if t := typeOfPlain(value, true); t != noType {
		return t
	}
	return textType
}

// fitsJSONB looks for what is valid JSON but not jsonb: \u0000, half of a
// surrogate pair, and a number that numeric cannot hold.
func fitsJSONB(v []byte) bool {
	for inString := false; len(v) > 0; {
		switch b := v[0]; {
		case b == '\\':
			size, ok := escapeSize(v)
			if !ok {
				return false
			}
			v = v[size:]
		case isDigit(b) && !inString:
			var n number
			if n, v = splitNumber(v); !n.fitsNumeric() {
				return false
			}
		default:
			inString = inString != (b == '"')
			v = v[1:]
		}
	}
	return true
}

// escapeSize returns the length of the escape that starts v, and whether jsonb takes it.
func escapeSize(v []byte) (int, bool) {
	r, isUnicode := unicodeEscape(v)
	switch {
	case !isUnicode:
		return 2, len(v) >= 2
	case !utf16.IsSurrogate(r):
		return 6, r != 0
	}
	low, _ := unicodeEscape(v[6:])
	return 12, utf16.DecodeRune(r, low) > 0xFFFF
}

func unicodeEscape(v []byte) (rune, bool) {
	if len(v) < 6 || v[0] != '\\' || v[1] != 'u' {
		return 0, false
	}
	r, err := strconv.ParseUint(string(v[2:6]), 16, 16)
	return rune(r), err == nil
}
