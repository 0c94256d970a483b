package pgtype

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// An interval's typmod has a mask of its fields in the high half and its
// precision in the low half.
const (
	fieldMonth  = 1 << 1
	fieldYear   = 1 << 2
	fieldDay    = 1 << 3
	fieldHour   = 1 << 10
	fieldMinute = 1 << 11
	fieldSecond = 1 << 12

	allFields     = 0x7fff
	fullPrecision = 0xffff
)

// intervalEncoder needs the typmod only for the spellings whose units it
// decides. The server truncates and rounds binary input as it does text.
func intervalEncoder(typmod int32) Encoder {
	fields := int32(allFields)
	if typmod >= 0 {
		fields = typmod >> 16
	}
	return func(dst, src []byte) ([]byte, bool) {
		var v interval
		var ok bool
		if len(src) > 0 && src[0] == 'P' {
			ok = v.parseISO(src[1:])
		} else {
			ok = v.parseWords(trim(src), fields)
		}
		if !ok {
			return dst, false
		}
		dst = binary.BigEndian.AppendUint64(append(dst, 0, 0, 0, 16), uint64(v.micros))
		return binary.BigEndian.AppendUint64(dst, uint64(v.days)<<32|uint64(uint32(v.months))), true
	}
}

type interval struct {
	months, days, micros int64
	last                 unit // the smallest unit added so far
}

type unit uint8

const (
	noUnit unit = iota
	unitYear
	unitMonth
	unitWeek
	unitDay
	unitHour
	unitMinute
	unitSecond
	unitMillisecond
	unitMicrosecond
)

var unitSizes = [...]int64{
	unitYear: 12, unitMonth: 1, unitWeek: 7, unitDay: 1,
	unitHour: 3600e6, unitMinute: 60e6, unitSecond: 1e6, unitMillisecond: 1e3, unitMicrosecond: 1,
}

// amount is a number written in an interval.
type amount struct {
	sign          int64 // 1 or -1
	whole, micros int64
	fractional    bool
}

// cutAmount removes a leading number. Its limits keep clear of overflow and of
// rounding, both of which changed in PostgreSQL 15.
func cutAmount(src []byte) (rest []byte, a amount, ok bool) {
	rest, negative := cutSign(src)
	if a.sign = 1; negative {
		a.sign = -1
	}
	var count int
	if rest, a.whole, count = cutDigits(rest); count < 1 || count > 9 {
		return nil, a, false
	}
	if rest, a.fractional = cutByte(rest, '.'); a.fractional {
		if rest, a.micros, count = cutDigits(rest); count < 1 || count > 6 {
			return nil, a, false
		}
		a.micros *= int64(pow10[6-count])
	}
	return rest, a, true
}

// add takes units in falling order only, which rules out the repeats that the
// server refuses. Versions differ in how they spill a fraction of any unit but seconds.
func (v *interval) add(a amount, u unit) bool {
	if u <= v.last || a.fractional && u != unitSecond {
		return false
	}
	if v.last = u; a.fractional {
		v.last = unitMicrosecond
	}
	size := a.whole*unitSizes[u] + a.micros
	switch u {
	case unitYear, unitMonth:
		v.months += a.sign * size
	case unitWeek, unitDay:
		v.days += a.sign * size
	default:
		v.micros += a.sign * size
		return true
	}
	return size < 1<<30 // so that the sum of two fits in 32 bits
}

// parseISO reads what follows the P of an ISO 8601 duration, such as 1Y2M3DT4H5M6.7S.
func (v *interval) parseISO(src []byte) bool {
	letters, first := "YMWD", unitYear
	for {
		if first == unitYear && len(src) > 0 && src[0] == 'T' {
			letters, first, src = "HMS", unitHour, src[1:]
		}
		rest, a, ok := cutAmount(src)
		if !ok || src[0] == '+' || len(rest) == 0 {
			return false
		}
		i := strings.IndexByte(letters, rest[0])
		if i < 0 || !v.add(a, first+unit(i)) {
			return false
		}
		if src = rest[1:]; len(src) == 0 {
			return true
		}
	}
}

