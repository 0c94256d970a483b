package normalize

// layout is the arrangement of a date's three parts.
type layout uint8

const (
	yearFirst  layout = iota // 2021-03-04
	namedMonth               // 4 Mar 2021, Mar 4 2021
	yearLast                 // 03/04/2021: the order of day and month is open
)

// stamp is a date, with any time and zone, in a spelling that is understood to its last byte.
type stamp struct {
	// For yearLast, month is the first number and day the second.
	civil
	layout    layout
	sep       byte // between the numbers; 0 for 03042021
	padded    bool // day and month have two digits each
	shortYear bool
	// asYearFirst is the other reading of 21/03/04. It is invalid when there is none.
	asYearFirst civil
	hasClock    bool
	clock       clock
	zone        zone
}

// parse reads
//
//	[weekday] date [separator clock] [zone] [BC]
//
// It checks the shape, and not that the date exists.
func (s *stamp) parse(value []byte) (ok bool) {
	c := cursor(value)
	c.blanks()
	if ahead := c; isLetter(c.peek(0)) && isWeekday(ahead.letters()) {
		c = ahead
		c.accept(',')
		c.blanks()
	}
	if !s.parseDigits(&c) && (!s.parseDate(&c) || !s.parseTime(&c)) {
		return false
	}
	s.zone, ok = parseZone(c)
	return ok && (!s.zone.bc || !s.shortYear)
}

// parseDigits reads fourteen digits, from the year to the second, and any fraction.
func (s *stamp) parseDigits(c *cursor) bool {
	if !isDigit(c.peek(4)) || !isDigit(c.peek(13)) {
		return false
	}
	ahead := *c
	if len(ahead.digits()) != 14 {
		return false
	}
	d := c.take(8)
	s.clock, s.hasClock = parseCompactClock(c)
	s.clock.foreign = true
	return s.setNumbers(d[:4], d[4:6], d[6:])
}

func (s *stamp) parseDate(c *cursor) bool {
	if isLetter(c.peek(0)) {
		s.layout, s.month = namedMonth, monthOf(c.letters())
		skipNameSeparator(c)
		day := c.digits()
		skipOrdinal(c)
		return s.month > 0 && s.setDay(day) && skipNameSeparator(c) && s.setYear(c.digits())
	}
	first := c.digits()
	if len(first) == 6 || len(first) == 8 {
		return s.setCompact(first)
	}
	ahead := *c
	skipOrdinal(&ahead)
	skipNameSeparator(&ahead)
	if isLetter(ahead.peek(0)) {
		*c = ahead
		s.layout, s.month = namedMonth, monthOf(c.letters())
		skipNameSeparator(c)
		last := c.digits()
		if len(first) == 4 {
			first, last = last, first
		}
		return s.month > 0 && s.setDay(first) && s.setYear(last)
	}
	s.sep = numberSeparator(c)
	second := c.digits()
	if s.sep == 0 || numberSeparator(c) != s.sep || !s.setNumbers(first, second, c.digits()) {
		return false
	}
	if s.sep == '.' && !isDigit(c.peek(1)) {
		c.accept('.') // 4.3.2021. in Croatian and Serbian
	}
	return true
}

func (s *stamp) setNumbers(first, second, third []byte) bool {
	if len(second) == 0 || len(second) > 2 {
		return false
	}
	if len(first) == 4 {
		s.layout, s.month, s.padded = yearFirst, atoi(second), len(second) == 2 && len(third) == 2
		return s.setYear(first) && s.setDay(third)
	}
	if len(first) == 0 || len(first) > 2 || !s.setYear(third) {
		return false
	}
	s.layout, s.month, s.day = yearLast, atoi(first), atoi(second)
	s.padded = len(first) == 2 && len(second) == 2
	if s.shortYear && len(first) == 2 {
		s.asYearFirst = civil{fullYear(s.month), s.day, atoi(third)}
	}
	return true
}

// setCompact reads 20210304, 04032021 and 040321. There is no month 19 or 20,
// so the first two cannot be confused.
func (s *stamp) setCompact(d []byte) bool {
	if century := atoi(d[4:6]); len(d) == 8 && century != 19 && century != 20 {
		return s.setNumbers(d[:4], d[4:6], d[6:])
	}
	return s.setNumbers(d[:2], d[2:4], d[4:])
}

func (s *stamp) setDay(digits []byte) bool {
	s.day = atoi(digits)
	return len(digits) == 1 || len(digits) == 2
}

func (s *stamp) setYear(digits []byte) bool {
	s.year, s.shortYear = atoi(digits), len(digits) == 2
	if s.shortYear {
		s.year = fullYear(s.year)
	}
	return s.shortYear || len(digits) == 4
}

// numberSeparator reads a mark with any blanks around it, or blanks alone. It returns 0 for neither.
func numberSeparator(c *cursor) byte {
	blank := c.blanks()
	switch sep := c.peek(0); sep {
	case '/', '-', '.', ',', '_':
		c.take(1)
		c.blanks()
		return sep
	}
	if blank {
		return ' '
	}
	return 0
}

func skipNameSeparator(c *cursor) bool {
	found := c.accept('-') || c.accept('/') || c.accept('.')
	found = c.accept(',') || found
	return c.blanks() || found
}

func skipOrdinal(c *cursor) {
	if isLetter(c.peek(0)) {
		_ = c.acceptWord("st") || c.acceptWord("nd") || c.acceptWord("rd") || c.acceptWord("th")
	}
}

// parseTime reads the time of day, if one follows the date.
func (s *stamp) parseTime(c *cursor) bool {
	ahead := *c
	// DB2 writes 2021-03-04-10.00.00, but in XML 2021-03-04-05:00 has a zone.
	needSeconds := c.peek(0) == '-'
	switch ahead.peek(0) {
	case '-', ':', '_':
		ahead.take(1)
	default:
		ahead.accept(',')
		ahead.blanks()
		_ = ahead.acceptWord("t") || ahead.acceptWord("at") || ahead.acceptText("- ")
		ahead.blanks()
	}
	if !isDigit(ahead.peek(0)) {
		return true
	}
	compact, marked := ahead, c.peek(0)|0x20 == 't'
	s.clock, s.hasClock = parseClock(&ahead)
	// After blanks or a month's name, four more digits could be the year.
	if !s.hasClock && (marked || isSpace(c.peek(0)) && s.layout != namedMonth && s.sep != ' ') {
		ahead = compact
		s.clock, s.hasClock = parseCompactClock(&ahead)
	}
	*c = ahead
	return s.hasClock && (s.clock.hasSeconds || !needSeconds)
}

// reading returns the date of a yearLast stamp under an order.
func (s *stamp) reading(order string) civil {
	if order == dayFirst {
		return civil{s.year, s.day, s.month}
	}
	return s.civil
}
