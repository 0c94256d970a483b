package normalize

import (
	"time"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// misfit is why a value is not of a DateFormat.
type misfit uint8

const (
	fits misfit = iota
	otherSpelling
	noSuchDay
	noSuchTime
	otherWeekday
)

// formatted is what a value has for the parts of a DateFormat.
type formatted struct {
	numbers  [partCount]int // a month and a weekday count from 1
	fraction []byte
	west     bool
}

// appendFormatted rewrites a value by the DateFormat. With notTemporal, the value is a time of day.
func (n *Normalizer) appendFormatted(dst, value []byte, base baseType) ([]byte, *fault.Error) {
	f := n.rules.DateFormat
	s, why := f.read(value, n.rules.YearPivot)
	if why != fits {
		return dst, f.refusal(value, why)
	}
	n.weighStamp(&s, base)
	switch {
	case base == date:
		return s.appendISO(dst), nil
	case base != notTemporal:
		dst = append(s.appendISO(dst), ' ')
	}
	dst = s.zone.appendISO(s.clock.appendISO(dst))
	if base == timestamptz && s.zone.kind == noZone {
		dst = append(dst, n.zone...)
	}
	return dst, nil
}

func (f *DateFormat) refusal(value []byte, why misfit) *fault.Error {
	problem := [...]string{
		otherSpelling: "value does not match",
		noSuchDay:     "date does not exist, as read by",
		noSuchTime:    "time of day or offset does not exist, as read by",
		otherWeekday:  "date falls on another day of the week, as read by",
	}[why]
	err := fault.New(fault.BadDatetime, "%s the date format %q", problem, f.pattern)
	switch {
	case len(value) == 0:
		return err.WithHint("To load empty strings as NULL, give option empty_is_null.")
	case LooksMissing(trim(value)):
		return err.WithHint("If %s stands for a missing value, list it in option null_if.", fault.Show(trim(value)))
	}
	return err.WithHint("Check option date_format. " +
		"With option column_options, a column can have its own, or an empty one.")
}

// Matches reports whether f, which may be nil, reads value.
func (f *DateFormat) Matches(value []byte, pivot int) bool {
	if f == nil {
		return false
	}
	_, why := f.read(value, pivot)
	return why == fits
}

func (f *DateFormat) read(value []byte, pivot int) (s stamp, why misfit) {
	var v formatted
	v.numbers[partMonth], v.numbers[partDay] = 1, 1
	c := cursor(value)
	c.spaces()
	for i := range f.items {
		item := &f.items[i]
		if !v.take(&c, item) {
			return s, otherSpelling
		}
		s.shortYear = s.shortYear || item.part == partYear && item.most == 2
		// to_char pads full names with spaces.
		if isPadded := item.text == "MONTH" || item.text == "DAY"; isPadded && !f.blanksAt(i+1) {
			c.spaces()
		}
	}
	if c.spaces(); len(c) > 0 {
		return s, otherSpelling
	}
	if f.HasDate() {
		if why = f.setDate(&s, &v, pivot); why != fits {
			return s, why
		}
	}
	return s, f.setTime(&s, &v)
}

// blanksAt reports whether the item at a position, if there is one, starts with a space.
func (f *DateFormat) blanksAt(i int) bool { return i < len(f.items) && f.items[i].text[0] == ' ' }

// spaces skips ASCII spaces, and reports whether there were any.
func (c *cursor) spaces() (found bool) {
	for c.accept(' ') {
		found = true
	}
	return found
}

// take reads one item from c.
func (v *formatted) take(c *cursor, item *formatItem) bool {
	switch {
	case item.most > 0:
		return v.takeNumber(c, item)
	case item.part == partText:
		return c.acceptText(item.text)
	case item.part == partBlanks:
		return c.spaces()
	case item.part == partMonth:
		v.numbers[partMonth] = takeName(c, months[:], item.text == "MON")
	case item.part == partWeekday:
		v.numbers[partWeekday] = takeName(c, weekdays[:], item.text == "DY")
	case len(item.text) == len("AM"):
		v.numbers[partMeridiem] = takeName(c, []string{"am", "pm"}, false)
	default:
		v.numbers[partMeridiem] = takeName(c, []string{"a.m.", "p.m."}, false)
	}
	return v.numbers[item.part] > 0
}

func (v *formatted) takeNumber(c *cursor, item *formatItem) bool {
	if item.part == partZoneHour {
		if v.west = c.accept('-'); !v.west && !c.accept('+') {
			return false
		}
	}
	length := 0
	for length < item.most && isDigit(c.peek(length)) {
		length++
	}
	digits := c.take(length)
	if v.numbers[item.part] = atoi(digits); item.part == partFraction {
		v.fraction = digits
	}
	return length >= item.least && (!item.ordinal || takeName(c, []string{"st", "nd", "rd", "th"}, false) > 0)
}

// takeName reads one of names in any case, or with short its first three letters. It returns its place from 1, or 0.
func takeName(c *cursor, names []string, short bool) int {
	for i, name := range names {
		if short {
			name = name[:3]
		}
		if len(*c) >= len(name) && equalFold((*c)[:len(name)], name) {
			c.take(len(name))
			return i + 1
		}
	}
	return 0
}

func (f *DateFormat) setDate(s *stamp, v *formatted, pivot int) misfit {
	s.civil = civil{v.numbers[partYear], v.numbers[partMonth], v.numbers[partDay]}
	if s.shortYear {
		s.year = fullYear(s.year)
		s.pivot(pivot)
	}
	if f.has[partDayOfYear] {
		day := time.Date(s.year, time.January, v.numbers[partDayOfYear], 0, 0, 0, 0, time.UTC)
		if day.Year() != s.year {
			return noSuchDay
		}
		s.month, s.day = int(day.Month()), day.Day()
	}
	if !s.valid() {
		return noSuchDay
	}
	if f.has[partWeekday] {
		day := time.Date(s.year, time.Month(s.month), s.day, 0, 0, 0, 0, time.UTC)
		if int(day.Weekday())+1 != v.numbers[partWeekday] {
			return otherWeekday
		}
	}
	return fits
}

func (f *DateFormat) setTime(s *stamp, v *formatted) misfit {
	n := &v.numbers
	s.hasClock = f.has[partHour]
	s.clock = clock{hour: n[partHour], minute: n[partMinute], second: n[partSecond], fraction: v.fraction}
	if f.has[partMeridiem] {
		if s.clock.hour < 1 || s.clock.hour > 12 {
			return noSuchTime
		}
		s.clock.hour = s.clock.hour%12 + 12*(n[partMeridiem]-1)
	}
	if f.has[partZoneHour] {
		s.zone = zone{kind: offsetZone, offset: 3600*n[partZoneHour] + 60*n[partZoneMinute]}
		if v.west {
			s.zone.offset = -s.zone.offset
		}
	}
	if !s.clock.ordinary() || n[partZoneHour] > 15 || n[partZoneMinute] > 59 {
		return noSuchTime
	}
	return fits
}
