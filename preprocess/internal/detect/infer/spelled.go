package infer

// A column is one of dates or booleans if all its values follow option date_format, or are among option
// true_values and option false_values. That holds even where they could be numbers, such as 210304 or 1.

// typeAsSpelled returns the type that those options give a value, or textType.
func (c *Column) typeAsSpelled(value []byte) sqlType {
	r := &c.rules
	if len(r.TrueValues)+len(r.FalseValues) > 0 {
		if _, isWord := r.Boolean(value); isWord || isBoolean(value) {
			return booleanType
		}
	}
	if r.DateFormat.Matches(value, r.YearPivot) {
		return c.typeOfMoment(value)
	}
	return textType
}

func (c *Column) isSpelled() bool { return c.spelled != noType && c.spelled != textType }
