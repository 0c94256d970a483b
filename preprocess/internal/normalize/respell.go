package normalize

import (
	"bytes"

	"github.com/pgchute/pgchute/preprocess/internal/batch"
	"github.com/pgchute/pgchute/preprocess/internal/pgtype"
)

// This file takes the spellings that the server does not know, but that have one meaning for the column's type.
//
// The binary encoders decline those of integers and times. So before binary COPY such columns are left alone until
// the writer declines a value, and a file that has none pays nothing.

// speller rewrites the values of one column. Like the functions of rewrite, it appends nothing to leave one as it is.
type speller struct {
	name  string
	field int
	kind  spellerKind
	// pointIsDecimal says that an option has ruled out that 1.000 is a thousand.
	pointIsDecimal bool
	elem           *pgtype.Type
}

type spellerKind uint8

const (
	spellsInteger spellerKind = iota
	spellsTime
	spellsBytes // the encoder would take 0xCAFE for six bytes
	spellsList  // the rules for dates look inside arrays
	spellsListOfBytes
)

func newSpeller(c batch.Column, rules *Rules) (s speller, ok bool) {
	s = speller{name: c.Name, field: c.Field, pointIsDecimal: rules.Decimal == ".", elem: c.Type.Elem}
	switch t := c.Type; {
	case rules.Strict:
		return s, false
	case integerBits(t) > 0:
		s.kind = spellsInteger
	case t.Name == "time" || t.Name == "timetz":
		s.kind = spellsTime
	case t.Name == "bytea":
		s.kind = spellsBytes
	case t.Elem != nil && t.Elem.Name == "bytea":
		s.kind = spellsListOfBytes
	case t.Elem != nil && t.Name != "int2vector" && t.Name != "oidvector":
		s.kind = spellsList
	default:
		return s, false
	}
	return s, true
}

// RespellDeclined rewrites a field that binary COPY has declined in the first row of b, and reports whether it could.
// If so, it does the same for the other rows, which are likely to need it.
func (n *Normalizer) RespellDeclined(b *batch.Batch, field int) bool {
	for i := range n.spellers {
		if s := &n.spellers[i]; s.field == field && s.apply(b, b.Rows[:1]) {
			s.apply(b, b.Rows[1:])
			return true
		}
	}
	return false
}

// Respell rewrites all that RespellDeclined could, for rows that are to reach the server as text after all.
func (n *Normalizer) Respell(b *batch.Batch) {
	for i := range n.spellers {
		if s := &n.spellers[i]; s.kind < spellsBytes {
			s.apply(b, b.Rows)
		}
	}
}

// unwrapFormulas takes the numbers, dates and times out of the likes of ="00123".
func (n *Normalizer) unwrapFormulas(b *batch.Batch) {
	if n.rules.Strict || n.rules.JSON || b.Signless || !bytes.Contains(b.Data[:b.Raw], []byte(`="`)) {
		return
	}
	for _, c := range n.columns {
		if !isNumberType(c.Type) && c.Type.Name != "money" && !isClockType(c.Type) && temporalOf(c.Type).base == notTemporal {
			continue
		}
		for _, row := range b.Rows {
			f := &b.Fields[int(row.First)+c.Field]
			if text, ok := formulaText(b.Value(*f)); ok {
				f.Off, f.Len, f.Kind = f.Off+2, uint32(len(text)), batch.Quoted
			}
		}
	}
}

// respellEarly rewrites what cannot wait for an encoder to decline it.
func (n *Normalizer) respellEarly(b *batch.Batch) {
	n.unwrapFormulas(b)
	for i := range n.spellers {
		s := &n.spellers[i]
		if s.kind >= spellsBytes {
			s.apply(b, b.Rows)
		}
		if s.kind == spellsBytes || s.kind == spellsListOfBytes {
			n.doubtOddHex(b, s)
		}
	}
}

// doubtOddHex points out the values that still start with 0x once s has rewritten those that it can.
func (n *Normalizer) doubtOddHex(b *batch.Batch, s *speller) {
	for rows := s.skipPlain(b, b.Rows); len(rows) > 0; rows = s.skipPlain(b, rows[1:]) {
		value := b.Value(b.Fields[int(rows[0].First)+s.field])
		if hasPrefix(value, "0x") || s.kind == spellsListOfBytes && hasHexElement(value) {
			n.raise(b, rows[0].Start, s.name, oddHex)
		}
	}
}

// apply reports whether it changed any value.
func (s *speller) apply(b *batch.Batch, rows []batch.Row) (changed bool) {
	for rows = s.skipPlain(b, rows); len(rows) > 0; rows = s.skipPlain(b, rows[1:]) {
		f := &b.Fields[int(rows[0].First)+s.field]
		if f.Kind == batch.Null || f.Kind == batch.Typed && s.kind != spellsListOfBytes {
			continue
		}
		if data := s.append(b.Data, b.Value(*f)); len(data) > len(b.Data) && adopt(b, f, data) == nil {
			changed = true
		}
	}
	return changed
}

