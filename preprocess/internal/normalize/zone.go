package normalize

import "strings"

// zone is what follows the date and time.
type zone struct {
	kind   zoneKind
	offset int    // seconds east of Greenwich
	text   []byte // as written
	bc     bool
}

type zoneKind uint8

const (
	noZone     zoneKind = iota
	offsetZone          // Z, UTC, +01:00 or GMT+1
	namedZone           // one that only the server can judge
)

// parseZone reads the rest of a value.
func parseZone(c cursor) (z zone, ok bool) {
	if c.blanks(); len(c) == 0 {
		return z, true
	}
	z.text = c
	start := c
	universal := c.acceptWord("utc") || c.acceptWord("gmt") || c.acceptWord("ut") || c.acceptWord("z")
	if universal {
		z.kind = offsetZone
		c.blanks()
	}
	switch {
	case isSign(c.peek(0)):
		// The server takes GMT+1 for a POSIX zone, an hour west. Files mean east.
		if z.offset, ok = parseOffset(&c); !ok {
			return z, false
		}
		z.kind = offsetZone
		skipZoneRemark(&c)
	case !universal && isLetter(c.peek(0)) && !c.acceptWord("bc") && !c.acceptWord("ad"):
		name := c.span(isZoneNameByte)
		if !isZoneName(name) {
			return z, false
		}
		z.kind = namedZone
	case !universal:
		c = start
	}
	c.blanks()
	if z.bc = c.acceptWord("bc"); !z.bc {
		c.acceptWord("ad")
	}
	c.blanks()
	return z, len(c) == 0
}

// parseOffset reads +1, +01, +0100, +01:00 and +01:00:00, up to the server's limit of 15:59:59.
func parseOffset(c *cursor) (seconds int, ok bool) {
	west := c.take(1)[0] == '-'
	var hour, minute, second int
	switch d := c.digits(); len(d) {
	case 1, 2:
		hour = atoi(d)
		minute, _ = twoDigitsAfter(c, ':')
		second, _ = twoDigitsAfter(c, ':')
	case 3, 4:
		hour, minute = atoi(d)/100, atoi(d)%100
	default:
		return 0, false
	}
	seconds = hour*3600 + minute*60 + second
	if west {
		seconds = -seconds
	}
	return seconds, hour < 16 && minute < 60 && second < 60
}

// skipZoneRemark skips the name that JavaScript, Java and Go repeat after an
// offset: (Central European Time), [Europe/Paris] or CET.
func skipZoneRemark(c *cursor) {
	ahead := *c
	ahead.blanks()
	if open := ahead.peek(0); open == '(' || open == '[' {
		ahead.take(1)
		name := ahead.span(func(b byte) bool { return b == ' ' || b >= 0x80 || isZoneNameByte(b) })
		if len(name) > 2 && (isLetter(name[0]) || name[0] >= 0x80) && (ahead.accept(')') || ahead.accept(']')) {
			*c = ahead
		}
	} else if word := ahead.span(isCapital); len(word) >= 3 && len(word) <= 5 && !isKeyword(word) {
		*c = ahead
	}
}

func isZoneNameByte(b byte) bool {
	return isLetter(b) || isDigit(b) || isSign(b) || b == '/' || b == '_'
}

// isZoneName reports whether name has the shape of EST, EST5EDT or Etc/GMT+1, but not of EST-5.
func isZoneName(name cursor) bool {
	word := name.letters()
	return !isKeyword(word) && (!isSign(name.peek(0)) || !isDigit(name.peek(1)))
}

// appendISO appends the zone and era.
func (z *zone) appendISO(dst []byte) []byte {
	if z.kind == namedZone {
		return z.appendAsWritten(dst)
	}
	if z.kind == offsetZone {
		sign, seconds := byte('+'), z.offset
		if seconds < 0 {
			sign, seconds = '-', -seconds
		}
		dst = appendTwo(append(dst, sign), seconds/3600)
		dst = appendTwo(append(dst, ':'), seconds/60%60)
		if seconds%60 != 0 {
			dst = appendTwo(append(dst, ':'), seconds%60)
		}
	}
	if z.bc {
		dst = append(dst, " BC"...)
	}
	return dst
}

func (z *zone) appendAsWritten(dst []byte) []byte {
	if len(z.text) == 0 {
		return dst
	}
	return append(append(dst, ' '), z.text...)
}

// zoneSuffix returns what to append to a value to put it in the named zone.
func zoneSuffix(name string) string {
	// These zones have summer time, but inside a value the server would take
	// their names for abbreviations with a fixed offset. The tz database links them so.
	switch strings.ToUpper(name) {
	case "":
		return ""
	case "CET", "MET":
		name = "Europe/Brussels"
	case "EET":
		name = "Europe/Athens"
	case "WET":
		name = "Europe/Lisbon"
	}
	return " " + name
}
