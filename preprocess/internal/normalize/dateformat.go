package normalize

import (
	"slices"
	"strings"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// DateFormat is a pattern in the letters of to_timestamp. It takes only values that to_timestamp
// takes too, with the same meaning, but none that leave anything out or add anything.
type DateFormat struct {
	pattern string
	items   []formatItem
	has     [partCount]bool
}

// part is what an item of a DateFormat stands for.
type part uint8

const (
	partText part = iota
	partBlanks
	partYear
	partMonth
	partDay
	partDayOfYear
	partWeekday
	partHour
	partMinute
	partSecond
	partFraction
	partMeridiem
	partZoneHour
	partZoneMinute
	partCount
)

// formatItem is a pattern word, a run of spaces, or text that a value must repeat.
type formatItem struct {
	text string // a word is in capitals
	part part
	// least and most bound the digits of a number, and are 0 for anything else.
	least, most int
	fill        bool // it has the prefix FM
	ordinal     bool // it has the suffix TH
}

// formatWords are the words that are read, each before any that it starts with.
var formatWords = []formatItem{
	{text: "YYYY", part: partYear, least: 4, most: 4},
	{text: "YY", part: partYear, least: 2, most: 2},
	{text: "MONTH", part: partMonth},
	{text: "MON", part: partMonth},
	{text: "MM", part: partMonth, least: 1, most: 2},
	{text: "DDD", part: partDayOfYear, least: 1, most: 3},
	{text: "DD", part: partDay, least: 1, most: 2},
	{text: "DAY", part: partWeekday},
	{text: "DY", part: partWeekday},
	{text: "HH24", part: partHour, least: 1, most: 2},
	{text: "HH12", part: partHour, least: 1, most: 2},
	{text: "HH", part: partHour, least: 1, most: 2},
	{text: "MI", part: partMinute, least: 2, most: 2},
	{text: "SS", part: partSecond, least: 2, most: 2},
	{text: "MS", part: partFraction, least: 1, most: 3},
	{text: "US", part: partFraction, least: 1, most: 6},
	{text: "FF1", part: partFraction, least: 1, most: 1},
	{text: "FF2", part: partFraction, least: 1, most: 2},
	{text: "FF3", part: partFraction, least: 1, most: 3},
	{text: "FF4", part: partFraction, least: 1, most: 4},
	{text: "FF5", part: partFraction, least: 1, most: 5},
	{text: "FF6", part: partFraction, least: 1, most: 6},
	{text: "AM", part: partMeridiem},
	{text: "PM", part: partMeridiem},
	{text: "A.M.", part: partMeridiem},
	{text: "P.M.", part: partMeridiem},
	{text: "TZH", part: partZoneHour, least: 2, most: 2},
	{text: "TZM", part: partZoneMinute, least: 2, most: 2},
}

const formatHint = "A pattern has YYYY, YY, MM, Mon, Month, DD, DDD, Dy, Day, HH24, HH12, MI, SS, MS, US, " +
	`FF1 to FF6, AM, TZH and TZM. Other letters go in double quotes, as in YYYY-MM-DD"T"HH24:MI:SS.`

// ParseDateFormat reads the value of option date_format.
func ParseDateFormat(pattern string) (*DateFormat, error) {
	f := &DateFormat{pattern: pattern}
	problem := f.parse(strings.Trim(pattern, " "))
	if problem == "" {
		problem = f.lack()
	}
	if problem != "" {
		return nil, fault.New(fault.BadOption, "option date_format is %q, which %s", pattern, problem).
			WithHint(formatHint)
	}
	return f, nil
}

// parse returns what is wrong with the pattern, or "".
func (f *DateFormat) parse(rest string) (problem string) {
	for rest != "" {
		item := formatItem{text: rest[:1]}
		switch c := rest[0]; {
		case c == '%':
			return "is a pattern of strftime, and not of to_timestamp"
		case c == ' ':
			item.part = partBlanks
			rest = strings.TrimLeft(rest, " ")
		case c == '"':
			var closed bool
			if item.text, rest, closed = strings.Cut(rest[1:], `"`); !closed || item.text == "" {
				return "has an unclosed quote, or nothing between two"
			}
		case isLetter(c) || isDigit(c):
			var found bool
			if item, rest, found = cutFormatWord(rest); !found {
				return "cannot be read from " + fault.Show([]byte(rest)) + " on"
			}
			if f.has[item.part] {
				return "gives a part of the date twice, at " + item.text + " (minutes are MI)"
			}
		default:
			rest = rest[1:]
		}
		if item.part == partText && strings.ContainsAny(item.text, `0123456789\`) {
			return "has a digit or a backslash as plain text"
		}
		f.has[item.part] = true
		f.items = append(f.items, item)
	}
	return f.fixWidths()
}

// cutFormatWord takes a word with any prefix and suffix. On failure, rest is text.
func cutFormatWord(text string) (item formatItem, rest string, found bool) {
	rest, fill := cutWord(text, "FM")
	for _, item := range formatWords {
		after, found := cutWord(rest, item.text)
		if isName := item.part == partWeekday || item.part == partMonth && item.most == 0; isName && !found {
			after, found = strings.CutPrefix(rest, item.text[:1]+strings.ToLower(item.text[1:]))
		}
		if !found {
			continue
		}
		if item.part == partDay {
			after, item.ordinal = cutWord(after, "TH")
		}
		if item.fill = fill; fill && (item.part == partMinute || item.part == partSecond) {
			item.least = 1
		}
		return item, after, true
	}
	return item, text, false
}

// cutWord removes a leading word that is all in capitals or all in lower case, as to_timestamp wants it.
func cutWord(text, word string) (rest string, found bool) {
	if rest, found = strings.CutPrefix(text, word); found {
		return rest, true
	}
	return strings.CutPrefix(text, strings.ToLower(word))
}

// fixWidths has numbers that touch take all of their digits, since nothing else shows where one ends.
func (f *DateFormat) fixWidths() (problem string) {
	for i := 1; i < len(f.items); i++ {
		left, right := &f.items[i-1], &f.items[i]
		if left.most == 0 || right.most == 0 || left.ordinal {
			continue
		}
		if left.fill {
			return "has FM on a number that another follows at once"
		}
		left.least = left.most
		if right.part != partZoneHour {
			right.least = right.most
		}
	}
	return ""
}

// lack says why the pattern's parts do not make a date or a time, or is "".
func (f *DateFormat) lack() string {
	has := &f.has
	twelveHours := has[partHour] && !slices.ContainsFunc(f.items, func(item formatItem) bool {
		return item.part == partHour && item.text == "HH24"
	})
	switch {
	case !has[partYear] && (has[partMonth] || has[partDay] || has[partDayOfYear] || !has[partHour]):
		return "has no year"
	case has[partDayOfYear] && (has[partMonth] || has[partDay]):
		return "has DDD, the day of the year, beside a month or a day"
	case has[partDay] && !has[partMonth]:
		return "has a day but no month"
	case !has[partDay] && !has[partDayOfYear] && (has[partWeekday] || has[partYear] && has[partHour]):
		return "has no day"
	case twelveHours && !has[partMeridiem]:
		return "has a 12-hour clock but no AM or PM (the 24-hour clock is HH24)"
	case has[partMeridiem] && !twelveHours:
		return "has AM or PM but no HH12"
	case has[partMinute] && !has[partHour], has[partSecond] && !has[partMinute], has[partFraction] && !has[partSecond],
		has[partZoneHour] && !has[partHour], has[partZoneMinute] && !has[partZoneHour]:
		return "leaves out a part of the time"
	}
	return ""
}

// HasDate reports whether f, which may be nil, is for dates and timestamps.
func (f *DateFormat) HasDate() bool { return f != nil && f.has[partYear] }

// isClock reports whether f, which may be nil, is for times of day.
func (f *DateFormat) isClock() bool { return f != nil && !f.has[partYear] }