// skipPlain returns rows from the first whose value may need work.
func (s *speller) skipPlain(b *batch.Batch, rows []batch.Row) []batch.Row {
	if len(rows) == 0 {
		return nil
	}
	data, fields := b.Data, b.Fields[s.field:]
	if s.kind == spellsInteger {
		return skipPlainIntegers(data, fields, rows)
	}
	for i := range rows {
		switch f := &fields[rows[i].First]; {
		case f.Len < 2:
		case s.kind == spellsTime && (f.Len != 8 || word(data[f.Off:])&timeMask != timeBits),
			s.kind == spellsBytes && data[f.Off] == '0',
			s.kind == spellsList && data[f.Off] != '{',
			s.kind == spellsListOfBytes && (data[f.Off] != '{' || hasHexElement(data[f.Off:][:f.Len])):
			return rows[i:]
		}
	}
	return nil
}

func skipPlainIntegers(data []byte, fields []batch.Field, rows []batch.Row) []batch.Row {
	for i := range rows {
		f := &fields[rows[i].First]
		if last := uint(f.Off + f.Len - 1); last < uint(len(data)) && data[last] == '0' && f.Len > 2 {
			if endsInFraction(data[f.Off:last]) {
				return rows[i:]
			}
		}
	}
	return nil
}

// endsInFraction reports whether v ends with a point and zeros.
func endsInFraction(v []byte) bool {
	i := len(v) - 1
	for i > 0 && v[i] == '0' {
		i--
	}
	return v[i] == '.'
}

func (s *speller) append(dst, value []byte) []byte {
	switch s.kind {
	case spellsInteger:
		return append(dst, wholeNumber(value, s.pointIsDecimal)...)
	case spellsTime:
		return appendTime(dst, value)
	case spellsBytes:
		return appendHexBytes(dst, value)
	case spellsListOfBytes:
		return appendListOfBytes(dst, value, s.elem)
	}
	return appendList(dst, value, s.elem)
}

// wholeNumber returns the integer in 3.0, or nil if there is none.
func wholeNumber(value []byte, pointIsDecimal bool) []byte {
	whole, fraction, found := bytes.Cut(value, []byte{'.'})
	d, ok := parseDecimal(value)
	if !found || !ok || len(d.whole) == 0 || !allZero(fraction) || !pointIsDecimal && MayBeGrouped(value) {
		return nil
	}
	return whole
}

// MayBeGrouped reports whether value is spelled like 1.200, whose point may separate thousands.
func MayBeGrouped(value []byte) bool {
	d, ok := parseDecimal(value)
	return ok && len(d.fraction) == 3 && len(d.whole) >= 1 && len(d.whole) <= 3 && d.whole[0] != '0' &&
		!bytes.ContainsAny(value, "eE")
}

// formulaText returns the text within ="00123", which keeps a spreadsheet from taking it for a number.
func formulaText(value []byte) ([]byte, bool) {
	if len(value) < 3 || !hasPrefix(value, `="`) || !hasSuffix(value, `"`) {
		return nil, false
	}
	return value[2 : len(value)-1], true
}

// appendTime rewrites a time of day that has a no-break space, or another spelling that the server does not read.
func appendTime(dst, value []byte) []byte {
	c := cursor(value)
	c.blanks()
	t, ok := parseClock(&c)
	if !ok || !t.valid() || !t.foreign && isASCII(value) {
		return dst
	}
	z, ok := parseZone(c)
	if !ok || z.bc {
		return dst
	}
	return z.appendISO(t.appendISO(dst))
}

func isASCII(value []byte) bool {
	for _, b := range value {
		if b >= 0x80 {
			return false
		}
	}
	return true
}

func startsAsHex(value []byte) bool { return len(value) > 1 && value[0] == '0' && value[1]|0x20 == 'x' }

// hasHexElement reports whether an array literal has an element that starts with 0x.
func hasHexElement(value []byte) bool {
	if !bytes.Contains(value, []byte("0x")) && !bytes.Contains(value, []byte("0X")) {
		return false
	}
	for e := newElements(value, inArray); e.next(); {
		if startsAsHex(e.text()) {
			return true
		}
	}
	return false
}

// appendListOfBytes is appendList for an array of bytea. It also rewrites 0xCAFE in the elements of an array literal.
func appendListOfBytes(dst, value []byte, elem *pgtype.Type) []byte {
	if literal := appendList(nil, value, elem); len(literal) > 0 {
		value = literal
	}
	copied := 0
	for e := newElements(value, inArray); e.next(); {
		// Blanks inside an element's quotes belong to its value.
		written := bytes.TrimRight(value[e.start:e.end], " \t\r\n")
		if hex := appendHexBytes(nil, bytes.Trim(written, `"`)); hex != nil {
			dst = appendElement(append(dst, value[copied:e.start]...), string(hex))
			copied = e.end
		}
	}
	return append(dst, value[copied:]...)
}

// appendHexBytes rewrites 0xCAFE as \xCAFE.
func appendHexBytes(dst, value []byte) []byte {
	if !startsAsHex(value) || len(value)%2 != 0 {
		return dst
	}
	for _, b := range value[2:] {
		if !isDigit(b) && (b|0x20)-'a' >= 6 {
			return dst
		}
	}
	return append(append(dst, '\\', 'x'), value[2:]...)
}
