package pgtype

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Refuses reports whether every supported server, under every setting, rejects
// value as input for t. It knows numbers, booleans, UUIDs and dates, and in any doubt says no.
func Refuses(t Type, value []byte) bool {
	text := strings.ToLower(strings.TrimSpace(string(value)))
	switch t.Name {
	case "int2":
		return refusesInt(text, 16)
	case "int4":
		return refusesInt(text, 32)
	case "int8":
		return refusesInt(text, 64)
	case "numeric", "float4", "float8":
		return !mayBeNumber(text, "0123456789_.e+- \t\r\n\v\f")
	case "bool":
		return text == "" || !slices.ContainsFunc([]string{"true", "false", "yes", "no", "on", "off", "1", "0"},
			func(word string) bool { return strings.HasPrefix(word, text) })
	case "uuid":
		digits := strings.ReplaceAll(strings.Trim(text, "{}"), "-", "")
		return len(digits) != 32 || strings.Trim(digits, "0123456789abcdef") != ""
	case "date", "timestamp", "timestamptz":
		return refusesDate(text)
	}
	return false
}

func refusesInt(text string, bits int) bool {
	if _, err := strconv.ParseInt(text, 10, bits); err == nil || errors.Is(err, strconv.ErrRange) {
		return err != nil
	}
	return !mayBeNumber(text, "0123456789_")
}

// mayBeNumber allows any of the characters after a sign, another base, and the words of floats.
func mayBeNumber(text, characters string) bool {
	text = strings.TrimLeft(text, "+-")
	return text != "" && strings.Trim(text, characters) == "" ||
		slices.ContainsFunc([]string{"0x", "0o", "0b", "inf", "nan"}, func(start string) bool { return strings.HasPrefix(text, start) })
}

// refusesDate knows text with no digit, and an ISO date that is not in the calendar.
func refusesDate(text string) bool {
	if !strings.ContainsAny(text, "0123456789") {
		words := strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' })
		return !slices.ContainsFunc([]string{"epoch", "infinity", "now", "today", "tomorrow", "yesterday"},
			func(word string) bool { return slices.Contains(words, word) })
	}
	// With a letter it could be BC, whose leap years differ, or name its month.
	const n = len(time.DateOnly)
	if len(text) < n || len(text) > n && text[n] != ' ' && text[n] != 't' || strings.Trim(text[min(n+1, len(text)):], "0123456789:.+-z") != "" {
		return false
	}
	if text[4] != '-' || text[7] != '-' || strings.Trim(text[:4]+text[5:7]+text[8:n], "0123456789") != "" {
		return false
	}
	_, err := time.Parse(time.DateOnly, text[:n])
	return err != nil
}
