package pgtype

import "math"

// encodeTimestamp drops a zone, as the server does.
func encodeTimestamp(dst, src []byte) ([]byte, bool) {
	var m moment
	if !m.parse(src) {
		return encodeInfiniteTimestamp(dst, src)
	}
	return appendField8(dst, uint64(m.local()*microsPerSecond+m.micros)), true
}

func encodeInfiniteTimestamp(dst, src []byte) ([]byte, bool) {
	v, ok := parseInfinity(src, math.MaxInt64)
	if !ok {
		return dst, false
	}
	return appendField8(dst, uint64(v)), true
}

// moment is a date and a time as written.
type moment struct {
	days int64 // from 2000-01-01
	clock
}

// local returns the whole seconds from 2000-01-01 00:00 on the same clock.
func (m *moment) local() int64 { return m.days*secondsPerDay + m.seconds }

// parse reads a date, then optionally a space or T and a time, then optionally BC.
func (m *moment) parse(src []byte) bool {
	if len(src) >= 19 && (src[10] == ' ' || src[10] == 'T') {
		var ok bool
		if m.days, ok = parseISODate(src); ok && m.clock.parse(src[11:]) {
			return true
		}
		m.clock = clock{}
	}
	src = trim(src)
	bc := len(src) > 3 && string(src[len(src)-3:]) == " BC"
	if bc {
		src = src[:len(src)-3]
	}
	rest, days, ok := cutDate(src, bc)
	m.days = days
	if !ok || len(rest) == 0 {
		return ok
	}
	return (rest[0] == ' ' || rest[0] == 'T') && m.clock.parse(rest[1:])
}
