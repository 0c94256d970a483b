package normalize

// civil is a day of the proleptic Gregorian calendar.
type civil struct{ year, month, day int }

func (d civil) valid() bool {
	if d.year < 1 || d.month < 1 || d.month > 12 || d.day < 1 {
		return false
	}
	switch d.month {
	case 2:
		leap := d.year%4 == 0 && (d.year%100 != 0 || d.year%400 == 0)
		return d.day <= 28 || d.day == 29 && leap
	case 4, 6, 9, 11:
		return d.day <= 30
	}
	return d.day <= 31
}

// appendISO appends d, which must be valid and before the year 10000.
func (d civil) appendISO(dst []byte) []byte {
	dst = appendTwo(appendTwo(dst, d.year/100), d.year%100)
	dst = appendTwo(append(dst, '-'), d.month)
	return appendTwo(append(dst, '-'), d.day)
}

// fullYear gives a two-digit year the century that the server would: 1970 to 2069.
func fullYear(short int) int {
	if short < 70 {
		return 2000 + short
	}
	return 1900 + short
}

var (
	months = [...]string{"january", "february", "march", "april", "may", "june",
		"july", "august", "september", "october", "november", "december"}
	weekdays = [...]string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
)

// monthOf returns the month, from 1, that an English name or abbreviation stands for, or 0.
func monthOf(word []byte) int {
	if equalFold(word, "sept") {
		return 9
	}
	return nameIndex(word, months[:])
}

func isWeekday(word []byte) bool {
	return nameIndex(word, weekdays[:]) > 0 || isAnyWord(word, "tues", "weds", "thur", "thurs")
}

func nameIndex(word []byte, names []string) int {
	for i, name := range names {
		if equalFold(word, name[:3]) || equalFold(word, name) {
			return i + 1
		}
	}
	return 0
}

// pivot moves a two-digit year into the hundred years that start with first. With 0 it stays.
func (s *stamp) pivot(first int) {
	if first == 0 || !s.shortYear {
		return
	}
	for _, d := range []*civil{&s.civil, &s.asYearFirst} {
		d.year = first + (d.year%100-first%100+100)%100
	}
}
