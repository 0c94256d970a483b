package pgtype

import "math"

const (
	secondsPerDay   = 24 * 60 * 60
	microsPerSecond = 1_000_000
)

// encodeTime drops a zone, as the server does.
func encodeTime(dst, src []byte) ([]byte, bool) {
	var c clock
	if !c.parse(trim(src)) {
		return dst, false
	}
	return appendField8(dst, uint64(c.seconds*microsPerSecond+c.micros)), true
}

// clock is a time of day and the zone written after it.
type clock struct {
	seconds int64
	// micros can be rounded up to a whole second. It stays apart because the
	// server finds a zone's offset before adding it.
	micros int64
	east   int64 // in seconds
	zone   zoneSpelling
}

type zoneSpelling uint8

const (
	noZone zoneSpelling = iota
	zoneOffset
	zoneNamedUTC
)

// parse reads all of src as H:MM[:SS[.fraction]] [AM|PM] [zone]. Leap seconds
// are declined: which of them are valid varies with the version.
func (c *clock) parse(src []byte) bool {
	const colons, colonBytes = (':' ^ '0') * (1<<16 | 1<<40), 0xff * (1<<16 | 1<<40)
	var hour, minute, second int64
	hasSeconds := true
	if len(src) >= 8 && digitWord(src)&colonBytes == colons {
		w := digitWord(src) ^ colons
		if nonDigits(w) != 0 {
			return false
		}
		w = w*10 + w>>8
		hour, minute, second = int64(w&0xff), int64(w>>24&0xff), int64(w>>48&0xff)
		src = src[8:]
	} else {
		var count int
		src, hour, count = cutDigits(src)
		if count < 1 || count > 2 || len(src) < 3 || src[0] != ':' {
			return false
		}
		minute, src = twoDigits(src[1:]), src[3:]
		if hasSeconds = len(src) >= 3 && src[0] == ':'; hasSeconds {
			second, src = twoDigits(src[1:]), src[3:]
		}
	}
	if len(src) > 0 && src[0] == '.' {
		var ok bool
		// With a fraction, the server reads two fields as minutes and seconds.
		if src, c.micros, ok = cutFraction(src[1:]); !ok || !hasSeconds {
			return false
		}
	}
	if len(src) >= 3 && src[0] == ' ' && src[2]|0x20 == 'm' {
		if hour < 1 || hour > 12 || !isWord(src[1:2], "a") && !isWord(src[1:2], "p") {
			return false
		}
		if hour %= 12; src[1]|0x20 == 'p' {
			hour += 12
		}
		if src = src[3:]; len(src) > 0 && src[0] != ' ' {
			return false
		}
	}
	c.seconds = (hour*60+minute)*60 + second
	if minute > 59 || second > 59 || hour > 23 && c.seconds+c.micros != secondsPerDay {
		return false
	}
	return len(src) == 0 || c.parseZone(src)
}

// parseZone reads all of src, which is not empty, as Z, UTC, +HH, +HHMM,
// +HH:MM or +HH:MM:SS, after an optional space.
func (c *clock) parseZone(src []byte) bool {
	if src[0] == ' ' {
		src = src[1:]
	}
	c.zone = zoneOffset
	if len(src) < 3 {
		return isWord(src, "z")
	}
	if src[0] != '+' && src[0] != '-' {
		c.zone = zoneNamedUTC
		return isWord(src, "utc")
	}
	var minute, second int64
	switch {
	case len(src) == 3:
	case len(src) == 5:
		minute = twoDigits(src[3:])
	case len(src) == 6 && src[3] == ':':
		minute = twoDigits(src[4:])
	case len(src) == 9 && src[3] == ':' && src[6] == ':':
		minute, second = twoDigits(src[4:]), twoDigits(src[7:])
	default:
		return false
	}
	hour := twoDigits(src[1:])
	c.east = (hour*60+minute)*60 + second
	if src[0] == '-' {
		c.east = -c.east
	}
	return hour <= 15 && minute <= 59 && second <= 59
}

// cutFraction removes one to nine digits that follow a decimal point and
// returns them as microseconds.
func cutFraction(src []byte) (rest []byte, micros int64, ok bool) {
	if cap(src) >= 8 {
		w := digitWord(src[:8])
		if n := min(leadingDigits(w), len(src)); n >= 1 && n <= 6 {
			return src[n:], int64(digitValue(firstBytes(w, n)) * pow10[6-n]), true
		}
	}
	rest, v, count := cutDigits(src)
	if count < 1 || count > 9 {
		return nil, 0, false
	}
	// The server reads a double, scales it and rounds to even, so whether a
	// half goes up depends on the error of that double.
	return rest, int64(math.RoundToEven(float64(v) / float64(pow10[count]) * microsPerSecond)), true
}
