package normalize

// maxFraction keeps a value well inside the server's buffer for date input.
const maxFraction = 18

// clock is a time of day.
type clock struct {
	hour, minute, second int // hour is on the 24-hour clock, or -1 for the likes of 13:00 PM
	fraction             []byte
	hasSeconds           bool
	meridiem             bool
	foreign              bool // the server does not read this spelling
}

// parseClock reads 10:00, 10:00:00.5 and 10:00 PM, and also 10:00:00,5, Oracle's
// 10.00.00.5, SQL Server's 10:00:00:500 and 10 p.m. On failure c is anywhere.
func parseClock(c *cursor) (t clock, ok bool) {
	hour := c.digits()
	if len(hour) == 0 || len(hour) > 2 {
		return t, false
	}
	t.hour = atoi(hour)
	sep := c.peek(0)
	if sep == ':' || sep == '.' {
		if t.minute, ok = twoDigitsAfter(c, sep); !ok {
			return t, false
		}
		if t.second, t.hasSeconds = twoDigitsAfter(c, sep); t.hasSeconds {
			t.parseFraction(c)
		}
	}
	t.parseMeridiem(c)
	t.foreign = t.foreign || sep != ':'
	// A bare 10.30 could be decimal hours.
	return t, sep == ':' || t.hasSeconds || t.meridiem
}

// parseCompactClock reads 1030 and 103000.
func parseCompactClock(c *cursor) (t clock, ok bool) {
	d := c.digits()
	if len(d) != 4 && len(d) != 6 {
		return t, false
	}
	t = clock{hour: atoi(d[:2]), minute: atoi(d[2:4]), second: atoi(d[4:]), hasSeconds: len(d) == 6}
	if t.hasSeconds {
		t.parseFraction(c)
	}
	t.parseMeridiem(c)
	return t, true
}

func twoDigitsAfter(c *cursor, sep byte) (int, bool) {
	if c.peek(0) != sep || !isDigit(c.peek(1)) || !isDigit(c.peek(2)) || isDigit(c.peek(3)) {
		return 0, false
	}
	return atoi(c.take(3)[1:]), true
}

func (t *clock) parseFraction(c *cursor) {
	mark := c.peek(0)
	if mark != '.' && mark != ',' && mark != ':' {
		return
	}
	ahead := (*c)[1:]
	digits := ahead.digits()
	// After a colon the digits count milliseconds, so only three read as a fraction.
	if len(digits) == 0 || len(digits) > maxFraction || mark == ':' && len(digits) != 3 {
		return
	}
	*c, t.fraction, t.foreign = ahead, digits, mark != '.'
}

func (t *clock) parseMeridiem(c *cursor) {
	ahead := *c
	ahead.blanks()
	pm := ahead.peek(0)|0x20 == 'p'
	switch {
	case !isLetter(ahead.peek(0)):
		return
	case ahead.acceptWord("am") || ahead.acceptWord("pm"):
	case ahead.acceptWord("a.m.") || ahead.acceptWord("p.m."):
		t.foreign = true
	default:
		return
	}
	*c, t.meridiem = ahead, true
	switch {
	case t.hour > 12:
		t.hour = -1
	case pm:
		t.hour = t.hour%12 + 12
	default:
		t.hour %= 12
	}
}

// ordinary reports whether t is a time that no server rolls over.
func (t *clock) ordinary() bool { return t.hour >= 0 && t.hour < 24 && t.minute < 60 && t.second < 60 }

// valid also allows what the server rolls over: 24:00:00 and leap seconds.
func (t *clock) valid() bool {
	return t.ordinary() || allZero(t.fraction) &&
		(t.hour == 24 && t.minute == 0 && t.second == 0 || t.hour >= 0 && t.hour < 24 && t.minute < 60 && t.second == 60)
}

// exact reports whether the server stores t without rounding or rolling it over.
func (t *clock) exact() bool { return t.ordinary() && allZero(t.fraction[min(6, len(t.fraction)):]) }

func (t *clock) appendISO(dst []byte) []byte {
	dst = appendTwo(dst, t.hour)
	dst = appendTwo(append(dst, ':'), t.minute)
	dst = appendTwo(append(dst, ':'), t.second)
	if len(t.fraction) > 0 {
		dst = append(append(dst, '.'), t.fraction...)
	}
	return dst
}

func allZero(digits []byte) bool {
	for _, d := range digits {
		if d != '0' {
			return false
		}
	}
	return true
}