// parseWords reads the other output styles: "1 year 2 mons -3 days +04:05:06",
// "@ 1 day 2 hours ago" and "+1-2 -3 +4:05:06".
func (v *interval) parseWords(src []byte, fields int32) bool {
	if rest, ok := cutByte(src, '@'); ok {
		src = trimLeft(rest)
	}
	src, ago := bytes.CutSuffix(src, []byte(" ago"))
	if len(src) == 0 || ago && !isLetter(src[len(src)-1]) { // ago must follow a unit
		return false
	}
	leadingMinus, parts, signs := src[0] == '-', 0, 0
	for len(src) > 0 {
		if parts++; !isDigit(src[0]) {
			signs++
		}
		rest, ok := v.cutPart(src, fields)
		if !ok || len(rest) > 0 && rest[0] != ' ' {
			return false
		}
		src = trimLeft(rest)
	}
	if ago {
		v.months, v.days, v.micros = -v.months, -v.days, -v.micros
	}
	// Under IntervalStyle sql_standard, a leading minus that is the only sign applies to every part.
	return !leadingMinus || parts == 1 || signs > 1
}

// cutPart adds and removes one number with its unit, a Y-M or an H:MM[:SS].
func (v *interval) cutPart(src []byte, fields int32) (rest []byte, ok bool) {
	rest, a, ok := cutAmount(src)
	if !ok {
		return nil, false
	}
	switch next := trimLeft(rest); {
	case len(rest) == 0:
		// A number alone is in the column's last field.
		return nil, fields == allFields && v.last == noUnit && v.add(a, unitSecond)
	case rest[0] == ':':
		return v.cutClock(rest, a, fields)
	case rest[0] == '-':
		rest, month, count := cutDigits(rest[1:])
		return rest, count >= 1 && count <= 2 && month < 12 &&
			v.add(a, unitYear) && v.add(amount{sign: a.sign, whole: month}, unitMonth)
	case len(next) > 0 && isLetter(next[0]):
		rest, u := cutUnit(next)
		return rest, v.add(a, u)
	default:
		// A number before a clock counts days.
		after, _, ok := cutAmount(next)
		return rest, ok && len(after) > 0 && after[0] == ':' && v.add(a, unitDay)
	}
}

// cutClock adds the hours and the :MM[:SS[.fraction]] that src starts with.
func (v *interval) cutClock(src []byte, hours amount, fields int32) (rest []byte, ok bool) {
	minute := twoDigits(src[1:])
	if minute > 59 || !v.add(hours, unitHour) {
		return nil, false
	}
	var second, micros int64
	if rest, ok = cutByte(src[3:], ':'); ok {
		if second = twoDigits(rest); second > 59 {
			return nil, false
		}
		if rest, ok = cutByte(rest[2:], '.'); ok {
			if rest, micros, ok = cutFraction(rest); !ok {
				return nil, false
			}
		}
	} else if fields == fieldMinute|fieldSecond { // there, two fields are minutes and seconds
		return nil, false
	}
	v.micros += hours.sign * ((minute*60+second)*microsPerSecond + micros)
	v.last = unitMicrosecond
	return rest, true
}

// cutUnit removes a leading word and returns the unit that it names, if any.
func cutUnit(src []byte) (rest []byte, u unit) {
	var word [len("milliseconds")]byte
	n := 0
	for ; n < len(src) && n < len(word) && isLetter(src[n]); n++ {
		word[n] = src[n] | 0x20
	}
	switch string(word[:n]) {
	case "y", "yr", "yrs", "year", "years":
		u = unitYear
	case "mon", "mons", "month", "months":
		u = unitMonth
	case "w", "week", "weeks":
		u = unitWeek
	case "d", "day", "days":
		u = unitDay
	case "h", "hr", "hrs", "hour", "hours":
		u = unitHour
	case "m", "min", "mins", "minute", "minutes":
		u = unitMinute
	case "s", "sec", "secs", "second", "seconds":
		u = unitSecond
	case "ms", "millisecond", "milliseconds":
		u = unitMillisecond
	case "us", "microsecond", "microseconds":
		u = unitMicrosecond
	}
	return src[n:], u
}
