package infer

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/normalize"
)

// marks records what makes a column's type doubtful, though each of its values fits.
type marks struct {
	// A column of F alone is as likely to hold a code. letter is the first value, if that is t or f.
	letter       byte
	severalWords bool

	grouped bool // some number is spelled like 1.200
	point   bool // some number has a point that can only be a decimal mark
	comma   bool // some value is spelled like 0,99
}

func (m *marks) add(value []byte, t sqlType, rules *normalize.Rules) {
	switch {
	case t == booleanType:
		_, isGiven := rules.Boolean(value)
		if len(value) != 1 || isGiven || m.letter != 0 && m.letter != value[0]|0x20 {
			m.severalWords = true
		} else {
			m.letter = value[0] | 0x20
		}
	case rules.Decimal != "" || rules.Thousands != "":
	case t == textType:
		m.comma = m.comma || normalize.HasDecimalComma(value)
	case t == numericType && !m.point && bytes.IndexByte(value, '.') >= 0:
		m.grouped = true
		m.point = !normalize.MayBeGrouped(value)
	}
}

// HasDecimalComma reports whether some value is a number such as 0,99, which no option explains.
func (c *Column) HasDecimalComma() bool { return c.marks.comma }

// MayBeGrouped reports whether the column is numeric only through values such as 1.200, whose point may separate thousands.
func (c *Column) MayBeGrouped() bool {
	return c.common == numericType && c.marks.grouped && !c.marks.point
}
