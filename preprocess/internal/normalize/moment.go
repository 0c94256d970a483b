package normalize

// Moment describes a date or a time of day, for type inference.
type Moment struct {
	HasDate, HasTime, Zoned bool
	// Exact is set when the value can hardly be anything else, and a column of
	// its type stores it whole once the order of day and month is known.
	Exact bool
	// Proves is the order that the value proves. Ambiguous is set if it needs one.
	Proves    string
	Ambiguous bool
}

// ReadMoment reads value with the parser that Apply uses, so that what is
// inferred is what loads. order is Rules.DateOrder. It returns false if value
// is not shaped like a date or time.
func ReadMoment(value []byte, order string) (Moment, bool) { return readMoment(value, order, 0) }

// ReadMoment is the package's ReadMoment under all of r's options for dates.
func (r *Rules) ReadMoment(value []byte) (Moment, bool) {
	if r.DateFormat == nil {
		return readMoment(value, r.DateOrder, r.YearPivot)
	}
	if s, why := r.DateFormat.read(value, r.YearPivot); why == fits {
		zoned := s.zone.kind != noZone
		return Moment{HasDate: r.DateFormat.HasDate(), HasTime: s.hasClock, Zoned: zoned, Exact: true}, true
	}
	m, ok := readMoment(value, "", r.YearPivot)
	m.Exact = m.Exact && m.HasDate != r.DateFormat.HasDate() // else a load would hold it to the format
	return m, ok
}

func readMoment(value []byte, order string, pivot int) (Moment, bool) {
	var s stamp
	if !s.parse(value) {
		return readTime(value)
	}
	s.pivot(pivot)
	m := Moment{HasDate: true, HasTime: s.hasClock, Zoned: s.zone.kind != noZone}
	exists := s.valid()
	switch {
	case s.layout != yearLast:
	case isOrder(order):
		exists = s.reading(order).valid()
	default:
		m.Proves, m.Ambiguous = s.evidence()
		exists = exists || s.reading(dayFirst).valid()
	}
	m.Exact = exists && s.clock.exact() && s.unmistakable() && !isPadded(value) &&
		(!s.shortYear || isOrder(order) || pivot != 0) && // unasked, the century would be a guess
		(s.zone.kind == noZone || s.zone.kind == offsetZone && s.hasClock) && !s.zone.bc
	return m, true
}

// unmistakable rules out spellings that are as likely to be numbers, lists, versions or part numbers.
func (s *stamp) unmistakable() bool {
	switch {
	case s.layout == namedMonth:
		return true
	case s.sep != '-' && s.sep != '/' && s.sep != '.':
		return s.sep == 0 && s.layout == yearFirst && s.clock.hasSeconds
	case s.padded:
		return true
	}
	return s.year >= 1000 && s.year < 3000 && (s.sep != '.' || s.layout == yearLast && !s.shortYear)
}

// readTime reads a time of day. Apply leaves those alone, so only the server's spellings are exact.
func readTime(value []byte) (Moment, bool) {
	c := cursor(trim(value))
	t, ok := parseClock(&c)
	if !ok || len(c) > 0 {
		return Moment{}, false
	}
	ascii := true
	for _, b := range value {
		ascii = ascii && b < 0x80
	}
	// 1:30 is as likely to be a ratio or a duration.
	likely := t.hasSeconds || t.meridiem || isDigit(value[1])
	return Moment{HasTime: true, Exact: t.exact() && !t.foreign && ascii && likely && !isPadded(value)}, true
}

func isPadded(v []byte) bool {
	return len(trim(v)) != len(v) || len(v) > 0 && (isSpace(v[0]) || isSpace(v[len(v)-1]))
}
