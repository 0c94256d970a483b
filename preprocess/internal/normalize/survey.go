package normalize

// findings describe a date that stamp.parse does not understand. They are only
// good enough to tell what the server might get wrong.
type findings struct {
	numbers      int // outside the time and zone
	first, width int // digits in the first and in the longest of them
	monthName    bool
	relative     bool // today, tomorrow or yesterday
	zoned        bool
	posixZone    bool // such as CET+1
	lostMeridiem bool // PM-05, which the server also takes for a POSIX zone
}

// survey splits value roughly as the server's date parser does.
func survey(value []byte) (f findings) {
	var offsetMayFollow, timeFollows bool
	for c := cursor(value); len(c) > 0; {
		switch b := c[0]; {
		case isDigit(b):
			// In 4/3/21:10:00 the 21 is still part of the date.
			at := len(value) - len(c)
			inDate := (f.numbers > 0 || f.monthName) && !f.hasDate() && !isSpace(value[at-1])
			digits := c.digits()
			offsetMayFollow = c.peek(0) == ':' && len(digits) <= 2 && !inDate || timeFollows || len(digits) >= 4 && f.hasDate()
			if offsetMayFollow {
				c.span(isClockByte)
			} else {
				f.addNumber(len(digits))
			}
			timeFollows = false
		case isLetter(b):
			word := c.letters()
			f.addWord(word, &c)
			offsetMayFollow, timeFollows = isAnyWord(word, "am", "pm", "bc", "ad"), equalFold(word, "t")
		case b == '+' || b == '-' && offsetMayFollow:
			c.take(1)
			c.blanks()
			f.zoned = len(c.span(isClockByte)) > 0 || f.zoned
		default:
			c.take(1)
			offsetMayFollow = isSpace(b)
		}
	}
	return f
}

func isClockByte(b byte) bool { return isDigit(b) || b == ':' || b == '.' }

func (f *findings) addNumber(digits int) {
	if f.numbers++; f.numbers == 1 {
		f.first = digits
	}
	f.width = max(f.width, digits)
}

// addWord takes note of word. If that starts a zone, the rest of the zone is read from c.
func (f *findings) addWord(word []byte, c *cursor) {
	switch {
	case monthOf(word) > 0:
		f.monthName = true
	case isAnyWord(word, "today", "tomorrow", "yesterday"):
		f.relative = true
	case isAnyWord(word, "allballs"): // midnight in UTC
		f.zoned = true
	case isAnyWord(word, "am", "pm") && isSign(c.peek(0)):
		f.lostMeridiem = true
	case !isKeyword(word):
		f.zoned = true
		rest := c.span(func(b byte) bool { return isZoneNameByte(b) || b == ':' })
		f.posixZone = f.posixZone || len(rest) > 1 && isSign(rest[0]) && isDigit(rest[1]) && !allZero(rest[1:])
	}
}

// isKeyword reports whether word means something other than a zone to the server's date parser.
func isKeyword(word []byte) bool {
	return monthOf(word) > 0 || isWeekday(word) || isAnyWord(word,
		"am", "pm", "ad", "bc", "at", "on", "t", "dst", "j", "jd", "julian", "y", "m", "d", "h", "mm", "s",
		"allballs", "epoch", "infinity", "now", "today", "tomorrow", "yesterday")
}

func (f *findings) hasDate() bool {
	return f.numbers >= 3 || f.monthName && f.numbers >= 2 || f.first >= 6 || f.relative
}

// dependsOnDateStyle reports whether the server would consult DateStyle to find the day, month or year.
func (f *findings) dependsOnDateStyle() bool {
	if f.monthName {
		return f.numbers >= 2 && f.width <= 2
	}
	return f.first <= 2 && (f.numbers >= 3 || f.numbers == 2 && f.width == 3)
}

// wantsZone reports whether the value is a local time. Words such as infinity and now are not.
func (f *findings) wantsZone() bool { return !f.zoned && (f.numbers > 0 || f.relative) }
