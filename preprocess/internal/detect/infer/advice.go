package infer

import (
	"cmp"

	"github.com/pgchute/pgchute/preprocess/internal/normalize"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

var numeric = pgtype.ParseType("numeric")

// obstacles records why a column is text, for as long as an option could change that.
type obstacles struct {
	words  bool   // some value is text under any options
	typed  bool   // some value is not
	advice string // for the first value in the way
}

func (o *obstacles) add(value []byte, t sqlType, rules *normalize.Rules) {
	switch {
	case t != textType:
		o.typed = true
	case len(value) == 0 || normalize.LooksMissing(value):
		o.advise(value)
	case looksNumeric(value) && typeOfPlain(value, false) == noType:
		o.typed = true
		o.advise(value)
	case needsCentury(value, rules):
		o.typed = true
		o.advice = cmp.Or(o.advice, "If its values are dates, set option year_pivot to the earliest year that two digits can mean.")
	default:
		o.words = true
	}
}

// needsCentury reports whether value would be a date if its two-digit year had a century.
func needsCentury(value []byte, rules *normalize.Rules) bool {
	if rules.YearPivot != 0 || rules.DateOrder != "" {
		return false
	}
	pivoted := *rules
	pivoted.YearPivot = 1970
	m, ok := pivoted.ReadMoment(value)
	return ok && m.Exact && m.HasDate
}

func (o *obstacles) advise(value []byte) {
	if o.advice == "" {
		o.advice = normalize.Advise(numeric, value)
		o.words = o.words || o.advice == ""
	}
}

// Advice names an option that may give a text column of a delimited file a better type, or is "".
func (c *Column) Advice() string {
	if o := &c.obstacles; o.typed && !o.words && !c.isSpelled() && !c.json {
		return o.advice
	}
	return ""
}
