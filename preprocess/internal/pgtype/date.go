package pgtype

import (
	"encoding/binary"
	"math"
)

// The whole years that both date and timestamp can hold.
const (
	maxYear   = 294275
	maxYearBC = 4712
)

func encodeDate(dst, src []byte) ([]byte, bool) {
	if len(src) == 10 {
		if days, ok := parseISODate(src); ok {
			return appendField4(dst, uint32(days)), true
		}
	}
	// The server checks a time and a zone, and then drops them.
	var m moment
	if m.parse(src) {
		return appendField4(dst, uint32(m.days)), true
	}
	if v, ok := parseInfinity(src, math.MaxInt32); ok {
		return appendField4(dst, uint32(v)), true
	}
	return dst, false
}

// parseISODate reads the first ten bytes of src as YYYY-MM-DD.
func parseISODate(src []byte) (days int64, ok bool) {
	const hyphens, hyphenBytes = ('-' ^ '0') * (1<<32 | 1<<56), 0xff * (1<<32 | 1<<56)
	day := uint64(binary.LittleEndian.Uint16(src[8:]) ^ 0x3030)
	head := digitWord(src)
	w := head&0xffffffff | head>>8&0xffff00000000 | day<<48
	pairs := digitPairs(w)
	year := pairs&0xff*100 + pairs>>16&0xff
	if head&hyphenBytes != hyphens || nonDigits(w) != 0 || year == 0 {
		return 0, false
	}
	return civilDays(int64(year), int64(pairs>>32&0xff), int64(pairs>>48))
}

// cutDate removes a leading Y-M-D, Y/M/D or YYYYMMDD. A first field of four
// digits or more is the year under every DateStyle.
func cutDate(src []byte, bc bool) (rest []byte, days int64, ok bool) {
	rest, year, count := cutDigits(src)
	var month, day int64
	switch {
	case count == 8:
		year, month, day = year/10000, year/100%100, year%100
	case count >= 4 && count <= 6 && len(rest) > 0 && (rest[0] == '-' || rest[0] == '/'):
		separator := rest[0]
		var monthDigits, dayDigits int
		rest, month, monthDigits = cutDigits(rest[1:])
		rest, ok = cutByte(rest, separator)
		rest, day, dayDigits = cutDigits(rest)
		if !ok || monthDigits > 2 || dayDigits > 2 {
			return nil, 0, false
		}
	default:
		return nil, 0, false
	}
	if year == 0 || year > maxYear || bc && year > maxYearBC {
		return nil, 0, false
	}
	if bc {
		year = 1 - year
	}
	days, ok = civilDays(year, month, day)
	return rest, days, ok
}

// months describes a year that starts in March, and so ends with any leap day.
// late is 1 for the months that fall in the next calendar year.
var months = [13]struct {
	start        uint16
	length, late uint8
}{
	{}, {306, 31, 1}, {337, 28, 1}, {0, 31, 0}, {31, 30, 0}, {61, 31, 0}, {92, 30, 0},
	{122, 31, 0}, {153, 31, 0}, {184, 30, 0}, {214, 31, 0}, {245, 30, 0}, {275, 31, 0},
}

// civilDays checks a Gregorian date and counts the days from 2000-01-01 to it.
func civilDays(year, month, day int64) (int64, bool) {
	if uint64(month) >= uint64(len(months)) {
		return 0, false
	}
	m := months[month]
	if uint64(day-1) >= uint64(m.length) {
		if month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0 {
			return 0, false
		}
	}
	// Counting from March of the year -4800 keeps the divisions unsigned.
	const daysTo2000 = 17*146097 - 60
	y := uint32(year + 4800 - int64(m.late))
	centuries := y / 100
	return int64(y*365+y/4-centuries+centuries/4+uint32(m.start)) + day - 1 - daysTo2000, true
}

// parseInfinity returns limit for infinity and its complement for -infinity.
// A plus sign needs PostgreSQL 16.
func parseInfinity(src []byte, limit int64) (int64, bool) {
	src, negative := cutByte(trim(src), '-')
	if negative {
		limit = ^limit
	}
	return limit, isWord(src, "infinity")
}
